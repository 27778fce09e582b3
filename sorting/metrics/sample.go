package metrics

import (
	"sort"

	"winnow/compute/simd"
	"winnow/sorting/numeric"
	"winnow/sorting/spikes"
)

// modelSpikes bounds the sample that a unit's mean and covariance come from.
const modelSpikes = 500

// sample is spikes spread evenly over a unit, and the commonest first site of their windows.
func (s *Sorting) sample(id int32) (indices []int32, first int) {
	u := s.unit(id)
	indices = u.sample.get(func() []int32 { return NearbySample(s.Set, u.spikes, modelSpikes) })
	return indices, u.window.get(func() int {
		return s.commonest(indices, func(spike *spikes.Spike) uint16 { return spike.FirstSite })
	})
}

// NearbySample is Sample for when features will be read. Of a long list it takes short runs that start
// at places common to all units, because on a mapped file each new place costs a page fault.
func NearbySample(set *spikes.Set, indices []int32, n int) []int32 {
	const runs, leastSpacing = 100, 8
	if len(indices) < leastSpacing*n || n < runs {
		return numeric.Spread(indices, n)
	}
	// Spikes that are recovered later must not move the places, so they are times.
	grid := max(set.Space.Samples/(2*runs), 1)
	sample := make([]int32, 0, n)
	for run := range runs {
		from, end := run*len(indices)/runs, (run+1)*len(indices)/runs
		length, place := (run+1)*n/runs-len(sample), set.Spikes[indices[(from+end)/2]].Time/grid*grid
		from += sort.Search(end-length-from, func(i int) bool { return set.Spikes[indices[from+i]].Time >= place })
		sample = append(sample, indices[from:from+length]...)
	}
	return sample
}

// readCentred gives each feature's mean over the spikes whose window has it. It sets rows to the
// spikes' differences from that, which are 0 outside their window.
func readCentred(set *spikes.Set, rows []float32, indices []int32, first int) (mean []float32) {
	sites := set.Space.Window
	dims := sites * components
	mean = make([]float32, dims)
	counts, spans := make([]float32, sites), make([][2]uint16, len(indices))
	clear(rows)
	prefetch(set, indices)
	for i, index := range indices {
		from, to := readObserved(set, rows[i*dims:][:dims], index, first)
		spans[i] = [2]uint16{uint16(from), uint16(to)}
	}
	for i, span := range spans {
		simd.AddScaled(mean, rows[i*dims:][:dims], 1)
		for site := span[0]; site < span[1]; site++ {
			counts[site]++
		}
	}
	for i := range mean {
		mean[i] /= max(counts[i/components], 1)
	}
	for i, span := range spans {
		from, to := int(span[0])*components, int(span[1])*components
		simd.AddScaled(rows[i*dims:][from:to], mean[from:to], -1)
	}
	return mean
}

// prefetch brings spikes into the processor's cache. In a loop this tight their misses overlap.
//
//go:noinline
func prefetch(set *spikes.Set, indices []int32) (unused int8) {
	size := set.Space.Window * components
	for _, index := range indices {
		unused += set.Features[int(index)*size] + set.Features[(int(index)+1)*size-1] + int8(set.Spikes[index].Site)
	}
	return unused
}

// readObserved writes the part of a row, on the sites from first on, that lies in the spike's
// window. That is the row's sites [from, to).
func readObserved(set *spikes.Set, row []float32, index int32, first int) (from, to int) {
	spike, window, sites := &set.Spikes[index], set.Space.Window, len(row)/components
	start := int(spike.FirstSite) - first
	from, to = min(max(start, 0), sites), min(max(start+window, 0), sites)
	if from < to {
		counts := set.Features[(int(index)*window+from-start)*components:][:(to-from)*components]
		simd.Widen(row[from*components:to*components], counts, spike.Step)
	}
	return from, to
}
