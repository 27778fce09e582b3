package compute_test

import (
	"math"

	"winnow/compute"
)

// sceneSize is the shape of a random pursuit problem.
type sceneSize struct {
	sites, window, wide, length, before, reach int
	rows, candidates                           int
	crowding                                   float64 // mean events a cell
}

var sceneSizes = []sceneSize{
	{sites: 1, window: 1, wide: 1, length: 16, before: 5, reach: 0, rows: 6, candidates: 1, crowding: 3},
	{sites: 3, window: 3, wide: 3, length: 48, before: 16, reach: 2, rows: 8, candidates: 9, crowding: 9},
	{sites: 53, window: 21, wide: 43, length: 96, before: 32, reach: 19, rows: 7, candidates: 30, crowding: 2},
	{sites: 150, window: 32, wide: 64, length: 192, before: 70, reach: 32, rows: 7, candidates: 70, crowding: 1},
}

// scene is a random pursuit problem: on the device for the kernels, and on the host for the references.
type scene struct {
	rig
	sceneSize
	columns int

	geometry  compute.Geometry
	templates compute.Templates
	residual  compute.Signal

	signal                                []float64
	basis, shifts, values, space, nearing []float32
	windows, listed, starts, counts       []int32
	units                                 []compute.Unit
	slots                                 []compute.Event
}

const sceneLagTicks = 8

func newScene(r rig, size sceneSize) *scene {
	s := &scene{rig: r, sceneSize: size, columns: (size.sites + compute.CellSites - 1) / compute.CellSites}
	s.residual, s.signal = r.noise(s.sites, s.rows*compute.CellSamples+48)
	s.makeGeometry()
	s.makeTemplates()
	s.makeEvents()
	return s
}

func (r rig) scaled(n int, scale float64) []float32 {
	values := r.normals(n)
	for i := range values {
		values[i] *= float32(scale)
	}
	return values
}

func (s *scene) around(site, width int) int32 { return int32(min(max(site-width/2, 0), s.sites-width)) }

func (s *scene) makeGeometry() {
	const c = compute.Components
	s.basis = s.scaled(compute.Ticks*s.length*c, 1/math.Sqrt(float64(s.length)))
	s.shifts = s.scaled(c*compute.Lags*compute.ScoredComponents, 0.25)
	shapes := make([]float32, len(s.basis))
	for i, value := range s.basis {
		shapes[(i/c/s.length*c+i%c)*s.length+i/c%s.length] = value
	}
	for site := range s.sites {
		s.windows = append(s.windows, s.around(site, s.window))
		for offset := -s.reach; offset <= s.reach; offset++ {
			coupling := math.Exp(-float64(offset*offset) / (20 + 30*s.Float64())) // not symmetric
			if site+offset < 0 || site+offset >= s.sites {
				coupling = 0
			}
			s.space = append(s.space, float32(coupling))
		}
	}
	for apart := range compute.CellSamples {
		s.nearing = append(s.nearing, float32(math.Exp(-float64(apart)/20)))
	}
	s.geometry = compute.Geometry{
		Sites: s.sites, Window: s.window, WideWindow: s.wide, Length: s.length, Before: s.before, LagTicks: sceneLagTicks, Reach: s.reach,
		Windows: guard(s.rig, s.windows), Basis: guard(s.rig, s.basis), Shapes: guard(s.rig, shapes), Shifts: guard(s.rig, s.shifts),
		SpaceCoupling: guard(s.rig, s.space), TimeCoupling: exact(s.rig, s.nearing),
	}
}

func (s *scene) makeTemplates() {
	count := max(2*s.sites, 2*s.candidates)
	for id := range count {
		s.units = append(s.units, compute.Unit{
			First: s.around(id*s.sites/count, s.wide), Penalty: s.Float32(), MinScale: 0.2, MaxScale: 1.5, Stiffness: s.Float32(),
		})
	}
	s.values = s.scaled(count*s.wide*compute.Components, 1/math.Sqrt(float64(s.window)))
	s.starts = []int32{0}
	for site := range s.sites {
		first := min(max(site*count/s.sites-s.candidates/2, 0), count-s.candidates)
		for _, i := range s.Perm(s.candidates) {
			if site%11 != 10 { // some sites have none
				s.listed = append(s.listed, int32(first+i))
			}
		}
		s.starts = append(s.starts, int32(len(s.listed)))
	}
	s.templates = compute.Templates{
		Units: guard(s.rig, s.units), Values: guard(s.rig, s.values), Candidates: guard(s.rig, s.listed), CandidateStarts: guard(s.rig, s.starts),
	}
}

func (s *scene) candidatesAt(site int32) []int32 { return s.listed[s.starts[site]:s.starts[site+1]] }

func (s *scene) randomFit(e *compute.Event) compute.Fit {
	const wander = compute.MaxWander * compute.Ticks
	candidates := s.candidatesAt(e.Site)
	if len(candidates) == 0 || s.IntN(3) == 0 {
		return compute.Fit{Unit: compute.NoUnit}
	}
	return compute.Fit{
		Unit: candidates[s.IntN(len(candidates))], Tick: e.Sample*compute.Ticks + s.Int32N(2*wander+1) - wander,
		Scale: 0.5 + s.Float32(), Gain: s.Float32(),
	}
}

// makeEvents scatters events in every state, wherever their waveforms fit in the signal.
func (s *scene) makeEvents() {
	s.counts, s.slots = make([]int32, s.rows*s.columns), make([]compute.Event, s.rows*s.columns*compute.CellEvents)
	first := s.before + compute.MaxWander
	end := min(s.rows*compute.CellSamples, s.residual.Stride-s.length+s.before-compute.MaxWander)
	for range int(s.crowding * float64(len(s.counts))) {
		e := compute.Event{Sample: int32(first + s.IntN(end-first)), Site: int32(s.IntN(s.sites)), Strength: 1 + s.Float32()}
		e.Tick, e.Stale, e.Accepted = e.Sample*compute.Ticks+s.Int32N(17)-8, min(s.Int32N(4), 1), s.Int32N(2)
		e.Fit, e.Other, e.Improvement = s.randomFit(&e), s.randomFit(&e), float32(s.IntN(6)*s.IntN(6))
		if cell := int(e.Sample)/compute.CellSamples*s.columns + int(e.Site)/compute.CellSites; s.counts[cell] < compute.CellEvents {
			s.slots[cell*compute.CellEvents+int(s.counts[cell])] = e
			s.counts[cell]++
		}
	}
}

// events uploads the events as they are now.
func (s *scene) events() compute.Events {
	return compute.Events{Rows: s.rows, Columns: s.columns, Counts: guard(s.rig, s.counts), Slots: guard(s.rig, s.slots)}
}

func (s *scene) each(yield func(slot int, e *compute.Event) bool) {
	for slot := range s.slots {
		if slot%compute.CellEvents < int(s.counts[slot/compute.CellEvents]) && !yield(slot, &s.slots[slot]) {
			return
		}
	}
}

func (s *scene) spaceCoupling(site, offset int) float32 {
	if max(offset, -offset) > s.reach {
		return 0
	}
	return s.space[site*(2*s.reach+1)+offset+s.reach]
}

func (s *scene) coupling(own, other *compute.Event) float64 {
	apart := max(own.Sample-other.Sample, other.Sample-own.Sample)
	if own == other || apart >= compute.CellSamples {
		return 0
	}
	return float64(s.nearing[apart]) * float64(s.spaceCoupling(int(own.Site), int(other.Site-own.Site)))
}

func (s *scene) template(unit int32, site, component int) float64 {
	if unit == compute.NoUnit {
		return 0
	}
	if site -= int(s.units[unit].First); site < 0 || site >= s.wide {
		return 0
	}
	return float64(s.values[(int(unit)*s.wide+site)*compute.Components+component])
}

// shape is a component at the t-th sample of a fit's waveform.
func (s *scene) shape(fit compute.Fit, t, component int) float64 {
	return float64(s.basis[(int(fit.Tick)%compute.Ticks*s.length+t)*compute.Components+component])
}

// waveform is the part of a site's signal that a fit covers.
func (s *scene) waveform(fit compute.Fit, site int) []float64 {
	return s.signal[site*s.residual.Stride+int(fit.Tick)/compute.Ticks-s.before:][:s.length]
}

// feature is one component of the residual at a fit, with the fit put back.
func (s *scene) feature(fit compute.Fit, site, component int) float64 {
	sum := float64(fit.Scale) * s.template(fit.Unit, site, component)
	for t, x := range s.waveform(fit, site) {
		sum += x * s.shape(fit, t, component)
	}
	return sum
}

// expectEvents compares the device's events with the scene's, numbers within a tolerance.
func (s *scene) expectEvents(events compute.Events, tolerance float64) {
	s.Helper()
	counts, slots := fetch(s.rig, events.Counts), fetch(s.rig, events.Slots)
	for cell, want := range s.counts {
		if counts[cell] != want {
			s.Fatalf("cell %d has %d events, want %d", cell, counts[cell], want)
		}
	}
	for slot, want := range s.each {
		got := slots[slot]
		for _, pair := range [][2]*float32{
			{&got.Improvement, &want.Improvement}, {&got.Fit.Gain, &want.Fit.Gain},
			{&got.Other.Gain, &want.Other.Gain}, {&got.Other.Scale, &want.Other.Scale},
		} {
			if within(*pair[0], float64(*pair[1]), tolerance) {
				*pair[0] = *pair[1]
			}
		}
		if got != *want {
			s.Fatalf("slot %d:\n got %+v\nwant %+v", slot, got, *want)
		}
	}
}
