package refit_test

import (
	"errors"
	"regexp"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"winnow/compute"
	"winnow/compute/computetest"
	"winnow/sorting/metrics"
	"winnow/sorting/refit"
	"winnow/sorting/simulate"
	"winnow/sorting/spikes"
)

func neurons(drift simulate.Drift) *metrics.Sorting {
	return metrics.NewSorting(simulate.Set(simulate.SetConfig{Seed: 1, Channels: simulate.TwoColumns(16), Units: 8, Window: 12, Bursting: 0.3, Drift: drift}), nil)
}

func TestSplitRecoversTwoNeuronsWhateverTheDrift(t *testing.T) {
	for _, drift := range []simulate.Drift{{}, {SlowUM: 10, FastUM: 15}, {StepUM: 25}} {
		truth := neurons(drift)
		for _, id := range truth.IDs()[:5] {
			other := likest(truth, id)
			c := newCurator(t, conflated(truth.Set, id, other), compute.CPU())
			c.wantNeurons(c.keep(c.SplitEM(t.Context(), id, 0)).Created, truth.Spikes(id), truth.Spikes(other))
		}
	}
}

func TestSplitsFindThreeNeuronsOnEveryDevice(t *testing.T) {
	truth := neurons(simulate.Drift{})
	ids := append([]int32{0}, truth.Rivals(0)[:2]...)
	computetest.Each(t, func(t *testing.T, device compute.Device) {
		for _, split := range []func(c *curator) (*refit.Outcome, error){
			func(c *curator) (*refit.Outcome, error) { return c.SplitEM(t.Context(), 0, 0) },
			func(c *curator) (*refit.Outcome, error) { return c.SplitEM(t.Context(), 0, 3) },
			func(c *curator) (*refit.Outcome, error) { return c.SplitHDBSCAN(t.Context(), 0, 0) },
		} {
			c := newCurator(t, conflated(truth.Set, ids...), device)
			c.wantNeurons(c.keep(split(c)).Created, truth.Spikes(ids[0]), truth.Spikes(ids[1]), truth.Spikes(ids[2]))
		}
	})
}

func TestEMReturnsStraySpikesUnlessTheirUnitIsLabelled(t *testing.T) {
	truth := neurons(simulate.Drift{SlowUM: 10})
	other := truth.Rivals(0)[0]
	computetest.Each(t, func(t *testing.T, device compute.Device) {
		c := newCurator(t, leaking(truth, other, 0), device)
		c.Labelled[other] = true
		if out := c.keep(c.Refit(t.Context(), []int32{0})); slices.Contains(out.Changed, other) {
			t.Fatal("a labelled unit gained spikes")
		}
		c = newCurator(t, leaking(truth, other, 0), device)
		out := c.keep(c.Refit(t.Context(), []int32{0}))
		c.wantNeurons([]int32{0, other}, truth.Spikes(0), truth.Spikes(other))
		if !regexp.MustCompile(`^4 EM steps, \d+ spikes moved, contamination \d+% to <1%$`).MatchString(out.Summary) {
			t.Errorf("the summary is %q", out.Summary)
		}
	})
}

func TestEMReversesNoDecision(t *testing.T) {
	truth := neurons(simulate.Drift{})
	other := truth.Rivals(0)[0]

	// The second unit's neuron goes on in a free unit, which would gladly take those spikes.
	c := newCurator(t, truth.With(map[int32][]int32{other: truth.Spikes(other)[40:], 50: truth.Spikes(other)[:40]}), compute.CPU())
	merged := c.keep(c.Merge(t.Context(), []int32{0, 50}, false)).Created
	c.keep(c.Refit(t.Context(), merged))
	if kept := shared(truth.Spikes(other)[:40], c.Sorting.Spikes(merged[0])); kept < 30 {
		t.Errorf("the merged unit keeps %d of a part's 40 spikes", kept)
	}

	c = newCurator(t, truth, compute.CPU())
	parts := c.keep(c.SplitCut(t.Context(), 0, metrics.TimeAxis, 30)).Created
	c.keep(c.Refit(t.Context(), parts))
	if slices.Max(c.Sorting.Project(metrics.TimeAxis, c.Sorting.Spikes(parts[0]))) >= 30 || slices.Min(c.Sorting.Project(metrics.TimeAxis, c.Sorting.Spikes(parts[1]))) < 30 {
		t.Error("spikes crossed the cut")
	}
}

func TestTrimTakesOutliersAndLassoWhatItEncloses(t *testing.T) {
	truth := neurons(simulate.Drift{SlowUM: 10})
	strays := metrics.Sample(truth.Spikes(truth.Rivals(0)[0]), 4)
	c := newCurator(t, metrics.FromUnits(truth.Set, map[int32][]int32{0: slices.Sorted(slices.Values(slices.Concat(truth.Spikes(0), strays)))}), compute.CPU())
	out := c.keep(c.TrimOutliers(t.Context(), 0, 0))
	if trimmed := c.Sorting.Spikes(out.Created[1]); shared(strays, trimmed) != len(strays) || len(trimmed) > 2*len(strays) {
		t.Errorf("trimmed %v, want %v", trimmed, strays)
	}

	out = c.keep(c.SplitLasso(t.Context(), out.Created[0], metrics.TimeAxis, metrics.AmplitudeAxis, [][2]float64{{10, 0}, {20, 0}, {20, 999}, {10, 999}}))
	for side, id := range out.Created {
		for _, seconds := range c.Sorting.Project(metrics.TimeAxis, c.Sorting.Spikes(id)) {
			if inside := seconds >= 10 && seconds < 20; inside != (side == 1) {
				t.Fatalf("a spike at %v s is in part %d", seconds, side)
			}
		}
	}
}

func TestMergeDropsTheLesserUnitsDoubles(t *testing.T) {
	set := &spikes.Set{Space: &spikes.Space{SampleRate: 30000}, Spans: []spikes.Span{{End: 9000}}}
	for _, s := range [][2]int64{{100, 1}, {105, 0}, {1000, 1}, {2000, 0}, {3000, 1}, {3030, 0}, {4000, 1}, {4031, 0}, {5000, 1}} {
		set.Spikes = append(set.Spikes, spikes.Spike{Time: s[0], Unit: int32(s[1])})
	}
	c := newCurator(t, metrics.NewSorting(set, nil), compute.CPU())
	out := c.keep(c.Merge(t.Context(), []int32{0, 1}, true))
	if got := c.Sorting.Times(out.Created[0]); !slices.Equal(got, []int64{100, 1000, 2000, 3000, 4000, 4031, 5000}) || out.Dropped != 2 {
		t.Errorf("got %v after dropping %d", got, out.Dropped)
	}
	if _, err := c.SplitEM(t.Context(), out.Created[0], 0); !errors.Is(err, refit.ErrNoFeatures) {
		t.Errorf("a split without features gave %v", err)
	}
}

func TestOnlyAUnitsOwnSpikesBelong(t *testing.T) {
	truth := neurons(simulate.Drift{SlowUM: 10})
	kept, err := refit.Belonging(t.Context(), truth, 0, truth.Set.Select(func(s *spikes.Spike) bool { return s.Unit == 0 || s.Unit == likest(truth, 0) }))
	if err != nil || slices.ContainsFunc(kept.Spikes, func(s spikes.Spike) bool { return s.Unit != 0 }) || len(kept.Spikes) < len(truth.Spikes(0))*97/100 {
		t.Errorf("kept %d spikes for the unit's %d, with error %v", len(kept.Spikes), len(truth.Spikes(0)), err)
	}
}

func TestPropertyEditsConserveSpikesAndSpareLabelledUnits(t *testing.T) {
	set := simulate.Set(simulate.SetConfig{
		Seed: 1, Channels: simulate.Tetrodes(1), Units: 4, Spikes: 400, Seconds: 20, PeakUV: simulate.Range{Low: 25, High: 50},
	})
	start := leaking(metrics.NewSorting(set, nil), 0, 1)
	rapid.Check(t, func(t *rapid.T) {
		c, ctx := newCurator(t, start, compute.CPU()), t.Context()
		for range 2 {
			before, ids := c.Sorting, rapid.Permutation(c.Sorting.IDs()).Draw(t, "units")
			labelled := ids[len(ids)-1]
			c.Labelled = map[int32]bool{labelled: true}
			out, err := rapid.SampledFrom([]func() (*refit.Outcome, error){
				func() (*refit.Outcome, error) { return c.Merge(ctx, ids[:2], false) },
				func() (*refit.Outcome, error) { return c.SplitEM(ctx, ids[0], 0) },
				func() (*refit.Outcome, error) { return c.SplitHDBSCAN(ctx, ids[0], 5) },
				func() (*refit.Outcome, error) { return c.TrimOutliers(ctx, ids[0], 1) },
				func() (*refit.Outcome, error) { return c.TrimTime(ctx, ids[0], 0, 0.7) },
				func() (*refit.Outcome, error) { return c.Refit(ctx, ids[:2]) },
			}).Draw(t, "edit")()
			if err != nil { // too few spikes for that edit
				continue
			}
			c.keep(out, nil)
			var all []int32
			for _, id := range c.Sorting.IDs() {
				all = append(all, c.Sorting.Spikes(id)...)
				if !slices.IsSorted(c.Sorting.Spikes(id)) {
					t.Fatalf("unit %d is out of order", id)
				}
				if named := slices.Contains(out.Created, id) || slices.Contains(out.Changed, id); !named && !slices.Equal(before.Spikes(id), c.Sorting.Spikes(id)) {
					t.Fatalf("unit %d changed unannounced", id)
				}
			}
			if slices.Sort(all); len(all) != len(set.Spikes) || len(slices.Compact(all)) != len(set.Spikes) {
				t.Fatalf("%d spikes of %d are left", len(all), len(set.Spikes))
			}
			if slices.Contains(out.Changed, labelled) {
				t.Fatalf("labelled unit %d changed", labelled)
			}
		}
	})
}
