// Package simd holds the float32 loops that CPU kernels are made of. Each runs generated AVX2
// over whole blocks where the processor has it, and plain Go over the rest. Filters and matrix
// products, which take most of a sort's time, also use AVX-512.
package simd

import "golang.org/x/sys/cpu"

//go:generate go run ./generate -out vector_amd64.s -stubs vector_amd64.go -pkg simd

var (
	useAVX2   = cpu.X86.HasAVX2 && cpu.X86.HasFMA
	useAVX512 = useAVX2 && cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL
)

// blocks is how many whole blocks of that size among n values are left to assembly.
func blocks(n, size int) int {
	if useAVX2 {
		return n / size
	}
	return 0
}
