package session

import (
	"context"
	"runtime"

	"winnow/session/store"
	"winnow/sorting/numeric"
	"winnow/sorting/spikes"
)

// indexBatch bounds the spike indices held at once.
const indexBatch = 1 << 27

// writeIndex writes the spike indices of each unit in turn, by a counting sort on all cores.
// It takes as many units at a time as have batch spikes together.
func writeIndex(ctx context.Context, file *store.Appender, all []spikes.Spike, batch int) (map[int32]list, error) {
	workers := runtime.GOMAXPROCS(0)
	inShares := func(do func(worker, first int, share []spikes.Spike)) {
		numeric.Parallel(workers, func(worker int) {
			first, end := len(all)*worker/workers, len(all)*(worker+1)/workers
			do(worker, first, all[first:end])
		})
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
