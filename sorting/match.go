package sorting

import (
	"context"
	"slices"

	"winnow/compute"
	"winnow/compute/simd"
	"winnow/recording"
	"winnow/sorting/numeric"
	"winnow/sorting/pursuit"
	"winnow/sorting/spikes"
	"winnow/sorting/template"
)

const (
	waveformsPerUnit = 150
	// doubleSeconds: two spikes of one unit this close are one spike.
	doubleSeconds = 0.0004
	// edgeSamples is how far two batches may disagree on the time of a spike at their border.
	edgeSamples = 2
)

var finalSchedule = pursuit.Schedule{Rounds: []int{3, 3, 3}, Exclusion: 1}

// Match finds every spike of the model's units, and emits them in consecutive parts. It starts
// at from: 0, or the end of a part emitted earlier, to go on to the same result.
func Match(ctx context.Context, device compute.Device, rec recording.Recording, model *Model, from int64, options Options, emit func(part *spikes.Set) error) error {
	from = max(from, model.span.First)
	stage := options.begin(StageMatch, model.Units())
	if model.Units() == 0 && from < model.span.End {
		if err := emit(&spikes.Set{Space: model.Space, Spans: []spikes.Span{{First: from, End: model.span.End}}}); err != nil {
			return err
		}
	} else if from < model.span.End {
		runner, err := pursuit.NewRunner(device, rec, model.plan, model.Space)
		if err != nil {
			return err
		}
		defer runner.Close()
		// The batch before from is matched again, for the spikes that it took from the border.
		var before []spikes.Span
		if done := runner.Batches(spikes.Span{First: model.span.First, End: from}); len(done) > 0 {
			before = done[len(done)-1:]
		}
		batches := append(before, runner.Batches(spikes.Span{First: from, End: model.span.End})...)
		if err := match(ctx, runner, model, batches, totalSamples([]spikes.Span{model.span}), func(part *spikes.Set) error {
			if part.Spans[0].End <= from {
				return nil
			}
			stage.reach(float64(part.Spans[0].End-model.span.First) / float64(model.span.End-model.span.First))
			return emit(part)
		}); err != nil {
			return err
		}
	}
	stage.end()
	return nil
}

// match emits a part for each batch. samples is the length of everything that will be matched.
func match(ctx context.Context, runner *pursuit.Runner, model *Model, batches []spikes.Span, samples float64, emit func(*spikes.Set) error) error {
	describer, double := newDescriber(model, samples), int64(doubleSeconds*model.Space.SampleRate)
	var tail []spikes.Spike // the end of the last part
	return pursuit.Each(ctx, runner, model.bank(), batches, func(w *pursuit.Worker) (*spikes.Set, error) {
		events, err := w.Pursue(finalSchedule)
		if err != nil {
			return nil, err
		}
		var fits []compute.Fit
		for i, event := range events {
			time := w.Time(event.Fit.Tick)
			if event.Fit.Unit == compute.NoUnit || time < w.Batch.First-edgeSamples || time >= w.Batch.End || isRemnant(runner.Coupling, events, i) {
				continue
			}
			repeats := false
			for j := len(fits) - 1; j >= 0 && time-w.Time(fits[j].Tick) <= double; j-- {
				repeats = repeats || fits[j].Unit == event.Fit.Unit
			}
			if !repeats {
				fits = append(fits, event.Fit)
			}
		}
		return describer.describe(w, fits)
	}, func(_ int, part *spikes.Set) error {
		span := part.Spans[0]
		for i := 0; i < len(part.Spikes) && part.Spikes[i].Time < span.First+double; i++ {
			spike := &part.Spikes[i]
			if slices.ContainsFunc(tail, func(s spikes.Spike) bool { return s.Unit == spike.Unit && spike.Time-s.Time <= double }) {
				removeSpike(part, i)
				i--
			} else {
				spike.Time = max(spike.Time, span.First)
			}
		}
		tail = tail[:0]
		for i := len(part.Spikes) - 1; i >= 0 && part.Spikes[i].Time >= span.End-2*double; i-- {
			tail = append(tail, part.Spikes[i])
		}
		return emit(part)
	})
}

func removeSpike(part *spikes.Set, i int) {
	size, wide := part.Space.Window*spikes.FeatureComponents, part.Space.WideWindow*spikes.Components
	part.Spikes, part.Features = slices.Delete(part.Spikes, i, i+1), slices.Delete(part.Features, i*size, (i+1)*size)
	for j := len(part.Waveforms) - 1; j >= 0 && part.Waveforms[j].Spike >= int64(i); j-- {
		if part.Waveforms[j].Spike--; part.Waveforms[j].Spike < int64(i) {
			part.Waveforms, part.WideFeatures = slices.Delete(part.Waveforms, j, j+1), slices.Delete(part.WideFeatures, j*wide, (j+1)*wide)
		}
	}
}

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
