package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// gemm makes a strip of rows × (tiles × vectors × lanes) of C = A·B, added to C if add is not 0.
func (w width) gemm(name string, rows, vectors int) {
	function(name, "func(a *float32, lda int, b *float32, ldb int, c *float32, ldc, k, tiles, add int)")
	lda, ldb, ldc := stride("lda"), stride("ldb"), stride("ldc")
	b, c, tiles := argument("b"), argument("c"), argument("tiles")
	lda3 := build.GP64()
	build.LEAQ(operand.Mem{Base: lda, Index: lda, Scale: 2}, lda3)
	repeat("tile", tiles, func() {
		sums := w.zeros(rows * vectors)
		a, bRow := argument("a"), clone(b)
		bases := []reg.Register{a}
		if rows > 4 {
			bases = append(bases, build.GP64())
			build.LEAQ(operand.Mem{Base: a, Index: lda, Scale: 4}, bases[1])
		}
		var aRows []operand.Mem
		for _, a := range bases {
			aRows = append(aRows, at(a, 0), operand.Mem{Base: a, Index: lda, Scale: 1}, operand.Mem{Base: a, Index: lda, Scale: 2}, operand.Mem{Base: a, Index: lda3, Scale: 1})
		}
		repeat("inner", argument("k"), func() {
			right := make([]reg.VecVirtual, vectors)
			for v := range right {
				right[v] = w.load(at(bRow, v*w.bytes))
			}
			for r := range rows {
				left := w.broadcast(aRows[r])
				for v := range right {
					build.VFMADD231PS(right[v], left, sums[r*vectors+v])
				}
			}
			for _, a := range bases {
				advance(a, floatBytes)
			}
			build.ADDQ(ldb, bRow)
		})
		eachSum := func(do func(sum reg.VecVirtual, place operand.Mem)) {
			cRow := clone(c)
			for r := range rows {
				for v := range vectors {
					do(sums[r*vectors+v], at(cRow, v*w.bytes))
				}
				build.ADDQ(ldc, cRow)
			}
		}
		add := argument("add")
		build.TESTQ(add, add)
		build.JZ(operand.LabelRef("store"))
		eachSum(func(sum reg.VecVirtual, place operand.Mem) { build.VADDPS(place, sum, sum) })
		build.Label("store")
		eachSum(func(sum reg.VecVirtual, place operand.Mem) { build.VMOVUPS(sum, place) })
		advance(b, vectors*w.bytes)
		advance(c, vectors*w.bytes)
	})
	finish()
}

func lagDots() {
	const lags = 9
	function("lagDots", "func(out *[12]float32, lagged, template *float32, sites int)")
	lagged, template, out := argument("lagged"), argument("template"), argument("out")
	sums := zeros(lags + 1)
	repeat("site", argument("sites"), func() {
		w := load(at(template, 0))
		for lag := range lags {
			build.VFMADD231PS(at(lagged, lag*vectorBytes), w, sums[lag])
		}
		build.VFMADD231PS(w, w, sums[lags])
		advance(lagged, lags*vectorBytes)
		advance(template, 2*vectorBytes)
	})
	sums = append(sums, sums[lags-1], sums[lags-1])
	for i := 0; i < len(sums); i += 4 {
		low, high := build.YMM(), build.YMM()
		build.VHADDPS(sums[i+1], sums[i], low)
		build.VHADDPS(sums[i+3], sums[i+2], high)
		build.VHADDPS(high, low, low)
		build.VEXTRACTF128(operand.U8(1), low, high.AsX())
		build.VADDPS(high.AsX(), low.AsX(), low.AsX())
		build.VMOVUPS(low.AsX(), at(out, i*floatBytes))
	}
	finish()
}

func outer() {
	function("outer16", "func(out *[256]float32, a, b *float32, rows int)")
	out, strip, strips := argument("out"), argument("a"), build.GP64()
	build.MOVQ(operand.U32(4), strips)
	repeat("strip", strips, func() {
		sums, a, b := zeros(8), clone(strip), argument("b")
		repeat("row", argument("rows"), func() {
			low, high := load(at(b, 0)), load(at(b, vectorBytes))
			for r := range 4 {
				left := broadcast(at(a, r*floatBytes))
				build.VFMADD231PS(low, left, sums[2*r])
				build.VFMADD231PS(high, left, sums[2*r+1])
			}
			advance(a, 2*vectorBytes)
			advance(b, 2*vectorBytes)
		})
		for i, sum := range sums {
			build.VMOVUPS(sum, at(out, i*vectorBytes))
		}
		advance(out, len(sums)*vectorBytes)
		advance(strip, 4*floatBytes)
	})
	finish()
}

func dot() {
	function("dot16", "func(a, b *float32, blocks int) float32")
	a, b := argument("a"), argument("b")
	sums := zeros(2)
	repeat("block", argument("blocks"), func() {
		for v, sum := range sums {
			build.VFMADD231PS(at(b, v*vectorBytes), load(at(a, v*vectorBytes)), sum)
		}
		advance(a, 2*vectorBytes)
		advance(b, 2*vectorBytes)
	})
	build.VADDPS(sums[1], sums[0], sums[0])
	fold(sums[0], build.VADDPS)
	build.VZEROUPPER()
	build.Store(sums[0].AsX(), build.ReturnIndex(0))
	build.RET()
}

func addScaled() {
	function("addScaled8", "func(dst, src *float32, blocks int, scale float32)")
	dst, src, scale := argument("dst"), argument("src"), broadcastArgument("scale")
	repeat("block", argument("blocks"), func() {
		sum := load(at(dst, 0))
		build.VFMADD231PS(at(src, 0), scale, sum)
		build.VMOVUPS(sum, at(dst, 0))
		advance(dst, vectorBytes)
		advance(src, vectorBytes)
	})
	finish()
}

func widen() {
	function("widen8", "func(dst *float32, src *int8, blocks int, step float32)")
	dst, src, step := argument("dst"), argument("src"), broadcastArgument("step")
	repeat("block", argument("blocks"), func() {
		v := build.YMM()
		build.VPMOVSXBD(at(src, 0), v)
		build.VCVTDQ2PS(v, v)
		build.VMULPS(step, v, v)
		build.VMOVUPS(v, at(dst, 0))
		advance(dst, vectorBytes)
		advance(src, 8)
	})
	finish()
}

// quantize makes the two halves of Quantize: the largest magnitude, and scaled rounding.
func quantize() {
	function("largest8", "func(src *float32, blocks int) float32")
	src := argument("src")
	largest, magnitude := zeros(1)[0], build.YMM()
	build.VPCMPEQD(magnitude, magnitude, magnitude)
	build.VPSRLD(operand.U8(1), magnitude, magnitude)
	repeat("block", argument("blocks"), func() {
		v := build.YMM()
		build.VANDPS(at(src, 0), magnitude, v)
		build.VMAXPS(v, largest, largest)
		advance(src, vectorBytes)
	})
	fold(largest, build.VMAXPS)
	build.VZEROUPPER()
	build.Store(largest.AsX(), build.ReturnIndex(0))
	build.RET()

	function("narrow8", "func(dst *int8, src *float32, blocks int, scale float32)")
	dst, src, scale := argument("dst"), argument("src"), broadcastArgument("scale")
	repeat("block", argument("blocks"), func() {
		v, high := build.YMM(), build.XMM()
		build.VMULPS(at(src, 0), scale, v)
		build.VCVTPS2DQ(v, v)
		build.VEXTRACTI128(operand.U8(1), v, high)
		build.VPACKSSDW(high, v.AsX(), high)
		build.VPACKSSWB(high, high, high)
		build.VMOVQ(high, at(dst, 0))
		advance(dst, 8)
		advance(src, vectorBytes)
	})
	finish()
}

func prefetch() {
	const lineBytes = 64
	function("prefetch", "func(start *int8, lines int)")
	start := argument("start")
	repeat("line", argument("lines"), func() {
		build.PREFETCHT0(at(start, 0))
		advance(start, lineBytes)
	})
	build.RET()
}
