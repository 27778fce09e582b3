package metrics

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"winnow/sorting/numeric"
)

// Unit is everything that is measured of one unit.
type Unit struct {
	ID      int32
	Spikes  int
	Site    int     // main site, an index in Space.Sites; -1 if unknown
	DepthUM float64 // median over its spikes, or else its site's; NaN if unknown
	Values  Values
	Verdict Verdict
}

// Measure computes the metrics and verdicts of the given units, or of all if ids is nil, on all cores.
func (s *Sorting) Measure(ctx context.Context, ids []int32) ([]Unit, error) {
	if ids == nil {
		ids = s.ids
	}
	for _, id := range ids {
		if !s.Has(id) {
			return nil, fmt.Errorf("there is no unit %d", id)
		}
	}
	units := make([]Unit, 0, len(ids))
	for len(ids) > 0 {
		batch, spikes := 0, 0
		for ; batch < len(ids) && (batch < neighbourhoodUnits/2 || spikes < cachedSpikes/2); batch++ {
			spikes += len(s.Spikes(ids[batch]))
		}
		if err := s.prepare(ctx, ids[:batch]); err != nil {
			return nil, err
		}
		measured, err := Each(ctx, ids[:batch], s.measure)
		if err != nil {
			return nil, err
		}
		units, ids = append(units, measured...), ids[batch:]
	}
	return units, nil
}

// prepare caches what units will ask of their rivals, or else all cores would wait on the same few.
func (s *Sorting) prepare(ctx context.Context, ids []int32) error {
	needed := s.ids
	if len(ids) < len(s.ids) {
		needed = s.Affected(ids...)
	}
	_, err := Each(ctx, needed, func(id int32) *Model {
		s.train(id)
		return s.Model(id)
	})
	return err
}

// Each calls a function for every item, on all cores, and gives the results in order.
func Each[In, Out any](ctx context.Context, items []In, call func(In) Out) ([]Out, error) {
	results := make([]Out, len(items))
	numeric.Parallel(len(items), func(i int) {
		if ctx.Err() == nil {
			results[i] = call(items[i])
		}
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return results, nil
}

func (s *Sorting) measure(id int32) Unit {
	own := s.unit(id).own.get(func() ownMetrics { return s.measureOwn(id) })
	u, rivals := own.Unit, s.Rivals(id)
	s.isolate(&u, rivals)
	errors := s.estimate(id, rivals, own.violations)
	u.Values[FalseSpikes], u.Values[MissedSpikes] = errors.False, errors.Missed
	undefineInfinite(u.Values[:])
	u.Verdict = judge(&u, own.oddity, &errors)
	return u
}

func undefineInfinite(values []float64) {
	for i, value := range values {
		if !finite(value) {
			values[i] = math.NaN()
		}
	}
}

// ownMetrics are those that no other unit affects.
type ownMetrics struct {
	Unit
	oddity     cause
	violations violations
}

// columns holds room for a few numbers of each of a unit's spikes.
var columns = sync.Pool{New: func() any { return new([]float64) }}

func (s *Sorting) measureOwn(id int32) ownMetrics {
	set, indices, times := s.Set, s.Spikes(id), s.Times(id)
	own := ownMetrics{Unit: Unit{ID: id, Spikes: len(indices), Site: s.Site(id), DepthUM: math.NaN(), Values: Undefined()}}
	v, room := &own.Values, columns.Get().(*[]float64)
	defer columns.Put(room)
	*room = slices.Grow((*room)[:0], 2*len(indices))
	amplitudes, depths := (*room)[:len(indices)], (*room)[len(indices):2*len(indices)]
	for i, index := range indices {
		amplitudes[i], depths[i] = float64(set.Spikes[index].Amplitude), float64(set.Spikes[index].Y)
	}
	firing(v, set, times)
	synchrony(v, set.Spikes, indices)
	own.violations = findViolations(s.train(id), amplitudes)
	amplitude(v, amplitudes)

	signs := signs{regularity: regularity(times, set.Space.SampleRate)}
	if t := s.Template(id); t != nil {
		own.Site = t.Site
		main := t.row(t.Site - t.FirstSite)
		v[SNR] = math.Abs(float64(main[extremum(main)] / set.Space.Sites[t.Site].NoiseUV))
		signs.asymmetry = shape(v, main, set.Space.Before, set.Space.SampleRate)
		signs.footprint = newFootprint(set.Space, t)
		signs.footprint.measure(v)
	}
	own.oddity = signs.oddity(v)
	if m := s.Model(id); m != nil {
		v[TemplateNorm] = m.Strength()
	}
	if known(depths) {
		movement(v, depths, minuteEdges(set, times))
		own.DepthUM = median(depths)
	} else if own.Site >= 0 {
		own.DepthUM = float64(set.Space.Sites[own.Site].Y)
	}
	return own
}
