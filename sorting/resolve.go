package sorting

import (
	"cmp"
	"math"
	"slices"

	"winnow/compute"
	"winnow/sorting/collide"
	"winnow/sorting/numeric"
	"winnow/sorting/pursuit"
	"winnow/sorting/spikes"
)

// suspects lists the measured spikes that their templates fit badly, the largest first.
func (d *describer) suspects(w *pursuit.Worker, list []found) (suspects []int) {
	const (
		// leastGain passes over spikes too faint to be two.
		leastGain = 60
		// A misfit is suspect this many deviations of a χ² above the batch's median, allowing for
		// the share of its energy by which any spike strays.
		deviations, strayShare = 1.5, 0.003
	)
	size := d.model.Space.Window * spikes.FeatureComponents
	misfits, values := make([]float32, len(list)), make([]float32, 2*size)
	for i := range list {
		f := &list[i]
		own, shared, energy := d.compare(w, f, values)
		prior := w.Prior(f.Unit)
		misfits[i] = own - prior.Gain(f.Scale, shared, energy) - prior.Penalty - strayShare*own
	}
	limit := max(numeric.Median(misfits), float32(size)) * float32(1+deviations*math.Sqrt(2/float64(size)))
	for i, misfit := range misfits {
		if misfit > limit && list[i].Gain > leastGain {
			suspects = append(suspects, i)
		}
	}
	slices.SortStableFunc(suspects, func(a, b int) int { return cmp.Compare(list[b].Gain, list[a].Gain) })
	return suspects
}

// resolve searches anew around each spike that fits badly, for the one or two spikes that best
// explain it together with those that coincide with it. The list stays in order of time.
func (d *describer) resolve(w *pursuit.Worker, list []found) ([]found, error) {
	const (
		// Spikes further apart than this make peaks of their own.
		reachSeconds = 0.00025
		// leastAdvance is the gain by which another explanation must be the better.
		leastAdvance = 3
	)
	if err := d.measure(w, list); err != nil {
		return nil, err
	}
	space, suspects := d.model.Space, d.suspects(w, list)
	requested := make([]*found, len(suspects))
	for i, suspect := range suspects {
		requested[i] = &list[suspect]
	}
	features, err := d.features(w, requested, space.Window, spikes.Components)
	if err != nil {
		return nil, err
	}
	candidate := func(unit int32) collide.Candidate {
		return collide.Candidate{Unit: w.Prior(unit), ID: unit, Values: w.Template(unit)}
	}
	solver, values := collide.NewSolver(d.retimer, space.Window, reachSeconds), make([]float32, features.Size)
	examined, replaced := make([]bool, len(list)), make([]bool, len(list))
	var candidates []collide.Candidate
	var replacements []found
	for i, suspect := range suspects {
		own := &list[suspect]
		members := d.coinciding(list, suspect, solver.Reach())
		if slices.ContainsFunc(members, func(m int) bool { return replaced[m] }) || examined[suspect] {
			continue
		}
		first := d.first(w, own.Unit, space.Window)
		features.Widen(values, i)
		candidates = candidates[:0]
		for _, m := range members {
			for _, unit := range w.Candidates(d.model.templates[list[m].Unit].Site) {
				if !slices.ContainsFunc(candidates, func(c collide.Candidate) bool { return c.ID == unit }) {
					candidates = append(candidates, candidate(unit))
				}
			}
		}
		var parts []collide.Part
		var old []compute.Fit
		for _, m := range members {
			c := candidate(list[m].Unit)
			part := collide.Part{Candidate: &c, Lag: list[m].Tick - own.Tick, Scale: list[m].Scale}
			if parts, old, examined[m] = append(parts, part), append(old, list[m].Fit), true; m != suspect {
				d.retimer.Add(values, first, c.Values, int(c.First), part.Scale, part.Lag)
			}
		}
		solver.Set(values, first)
		best := solver.Best(candidates)
		if len(best.Parts) == 0 || best.Gain < solver.Judge(parts...).Gain+leastAdvance {
			continue
		}
		for _, m := range members {
			replaced[m] = true
		}
		replacements = append(replacements, replacing(old, best, own.Tick)...)
	}
	kept := replacements
	for i := range list {
		if !replaced[i] {
			kept = append(kept, list[i])
		}
	}
	slices.SortStableFunc(kept, func(a, b found) int { return int(a.Tick - b.Tick) })
	return kept, nil
}

// coinciding lists a spike and those within reach of its time whose units lie close to its own.
func (d *describer) coinciding(list []found, i int, reach int32) []int {
	const closeUM = 60
	sites, members := d.model.Space.Sites, []int{i}
	own := sites[d.model.templates[list[i].Unit].Site]
	for _, step := range [2]int{-1, 1} {
		for j := i + step; j >= 0 && j < len(list) && (list[j].Tick-list[i].Tick)*int32(step) <= reach; j += step {
			if own.DistanceUM(sites[d.model.templates[list[j].Unit].Site]) <= closeUM {
				members = append(members, j)
			}
		}
	}
	return members
}

// replacing gives the spikes of an explanation at a tick, in a residual that has the old fits subtracted.
func replacing(old []compute.Fit, e collide.Explanation, tick int32) []found {
	list := make([]found, len(e.Parts))
	for i, part := range e.Parts {
		list[i] = found{Fit: compute.Fit{Unit: part.ID, Tick: tick + part.Lag, Scale: part.Scale}, pending: slices.Clone(old)}
	}
	for i := range list {
		for j, other := range list {
			if other.Scale = -other.Scale; j != i {
				list[i].pending = append(list[i].pending, other.Fit)
			}
		}
	}
	return list
}
