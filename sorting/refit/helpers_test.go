package refit_test

import (
	"context"
	"maps"
	"slices"

	"winnow/compute"
	"winnow/sorting/metrics"
	"winnow/sorting/refit"
	"winnow/sorting/spikes"
)

// failer is a *testing.T or a *rapid.T.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// curator keeps an editor up to date with its edits, as a session does.
type curator struct {
	refit.Editor
	t failer
}

func newCurator(t failer, s *metrics.Sorting, device compute.Device) *curator {
	c := &curator{refit.Editor{Device: device, NextID: 100, Labelled: map[int32]bool{}, Pins: map[int32]refit.Pin{}}, t}
	c.use(s)
	return c
}

func (c *curator) use(s *metrics.Sorting) {
	c.Sorting, c.Known = s, func(id int32) metrics.Unit {
		units, _ := s.Measure(context.Background(), []int32{id})
		return units[0]
	}
}

func (c *curator) keep(out *refit.Outcome, err error) *refit.Outcome {
	c.t.Helper()
	if err != nil {
		c.t.Fatalf("%v", err)
	}
	c.use(out.After)
	c.NextID += int32(len(out.Created))
	maps.Copy(c.Pins, out.Pins)
	return out
}

// wantNeurons checks that each list of spikes is one of the units, to 97%.
func (c *curator) wantNeurons(ids []int32, neurons ...[]int32) {
	c.t.Helper()
	for _, neuron := range neurons {
		best := 0.0
		for _, id := range ids {
			both := shared(neuron, c.Sorting.Spikes(id))
			best = max(best, float64(both)/float64(len(neuron)+len(c.Sorting.Spikes(id))-both))
		}
		if best < 0.97 || len(ids) != len(neurons) {
			c.t.Fatalf("units %v match a neuron of %d spikes to %.3f", ids, len(neuron), best)
		}
	}
}

func shared(a, b []int32) (n int) {
	for _, index := range a {
		if _, found := slices.BinarySearch(b, index); found {
			n++
		}
	}
	return n
}

func likest(s *metrics.Sorting, id int32) int32 {
	best := s.Rivals(id)[0]
	for _, rival := range s.Rivals(id) {
		if s.Similarity(id, rival) > s.Similarity(id, best) {
			best = rival
		}
	}
	return best
}

// conflated is the sorting of a sorter that took some neurons for the first of them.
func conflated(set *spikes.Set, ids ...int32) *metrics.Sorting {
	wrong := *set
	wrong.Spikes = slices.Clone(set.Spikes)
	for i := range wrong.Spikes {
		if slices.Contains(ids, wrong.Spikes[i].Unit) {
			wrong.Spikes[i].Unit = ids[0]
		}
	}
	return metrics.NewSorting(&wrong, nil)
}

// leaking gives every fifth spike of one unit to another.
func leaking(s *metrics.Sorting, from, to int32) *metrics.Sorting {
	var left []int32
	gained := slices.Clone(s.Spikes(to))
	for i, index := range s.Spikes(from) {
		if i%5 == 0 {
			gained = append(gained, index)
		} else {
			left = append(left, index)
		}
	}
	slices.Sort(gained)
	return s.With(map[int32][]int32{from: left, to: gained})
}
