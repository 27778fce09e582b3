// Command generate writes package simd's AVX2 assembly.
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

func main() {
	gemm("gemm4x16", 4, 2)
	gemm("gemm4x8", 4, 1)
	gemm("gemm1x32", 1, 4)
	gemm("gemm1x8", 1, 1)
	lagDots()
	outer()
	dot()
	addScaled()
	widen()
	quantize()
	fir()
	reference()
	peakMask()
	transpose()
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

func load(m operand.Mem) reg.VecVirtual {
	v := build.YMM()
	build.VMOVUPS(m, v)
	return v
}

func broadcast(m operand.Mem) reg.VecVirtual {
	v := build.YMM()
	build.VBROADCASTSS(m, v)
	return v
}

func zeros(n int) []reg.VecVirtual {
	vectors := make([]reg.VecVirtual, n)
	for i := range vectors {
		vectors[i] = build.YMM()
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
