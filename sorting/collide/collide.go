// Package collide explains a waveform as one spike or as two at nearly the same time.
//
// Matching pursuit is greedy: it takes two spikes that coincide for whichever single template is
// most like their sum, and no change of one fit at a time mends that. Here the pair is searched.
package collide

import (
	"cmp"
	"slices"

	"winnow/compute"
	"winnow/compute/simd"
	"winnow/sorting/template"
)

const (
	components = compute.Components
	// starts is how many of the best single fits are tried as one half of a pair.
	starts    = 5
	lagsWidth = compute.Lags * compute.ScoredComponents
)

// Candidate is a template that may take part.
type Candidate struct {
	compute.Unit
	ID     int32
	Values []float32 // sites × Components, from Unit.First on
}

// Part is a candidate placed Lag ticks after the waveform's time.
type Part struct {
	*Candidate
	Lag   int32
	Scale float32
}

// Explanation is a sum of parts.
type Explanation struct {
	Parts     []Part
	Explained float32 // energy, less what the scales' priors cost
	Gain      float32 // and less the penalties
}

// Solver is for one goroutine.
type Solver struct {
	retimer *template.Retimer
	reach   int32
	shifts  [][]float32 // by block of lags; each shares its last lag with the next

	features []float32
	first    int
	lagged   [][]float32
	rest     []float32
	placed   [2][]float32
	ranked   []scored
}

type scored struct {
	Part
	gain float32
}

// NewSolver works on waveforms of that many sites, and searches lags up to reachSeconds or a little more.
func NewSolver(retimer *template.Retimer, sites int, reachSeconds float64) *Solver {
	s := &Solver{retimer: retimer, rest: make([]float32, sites*components)}
	block := (compute.Lags - 1) * retimer.LagTicks
	s.reach = (retimer.Ticks(reachSeconds) + block - 1) / block * block
	for first := -s.reach; first < s.reach; first += block {
		s.shifts, s.lagged = append(s.shifts, retimer.Lags(first+block/2)), append(s.lagged, make([]float32, sites*lagsWidth))
	}
	for i := range s.placed {
		s.placed[i] = make([]float32, sites*components)
	}
	return s
}

// Reach is the largest lag that is searched.
func (s *Solver) Reach() int32 { return s.reach }

// Set gives the waveform to explain, sites × Components from site first on.
func (s *Solver) Set(features []float32, first int) { s.features, s.first = features, first }

func (s *Solver) add(dst []float32, p Part, scale float32) {
	s.retimer.Add(dst, s.first, p.Values, int(p.First), scale, p.Lag)
}

// Judge gives the worth of parts as they are.
func (s *Solver) Judge(parts ...Part) Explanation {
	e := Explanation{Parts: parts, Explained: simd.Dot(s.features, s.features)}
	copy(s.rest, s.features)
	for _, p := range parts {
		s.add(s.rest, p, -p.Scale)
		e.Explained, e.Gain = e.Explained-p.Stiffness*(p.Scale-1)*(p.Scale-1), e.Gain-p.Penalty
	}
	e.Explained -= simd.Dot(s.rest, s.rest)
	e.Gain += e.Explained
	return e
}

// Best gives the explanation with the largest gain: by no part, one, or two different candidates.
func (s *Solver) Best(candidates []Candidate) Explanation {
	s.lag(s.features)
	s.ranked = s.ranked[:0]
	for i := range candidates {
		if fit := s.fit(&candidates[i]); fit.Candidate != nil {
			s.ranked = append(s.ranked, fit)
		}
	}
	if len(s.ranked) == 0 {
		return Explanation{}
	}
	slices.SortStableFunc(s.ranked, func(a, b scored) int { return cmp.Compare(b.gain, a.gain) })
	single := s.ranked[0].Part
	single.Lag, _ = s.retimer.Align(s.features, s.first, single.Values, int(single.First), single.Lag, single.Lag)
	best, bestPair, bestGain := s.Judge(single), [2]Part{}, float32(0)
	for i := range min(starts, len(s.ranked)) {
		pair := [2]Part{s.ranked[i].Part}
		pair[0].Scale = min(pair[0].Scale, 1)
		copy(s.rest, s.features)
		s.add(s.rest, pair[0], -pair[0].Scale)
		s.lag(s.rest)
		var second scored
		for j, other := range s.ranked {
			if j != i {
				if fit := s.fit(other.Candidate); fit.Candidate != nil && (second.Candidate == nil || fit.gain > second.gain) {
					second = fit
				}
			}
		}
		// A pair that starts far behind does not catch up by small moves.
		if pair[1] = second.Part; second.Candidate == nil || second.gain < -second.Penalty/2 {
			continue
		}
		if gain := s.refine(&pair); gain > bestGain {
			bestPair, bestGain = pair, gain
		}
	}
	if bestGain > max(best.Gain, 0) {
		return s.Judge(bestPair[0], bestPair[1])
	}
	if best.Gain < 0 {
		return Explanation{}
	}
	return best
}

func (s *Solver) lag(features []float32) {
	for i := range s.lagged {
		simd.Gemm(len(features)/components, lagsWidth, components, features, components, s.shifts[i], lagsWidth, s.lagged[i], lagsWidth)
	}
}

// fit places a candidate at its best lag in the lagged waveform. It gives no part if even there
// the waveform holds under a third of it.
func (s *Solver) fit(c *Candidate) scored {
	from, to := template.Overlap(s.first, len(s.features)/components, int(c.First), len(c.Values)/components)
	if from == to {
		return scored{}
	}
	var dots [12]float32
	var lag int
	var dot float32
	for block, lagged := range s.lagged {
		simd.LagDots(&dots, lagged[(from-s.first)*lagsWidth:], c.Values[(from-int(c.First))*components:], to-from)
		for i, d := range dots[:compute.Lags] {
			if d > dot {
				lag, dot = block*(compute.Lags-1)+i, d
			}
		}
	}
	energy := dots[compute.Lags]
	if dot <= energy/3 {
		return scored{}
	}
	scale := c.BestScale(dot, energy)
	return scored{Part{c, int32(lag)*s.retimer.LagTicks - s.reach, scale}, c.Gain(scale, dot, energy)}
}

// refine moves each part in turn to its best time, solves for both scales, and gives the pair's gain.
func (s *Solver) refine(pair *[2]Part) (gain float32) {
	const sweeps = 2
	step := s.retimer.LagTicks
	for range sweeps {
		for _, i := range [2]int{1, 0} {
			p := &pair[i]
			copy(s.rest, s.features)
			s.add(s.rest, pair[1-i], -pair[1-i].Scale)
			if lag, dot := s.retimer.Align(s.rest, s.first, p.Values, int(p.First), p.Lag-step, p.Lag+step); dot > 0 {
				p.Lag = lag
			}
			clear(s.placed[i])
			s.add(s.placed[i], *p, 1)
		}
		a, b, shared := &pair[0], &pair[1], simd.Dot(s.placed[0], s.placed[1])
		dotA, dotB := simd.Dot(s.placed[0], s.features), simd.Dot(s.placed[1], s.features)
		energyA, energyB := simd.Dot(s.placed[0], s.placed[0]), simd.Dot(s.placed[1], s.placed[1])
		firmA, firmB := energyA+a.Stiffness, energyB+b.Stiffness
		a.Scale = min(max(((dotA+a.Stiffness)*firmB-(dotB+b.Stiffness)*shared)/(firmA*firmB-shared*shared), a.MinScale), a.MaxScale)
		b.Scale = b.BestScale(dotB-a.Scale*shared, energyB)
		gain = a.Gain(a.Scale, dotA, energyA) + b.Gain(b.Scale, dotB, energyB) - 2*a.Scale*b.Scale*shared
	}
	return gain
}
