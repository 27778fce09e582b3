package sorting

import (
	"context"
	"slices"

	"winnow/compute"
	"winnow/sorting/pursuit"
	"winnow/sorting/spikes"
)

const (
	// doubleSeconds: two spikes of one unit this close are one spike.
	doubleSeconds = 0.0004
	// edgeSamples is how far two batches may disagree on the time of a spike at their border.
	edgeSamples = 2
)

var finalSchedule = pursuit.Schedule{Rounds: []int{3, 2, 2}, Exclusion: 1}

// Match finds every spike of the model's units, and emits them in consecutive parts. It starts
// at from: 0, or the end of a part emitted earlier, to go on to the same result.
func (s *Sorter) Match(ctx context.Context, model *Model, from int64, emit func(part *spikes.Set) error) error {
	from = max(from, model.span.First)
	stage := s.begin(StageMatch, model.Units())
	if model.Units() == 0 && from < model.span.End {
		if err := emit(&spikes.Set{Space: model.Space, Spans: []spikes.Span{{First: from, End: model.span.End}}}); err != nil {
			return err
		}
	} else if from < model.span.End {
		if err := s.prepare(model); err != nil {
			return err
		}
		runner := s.runner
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
	describer, double := newDescriber(model, runner.Retimer, samples), int64(doubleSeconds*model.Space.SampleRate)
	around := int64(model.Space.Before)
	var tail []spikes.Spike // the end of the last part
	return pursuit.Each(ctx, runner, model.bank(), batches, func(w *pursuit.Worker) (*spikes.Set, error) {
		events, err := w.Pursue(finalSchedule)
		if err != nil {
			return nil, err
		}
		var list []found
		for i, event := range events {
			// Further out, a search around a spike would leave what is loaded.
			near := event.Fit.Tick > w.Tick(w.Batch.First-around) && event.Fit.Tick < w.Tick(w.Batch.End+around)
			if near && event.Fit.Unit != compute.NoUnit && !isRemnant(runner.Coupling, events, i) {
				list = append(list, found{Fit: event.Fit})
			}
		}
		if list, err = describer.resolve(w, list); err != nil {
			return nil, err
		}
		kept := list[:0]
		for _, f := range list {
			time := w.Time(f.Tick)
			skip := time < w.Batch.First-edgeSamples || time >= w.Batch.End || model.templates[f.Unit].Satellite
			for j := len(kept) - 1; j >= 0 && time-w.Time(kept[j].Tick) <= double; j-- {
				skip = skip || kept[j].Unit == f.Unit
			}
			if !skip {
				kept = append(kept, f)
			}
		}
		return describer.describe(w, kept)
	}, func(_ int, part *spikes.Set) error {
		span := part.Spans[0]
		taken := func(spike spikes.Spike) bool {
			return spike.Time < span.First+double && slices.ContainsFunc(tail, func(s spikes.Spike) bool { return s.Unit == spike.Unit && spike.Time-s.Time <= double })
		}
		if slices.ContainsFunc(part.Spikes, taken) {
			part = part.Select(func(spike *spikes.Spike) bool { return !taken(*spike) })
		}
		for i := 0; i < len(part.Spikes) && part.Spikes[i].Time < span.First; i++ {
			part.Spikes[i].Time = span.First
		}
		tail = tail[:0]
		for i := len(part.Spikes) - 1; i >= 0 && part.Spikes[i].Time >= span.End-2*double; i-- {
			tail = append(tail, part.Spikes[i])
		}
		return emit(part)
	})
}
