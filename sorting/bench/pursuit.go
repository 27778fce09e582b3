package bench

import (
	"fmt"
	"math"

	"winnow/compute"
	"winnow/compute/simd"
	"winnow/sorting/preprocess"
	"winnow/sorting/template"
)

// Ten seconds of a Neuropixels probe.
const (
	standardSites, standardSamples = 384, 300_000
	units, unitSites, unitSamples  = 600, 32, 64
	sampleRate, spikesPerSecond    = 30_000, 6000

	detectorTaps = 32
	poolReach    = 6  // sites to either side whose energy the detector adds
	unitReach    = 10 // sites to either side of its own at which a unit is tried
	margin       = 2 * compute.CellSamples
)

// scene is whitened noise with spikes in it, and the kernels that find and score them.
type scene struct {
	samples int
	planted []compute.Fit
	events  compute.Events
	kernels []compute.Kernel
}

// scoringPass detects peaks everywhere, and scores the nearby templates at those alone.
func scoringPass(r *rig) workload {
	s := newScene(r)
	const candidates = (2*unitReach + 1) * units / standardSites
	perSample := detectorTaps + 2*poolReach + 1
	perEvent := unitSites * (unitSamples*compute.Components + compute.Lags*compute.ScoredComponents*(compute.Components+candidates))
	return workload{
		shape: fmt.Sprintf("%d channels x %d samples, %d templates of %d x %d; detects and scores %d planted spikes a second",
			standardSites, s.samples*r.parts, units, unitSites, unitSamples, spikesPerSecond),
		bytes: 4 * standardSites * s.samples, flops: 2 * (standardSites*s.samples*perSample + len(s.planted)*perEvent),
		run: r.queue(s.kernels...),
	}
}

func newScene(r *rig) scene {
	s := scene{samples: max(r.size(standardSamples, 16), 4*margin)}
	stride, basis := s.samples+2*margin, hermiteFunctions()
	geometry, templates := newGeometry(r, basis), newTemplates(r)
	residual := r.noise(standardSites * stride)
	for range s.samples * spikesPerSecond / sampleRate {
		unit, sample := r.IntN(units), margin+r.IntN(s.samples-2*margin)
		s.planted = append(s.planted, compute.Fit{Unit: int32(unit), Tick: int32(sample * compute.Ticks), Scale: 1})
		simd.GemmAdd(unitSites, unitSamples, compute.Components, templates.values[unit*unitSites*compute.Components:], compute.Components,
			basis, unitSamples, residual[windowAround(siteOf(unit))*stride+sample-geometry.Before:], stride)
	}

	signal := compute.Signal{Buffer: compute.Upload(r.arena, r.stream, residual), Stride: stride}
	squares := compute.Signal{Buffer: compute.Local[float32](r.arena, len(residual)), Stride: stride}
	energy := compute.Signal{Buffer: compute.Local[float32](r.arena, len(residual)), Stride: stride}
	s.events.Rows, s.events.Columns = s.samples/compute.CellSamples, standardSites/compute.CellSites
	cells := s.events.Rows * s.events.Columns
	s.events.Counts, s.events.Slots = compute.Local[int32](r.arena, cells), compute.Local[compute.Event](r.arena, cells*compute.CellEvents)
	const threshold = 32 // noise passes it about as rarely as the sorter's detector
	pool := preprocess.NewBand(standardSites, standardSites,
		func(site int) (int, int) { return max(site-poolReach, 0), min(site+poolReach+1, standardSites) },
		func(site, other int) float32 { return bell(site-other, poolReach/2) / threshold })
	const lead = detectorTaps / 2
	s.kernels = []compute.Kernel{
		compute.Filter{
			Phases: 1, In: signal, Out: squares, Rows: standardSites, Samples: s.samples, Square: true,
			Taps: compute.Upload(r.arena, r.stream, basis[geometry.Before-lead:][:detectorTaps]), Length: detectorTaps,
		},
		compute.Mix{In: squares, Out: energy, Samples: s.samples, Band: pool.Upload(r.arena, r.stream)},
		compute.Peaks{Geometry: geometry, Energy: energy, Lead: lead, First: margin, End: s.samples - margin, Near: 4, Shadow: 27, Reset: true, Events: s.events},
		compute.Score{Geometry: geometry, Templates: templates.Templates, Residual: signal, Events: s.events, Exclusion: 1},
	}
	return s
}

func bell(x, deviation int) float32 {
	return float32(math.Exp(-float64(x*x) / float64(2*deviation*deviation)))
}

func siteOf(unit int) int       { return unit * standardSites / units }
func windowAround(site int) int { return min(max(site-unitSites/2, 0), standardSites-unitSites) }

// hermiteFunctions stand for the temporal components: orthonormal, smooth and ever more wavy.
func hermiteFunctions() []float32 {
	const width = 3.5 // samples
	basis := make([]float32, compute.Components*unitSamples)
	for t := range unitSamples {
		x := float64(t-unitSamples/2) / width
		previous, value := 0.0, math.Exp(-x*x/2)/math.Sqrt(width*math.SqrtPi)
		for n := range compute.Components {
			basis[n*unitSamples+t] = float32(value)
			previous, value = value, (math.Sqrt2*x*value-math.Sqrt(float64(n))*previous)/math.Sqrt(float64(n+1))
		}
	}
	return basis
}

// newGeometry leaves out the tables that only subtraction uses.
func newGeometry(r *rig, basis []float32) *compute.Geometry {
	const reach = 16
	var delayed, coupling []float32
	var windows []int32
	for tick := range compute.Ticks {
		delayed = append(delayed, template.Delay(basis, float64(tick)/compute.Ticks)...)
	}
	shifts := template.NewRetimer(basis, 30_000).Lags(0)
	for site := range standardSites {
		windows = append(windows, int32(windowAround(site)))
		for other := site - reach; other <= site+reach; other++ {
			if coupling = append(coupling, 0); other >= 0 && other < standardSites {
				coupling[len(coupling)-1] = bell(other-site, 4)
			}
		}
	}
	return &compute.Geometry{
		Sites: standardSites, Window: unitSites, WideWindow: unitSites, Length: unitSamples, Before: unitSamples / 2,
		LagTicks: compute.Ticks, Reach: reach,
		Windows: compute.Upload(r.arena, r.stream, windows), Basis: compute.Upload(r.arena, r.stream, delayed),
		Shifts: compute.Upload(r.arena, r.stream, shifts), SpaceCoupling: compute.Upload(r.arena, r.stream, coupling),
		TimeCoupling: compute.Local[float32](r.arena, compute.CellSamples),
	}
}

type bank struct {
	compute.Templates
	values []float32
}

func newTemplates(r *rig) bank {
	values, list := r.noise(units*unitSites*compute.Components), make([]compute.Unit, units)
	for unit := range list {
		first, peak := windowAround(siteOf(unit)), 6+10*r.Float32()
		list[unit] = compute.Unit{First: int32(first), Penalty: 25, MinScale: 0.5, MaxScale: 1.5, Stiffness: 25}
		for site := range unitSites {
			size := peak * bell(first+site-siteOf(unit), 3)
			components := values[(unit*unitSites+site)*compute.Components:][:compute.Components]
			for i := range components {
				components[i] *= size / float32(2+i*i)
			}
			components[0] = -size
		}
	}
	var candidates []int32
	starts := []int32{0}
	for site := range standardSites {
		for unit := range units {
			if offset := siteOf(unit) - site; max(offset, -offset) <= unitReach {
				candidates = append(candidates, int32(unit))
			}
		}
		starts = append(starts, int32(len(candidates)))
	}
	return bank{values: values, Templates: compute.Templates{
		Units: compute.Upload(r.arena, r.stream, list), Values: compute.Upload(r.arena, r.stream, values),
		Candidates: compute.Upload(r.arena, r.stream, candidates), CandidateStarts: compute.Upload(r.arena, r.stream, starts),
	}}
}
