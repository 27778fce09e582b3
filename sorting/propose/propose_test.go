package propose_test

import (
	"cmp"
	"slices"
	"testing"

	"winnow/sorting/metrics"
	"winnow/sorting/numeric"
	"winnow/sorting/propose"
	"winnow/sorting/simulate"
	"winnow/sorting/spikes"
)

const newUnit = 99

func drifting() *spikes.Set {
	return simulate.Set(simulate.SetConfig{
		Seed: 1, Channels: simulate.TwoColumns(24), Units: 12, Seconds: 100, Window: 16, Drift: simulate.Drift{SlowUM: 5, StepUM: 20},
	})
}

func wantOnlyMerge(t *testing.T, set *spikes.Set, id int32, kinds ...propose.Kind) {
	t.Helper()
	s := metrics.NewSorting(set, nil)
	merges, err := propose.Merges(t.Context(), s)
	if err != nil || len(merges) != 1 || merges[0].Unit != id || merges[0].Other != newUnit || !slices.Contains(kinds, merges[0].Kind) || merges[0].Reason == "" {
		t.Fatalf("got %+v and error %v, want units %d and %d as %v", merges, err, id, newUnit, kinds)
	}
	if likest := propose.Similar(s, newUnit)[0]; likest.Other != id {
		t.Fatalf("the likest unit is %+v, want %d", likest, id)
	}
}

func TestUnitCutInTwoIsTheOnlyProposal(t *testing.T) {
	whole := drifting()
	s := metrics.NewSorting(whole, nil)
	for _, id := range s.IDs()[:6] {
		indices := s.Spikes(id)
		amplitudes := s.Project(metrics.AmplitudeAxis, indices)
		median := numeric.Median(amplitudes)
		for name, cut := range map[string]struct {
			second func(i int) bool
			kinds  []propose.Kind
		}{
			"at random":    {func(i int) bool { return numeric.Uniform(uint64(i)) < 0.3 }, []propose.Kind{propose.OverSplit}},
			"at the jump":  {func(i int) bool { return whole.Spikes[indices[i]].Time > whole.Space.Samples*4/10 }, []propose.Kind{propose.DriftHandOff}},
			"by amplitude": {func(i int) bool { return amplitudes[i] < median }, []propose.Kind{propose.OverSplit, propose.DriftHandOff}},
		} {
			t.Run(name, func(t *testing.T) {
				set := *whole
				set.Spikes = slices.Clone(whole.Spikes)
				for i, index := range indices {
					if cut.second(i) {
						set.Spikes[index].Unit = newUnit
					}
				}
				wantOnlyMerge(t, &set, id, cut.kinds...)
			})
		}
	}
}

func TestLaterSpikesOfBursts(t *testing.T) {
	set := simulate.Set(simulate.SetConfig{Seed: 1, Channels: simulate.TwoColumns(16), Units: 4, Bursting: 1})
	indices := metrics.NewSorting(set, nil).Spikes(0)
	for i := 1; i < len(indices); i++ {
		if float64(set.Spikes[indices[i]].Time-set.Spikes[indices[i-1]].Time) < 0.01*set.Space.SampleRate {
			set.Spikes[indices[i]].Unit = newUnit
		}
	}
	wantOnlyMerge(t, set, 0, propose.Burst)
}

func TestSpikesCountedTwice(t *testing.T) {
	once := drifting()
	set, size := &spikes.Set{Space: once.Space, Spans: once.Spans}, once.Space.Window*spikes.FeatureComponents
	for i, spike := range once.Spikes {
		features := once.Features[i*size:][:size]
		set.Spikes, set.Features = append(set.Spikes, spike), append(set.Features, features...)
		if spike.Unit == 0 && i%2 == 0 {
			spike.Unit, spike.Time, spike.Step = newUnit, spike.Time+4, 0.8*spike.Step
			set.Spikes, set.Features = append(set.Spikes, spike), append(set.Features, features...)
		}
	}
	wantOnlyMerge(t, set, 0, propose.DoubleCount)
}

func TestUnitsOfTwoNeuronsAreProposedForSplitting(t *testing.T) {
	config := simulate.SetConfig{Seed: 1, Channels: simulate.TwoColumns(32), Units: 16, Bursting: 0.4, Drift: simulate.Drift{SlowUM: 15}, Merged: 4}
	splits, err := propose.Splits(t.Context(), metrics.NewSorting(simulate.Set(config), nil))
	slices.SortFunc(splits, func(a, b propose.SplitProposal) int { return cmp.Compare(a.Unit, b.Unit) })
	want := slices.Sorted(slices.Values(simulate.NewSorting(config).Merged))
	if err != nil || !slices.EqualFunc(splits, want, func(p propose.SplitProposal, id int32) bool { return p.Unit == id }) {
		t.Fatalf("got %d proposals and error %v, want units %v", len(splits), err, want)
	}
}
