package metrics

import (
	"math"
	"math/bits"

	"winnow/compute/simd"
	"winnow/sorting/metrics/linear"
	"winnow/sorting/numeric"
	"winnow/sorting/spikes"
)

const (
	// With fewer sampled waveforms than this, as after a split, features give the better template.
	leastWaveforms = 12
	spreadSpikes   = 64
)

// Template is a unit's mean band-passed waveform.
type Template struct {
	FirstSite, Sites, Length int
	Site                     int       // where the extremum lies
	Mean                     []float32 // Sites × Length, µV
}

// average is a unit's whitened mean, and the spikes that it was taken from.
type average struct {
	first, components int
	mean              []float32 // sites × components
	wide              bool      // members index Set.Waveforms, not Set.Spikes
	members           []int32
	energy            lazy[float32] // of the waveform
}

func (a *average) sites() int { return len(a.mean) / a.components }

// read writes one member's features on the average's sites.
func (a *average) read(set *spikes.Set, dst []float32, member int32) {
	switch {
	case !a.wide:
		set.FeaturesOn(dst, int(member), a.first)
	case int(set.Waveforms[member].FirstSite) == a.first:
		simd.Widen(dst, set.WideFeatures[int(member)*len(dst):][:len(dst)], set.Waveforms[member].Step)
	default:
		set.WideFeaturesOn(dst, int(member), a.first)
	}
}

// sampledIndex finds a spike's sampled waveform: a bit per spike, and the count of bits before each word.
type sampledIndex struct {
	words  []uint64
	before []int32
	member []int32 // by rank
}

func indexSampled(set *spikes.Set) sampledIndex {
	size := len(set.Spikes)/64 + 1
	index := sampledIndex{words: make([]uint64, size), before: make([]int32, size), member: make([]int32, len(set.Waveforms))}
	for _, waveform := range set.Waveforms {
		index.words[waveform.Spike/64] |= 1 << (waveform.Spike % 64)
	}
	for i := 1; i < size; i++ {
		index.before[i] = index.before[i-1] + int32(bits.OnesCount64(index.words[i-1]))
	}
	for i, waveform := range set.Waveforms {
		index.member[index.rank(int32(waveform.Spike))] = int32(i)
	}
	return index
}

func (x *sampledIndex) has(spike int32) bool {
	return int(spike/64) < len(x.words) && x.words[spike/64]>>(spike%64)&1 == 1
}

func (x *sampledIndex) rank(spike int32) int32 {
	return x.before[spike/64] + int32(bits.OnesCount64(x.words[spike/64]&(1<<(spike%64)-1)))
}

// HasFeatures reports whether every spike has features.
func (s *Sorting) HasFeatures() bool { return len(s.Set.Features) > 0 }

func (s *Sorting) average(id int32) *average {
	u := s.unit(id)
	return u.average.get(func() *average {
		var waveforms []int32
		if len(s.Set.Waveforms) > 0 {
			index := s.common.sampled.get(func() sampledIndex { return indexSampled(s.Set) })
			for _, spike := range u.spikes {
				if index.has(spike) {
					waveforms = append(waveforms, index.member[index.rank(spike)])
				}
			}
		}
		sample, first := s.sample(id)
		switch {
		case len(waveforms) >= leastWaveforms || len(waveforms) > 0 && !s.HasFeatures():
			return s.wideAverage(id, numeric.Spread(waveforms, modelSpikes), sample)
		case s.HasFeatures() && len(sample) > 0:
			var scratch linear.Scratch
			defer scratch.Release()
			mean := readCentred(s.Set, scratch.Take(len(sample)*s.Set.Space.Window*components), sample, first)
			return &average{first: first, components: components, mean: mean, members: sample}
		}
		return nil
	})
}

// wideAverage weights waveforms by the share of the unit that came from their sorter's unit,
// since each of those was sampled equally however many spikes it had.
func (s *Sorting) wideAverage(id int32, waveforms, sample []int32) *average {
	set, space := s.Set, s.Set.Space
	origin := func(waveform int32) int32 { return set.Spikes[set.Waveforms[waveform].Spike].Unit }
	held, sampled := map[int32]float32{}, map[int32]float32{}
	for _, spike := range sample {
		held[set.Spikes[spike].Unit]++
	}
	first, site := int(set.Waveforms[waveforms[0]].FirstSite), s.Site(id)
	for _, member := range waveforms {
		sampled[origin(member)]++
		if waveform := set.Waveforms[member]; int(set.Spikes[waveform.Spike].Site) == site {
			first = int(waveform.FirstSite)
		}
	}
	a := &average{first: first, components: spikes.Components, wide: true, members: waveforms}
	a.mean = make([]float32, space.WideWindow*spikes.Components)
	row := make([]float32, len(a.mean))
	var total float32
	for _, member := range waveforms {
		// A few stray waveforms must not stand in for many spikes.
		weight := max(held[origin(member)], 0.5) / max(sampled[origin(member)], leastWaveforms)
		a.read(set, row, member)
		simd.AddScaled(a.mean, row, weight)
		total += weight
	}
	linear.Scale(a.mean, 1/total)
	return a
}

// Template is nil for a unit with neither sampled waveforms nor features.
func (s *Sorting) Template(id int32) *Template {
	return s.unit(id).template.get(func() *Template {
		a, space := s.average(id), s.Set.Space
		if a == nil {
			return nil
		}
		mean := space.Microvolts(a.mean, a.first, a.components)
		return &Template{
			FirstSite: a.first, Sites: a.sites(), Length: space.Length,
			Site: a.first + extremum(mean)/space.Length, Mean: mean,
		}
	})
}

// row is the template on its i-th site.
func (t *Template) row(i int) []float32 { return t.Mean[i*t.Length:][:t.Length] }

func extremum(values []float32) int {
	best := 0
	for i, value := range values {
		if value*value > values[best]*values[best] {
			best = i
		}
	}
	return best
}

// SingleWaveforms gives up to n of a unit's spikes, spread over time and laid out as Template.Mean.
func (s *Sorting) SingleWaveforms(id int32, n int) [][]float32 {
	a := s.average(id)
	if a == nil {
		return nil
	}
	var waveforms [][]float32
	row := make([]float32, len(a.mean))
	for _, member := range numeric.Spread(a.members, n) {
		a.read(s.Set, row, member)
		waveforms = append(waveforms, s.Set.Space.Microvolts(row, a.first, a.components))
	}
	return waveforms
}

// Spread is the root mean square of single waveforms about Template.Mean, in the same layout.
// It is nil with fewer than two waveforms.
func (s *Sorting) Spread(id int32) []float32 {
	return s.unit(id).spread.get(func() []float32 {
		waveforms := s.SingleWaveforms(id, spreadSpikes)
		if len(waveforms) < 2 {
			return nil
		}
		mean := s.Template(id).Mean
		spread := make([]float32, len(mean))
		for _, waveform := range waveforms {
			for i, value := range waveform {
				spread[i] += (value - mean[i]) * (value - mean[i])
			}
		}
		for i, sum := range spread {
			spread[i] = float32(math.Sqrt(float64(sum) / float64(len(waveforms))))
		}
		return spread
	})
}
