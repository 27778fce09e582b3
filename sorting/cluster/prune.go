package cluster

import (
	"slices"

	"winnow/compute/simd"
	"winnow/sorting/numeric"
)

// leastEnergy is the energy, in noise variances, below which a template would match mostly noise.
const leastEnergy = 25

// prune drops the units that are too faint to match, and those that are other units' collisions.
func (c *Clusterer) prune(units []*unit) []*unit {
	units = slices.DeleteFunc(units, func(u *unit) bool { return u.energy < leastEnergy })
	near, compound := c.neighbours(units), make([]bool, len(units))
	numeric.Parallel(len(units), func(i int) {
		var commoner []*unit
		for _, j := range near(units[i].Site) {
			// Two neurons collide in only a small share of their spikes.
			if units[j].count > 3*units[i].count {
				commoner = append(commoner, units[j])
			}
		}
		compound[i] = c.isCompound(units[i], commoner)
	})
	var kept []*unit
	for i, u := range units {
		if !compound[i] {
			kept = append(kept, u)
		}
	}
	return kept
}

// isCompound tells whether two of the others, at about their own size, add up to a unit's template.
func (c *Clusterer) isCompound(u *unit, others []*unit) bool {
	const (
		minScale, maxScale = 0.6, 1.3
		unexplainedShare   = 0.05
		tries              = 4
	)
	size, place := c.space.WideWindow*components, slices.Index(u.doubts, slices.Min(u.doubts))
	shift, target := c.shifts[place], make([]float32, size)
	u.At(target, c.curves, shift)
	type part struct {
		waveform []float32
		gain     float32
	}
	// fit gives the best-aligned multiple of a unit's waveform, on u's sites.
	fit := func(other *unit, to []float32) part {
		lag, dot := c.align(to, u.First, other, shift)
		waveform, spare := make([]float32, size), make([]float32, size)
		other.At(waveform, c.curves, shift)
		rewindow(spare, u.First, waveform, other.First)
		c.retime(waveform, spare, lag)
		energy := simd.Dot(waveform, waveform) + 1e-6
		scale := min(max(dot/energy, minScale), maxScale)
		simd.AddScaled(waveform, waveform, scale-1)
		return part{waveform, scale * (2*dot - scale*energy)}
	}
	without := func(p part) []float32 {
		rest := slices.Clone(target)
		simd.AddScaled(rest, p.waveform, -1)
		return rest
	}
	best := func(to []float32, except *unit) (found *unit, p part) {
		for _, other := range others {
			if q := fit(other, to); other != except && q.gain > p.gain {
				found, p = other, q
			}
		}
		return found, p
	}
	allowed := unexplainedShare*simd.Dot(target, target) + 1.5*u.doubts[place]
	for range tries {
		a, first := best(target, nil)
		if a == nil {
			return false
		}
		if b, second := best(without(first), a); b != nil {
			for range 3 {
				first = fit(a, without(second))
				second = fit(b, without(first))
			}
			if rest := without(first); simd.Dot(rest, rest)-second.gain < allowed {
				return true
			}
		}
		others = slices.DeleteFunc(slices.Clone(others), func(other *unit) bool { return other == a })
	}
	return false
}
