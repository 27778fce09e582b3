// Package compute runs the sorter's kernels on a GPU over Vulkan or on the CPU.
//
// A kernel is a struct of buffers and sizes, in a file of its own with its CPU form and the
// launch of its shader. Callers queue kernels on streams, one goroutine to a stream.
package compute

// Info describes a device.
type Info struct {
	Name           string
	GPU            bool  // runs the shaders
	Streams        int   // how many streams keep it busy
	MemoryBytes    int64 // what all buffers together may take
	MaxBufferBytes int64 // what one buffer may take
}

// Device is a back end. Its methods are safe for concurrent use.
type Device interface {
	Info() Info
	// NewStream makes a stream; a failure shows in its Wait.
	NewStream() Stream
	Close() error

	allocate(bytes int, shared bool) (*memory, error)
}

// Stream runs kernels in order, each seeing what earlier ones wrote. Streams run side by side,
// and may share buffers that none of them writes. On the CPU a stream is one core.
type Stream interface {
	// Run queues a kernel. Its fields are read during the call.
	Run(Kernel)
	// Wait finishes what is queued and returns the stream's first error.
	Wait() error
	Close()

	push(to, from *memory, bytes int)
	pull(m *memory, bytes int)
}

// Kernel is one operation with its arguments.
type Kernel interface {
	onCPU(*scratch)
	onGPU(launcher)
}

// launcher records shader dispatches, with a barrier after each.
type launcher interface {
	// launch runs shaders/<name>.comp over a grid of workgroups. Buffers take bindings 0, 1, …;
	// constants is a struct of 4-byte numbers, the push constants; specialization sets
	// constant ids 0, 1, ….
	launch(name string, groups [3]int, constants any, buffers []*memory, specialization ...int)
}
