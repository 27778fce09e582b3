package compute

import (
	"errors"
	"unsafe"
)

// Errors that a caller can recover from.
var (
	ErrOutOfMemory = errors.New("the device is out of memory")
	ErrDeviceLost  = errors.New("the device was lost")
)

// memory is one allocation.
type memory struct {
	host   []byte // all of it on the CPU; on a GPU the host's copy of a shared buffer
	device any    // the back end's handle
	free   func()
}

// Buffer is an array on a device, zero at first. T is a number or a struct of 4-byte numbers.
type Buffer[T any] struct {
	*memory
	length int
}

// Len is the number of elements.
func (b Buffer[T]) Len() int { return b.length }

// Host is the host's copy of a shared buffer. Fill it before Push; read it after Pull and Wait.
// On the CPU it is the buffer itself.
func (b Buffer[T]) Host() []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b.host))), b.length)
}

// Push queues the copy of the first n elements of Host to the device.
// Leave Host unchanged until the stream's next Wait.
func (b Buffer[T]) Push(s Stream, n int) { s.push(b.memory, b.memory, n*sizeOf[T]()) }

// PushTo is Push that fills all of another buffer, which may be local.
func (b Buffer[T]) PushTo(s Stream, to Buffer[T]) { s.push(to.memory, b.memory, to.length*sizeOf[T]()) }

// Pull queues the copy of the first n elements from the device to Host.
func (b Buffer[T]) Pull(s Stream, n int) { s.pull(b.memory, n*sizeOf[T]()) }

// hostBuffer wraps values for the CPU's kernels.
func hostBuffer[T any](values []T) Buffer[T] {
	return Buffer[T]{&memory{host: unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*sizeOf[T]())}, len(values)}
}

func sizeOf[T any]() int {
	var element T
	return int(unsafe.Sizeof(element))
}

// Arena owns buffers that are freed together. Check Err after allocating and before using them.
type Arena struct {
	device Device
	owned  []*memory
	err    error
}

// NewArena starts an empty arena, for use by one goroutine.
func NewArena(device Device) *Arena { return &Arena{device: device} }

// Err is the first allocation failure.
func (a *Arena) Err() error { return a.err }

// Free releases every buffer. No stream may still be using one.
func (a *Arena) Free() {
	for _, m := range a.owned {
		m.free()
	}
	a.owned = nil
}

// Local allocates a buffer that only kernels touch.
func Local[T any](a *Arena, n int) Buffer[T] { return allocate[T](a, n, false) }

// Shared allocates a buffer with a host copy.
func Shared[T any](a *Arena, n int) Buffer[T] { return allocate[T](a, n, true) }

// Upload allocates a shared buffer and queues its filling with values.
func Upload[T any](a *Arena, s Stream, values []T) Buffer[T] {
	b := Shared[T](a, len(values))
	if a.err == nil {
		copy(b.Host(), values)
		b.Push(s, len(values))
	}
	return b
}

func allocate[T any](a *Arena, n int, shared bool) Buffer[T] {
	if a.err != nil {
		return Buffer[T]{memory: &memory{}}
	}
	const granule = 64
	m, err := a.device.allocate((n*sizeOf[T]()/granule+1)*granule, shared)
	if err != nil {
		a.err = err
		return Buffer[T]{memory: &memory{}}
	}
	a.owned = append(a.owned, m)
	return Buffer[T]{memory: m, length: n}
}
