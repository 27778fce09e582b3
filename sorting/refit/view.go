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

// treatment is what a view does about drift.
type treatment int

const (
	// detrended takes the frame's moving mean from every spike, whichever unit has it now, so that
	// the correction favours no assignment.
	detrended treatment = iota
	// untreated leaves drift in, since a curve fitted to two neurons that take turns hides their difference.
	untreated
	// registered also moves what is left to the middle of the drift, so that two neurons differ
	// in one direction throughout.
	registered
)

// view maps spikes to a few coordinates, with about unit noise, on one unit's window.
type view struct {
	set        *spikes.Set
	frame      *metrics.Model
	drift      treatment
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
func (v *view) rows(scratch *linear.Scratch, owner *metrics.Model, indices []int32) []float32 {
	rows := owner.Rows(scratch, v.set, indices, v.frame.First, v.set.Space.Window)
	if v.drift == untreated {
		linear.Subtract(rows, v.frame.Mean())
		return rows
	}
	v.frame.Detrend(v.set, rows, indices)
	if v.drift == registered {
		v.register(rows, indices)
	}
	return rows
}

func (v *view) register(rows []float32, indices []int32) {
	const levels = 6 // on each side of the middle
	space, course := v.set.Space, &v.frame.Course
	mover := metrics.NewMover(space, v.frame.First, space.Window)
	var moves [2*levels + 1]func([]float32)
	for i, index := range indices {
		level := math.Round(levels * course.Place(space, v.set.Spikes[index].Time))
		move := &moves[levels+int(level)]
		if *move == nil {
			*move = mover.By(-level / levels * (course.High - course.Low) / 2)
		}
		(*move)(rows[i*v.frame.Dims:][:v.frame.Dims])
	}
}

func (v *view) project(scratch *linear.Scratch, rows []float32, indices []int32) []float32 {
	points := linear.Project(scratch, rows, v.directions)
	linear.Scale(points, float32(1/math.Sqrt(v.frame.Noise)))
	if !v.placed {
		return slices.Clone(points)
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
		var scratch linear.Scratch
		defer scratch.Release()
		return v.project(&scratch, v.rows(&scratch, owner, chunk), chunk)
	})
	return slices.Concat(chunks...), err
}

// principalView looks along the unit's directions of most variance in shape, then along its
// amplitude and timing. It also gives the points of the sample, and is nil if the spikes are all alike.
func principalView(s *metrics.Sorting, id int32, sample []int32, shapes int, drift treatment) (*view, []float32) {
	m := s.Model(id)
	v := &view{set: s.Set, frame: m, drift: drift}
	var scratch linear.Scratch
	defer scratch.Release()
	rows := v.rows(&scratch, m, sample)
	v.directions, _ = linear.Principal(linear.Scatter(&scratch, rows, m.Dims), m.Dims, shapes, m.Nuisance)
	if v.directions = append(v.directions, m.Nuisance...); len(v.directions) == 0 {
		return nil, nil
	}
	return v, v.project(&scratch, rows, sample)
}

// treatments lists the ways worth looking at a unit, the best first.
func treatments(m *metrics.Model) []treatment {
	const notableUM = 8
	switch {
	case !m.Moves():
		return []treatment{detrended}
	case m.Course.Drift && m.Course.High-m.Course.Low > notableUM:
		return []treatment{registered, detrended, untreated}
	}
	return []treatment{detrended, untreated}
}
