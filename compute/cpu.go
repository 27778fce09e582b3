package compute

import (
	"fmt"
	"math"
	"runtime"
)

// CPU is the back end that runs on all the cores that the process may use.
func CPU() Device { return cpuDevice{cores: runtime.GOMAXPROCS(0)} }

type cpuDevice struct{ cores int }

func (d cpuDevice) Info() Info {
	return Info{
		Name:           fmt.Sprintf("CPU (%d-core)", d.cores),
		Streams:        d.cores,
		MemoryBytes:    math.MaxInt64,
		MaxBufferBytes: math.MaxInt64,
	}
}

func (cpuDevice) NewStream() Stream { return &cpuStream{} }
func (cpuDevice) Close() error      { return nil }

func (cpuDevice) allocate(bytes int, _ bool) (*memory, error) {
	return &memory{host: make([]byte, bytes), free: func() {}}, nil
}

type cpuStream struct{ scratch scratch }

func (s *cpuStream) Run(k Kernel) {
	s.scratch.used = 0
	k.onCPU(&s.scratch)
}

func (*cpuStream) Wait() error       { return nil }
func (*cpuStream) Close()            {}
func (*cpuStream) pull(*memory, int) {}

func (*cpuStream) push(to, from *memory, bytes int) {
	if to != from {
		copy(to.host, from.host[:bytes])
	}
}

// scratch is a stream's working memory, reused by each kernel.
type scratch struct {
	values []float32
	used   int
}

// floats returns n values of arbitrary content, valid until the kernel ends.
func (s *scratch) floats(n int) []float32 {
	const cacheLine = 16
	rounded := (n + cacheLine - 1) / cacheLine * cacheLine
	if s.used+rounded > len(s.values) {
		s.values, s.used = make([]float32, 2*(len(s.values)+rounded)), 0
	}
	s.used += rounded
	return s.values[s.used-rounded:][:n:n]
}
