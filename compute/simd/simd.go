// Package simd holds the float32 loops that CPU kernels are made of. Each runs generated AVX2
// over whole blocks where the processor has it, and plain Go over the rest.
package simd

import "golang.org/x/sys/cpu"

//go:generate go run ./generate -out avx2_amd64.s -stubs avx2_amd64.go -pkg simd

var useAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasFMA

// blocks is how many whole blocks of that size among n values are left to assembly.
func blocks(n, size int) int {
	if useAVX2 {
		return n / size
	}
	return 0
}

func flag(on bool) int {
	if on {
		return 1
	}
	return 0
}
