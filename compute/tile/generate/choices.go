package main

import (
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func least() {
	const half = rowVectors / 2
	across(operand.U32(rowBytes), half*vectorBytes, func(strip reg.Register) {
		rows := start("rows").plus(strip)
		values := each(half, func(v int) vector { return load(rows.vector(v)) })
		labels, label := each(half, zero), zero(0)
		countDown(length("rows"), 1, func() {
			for v := range values {
				value := load(rows.vector(v))
				build.VBLENDVPS(compare(value, lessThan, values[v]), label, labels[v], labels[v])
				build.VMINPS(values[v], value, values[v])
			}
			build.VPADDD(constant(math.Float32frombits(1)), label, label)
			rows.skip(rowBytes)
		})
		store(values, pointer("values").plus(strip))
		store(labels, pointer("labels").plus(strip))
	})
}

// exp2 is 2^x for x ≤ 0, and 0 below −100: a Taylor series on the fraction, shifted by the rest.
func exp2(x vector) vector {
	whole := do(build.VCVTPS2DQ, x)
	fraction := do(build.VSUBPS, do(build.VCVTDQ2PS, whole), x)
	const degree = 6
	coefficient := func(n float64) operand.Mem { return constant(float32(math.Pow(math.Ln2, n) / math.Gamma(n+1))) }
	series := load(coefficient(degree))
	for n := degree - 1; n >= 0; n-- {
		build.VFMADD213PS(coefficient(float64(n)), fraction, series)
	}
	value := do(build.VPADDD, do(build.VPSLLD, operand.U8(23), whole), series)
	return do(build.VANDPS, compare(x, greaterThan, constant(-100)), value)
}

func softmax() {
	const half = rowVectors / 2
	across(operand.U32(rowBytes), half*vectorBytes, func(strip reg.Register) {
		costs, floor, totals := start("costs").plus(strip), pointer("floor").plus(strip), each(half, zero)
		countDown(length("costs"), 1, func() {
			for v, total := range totals {
				excess := do(build.VSUBPS, floor.vector(v), load(costs.vector(v)))
				value := exp2(do(build.VMULPS, constant(-math.Log2E/2), excess))
				build.VMOVUPS(value, costs.vector(v))
				build.VADDPS(value, total, total)
			}
			costs.skip(rowBytes)
		})
		store(totals, pointer("total").plus(strip))
		inverses := each(half, func(v int) vector { return do(build.VDIVPS, totals[v], load(constant(1))) })
		values, dst := start("costs").plus(strip), start("dst").plus(strip)
		countDown(length("dst"), 1, func() {
			store(each(half, func(v int) vector { return do(build.VMULPS, values.vector(v), inverses[v]) }), dst)
			values.skip(rowBytes)
			dst.skip(rowBytes)
		})
	})
}

func above() {
	row, level := pointer("row"), scalar("level")
	returnMask(func(v int) vector { return compare(level, lessThan, row.vector(v)) })
}

func discount() {
	dst, sums, weights, distances := pointer("dst"), pointer("sums"), pointer("weights"), pointer("distances")
	slack := scalar("slack")
	for v := range rowVectors {
		distance := load(distances.vector(v))
		weight := do(build.VMAXPS, do(build.VSUBPS, slack, distance), do(build.VMULPS, constant(1.0/64), distance))
		build.VMINPS(weights.vector(v), weight, weight)
		build.VMOVUPS(weight, dst.vector(v))
		build.VMOVUPS(do(build.VADDPS, sums.vector(v), weight), sums.vector(v))
	}
}
