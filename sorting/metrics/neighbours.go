package metrics

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"winnow/sorting/numeric"
	"winnow/sorting/spikes"
)

const (
	// neighbourUM is how far apart two parts of one neuron may be seen.
	neighbourUM = 150
	// minReach is the least number of sites either side within which units compete for spikes.
	minReach = 4
)

type placed struct {
	site int
	id   int32
}

// Site is the main site that the sorter gave most of a unit's spikes, or -1 without sites.
func (s *Sorting) Site(id int32) int {
	u := s.unit(id)
	return u.site.get(func() int {
		if len(s.Set.Space.Sites) == 0 || len(u.spikes) == 0 {
			return -1
		}
		return s.commonest(u.spikes, func(spike *spikes.Spike) uint16 { return spike.Site })
	})
}

func (s *Sorting) commonest(indices []int32, value func(*spikes.Spike) uint16) int {
	counts := map[uint16]int{}
	var best uint16
	for _, i := range numeric.Spread(indices, 15) {
		v := value(&s.Set.Spikes[i])
		if counts[v]++; counts[v] > counts[best] {
			best = v
		}
	}
	return int(best)
}

// Neighbours lists the units that could be the same neuron, nearest first: those of the same
// group within 150 µm, or all others where sites are unknown.
func (s *Sorting) Neighbours(id int32) []int32 {
	site := s.Site(id)
	if site < 0 {
		return slices.DeleteFunc(slices.Clone(s.ids), func(other int32) bool { return other == id })
	}
	sites := s.Set.Space.Sites
	first, end := s.Set.Space.GroupRange(site)
	for sites[site].Y-sites[first].Y > neighbourUM {
		first++
	}
	for sites[end-1].Y-sites[site].Y > neighbourUM {
		end--
	}
	return s.within(id, first, end)
}

// Rivals lists the units whose main site is within half a feature window, nearest first.
// A unit's metrics depend on its own spikes and its rivals', and the relation is mutual.
func (s *Sorting) Rivals(id int32) []int32 {
	site := s.Site(id)
	if site < 0 {
		return nil
	}
	reach := max(s.Set.Space.Window/2, minReach)
	first, end := s.Set.Space.GroupRange(site)
	return s.within(id, max(first, site-reach), min(end, site+reach+1))
}

// Affected lists, in ascending order, those of the given units that exist and all whose metrics depend on them.
func (s *Sorting) Affected(ids ...int32) []int32 {
	var affected []int32
	for _, id := range ids {
		if s.Has(id) {
			affected = append(append(affected, id), s.Rivals(id)...)
		}
	}
	slices.Sort(affected)
	return slices.Compact(affected)
}

// within lists the other units on the sites [first, end), nearest to id first.
func (s *Sorting) within(id int32, first, end int) []int32 {
	all := s.bySite.get(func() []placed {
		all := make([]placed, len(s.ids))
		numeric.Parallel(len(all), func(i int) { all[i] = placed{s.Site(s.ids[i]), s.ids[i]} })
		slices.SortStableFunc(all, func(a, b placed) int { return a.site - b.site })
		return all
	})
	from := func(site int) int { return sort.Search(len(all), func(i int) bool { return all[i].site >= site }) }
	near := slices.Clone(all[from(first):from(end)])
	sites, site := s.Set.Space.Sites, s.Site(id)
	slices.SortStableFunc(near, func(a, b placed) int {
		return cmp.Compare(distance(sites[a.site], sites[site]), distance(sites[b.site], sites[site]))
	})
	ids := make([]int32, 0, len(near))
	for _, p := range near {
		if p.id != id {
			ids = append(ids, p.id)
		}
	}
	return ids
}

func distance(a, b spikes.Site) float64 { return math.Hypot(float64(a.X-b.X), float64(a.Y-b.Y)) }
