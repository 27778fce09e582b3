package metrics

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"winnow/sorting/numeric"
)

// quantile interpolates as NumPy does, in linear time. It reorders values, which hold no NaN.
func quantile(values []float64, q float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	place := q * float64(len(values)-1)
	k := int(place)
	low := ranked(values, k)
	if place == float64(k) {
		return low
	}
	return low + (place-float64(k))*(floats.Min(values[k+1:])-low)
}

// ranked is the k-th least value, counting from 0. It leaves the greater values after position k.
func ranked[T float32 | float64](values []T, k int) T {
	return numeric.Quantile(values, (float64(k)+0.5)/float64(len(values)))
}

func median(values []float64) float64 { return quantile(values, 0.5) }

// known reports whether a per-spike quantity was recorded: finite throughout and not all zero.
func known(values []float64) bool {
	sum := 0.0
	for _, value := range values {
		sum += math.Abs(value)
	}
	return sum > 0 && finite(sum)
}
