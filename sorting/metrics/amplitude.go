package metrics

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

const amplitudeBins = 100

// amplitude sets the metrics of the amplitude distribution. It overwrites its input.
func amplitude(v *Values, amplitudes []float64) {
	if !known(amplitudes) {
		return
	}
	v[AmplitudeMedian] = median(amplitudes)
	if v[AmplitudeMedian] < 0 {
		floats.Scale(-1, amplitudes)
	}
	low, high := floats.Min(amplitudes), floats.Max(amplitudes)
	if low == high {
		return
	}
	counts := histogram(amplitudes, low, high, amplitudeBins)
	if len(amplitudes) >= 5*amplitudeBins {
		v[AmplitudeCutoff] = amplitudeCutoff(counts)
	}

	width := (high - low) / amplitudeBins
	lowBins := counts[:int((quantile(amplitudes, 0.1)-low)/width)]
	highBins := counts[min(int(math.Ceil((quantile(amplitudes, 0.75)-low)/width)), amplitudeBins):]
	if len(lowBins) > 0 {
		v[NoiseRatio] = stat.Mean(lowBins, nil) / floats.Max(counts)
		v[NoiseCutoff] = zScore(stat.Mean(lowBins, nil), highBins)
	}
	if high > 0 {
		v[IBLNoiseCutoff] = iblNoiseCutoff(histogram(amplitudes, 0, high, amplitudeBins-1))
	}
}

// histogram counts the values in [low, high], which the last bin includes.
func histogram(values []float64, low, high float64, bins int) []float64 {
	counts := make([]float64, bins)
	scale := float64(bins) / (high - low)
	for _, value := range values {
		if value >= low {
			counts[min(int((value-low)*scale), bins-1)]++
		}
	}
	return counts
}

// amplitudeCutoff takes the tail above the height of the first bin to be missing on the low side too.
func amplitudeCutoff(counts []float64) float64 {
	smooth := gaussianFilter(counts, 3, func(i int) int { return min(max(i, 0), len(counts)-1) })
	missing := 0.0
	for i := len(smooth) - 1; math.Floor(smooth[i]) < math.Floor(smooth[0]); i-- {
		missing += math.Floor(smooth[i])
	}
	return min(missing/(floats.Sum(counts)+missing), 0.5)
}

// iblNoiseCutoff scores the second non-empty bin against those in the far half of the tail above the mode.
func iblNoiseCutoff(counts []float64) float64 {
	filled := func(bins []float64) []float64 {
		return slices.DeleteFunc(slices.Clone(bins), func(count float64) bool { return count == 0 })
	}
	all := filled(counts)
	if len(all) < 2 {
		return math.NaN()
	}
	mode := floats.MaxIdx(counts)
	tail := len(filled(counts[mode : len(counts)-1]))
	return zScore(all[1], filled(counts[mode+(tail+1)/2:]))
}

func zScore(value float64, reference []float64) float64 {
	if len(reference) < 2 || floats.Min(reference) == floats.Max(reference) {
		return math.NaN()
	}
	mean, deviation := stat.PopMeanStdDev(reference, nil)
	return (value - mean) / deviation
}

// gaussianFilter smooths out to four deviations; inside maps an index past the ends to a real one.
func gaussianFilter(values []float64, sigma float64, inside func(int) int) []float64 {
	radius := int(4*sigma + 0.5)
	weights := make([]float64, 2*radius+1)
	for k := range weights {
		weights[k] = math.Exp(-0.5 * square(float64(k-radius)/sigma))
	}
	floats.Scale(1/floats.Sum(weights), weights)
	smooth := make([]float64, len(values))
	for i := range smooth {
		for k, weight := range weights {
			smooth[i] += weight * values[inside(i+k-radius)]
		}
	}
	return smooth
}

func square(x float64) float64 { return x * x }
