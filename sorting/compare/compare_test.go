package compare

import (
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"winnow/sorting/simulate"
	"winnow/sorting/spikes"
)

const rate = 30000 // the tolerance is 12 samples

func drawSorting(t *rapid.T, name string) Sorting {
	times := rapid.SliceOfN(rapid.Int64Range(0, 400), 0, 60).Draw(t, name)
	slices.Sort(times)
	return Sorting{Times: times, Units: rapid.SliceOfN(rapid.SampledFrom([]int32{-1, 0, 3, 1 << 30}), len(times), len(times)).Draw(t, name)}
}

func timesOf(s Sorting, unit int32) (times []int64) {
	for i, time := range s.Times {
		if s.Units[i] == unit {
			times = append(times, time)
		}
	}
	return times
}

// mostPairs is the size of a maximum matching, by augmenting paths.
func mostPairs(a, b []int64) (pairs int) {
	owner := slices.Repeat([]int{-1}, len(b))
	var place func(i int, tried []bool) bool
	place = func(i int, tried []bool) bool {
		for j := range b {
			if max(a[i]-b[j], b[j]-a[i]) <= 12 && !tried[j] {
				if tried[j] = true; owner[j] < 0 || place(owner[j], tried) {
					owner[j] = i
					return true
				}
			}
		}
		return false
	}
	for i := range a {
		if place(i, make([]bool, len(b))) {
			pairs++
		}
	}
	return pairs
}

func TestAgreesWithMaximumMatchingAndIsSymmetric(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := drawSorting(t, "a"), drawSorting(t, "b")
		agreement := Sortings(a, b, rate)
		for _, match := range agreement.A {
			own := timesOf(a, match.Unit)
			want := Match{Unit: match.Unit, Partner: -1, Spikes: len(own)}
			for _, other := range agreement.B {
				theirs := timesOf(b, other.Unit)
				if offer := (Match{match.Unit, other.Unit, len(own), len(theirs), mostPairs(own, theirs)}); offer.Accuracy() > want.Accuracy() {
					want = offer
				}
			}
			if match != want {
				t.Fatalf("got %+v, want %+v", match, want)
			}
		}
		if back := Sortings(b, a, rate); !reflect.DeepEqual(back, &Agreement{agreement.B, agreement.A}) {
			t.Fatalf("%+v one way and %+v the other", agreement, back)
		}
	})
}

func TestOnlyCommonSpansCount(t *testing.T) {
	a := Sorting{[]int64{100, 1100, 2100, 3100}, []int32{1, 1, 1, 2}, nil}
	b := Sorting{[]int64{105, 2095}, []int32{7, 7}, []spikes.Span{{First: 0, End: 1000}, {First: 2000, End: 3000}}}
	if got, want := Sortings(a, b, rate).A, []Match{{1, 7, 2, 2, 2}}; !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestPartnerNeedsTheSameUnit(t *testing.T) {
	a := Sorting{Times: []int64{100, 100, 200, 200, 900}, Units: []int32{1, 2, 1, 2, 3}}
	b := Sorting{Times: []int64{100, 200, 900, 1000}, Units: []int32{5, 5, 6, 6}}
	agreement := Sortings(a, b, rate)
	for unit, want := range map[int32]bool{1: true, 2: false, 3: false, 4: false} {
		if partner, ok := agreement.Partner(unit); ok != want || ok && partner != 5 {
			t.Errorf("unit %d has partner %d, %v", unit, partner, ok)
		}
	}
	if found := Found(agreement.B, SameUnit); found != 1 {
		t.Errorf("found %d", found)
	}
}

func BenchmarkSortings(b *testing.B) {
	set := simulate.Set(simulate.SetConfig{Channels: simulate.TwoColumns(384), Units: 1000, Spikes: 3e6, Seconds: 600, Window: 1})
	sorting := FromSet(set, nil)
	for b.Loop() {
		Sortings(sorting, sorting, rate)
	}
}
