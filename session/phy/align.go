package phy

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"winnow/recording"
	"winnow/session/phy/npy"
	"winnow/session/store"
	"winnow/sorting/numeric"
)

// sighting is what shows when a recording is averaged around the spikes of a few units.
type sighting struct {
	tried, seen int // units; none is seen in another recording or at a wrong offset
	near, far   int // further channels on which they show, by distance from the clearest; far ones mean a wrong channel order
}

// lookForUnits takes its units from the middle of the sorting. info places the recording's channels.
func (f *folder) lookForUnits(rec recording.Recording, info *recording.Info) (found sighting, err error) {
	const (
		searched                = 100_000 // spikes
		units                   = 8
		leastSpikes, mostSpikes = 30, 80
	)
	first := max(f.times.Len-searched, 0) / 2
	end := min(first+searched, f.times.Len)
	times, timesErr := npy.Rows[int64](f.times, first, end)
	clusters, clustersErr := npy.Rows[int32](f.clusters, first, end)
	if err := cmp.Or(timesErr, clustersErr); err != nil {
		return found, err
	}
	reach := int64(info.SampleRate / 1000)
	trains := map[int32][]int64{}
	for i, time := range times {
		if time >= reach && time < info.Samples-reach {
			trains[clusters[i]] = append(trains[clusters[i]], time-reach)
		}
	}
	maps.DeleteFunc(trains, func(_ int32, train []int64) bool { return len(train) < leastSpikes })
	for _, id := range numeric.Spread(slices.Sorted(maps.Keys(trains)), units) {
		scores, err := standOut(rec, numeric.Spread(trains[id], mostSpikes), int(2*reach))
		if err != nil {
			return found, err
		}
		found.add(info.Channels, scores)
	}
	return found, nil
}

func (s *sighting) add(channels []recording.Channel, scores []float64) {
	const (
		standsOut        = 7 // standard errors; chance gives 5 or 6 over all channels and lags
		furtherChannels  = 3
		nearUM, nearGaps = 60, 2.5
	)
	shown := slices.DeleteFunc(slices.Clone(channels), func(c recording.Channel) bool { return !(scores[c.Column] > standsOut*standsOut) })
	if s.tried++; len(shown) == 0 {
		return
	}
	s.seen++
	slices.SortFunc(shown, func(a, b recording.Channel) int { return cmp.Compare(scores[b.Column], scores[a.Column]) })
	distance := func(c recording.Channel) float64 { return math.Hypot(c.X-shown[0].X, c.Y-shown[0].Y) }
	gap := math.Inf(1)
	for _, channel := range channels {
		if channel.Column != shown[0].Column {
			gap = min(gap, distance(channel))
		}
	}
	for _, channel := range shown[1:min(len(shown), 1+furtherChannels)] {
		if distance(channel) <= max(nearUM, nearGaps*gap) {
			s.near++
		} else {
			s.far++
		}
	}
}

// standOut gives, for each column, the largest squared t statistic of the snippets' change over a third of a millisecond.
func standOut(rec recording.Recording, starts []int64, frames int) ([]float64, error) {
	info := rec.Info()
	raw, lag := make([]byte, frames*info.FrameBytes()), frames/6*info.Columns
	sums, squares := make([]float64, frames*info.Columns-lag), make([]float64, frames*info.Columns-lag)
	for _, start := range starts {
		if err := rec.ReadFrames(raw, start); err != nil {
			return nil, err
		}
		if info.Type == recording.Float32 {
			addChanges(sums, squares, store.Values[float32](raw), lag)
		} else {
			addChanges(sums, squares, store.Values[int16](raw), lag)
		}
	}
	n, best := float64(len(starts)), make([]float64, info.Columns)
	for i, sum := range sums {
		if variance := (squares[i] - sum*sum/n) / (n - 1); variance > 0 {
			best[i%info.Columns] = max(best[i%info.Columns], sum*sum/n/variance)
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
