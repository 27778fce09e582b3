package metrics

import (
	"cmp"
	"math"
	"slices"

	"winnow/compute/simd"
	"winnow/sorting/metrics/linear"
	"winnow/sorting/numeric"
)

// Kind says how two units relate.
type Kind string

// All but Distinct are ways in which one neuron ends up as two units.
const (
	OverSplit    Kind = "over-split"
	DriftHandOff Kind = "drift hand-off"
	Burst        Kind = "burst"
	DoubleCount  Kind = "double count"
	Distinct     Kind = "distinct"
)

// Pair is the evidence on whether two units are one neuron.
type Pair struct {
	Timing
	Similarity float64
	// Separation is the distance between the means in deviations of single spikes, at equal drift.
	// ShapeSeparation is the same with both scaled to one size. Both are NaN without features.
	Separation, ShapeSeparation float64
	SizeRatio                   float64 // the second unit's over the first's
	// Kind is the likeliest way in which they would be one neuron, and LogOdds the odds that they are.
	Kind    Kind
	LogOdds float64
}

// Same is the probability that the units are one neuron.
func (p *Pair) Same() float64 { return logistic(p.LogOdds) }

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

const (
	timingSpikes = 5000
	// The halves of a Gaussian lie 2.65 of their own deviations apart, so only more than that suggests two clusters.
	oneClusterSeparation = 3.2
	leastDoubled         = 0.3
	leastLead            = 0.15
	takingTurns          = 0.3
)

// Pair weighs shapes and spike times of two units that exist.
func (s *Sorting) Pair(a, b int32) Pair {
	p := Pair{Timing: s.train(a).Against(s.train(b), timingSpikes), Separation: math.NaN(), ShapeSeparation: math.NaN(), SizeRatio: 1}
	var lag int
	p.Similarity, lag = s.alignment(a, b)
	strength := 20.0 // a middling unit's, where features cannot tell
	if x, y := s.Model(a), s.Model(b); x != nil {
		p.Separation, p.ShapeSeparation, p.SizeRatio = s.separation(a, b)
		strength = min(x.Strength(), y.Strength())
	} else if x, y := s.average(a), s.average(b); x != nil && y != nil {
		p.SizeRatio = linear.Norm(y.mean) / linear.Norm(x.mean)
	}
	apart := p.ShapeSeparation
	// Features cannot be compared between units that are aligned differently.
	if lagged := strength * math.Sqrt(2*(1-p.Similarity)); math.IsNaN(apart) || lag != 0 && lagged < apart && p.Similarity > 0.9 {
		apart = lagged
	}
	p.judge(apart, strength)
	return p
}

// judge allows each kind of split the changes of shape and size, as shares of the template, that cause it.
func (p *Pair) judge(apart, strength float64) {
	shapeChange, sizeChange, timing := 0.03, 0.25, p.Shared
	switch {
	case p.Doubled >= leastDoubled:
		p.Kind, shapeChange, sizeChange, timing = DoubleCount, 0.3, 1, 8*p.Doubled
	case math.Abs(p.Lead) >= leastLead && p.Lead*math.Log(p.SizeRatio) <= 0:
		p.Kind, shapeChange, sizeChange, timing = Burst, 0.08, 0.6, p.Shared+2
	case p.Coexistence < takingTurns:
		p.Kind, shapeChange, sizeChange, timing = DriftHandOff, 0.08, 0.4, p.Shared+1
	default:
		p.Kind = OverSplit
	}
	if !finite(apart) || !finite(math.Log(p.SizeRatio)) {
		const unseen = -5 // most pairs of units are two neurons
		p.LogOdds = timing + unseen
		return
	}
	apart /= math.Hypot(1, shapeChange*strength)
	p.LogOdds = timing + 2.5*(oneClusterSeparation-apart) - square(math.Log(p.SizeRatio)/sizeChange)/2
}

// separation compares two models on the union of their windows, at times when both are known:
// within both their ranges of drift or, failing that, where those come closest.
func (s *Sorting) separation(a, b int32) (whole, shape, sizeRatio float64) {
	x, y, space := s.Model(a), s.Model(b), s.Set.Space
	type moment struct {
		time   int64
		beyond float64
	}
	var moments []moment
	for _, id := range []int32{a, b} {
		for _, time := range numeric.Spread(s.Times(id), 24) {
			beyond := max(math.Abs(x.Course.offset(space, time)), math.Abs(y.Course.offset(space, time)), 1)
			moments = append(moments, moment{time, beyond})
		}
	}
	closest := slices.MinFunc(moments, func(m, n moment) int { return cmp.Compare(m.beyond, n.beyond) }).beyond
	moments = numeric.Spread(slices.DeleteFunc(moments, func(m moment) bool { return m.beyond > closest }), 8)

	first := min(x.First, y.First)
	sites := max(x.First, y.First) + space.Window - first
	gauge := NewGauge(first, sites, x, y)
	meanX, meanY := make([]float32, sites*components), make([]float32, sites*components)
	for _, m := range moments {
		placeX, placeY := x.Course.Place(space, m.time), y.Course.Place(space, m.time)
		x.MeanOn(meanX, placeX, first)
		y.MeanOn(meanY, placeY, first)
		errorX, errorY := float64(x.Dims)*x.leverage(placeX), float64(y.Dims)*y.leverage(placeY)
		ratio := linear.Norm(meanY) / linear.Norm(meanX)
		simd.AddScaled(meanY, meanX, -1)
		whole += gauge.Squared(meanY) - errorX - errorY
		// This leaves y − ratio × x, which is then scaled to the size of the smaller.
		simd.AddScaled(meanY, meanX, float32(1-ratio))
		shape += (gauge.Squared(meanY) - square(ratio)*errorX - errorY) / square(max(ratio, 1))
		sizeRatio += ratio
	}
	n := float64(len(moments))
	return math.Sqrt(max(whole/n, 0)), math.Sqrt(max(shape/n, 0)), sizeRatio / n
}

// Resembles is a quick test of whether two units with features could be taken for one another.
func (s *Sorting) Resembles(a, b int32) bool {
	const plainlyApart, alike = 9, 0.75 // noise deviations; cosine
	x, y := s.Model(a), s.Model(b)
	other := make([]float32, x.Dims)
	y.MeanOn(other, 0, x.First)
	shared, normX, normY := float64(simd.Dot(x.Mean(), other)), linear.Norm(x.Mean()), linear.Norm(y.Mean())
	return shared > alike*normX*normY || square(normX)+square(normY)-2*shared < square(plainlyApart)*x.Noise
}

// Coincide is a quick test of whether two units may count the same spikes.
func (s *Sorting) Coincide(a, b int32) bool {
	const glance = 32
	return s.train(a).Against(s.train(b), glance).Doubled >= leastDoubled/2
}

// confusion is the mean posterior probability, in the mixture of the two models, that a spike
// of unit a belongs to b. Each spike is judged on a's window, at its own drift and the rates around it.
func (s *Sorting) confusion(a, b int32) float64 {
	const spikes, stretch = 256, 32
	x, y, space := s.Model(a), s.Model(b), s.Set.Space
	e := s.excerpt(a)
	sample, times := numeric.Spread(e.all, spikes), numeric.Spread(e.times, spikes)
	rows := x.Rows(e.set, sample, x.First, space.Window)
	gauge, mean := NewGauge(x.First, space.Window, x, y), make([]float32, x.Dims)
	misfit := func(m *Model, i int) (squared, estimateError float64) {
		place := m.Course.Place(space, times[i])
		m.MeanOn(mean, place, x.First)
		simd.AddScaled(mean, rows[i*x.Dims:][:x.Dims], -1)
		return gauge.Squared(mean), float64(x.Dims) * m.leverage(place)
	}
	sum := 0.0
	for start := 0; start < len(sample); start += stretch {
		end := min(start+stretch, len(sample))
		from, to := times[max(min(start, end-stretch), 0)], times[end-1]
		prior := math.Log(countWithin(s.Times(b), from, to) / countWithin(s.Times(a), from, to))
		for i := start; i < end; i++ {
			own, _ := misfit(x, i)
			other, otherError := misfit(y, i)
			sum += logistic(prior + (own-other+otherError)/2)
		}
	}
	return sum / float64(len(sample))
}

func countWithin(times []int64, from, to int64) float64 {
	first, _ := slices.BinarySearch(times, from)
	end, _ := slices.BinarySearch(times, to+1)
	return float64(end - first)
}
