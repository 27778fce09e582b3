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

// upsample interpolates, into fine, the fine samples from that one on of a waveform that is zero past its ends.
func upsample(fine []float64, wave []float32, from int) []float64 {
	taps := sinc()
	for i := range fine {
		at, sum := from+i, 0.0
		for t := max((at+upsampling-1)/upsampling-sincReach, 0); t <= min(at/upsampling+sincReach, len(wave)-1); t++ {
			sum += float64(wave[t]) * taps[at-(t-sincReach)*upsampling]
		}
		fine[i] = sum
	}
	return fine
}

// shape sets the metrics of the template on its main site; before is the spike's sample in it.
// It returns the share of the waveform's energy that is not symmetric about its extremum.
func shape(v *Values, main []float32, before int, sampleRate float64) (asymmetry float64) {
	wave, rate := upsample(make([]float64, len(main)*upsampling), main, 0), sampleRate*upsampling
	flipped := floats.ScaleTo(make([]float64, len(wave)), -1, wave)
	largest, edge := floats.Norm(wave, math.Inf(1)), max(int(0.09e-3*rate), 1)
	trough := findTurns(flipped, edge, len(wave)-edge, 0.3*largest)
	if largest == 0 || trough.at < 0 {
		return math.NaN()
	}
	troughWidth, apart := halfWidth(flipped, trough.at), 3
	if !math.IsNaN(troughWidth) {
		apart = max(apart, int(0.2*troughWidth))
	}
	early := findTurns(wave, edge, trough.at-apart, 0.3*largest)
	late := findTurns(wave, trough.at+apart, len(wave)-edge, 0.3*largest)

	v[NumPositivePeaks], v[NumNegativePeaks] = float64(early.count+late.count), float64(trough.count)
	v[TroughHalfWidth], v[TroughWidth], v[PeakBeforeWidth] = troughWidth/rate, trough.width/rate, early.width/rate
	v[PeakBeforeToTroughRatio] = math.Abs(early.height / trough.height)
	v[PeakAfterToTroughRatio] = math.Abs(late.height / trough.height)
	v[PeakBeforeToPeakAfterRatio] = math.Abs(early.height / late.height)
	if back := slices.IndexFunc(wave[trough.at:], func(x float64) bool { return x >= 0 }); back > 0 {
		v[RepolarizationSlope] = slope(wave[trough.at:][:back]) * rate
	}
	peak := early
	if late.at >= 0 {
		v[PeakToTroughDuration] = float64(late.at-trough.at) / rate
		v[RecoverySlope] = slope(wave[late.at:min(late.at+int(0.7e-3*rate), len(wave))]) * rate
		if !(early.height > late.height) {
			peak = late
		}
	}
	if peak.at >= 0 {
		v[PeakHalfWidth] = halfWidth(wave, peak.at) / rate
		v[MainPeakToTroughRatio] = math.Abs(peak.height / trough.height)
		if both := max(v[PeakBeforeToTroughRatio], v[PeakAfterToTroughRatio]); !math.IsNaN(both) {
			v[MainPeakToTroughRatio] = both
		}
	}
	if end := min(before*upsampling-int(0.5e-3*rate), len(wave)); end > 0 {
		level := stat.Mean(wave[:end], nil)
		reach := func(part []float64) float64 { return max(floats.Max(part)-level, level-floats.Min(part)) }
		v[WaveformBaselineFlatness] = reach(wave[:end]) / reach(wave)
	}

	centre := floats.MaxIdx(flipped)
	if flipped[centre] < largest {
		centre = floats.MaxIdx(wave)
	}
	for lag := 1; lag <= min(centre, len(wave)-1-centre); lag++ {
		asymmetry += square(wave[centre-lag]-wave[centre+lag]) / 2
	}
	return asymmetry / floats.Dot(wave, wave)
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
