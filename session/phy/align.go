package phy

import (
	"cmp"
	"maps"
	"slices"

	"winnow/recording"
	"winnow/session/phy/npy"
	"winnow/session/store"
	"winnow/sorting/numeric"
)

// lookForUnits averages the recording around the spikes of a few units from the middle of the sorting. It tells how many
// it tried, and in how many a waveform stood out, which none does in another recording or at a wrong offset.
func (f *folder) lookForUnits(rec recording.Recording) (tried, seen int, err error) {
	const (
		searched                = 100_000 // spikes
		units                   = 8
		leastSpikes, mostSpikes = 30, 80
		clear                   = 7 // standard errors; chance gives 5 or 6 over all channels and lags
	)
	first := max(f.times.Len-searched, 0) / 2
	end := min(first+searched, f.times.Len)
	times, timesErr := npy.Rows[int64](f.times, first, end)
	clusters, clustersErr := npy.Rows[int32](f.clusters, first, end)
	if err := cmp.Or(timesErr, clustersErr); err != nil {
		return 0, 0, err
	}
	info := rec.Info()
	reach := int64(info.SampleRate / 1000)
	trains := map[int32][]int64{}
	for i, time := range times {
		if time >= reach && time < info.Samples-reach {
			trains[clusters[i]] = append(trains[clusters[i]], time-reach)
		}
	}
	maps.DeleteFunc(trains, func(_ int32, train []int64) bool { return len(train) < leastSpikes })
	for _, id := range numeric.Spread(slices.Sorted(maps.Keys(trains)), units) {
		score, err := standsOut(rec, numeric.Spread(trains[id], mostSpikes), int(2*reach))
		if err != nil {
			return 0, 0, err
		}
		if tried++; score > clear*clear {
			seen++
		}
	}
	return tried, seen, nil
}

// standsOut is the largest squared t statistic of the snippets' change over a third of a millisecond.
func standsOut(rec recording.Recording, starts []int64, frames int) (float64, error) {
	info := rec.Info()
	raw, lag := make([]byte, frames*info.FrameBytes()), frames/6*info.Columns
	sums, squares := make([]float64, frames*info.Columns-lag), make([]float64, frames*info.Columns-lag)
	for _, start := range starts {
		if err := rec.ReadFrames(raw, start); err != nil {
			return 0, err
		}
		if info.Type == recording.Float32 {
			addChanges(sums, squares, store.Values[float32](raw), lag)
		} else {
			addChanges(sums, squares, store.Values[int16](raw), lag)
		}
	}
	n, best := float64(len(starts)), 0.0
	for i, sum := range sums {
		if variance := (squares[i] - sum*sum/n) / (n - 1); variance > 0 {
			best = max(best, sum*sum/n/variance)
		}
	}
	return best, nil
}

func addChanges[T int16 | float32](sums, squares []float64, values []T, lag int) {
	for i := range sums {
		change := float64(values[i+lag]) - float64(values[i])
		sums[i], squares[i] = sums[i]+change, squares[i]+change*change
	}
}
