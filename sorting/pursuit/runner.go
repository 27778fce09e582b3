// Package pursuit streams a recording through a device, detecting spikes and fitting templates to them.
package pursuit

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"winnow/compute"
	"winnow/recording"
	"winnow/sorting/numeric"
	"winnow/sorting/preprocess"
	"winnow/sorting/spikes"
	"winnow/sorting/template"
)

const (
	// A batch has one value of the drift, so it is never longer than this.
	maxBatchSeconds = 0.55
	// cpuBatchValues keeps a core's batch in the last-level cache.
	cpuBatchValues = 3 << 19
	minBatch       = 1024
)

// Runner holds a device's streams and buffers from one pass to the next.
type Runner struct {
	Space    *spikes.Space
	Coupling *Coupling
	Retimer  *template.Retimer

	device    compute.Device
	recording recording.Recording
	plan      *preprocess.Plan
	clock     clock
	arena     *compute.Arena
	tables    *tables
	groups    []compute.Range // by site
	firsts    map[int][]int   // by width and site, the window around it
	workers   []*Worker
	kept      map[spikes.Span]*kept
	crowded   atomic.Bool // memory ran out while frames were being kept
	batch     int         // samples of the signal that a batch owns
	margin    int         // samples of context on either side
}

// NewRunner takes as many streams as the device's memory allows, and shortens batches only if
// not even one fits. Close it when done.
func NewRunner(device compute.Device, rec recording.Recording, plan *preprocess.Plan, space *spikes.Space) (*Runner, error) {
	c := newClock(space, plan.Step)
	retimer := template.NewRetimer(plan.Basis, c.rate)
	r := &Runner{
		Space: space, Coupling: newCoupling(space, plan.Basis, retimer.LagTicks), Retimer: retimer, device: device, recording: rec, plan: plan,
		arena: compute.NewArena(device), clock: c, margin: numeric.RoundUp(2*c.length, compute.CellSamples),
	}
	r.firsts = map[int][]int{space.Window: make([]int, len(space.Sites)), space.WideWindow: make([]int, len(space.Sites))}
	for site := range space.Sites {
		first, end := space.GroupRange(site)
		r.groups = append(r.groups, compute.Range{First: int32(first), End: int32(end)})
		for width, firsts := range r.firsts {
			firsts[site] = space.WindowAround(site, width)
		}
	}
	geometry := &compute.Geometry{Window: space.Window}
	compute.Prepare(device, compute.Score{Geometry: geometry},
		compute.Features{Geometry: geometry, Sites: space.Window}, compute.Features{Geometry: geometry, Sites: space.WideWindow})
	stream := device.NewStream()
	defer stream.Close()
	r.tables = uploadTables(r.arena, stream, space, c, plan.Basis, r.Coupling, retimer)
	err := errors.Join(r.arena.Err(), stream.Wait())
	if err == nil {
		err = r.hire()
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Runner) hire() error {
	info, rows := r.device.Info(), len(r.plan.Inputs)
	samples := r.clock.samples(maxBatchSeconds)
	if !info.GPU {
		samples = min(samples, max(cpuBatchValues/rows, 4*minBatch))
	}
	sampleBytes := int64(r.clock.step * max(4*rows, r.recording.Info().FrameBytes()))
	samples = int(min(int64(samples), info.MaxBufferBytes/sampleBytes-2*minBatch))
	for r.batch = numeric.RoundUp(max(samples, minBatch), compute.CellSamples); ; r.batch = numeric.RoundUp(r.batch/2, compute.CellSamples) {
		// Half of the memory is left for templates and clustering.
		count := int(min(int64(info.Streams), max(info.MemoryBytes/2/(4*sampleBytes*int64(r.batch)), 1)))
		workers, errs := make([]*Worker, count), make([]error, count)
		workers[0], errs[0] = newWorker(r)
		if errors.Is(errs[0], compute.ErrOutOfMemory) && r.batch > minBatch {
			continue
		}
		if errs[0] != nil {
			return errs[0]
		}
		numeric.Parallel(count-1, func(i int) { workers[i+1], errs[i+1] = newWorker(r) })
		for i, worker := range workers {
			if worker != nil {
				r.workers = append(r.workers, worker)
			}
			if errors.Is(errs[i], compute.ErrOutOfMemory) {
				errs[i] = nil
			}
		}
		return errors.Join(errs...)
	}
}

// Retry calls allocate until it no longer runs out of memory, giving up first the kept frames and
// then a stream each time.
func (r *Runner) Retry(allocate func() error) error {
	for {
		err := allocate()
		if !errors.Is(err, compute.ErrOutOfMemory) || len(r.workers) == 1 && r.kept == nil {
			return err
		}
		if r.kept != nil {
			r.forget()
			continue
		}
		r.workers[len(r.workers)-1].close()
		r.workers = r.workers[:len(r.workers)-1]
	}
}

// Close frees the device's buffers.
func (r *Runner) Close() {
	for _, worker := range r.workers {
		worker.close()
	}
	r.forget()
	r.arena.Free()
}

// Batches cuts spans into batches, none of which crosses into another segment.
func (r *Runner) Batches(spans ...spikes.Span) (batches []spikes.Span) {
	for _, span := range spans {
		for first := span.First; first < span.End; {
			end := min(first+int64(r.batch*r.clock.step), span.End, preprocess.Segment(r.recording.Info(), first).End)
			batches, first = append(batches, spikes.Span{First: first, End: end}), end
		}
	}
	return batches
}

// Each makes a pass with a bank, which may be empty. Batches are worked on side by side, each
// already loaded into its worker, and their results are committed in order.
func Each[T any](ctx context.Context, r *Runner, bank *Bank, batches []spikes.Span, work func(*Worker) (T, error), commit func(i int, result T) error) error {
	if r.crowded.Load() {
		r.forget()
	}
	arena := compute.NewArena(r.device)
	defer func() { arena.Free() }()
	if err := r.Retry(func() error {
		arena.Free()
		arena = compute.NewArena(r.device)
		return r.uploadBank(arena, bank)
	}); err != nil {
		return fmt.Errorf("loading %d templates: %w", len(bank.Templates), err)
	}
	type job struct {
		batch  spikes.Span
		result chan T
	}
	group, ctx := errgroup.WithContext(ctx)
	// The length of the queue bounds the results that wait for an earlier one.
	jobs, queue := make(chan job, 4*len(r.workers)), make(chan job, 4*len(r.workers))
	group.Go(func() error {
		defer close(jobs)
		for _, batch := range batches {
			next := job{batch, make(chan T, 1)}
			for _, channel := range []chan job{queue, jobs} {
				select {
				case channel <- next:
				case <-ctx.Done():
					return ctx.Err()
				}
			}
		}
		return nil
	})
	for _, worker := range r.workers {
		group.Go(func() error {
			for next := range jobs {
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := worker.load(next.batch); err != nil {
					return err
				}
				result, err := work(worker)
				if err != nil {
					return err
				}
				next.result <- result
			}
			return nil
		})
	}
	group.Go(func() error {
		for i := range batches {
			var next job
			select {
			case next = <-queue:
			case <-ctx.Done():
				return ctx.Err()
			}
			select {
			case result := <-next.result:
				if err := commit(i, result); err != nil {
					return err
				}
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
	return group.Wait()
}

func (r *Runner) uploadBank(arena *compute.Arena, bank *Bank) error {
	stream := r.workers[0].stream
	candidates, starts := bank.candidates(r.Space)
	shared := compute.Templates{
		Units: compute.Upload(arena, stream, bank.units()), Candidates: compute.Upload(arena, stream, candidates),
		CandidateStarts: compute.Upload(arena, stream, starts),
	}
	moves := len(bank.Templates) > 0 && bank.Curves.Moves()
	for i, worker := range r.workers {
		if i == 0 || moves {
			shared.Values = compute.Shared[float32](arena, len(bank.Templates)*r.Space.WideWindow*spikes.Components)
		}
		worker.templates, worker.moving = shared, nil
		if moves {
			worker.moving = bank
		}
	}
	if arena.Err() == nil && !moves {
		bank.evaluate(shared.Values.Host(), r.Space, 0)
		shared.Values.Push(stream, shared.Values.Len())
	}
	return errors.Join(arena.Err(), stream.Wait())
}
