package metrics

import (
	"context"
	"math"
	"slices"
)

// Remeasure gives what Measure would for the changed units that exist and for every unit whose
// metrics depend on them, by id. known gives a unit's metrics in the sorting before; most of a
// neighbour's still hold, which spares reading its spikes and its rivals' again.
func (s *Sorting) Remeasure(ctx context.Context, before *Sorting, changed []int32, known func(id int32) Unit) ([]Unit, error) {
	stale := slices.Concat(before.Affected(changed...), s.Affected(changed...))
	slices.Sort(stale)
	stale = slices.DeleteFunc(slices.Compact(stale), func(id int32) bool { return !s.Has(id) })
	swayed, err := Each(ctx, stale, func(id int32) bool {
		return slices.Contains(changed, id) || before.sways(changed, id) || s.sways(changed, id)
	})
	if err != nil {
		return nil, err
	}
	var whole []int32
	for i, id := range stale {
		if swayed[i] {
			whole = append(whole, id)
		}
	}
	if err := s.prepare(ctx, whole); err != nil {
		return nil, err
	}
	return Each(ctx, stale, func(id int32) Unit {
		if slices.Contains(changed, id) {
			return s.measure(id)
		}
		if slices.Contains(whole, id) {
			return s.weigh(known(id))
		}
		u := known(id)
		s.isolate(&u, s.Rivals(id))
		return u
	})
}

// sways reports whether any of some units enters another's estimate of errors; see weighRivals.
func (s *Sorting) sways(others []int32, id int32) bool {
	rivals := s.Rivals(id)
	offshoot := func(host int32) bool { return !math.IsInf(s.offshootOdds(id, host), -1) }
	return slices.ContainsFunc(rivals, func(rival int32) bool {
		if !slices.Contains(others, rival) {
			return false
		}
		glance := s.Glance(id, rival)
		return s.comparable(id, rival, glance) || offshoot(rival) || glance.Doubled > 0 && slices.ContainsFunc(rivals, offshoot)
	})
}
