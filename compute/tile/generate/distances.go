package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// sumSquares adds a squared term for each row of points to sums. term is given that feature's
// perFeature parameters, each in all lanes.
func sumSquares(sums []vector, parameters string, perFeature int, term func(x operand.Mem, p []vector) vector) []vector {
	points, p := start("points"), start(parameters)
	countDown(length("points"), 1, func() {
		values := each(perFeature, func(i int) vector { return splat(p.float(i)) })
		for v, sum := range sums {
			z := term(points.vector(v), values)
			build.VFMADD231PS(z, z, sum)
		}
		points.skip(rowBytes)
		p.skip(4 * perFeature)
	})
	return sums
}

func squaredDistances() []vector {
	return sumSquares(each(rowVectors, zero), "centre", 1, func(x operand.Mem, centre []vector) vector {
		return do(build.VSUBPS, x, centre[0])
	})
}

func euclidean() { store(squaredDistances(), pointer("dst")) }

func scaled() {
	sums := each(rowVectors, func(int) vector { return scalar("base") })
	store(sumSquares(sums, "factor", 2, func(x operand.Mem, factor []vector) vector {
		z := load(x)
		build.VFMSUB213PS(factor[1], factor[0], z)
		return z
	}), pointer("dst"))
}

func nearBox() {
	sums := sumSquares(each(rowVectors, zero), "box", 2, func(m operand.Mem, box []vector) vector {
		x := load(m)
		return do(build.VSUBPS, x, do(build.VMINPS, box[1], do(build.VMAXPS, box[0], x)))
	})
	limits := pointer("limits")
	returnMask(func(v int) vector { return compare(sums[v], lessThan, limits.vector(v)) })
}

func reach() {
	sums := squaredDistances()
	dst, floors, groups := pointer("dst"), pointer("floors"), pointer("groups")
	floor, limit, group := scalar("floor"), scalar("limit"), scalar("group")
	returnMask(func(v int) vector {
		value := do(build.VMAXPS, floor, do(build.VMAXPS, floors.vector(v), sums[v]))
		build.VMOVUPS(value, dst.vector(v))
		same := build.YMM()
		build.VPCMPEQD(groups.vector(v), group, same)
		return do(build.VANDNPS, compare(value, lessThan, limit), same)
	})
}

// whitened keeps 4 rows of the product for 16 points in registers.
func whitened() {
	end := length("points")
	build.SHLQ(operand.U8(8), end)
	across(operand.U32(rowBytes), 2*vectorBytes, func(strip reg.Register) {
		totals, factor := each(2, func(int) vector { return scalar("base") }), start("factor")
		across(end, 4*rowBytes, func(done reg.Register) {
			z := each(8, func(i int) vector { return splat(factor.float(i / 2)) })
			factor.skip(16)
			points, left := start("points").plus(strip), build.GP64()
			build.LEAQ(operand.Mem{Base: done, Disp: 1}, left)
			countDown(left, 4*rowBytes, func() {
				for column := range 4 {
					x := each(2, func(v int) vector { return load(points.vector(column*rowVectors + v)) })
					for row := range 4 {
						weight := splat(factor.float(4*column + row))
						build.VFMADD231PS(x[0], weight, z[2*row])
						build.VFMADD231PS(x[1], weight, z[2*row+1])
					}
				}
				points.skip(4 * rowBytes)
				factor.skip(64)
			})
			for i, value := range z {
				build.VFMADD231PS(value, value, totals[i%2])
			}
		})
		store(totals, pointer("dst").plus(strip))
	})
}

func addWeighted() {
	dst, rows, weights := pointer("dst"), start("rows"), start("weights")
	sums := each(rowVectors, func(v int) vector { return load(dst.vector(v)) })
	countDown(length("rows"), 1, func() {
		weight := splat(weights.float(0))
		for v, sum := range sums {
			build.VFMADD231PS(rows.vector(v), weight, sum)
		}
		rows.skip(rowBytes)
		weights.skip(4)
	})
	store(sums, dst)
}

func spin() {
	x := scalar("x")
	sums := each(12, zero)
	countDown(word("n"), 1, func() {
		for _, sum := range sums {
			build.VFMADD213PS(x, x, sum)
		}
	})
	build.Store(sums[0].AsX(), build.ReturnIndex(0))
}
