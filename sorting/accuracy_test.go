package sorting_test

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"winnow/compute"
	"winnow/compute/computetest"
	"winnow/recording"
	"winnow/sorting"
	"winnow/sorting/compare"
	"winnow/sorting/simulate"
	"winnow/sorting/spikes"
)

func TestAccuracy(t *testing.T) {
	lively := simulate.Range{Low: 5, High: 20}
	for name, config := range map[string]simulate.Config{
		"bursts and both polarities": {Channels: simulate.TwoColumns(16), Seconds: 25, Units: 12, Background: 12, Bursting: 0.5, Positive: 0.2, Biphasic: 0.2, LFP: true},
		"ADC delays at 40 kHz":       {Channels: simulate.TwoColumns(12), SampleRate: 40000, Seconds: 12, Units: 6, RateHz: lively, ADCDelays: true},
		"heavy tails at 15 kHz":      {Channels: simulate.Linear(12), SampleRate: 15000, Seconds: 20, Units: 6, RateHz: lively, HeavyTails: true, PinkNoise: true},
		"tetrodes":                   {Channels: simulate.Tetrodes(3), Seconds: 20, Units: 9, RateHz: lively},
		"one channel":                {Channels: simulate.Linear(1), Seconds: 30, Units: 1, RateHz: lively},
		"four shanks":                {Channels: simulate.Shanks(4, 6), SampleRate: 20000, Seconds: 12, Units: 10, RateHz: lively},
		"dense grid":                 {Channels: simulate.DenseGrid(64), SampleRate: 20000, Seconds: 8, Units: 4, RateHz: lively},
		"three seconds":              {Channels: simulate.TwoColumns(12), Seconds: 3, Units: 4, RateHz: simulate.Range{Low: 15, High: 30}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			config.Seed = 11
			rec := simulate.New(config).InMemory()
			r := sortOn(t, compute.CPU(), rec, sorting.Settings{})
			expectFound(t, rec, r.set, 0.85, config.Units-config.Units/6)
			if r.model.Space.Drift != nil {
				t.Error("found drift where there is none")
			}
			for _, unit := range agreement(rec, r.set).B {
				if unit.Accuracy() < 0.5 && unit.Shared > 20 && 10*unit.Shared > 9*unit.Spikes {
					t.Errorf("a unit is part or double of a neuron: %+v", unit)
				}
			}
		})
	}
}

func TestTemplatesFollowDrift(t *testing.T) {
	t.Parallel()
	rec := simulate.New(simulate.Config{
		Seed: 5, Channels: simulate.TwoColumns(24), SampleRate: 15000, Seconds: 40, Units: 16,
		RateHz: simulate.Range{Low: 8, High: 20}, Drift: simulate.Drift{SlowUM: 20, StepUM: 12},
	}).InMemory()
	r := sortOn(t, compute.CPU(), rec, sorting.Settings{})
	if r.model.Space.Drift == nil || !r.noticed("drifts") {
		t.Fatalf("found no drift: %q", r.notices)
	}
	expectFound(t, rec, r.set, 0.9, 14)
}

func TestBadChannelsAndArtifactsAreLeftOut(t *testing.T) {
	t.Parallel()
	rec := simulate.New(simulate.Config{
		Seed: 7, Channels: simulate.TwoColumns(24), SampleRate: 20000, Seconds: 10, Units: 8,
		RateHz: simulate.Range{Low: 8, High: 20}, Dead: []int{3}, Noisy: []int{14}, Artifacts: 12,
	}).InMemory()
	r := sortOn(t, compute.CPU(), rec, sorting.Settings{})
	if want := []spikes.Excluded{{Channel: 3, Reason: "dead"}, {Channel: 14, Reason: "noisy"}}; !slices.Equal(r.model.Space.Excluded, want) {
		t.Errorf("left out %v, want %v", r.model.Space.Excluded, want)
	}
	expectFound(t, rec, r.set, 0.85, 8)
	for _, unit := range agreement(rec, r.set).B {
		if unit.Accuracy() < 0.5 && unit.Spikes > 5 {
			t.Errorf("a unit is no neuron: %+v", unit)
		}
	}

	r = sortOn(t, compute.CPU(), rec, sorting.Settings{KeepChannels: []int{14}, ExcludeChannels: []int{0}, DurationSeconds: 1})
	if want := []spikes.Excluded{{Channel: 0, Reason: "excluded"}, {Channel: 3, Reason: "dead"}}; !slices.Equal(r.model.Space.Excluded, want) {
		t.Errorf("with overrides, left out %v, want %v", r.model.Space.Excluded, want)
	}
}

func TestOverlappingSpikesAreFound(t *testing.T) {
	t.Parallel()
	rec := simulate.New(simulate.Config{
		Seed: 2, Channels: simulate.Tetrodes(1), Seconds: 40, Units: 4,
		PeakUV: simulate.Range{Low: 120, High: 280}, RateHz: simulate.Range{Low: 30, High: 40},
	}).InMemory()
	set, times := sortOn(t, compute.CPU(), rec, sorting.Settings{}).set, rec.Truth.Times
	pairing := agreement(rec, set)
	var overlapping, found int
	for i := 1; i < len(times)-1; i++ {
		if min(times[i]-times[i-1], times[i+1]-times[i]) <= 15 {
			unit, _ := pairing.Partner(rec.Truth.Units[i])
			overlapping, found = overlapping+1, found+min(countNear(set, unit, times[i]), 1)
		}
	}
	if overlapping < 200 || float64(found) < 0.93*float64(overlapping) {
		t.Errorf("found %d of %d overlapping spikes", found, overlapping)
	}
}

func countNear(set *spikes.Set, unit int32, time int64) (count int) {
	for _, spike := range set.Spikes {
		if spike.Unit == unit && math.Abs(float64(spike.Time-time)) <= compare.ToleranceSeconds*set.Space.SampleRate {
			count++
		}
	}
	return count
}

// Starting a little later moves every border between batches, so that each in turn falls on a spike.
func TestNoSpikeIsLostOrDoubledAtABorder(t *testing.T) {
	t.Parallel()
	rec, whole := small(), smallSorted()
	border := whole.parts[0].Spans[0].End
	next, _ := slices.BinarySearch(rec.Truth.Times, border+100)
	for int(rec.Truth.Units[next]) >= rec.Truth.Scored {
		next++
	}
	time := rec.Truth.Times[next]
	for offset := int64(-3); offset <= 3; offset++ {
		r := sortOn(t, compute.CPU(), rec, sorting.Settings{StartSeconds: float64(time+offset-border) / rec.Info().SampleRate, DurationSeconds: 4})
		if got := r.parts[0].Spans[0].End; got != time+offset {
			t.Fatalf("the border is at %d, not %d", got, time+offset)
		}
		unit, _ := agreement(rec, r.set).Partner(rec.Truth.Units[next])
		if count := countNear(r.set, unit, time); count != 1 {
			t.Errorf("%d samples from the border, a spike was found %d times", offset, count)
		}
	}
}

func TestShadersSortAsTheCPUDoes(t *testing.T) {
	r := sortOn(t, computetest.Vulkan(t), small(), sorting.Settings{})
	expectFound(t, small(), r.set, 0.95, 6)
	matches := compare.Sortings(compare.FromSet(smallSorted().set, nil), compare.FromSet(r.set, nil), r.set.Space.SampleRate).A
	if compare.Found(matches, 0.98) < 6 {
		t.Errorf("the back ends disagree: %+v", matches)
	}
}

// Each half's units, matched in the other half, are to be the units found there.
func TestHalvesOfARealRecordingGiveTheSameUnits(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(os.Getenv("WINNOW_TEST_DATA"), "raw", "locust_tetrode", "*.raw"))
	if len(paths) == 0 {
		t.Skip("WINNOW_TEST_DATA does not lead to the locust recording")
	}
	rec, err := recording.Open(paths[:1], recording.Options{Channels: 4, Rate: 15000})
	if err != nil {
		t.Fatal(err)
	}
	defer rec.Close()
	half := rec.Info().Seconds() / 2
	first, second := sortOn(t, compute.CPU(), rec, sorting.Settings{DurationSeconds: half}), sortOn(t, compute.CPU(), rec, sorting.Settings{StartSeconds: half})
	carried, sorter := &spikes.Set{Space: first.set.Space}, sorting.New(compute.CPU(), rec, sorting.Options{})
	defer sorter.Close()
	if err := sorter.Match(t.Context(), first.model.Over(second.model.Span()), 0, func(part *spikes.Set) error {
		carried.Append(part)
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	pairing := compare.Sortings(compare.FromSet(carried, nil), compare.FromSet(second.set, nil), 15000)
	t.Logf("first half: %+v\nsecond half: %+v", pairing.A, pairing.B)
	if same := compare.Found(pairing.A, 0.8); same < 6 {
		t.Errorf("%d units are the same in both halves", same)
	}
}
