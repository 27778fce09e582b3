package pursuit

import (
	"errors"
	"slices"

	"winnow/compute"
	"winnow/compute/simd"
	"winnow/sorting/numeric"
	"winnow/sorting/preprocess"
	"winnow/sorting/spikes"
)

// Worker is one stream with a batch loaded. Times in events and requests are the signal's, and
// count from the recording's sample Origin.
type Worker struct {
	Batch  spikes.Span
	Origin int64

	runner      *Runner
	arena       *compute.Arena
	stream      compute.Stream
	conditioner *preprocess.Conditioner
	samples     int           // loaded, margins included
	usable      []spikes.Span // the segment, less what was blanked
	templates   compute.Templates
	moving      *Bank // set if templates are evaluated anew for each batch
	events      compute.Events
	collect     compute.Collect
	features    compute.Features
	// The events as the device lists them, their ticks over their places there, and they by time.
	listed []compute.Event
	order  []uint64
	found  []compute.Event
}

func newWorker(r *Runner) (*Worker, error) {
	w := &Worker{runner: r, arena: compute.NewArena(r.device), stream: r.device.NewStream()}
	samples := r.batch + 2*r.margin
	w.conditioner = preprocess.NewConditioner(w.arena, w.stream, r.recording, r.plan, samples)
	w.events.Columns = (len(r.Space.Sites) + compute.CellSites - 1) / compute.CellSites
	cells := samples / compute.CellSamples * w.events.Columns
	w.events.Counts, w.events.Slots = compute.Local[int32](w.arena, cells), compute.Local[compute.Event](w.arena, cells*compute.CellEvents)
	w.collect = compute.Collect{List: compute.Shared[compute.Event](w.arena, 2*cells), Count: compute.Shared[int32](w.arena, 1)}
	w.features = compute.Features{
		Geometry: &r.tables.geometry, Residual: w.conditioner.Signal,
		Requests: compute.Shared[compute.Request](w.arena, cells), Steps: compute.Shared[float32](w.arena, cells),
		Counts: compute.Shared[int8](w.arena, cells*r.Space.WideWindow*spikes.Components),
	}
	if err := errors.Join(w.arena.Err(), w.stream.Wait()); err != nil {
		w.close()
		return nil, err
	}
	return w, nil
}

func (w *Worker) close() {
	w.stream.Close()
	w.arena.Free()
}

func (w *Worker) load(batch spikes.Span) error {
	r := w.runner
	step := r.clock.step
	w.Batch, w.Origin = batch, batch.First-int64(r.margin*step)
	w.samples = numeric.RoundUp(int(batch.End-batch.First), compute.CellSamples*step)/step + 2*r.margin
	w.events.Rows = w.samples / compute.CellSamples
	segment := preprocess.Segment(r.recording.Info(), batch.First)
	blanked, err := w.condition(segment)
	if err != nil {
		return err
	}
	w.usable = append(w.usable[:0], segment)
	for _, span := range blanked {
		w.usable[len(w.usable)-1].End = min(span.First, segment.End)
		w.usable = append(w.usable, spikes.Span{First: max(span.End, segment.First), End: segment.End})
	}
	if w.moving != nil {
		w.moving.evaluate(w.templates.Values.Host(), r.Space, (batch.First+batch.End)/2)
		w.templates.Values.Push(w.stream, w.templates.Values.Len())
	}
	return nil
}

// Template is a unit's waveform in this batch, WideWindow × spikes.Components.
func (w *Worker) Template(unit int32) []float32 {
	size := w.runner.Space.WideWindow * spikes.Components
	return w.templates.Values.Host()[int(unit)*size:][:size]
}

// Prior is a unit's place and prior.
func (w *Worker) Prior(unit int32) compute.Unit { return w.templates.Units.Host()[unit] }

// Candidates lists the units that are tried at a site.
func (w *Worker) Candidates(site int) []int32 {
	starts := w.templates.CandidateStarts.Host()
	return w.templates.Candidates.Host()[starts[site]:starts[site+1]]
}

// Time is the sample of the recording that is nearest to a tick of this batch.
func (w *Worker) Time(tick int32) int64 {
	return w.Origin + int64((tick*int32(w.runner.clock.step)+compute.Ticks/2)/compute.Ticks)
}

// Tick is the tick of a sample of the recording.
func (w *Worker) Tick(time int64) int32 {
	return int32(time-w.Origin) * compute.Ticks / int32(w.runner.clock.step)
}

// Owns tells whether a tick lies in the batch proper, outside its margins.
func (w *Worker) Owns(tick int32) bool {
	return w.Time(tick) >= w.Batch.First && w.Time(tick) < w.Batch.End
}

// findPeaks queues the detection of peaks in the residual.
func (w *Worker) findPeaks(reset bool) {
	t, c, spare := w.runner.tables, w.runner.clock, w.conditioner.Spare
	// A fit wanders from its event, and a waveform's window must stay inside the batch.
	const room = compute.MaxWander + 1
	shadow := min(c.samples(shadowSeconds), compute.CellSamples)
	w.stream.Run(compute.Search{
		Filter: compute.Filter{In: w.conditioner.Signal, Out: spare[0], Rows: t.geometry.Sites, Phases: 1, Samples: w.samples, Taps: t.detector, Length: t.detector.Len(), Square: true},
		Mix:    compute.Mix{In: spare[0], Out: spare[1], Samples: w.samples, Band: t.pool},
		Peaks: compute.Peaks{
			Geometry: &t.geometry, Energy: spare[1], Lead: t.lead, Events: w.events, Reset: reset,
			First: max(c.before+room, t.lead+shadow, compute.CellSamples), End: w.samples - (c.length - c.before) - room,
			Near: min(max(c.samples(nearSeconds), 1), shadow), Shadow: shadow,
		},
	})
}

// Detect gives the batch's peaks by time, margins included. They are valid until the worker's next call.
func (w *Worker) Detect() ([]compute.Event, error) {
	w.findPeaks(true)
	return w.collectEvents()
}

// Schedule is how hard to pursue.
type Schedule struct {
	// Rounds holds, for each search for peaks, the rounds of fitting that follow it.
	Rounds []int
	// Exclusion is as in compute.Score.
	Exclusion float32
}

// Pursue fits templates, leaving the residual loaded, and gives the events as Detect does.
// Those without a unit are the peaks of the last search that no template explains.
func (w *Worker) Pursue(schedule Schedule) ([]compute.Event, error) {
	g, residual := &w.runner.tables.geometry, w.conditioner.Signal
	for search, rounds := range schedule.Rounds {
		w.findPeaks(search == 0)
		for range rounds {
			w.stream.Run(compute.Score{Geometry: g, Templates: w.templates, Residual: residual, Events: w.events, Exclusion: schedule.Exclusion})
			w.stream.Run(compute.Select{Geometry: g, Events: w.events})
			w.stream.Run(compute.Subtract{Geometry: g, Templates: w.templates, Residual: residual, Events: w.events})
		}
	}
	return w.collectEvents()
}

// collectEvents leaves out what lies in artifacts or beyond the segment. An unfitted event's
// Fit.Tick is set to its peak's.
func (w *Worker) collectEvents() ([]compute.Event, error) {
	w.listed, w.order, w.found, w.collect.Events = w.listed[:0], w.order[:0], w.found[:0], w.events
	list := w.collect.List
	for w.collect.Skip = 0; ; w.collect.Skip += list.Len() {
		w.stream.Run(w.collect)
		w.collect.Count.Pull(w.stream, 1)
		list.Pull(w.stream, list.Len())
		if err := w.stream.Wait(); err != nil {
			return nil, err
		}
		left := int(w.collect.Count.Host()[0]) - w.collect.Skip
		for _, event := range list.Host()[:min(left, list.Len())] {
			if event.Fit.Unit == compute.NoUnit {
				event.Fit.Tick = event.Tick
			}
			sample := w.Time(event.Fit.Tick)
			if slices.ContainsFunc(w.usable, func(span spikes.Span) bool { return sample >= span.First && sample < span.End }) {
				w.order = append(w.order, uint64(event.Fit.Tick)<<32|uint64(len(w.listed)))
				w.listed = append(w.listed, event)
			}
		}
		if left <= list.Len() {
			break
		}
	}
	slices.Sort(w.order)
	for _, key := range w.order {
		w.found = append(w.found, w.listed[uint32(key)])
	}
	return w.found, nil
}

// Request asks for the features of a fit, on the window of that width around a site.
func (w *Worker) Request(fit compute.Fit, site, width int) compute.Request {
	group := w.runner.groups[site]
	return compute.Request{Fit: fit, First: int32(w.runner.firsts[width][site]), Group: group}
}

// Features is quantized features of several spikes.
type Features struct {
	Size   int    // values a spike
	Counts []int8 // spikes × Size
	Steps  []float32
}

// Of gives spike i's counts.
func (f *Features) Of(i int) []int8 { return f.Counts[i*f.Size:][:f.Size:f.Size] }

// Widen sets dst to spike i's features.
func (f *Features) Widen(dst []float32, i int) { simd.Widen(dst, f.Of(i), f.Steps[i]) }

// Features takes the requested features from the residual, into new memory.
func (w *Worker) Features(requests []compute.Request, sites, components int) (Features, error) {
	out := Features{Size: sites * components, Counts: make([]int8, 0, len(requests)*sites*components), Steps: make([]float32, 0, len(requests))}
	k, stride := w.features, compute.FeatureStride(sites, components)
	k.Templates, k.Sites, k.Components = w.templates, sites, components
	for piece := range slices.Chunk(requests, k.Requests.Len()) {
		k.Count = copy(k.Requests.Host(), piece)
		k.Requests.Push(w.stream, k.Count)
		w.stream.Run(k)
		k.Counts.Pull(w.stream, k.Count*stride)
		k.Steps.Pull(w.stream, k.Count)
		if err := w.stream.Wait(); err != nil {
			return Features{}, err
		}
		for i := range piece {
			out.Counts = append(out.Counts, k.Counts.Host()[i*stride:][:out.Size]...)
		}
		out.Steps = append(out.Steps, k.Steps.Host()[:k.Count]...)
	}
	return out, w.stream.Wait()
}
