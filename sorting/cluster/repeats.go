package cluster

import (
	"cmp"
	"slices"
)

// distinct leaves out the spikes that repeat another, noise included, as where segments overlap or
// a file is given twice. Copies of one spike would pass for a tight cluster.
func (g Group) distinct() Group {
	const stepShare, compared = 1.001, 8
	type entry struct {
		step  float32
		index int32
	}
	// Copies have nearly the same largest feature, and so the same step.
	order := make([]entry, len(g.Spikes))
	for i, spike := range g.Spikes {
		order[i] = entry{spike.Step, int32(i)}
	}
	slices.SortFunc(order, func(a, b entry) int { return cmp.Or(cmp.Compare(a.step, b.step), int(a.index-b.index)) })
	repeated, seen := make([]bool, len(order)), order[:0]
	for _, e := range order {
		if repeated[e.index] = slices.ContainsFunc(seen[max(len(seen)-compared, 0):], func(earlier entry) bool {
			return e.step < earlier.step*stepShare && g.Spikes[e.index].repeats(g.Spikes[earlier.index])
		}); !repeated[e.index] {
			seen = append(seen, e)
		}
	}
	if len(g.Spikes)-len(seen) <= max(len(g.Spikes)/10, 2) { // too few to matter
		return g
	}
	kept := make([]*Spike, 0, len(seen))
	for i, spike := range g.Spikes {
		if !repeated[i] {
			kept = append(kept, spike)
		}
	}
	g.Spikes, g.Share = kept, g.Share*float32(len(kept))/float32(len(g.Spikes))
	return g
}

// repeats tells whether two spikes of about one step differ by less than the noise of a single feature would make them.
func (s *Spike) repeats(other *Spike) bool {
	limit, squares := 2/(s.Step*s.Step), float32(0)
	for i, count := range s.Counts {
		apart := float32(count) - float32(other.Counts[i])
		if squares += apart * apart; squares > limit {
			return false
		}
	}
	return true
}
