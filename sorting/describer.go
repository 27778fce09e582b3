package sorting

import (
	"winnow/compute"
	"winnow/compute/simd"
	"winnow/sorting/numeric"
	"winnow/sorting/pursuit"
	"winnow/sorting/spikes"
	"winnow/sorting/template"
)

const waveformsPerUnit = 150

// describer turns fits into spikes with their features.
type describer struct {
	model *Model
	units []unitReading
}

// unitReading is how one unit's spikes are described.
type unitReading struct {
	site  int       // of its largest extremum in µV
	peak  []float32 // WideWindow × Components: its inner product with a waveform is that extremum
	share float32   // of its spikes whose waveforms are kept
}

func newDescriber(model *Model, samples float64) *describer {
	space, d := model.Space, &describer{model, make([]unitReading, model.Units())}
	numeric.Parallel(len(d.units), func(unit int) {
		t, waveform := &model.templates[unit], make([]float32, space.WideWindow*spikes.Components)
		t.At(waveform, &model.curves, 0)
		microvolts, largest := space.Microvolts(waveform, t.First, spikes.Components), 0
		for i, value := range microvolts {
			if numeric.Abs(value) > numeric.Abs(microvolts[largest]) {
				largest = i
			}
		}
		site, sample := t.First+largest/space.Length, largest%space.Length
		for f := range waveform {
			waveform[f] = space.Unwhiten[site*len(space.Sites)+t.First+f/spikes.Components] * space.Shapes[f%spikes.Components*space.Length+sample]
		}
		d.units[unit] = unitReading{site, waveform, waveformsPerUnit / (t.RateHz * float32(samples/space.SampleRate))}
	})
	return d
}

// describe takes fits by time, from the worker's residual.
func (d *describer) describe(w *pursuit.Worker, fits []compute.Fit) (*spikes.Set, error) {
	space := d.model.Space
	part := &spikes.Set{Space: space, Spans: []spikes.Span{w.Batch}, Spikes: make([]spikes.Spike, len(fits))}
	requests := make([]compute.Request, len(fits))
	var wideRequests []compute.Request
	for i, fit := range fits {
		site := d.model.templates[fit.Unit].Site
		requests[i] = w.Request(fit, site, space.Window)
		if drawn(0, w.Time(fit.Tick), fit.Unit, d.units[fit.Unit].share) {
			request := w.Request(fit, site, space.WideWindow)
			wideRequests, part.Waveforms = append(wideRequests, request), append(part.Waveforms, spikes.Waveform{Spike: int64(i), FirstSite: request.First})
		}
	}
	features, err := w.Features(requests, space.Window, spikes.FeatureComponents)
	if err != nil {
		return nil, err
	}
	wide, err := w.Features(wideRequests, space.WideWindow, spikes.Components)
	if err != nil {
		return nil, err
	}
	part.Features, part.WideFeatures = features.Counts, wide.Counts
	for i, step := range wide.Steps {
		part.Waveforms[i].Step = step
	}
	values := make([]float32, features.Size)
	for i, fit := range fits {
		unit, spike := &d.units[fit.Unit], &part.Spikes[i]
		*spike = spikes.Spike{
			Time: w.Time(fit.Tick), Unit: fit.Unit, Amplitude: fit.Scale * simd.Dot(unit.peak, w.Template(fit.Unit)),
			Step: features.Steps[i], FirstSite: uint16(requests[i].First), Site: uint16(unit.site),
		}
		features.Widen(values, i)
		spike.X, spike.Y, _ = template.Locate(space, values, int(spike.FirstSite), spikes.FeatureComponents)
	}
	return part, nil
}
