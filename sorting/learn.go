package sorting

import (
	"context"

	"winnow/sorting/cluster"
	"winnow/sorting/drift"
	"winnow/sorting/spikes"
	"winnow/sorting/template"
)

// Seconds of a recording, evenly spread, that each step of learning looks at.
const seedSeconds, maxWatchSeconds = 200, 2400

// The last round sees some 200 spikes of a neuron at 0.3 Hz.
var refineSeconds = [...]float64{240, 640}

// Learn finds the recording's units. A silent recording has none, and a notice says so.
// After each costly step it hands a model to checkpoint, which may be nil; given one as
// resume, under the same settings, it goes on from there to the same result.
func (s *Sorter) Learn(ctx context.Context, resume *Model, checkpoint func(*Model) error) (model *Model, err error) {
	if resume != nil {
		model = new(*resume)
	} else if model, err = s.survey(ctx); err != nil {
		return nil, err
	}
	if model.plan != nil {
		l, err := s.newLearner(model)
		if err != nil {
			return nil, err
		}
		l.checkpoint = checkpoint
		l.runner.Keep(l.spread(refineSeconds[len(refineSeconds)-1]))
		if model.rounds == 0 {
			if err := l.seed(ctx); err != nil {
				return nil, err
			}
		}
		if err := l.refine(ctx); err != nil {
			return nil, err
		}
	}
	if model.Units() == 0 {
		s.options.notify("No neuron stands out from the noise in this recording.")
	}
	return model, nil
}

// learner carries a model through the rounds of clustering.
type learner struct {
	*Sorter
	model      *Model
	batches    []spikes.Span
	checkpoint func(*Model) error
}

func (s *Sorter) newLearner(model *Model) (*learner, error) {
	if err := s.prepare(model); err != nil {
		return nil, err
	}
	return &learner{Sorter: s, model: model, batches: s.runner.Batches(model.span)}, nil
}

func (l *learner) seconds(batches []spikes.Span) float64 {
	return totalSamples(batches) / l.model.Space.SampleRate
}

// spread picks evenly spaced batches that last about that many seconds.
func (l *learner) spread(seconds float64) []spikes.Span {
	return spreadBatches(l.batches, seconds*l.model.Space.SampleRate)
}

// watch estimates the drift from the spikes of up to that many seconds. If seeds is set, it gives a
// sample of them by site, and the batches that it is of.
func (l *learner) watch(ctx context.Context, seconds float64, seeds bool) (groups []cluster.Group, seeding []spikes.Span, err error) {
	// Where half of the batches are plenty to seed from, the others are only read if the tissue moves fast.
	const fastUM = 1
	all := l.spread(seconds)
	watched := spreadBatches(all, max(totalSamples(all)/2, seedSeconds*l.model.Space.SampleRate))
	if seeds {
		seeding = spreadBatches(watched, seedSeconds*l.model.Space.SampleRate)
	}
	if l.options.NoDrift {
		watched = seeding
	}
	stage := l.begin(StageDetect, 0)
	groups, points, err := l.samplePeaks(ctx, watched, seeding, stage.reach)
	if err != nil {
		return nil, nil, err
	}
	stage.end()

	stage = l.begin(StageDrift, 0)
	space := l.model.Space
	estimate := func() {
		space.Drift = drift.Estimate(space, l.model.span, points, l.seconds(l.batches)/float64(len(watched)))
	}
	if !l.options.NoDrift {
		estimate()
	}
	if len(watched) < len(all) && drift.Pace(space.Drift) > fastUM {
		watched = all
		if _, points, err = l.samplePeaks(ctx, watched, nil, stage.reach); err != nil {
			return nil, nil, err
		}
		estimate()
	}
	if space.Drift != nil {
		l.model.curves = template.NewCurves(space.Drift)
		l.options.notifyDrift(space.Drift)
	}
	stage.end()
	return groups, seeding, nil
}

// seed finds the first templates.
func (l *learner) seed(ctx context.Context) error {
	groups, seeding, err := l.watch(ctx, maxWatchSeconds, true)
	if err != nil {
		return err
	}
	stage := l.begin(StageCluster, 0)
	if err := l.cluster(ctx, groups, nil, seeding); err != nil {
		return err
	}
	stage.units = l.model.Units()
	stage.end()
	return nil
}

// refine runs the rounds that are left, each of matching pursuit and clustering anew.
func (l *learner) refine(ctx context.Context) error {
	stage := l.begin(StageRefine, l.model.Units())
	for l.model.rounds <= len(refineSeconds) && l.model.Units() > 0 {
		round := l.model.rounds - 1
		batches := l.spread(refineSeconds[round])
		// The pass is most of a round's time.
		groups, raster, err := l.sampleMatches(ctx, batches, func(fraction float64) {
			stage.reach((float64(round) + 0.7*fraction) / float64(len(refineSeconds)))
		})
		if err != nil {
			return err
		}
		stage.lap(StageRefine)
		if err := l.cluster(ctx, groups, raster, batches); err != nil {
			return err
		}
		stage.units = l.model.Units()
		stage.lap(StageCluster)
	}
	stage.reach(1)
	return nil
}

// cluster ends a round: it replaces the templates, and hands over a checkpoint.
func (l *learner) cluster(ctx context.Context, groups []cluster.Group, raster *cluster.Raster, sampled []spikes.Span) error {
	m := l.model
	clusterer := cluster.New(l.device, m.Space, l.runner.Retimer, &m.curves, l.seconds(sampled), l.options.Seed)
	var templates []template.Template
	if err := l.runner.Retry(func() (err error) {
		templates, err = clusterer.Templates(ctx, groups, raster)
		return err
	}); err != nil {
		return err
	}
	m.templates = templates
	m.rounds++
	if l.checkpoint == nil {
		return nil
	}
	return l.checkpoint(new(*m))
}
