package compute

import "winnow/compute/simd"

// MinImprovement is the least gain for which a fit is changed.
const MinImprovement = 1

// Score proposes for each stale event the best template, time and scale, or no fit at all,
// against the residual with the event's own fit put back. Over the event's window, with d the
// inner product at the best time and n the template's energy,
//
//	scale a = clamp((d + Stiffness) / (n + Stiffness))
//	gain    = 2ad − a²n − Stiffness × (a − 1)² − Penalty.
//
// The time comes from a parabola through the best lag and its neighbours. Ties go to the earlier
// lag and the earlier candidate.
type Score struct {
	Geometry  *Geometry
	Templates Templates
	Residual  Signal
	Events    Events
	// Exclusion bars an unfitted event while a fitted one is coupled to it by more than this.
	// At 1 or more, nothing is barred.
	Exclusion float32
}

func (k Score) onCPU(s *scratch) {
	g := k.Geometry
	features, lagged := s.floats(g.Window*Components), s.floats(g.Window*Lags*ScoredComponents)
	k.Events.each(func(slot int, event *Event) {
		if event.Accepted != 0 {
			event.Accepted, event.Improvement = 0, 0
		}
		if event.Stale == 0 {
			return
		}
		event.Stale, event.Improvement = 0, 0
		if event.Fit.Unit == NoUnit && k.barred(slot) {
			return
		}
		at := event.Fit
		if at.Unit == NoUnit {
			at.Tick = event.Tick
		}
		first := int(g.Windows.Host()[event.Site])
		project(features, g, k.Residual, k.Templates, at, first, g.Window)
		const width = Lags * ScoredComponents
		simd.Gemm(g.Window, width, Components, features, Components, g.Shifts.Host(), width, lagged, width)
		k.propose(event, at.Tick, first, lagged)
	})
}

func (k *Score) barred(slot int) (barred bool) {
	if k.Exclusion < 1 {
		k.Events.eachCoupled(k.Geometry, slot, func(_ int, other *Event, coupling float32) {
			barred = barred || other.Fit.Unit != NoUnit && coupling > k.Exclusion
		})
	}
	return barred
}

func (k *Score) propose(event *Event, tick int32, first int, lagged []float32) {
	g, units, values := k.Geometry, k.Templates.Units.Host(), k.Templates.Values.Host()
	starts := k.Templates.CandidateStarts.Host()
	best := Fit{Unit: NoUnit}
	var dots [12]float32
	for _, id := range k.Templates.Candidates.Host()[starts[event.Site]:starts[event.Site+1]] {
		unit := &units[id]
		from, to := max(first, int(unit.First)), min(first+g.Window, int(unit.First)+g.WideWindow)
		if from >= to {
			continue
		}
		simd.LagDots(&dots, lagged[(from-first)*Lags*ScoredComponents:], values[(int(id)*g.WideWindow+from-int(unit.First))*Components:], to-from)
		energy := dots[Lags]
		if id == event.Fit.Unit {
			event.Fit.Gain = unit.Gain(event.Fit.Scale, dots[Lags/2], energy)
		}
		lag, dot := 0, dots[0]
		for i, d := range dots[:Lags] {
			if d > dot {
				lag, dot = i, d
			}
		}
		var offset float32
		if lag > 0 && lag < Lags-1 {
			offset, dot = vertex(dots[lag-1], dot, dots[lag+1])
		}
		scale := unit.BestScale(dot, energy)
		if gain := unit.Gain(scale, dot, energy); gain > best.Gain {
			moved := tick + nearest((float32(lag-Lags/2)+offset)*float32(g.LagTicks))
			if away := moved - event.Sample*Ticks; max(away, -away) <= MaxWander*Ticks {
				best = Fit{Unit: id, Tick: moved, Scale: scale, Gain: gain}
			}
		}
	}
	event.Other = best
	if improvement := best.Gain - event.Fit.Gain; improvement > MinImprovement {
		event.Improvement = improvement
	}
}

// BestScale is the scale with the largest Gain.
func (u *Unit) BestScale(dot, energy float32) float32 {
	return min(max((dot+u.Stiffness)/(energy+u.Stiffness), u.MinScale), u.MaxScale)
}

// Gain is that of a template of some energy whose inner product with the signal is dot.
func (u *Unit) Gain(scale, dot, energy float32) float32 {
	return scale*(2*dot-scale*energy) - u.Stiffness*(scale-1)*(scale-1) - u.Penalty
}

// project sets features (sites × Components) to the residual's components at the fit's time on
// the sites from first on, with the fit put back.
func project(features []float32, g *Geometry, residual Signal, templates Templates, fit Fit, first, sites int) {
	simd.Gemm(sites, Components, g.Length, residual.Host()[first*residual.Stride+int(fit.Tick)/Ticks-g.Before:], residual.Stride,
		g.Basis.Host()[int(fit.Tick)%Ticks*g.Length*Components:], Components, features, Components)
	if fit.Unit == NoUnit {
		return
	}
	start := int(templates.Units.Host()[fit.Unit].First)
	if from, to := max(first, start), min(first+sites, start+g.WideWindow); from < to {
		simd.AddScaled(features[(from-first)*Components:(to-first)*Components],
			templates.Values.Host()[(int(fit.Unit)*g.WideWindow+from-start)*Components:], fit.Scale)
	}
}
