package refit

import (
	"context"
	"fmt"
	"math"
	"slices"

	"winnow/compute/simd"
	"winnow/sorting/metrics"
	"winnow/sorting/metrics/linear"
	"winnow/sorting/numeric"
	"winnow/sorting/spikes"
)

// defaultSigmas trims about one spike in 30,000 of a Gaussian cluster.
const defaultSigmas = 4

// TrimOutliers takes out the spikes whose Mahalanobis distance from the unit's moving mean is as
// rare as that many deviations of a Gaussian; 0 means 4. Created holds what is kept, then what is trimmed.
func (e Editor) TrimOutliers(ctx context.Context, id int32, sigmas float64) (*Outcome, error) {
	if err := e.checkFeatures(id); err != nil {
		return nil, err
	}
	if sigmas == 0 {
		sigmas = defaultSigmas
	}
	if !(sigmas > 0) {
		return nil, fmt.Errorf("the limit for outliers must be above 0 deviations, not %g", sigmas)
	}
	m := e.Sorting.Model(id)
	distances, _, err := misfits(ctx, e.Sorting.Set, m, e.Sorting.Spikes(id))
	if err != nil {
		return nil, err
	}
	limit := distanceLimit(m, distances, sigmas)
	d, ok := e.divide(id, func(i int) bool { return distances[i] > limit })
	if !ok {
		return nil, fmt.Errorf("unit %d has no spikes beyond %g deviations: try fewer", id, sigmas)
	}
	d.trim = true
	return e.apply(ctx, d)
}

// Belonging keeps, of spikes newly found with a unit's template, those within the range of its own in
// shape and size. A template also matches neurons that the sorting has no unit for.
func Belonging(ctx context.Context, s *metrics.Sorting, id int32, found *spikes.Set) (*spikes.Set, error) {
	const ownSpikes, tail, slack = 2000, 0.01, 1.5 // the last in noise deviations
	m := s.Model(id)
	distances, sizes, err := misfits(ctx, s.Set, m, metrics.Sample(s.Spikes(id), ownSpikes))
	if err != nil {
		return nil, err
	}
	limit := distanceLimit(m, distances, defaultSigmas)
	least, most := numeric.Quantile(sizes, tail)-slack, numeric.Quantile(sizes, 1-tail)+slack

	all := make([]int32, len(found.Spikes))
	for i := range all {
		all[i] = int32(i)
	}
	if distances, sizes, err = misfits(ctx, found, m, all); err != nil {
		return nil, err
	}
	i := -1
	return found.Select(func(*spikes.Spike) bool {
		i++
		return distances[i] <= limit && sizes[i] >= least && sizes[i] <= most
	}), nil
}

// misfits gives spikes' squared Mahalanobis distances from a model's moving mean, and by how many
// noise deviations they are larger than it.
func misfits(ctx context.Context, set *spikes.Set, m *metrics.Model, indices []int32) (distances, sizes []float64, err error) {
	window := set.Space.Window
	gauge, scale := metrics.NewGauge(m.First, window, m), linear.Norm(m.Mean())*math.Sqrt(m.Noise)
	chunks, err := metrics.Each(ctx, slices.Collect(slices.Chunk(indices, chunkSpikes)), func(chunk []int32) (both [2][]float64) {
		var scratch linear.Scratch
		defer scratch.Release()
		rows := m.Rows(&scratch, set, chunk, m.First, window)
		m.Detrend(set, rows, chunk)
		for row := range slices.Chunk(rows, m.Dims) {
			both[0], both[1] = append(both[0], gauge.Squared(row)), append(both[1], float64(simd.Dot(row, m.Mean()))/scale)
		}
		return both
	})
	for _, both := range chunks {
		distances, sizes = append(distances, both[0]...), append(sizes, both[1]...)
	}
	return distances, sizes, err
}

// distanceLimit uses that the cube root of χ² is nearly Gaussian (Wilson and Hilferty). Scaling by
// the median keeps outliers from widening their own limit.
func distanceLimit(m *metrics.Model, distances []float64, sigmas float64) float64 {
	freedom := 0.0
	for _, mean := range m.Mean() {
		if mean != 0 { // a window may reach into another shank
			freedom++
		}
	}
	return numeric.Median(distances) * math.Pow(1+sigmas*math.Sqrt(2/(9*max(freedom, 1)-2)), 3)
}
