package metrics

import (
	"context"
	"math"
	"slices"

	"winnow/sorting/numeric"
	"winnow/sorting/simulate"
	"winnow/sorting/spikes"
)

// failer is a *testing.T or a *rapid.T.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func measureAll(t failer, s *Sorting) []Unit {
	t.Helper()
	units, err := s.Measure(context.Background(), nil)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return units
}

func measureOne(t failer, s *Sorting, id int32) Unit {
	t.Helper()
	units, err := s.Measure(context.Background(), []int32{id})
	if err != nil {
		t.Fatalf("%v", err)
	}
	return units[0]
}

// clean has 8 units, each one whole neuron.
func clean() *spikes.Set {
	return simulate.Set(simulate.SetConfig{Seed: 1, Channels: simulate.TwoColumns(16), Units: 8, Seconds: 130})
}

// some keeps about that share of the spikes, and gives the rest too.
func some(indices []int32, share float64) (kept, rest []int32) {
	for _, index := range indices {
		if numeric.Uniform(uint64(index)) < share {
			kept = append(kept, index)
		} else {
			rest = append(rest, index)
		}
	}
	return kept, rest
}

func sameUnits(a, b []Unit) bool {
	return slices.EqualFunc(a, b, func(a, b Unit) bool {
		same := func(x, y float64) bool { return x == y || math.IsNaN(x) && math.IsNaN(y) }
		return a.ID == b.ID && a.Verdict == b.Verdict && same(a.DepthUM, b.DepthUM) && slices.EqualFunc(a.Values[:], b.Values[:], same)
	})
}
