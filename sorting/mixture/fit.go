package mixture

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"winnow/compute"
	"winnow/compute/tile"
)

// A CPU batch stays in cache through all its steps. GPU batches are large enough to fill the
// device, and several are under way so that packing, copies and kernels overlap.
var (
	cpuBatchTiles = 32
	gpuBatchTiles = 4096
	gpuWorkers    = 4
)

// Fit fits each problem. A result depends on its problem, the options and the device, and not on
// the other problems or the number of cores.
func Fit(ctx context.Context, device compute.Device, problems []Problem, options Options) ([]Result, error) {
	if err := options.check(); err != nil {
		return nil, fmt.Errorf("mixture: %w", err)
	}
	if options.PriorPoints == 0 {
		options.PriorPoints = float32(options.Dims)
	}
	j := job{device: device, info: device.Info(), options: options, problems: problems, results: make([]Result, len(problems))}
	for i := range problems {
		if err := problems[i].check(options.Dims); err != nil {
			return nil, fmt.Errorf("mixture %d: %w", i, err)
		}
		if len(problems[i].Points) == 0 {
			j.results[i].Components = emptyComponents(problems[i].Components, options.Dims)
		}
	}
	j.workers = j.info.Streams
	if j.info.GPU {
		j.workers = min(j.workers, gpuWorkers)
	}
	const leastBudget = 1 << 20
	j.budget = min(j.info.MemoryBytes/2/int64(j.workers), 1<<30)
	for {
		err := j.finish(ctx)
		if err == nil {
			return j.results, nil
		}
		if !errors.Is(err, compute.ErrOutOfMemory) || j.budget < leastBudget && j.workers == 1 {
			return nil, err
		}
		j.workers, j.budget = 1, j.budget/4 // others hold more of the device than it told
	}
}

// job is one call of Fit.
type job struct {
	device   compute.Device
	info     compute.Info
	options  Options
	problems []Problem
	results  []Result

	workers int
	budget  int64 // bytes for each worker
}

// kind is what the problems of a batch have in common.
type kind uint8

const (
	masked kind = 1 << iota
	constrained
	fromLabels
	fromComponents
)

func (p *Problem) kind() (k kind) {
	if p.Mask != nil {
		k |= masked
	}
	if p.Allowed != nil {
		k |= constrained
	}
	if p.Start != nil {
		k |= fromComponents
	} else if p.Labels != nil {
		k |= fromLabels
	}
	return k
}

// batch is the problems that share dispatches, largest first.
type batch struct {
	kind    kind
	shape   compute.PointSet // without buffers
	members []int
	places  []compute.MixtureProblem
	size    compute.MixtureSize
}

func (b batch) with(member int, p *Problem) batch {
	b.members = append(b.members, member)
	b.places = append(b.places, b.size.Add(b.shape, len(p.Points)/b.shape.Dims, p.Components))
	return b
}

// finish fits the problems that have no result yet.
func (j *job) finish(ctx context.Context) error {
	large, small, err := j.plan()
	if err != nil {
		return err
	}
	if err := j.runAll(ctx, large, 1, j.info.Streams); err != nil {
		return err
	}
	return j.runAll(ctx, small, j.workers, 1)
}

// plan makes batches. A large one is a single problem that needs all the cores or all the memory.
func (j *job) plan() (large, small []batch, err error) {
	var order []int
	work := 0
	for i, p := range j.problems {
		if j.results[i].Components == nil {
			order, work = append(order, i), work+len(p.Points)*p.Components
		}
	}
	slices.SortStableFunc(order, func(a, b int) int {
		p, q := &j.problems[a], &j.problems[b]
		return cmp.Or(cmp.Compare(p.kind(), q.kind()), cmp.Compare(len(q.Points), len(p.Points)))
	})
	for _, i := range order {
		p := &j.problems[i]
		alone := batch{kind: p.kind(), shape: compute.PointSet{Dims: j.options.Dims, Masked: p.Mask != nil}}.with(i, p)
		if !j.fits(alone.shape, alone.size, j.info.MemoryBytes) {
			return nil, nil, fmt.Errorf("mixture %d of %d points: %w", i, alone.places[0].Points, compute.ErrOutOfMemory)
		}
		const sharedTiles = 64 // fewer do not repay waking other cores
		dominates := !j.info.GPU && alone.size.Tiles >= sharedTiles && len(p.Points)*p.Components*j.workers > work
		if dominates || !j.fits(alone.shape, alone.size, j.budget) {
			large = append(large, alone)
			continue
		}
		if last := len(small) - 1; last >= 0 && small[last].kind == alone.kind {
			if joined := small[last].with(i, p); j.suits(joined) {
				small[last] = joined
				continue
			}
		}
		small = append(small, alone)
	}
	return large, small, nil
}

func (j *job) fits(shape compute.PointSet, size compute.MixtureSize, budget int64) bool {
	total, largest := size.Bytes(shape)
	return total <= budget && largest <= j.info.MaxBufferBytes
}

func (j *job) suits(b batch) bool {
	mostTiles := cpuBatchTiles
	if j.info.GPU {
		mostTiles = gpuBatchTiles
	}
	// A grid is as wide as the largest problem, and most of it idles if the others are tiny.
	grid := b.size.Problems * (int(b.places[0].Points)/tile.Size + 1)
	return b.size.Tiles <= mostTiles && grid <= 16*mostTiles && j.fits(b.shape, b.size, j.budget)
}

// runAll shares the batches among workers that each have that many cores.
func (j *job) runAll(ctx context.Context, batches []batch, workers, cores int) error {
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for range min(workers, len(batches)) {
		group.Go(func() error {
			w := newWorker(j, cores)
			defer w.close()
			for i := int(taken.Add(1)); i <= len(batches); i = int(taken.Add(1)) {
				if err := w.fit(ctx, batches[i-1]); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
