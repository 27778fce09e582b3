package simd

import (
	"fmt"
	"testing"
)

// eachWidth reports the GFLOP/s of work with AVX2 alone, and with all that the processor has.
func eachWidth(b *testing.B, name string, multiplications int, work func()) {
	b.Helper()
	available := useAVX512
	defer func() { useAVX512 = available }()
	for _, useAVX512 = range []bool{false, available} {
		b.Run(fmt.Sprintf("%s/avx512=%t", name, useAVX512), func(b *testing.B) {
			for b.Loop() {
				work()
			}
			b.ReportMetric(2*float64(multiplications)*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
		})
	}
}

func BenchmarkFIR(b *testing.B) {
	for _, n := range []int{32, 80} {
		dst, src, taps := make([]float32, 4096), make([]float32, 4096+n), make([]float32, n)
		eachWidth(b, fmt.Sprint(n), len(dst)*n, func() { FIR(dst, src, taps, 0) })
	}
}

func BenchmarkGemm(b *testing.B) {
	for _, shape := range [][3]int{{4, 192, 24}, {16, 16, 96}, {16, 72, 16}, {32, 96, 16}} {
		m, n, k := shape[0], shape[1], shape[2]
		left, right, out := make([]float32, m*k), make([]float32, k*n), make([]float32, m*n)
		eachWidth(b, fmt.Sprintf("%dx%dx%d", m, n, k), m*n*k, func() { Gemm(m, n, k, left, k, right, n, out, n) })
	}
}
