package sorting

import (
	"context"
	"fmt"

	"winnow/compute"
	"winnow/recording"
	"winnow/sorting/preprocess"
	"winnow/sorting/pursuit"
	"winnow/sorting/spikes"
	"winnow/sorting/template"
)

// Limits on what can be sorted.
const (
	minRateHz, maxRateHz = 8000, 60000
	maxChannels          = 4096
)

// Sorter sorts one recording on one device. It holds the device's buffers from Learn to Match.
type Sorter struct {
	device    compute.Device
	recording recording.Recording
	options   Options
	runner    *pursuit.Runner
}

// New makes a sorter, to be closed when done.
func New(device compute.Device, rec recording.Recording, options Options) *Sorter {
	return &Sorter{device: device, recording: rec, options: options}
}

// Close frees the device's buffers.
func (s *Sorter) Close() {
	if s.runner != nil {
		s.runner.Close()
		s.runner = nil
	}
}

// prepare makes the runner, for a model that has a plan.
func (s *Sorter) prepare(model *Model) (err error) {
	if s.runner == nil {
		s.runner, err = pursuit.NewRunner(s.device, s.recording, model.plan, model.Space)
	}
	return err
}

// survey gives a model with no units yet.
func (s *Sorter) survey(ctx context.Context) (*Model, error) {
	options := &s.options
	span, err := options.span(s.recording.Info())
	if err != nil {
		return nil, err
	}
	stage := s.begin(StageSurvey, 0)
	plan, space, err := preprocess.Survey(ctx, s.recording, span, preprocess.ChannelChoice{Keep: options.KeepChannels, Exclude: options.ExcludeChannels})
	if err != nil {
		return nil, err
	}
	if plan != nil {
		options.notifyExcluded(space)
	}
	stage.end()
	return &Model{Space: space, span: span, plan: plan, curves: template.NewCurves(nil)}, nil
}

// span is the part of a recording that the settings select, if it can be sorted.
func (s *Settings) span(info *recording.Info) (spikes.Span, error) {
	switch {
	case info.SampleRate < minRateHz || info.SampleRate > maxRateHz:
		return spikes.Span{}, fmt.Errorf("spikes are sorted at %d to %d Hz, and this recording's rate is %g Hz: check --rate", minRateHz, maxRateHz, info.SampleRate)
	case len(info.Channels) == 0 || len(info.Channels) > maxChannels:
		return spikes.Span{}, fmt.Errorf("1 to %d channels can be sorted at once, and this recording has %d", maxChannels, len(info.Channels))
	case !(s.StartSeconds >= 0 && s.StartSeconds < info.Seconds()):
		return spikes.Span{}, fmt.Errorf("--start %g is outside the recording, which lasts %.6g s", s.StartSeconds, info.Seconds())
	case !(s.DurationSeconds >= 0):
		return spikes.Span{}, fmt.Errorf("--duration %g is not a length of time", s.DurationSeconds)
	}
	span := spikes.Span{First: min(int64(s.StartSeconds*info.SampleRate+0.5), info.Samples-1), End: info.Samples}
	if s.DurationSeconds > 0 && s.DurationSeconds < info.Seconds() {
		span.End = min(span.First+max(int64(s.DurationSeconds*info.SampleRate+0.5), 1), info.Samples)
	}
	return span, nil
}
