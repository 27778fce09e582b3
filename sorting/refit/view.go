package refit

import (
	"context"
	"math"
	"slices"

	"winnow/sorting/metrics"
	"winnow/sorting/metrics/linear"
	"winnow/sorting/spikes"
)

const chunkSpikes = 512

// view maps spikes to a few coordinates, with unit noise, on one unit's window.
type view struct {
	set   *spikes.Set
	frame *metrics.Model
	// still leaves drift in. Otherwise the frame's moving mean is taken from every spike, whichever
	// unit has it now, so that the correction favours no assignment.
	still      bool
	directions [][]float32 // orthonormal
	// placed adds the place along the frame's course as a last coordinate, through which a
	// component's covariance can follow drift that differs from the frame's.
	placed bool
}

func (v *view) dims() int {
	if v.placed {
		return len(v.directions) + 1
	}
	return len(v.directions)
}

// rows gives centred features. The owner's model fills in sites outside a spike's window.
func (v *view) rows(owner *metrics.Model, indices []int32) []float32 {
	rows := owner.Rows(v.set, indices, v.frame.First, v.set.Space.Window)
	if v.still {
		linear.Subtract(rows, v.frame.Mean())
	} else {
		v.frame.Detrend(v.set, rows, indices)
	}
	return rows
}

func (v *view) project(rows []float32, indices []int32) []float32 {
	points := linear.Project(rows, v.directions)
	linear.Scale(points, float32(1/math.Sqrt(v.frame.Noise)))
	if !v.placed {
		return points
	}
	const reach = 4 // noise deviations from the middle of the course to its end
	placed := make([]float32, 0, len(indices)*v.dims())
	for i, index := range indices {
		place := v.frame.Course.Place(v.set.Space, v.set.Spikes[index].Time)
		placed = append(append(placed, points[i*len(v.directions):][:len(v.directions)]...), float32(reach*place))
	}
	return placed
}

// points is project for any number of spikes, on all cores.
func (v *view) points(ctx context.Context, owner *metrics.Model, indices []int32) ([]float32, error) {
	chunks, err := metrics.Each(ctx, slices.Collect(slices.Chunk(indices, chunkSpikes)), func(chunk []int32) []float32 {
		return v.project(v.rows(owner, chunk), chunk)
	})
	return slices.Concat(chunks...), err
}

// principalView looks along the unit's directions of most variance in shape, then along its
// amplitude and timing. It also gives the points of the sample, and is nil if the spikes are all alike.
func principalView(s *metrics.Sorting, id int32, sample []int32, shapes int, still bool) (*view, []float32) {
	m := s.Model(id)
	v := &view{set: s.Set, frame: m, still: still}
	rows := v.rows(m, sample)
	v.directions, _ = linear.Principal(linear.Scatter(rows, m.Dims), m.Dims, shapes, m.Nuisance)
	if v.directions = append(v.directions, m.Nuisance...); len(v.directions) == 0 {
		return nil, nil
	}
	return v, v.project(rows, sample)
}
