package numeric

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"winnow/compute/simd"
)

func TestQuantileAgreesWithSorting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.SampledFrom([]float64{-3, 0, 0.5, 1, 2, 7, 1e9}), 1, 60).Draw(t, "values")
		q, sorted := rapid.Float64Range(0, 1).Draw(t, "q"), slices.Sorted(slices.Values(values))
		if got, want := Quantile(values, q), sorted[min(int(q*float64(len(values))), len(values)-1)]; got != want {
			t.Fatalf("got %g, want %g", got, want)
		}
	})
}

func TestSpreadPicksDistinctItemsInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		items, limit := make([]int, rapid.IntRange(0, 200).Draw(t, "items")), rapid.IntRange(0, 250).Draw(t, "limit")
		for i := range items {
			items[i] = i
		}
		picked := Spread(items, limit)
		if !slices.IsSorted(picked) || len(slices.Compact(slices.Clone(picked))) != min(limit, len(items)) {
			t.Fatalf("picked %v", picked)
		}
	})
}

func TestOrthonormaliseClearsARowBeyondTheRank(t *testing.T) {
	rows := []float32{3, 4, 0, 1, 1, 0, 5, -2, 0, 1, 1, 1}
	Orthonormalise(rows, 3)
	for i := range 4 {
		for j := range 4 {
			want := 0.0
			if i == j && i != 2 {
				want = 1
			}
			if got := simd.Dot(rows[3*i:][:3], rows[3*j:]); math.Abs(float64(got)-want) > 1e-5 {
				t.Errorf("rows %d and %d have the product %g", i, j, got)
			}
		}
	}
}

func TestInterpolatorFollowsASine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x, turn := rapid.Float64Range(-20, 20).Draw(t, "x"), rapid.Float64Range(0, 2).Draw(t, "radians a sample")
		first, weights := Interpolator(x)
		var got float64
		for i, weight := range weights {
			got += float64(weight) * math.Sin(turn*float64(first+i))
		}
		if math.Abs(got-math.Sin(turn*x)) > 0.02 {
			t.Fatalf("got %g, want %g", got, math.Sin(turn*x))
		}
	})
}
