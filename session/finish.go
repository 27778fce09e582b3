package session

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"winnow/session/store"
	"winnow/sorting"
	"winnow/sorting/metrics"
)

// finish indexes and measures what was appended, while its last parts are still on their way to the
// disk. The result can be read at once, and counts once it is sealed. lap is told of each step.
func (w *writer) finish(ctx context.Context, lap func(sorting.Stage)) (_ *stored, _ *metrics.Sorting, err error) {
	written, err := w.drain()
	if err != nil {
		return nil, nil, err
	}
	if w.space == nil {
		return nil, nil, errors.New("the sorting is empty")
	}
	lap("last writes")
	space := *w.space // the result's own, since its arrays stay mapped for as long as this is in use
	result := &stored{folder: w.folder, manifest: manifest{contents: written}, space: &space, arrays: newMapped(w.folder)}
	defer func() {
		if err != nil {
			result.close()
		}
	}()
	w.finishing.Go(func() error { return w.folder.saveSpace(w.space) })
	if _, err := result.arrays.cover(written.Arrays); err != nil {
		return nil, nil, err
	}
	var loading sync.WaitGroup
	defer loading.Wait()
	for _, mapping := range result.arrays.all {
		loading.Go(mapping.Preload)
	}

	lists, err := w.index(ctx, result)
	if err != nil {
		return nil, nil, err
	}
	lap("index")
	members := map[int32][]int32{}
	for id, list := range lists {
		members[id] = store.Values[int32](result.arrays.data(indexFile))[list.Offset:][:list.Count]
	}
	units := metrics.FromUnits(result.set(), members)
	measured, err := units.Measure(ctx, nil)
	if err != nil {
		return nil, nil, err
	}
	for _, unit := range measured {
		result.manifest.Units = append(result.manifest.Units, Unit{Unit: unit, list: lists[unit.ID]})
	}
	lap("metrics")
	return result, units, cmp.Or(ctx.Err(), store.CreateJournal(w.folder.path(journalFile)))
}

// index adds the index to a result's arrays.
func (w *writer) index(ctx context.Context, result *stored) (map[int32]list, error) {
	file, err := store.OpenAppender(w.folder.path(indexFile), store.Extent{})
	if err != nil {
		return nil, err
	}
	lists, err := writeIndex(ctx, file, result.set().Spikes, indexBatch)
	w.finishing.Go(func() error { return cmp.Or(file.Sync(), file.Close()) })
	if err != nil {
		return nil, err
	}
	result.manifest.Arrays[indexFile] = file.Extent
	_, err = result.arrays.cover(result.manifest.Arrays)
	return lists, err
}

// seal follows finish. It waits for the disk, and makes the folder whole.
func (w *writer) seal(whole manifest) error {
	if err := cmp.Or(w.wait(), w.finishing.Wait()); err != nil {
		return err
	}
	return store.Save(w.folder.path(manifestFile), whole)
}

// give puts an imported sorting's labels and notes on the units, and its counts on those of a sample.
func (t unitTable) give(given map[int32]Given, sampled bool) {
	for i := range t {
		unit, known := &t[i], given[t[i].ID]
		unit.UserLabel, unit.SorterLabel, unit.Note = known.Label, known.SorterLabel, known.Note
		if sampled && known.Spikes > 0 {
			unit.Spikes = known.Spikes
		}
	}
}

func newOutcome(result *stored) *outcome {
	done := &outcome{Units: len(result.manifest.Units), Seconds: result.set().Seconds()}
	for _, unit := range result.manifest.Units {
		done.Spikes += unit.Spikes
		done.Labelled = done.Labelled || unit.UserLabel != Unlabelled || unit.Note != ""
	}
	return done
}
