package metrics

import (
	"winnow/compute/simd"
	"winnow/sorting/numeric"
	"winnow/sorting/spikes"
)

// modelSpikes bounds the sample that a unit's mean and covariance come from.
const modelSpikes = 500

// excerpt is a copy of a unit's sampled spikes. Each of its rivals reads them, and in the whole
// set every one would be a cache miss.
type excerpt struct {
	set   *spikes.Set
	all   []int32 // 0, 1, … for each spike of set
	times []int64
	first int // the commonest first site of their windows
}

func (s *Sorting) excerpt(id int32) *excerpt {
	u := s.unit(id)
	return u.excerpt.get(func() *excerpt {
		sample, size := numeric.Spread(u.spikes, modelSpikes), s.Set.Space.Window*components
		n := len(sample)
		e := &excerpt{all: make([]int32, n), times: make([]int64, n)}
		e.set = &spikes.Set{Space: s.Set.Space, Spikes: make([]spikes.Spike, n), Features: make([]int8, n*size)}
		for i, index := range sample {
			e.set.Spikes[i] = s.Set.Spikes[index]
			e.all[i], e.times[i] = int32(i), s.Set.Spikes[index].Time
		}
		for i, index := range sample {
			copy(e.set.Features[i*size:][:size], s.Set.Features[int(index)*size:])
		}
		e.first = s.commonest(sample, func(spike *spikes.Spike) uint16 { return spike.FirstSite })
		return e
	})
}

// centred gives each feature's mean over the spikes whose window has it, and the spikes'
// differences from that, which are 0 outside their window.
func (e *excerpt) centred() (rows, mean []float32) {
	sites := e.set.Space.Window
	dims := sites * components
	rows, mean = make([]float32, len(e.all)*dims), make([]float32, dims)
	counts, spans := make([]float32, sites), make([][2]int, len(e.all))
	for i, index := range e.all {
		from, to := readObserved(e.set, rows[i*dims:][:dims], index, e.first)
		simd.AddScaled(mean, rows[i*dims:][:dims], 1)
		for site := from; site < to; site++ {
			counts[site]++
		}
		spans[i] = [2]int{from * components, to * components}
	}
	for i := range mean {
		mean[i] /= max(counts[i/components], 1)
	}
	for i, span := range spans {
		simd.AddScaled(rows[i*dims:][span[0]:span[1]], mean[span[0]:span[1]], -1)
	}
	return rows, mean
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
