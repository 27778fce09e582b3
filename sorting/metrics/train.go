package metrics

import (
	"math"
	"math/bits"

	"winnow/compute/simd"
	"winnow/sorting/numeric"
	"winnow/sorting/spikes"
)

// Lags, in ms.
const (
	// DoubleMS is the lag within which two spikes of different units may be one action potential.
	DoubleMS = 1.0
	// Below shadowMS sorters lose overlapping spikes, so a gap there says nothing.
	shadowMS     = 0.5
	refractoryMS = 1.5
	burstMS      = 15.0
)

// surestShared bounds Timing.Shared, since trains are only roughly Poisson.
const surestShared = 8

// activityBins bounds how finely a train's rate is followed.
const activityBins = 2048

// Train is a series of spike times with its slow changes of rate.
type Train struct {
	Times []int64
	Gap   Gap // within the train

	rate       float64
	binSamples float64
	bins       float64   // how many bins the sorted time would fill
	activity   []float32 // spikes in bins of about a second, or longer in a long recording
}

// NewTrain keeps the ascending times.
func NewTrain(set *spikes.Set, times []int64) *Train {
	var first, length int64
	if n := len(set.Spans); n > 0 {
		first, length = set.Spans[0].First, set.Spans[n-1].End-set.Spans[0].First
	}
	rate := set.Space.SampleRate
	shift := bits.Len64(uint64(max(length/activityBins, int64(rate*0.7))))
	t := &Train{Times: times, rate: rate, activity: make([]float32, length>>shift+1)}
	t.binSamples = min(float64(int64(1)<<shift), set.Seconds()*rate)
	t.bins = set.Seconds() * rate / t.binSamples
	for _, time := range times {
		t.activity[min(max(time-first, 0), length)>>shift]++
	}
	low, high := samples(rate, shadowMS), samples(rate, refractoryMS)
	pairs := (float64(simd.Dot(t.activity, t.activity)) - float64(len(times))) / t.binSamples
	t.Gap = Gap{float64(closePairs(times, low, high-1)), pairs * float64(high-low)}
	return t
}

// Times lists a unit's spike times, in samples.
func (s *Sorting) Times(id int32) []int64 { return s.train(id).Times }

func (s *Sorting) train(id int32) *Train {
	u := s.unit(id)
	return s.common.trains.get(u.train, func() *Train { return NewTrain(s.Set, s.timesOf(u.spikes)) })
}

func (s *Sorting) timesOf(indices []int32) []int64 {
	times := make([]int64, len(indices))
	for i, index := range indices {
		times[i] = s.Set.Spikes[index].Time
	}
	return times
}

// Gap counts pairs of spikes that are closer than one neuron can fire.
type Gap struct {
	Observed float64
	Chance   float64 // what independent spikes at the same, slowly changing rates would give
}

// Timing is how the spikes of two trains relate.
type Timing struct {
	Gap Gap
	// Shared is the log-likelihood ratio of that gap under one refractory period against two neurons.
	Shared float64
	// Coexistence is about 1 for trains that are active at the same times, and 0 for trains that take turns.
	Coexistence float64
	// Doubled is the share of the shorter train within DoubleMS of the other, clearly beyond chance.
	Doubled float64
	// Lead is the share of the shorter train in bursts, if significant: positive where the second
	// train follows the first by a few ms, negative where it comes before.
	Lead float64
}

// Against compares t with a second train, through at most limit spikes of the shorter.
func (t *Train) Against(second *Train, limit int) Timing {
	if len(second.Times) < len(t.Times) {
		timing := second.Against(t, limit)
		timing.Lead = -timing.Lead
		return timing
	}
	sample := numeric.Spread(t.Times, limit)
	n := float64(len(sample))
	bin, side := max(samples(t.rate, shadowMS), 1), int(burstMS/shadowMS)
	counts := Correlogram(sample, second.Times, bin, side)
	lags := func(fromMS, toMS float64) (sum float64) {
		for _, count := range counts[side+int(fromMS/shadowMS) : side+int(toMS/shadowMS)] {
			sum += float64(count)
		}
		return sum
	}
	together := float64(simd.Dot(t.activity, second.activity))
	chance := together / t.binSamples * n / float64(len(t.Times)) * float64(bin) / shadowMS // per ms of lag
	steady := float64(len(t.Times)) * float64(len(second.Times)) / t.bins
	const benefit = 5 // pairs: a few spikes that never meet are no sign of taking turns
	coincident, expected := lags(-DoubleMS, DoubleMS), 2*DoubleMS*chance
	timing := Timing{
		Coexistence: min((together+benefit)/(steady+benefit), 1),
		Doubled:     min(max(coincident-expected-math.Sqrt(expected)-1, 0)/n, 1),
	}

	// A burst may fill the gap on its own side.
	before, after := lags(-burstMS, -DoubleMS), lags(DoubleMS, burstMS)
	early, late := lags(-refractoryMS, -shadowMS), lags(shadowMS, refractoryMS)
	timing.Gap = Gap{early + late, 2 * (refractoryMS - shadowMS) * chance}
	if excess := math.Abs(after - before); excess > 4*math.Sqrt(after+before) && excess > min(after, before) {
		timing.Lead = min(max((after-before)/n, -1), 1)
		timing.Gap = Gap{min(early, late), timing.Gap.Chance / 2}
	}
	// A contaminated neuron leaves a shallower gap, between its parts as within them.
	const cleanest, dirtiest = 0.05, 0.7
	depth := min(max((t.Gap.Observed+second.Gap.Observed+0.1)/(t.Gap.Chance+second.Gap.Chance+1), cleanest), dirtiest)
	timing.Shared = min(max(timing.Gap.Observed*math.Log(depth)+(1-depth)*timing.Gap.Chance, -surestShared), surestShared)
	return timing
}
