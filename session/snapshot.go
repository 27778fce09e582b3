package session

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"sync/atomic"

	"winnow/sorting/metrics"
	"winnow/sorting/numeric"
	"winnow/sorting/spikes"
)

// Snapshot is a session at one moment. It never changes, and any goroutine may read it.
type Snapshot struct {
	// Sorting has the units' spikes and waveforms. Its Set is in time order but for recovered
	// spikes, which follow the others, and a Spike's Unit there is the sorter's.
	Sorting     *metrics.Sorting
	Provisional bool // the units come from a sample, and will be replaced
	Revision    int  // counts edits, undos and redos

	units   []*Unit // by id
	history history
	nextID  int32
	shaped  int // the last revision at which a unit's spikes changed
	sorted  int // how many of the Set's spikes are the sorter's
}

// Units lists the units by id. The slice is shared.
func (s *Snapshot) Units() []*Unit { return s.units }

// Unit gives nil if there is none of that id.
func (s *Snapshot) Unit(id int32) *Unit {
	if i, found := s.find(id); found {
		return s.units[i]
	}
	return nil
}

func (s *Snapshot) find(id int32) (int, bool) {
	return slices.BinarySearchFunc(s.units, id, func(u *Unit, id int32) int { return cmp.Compare(u.ID, id) })
}

// require explains the first of the ids that is no unit.
func (s *Snapshot) require(ids []int32) error {
	for _, id := range ids {
		if s.Unit(id) != nil {
			continue
		}
		for edit := range s.history.done.all {
			if slices.Contains(edit.step.Removed, id) {
				return fmt.Errorf("there is no unit %d: `%s` made it into %s", id, edit.step.Command, idList(edit.step.Created))
			}
		}
		return fmt.Errorf("there is no unit %d", id)
	}
	return nil
}

// Assignment lists every spike that has a unit, in time order, as its index in the Set and its unit.
func (s *Snapshot) Assignment() (indices, units []int32) {
	if indices, units, whole := s.asSorted(); whole {
		return indices, units
	}
	all, unitOf := s.Sorting.Set.Spikes, s.unitOf()
	var recovered []int32
	for i := s.sorted; i < len(all); i++ {
		if unitOf[i] >= 0 {
			recovered = append(recovered, int32(i))
		}
	}
	slices.SortFunc(recovered, byTime(all))
	indices, units = make([]int32, 0, len(all)), make([]int32, 0, len(all))
	add := func(i int32) { indices, units = append(indices, i), append(units, unitOf[i]) }
	for i, unit := range unitOf[:s.sorted] {
		for len(recovered) > 0 && all[recovered[0]].Time < all[i].Time {
			add(recovered[0])
			recovered = recovered[1:]
		}
		if unit >= 0 {
			add(int32(i))
		}
	}
	for _, i := range recovered {
		add(i)
	}
	return indices, units
}

// asSorted is Assignment on all cores, where every spike still has the unit that the sorter gave it.
func (s *Snapshot) asSorted() (indices, units []int32, whole bool) {
	const block = 1 << 16
	all := s.Sorting.Set.Spikes
	if s.shaped != 0 || s.sorted != len(all) {
		return nil, nil, false
	}
	indices, units = make([]int32, len(all)), make([]int32, len(all))
	var unowned atomic.Bool
	numeric.Parallel((len(all)+block-1)/block, func(n int) {
		for i := n * block; i < min((n+1)*block, len(all)); i++ {
			if indices[i], units[i] = int32(i), all[i].Unit; units[i] < 0 {
				unowned.Store(true)
			}
		}
	})
	return indices, units, !unowned.Load()
}

// unitOf gives the unit of each spike of the Set, or -1.
func (s *Snapshot) unitOf() []int32 {
	unitOf := slices.Repeat([]int32{-1}, len(s.Sorting.Set.Spikes))
	for _, unit := range s.units {
		for _, i := range unit.members {
			unitOf[i] = unit.ID
		}
	}
	return unitOf
}

// Between is Assignment for the samples [first, end), at a cost that does not grow with the session.
func (s *Snapshot) Between(first, end int64) (indices, units []int32) {
	all := s.Sorting.Set.Spikes
	type owned struct{ index, unit int32 }
	var found []owned
	firstSorted := sort.Search(s.sorted, func(i int) bool { return all[i].Time >= first })
	endSorted := sort.Search(s.sorted, func(i int) bool { return all[i].Time >= end })
	// The sorter's spikes are placed by their index, which spares reading each from its own page.
	before := func(index int32, sorted int, time int64) bool {
		if int(index) < s.sorted {
			return int(index) < sorted
		}
		return all[index].Time < time
	}
	for _, unit := range s.units {
		members := unit.members
		i := sort.Search(len(members), func(i int) bool { return !before(members[i], firstSorted, first) })
		for ; i < len(members) && before(members[i], endSorted, end); i++ {
			found = append(found, owned{members[i], unit.ID})
		}
	}
	order := byTime(all)
	slices.SortFunc(found, func(a, b owned) int { return order(a.index, b.index) })
	indices, units = make([]int32, len(found)), make([]int32, len(found))
	for i, spike := range found {
		indices[i], units[i] = spike.index, spike.unit
	}
	return indices, units
}

// byTime orders spike indices by time, then by index.
func byTime(all []spikes.Spike) func(a, b int32) int {
	return func(a, b int32) int { return cmp.Or(cmp.Compare(all[a].Time, all[b].Time), cmp.Compare(a, b)) }
}
