// Package metrics measures the units of a sorting and judges which of them to trust.
//
// Everything is a pure function of a spikes.Set and an assignment of its spikes to units.
// Sampling is even and deterministic, and a value that the set cannot support is NaN.
package metrics

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"winnow/sorting/numeric"
	"winnow/sorting/spikes"
)

// Sorting is an immutable assignment of a set's spikes to units, safe for concurrent use.
// A unit is a list of indices in Set.Spikes, in time order.
type Sorting struct {
	Set *spikes.Set

	ids    []int32
	units  map[int32]*unit
	common *common
	bySite lazy[[]placed]
}

// unit caches what depends on one unit's spikes alone, so snapshots can share it.
type unit struct {
	spikes   []int32
	site     lazy[int]
	sample   lazy[[]int32]
	window   lazy[int]
	train    *trainSlot
	average  lazy[*average]
	template lazy[*Template]
	spread   lazy[[]float32]
	model    lazy[*Model]
	modes    lazy[Modes]
	own      lazy[Unit]
	evidence lazy[*evidence]
}

func newUnit(indices []int32) *unit {
	return &unit{spikes: indices, train: &trainSlot{weight: len(indices) + activityBins}}
}

// common caches what depends on the set alone.
type common struct {
	trains  trainCache
	sampled lazy[sampledIndex]
	basis   lazy[*basis]
}

type lazy[T any] struct {
	once  sync.Once
	value T
}

func (l *lazy[T]) get(compute func() T) T {
	l.once.Do(func() { l.value = compute() })
	return l.value
}

// NewSorting groups spikes by unitOf, or by Spike.Unit if it is nil. Negative ids are left out.
func NewSorting(set *spikes.Set, unitOf []int32) *Sorting {
	if unitOf == nil {
		unitOf = make([]int32, len(set.Spikes))
		for i := range set.Spikes {
			unitOf[i] = set.Spikes[i].Unit
		}
	}
	units := map[int32][]int32{}
	for i, id := range unitOf {
		if id >= 0 {
			units[id] = append(units[id], int32(i))
		}
	}
	if !slices.IsSortedFunc(set.Spikes, func(a, b spikes.Spike) int { return cmp.Compare(a.Time, b.Time) }) {
		for _, indices := range units {
			InTimeOrder(set, indices)
		}
	}
	return FromUnits(set, units)
}

// FromUnits keeps the given lists, without copying or reading them.
func FromUnits(set *spikes.Set, units map[int32][]int32) *Sorting {
	empty := &Sorting{Set: set, units: map[int32]*unit{}, common: &common{}}
	return empty.With(units)
}

// With replaces or adds the given units; an empty list removes one.
func (s *Sorting) With(units map[int32][]int32) *Sorting {
	next := &Sorting{Set: s.Set, units: maps.Clone(s.units), common: s.common}
	for id, indices := range units {
		if len(indices) == 0 {
			delete(next.units, id)
		} else {
			next.units[id] = newUnit(indices)
		}
	}
	next.ids = slices.Sorted(maps.Keys(next.units))
	return next
}

// Extended has the same units over a set that has further spikes after the present ones.
func (s *Sorting) Extended(set *spikes.Set) *Sorting {
	return &Sorting{Set: set, ids: s.ids, units: s.units, common: s.common}
}

// IDs lists the units in ascending order.
func (s *Sorting) IDs() []int32 { return s.ids }

// Has reports whether the unit exists.
func (s *Sorting) Has(id int32) bool { return s.units[id] != nil }

// Spikes lists a unit's spikes. It is empty for an unknown unit.
func (s *Sorting) Spikes(id int32) []int32 { return s.unit(id).spikes }

func (s *Sorting) unit(id int32) *unit {
	if u := s.units[id]; u != nil {
		return u
	}
	return newUnit(nil)
}

// InTimeOrder sorts spike indices by time, then index.
func InTimeOrder(set *spikes.Set, indices []int32) {
	slices.Sort(indices)
	byTime := func(a, b int32) int { return cmp.Compare(set.Spikes[a].Time, set.Spikes[b].Time) }
	if !slices.IsSortedFunc(indices, byTime) {
		slices.SortStableFunc(indices, byTime)
	}
}

// Sample picks at most n evenly spread items. The result may share memory with the input.
func Sample(indices []int32, n int) []int32 { return numeric.Spread(indices, n) }
