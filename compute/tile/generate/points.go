package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// gather transposes 4 features of 8 points at a time: points i and i+4 share a vector.
func gather() {
	width := bytes(length("dst"))
	across(operand.U32(rowBytes), vectorBytes, func(strip reg.Register) {
		index := pointer("index").plus(strip)
		var offsets [8]reg.Register
		for i := range offsets {
			offsets[i] = times(index.float(i), width)
		}
		dst, points := start("dst").plus(strip), start("points")
		countDown(length("dst"), 4, func() {
			pairs := each(4, func(i int) vector {
				pair := build.YMM()
				build.VMOVUPS(points.byte(0).Idx(offsets[i], 1), pair.AsX())
				build.VINSERTF128(operand.U8(1), points.byte(0).Idx(offsets[i+4], 1), pair, pair)
				return pair
			})
			for half, interleave := range []func(...operand.Op){build.VUNPCKLPS, build.VUNPCKHPS} {
				first, second := do(interleave, pairs[1], pairs[0]), do(interleave, pairs[3], pairs[2])
				build.VMOVUPS(do(build.VUNPCKLPD, second, first), dst.byte(2*half*rowBytes))
				build.VMOVUPS(do(build.VUNPCKHPD, second, first), dst.byte((2*half+1)*rowBytes))
			}
			points.skip(16)
			dst.skip(4 * rowBytes)
		})
	})
}

// extend adds up x·0, which is a NaN unless x is finite.
func extend() {
	width, finite := bytes(length("low")), build.GP8()
	nothing, poison := zero(0).AsX(), zero(0).AsX()
	across(width, 16, func(column reg.Register) {
		lowAt, highAt := start("low").plus(column), start("high").plus(column)
		low, high, x, product := build.XMM(), build.XMM(), build.XMM(), build.XMM()
		build.VMOVUPS(lowAt.byte(0), low)
		build.VMOVUPS(highAt.byte(0), high)
		points, left := start("points").plus(column), bytes(length("points"))
		countDown(left, 0, func() {
			build.VMOVUPS(points.byte(0), x)
			build.VMINPS(x, low, low)
			build.VMAXPS(x, high, high)
			build.VMULPS(x, nothing, product)
			build.VORPS(product, poison, poison)
			points.add(width)
			build.SUBQ(width, left)
		})
		build.VMOVUPS(low, lowAt.byte(0))
		build.VMOVUPS(high, highAt.byte(0))
	})
	const unordered = 3
	build.VCMPPS(operand.U8(unordered), poison, poison, poison)
	build.VTESTPS(poison, poison)
	build.SETEQ(finite)
	build.Store(finite, build.ReturnIndex(0))
}

func addPoints() {
	sums, points, index, labels := start("sums"), start("points"), start("index"), start("labels")
	width := bytes(word("width"))
	countDown(length("index"), 1, func() {
		point, sum := points.plus(times(index.float(0), width)), sums.plus(times(labels.float(0), width))
		across(width, 16, func(column reg.Register) {
			x := build.XMM()
			build.VMOVUPS(point.byte(0).Idx(column, 1), x)
			build.VADDPS(sum.byte(0).Idx(column, 1), x, x)
			build.VMOVUPS(x, sum.byte(0).Idx(column, 1))
		})
		index.skip(4)
		labels.skip(4)
	})
}

func centre() {
	stride, width := bytes(length("mean")), bytes(word("width"))
	across(stride, 2*vectorBytes, func(column reg.Register) {
		meanAt, sumsAt := start("mean").plus(column), start("sums").plus(column)
		mean := each(2, func(v int) vector { return load(meanAt.vector(v)) })
		sums := each(2, func(v int) vector { return load(sumsAt.vector(v)) })
		dst, points, weights, index := start("dst").plus(column), start("points").plus(column), start("weights"), start("index")
		countDown(length("index"), 1, func() {
			root, point := do(build.VSQRTPS, splat(weights.float(0))), points.plus(times(index.float(0), width))
			store(each(2, func(v int) vector {
				y := do(build.VMULPS, root, do(build.VSUBPS, mean[v], load(point.vector(v))))
				build.VFMADD231PS(root, y, sums[v])
				return y
			}), dst)
			dst.add(stride)
			weights.skip(4)
			index.skip(4)
		})
		store(sums, sumsAt)
	})
}

func addOuter() {
	dst, left, right, stride := start("dst"), start("left"), start("right"), bytes(word("stride"))
	sums := each(8, zero)
	countDown(word("n"), 1, func() {
		x := each(2, func(v int) vector { return load(right.vector(v)) })
		for i := 0; i < len(sums); i += 2 {
			y := splat(left.float(i / 2))
			build.VFMADD231PS(x[0], y, sums[i])
			build.VFMADD231PS(x[1], y, sums[i+1])
		}
		left.add(stride)
		right.add(stride)
	})
	for row := range 4 {
		store(each(2, func(v int) vector { return do(build.VADDPS, dst.vector(v), sums[2*row+v]) }), dst)
		dst.add(stride)
	}
}

func welford() {
	const half = rowVectors / 2
	across(operand.U32(rowBytes), half*vectorBytes, func(strip reg.Register) {
		rows, means, squares, count := start("rows").plus(strip), each(half, zero), each(half, zero), zero(0)
		countDown(length("rows"), 1, func() {
			build.VADDPS(constant(1), count, count)
			share := do(build.VDIVPS, count, load(constant(1)))
			for v, mean := range means {
				x := load(rows.vector(v))
				delta := do(build.VSUBPS, mean, x)
				build.VFMADD231PS(delta, share, mean)
				build.VFMADD231PS(delta, do(build.VSUBPS, mean, x), squares[v])
			}
			rows.skip(rowBytes)
		})
		store(means, pointer("means").plus(strip))
		store(squares, pointer("squares").plus(strip))
	})
}
