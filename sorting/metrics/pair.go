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
	// ShiftUM is the drift that lies between the units, over which one was moved to compare them.
	ShiftUM float64
	// Kind is the likeliest way in which they would be one neuron, and LogOdds the odds that they are.
	Kind    Kind
	LogOdds float64
}

// Same is the probability that the units are one neuron.
func (p *Pair) Same() float64 { return logistic(p.LogOdds) }

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

const (
	// Timing is taken from few spikes at first, and from more only where it could decide.
	firstTimingSpikes, timingSpikes = 600, 5000
	hopelessOdds                    = -6
	// The halves of a Gaussian lie 2.65 of their own deviations apart, so only more than that suggests two clusters.
	oneClusterSeparation = 3.2
	leastDoubled         = 0.3
	leastLead            = 0.15
	takingTurns          = 0.3
)

// Pair weighs shapes and spike times of two units that exist.
func (s *Sorting) Pair(a, b int32) Pair {
	p := Pair{Timing: s.train(a).Against(s.train(b), firstTimingSpikes), Separation: math.NaN(), ShapeSeparation: math.NaN(), SizeRatio: 1}
	var lag int
	p.Similarity, lag = s.alignment(a, b)
	strength := 20.0 // a middling unit's, where features cannot tell
	if x, y := s.Model(a), s.Model(b); x != nil {
		s.separate(&p, a, b)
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
	if shorter := min(len(s.Spikes(a)), len(s.Spikes(b))); shorter > firstTimingSpikes && p.LogOdds-p.Shared+surestShared > hopelessOdds {
		p.Timing = s.train(a).Against(s.train(b), timingSpikes)
		p.judge(apart, strength)
	}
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
	case p.TakeTurns():
		p.Kind, shapeChange, sizeChange, timing = DriftHandOff, 0.08+0.005*min(p.ShiftUM, 30), 0.4, p.Shared+1
	default:
		p.Kind = OverSplit
		// One neuron's sizes have no valley, except by bursts.
		if !math.IsNaN(p.Separation) && apart == p.ShapeSeparation {
			apart = max(apart, p.Separation/1.4)
		}
	}
	if !finite(apart) || !finite(math.Log(p.SizeRatio)) {
		const unseen = -5 // most pairs of units are two neurons
		p.LogOdds = timing + unseen
		return
	}
	apart /= math.Hypot(1, shapeChange*strength)
	p.LogOdds = timing + 2.5*(oneClusterSeparation-apart) - square(math.Log(p.SizeRatio)/sizeChange)/2
}

// moment is a time of each of two units, with how far apart they are on the course.
type moment struct {
	times [2]int64
	apart float64
}

// closestMoments pairs spikes of two units that came at the most equal drift, or time where drift is unknown.
func (s *Sorting) closestMoments(course *Course, ids [2]int32) []moment {
	const looked, compared = 24, 8
	var times [2][]int64
	var values [2][]float64
	for side, id := range ids {
		times[side] = numeric.Spread(s.Times(id), looked)
		for _, time := range times[side] {
			values[side] = append(values[side], course.Value(s.Set.Space, time))
		}
	}
	moments := make([]moment, 0, 2*looked)
	for side := range ids {
		for i, value := range values[side] {
			m := moment{apart: math.Inf(1)}
			for j, other := range values[1-side] {
				if apart := math.Abs(other - value); apart < m.apart {
					m.times[side], m.times[1-side], m.apart = times[side][i], times[1-side][j], apart
				}
			}
			moments = append(moments, m)
		}
	}
	// A lone spike during a jump in drift says little, so the few closest must not stand alone.
	slices.SortStableFunc(moments, func(m, n moment) int { return cmp.Compare(m.apart, n.apart) })
	return numeric.Spread(moments[:max(len(moments)/4, 1)], compared)
}

// separate compares two models on the union of their windows, at equal drift.
func (s *Sorting) separate(p *Pair, a, b int32) {
	const negligibleUM = 2
	x, y, space := s.Model(a), s.Model(b), s.Set.Space
	first := min(x.First, y.First)
	sites := max(x.First, y.First) + space.Window - first
	gauge := NewGauge(first, sites, x, y)
	meanX, meanY := make([]float32, sites*components), make([]float32, sites*components)
	var wholes, shapes, ratios, shifts []float64
	var mover *Mover
	for _, m := range s.closestMoments(&x.Course, [2]int32{a, b}) {
		shift := x.Course.Value(space, m.times[0]) - x.Course.Value(space, m.times[1])
		if !x.Course.Drift || math.Abs(shift) <= negligibleUM || !p.TakeTurns() {
			shift = 0
			if len(s.Spikes(a)) < len(s.Spikes(b)) { // the larger unit's curve is the surer between its spikes
				m.times[1] = m.times[0]
			} else {
				m.times[0] = m.times[1]
			}
		}
		placeX, placeY := x.Course.Place(space, m.times[0]), y.Course.Place(space, m.times[1])
		x.MeanOn(meanX, placeX, first)
		y.MeanOn(meanY, placeY, first)
		if shift != 0 {
			if mover == nil {
				mover = NewMover(space, first, sites)
			}
			// Both move half way, so that both are blurred alike.
			mover.By(-shift / 2)(meanX)
			mover.By(shift / 2)(meanY)
		}
		errorX, errorY := float64(x.Dims)*x.leverage(placeX), float64(y.Dims)*y.leverage(placeY)
		ratio := linear.Norm(meanY) / linear.Norm(meanX)
		simd.AddScaled(meanY, meanX, -1)
		wholes = append(wholes, gauge.Squared(meanY)-errorX-errorY)
		// This leaves y − ratio × x, which is then scaled to the size of the smaller.
		simd.AddScaled(meanY, meanX, float32(1-ratio))
		shapes = append(shapes, (gauge.Squared(meanY)-square(ratio)*errorX-errorY)/square(max(ratio, 1)))
		ratios, shifts = append(ratios, ratio), append(shifts, math.Abs(shift))
	}
	p.Separation, p.ShapeSeparation = math.Sqrt(max(median(wholes), 0)), math.Sqrt(max(median(shapes), 0))
	p.SizeRatio, p.ShiftUM = median(ratios), median(shifts)
}

// resembles is a quick test of whether two units with features could be taken for one another.
func (s *Sorting) resembles(a, b int32) bool {
	const plainlyApart, alike = 9, 0.75 // noise deviations; cosine
	x, y := s.Model(a), s.Model(b)
	other := make([]float32, x.Dims)
	y.MeanOn(other, 0, x.First)
	shared, normX, normY := float64(simd.Dot(x.Mean(), other)), linear.Norm(x.Mean()), linear.Norm(y.Mean())
	return shared > alike*normX*normY || square(normX)+square(normY)-2*shared < square(plainlyApart)*x.Noise
}

// Glance is a quick form of the timing of two units, through a few spikes.
func (s *Sorting) Glance(a, b int32) Timing {
	const spikes = 64
	return s.train(a).Against(s.train(b), spikes)
}

// Linked reports whether trains may be one neuron's however unlike their waveforms: counted twice, or before and after a drift.
func (t *Timing) Linked() bool { return t.Doubled >= leastDoubled/2 || t.TakeTurns() }

// TakeTurns reports whether one train is mostly silent while the other fires.
func (t *Timing) TakeTurns() bool { return t.Coexistence < takingTurns }
