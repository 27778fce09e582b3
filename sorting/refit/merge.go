package refit

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"winnow/sorting/metrics"
)

// Merge joins units. With dropDoubles, of two spikes of different units within metrics.DoubleMS,
// the one from the lesser unit is dropped: lesser in the energy of all its spikes together.
func (e Editor) Merge(ctx context.Context, ids []int32, dropDoubles bool) (*Outcome, error) {
	if len(ids) < 2 {
		return nil, errors.New("a merge needs at least two units")
	}
	if err := e.check(ids...); err != nil {
		return nil, err
	}
	s := e.Sorting
	size := map[int32]float64{}
	for _, id := range ids {
		amplitudes := s.Project(metrics.AmplitudeAxis, metrics.Sample(s.Spikes(id), 101))
		slices.Sort(amplitudes)
		typical := cmp.Or(amplitudes[len(amplitudes)/2], 1) // an import may have no amplitudes
		size[id] = typical * typical * float64(len(s.Spikes(id)))
	}
	order := slices.SortedFunc(slices.Values(ids), func(a, b int32) int { return cmp.Or(cmp.Compare(size[b], size[a]), cmp.Compare(a, b)) })

	reach := int64(math.Round(metrics.DoubleMS * s.Set.Space.SampleRate / 1000))
	d := decision{removed: ids, pin: Merged}
	var joined []int32
	var times []int64
	for _, id := range order {
		var kept []int32
		earlier := len(times)
		for i, time := range s.Times(id) {
			if dropDoubles {
				if next, _ := slices.BinarySearch(times[:earlier], time-reach); next < earlier && times[next] <= time+reach {
					d.dropped++
					continue
				}
				times = append(times, time)
			}
			kept = append(kept, s.Spikes(id)[i])
		}
		slices.Sort(times)
		joined, d.merged = append(joined, kept...), append(d.merged, kept)
	}
	metrics.InTimeOrder(s.Set, joined)
	d.parts = [][]int32{joined}
	return e.apply(ctx, d)
}
