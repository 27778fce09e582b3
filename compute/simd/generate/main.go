// Command generate writes package simd's AVX2 and AVX-512 assembly.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	floatBytes  = 4
	vectorBytes = 32
)

// width is a size of vector. The functions of the same names as its methods are AVX2's.
type width struct {
	bytes    int
	register func() reg.VecVirtual
}

var (
	avx2, avx512           = width{vectorBytes, build.YMM}, width{2 * vectorBytes, build.ZMM}
	load, broadcast, zeros = avx2.load, avx2.broadcast, avx2.zeros
)

func main() {
	avx512.gemm("wideGemm4x64", 4, 4)
	avx512.gemm("wideGemm8x16", 8, 1)
	avx512.gemm("wideGemm1x64", 1, 4)
	avx2.gemm("gemm4x16", 4, 2)
	avx2.gemm("gemm4x8", 4, 1)
	avx2.gemm("gemm1x32", 1, 4)
	avx2.gemm("gemm1x8", 1, 1)
	lagDots()
	outer()
	dot()
	addScaled()
	widen()
	quantize()
	avx512.fir("wideFIR128")
	avx2.fir("fir64")
	reference()
	peakMask()
	transpose()
	prefetch()
	build.Generate()
}

func function(name, signature string) {
	build.TEXT(name, build.NOSPLIT, signature)
	build.Pragma("noescape")
}

func finish() {
	build.VZEROUPPER()
	build.RET()
}

func argument(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

// stride loads a count of float32 values as bytes.
func stride(name string) reg.Register {
	r := argument(name)
	build.SHLQ(operand.U8(2), r)
	return r
}

func broadcastArgument(name string) reg.VecVirtual {
	v := build.YMM()
	build.VBROADCASTSS(build.Load(build.Param(name), build.XMM()), v)
	return v
}

func clone(r reg.Register) reg.Register {
	c := build.GP64()
	build.MOVQ(r, c)
	return c
}

func at(base reg.Register, bytes int) operand.Mem { return operand.Mem{Base: base, Disp: bytes} }

func advance(r reg.Register, bytes int) { build.ADDQ(operand.U32(bytes), r) }

func (w width) load(m operand.Mem) reg.VecVirtual {
	v := w.register()
	build.VMOVUPS(m, v)
	return v
}

func (w width) broadcast(m operand.Mem) reg.VecVirtual {
	v := w.register()
	build.VBROADCASTSS(m, v)
	return v
}

func (w width) zeros(n int) []reg.VecVirtual {
	vectors := make([]reg.VecVirtual, n)
	for i := range vectors {
		vectors[i] = w.register()
		build.VXORPS(vectors[i], vectors[i], vectors[i])
	}
	return vectors
}

// repeat runs body count times, at least once, and uses count up.
func repeat(label string, count reg.Register, body func()) {
	build.Label(label)
	body()
	build.DECQ(count)
	build.JG(operand.LabelRef(label))
}

// fold combines the eight lanes of v with op, leaving the result in every lane.
func fold(v reg.VecVirtual, op func(...operand.Op)) {
	other := build.YMM()
	build.VPERM2F128(operand.U8(1), v, v, other)
	op(other, v, v)
	for _, order := range []uint8{0x4e, 0xb1} {
		build.VPERMILPS(operand.U8(order), v, other)
		op(other, v, v)
	}
}
