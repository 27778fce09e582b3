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
	return s.weigh(s.unit(id).own.get(func() Unit { return s.measureOwn(id) }))
}

// weigh sets what depends on a unit's rivals: its isolation, its errors and its verdict.
func (s *Sorting) weigh(u Unit) Unit {
	id, own, rivals := u.ID, s.evidence(u.ID), s.Rivals(u.ID)
	s.isolate(&u, rivals)
	errors := s.estimate(id, rivals, own.violations)
	u.Values[FalseSpikes], u.Values[MissedSpikes] = errors.False, errors.Missed
	undefineInfinite(u.Values[:])
	u.Verdict = judge(&u, own.signs.oddity(&u.Values), &errors)
	return u
}

func undefineInfinite(values []float64) {
	for i, value := range values {
		if !finite(value) {
			values[i] = math.NaN()
		}
	}
}

// evidence is what a unit's train and a sample of its spikes show.
type evidence struct {
	values     Values // of the template
	signs      signs
	violations violations
}

func (s *Sorting) evidence(id int32) *evidence {
	return s.unit(id).evidence.get(func() *evidence {
		space, indices := s.Set.Space, s.Spikes(id)
		e := &evidence{values: Undefined(), signs: signs{regularity: regularity(s.Times(id), space.SampleRate)}}
		e.violations = findViolations(s.train(id), func(i int) float64 { return math.Abs(float64(s.Set.Spikes[indices[i]].Amplitude)) })
		if t := s.Template(id); t != nil {
			main := t.row(t.Site - t.FirstSite)
			e.values[SNR] = math.Abs(float64(main[extremum(main)] / space.Sites[t.Site].NoiseUV))
			e.signs.asymmetry = shape(&e.values, main, space.Before, space.SampleRate)
			e.signs.footprint = newFootprint(space, t)
			e.signs.footprint.measure(&e.values)
		}
		if m := s.Model(id); m != nil {
			e.values[TemplateNorm] = m.Strength()
		}
		return e
	})
}

// columns holds room for a few numbers of each of a unit's spikes.
var columns = sync.Pool{New: func() any { return new([]float64) }}

// measureOwn gives the metrics that no other unit affects. It reads every spike.
func (s *Sorting) measureOwn(id int32) Unit {
	set, indices, times := s.Set, s.Spikes(id), s.Times(id)
	own := Unit{ID: id, Spikes: len(indices), Site: s.Site(id), DepthUM: math.NaN(), Values: s.evidence(id).values}
	v, room := &own.Values, columns.Get().(*[]float64)
	defer columns.Put(room)
	*room = slices.Grow((*room)[:0], 2*len(indices))
	amplitudes, depths := (*room)[:len(indices)], (*room)[len(indices):2*len(indices)]
	for i, index := range indices {
		amplitudes[i], depths[i] = float64(set.Spikes[index].Amplitude), float64(set.Spikes[index].Y)
	}
	firing(v, set, times)
	synchrony(v, set.Spikes, indices)
	amplitude(v, amplitudes)
	if t := s.Template(id); t != nil {
		own.Site = t.Site
	}
	if known(depths) {
		movement(v, depths, minuteEdges(set, times))
		own.DepthUM = median(depths)
	} else if own.Site >= 0 {
		own.DepthUM = float64(set.Space.Sites[own.Site].Y)
	}
	return own
}
