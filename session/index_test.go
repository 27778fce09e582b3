package session

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"winnow/session/store"
	"winnow/sorting/metrics"
	"winnow/sorting/spikes"
)

func TestPropertyIndexIsTheSameInAnyBatches(t *testing.T) {
	path := filepath.Join(t.TempDir(), indexFile)
	rapid.Check(t, func(t *rapid.T) {
		set := &spikes.Set{}
		for _, unit := range rapid.SliceOf(rapid.Int32Range(-1, 9)).Draw(t, "units") {
			set.Spikes = append(set.Spikes, spikes.Spike{Unit: unit})
		}
		file, err := store.OpenAppender(path, store.Extent{})
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		lists, err := writeIndex(t.Context(), file, set.Spikes, rapid.IntRange(1, 20).Draw(t, "batch"))
		data, _ := os.ReadFile(path)
		want := metrics.NewSorting(set, nil)
		if err != nil || len(lists) != len(want.IDs()) {
			t.Fatalf("%v, %v", lists, err)
		}
		for id, list := range lists {
			if got := store.Values[int32](data)[list.Offset:][:list.Count]; !slices.Equal(got, want.Spikes(id)) {
				t.Fatalf("unit %d has %v, not %v", id, got, want.Spikes(id))
			}
		}
	})
}
