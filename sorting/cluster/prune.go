package cluster

import (
	"slices"

	"winnow/compute"
	"winnow/sorting/collide"
	"winnow/sorting/numeric"
)

// leastEnergy is the energy, in noise variances, below which a template would match mostly noise.
const leastEnergy = 25

// prune drops the units that are too faint to match, and those whose spikes commoner units
// explain as well, alone or in collisions.
func (c *Clusterer) prune(units []*unit) []*unit {
	units = slices.DeleteFunc(units, func(u *unit) bool { return u.energy < leastEnergy })
	near, needless := c.neighbours(units), make([]bool, len(units))
	numeric.Parallel(len(units), func(i int) {
		var commoner []*unit
		for _, j := range near(units[i].Site) {
			// Two neurons collide in only a small share of their spikes.
			if units[j].count > 3*units[i].count {
				commoner = append(commoner, units[j])
			}
		}
		needless[i] = len(commoner) > 0 && c.isNeedless(units[i], commoner)
	})
	var kept []*unit
	for i, u := range units {
		if !needless[i] {
			kept = append(kept, u)
		}
	}
	return kept
}

// isNeedless tells whether the others explain most of a unit's spikes about as well as it does.
func (c *Clusterer) isNeedless(u *unit, others []*unit) bool {
	const (
		tried = 15
		// margin is the energy by which a unit must do better, beyond what its fit to these very spikes gives it.
		margin = 4
		// A cluster is made of the spikes whose noise is alike, which flatters its fit further.
		selection = 3
		// Spikes up to this far apart are taken for one.
		reachSeconds = 0.00075
		lead         = 5 // of one verdict over the other, which ends the trial
	)
	size, first := c.space.Window*components, c.space.WindowAround(u.Site, c.space.Window)
	features, spare, solver := make([]float32, size), make([]float32, size), collide.NewSolver(c.retimer, c.space.Window, reachSeconds)
	candidates := make([]collide.Candidate, len(others)+1)
	all := append([]*unit{u}, others...)
	for i, unit := range all {
		candidates[i] = collide.Candidate{Unit: unit.Prior(), Values: make([]float32, c.space.WideWindow*compute.Components)}
	}
	votes, sample := 0, numeric.Spread(u.fitted, tried)
	for i := range sample {
		spike := sample[(i*17+len(sample)/2)%len(sample)] // out of order, so that an early verdict is not of one time
		if i == 0 || c.curves.Moves() {
			for j, unit := range all {
				unit.At(candidates[j].Values, c.curves, spike.shiftUM)
			}
		}
		c.read(features, spare, spike, first)
		solver.Set(features, first)
		overfit := selection * u.doubts[c.place(spike)]
		if solver.Best(candidates[1:]).Explained > solver.Best(candidates[:1]).Explained-overfit-margin {
			votes++
		} else {
			votes--
		}
		if max(votes, -votes) == lead {
			break
		}
	}
	return votes > 0
}
