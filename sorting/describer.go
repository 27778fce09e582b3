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

// found is a spike on its way into a part.
type found struct {
	compute.Fit
	// pending is nil if the residual has the fit and its neighbours subtracted. Otherwise the
	// residual plus these (some of negative scale) is the spike alone.
	pending []compute.Fit
	counts  []int8 // its features, once taken
	step    float32
}

// describer turns fits into spikes with their features.
type describer struct {
	model   *Model
	retimer *template.Retimer
	units   []unitReading
}

// unitReading is how one unit's spikes are described.
type unitReading struct {
	site  int       // of its largest extremum in µV
	peak  []float32 // WideWindow × Components: its inner product with a waveform is that extremum
	share float32   // of its spikes whose waveforms are kept
}

func newDescriber(model *Model, retimer *template.Retimer, samples float64) *describer {
	space, d := model.Space, &describer{model, retimer, make([]unitReading, model.Units())}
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

// first is the start of the window of that width around a unit.
func (d *describer) first(w *pursuit.Worker, unit int32, width int) int {
	return int(w.Request(compute.Fit{}, d.model.templates[unit].Site, width).First)
}

// features takes the spikes' leading components on the windows of that width around their units.
func (d *describer) features(w *pursuit.Worker, list []*found, width, components int) (pursuit.Features, error) {
	requests := make([]compute.Request, len(list))
	for i, f := range list {
		if requests[i] = w.Request(f.Fit, d.model.templates[f.Unit].Site, width); f.pending != nil {
			requests[i].Fit.Unit = compute.NoUnit
		}
	}
	features, err := w.Features(requests, width, components)
	if err != nil {
		return features, err
	}
	values, added := make([]float32, features.Size), make([]float32, width*spikes.Components)
	for i, f := range list {
		if len(f.pending) == 0 {
			continue
		}
		request := &requests[i]
		clear(added)
		for _, fit := range f.pending {
			d.retimer.Add(added, int(request.First), w.Template(fit.Unit), d.model.templates[fit.Unit].First, fit.Scale, fit.Tick-f.Tick)
		}
		features.Widen(values, i)
		for site := max(request.Group.First-request.First, 0); site < min(request.Group.End-request.First, int32(width)); site++ {
			simd.AddScaled(values[int(site)*components:][:components], added[site*spikes.Components:], 1)
		}
		features.Steps[i] = simd.Quantize(features.Of(i), values)
	}
	return features, nil
}

// measure gives their features to the spikes that have none.
func (d *describer) measure(w *pursuit.Worker, list []found) error {
	var lacking []*found
	for i := range list {
		if list[i].counts == nil {
			lacking = append(lacking, &list[i])
		}
	}
	features, err := d.features(w, lacking, d.model.Space.Window, spikes.FeatureComponents)
	if err != nil {
		return err
	}
	for i, f := range lacking {
		f.counts, f.step = features.Of(i), features.Steps[i]
	}
	return nil
}

// compare sets values to a measured spike's features, then its template on the same sites, and gives
// their inner products.
func (d *describer) compare(w *pursuit.Worker, f *found, values []float32) (own, shared, templates float32) {
	const kept = spikes.FeatureComponents
	space, features, mean := d.model.Space, values[:len(f.counts)], values[len(f.counts):]
	simd.Widen(features, f.counts, f.step)
	waveform := w.Template(f.Unit)[(d.first(w, f.Unit, space.Window)-d.model.templates[f.Unit].First)*spikes.Components:]
	for site := range space.Window {
		*(*[kept]float32)(mean[site*kept:]) = [kept]float32(waveform[site*spikes.Components:])
	}
	return simd.Dot(features, features), simd.Dot(features, mean), simd.Dot(mean, mean)
}

// describe makes the batch's part of spikes that are in order of time.
func (d *describer) describe(w *pursuit.Worker, list []found) (*spikes.Set, error) {
	if err := d.measure(w, list); err != nil {
		return nil, err
	}
	space := d.model.Space
	size := space.Window * spikes.FeatureComponents
	values := make([]float32, 2*size)
	part := &spikes.Set{Space: space, Spans: []spikes.Span{w.Batch}, Spikes: make([]spikes.Spike, len(list)), Features: make([]int8, 0, len(list)*size)}
	var sampled []*found
	for i := range list {
		f, spike := &list[i], &part.Spikes[i]
		unit := &d.units[f.Unit]
		// The fit's own scale leans toward 1, which would hide how a faint unit's spikes vary.
		_, shared, energy := d.compare(w, f, values)
		*spike = spikes.Spike{
			Time: w.Time(f.Tick), Unit: f.Unit, Amplitude: shared / (energy + 1e-9) * simd.Dot(unit.peak, w.Template(f.Unit)),
			Step: f.step, FirstSite: uint16(d.first(w, f.Unit, space.Window)), Site: uint16(unit.site),
		}
		spike.X, spike.Y, _ = template.Locate(space, values[:size], int(spike.FirstSite), spikes.FeatureComponents)
		part.Features = append(part.Features, f.counts...)
		if drawn(0, spike.Time, f.Unit, unit.share) {
			sampled = append(sampled, f)
			part.Waveforms = append(part.Waveforms, spikes.Waveform{Spike: int64(i), FirstSite: int32(d.first(w, f.Unit, space.WideWindow))})
		}
	}
	wide, err := d.features(w, sampled, space.WideWindow, spikes.Components)
	for i, step := range wide.Steps {
		part.Waveforms[i].Step = step
	}
	part.WideFeatures = wide.Counts
	return part, err
}
