package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// fir filters eight vectors of samples at a time. Taps one vector apart read the same inputs one
// place apart, so each unaligned load serves two multiplications. A last vector of taps goes alone.
func (w width) fir(name string) {
	function(name, "func(dst, src, taps *float32, blocks, tapVectors, mode int)")
	dst, src, lanes := argument("dst"), argument("src"), w.bytes/floatBytes
	repeat("block", argument("blocks"), func() {
		sums := w.zeros(8)
		x, taps, pairs := clone(src), argument("taps"), argument("tapVectors")
		build.SHRQ(operand.U8(1), pairs)
		build.JZ(operand.LabelRef("last"))
		repeat("pair", pairs, func() {
			input := w.inputs(x)
			for j := range lanes {
				near, far := w.broadcast(at(taps, j*floatBytes)), w.broadcast(at(taps, (j+lanes)*floatBytes))
				v := input(0, j)
				var later []reg.VecVirtual
				for i, sum := range sums {
					build.VFMADD231PS(v, near, sum)
					v = input(i+1, j)
					// The second use of a sum waits three steps, out of the first one's latency.
					if later = append(later, v); i >= 3 {
						build.VFMADD231PS(later[i-3], far, sums[i-3])
					}
				}
				for i := len(sums) - 3; i < len(sums); i++ {
					build.VFMADD231PS(later[i], far, sums[i])
				}
			}
			advance(x, 2*w.bytes)
			advance(taps, 2*w.bytes)
		})
		build.Label("last")
		build.TESTQ(operand.U32(1), argument("tapVectors"))
		build.JZ(operand.LabelRef("summed"))
		input := w.inputs(x)
		for j := range lanes {
			tap := w.broadcast(at(taps, j*floatBytes))
			for i, sum := range sums {
				build.VFMADD231PS(input(i, j), tap, sum)
			}
		}
		build.Label("summed")
		const add, square = 1, 2 // as in simd.FIRMode
		build.TESTQ(operand.U32(add), argument("mode"))
		build.JZ(operand.LabelRef("added"))
		for i, sum := range sums {
			build.VADDPS(at(dst, i*w.bytes), sum, sum)
		}
		build.Label("added")
		build.TESTQ(operand.U32(square), argument("mode"))
		build.JZ(operand.LabelRef("store"))
		for _, sum := range sums {
			build.VMULPS(sum, sum, sum)
		}
		build.Label("store")
		for i, sum := range sums {
			build.VMOVUPS(sum, at(dst, i*w.bytes))
		}
		advance(dst, 8*w.bytes)
		advance(src, 8*w.bytes)
	})
	finish()
}

// inputs gives the vector that starts j values into the i-th one from x. A 64-byte load across two
// cache lines is slow, so AVX-512 makes every other one by shifting in registers.
func (w width) inputs(x reg.Register) func(i, j int) reg.VecVirtual {
	var held []reg.VecVirtual
	for i := 0; i < 8 && w.bytes > vectorBytes; i++ {
		held = append(held, w.load(at(x, i*w.bytes)))
	}
	return func(i, j int) reg.VecVirtual {
		if i%2 == 1 || i >= len(held) {
			return w.load(at(x, i*w.bytes+j*floatBytes))
		}
		v := w.register()
		build.VALIGND(operand.U8(j), held[i], held[i+1], v)
		return v
	}
}

// reference makes one row's share of a Cauchy-weighted mean.
func reference() {
	function("cauchy8", "func(sums, weights, row, centre *float32, blocks int, widthSquared float32)")
	sums, weights, row, centre := argument("sums"), argument("weights"), argument("row"), argument("centre")
	width := broadcastArgument("widthSquared")
	repeat("block", argument("blocks"), func() {
		x, weight := load(at(row, 0)), build.YMM()
		build.VSUBPS(at(centre, 0), x, weight)
		build.VFMADD213PS(width, weight, weight)
		build.VDIVPS(weight, width, weight)
		build.VFMADD213PS(at(sums, 0), weight, x)
		build.VMOVUPS(x, at(sums, 0))
		build.VADDPS(at(weights, 0), weight, weight)
		build.VMOVUPS(weight, at(weights, 0))
		for _, pointer := range []reg.Register{sums, weights, row, centre} {
			advance(pointer, vectorBytes)
		}
	})
	finish()
}

func peakMask() {
	function("peakMask64", "func(row *float32, level float32) uint64")
	row, level := argument("row"), broadcastArgument("level")
	const less, lessOrEqual = 1, 2
	mask, highest := build.GP64(), load(at(row, 0))
	build.XORQ(mask, mask)
	for i := 1; i < 8; i++ {
		build.VMAXPS(at(row, i*vectorBytes), highest, highest)
	}
	build.VCMPPS(operand.U8(less), highest, level, highest)
	build.VTESTPS(highest, highest)
	build.JZ(operand.LabelRef("done"))
	for i := range 8 {
		x := load(at(row, i*vectorBytes))
		rising, falling, bits := build.YMM(), load(at(row, i*vectorBytes+floatBytes)), build.GP64()
		build.VMAXPS(at(row, i*vectorBytes-floatBytes), level, rising)
		build.VCMPPS(operand.U8(less), x, rising, rising)
		build.VCMPPS(operand.U8(lessOrEqual), x, falling, falling)
		build.VANDPS(rising, falling, rising)
		build.VMOVMSKPS(rising, bits.As32())
		build.SHLQ(operand.U8(8*i), bits)
		build.ORQ(bits, mask)
	}
	build.Label("done")
	build.Store(mask, build.ReturnIndex(0))
	finish()
}

// transpose turns eight int16 columns into eight float32 rows, eight frames at a time.
func transpose() {
	function("transpose8", "func(rows *[8]*float32, frames *int16, frameBytes, blocks int)")
	rows, frames, frameBytes := argument("rows"), argument("frames"), argument("frameBytes")
	offset := build.GP64()
	build.XORQ(offset, offset)
	repeat("block", argument("blocks"), func() {
		var v [8]reg.VecVirtual
		for i := range v {
			v[i] = build.YMM()
			build.VPMOVSXWD(at(frames, 0), v[i])
			build.VCVTDQ2PS(v[i], v[i])
			build.ADDQ(frameBytes, frames)
		}
		exchange := func(i, j int, low, high func(b, a, out operand.Op)) {
			a, b := v[i], v[j]
			v[i], v[j] = build.YMM(), build.YMM()
			low(b, a, v[i])
			high(b, a, v[j])
		}
		for _, i := range []int{0, 2, 4, 6} {
			exchange(i, i+1, func(b, a, out operand.Op) { build.VUNPCKLPS(b, a, out) }, func(b, a, out operand.Op) { build.VUNPCKHPS(b, a, out) })
		}
		for _, i := range []int{0, 1, 4, 5} {
			exchange(i, i+2, func(b, a, out operand.Op) { build.VUNPCKLPD(b, a, out) }, func(b, a, out operand.Op) { build.VUNPCKHPD(b, a, out) })
		}
		for i := range 4 {
			exchange(i, i+4, func(b, a, out operand.Op) { build.VPERM2F128(operand.U8(0x20), b, a, out) },
				func(b, a, out operand.Op) { build.VPERM2F128(operand.U8(0x31), b, a, out) })
		}
		for i, column := range []int{0, 2, 1, 3, 4, 6, 5, 7} {
			row := build.GP64()
			build.MOVQ(at(rows, 8*column), row)
			build.VMOVUPS(v[i], operand.Mem{Base: row, Index: offset, Scale: 1})
		}
		advance(offset, vectorBytes)
	})
	finish()
}
