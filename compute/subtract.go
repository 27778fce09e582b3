package compute

import "winnow/compute/simd"

const (
	// BlockingShare is the share of its improvement by which a better proposal must disturb one for it to wait.
	BlockingShare = 0.05
	// StaleEnergy is the disturbance, in noise variances, from which an event is scored again.
	StaleEnergy = 3
)

// Select accepts each proposal that no better one blocks, swapping the event's Fit and Other.
// Of equal proposals the one in the lower slot is the better.
type Select struct {
	Geometry *Geometry
	Events   Events
}

func (k Select) onCPU(*scratch) {
	k.Events.each(func(own int, event *Event) {
		if event.Improvement <= 0 {
			return
		}
		blocked := false
		k.Events.eachCoupled(k.Geometry, own, func(slot int, other *Event, coupling float32) {
			better := other.Improvement > event.Improvement || other.Improvement == event.Improvement && slot < own
			blocked = blocked || better && coupling*other.Improvement > BlockingShare*event.Improvement
		})
		if !blocked {
			event.Accepted, event.Fit, event.Other = 1, event.Other, event.Fit
		}
	})
}

// Subtract brings the residual up to date with the accepted events, adding Other and taking off
// Fit. It marks as stale each event to which an accepted one's coupling × Improvement exceeds
// StaleEnergy, and each accepted one whose time lies over two lags from where it was scored,
// since shifted components are only approximate.
type Subtract struct {
	Geometry  *Geometry
	Templates Templates
	Residual  Signal
	Events    Events
}

func (k Subtract) onCPU(s *scratch) {
	g := k.Geometry
	scaled := s.floats(g.WideWindow * Components)
	add := func(fit Fit, sign float32) {
		if fit.Unit == NoUnit {
			return
		}
		clear(scaled)
		simd.AddScaled(scaled, k.Templates.Values.Host()[int(fit.Unit)*len(scaled):], sign*fit.Scale)
		first := int(k.Templates.Units.Host()[fit.Unit].First)
		simd.GemmAdd(g.WideWindow, g.Length, Components, scaled, Components, g.Shapes.Host()[int(fit.Tick)%Ticks*Components*g.Length:], g.Length,
			k.Residual.Host()[first*k.Residual.Stride+int(fit.Tick)/Ticks-g.Before:], k.Residual.Stride)
	}
	k.Events.each(func(own int, event *Event) {
		if event.Accepted == 0 {
			return
		}
		add(event.Other, 1)
		add(event.Fit, -1)
		scoredAt := event.Tick
		if event.Other.Unit != NoUnit {
			scoredAt = event.Other.Tick
		}
		if moved := int(event.Fit.Tick - scoredAt); event.Fit.Unit != NoUnit && max(moved, -moved) > 2*g.LagTicks {
			event.Stale = 1
		}
		k.Events.eachCoupled(g, own, func(_ int, other *Event, coupling float32) {
			if coupling*event.Improvement > StaleEnergy {
				other.Stale = 1
			}
		})
	})
}
