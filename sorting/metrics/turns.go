package metrics

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// turns describes the peaks in a stretch of a waveform, by the most prominent of them.
type turns struct {
	count  int     // of prominent peaks
	at     int     // -1 in an empty stretch
	height float64 // NaN in an empty stretch
	width  float64 // in samples, at half its prominence; NaN if it hardly stands out
}

// findTurns looks in wave[from:to]. A peak's prominence is its height above the higher of the two
// valleys that part it from higher ground. If none has half the least, the highest value stands in.
func findTurns(wave []float64, from, to int, least float64) turns {
	if to <= from {
		return turns{at: -1, height: math.NaN(), width: math.NaN()}
	}
	part := wave[from:to]
	t, best := turns{at: floats.MaxIdx(part), width: math.NaN()}, least/2
	for i := 1; i+1 < len(part); i++ {
		if part[i] <= part[i-1] || part[i] <= part[i+1] {
			continue
		}
		prominence := part[i] - max(valley(part, i, -1), valley(part, i, 1))
		if prominence >= least {
			t.count++
		}
		if prominence > best {
			level := part[i] - prominence/2
			t.at, t.width, best = i, crossing(part, i, 1, level)-crossing(part, i, -1, level), prominence
		}
	}
	t.at, t.height = from+t.at, part[t.at]
	return t
}

// valley is the least value on the way from a peak, in one direction, to higher ground or the end.
func valley(wave []float64, peak, step int) float64 {
	low := wave[peak]
	for i := peak; i >= 0 && i < len(wave) && wave[i] <= wave[peak]; i += step {
		low = min(low, wave[i])
	}
	return low
}

// crossing interpolates where the wave first falls to a level on the way from a peak; NaN if it never does.
func crossing(wave []float64, peak, step int, level float64) float64 {
	for i := peak + step; i >= 0 && i < len(wave); i += step {
		if wave[i] <= level {
			return float64(i) - float64(step)*(level-wave[i])/(wave[i-step]-wave[i])
		}
	}
	return math.NaN()
}

// halfWidth is the whole number of samples between the crossings of half a peak's height.
func halfWidth(wave []float64, peak int) float64 {
	if wave[peak] <= 0 {
		return math.NaN()
	}
	return math.Floor(crossing(wave, peak, 1, wave[peak]/2)) - math.Floor(crossing(wave, peak, -1, wave[peak]/2))
}
