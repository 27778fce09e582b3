package metrics

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

const (
	upsampling = 10
	sincReach  = 10 // samples either side
)

// sinc is the interpolation filter at the fine rate: a sinc under a Kaiser window with β = 5.
var sinc = sync.OnceValue(func() []float64 {
	bessel := func(x float64) float64 {
		sum, term := 1.0, 1.0
		for k := 1.0; k < 25; k++ {
			term *= square(x / (2 * k))
			sum += term
		}
		return sum
	}
	taps := make([]float64, 2*sincReach*upsampling+1)
	for i := range taps {
		x := float64(i-sincReach*upsampling) / upsampling
		taps[i] = bessel(5 * math.Sqrt(1-square(x/sincReach)))
		if x != 0 {
			taps[i] *= math.Sin(math.Pi*x) / (math.Pi * x)
		}
	}
	floats.Scale(upsampling/floats.Sum(taps), taps)
	return taps
})

// upsample interpolates the fine samples [from, to) of a waveform that is zero past its ends.
func upsample(wave []float32, from, to int) []float64 {
	taps := sinc()
	fine := make([]float64, to-from)
	for i := range fine {
		at := from + i
		for t := max((at+upsampling-1)/upsampling-sincReach, 0); t <= min(at/upsampling+sincReach, len(wave)-1); t++ {
			fine[i] += float64(wave[t]) * taps[at-(t-sincReach)*upsampling]
		}
	}
	return fine
}

// shape sets the metrics of the template on its main site; before is the spike's sample in it.
func shape(v *Values, main []float32, before int, sampleRate float64) {
	wave, rate := upsample(main, 0, len(main)*upsampling), sampleRate*upsampling
	flipped := floats.ScaleTo(make([]float64, len(wave)), -1, wave)
	trough, highest := floats.MinIdx(wave), floats.MaxIdx(wave)
	after := trough + floats.MaxIdx(wave[trough:])
	depth := -wave[trough]
	largest := max(depth, wave[highest])
	if largest == 0 {
		return
	}

	v[PeakToTroughDuration] = float64(after-trough) / rate
	v[TroughHalfWidth] = width(flipped, trough, depth/2) / rate
	v[PeakHalfWidth] = width(wave, highest, wave[highest]/2) / rate
	if back := slices.IndexFunc(wave[trough:], func(x float64) bool { return x >= 0 }); back > 0 {
		v[RepolarizationSlope] = slope(wave[trough:trough+back]) * rate
	}
	v[RecoverySlope] = slope(wave[after:min(after+int(0.7e-3*rate), len(wave))]) * rate
	v[NumPositivePeaks] = countPeaks(wave, 0.3*largest)
	v[NumNegativePeaks] = countPeaks(flipped, 0.3*largest)
	v[PeakBeforeToTroughRatio] = math.Abs(floats.Max(wave[:trough+1]) / depth)
	v[PeakAfterToTroughRatio] = math.Abs(wave[after] / depth)
	v[MainPeakToTroughRatio] = math.Abs(wave[highest] / depth)
	if end := min(before*upsampling-int(0.5e-3*rate), len(wave)); end > 0 {
		v[WaveformBaselineFlatness] = floats.Norm(wave[:end], math.Inf(1)) / largest
	}
}

// width is the number of samples between the crossings of level either side of a peak.
func width(wave []float64, peak int, level float64) float64 {
	left, right := peak, peak
	for left >= 0 && wave[left] > level {
		left--
	}
	for right < len(wave) && wave[right] > level {
		right++
	}
	if left < 0 || right == len(wave) || left == right {
		return math.NaN()
	}
	return float64(right - left)
}

// slope is the least-squares slope per sample.
func slope(values []float64) float64 {
	if len(values) < 3 {
		return math.NaN()
	}
	at := floats.Span(make([]float64, len(values)), 0, float64(len(values)-1))
	_, beta := stat.LinearRegression(at, values, nil, false)
	return beta
}

// countPeaks counts rises above height; a rise ends at half that height, so ripple on a peak counts once.
func countPeaks(wave []float64, height float64) float64 {
	count, inside := 0.0, false
	for _, value := range wave {
		if !inside && value >= height {
			count, inside = count+1, true
		}
		inside = inside && value > height/2
	}
	return count
}
