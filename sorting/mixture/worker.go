package mixture

import (
	"context"
	"fmt"

	"winnow/compute"
	"winnow/compute/tile"
)

// noiseSlack is, per feature, the squared distance that two points of one tight cluster rarely
// exceed: its mean is 2.
const noiseSlack = 3

// worker fits batches one after another, in buffers that it keeps.
type worker struct {
	*job
	crew     *compute.Crew
	arena    *compute.Arena
	mixtures *compute.Mixtures
	capacity compute.MixtureSize
}

func newWorker(j *job, cores int) *worker {
	return &worker{job: j, crew: compute.NewCrew(j.device, cores), arena: compute.NewArena(j.device)}
}

func (w *worker) close() {
	w.crew.Close()
	w.arena.Free()
}

// reserve makes the buffers hold the batch and, if the budget allows, all that they held before.
func (w *worker) reserve(b batch) error {
	old, size := w.capacity, b.size
	both := compute.MixtureSize{
		Problems: max(old.Problems, size.Problems), Tiles: max(old.Tiles, size.Tiles),
		Components: max(old.Components, size.Components), Shares: max(old.Shares, size.Shares),
		Partials: max(old.Partials, size.Partials),
	}
	if both == old && w.mixtures.Masked == b.shape.Masked {
		return nil
	}
	if w.fits(b.shape, both, w.budget) {
		size = both
	}
	w.arena.Free()
	w.mixtures, w.capacity = compute.NewMixtures(w.arena, b.shape, size, w.options.Responsibilities), size
	return w.arena.Err()
}

func (w *worker) fit(ctx context.Context, b batch) error {
	if err := w.reserve(b); err != nil {
		return err
	}
	m, s, o := w.mixtures, w.crew, w.options
	m.Count = len(b.members)
	for i, member := range b.members {
		m.Problems.Host()[i] = b.places[i]
		if err := pack(m, &m.Problems.Host()[i], &w.problems[member]); err != nil {
			return fmt.Errorf("mixture %d: %w", member, err)
		}
	}
	push(s, m, b)
	w.crew.Spread(ctx, b.size.Tiles*tile.Size*m.Width(), func(p compute.Portion) compute.Kernel {
		return compute.GatherPoints{Set: m.PointSet, Count: b.size.Tiles, Portion: p}
	})
	start := compute.FromLabels
	if b.kind&fromComponents != 0 {
		start = compute.FromComponents
	} else if b.kind&fromLabels == 0 {
		w.eMeans(ctx, b)
	}

	last, work := o.DiagonalSteps+o.FullSteps, b.size.Shares*tile.Size*m.Padded()*(m.Padded()/2+4)
	for step := range last + 1 { // step 0 describes the start
		diagonal := o.DiagonalSteps > 0 && step <= o.DiagonalSteps
		if start != compute.FromComponents {
			w.crew.Spread(ctx, work, func(p compute.Portion) compute.Kernel {
				return compute.SumMoments{Mixtures: m, Diagonal: diagonal, Start: start, Portion: p}
			})
		}
		w.crew.Spread(ctx, 0, func(p compute.Portion) compute.Kernel {
			return compute.Maximize{Mixtures: m, Diagonal: diagonal, Start: start, PriorPoints: o.PriorPoints, Outliers: o.Outliers, Portion: p}
		})
		w.crew.Spread(ctx, work, func(p compute.Portion) compute.Kernel {
			return compute.Expect{Mixtures: m, Diagonal: diagonal, Constrained: b.kind&constrained != 0, Final: step == last, Portion: p}
		})
		start = compute.FromShares
	}

	pull(s, m, b, o.Responsibilities)
	if err := s.Wait(); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	for i, member := range b.members {
		w.results[member] = unpack(m, b.places[i], o)
	}
	return nil
}

// eMeans leaves centres in Means and each point's nearest in Labels.
func (w *worker) eMeans(ctx context.Context, b batch) {
	m, seed := w.mixtures, uint32(w.options.Seed*0x9e3779b97f4a7c15>>32)
	components, batches := 0, 0
	for _, p := range b.places {
		components, batches = max(components, int(p.Components)), max(batches, p.Batches())
	}
	for c := 0; c < components && ctx.Err() == nil; c++ {
		w.crew.Run(compute.SeedCentre{Mixtures: m, Seed: seed, Component: c, Slack: noiseSlack * float32(m.Dims)})
	}
	for epoch := range compute.EMeansEpochs {
		for i := range batches {
			w.crew.Spread(ctx, b.size.Shares*tile.Size*m.Padded()/batches, func(p compute.Portion) compute.Kernel {
				return compute.AssignBatch{Mixtures: m, Seed: seed, Epoch: epoch, Batch: i, Portion: p}
			})
			w.crew.Run(compute.MoveCentres{Mixtures: m, Epoch: epoch, Batch: i})
		}
	}
}
