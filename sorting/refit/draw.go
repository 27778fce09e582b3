package refit

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"winnow/sorting/metrics"
)

// SplitCut divides a unit into its spikes below a value and the rest.
func (e Editor) SplitCut(ctx context.Context, id int32, axis metrics.Axis, at float64) (*Outcome, error) {
	values, err := e.project(id, axis)
	if err != nil {
		return nil, err
	}
	d, ok := e.divide(id, func(i int) bool { return values[i] >= at })
	if !ok {
		return nil, fmt.Errorf("a cut at %.4g leaves all of unit %d on one side: its %s runs from %.4g to %.4g",
			at, id, axis.Name, slices.Min(values), slices.Max(values))
	}
	return e.apply(ctx, d)
}

// SplitLasso divides a unit into its spikes outside a polygon and those inside.
func (e Editor) SplitLasso(ctx context.Context, id int32, x, y metrics.Axis, polygon [][2]float64) (*Outcome, error) {
	if len(polygon) < 3 {
		return nil, errors.New("a lasso needs at least three corners")
	}
	xs, err := e.project(id, x)
	if err != nil {
		return nil, err
	}
	ys, err := e.project(id, y)
	if err != nil {
		return nil, err
	}
	d, ok := e.divide(id, func(i int) bool { return Encloses(polygon, xs[i], ys[i]) })
	if !ok {
		return nil, fmt.Errorf("the lasso must hold some of unit %d's spikes, but not all", id)
	}
	return e.apply(ctx, d)
}

// Encloses reports whether a point is inside a polygon, by the even-odd rule.
func Encloses(polygon [][2]float64, x, y float64) bool {
	inside, a := false, polygon[len(polygon)-1]
	for _, b := range polygon {
		if (a[1] > y) != (b[1] > y) && x < a[0]+(y-a[1])*(b[0]-a[0])/(b[1]-a[1]) {
			inside = !inside
		}
		a = b
	}
	return inside
}

// TrimTime takes a stretch of seconds out of a unit. Created holds what is kept, then what is trimmed.
func (e Editor) TrimTime(ctx context.Context, id int32, from, to float64) (*Outcome, error) {
	seconds, err := e.project(id, metrics.TimeAxis)
	if err != nil {
		return nil, err
	}
	d, ok := e.divide(id, func(i int) bool { return seconds[i] >= from && seconds[i] < to })
	if !ok {
		return nil, fmt.Errorf("the stretch from %g to %g s must hold some of unit %d's spikes, but not all: they run from %.1f to %.1f s",
			from, to, id, seconds[0], seconds[len(seconds)-1])
	}
	d.trim = true
	return e.apply(ctx, d)
}

func (e Editor) project(id int32, axis metrics.Axis) ([]float64, error) {
	if err := e.check(id); err != nil {
		return nil, err
	}
	values := e.Sorting.Project(axis, e.Sorting.Spikes(id))
	if slices.ContainsFunc(values, math.IsNaN) {
		return nil, fmt.Errorf("the spikes of unit %d have no %s", id, axis.Name)
	}
	return values, nil
}

// divide puts a unit's i-th spike in the second part where second(i) holds. It reports whether both have spikes.
func (e Editor) divide(id int32, second func(i int) bool) (decision, bool) {
	parts := halves(e.Sorting.Spikes(id), second)
	return decision{removed: []int32{id}, parts: parts[:], pin: Drawn}, len(parts[0]) > 0 && len(parts[1]) > 0
}

func halves(indices []int32, second func(i int) bool) (parts [2][]int32) {
	for i, index := range indices {
		if second(i) {
			parts[1] = append(parts[1], index)
		} else {
			parts[0] = append(parts[0], index)
		}
	}
	return parts
}
