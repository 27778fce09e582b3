package preprocess

import (
	"math"

	"winnow/compute"
	"winnow/sorting/numeric"
)

// The spike band. The filter is a short symmetric FIR, so a batch depends on nothing beyond its
// margins and a waveform does not ring for longer than its window.
const (
	highPassHz    = 300
	lowPassHz     = 7000
	filterSeconds = 0.0026
	// spectrumBins is the resolution of a response from 0 to half the sample rate.
	spectrumBins = 128
)

// response is a real gain for each frequency bin, sampled at the bin's middle.
type response [spectrumBins]float64

func binHz(bin int, rate float64) float64 { return (float64(bin) + 0.5) / spectrumBins * rate / 2 }

// decimation is how many samples of a recording make one of the conditioned signal. What the
// band-pass leaves above half the lower rate folds back beyond the frequencies of the components.
func decimation(rate float64) int { return max(int(rate/(2*lowPassHz)), 1) }

func tapCount(rate float64) int {
	return min(numeric.RoundUp(int(filterSeconds*rate), 16*decimation(rate)), compute.MaxTaps)
}

func flatResponse() (r response) {
	for bin := range r {
		r[bin] = 1
	}
	return r
}

// spikeBand multiplies r by the band-pass.
func spikeBand(r response, rate float64) response {
	top := min(lowPassHz, 0.42*rate)
	for bin := range r {
		hz := binHz(bin, rate)
		r[bin] /= (1 + math.Pow(highPassHz/hz, 6)) * (1 + math.Pow(hz/top, 12))
	}
	return r
}

// impulse is the zero-phase filter's value at a lag in samples.
func (r *response) impulse(lag float64) (sum float64) {
	step := math.Pi * lag / spectrumBins
	previous, current, twice := math.Cos(step/2), math.Cos(step/2), 2*math.Cos(step)
	for _, gain := range r {
		sum += gain * current
		previous, current = current, twice*current-previous
	}
	return sum / spectrumBins
}

// taps designs a filter whose output t stands for input t + n/2, undoing an ADC delay.
// It passes no constant and no slope, which removes offsets and field potentials exactly.
func (r *response) taps(n int, delay float64) []float32 {
	values, window, lags := make([]float64, n), make([]float64, n), make([]float64, n)
	var sum, moment, w0, w1, w2 float64
	for j := range values {
		lags[j] = float64(j-n/2) + delay
		window[j] = math.Cos(math.Pi * lags[j] / float64(n+1))
		values[j] = r.impulse(lags[j]) * window[j]
		sum, moment = sum+values[j], moment+values[j]*lags[j]
		w0, w1, w2 = w0+window[j], w1+window[j]*lags[j], w2+window[j]*lags[j]*lags[j]
	}
	constant, slope := (sum*w2-moment*w1)/(w0*w2-w1*w1), (moment*w0-sum*w1)/(w0*w2-w1*w1)
	taps := make([]float32, n)
	for j := range taps {
		taps[j] = float32(values[j] - window[j]*(constant+slope*lags[j]))
	}
	return taps
}

// apply filters a waveform that is 0 outside its window.
func (r *response) apply(waveform []float32) []float32 {
	impulse := make([]float32, len(waveform))
	for lag := range impulse {
		impulse[lag] = float32(r.impulse(float64(lag)))
	}
	return convolveSymmetric(waveform, impulse)
}

func convolveSymmetric(waveform, impulse []float32) []float32 {
	out := make([]float32, len(waveform))
	for t := range out {
		for u, value := range waveform {
			out[t] += value * impulse[max(t-u, u-t)]
		}
	}
	return out
}
