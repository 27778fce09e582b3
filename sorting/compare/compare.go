// Package compare measures how far two sortings of one recording agree.
package compare

import (
	"cmp"
	"maps"
	"math"
	"runtime"
	"slices"
	"sync"

	"winnow/sorting/spikes"
)

const (
	// ToleranceSeconds is how far apart two times may be and still be the same spike.
	ToleranceSeconds = 0.0004
	// SameUnit is the accuracy from which two units count as the same. Above 0.5 the pairing is one to one.
	SameUnit = 0.8
)

// Sorting is spikes by time. Unit ids are arbitrary; spikes with a negative one are ignored.
type Sorting struct {
	Times []int64
	Units []int32
	Spans []spikes.Span // what was sorted, in order; nil for everything
}

// FromSet takes a set's times with the given units, or with the sorter's own if units is nil.
func FromSet(set *spikes.Set, units []int32) Sorting {
	sorting := Sorting{Times: make([]int64, len(set.Spikes)), Units: units, Spans: set.Spans}
	for i := range set.Spikes {
		sorting.Times[i] = set.Spikes[i].Time
	}
	if units == nil {
		sorting.Units = make([]int32, len(set.Spikes))
		for i := range set.Spikes {
			sorting.Units[i] = set.Spikes[i].Unit
		}
	}
	return sorting
}

// Match is a unit and the unit of the other sorting that agrees with it best.
type Match struct {
	Unit, Partner         int32 // Partner is -1 if no spike is shared
	Spikes, PartnerSpikes int   // within the common spans
	Shared                int   // each spike pairs with at most one of the other unit
}

// Accuracy is the shared spikes as a share of those in either unit.
func (m Match) Accuracy() float64 { return share(m.Shared, m.Spikes+m.PartnerSpikes-m.Shared) }

// Recall is the share of the unit's spikes that its partner has.
func (m Match) Recall() float64 { return share(m.Shared, m.Spikes) }

// Precision is the share of the partner's spikes that the unit has.
func (m Match) Precision() float64 { return share(m.Shared, m.PartnerSpikes) }

func share(part, whole int) float64 { return float64(part) / float64(max(whole, 1)) }

// improve takes other if it agrees better; ties go to the lower id, whatever the order of offers.
func (m *Match) improve(other Match) {
	if mine, its := m.Accuracy(), other.Accuracy(); its > mine || its == mine && other.Partner < m.Partner {
		*m = other
	}
}

// Found counts the matches of at least the given accuracy.
func Found(matches []Match, accuracy float64) int {
	found := 0
	for _, match := range matches {
		if match.Accuracy() >= accuracy {
			found++
		}
	}
	return found
}

// Agreement holds a match for each unit that has spikes in the common spans, by id.
type Agreement struct{ A, B []Match }

// Partner gives the unit of B that is the same as a unit of A. Of duplicates in A, only the best has a partner.
func (g *Agreement) Partner(unitOfA int32) (unitOfB int32, ok bool) {
	find := func(matches []Match, unit int32) Match {
		if i, ok := slices.BinarySearchFunc(matches, unit, func(m Match, id int32) int { return cmp.Compare(m.Unit, id) }); ok {
			return matches[i]
		}
		return Match{Partner: -1}
	}
	match := find(g.A, unitOfA)
	return match.Partner, match.Accuracy() >= SameUnit && find(g.B, match.Partner).Partner == unitOfA
}

// Sortings compares a and b where both were sorted, in time linear in the spikes.
func Sortings(a, b Sorting, sampleRate float64) *Agreement {
	var first, second *trains
	var work sync.WaitGroup
	work.Go(func() { first = newTrains(a, b.Spans) })
	second = newTrains(b, a.Spans)
	work.Wait()

	tolerance := int64(math.Round(ToleranceSeconds * sampleRate))
	byUnit := first.byUnit(second, tolerance)
	agreement := &Agreement{A: first.unmatched(), B: second.unmatched()}
	var lock sync.Mutex
	workers := runtime.GOMAXPROCS(0)
	for worker := range workers {
		work.Go(func() {
			tallies := make([]tally, len(second.ids))
			for i := worker; i < len(byUnit); i += workers {
				partners := second.pair(byUnit[i], tolerance, tallies)
				lock.Lock()
				for _, j := range partners {
					shared := int(tallies[j].shared)
					agreement.A[i].improve(Match{first.ids[i], second.ids[j], first.counts[i], second.counts[j], shared})
					agreement.B[j].improve(Match{second.ids[j], first.ids[i], second.counts[j], first.counts[i], shared})
					tallies[j] = tally{}
				}
				lock.Unlock()
			}
		})
	}
	work.Wait()
	return agreement
}

// trains is a sorting cut to the common spans, with its units numbered from 0 in the order of their ids.
type trains struct {
	spikes []spike // by time
	ids    []int32
	counts []int
}

// spike is a time with a number: its unit in trains, and in byUnit's lists its first candidate in the other sorting.
type spike struct {
	time   int64
	number int32
}

func newTrains(sorting Sorting, otherSpans []spikes.Span) *trains {
	t := &trains{spikes: make([]spike, 0, len(sorting.Times))}
	own, other := cursor(sorting.Spans), cursor(otherSpans)
	seen := map[int32]int32{}
	for i, time := range sorting.Times {
		if id := sorting.Units[i]; id >= 0 && own.covers(time) && other.covers(time) {
			number, known := seen[id]
			if !known {
				number = int32(len(seen))
				seen[id] = number
			}
			t.spikes = append(t.spikes, spike{time, number})
		}
	}
	t.ids, t.counts = slices.Sorted(maps.Keys(seen)), make([]int, len(seen))
	rank := make([]int32, len(seen))
	for i, id := range t.ids {
		rank[seen[id]] = int32(i)
	}
	for i, s := range t.spikes {
		t.spikes[i].number = rank[s.number]
		t.counts[rank[s.number]]++
	}
	return t
}

// cursor tests rising times against spans.
type cursor []spikes.Span

func (c *cursor) covers(time int64) bool {
	for len(*c) > 1 && (*c)[0].End <= time {
		*c = (*c)[1:]
	}
	return len(*c) == 0 || (*c)[0].First <= time && time < (*c)[0].End
}

func (t *trains) unmatched() []Match {
	matches := make([]Match, len(t.ids))
	for i, id := range t.ids {
		matches[i] = Match{Unit: id, Partner: -1, Spikes: t.counts[i]}
	}
	return matches
}

// byUnit lists each unit's spikes, numbered by the first spike of other that is not too early for them.
func (t *trains) byUnit(other *trains, tolerance int64) [][]spike {
	lists := make([][]spike, len(t.ids))
	for i, count := range t.counts {
		lists[i] = make([]spike, 0, count)
	}
	next := 0
	for _, s := range t.spikes {
		for next < len(other.spikes) && other.spikes[next].time < s.time-tolerance {
			next++
		}
		lists[s.number] = append(lists[s.number], spike{s.time, int32(next)})
	}
	return lists
}

// tally counts the spikes shared with one unit. The two others are one past the last spike paired on each side.
type tally struct{ shared, own, other int32 }

// pair gives each spike of one unit the earliest free spike of every unit of t within the tolerance, which pairs
// as many as can be paired. It returns the units whose tallies it raised.
func (t *trains) pair(unit []spike, tolerance int64, tallies []tally) (partners []int32) {
	for i, s := range unit {
		for j := s.number; int(j) < len(t.spikes) && t.spikes[j].time <= s.time+tolerance; j++ {
			partner := t.spikes[j].number
			if count := &tallies[partner]; count.own <= int32(i) && count.other <= j {
				if count.shared == 0 {
					partners = append(partners, partner)
				}
				*count = tally{count.shared + 1, int32(i) + 1, j + 1}
			}
		}
	}
	return partners
}
