package sorting

import (
	"context"
	"fmt"

	"winnow/compute"
	"winnow/recording"
	"winnow/sorting/cluster"
	"winnow/sorting/drift"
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

// effort is how much of a recording the sorter looks at to learn, and how often.
type effort struct {
	driftSeconds, learnSeconds float64
	refinements                int
}

// fullEffort learns from enough seconds to see some 200 spikes of a neuron at 0.3 Hz.
var fullEffort = effort{driftSeconds: 2400, learnSeconds: 640, refinements: 2}

// Learn finds a recording's units. A silent recording has none, and a notice says so.
func Learn(ctx context.Context, device compute.Device, rec recording.Recording, options Options) (*Model, error) {
	model, err := survey(ctx, rec, &options)
	if err != nil {
		return nil, err
	}
	if model.plan != nil && model.rounds <= fullEffort.refinements {
		runner, err := pursuit.NewRunner(device, rec, model.plan, model.Space)
		if err != nil {
			return nil, err
		}
		defer runner.Close()
		if err := newLearner(device, runner, model, &options, fullEffort).learn(ctx); err != nil {
			return nil, err
		}
	}
	if model.Units() == 0 {
		options.notify("No neuron stands out from the noise in this recording.")
	}
	return model, nil
}

// survey gives a model with no units yet, or a copy of the one to resume.
func survey(ctx context.Context, rec recording.Recording, options *Options) (*Model, error) {
	if options.Resume != nil {
		model := *options.Resume
		return &model, nil
	}
	span, err := options.span(rec.Info())
	if err != nil {
		return nil, err
	}
	stage := options.begin(StageSurvey, 0)
	plan, space, err := preprocess.Survey(ctx, rec, span, preprocess.ChannelChoice{Keep: options.KeepChannels, Exclude: options.ExcludeChannels})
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

// scatter picks stretches that add up to about that many seconds, evenly over span.
func scatter(span spikes.Span, seconds, stretchSeconds, rate float64) []spikes.Span {
	length, stretch := span.End-span.First, int64(stretchSeconds*rate)
	count := int64(seconds / stretchSeconds)
	if float64(length) <= seconds*rate {
		return []spikes.Span{span}
	}
	spans := make([]spikes.Span, count)
	for i := range count {
		first := span.First + (length-stretch)/max(count-1, 1)*i
		spans[i] = spikes.Span{First: first, End: first + stretch}
	}
	return spans
}

// learner carries a model through the rounds of clustering.
type learner struct {
	device  compute.Device
	runner  *pursuit.Runner
	model   *Model
	options *Options
	effort  effort

	watched []spikes.Span // the batches that drift is estimated from
	learned []spikes.Span // those of them that units are learned from
	seconds float64       // in learned
}

func newLearner(device compute.Device, runner *pursuit.Runner, model *Model, options *Options, e effort) *learner {
	l := &learner{device: device, runner: runner, model: model, options: options, effort: e}
	rate := model.Space.SampleRate
	l.watched = runner.Batches(scatter(model.span, e.driftSeconds, 0.5, rate)...)
	l.learned = spreadBatches(l.watched, e.learnSeconds*rate)
	l.seconds = totalSamples(l.learned) / rate
	return l
}

func (l *learner) learn(ctx context.Context) error {
	if l.model.rounds == 0 {
		if err := l.seed(ctx); err != nil {
			return err
		}
	}
	stage := l.options.begin(StageRefine, l.model.Units())
	for l.model.rounds <= l.effort.refinements && l.model.Units() > 0 {
		// The pass is most of a round's time.
		groups, err := l.sampleMatches(ctx, func(fraction float64) {
			stage.reach((float64(l.model.rounds-1) + 0.7*fraction) / float64(l.effort.refinements))
		})
		if err != nil {
			return err
		}
		if err := l.cluster(ctx, groups); err != nil {
			return err
		}
		stage.units = l.model.Units()
	}
	stage.end()
	return nil
}

// watch detects spikes and estimates the drift. It gives a sample of them by site.
func (l *learner) watch(ctx context.Context) ([]cluster.Group, error) {
	stage := l.options.begin(StageDetect, 0)
	groups, points, err := l.samplePeaks(ctx, stage.reach)
	if err != nil {
		return nil, err
	}
	stage.end()

	stage = l.options.begin(StageDrift, 0)
	space := l.model.Space
	if !l.options.NoDrift {
		space.Drift = drift.Estimate(space, l.model.span, points)
	}
	if space.Drift != nil {
		l.model.curves = template.NewCurves(space.Drift)
		l.options.notifyDrift(space.Drift)
	}
	stage.end()
	return groups, nil
}

// seed finds the first templates.
func (l *learner) seed(ctx context.Context) error {
	groups, err := l.watch(ctx)
	if err != nil {
		return err
	}
	stage := l.options.begin(StageCluster, 0)
	if err := l.cluster(ctx, groups); err != nil {
		return err
	}
	stage.units = l.model.Units()
	stage.end()
	return nil
}

// cluster ends a round: it replaces the templates, and hands over a checkpoint.
func (l *learner) cluster(ctx context.Context, groups []cluster.Group) error {
	m := l.model
	clusterer := cluster.New(l.device, m.Space, l.runner.Retimer, &m.curves, l.seconds, l.options.Seed)
	var templates []template.Template
	if err := l.runner.Retry(func() (err error) {
		templates, err = clusterer.Templates(ctx, groups)
		return err
	}); err != nil {
		return err
	}
	m.templates = templates
	m.rounds++
	if l.options.Checkpoint == nil {
		return nil
	}
	checkpoint := *m
	return l.options.Checkpoint(&checkpoint)
}
