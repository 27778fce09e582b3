package simulate

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"winnow/recording"
	"winnow/sorting/spikes"
)

const (
	partSpikes       = 1 << 15
	waveformsPerUnit = 150
	gaussians        = 1 << 18 // noise values, read in runs from random places
)

// SetConfig describes a sorting. Zero values are defaults, as in Config.
type SetConfig struct {
	Seed       uint64
	Channels   []recording.Channel
	SampleRate float64
	Seconds    float64 // default 60
	Units      int     // default 12
	Spikes     int     // about so many in all; by default units fire at 2 to 15 Hz
	Window     int     // sites in a spike's features, default 10
	PeakUV     Range
	Bursting   float64
	Drift      Drift

	// How many of each of a sorter's mistakes to make; see Sorting. Merged + 2×Split + Contaminated is at most Units.
	Merged, Split, Contaminated int
}

// Sorting is what a sorter might return, made without a recording.
type Sorting struct {
	Space        *spikes.Space
	Merged       []int32    // units that hold two neighbouring neurons
	Split        [][2]int32 // pairs of units that share one neuron
	Contaminated []int32    // units with a quarter of their spikes from a smaller neighbour

	config  Config
	sites   []recording.Channel
	motion  motion
	cells   []*cell
	sources []source // by cell
	totalHz float64
}

// source is a cell as the sorting sees it.
type source struct {
	units               [2]int32 // each spike goes to either
	site, first, wide   int      // the unit's main site, and the starts of its windows
	waveformEvery, seen int
	components          [spikes.Components]perCompartment
	peak                perCompartment // currents at the spike time

	// The cell as it looks at its present shift.
	shiftUM      float64
	template     []float32 // WideWindow × Components
	narrow       []float32 // Window × FeatureComponents
	peakUV, step float32
}

// Set makes a whole sorting in memory.
func Set(config SetConfig) *spikes.Set {
	sorting := NewSorting(config)
	set := &spikes.Set{Space: sorting.Space}
	expected := int(1.03 * sorting.totalHz * sorting.config.Seconds)
	set.Spikes = make([]spikes.Spike, 0, expected)
	set.Features = make([]int8, 0, expected*set.Space.Window*spikes.FeatureComponents)
	_ = sorting.Emit(func(part *spikes.Set) error { // Emit fails only if this does
		set.Append(part)
		return nil
	})
	return set
}

// NewSorting draws the units.
func NewSorting(config SetConfig) *Sorting {
	c := Config{
		Seed: config.Seed, Channels: config.Channels, SampleRate: config.SampleRate, Seconds: cmp.Or(config.Seconds, 60),
		PeakUV: config.PeakUV, Bursting: config.Bursting, Drift: config.Drift,
	}.withDefaults()
	s := &Sorting{motion: c.motion()}
	s.Space, s.sites = c.newSpace(cmp.Or(config.Window, 10))
	c.Channels = s.sites
	s.config = c

	random := c.random(streamNeurons)
	neurons := cmp.Or(config.Units, 12) - config.Split
	for unit, n := range c.newCells(random, neurons, c.PeakUV) {
		s.add(n, int32(unit), n.Channel)
	}
	for i, unit := range random.Perm(neurons)[:config.Merged+config.Contaminated+config.Split] {
		host, id := s.cells[unit], int32(unit)
		size := math.Abs(host.PeakUV)
		switch {
		case i < config.Merged:
			guest := c.newCell(random, host.Channel, Range{0.7 * size, 1.3 * size}, negative)
			guest.RateHz = host.RateHz * uniform(random, 0.6, 1)
			s.add(guest, id, host.Channel)
			s.Merged = append(s.Merged, id)
		case i < config.Merged+config.Contaminated:
			guest := c.newCell(random, host.Channel, Range{0.5 * size, 0.7 * size}, negative)
			guest.RateHz = host.RateHz / 3
			s.add(guest, id, host.Channel)
			s.Contaminated = append(s.Contaminated, id)
		default:
			s.sources[unit].units[1] = int32(neurons + len(s.Split))
			s.Split = append(s.Split, s.sources[unit].units)
		}
	}
	s.setRates(config.Spikes)
	return s
}

func (s *Sorting) add(n *cell, unit int32, site int) {
	space := s.Space
	from := source{
		units: [2]int32{unit, unit}, site: site, shiftUM: math.Inf(1),
		first: space.WindowAround(site, space.Window), wide: space.WindowAround(site, space.WideWindow),
	}
	currents := n.sampled(space)
	from.peak = currents[space.Before]
	for i, shape := range space.Shapes {
		for k, current := range currents[i%space.Length] {
			from.components[i/space.Length][k] += shape * current / float32(shapeNorm*shapeNorm*s.config.NoiseUV)
		}
	}
	s.cells, s.sources = append(s.cells, n), append(s.sources, from)
}

// setRates scales the firing rates to give the wanted number of spikes, if there is one.
func (s *Sorting) setRates(wanted int) {
	unitHz := map[int32]float64{}
	for i, n := range s.cells {
		s.totalHz += n.RateHz
		unitHz[s.sources[i].units[0]] += n.RateHz
	}
	scale := cmp.Or(float64(wanted)/s.config.Seconds/s.totalHz, 1)
	s.totalHz *= scale
	for i, n := range s.cells {
		n.RateHz *= scale
		from := &s.sources[i]
		perUnit := unitHz[from.units[0]] * scale * s.config.Seconds
		if from.units[0] != from.units[1] {
			perUnit /= 2
		}
		from.waveformEvery = max(int(perUnit/waveformsPerUnit+0.5), 1)
	}
}

// Emit hands over the sorting in consecutive parts, which are valid only during the call.
func (s *Sorting) Emit(emit func(part *spikes.Set) error) error {
	e := emitter{Sorting: s, live: slices.Clone(s.sources), random: s.config.random(streamFeatures), part: spikes.Set{Space: s.Space}}
	e.noise = make([]float32, gaussians+s.Space.WideWindow*spikes.Components)
	for i := range e.noise {
		e.noise[i] = float32(e.random.NormFloat64())
	}
	trains := s.config.newTrains(s.cells)
	partSamples := int64(math.Ceil(partSpikes / s.totalHz * s.Space.SampleRate))
	for first := int64(0); first < s.Space.Samples; first += partSamples {
		span := spikes.Span{First: first, End: min(first+partSamples, s.Space.Samples)}
		e.fill(span, s.config.fire(trains, span.End))
		if err := emit(&e.part); err != nil {
			return err
		}
	}
	return nil
}

type emitter struct {
	*Sorting
	live   []source
	random *rand.Rand
	noise  []float32
	part   spikes.Set
}

func (e *emitter) fill(span spikes.Span, events []event) {
	part, size := &e.part, e.Space.Window*spikes.FeatureComponents
	part.Spans, part.Spikes = []spikes.Span{span}, part.Spikes[:0]
	part.Waveforms, part.WideFeatures = part.Waveforms[:0], part.WideFeatures[:0]
	part.Features = slices.Grow(part.Features[:0], len(events)*size)[:len(events)*size]
	for i, spike := range events {
		n, from := e.cells[spike.cell], &e.live[spike.cell]
		if shift := e.motion.shiftUM(spike.time, n.Y); math.Abs(shift-from.shiftUM) > 0.3 {
			e.move(n, from, shift)
		}
		draw := e.random.Uint64()
		noise, blur := e.noise[draw%gaussians:], e.noise[draw>>20%gaussians:]
		spreadUM := 250 / max(from.peakUV, -from.peakUV, 20)
		part.Spikes = append(part.Spikes, spikes.Spike{
			Time: spike.time, Unit: from.units[draw>>63], Amplitude: from.peakUV*spike.scale + 4*blur[0],
			X: float32(n.X) + spreadUM*blur[1], Y: float32(n.Y+from.shiftUM) + spreadUM*blur[2],
			Step: from.step, FirstSite: uint16(from.first), Site: uint16(from.site),
		})
		observe(part.Features[i*size:], from.narrow, noise, spike.scale, from.step)
		if from.seen++; from.seen%from.waveformEvery == 0 {
			at := len(part.WideFeatures)
			part.WideFeatures = append(part.WideFeatures, make([]int8, len(from.template))...)
			observe(part.WideFeatures[at:], from.template, blur, spike.scale, from.step)
			part.Waveforms = append(part.Waveforms, spikes.Waveform{Spike: int64(i), Step: from.step, FirstSite: int32(from.wide)})
		}
	}
}

// observe stores scale × template + noise in counts of step. Sites of other shanks, marked NaN, stay 0.
func observe(counts []int8, template, noise []float32, scale, step float32) {
	counts, noise = counts[:len(template)], noise[:len(template)]
	perStep := 1 / step
	for i, value := range template {
		if math.IsNaN(float64(value)) {
			counts[i] = 0
			continue
		}
		counts[i] = int8(min(max(int32((scale*value+noise[i])*perStep+128.5)-128, -127), 127))
	}
}

// move works out how a cell looks at a new shift.
func (e *emitter) move(n *cell, from *source, shiftUM float64) {
	main := &e.sites[from.site]
	look := func(features []float32, first, sites, components int) []float32 {
		for i := first; i < first+sites; i++ {
			weights := n.weights(&e.sites[i], shiftUM)
			for p := range components {
				value := float32(math.NaN())
				if e.sites[i].Shank == main.Shank {
					value = weights.dot(&from.components[p])
					from.step = max(from.step, (1.2*max(value, -value)+4)/127)
				}
				features = append(features, value)
			}
		}
		return features
	}
	from.shiftUM, from.step = shiftUM, 0
	from.template = look(from.template[:0], from.wide, e.Space.WideWindow, spikes.Components)
	from.narrow = look(from.narrow[:0], from.first, e.Space.Window, spikes.FeatureComponents)
	weights := n.weights(main, shiftUM)
	from.peakUV = weights.dot(&from.peak)
}
