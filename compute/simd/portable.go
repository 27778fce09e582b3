//go:build !amd64

package simd

// Never called: useAVX2 is false on these processors.
var (
	gemm4x16, gemm4x8, gemm1x32, gemm1x8, wideGemm4x64, wideGemm8x16, wideGemm1x64 func(a *float32, lda int, b *float32, ldb int, c *float32, ldc, k, tiles, add int)

	fir64, wideFIR128 func(dst, src, taps *float32, blocks, tapVectors, mode int)

	lagDots    func(out *[12]float32, lagged, template *float32, sites int)
	outer16    func(out *[256]float32, a, b *float32, rows int)
	dot16      func(a, b *float32, blocks int) float32
	addScaled8 func(dst, src *float32, blocks int, scale float32)
	prefetch   func(start *int8, lines int)
	widen8     func(dst *float32, src *int8, blocks int, step float32)
	largest8   func(src *float32, blocks int) float32
	narrow8    func(dst *int8, src *float32, blocks int, scale float32)
	cauchy8    func(sums, weights, row, centre *float32, blocks int, widthSquared float32)
	peakMask64 func(row *float32, level float32) uint64
	transpose8 func(rows *[8]*float32, frames *int16, frameBytes, blocks int)
)
