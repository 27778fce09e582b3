package metrics

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"

	"winnow/sorting/simulate"
	"winnow/sorting/spikes"
)

func TestPropertyCorrelogramCountsEveryPair(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := slices.Sorted(slices.Values(rapid.SliceOfN(rapid.Int64Range(0, 500), 0, 4).Draw(t, "a")))
		b := slices.Sorted(slices.Values(rapid.SliceOfN(rapid.Int64Range(0, 500), 0, 300).Draw(t, "b")))
		bin, side := rapid.Int64Range(1, 9).Draw(t, "bin"), rapid.IntRange(1, 9).Draw(t, "side")
		want := make([]int, 2*side)
		for _, x := range a {
			for _, y := range b {
				if place := y - x + bin*int64(side); place >= 0 && place < 2*bin*int64(side) {
					want[place/bin]++
				}
			}
		}
		if got := Correlogram(a, b, bin, side); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestPropertyChiSquaredTail(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value, freedom := rapid.Float64Range(0, 300).Draw(t, "value"), rapid.IntRange(1, 40).Draw(t, "freedom")
		if got, want := chiSquaredTail(value, freedom), (distuv.ChiSquared{K: float64(freedom)}).Survival(value); math.Abs(got-want) > 1e-6 {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestPropertyNearbySampleIsEvenAndDistinct(t *testing.T) {
	set := simulate.Set(simulate.SetConfig{Seed: 1, Channels: simulate.Tetrodes(1), Units: 2, Spikes: 8000})
	all := NewSorting(set, make([]int32, len(set.Spikes))).Spikes(0)
	rapid.Check(t, func(t *rapid.T) {
		indices, n := all[rapid.IntRange(0, len(all)-1).Draw(t, "first"):], rapid.IntRange(1, 700).Draw(t, "n")
		sample := NearbySample(set, indices, n)
		if len(sample) != min(n, len(indices)) || !slices.IsSorted(sample) || len(slices.Compact(slices.Clone(sample))) != len(sample) {
			t.Fatalf("%d of %d gave %v", n, len(indices), sample)
		}
		for i, index := range sample {
			if place := float64(index-indices[0]) / float64(len(indices)); math.Abs(place-float64(i)/float64(len(sample))) > 0.02+1/float64(len(sample)) {
				t.Fatalf("item %d of %d lies at %v", i, len(sample), place)
			}
		}
	})
}

// small has 6 units on a few sites, with drift.
func small() *spikes.Set {
	return simulate.Set(simulate.SetConfig{Seed: 3, Channels: simulate.TwoColumns(12), Units: 6, Spikes: 900, Seconds: 20, Window: 4, Drift: simulate.Drift{SlowUM: 10}})
}

func TestPropertyAnyAssignmentGivesSoundMetrics(t *testing.T) {
	set := small()
	rapid.Check(t, func(t *rapid.T) {
		varied := *set
		if rapid.Bool().Draw(t, "without features") {
			varied.Features = nil
		}
		if rapid.Bool().Draw(t, "without waveforms") {
			varied.Waveforms = nil
		}
		unitOf := slices.Repeat([]int32{-1}, len(set.Spikes))
		copy(unitOf[rapid.IntRange(0, 500).Draw(t, "first"):], rapid.SliceOfN(rapid.Int32Range(-1, 3), 0, 300).Draw(t, "units"))
		for _, u := range measureAll(t, NewSorting(&varied, unitOf)) {
			foreign, missed := u.Values[FalseSpikes], u.Values[MissedSpikes]
			if !(foreign >= 0 && foreign <= 1) || missed < 0 || missed > 1 || !(u.Verdict.Doubt >= 0 && u.Verdict.Doubt <= 1) || u.Verdict.Reason == "" {
				t.Fatalf("%v false, %v missed, %+v", foreign, missed, u.Verdict)
			}
		}
	})
}

func TestPropertyRemeasuringEqualsMeasuring(t *testing.T) {
	before := NewSorting(small(), nil)
	known := measureAll(t, before)
	rapid.Check(t, func(t *rapid.T) {
		ids := rapid.Permutation(before.IDs()).Draw(t, "units")
		moved, left := some(before.Spikes(ids[0]), rapid.Float64Range(0, 1.2).Draw(t, "share"))
		to := rapid.SampledFrom([]int32{ids[1], 99}).Draw(t, "to")
		joined := slices.Concat(before.Spikes(to), moved)
		InTimeOrder(before.Set, joined)
		after := before.With(map[int32][]int32{ids[0]: left, to: joined})
		fresh, err := after.Remeasure(t.Context(), before, []int32{ids[0], to}, func(id int32) Unit { return known[id] })
		if err != nil {
			t.Fatal(err)
		}
		for _, want := range measureAll(t, after) {
			got := known[min(int(want.ID), len(known)-1)]
			if i := slices.IndexFunc(fresh, func(u Unit) bool { return u.ID == want.ID }); i >= 0 {
				got = fresh[i]
			}
			if !sameUnits([]Unit{got}, []Unit{want}) {
				t.Fatalf("got %+v, want %+v", got, want)
			}
		}
	})
}

func TestTrainsAreDroppedAndReadAgain(t *testing.T) {
	set := clean()
	want := measureAll(t, NewSorting(set, nil))
	defer func(spikes, units int) { cachedSpikes, neighbourhoodUnits = spikes, units }(cachedSpikes, neighbourhoodUnits)
	cachedSpikes, neighbourhoodUnits = 1, 2
	s := NewSorting(set, nil)
	if !sameUnits(measureAll(t, s), want) {
		t.Error("the metrics depend on what is cached")
	}
	if kept := len(s.common.trains.slots); kept > 2 {
		t.Errorf("%d trains are kept", kept)
	}
}
