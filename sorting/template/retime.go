package template

import (
	"math"
	"sync"

	"winnow/compute"
	"winnow/compute/simd"
	"winnow/sorting/numeric"
	"winnow/sorting/spikes"
)

const (
	components = spikes.Components
	// lagSeconds is the step between the times at which a template is tried.
	lagSeconds = 1.0 / 30_000
)

// Retimer moves waveforms in time without leaving their components. Lags are in compute.Ticks.
type Retimer struct {
	// LagTicks is the step between the times at which a template is tried.
	LagTicks int32
	// Reach is the lag beyond which two waveforms have nothing in common.
	Reach    int32
	rate     float64
	matrices []func() []float32
}

// NewRetimer takes the Components × Length basis of a signal with that sample rate.
func NewRetimer(basis []float32, rate float64) *Retimer {
	length := len(basis) / components
	r := &Retimer{Reach: int32(length * compute.Ticks), rate: rate}
	r.LagTicks = r.Ticks(lagSeconds)
	for lag := -r.Reach; lag <= r.Reach; lag++ {
		r.matrices = append(r.matrices, sync.OnceValue(func() []float32 {
			matrix := make([]float32, components*components)
			simd.Gemm(components, components, length, basis, length, Delay(basis, float64(lag)/compute.Ticks), components, matrix, components)
			return matrix
		}))
	}
	return r
}

// Ticks is the lag nearest to a time.
func (r *Retimer) Ticks(seconds float64) int32 {
	return int32(math.Round(seconds * r.rate * compute.Ticks))
}

// Matrix turns a row of components taken at one time into those taken lag later.
func (r *Retimer) Matrix(lag int32) []float32 {
	return r.matrices[min(max(lag, -r.Reach), r.Reach)+r.Reach]()
}

// Retime sets dst to the rows of components in src, taken lag later.
func (r *Retimer) Retime(dst, src []float32, lag int32) {
	simd.Gemm(len(src)/components, components, components, src, components, r.Matrix(lag), components, dst, components)
}

// Add adds to dst, which starts at site first, a scaled waveform whose own time is lag after dst's.
func (r *Retimer) Add(dst []float32, first int, waveform []float32, waveformFirst int, scale float32, lag int32) {
	from, to := Overlap(first, len(dst)/components, waveformFirst, len(waveform)/components)
	if from == to {
		return
	}
	var scaled [components * components]float32
	simd.AddScaled(scaled[:], r.Matrix(-lag), scale)
	simd.GemmAdd(to-from, components, components, waveform[(from-waveformFirst)*components:], components, scaled[:], components, dst[(from-first)*components:], components)
}

// Lags is compute.Geometry's Shifts, for the lags around centre.
func (r *Retimer) Lags(centre int32) []float32 {
	const scored = compute.ScoredComponents
	shifts := make([]float32, components*compute.Lags*scored)
	for lag := range compute.Lags {
		matrix := r.Matrix(centre + int32(lag-compute.Lags/2)*r.LagTicks)
		for p := range components {
			copy(shifts[(p*compute.Lags+lag)*scored:][:scored], matrix[p*components:])
		}
	}
	return shifts
}

// Align gives the lag in [low, high] after a waveform's time at which another, placed there, has the
// largest inner product with it, and that product; 0 if none is positive.
func (r *Retimer) Align(waveform []float32, first int, other []float32, otherFirst int, low, high int32) (lag int32, dot float32) {
	from, to := Overlap(first, len(waveform)/components, otherFirst, len(other)/components)
	if from == to {
		return 0, 0
	}
	var cross [components * components]float32
	simd.Outer16(&cross, waveform[(from-first)*components:(to-first)*components], other[(from-otherFirst)*components:])
	at := func(lag int32) float32 { return simd.Dot(cross[:], r.Matrix(lag)) }
	for try := low; try <= high; try += r.LagTicks {
		if d := at(try); d > dot {
			lag, dot = try, d
		}
	}
	if dot == 0 {
		return 0, 0
	}
	if before, after := at(lag-r.LagTicks), at(lag+r.LagTicks); before < dot && after < dot {
		lag += int32(math.Round(float64((after - before) / (2 * (2*dot - before - after)) * float32(r.LagTicks))))
		dot = at(lag)
	}
	return lag, dot
}

// Delay gives the components delayed by that many samples, as Length × Components.
func Delay(basis []float32, samples float64) []float32 {
	length := len(basis) / components
	delayed, row := make([]float32, len(basis)), make([]float32, length)
	first, weights := numeric.Interpolator(-samples)
	for p := range components {
		clear(row)
		for i, weight := range weights {
			if from, to := max(-first-i, 0), min(length-first-i, length); from < to {
				simd.AddScaled(row[from:to], basis[p*length+from+first+i:], weight)
			}
		}
		for t, value := range row {
			delayed[t*components+p] = value
		}
	}
	return delayed
}
