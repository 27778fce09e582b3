package phy

import (
	"cmp"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"winnow/session"
	"winnow/session/phy/npy"
	"winnow/sorting/compare"
	"winnow/sorting/spikes"
)

// Limits, so that a corrupt file cannot make a session of absurd size.
const (
	maxSeconds = 90 * 24 * 3600
	maxUnits   = 1 << 16
)

// trains is a folder's spikes by time.
type trains struct {
	times    []int64
	clusters []int32
	order    []int // place of each in the files; nil if they are in order there
	counts   []int // by cluster
	firsts   []int // by cluster, its first spike
	early    int   // spikes that lay before the start, and were moved to it
	spans    []spikes.Span
	samples  int64
}

func (f *folder) readTrains(rate float64) (*trains, error) {
	t := &trains{}
	var work errgroup.Group
	work.Go(func() (err error) {
		t.times, err = npy.All[int64](f.times)
		return err
	})
	work.Go(func() (err error) {
		t.clusters, err = npy.All[int32](f.clusters)
		return err
	})
	if err := work.Wait(); err != nil {
		return nil, err
	}
	if !slices.IsSorted(t.times) {
		t.order = order(len(t.times), func(a, b int) int { return cmp.Compare(t.times[a], t.times[b]) })
		t.times, t.clusters = gather(t.times, t.order, 1), gather(t.clusters, t.order, 1)
	}
	// Kilosort 4 can place a spike a few samples before the start.
	for ; t.early < len(t.times) && t.times[t.early] < 0; t.early++ {
		if time := t.times[t.early]; float64(time) < -rate {
			return nil, fmt.Errorf("%s is corrupt: it holds the time %d", timesFile, time)
		}
		t.times[t.early] = 0
	}
	var last int64
	if len(t.times) > 0 {
		if last = t.times[len(t.times)-1]; float64(last) > maxSeconds*rate {
			return nil, fmt.Errorf("%s holds the time %d, past the limit of %d days", timesFile, last, maxSeconds/(24*3600))
		}
	}
	t.samples, t.spans = last+1, []spikes.Span{{End: last + 1}}
	if m := f.exported; m != nil && len(t.times) > 0 && covers(m.Spans, t.times[0], last, int64(maxSeconds*rate)) {
		t.spans = m.Spans
		t.samples = max(min(m.Samples, int64(maxSeconds*rate)), m.Spans[len(m.Spans)-1].End)
	}
	return t, t.count(f.clusters.Name)
}

// covers reports whether spans are in order and reach from first to last.
func covers(spans []spikes.Span, first, last, limit int64) bool {
	var end int64
	for _, span := range spans {
		if span.First < end || span.End <= span.First {
			return false
		}
		end = span.End
	}
	return end > last && end <= limit && spans[0].First <= first
}

func (t *trains) count(source string) error {
	units := 0
	for i, id := range t.clusters {
		if id < 0 {
			continue
		}
		if missing := int(id) + 1 - len(t.counts); missing > 0 {
			if id > session.MaxUnitID {
				return fmt.Errorf("%s holds the id %d; the limit is %d", source, id, session.MaxUnitID)
			}
			t.counts, t.firsts = append(t.counts, make([]int, missing)...), append(t.firsts, make([]int, missing)...)
		}
		if t.counts[id]++; t.counts[id] == 1 {
			if t.firsts[id], units = i, units+1; units > maxUnits {
				return fmt.Errorf("%s holds more than %d units, the limit", source, maxUnits)
			}
		}
	}
	return nil
}

// gather picks rows of the given width.
func gather[T any](values []T, rows []int, width int) []T {
	picked := make([]T, 0, len(rows)*width)
	for _, row := range rows {
		picked = append(picked, values[row*width:][:width]...)
	}
	return picked
}

// perSpike reads the rows [first, end) of an array that has one for each spike, in time order.
type perSpike[T npy.Number] func(first, end int) ([]T, error)

// openPerSpike gives nil if the file is not there.
func openPerSpike[T npy.Number](f *folder, t *trains, name string, width int) (perSpike[T], error) {
	array, err := f.openShaped(name, len(t.times), width)
	if array == nil {
		return nil, err
	}
	if t.order == nil {
		return func(first, end int) ([]T, error) { return npy.Rows[T](array, first, end) }, nil
	}
	values, err := npy.All[T](array)
	if err != nil {
		return nil, err
	}
	return func(first, end int) ([]T, error) { return gather(values, t.order[first:end], width), nil }, nil
}

// stretch is the spikes [first, end).
type stretch struct{ first, end int }

// whole widens a stretch so that it does not part spikes of the same sample.
func (t *trains) whole(first, end int) stretch {
	end = min(end, len(t.times))
	if first >= end {
		return stretch{first, first}
	}
	first, _ = slices.BinarySearch(t.times, t.times[first])
	end, _ = slices.BinarySearch(t.times, t.times[end-1]+1)
	return stretch{first, end}
}

// spansOf gives the sorted time from a stretch's first spike to the spike after its last.
func (t *trains) spansOf(s stretch) []spikes.Span {
	from, to := int64(0), t.samples
	if s.first > 0 {
		from = t.times[s.first]
	}
	if s.end < len(t.times) {
		to = t.times[s.end]
	}
	return t.sorted(from, to)
}

// sorted gives what was sorted of the samples [from, to).
func (t *trains) sorted(from, to int64) (spans []spikes.Span) {
	for _, span := range t.spans {
		if cut := (spikes.Span{First: max(span.First, from), End: min(span.End, to)}); cut.First < cut.End {
			spans = append(spans, cut)
		}
	}
	return spans
}

// sample picks about so many spikes in stretches spread over time, and one spike of each unit that those miss.
func (t *trains) sample(stretches, spikesEach int) []stretch {
	var picked, joined []stretch
	seen := make([]bool, len(t.counts))
	for i := range stretches {
		first := max((2*i+1)*len(t.times)/(2*stretches)-spikesEach/2, 0)
		s := t.whole(first, first+spikesEach)
		for _, id := range t.clusters[s.first:s.end] {
			if id >= 0 {
				seen[id] = true
			}
		}
		picked = append(picked, s)
	}
	for id, count := range t.counts {
		if count > 0 && !seen[id] {
			picked = append(picked, t.whole(t.firsts[id], t.firsts[id]+1))
		}
	}
	slices.SortFunc(picked, func(a, b stretch) int { return a.first - b.first })
	for _, s := range picked {
		if n := len(joined); n > 0 && s.first <= joined[n-1].end {
			joined[n-1].end = max(joined[n-1].end, s.end)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

// Sorting is a folder's spikes and labels.
type Sorting struct {
	compare.Sorting
	SampleRate float64
	Units      []session.Given // by id
}

// Read reads a folder's spikes and labels and nothing else. rate is 0 unless the user gave one.
func Read(path string, rate float64) (*Sorting, error) {
	f, err := openFolder(path)
	if err != nil {
		return nil, err
	}
	defer f.close()
	if rate, err = f.rate(rate); err != nil {
		return nil, err
	}
	t, err := f.readTrains(rate)
	if err != nil {
		return nil, err
	}
	sorting := &Sorting{Sorting: compare.Sorting{Times: t.times, Units: t.clusters}, SampleRate: rate}
	if f.exported != nil { // other sorters do not say what they sorted
		sorting.Spans = t.spans
	}
	sorting.Units, err = f.readUnits(t.counts)
	return sorting, err
}
