package sorting

import (
	"context"

	"winnow/compute"
	"winnow/recording"
	"winnow/sorting/preprocess"
	"winnow/sorting/spikes"
)

// Preview gives provisional units from a stretch in the middle of the recording, in a time that
// does not grow with its length. One stretch drifts less than scattered ones would.
func Preview(ctx context.Context, device compute.Device, rec recording.Recording, options Options) (*spikes.Set, error) {
	// Channel-seconds that a GPU, or one core, sorts in a moment.
	const gpuWork, coreWork, minSeconds, maxSeconds = 12000, 2500, 5, 40
	info := rec.Info()
	span, err := options.span(info)
	if err != nil {
		return nil, err
	}
	work := float64(coreWork * min(device.Info().Streams, 4))
	if device.Info().GPU {
		work = gpuWork
	}
	seconds := min(max(work/float64(len(info.Channels)), minSeconds), maxSeconds, float64(span.End-span.First)/info.SampleRate)
	quiet := Options{Settings: options.Settings}
	quiet.StartSeconds, quiet.DurationSeconds, quiet.NoDrift = max(float64(span.First+span.End)/2/info.SampleRate-seconds/2, 0), seconds, true
	s := New(device, rec, quiet)
	defer s.Close()
	model, err := s.survey(ctx)
	if err != nil {
		return nil, err
	}
	set := &spikes.Set{Space: model.Space}
	if model.plan == nil {
		set.Spans = []spikes.Span{model.span}
		return set, nil
	}
	l, err := s.newLearner(model)
	if err != nil {
		return nil, err
	}
	if err := l.seed(ctx); err != nil {
		return nil, err
	}
	return set, s.Match(ctx, model, 0, func(part *spikes.Set) error {
		set.Append(part)
		return nil
	})
}

// Traces gives n band-passed, referenced samples in µV from first on, as channels × n. It needs no model.
func Traces(rec recording.Recording, first int64, n int) ([]float32, error) {
	return preprocess.Traces(rec, first, n)
}
