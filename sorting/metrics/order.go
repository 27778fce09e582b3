package metrics

import (
	"math"
	"slices"
)

// quantile interpolates as NumPy does, in linear time. It reorders values, which hold no NaN.
func quantile(values []float64, q float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	place := q * float64(len(values)-1)
	k := int(place)
	partition(values, k)
	if place == float64(k) {
		return values[k]
	}
	return values[k] + (place-float64(k))*(slices.Min(values[k+1:])-values[k])
}

func median(values []float64) float64 { return quantile(values, 0.5) }

// partition moves the k-th least value to position k, with none greater before it and none less after.
func partition(values []float64, k int) {
	for low, high := 0, len(values)-1; low < high; {
		a, b, c := values[low], values[k], values[high]
		pivot := max(min(a, b), min(max(a, b), c))
		i, j := low, high
		for i <= j {
			for values[i] < pivot {
				i++
			}
			for values[j] > pivot {
				j--
			}
			if i <= j {
				values[i], values[j] = values[j], values[i]
				i, j = i+1, j-1
			}
		}
		if j < k {
			low = i
		}
		if k < i {
			high = j
		}
	}
}

// known reports whether a per-spike quantity was recorded: finite throughout and not all zero.
func known(values []float64) bool {
	sum := 0.0
	for _, value := range values {
		sum += math.Abs(value)
	}
	return sum > 0 && finite(sum)
}
