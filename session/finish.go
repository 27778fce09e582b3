package session

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"winnow/session/store"
	"winnow/sorting"
	"winnow/sorting/metrics"
	"winnow/sorting/spikes"
)

// Bounds on memory while a long recording is finished.
const (
	indexBatch    = 1 << 27 // spike indices held at once
	residentBytes = 4 << 30 // of mapped arrays
)

// finish indexes and measures what was appended and makes the folder whole, while the last
// parts are still on their way to the disk.
func (w *writer) finish(ctx context.Context, given map[int32]Given, sampled bool, lap func(sorting.Stage), beforeManifest func() (model bool, err error)) (*outcome, error) {
	written, err := w.drain()
	if err != nil {
		return nil, err
	}
	lap("last writes")
	if w.space == nil {
		return nil, errors.New("the sorting is empty")
	}
	arrays := newMapped(w.folder)
	defer func() { go arrays.unmap() }() // slow for a large sorting, and nothing waits on it
	if _, err := arrays.cover(written.Arrays); err != nil {
		return nil, err
	}
	defer boundResidence(arrays.all)()
	set := arrays.set(w.space, written.Spans)

	index, err := store.OpenAppender(w.folder.path(indexFile), store.Extent{})
	if err != nil {
		return nil, err
	}
	defer index.Close()
	lists, err := writeIndex(ctx, index, set.Spikes, indexBatch)
	if err != nil {
		return nil, err
	}
	written.Arrays[indexFile] = index.Extent
	if _, err := arrays.cover(written.Arrays); err != nil {
		return nil, err
	}

	lap("index")

	var saving errgroup.Group
	saving.Go(index.Sync)
	saving.Go(func() error { return w.folder.saveSpace(w.space) })
	saving.Go(func() error {
		_, err := store.Extend(w.folder.path(journalFile), store.Extent{})
		return err
	})
	members := map[int32][]int32{}
	for id, list := range lists {
		members[id] = store.Values[int32](arrays.data(indexFile))[list.Offset:][:list.Count]
	}
	measured, err := metrics.FromUnits(set, members).Measure(ctx, nil)
	lap("metrics")
	if err := firstError(err, saving.Wait()); err != nil {
		return nil, err
	}

	whole := manifest{contents: written, Units: make(unitTable, len(measured))}
	done := &outcome{Units: len(measured), Seconds: set.Seconds()}
	for i, unit := range measured {
		known := given[unit.ID]
		if sampled && known.Spikes > 0 {
			unit.Spikes = known.Spikes
		}
		whole.Units[i] = Unit{Unit: unit, UserLabel: known.Label, SorterLabel: known.SorterLabel, Note: known.Note, list: lists[unit.ID]}
		done.Spikes += unit.Spikes
		done.Labelled = done.Labelled || known.Label != Unlabelled || known.Note != ""
	}
	whole.Model, err = beforeManifest()
	if err := firstError(err, w.wait(), ctx.Err()); err != nil {
		return nil, err
	}
	lap("disk")
	arrays.vouch()
	return done, store.Save(w.folder.path(manifestFile), whole)
}

func firstError(errs ...error) error {
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

// boundResidence keeps handing back the pages of large mappings, until stop is called.
func boundResidence(mappings []*store.Mapping) (stop func()) {
	total := 0
	for _, mapping := range mappings {
		total += len(mapping.Data)
	}
	if total <= residentBytes {
		return func() {}
	}
	return every(100*time.Millisecond, func() {
		for _, mapping := range mappings {
			mapping.Release()
		}
	})
}

// every calls do at intervals. Once stop has returned, no call is running.
func every(interval time.Duration, do func()) (stop func()) {
	var running sync.WaitGroup
	stopped := make(chan struct{})
	running.Go(func() {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				do()
			case <-stopped:
				return
			}
		}
	})
	return func() {
		close(stopped)
		running.Wait()
	}
}

// writeIndex writes the spike indices of each unit in turn, by a counting sort on all cores.
// It takes as many units at a time as have batch spikes together.
func writeIndex(ctx context.Context, file *store.Appender, all []spikes.Spike, batch int) (map[int32]list, error) {
	workers := runtime.GOMAXPROCS(0)
	inShares := func(do func(worker, first int, share []spikes.Spike)) {
		var running sync.WaitGroup
		for worker := range workers {
			first, end := len(all)*worker/workers, len(all)*(worker+1)/workers
			running.Go(func() { do(worker, first, all[first:end]) })
		}
		running.Wait()
	}

	// next[worker][unit] first counts that share's spikes, then is where the next of them goes.
	next := make([][]int32, workers)
	inShares(func(worker, _ int, share []spikes.Spike) {
		var counts []int32
		for i := range share {
			if unit := int(share[i].Unit); unit >= 0 {
				if unit >= len(counts) {
					counts = append(counts, make([]int32, unit+1-len(counts))...)
				}
				counts[unit]++
			}
		}
		next[worker] = counts
	})
	units := 0
	for _, counts := range next {
		units = max(units, len(counts))
	}
	lists := map[int32]list{}
	starts := make([]int, units+1)
	for unit := range units {
		end := starts[unit]
		for _, counts := range next {
			if unit < len(counts) {
				counts[unit], end = int32(end), end+int(counts[unit])
			}
		}
		if starts[unit+1] = end; end > starts[unit] {
			lists[int32(unit)] = list{File: indexFile, Offset: starts[unit], Count: end - starts[unit]}
		}
	}

	for low, high := 0, 0; low < units; low = high {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for high++; high < units && starts[high+1]-starts[low] <= batch; {
			high++
		}
		indices := make([]int32, starts[high]-starts[low])
		inShares(func(worker, first int, share []spikes.Spike) {
			places, base := next[worker], int32(starts[low])
			for i := range share {
				if unit := int(share[i].Unit); unit >= low && unit < high {
					indices[places[unit]-base] = int32(first + i)
					places[unit]++
				}
			}
		})
		if err := file.Append(store.Bytes(indices)); err != nil {
			return nil, err
		}
	}
	return lists, nil
}
