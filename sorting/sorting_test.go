package sorting_test

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"

	"winnow/compute"
	"winnow/recording"
	"winnow/sorting"
	"winnow/sorting/compare"
	"winnow/sorting/simulate"
	"winnow/sorting/spikes"
)

// result is all that one sort gave.
type result struct {
	model       *sorting.Model
	checkpoints []*sorting.Model
	parts       []*spikes.Set
	set         *spikes.Set
	notices     []string
}

func trySort(ctx context.Context, device compute.Device, rec recording.Recording, settings sorting.Settings) (r result, err error) {
	sorter := sorting.New(device, rec, sorting.Options{Settings: settings, Notice: func(text string) { r.notices = append(r.notices, text) }})
	defer sorter.Close()
	if r.model, err = sorter.Learn(ctx, nil, func(m *sorting.Model) error {
		r.checkpoints = append(r.checkpoints, m)
		return nil
	}); err != nil {
		return r, err
	}
	r.set = &spikes.Set{Space: r.model.Space}
	return r, sorter.Match(ctx, r.model, 0, func(part *spikes.Set) error {
		r.parts = append(r.parts, part)
		r.set.Append(part)
		return nil
	})
}

func sortOn(t *testing.T, device compute.Device, rec recording.Recording, settings sorting.Settings) result {
	t.Helper()
	r, err := trySort(t.Context(), device, rec, settings)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func (r result) noticed(words string) bool {
	return slices.ContainsFunc(r.notices, func(text string) bool { return strings.Contains(text, words) })
}

// agreement compares the scored neurons with a set's units, where that was sorted.
func agreement(rec *simulate.Recording, set *spikes.Set) *compare.Agreement {
	truth := compare.Sorting{Times: rec.Truth.Times, Units: slices.Clone(rec.Truth.Units)}
	for i, unit := range truth.Units {
		if int(unit) >= rec.Truth.Scored {
			truth.Units[i] = -1
		}
	}
	return compare.Sortings(truth, compare.FromSet(set, nil), set.Space.SampleRate)
}

func expectFound(t *testing.T, rec *simulate.Recording, set *spikes.Set, accuracy float64, least int) {
	t.Helper()
	if matches := agreement(rec, set).A; compare.Found(matches, accuracy) < least {
		t.Errorf("found %d of %d neurons at %g, want %d: %+v", compare.Found(matches, accuracy), len(matches), accuracy, least, matches)
	}
}

var small = sync.OnceValue(func() *simulate.Recording {
	return simulate.New(simulate.Config{
		Seed: 3, Channels: simulate.TwoColumns(12), Seconds: 8, Units: 6, Background: 4,
		PeakUV: simulate.Range{Low: 100, High: 250}, RateHz: simulate.Range{Low: 10, High: 25},
	}).InMemory()
})

var smallSorted = sync.OnceValue(func() result {
	r, err := trySort(context.Background(), compute.CPU(), small(), sorting.Settings{})
	if err != nil {
		panic(err)
	}
	return r
})
