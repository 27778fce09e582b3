package bench

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"

	"winnow/compute"
)

// rig is what one part of a benchmark is built with.
type rig struct {
	*rand.Rand
	ctx    context.Context
	device compute.Device
	arena  *compute.Arena
	stream compute.Stream
	scale  float64
	parts  int
}

func newRig(ctx context.Context, device compute.Device, scale float64, parts int) *rig {
	return &rig{rand.New(rand.NewPCG(1, 1)), ctx, device, compute.NewArena(device), device.NewStream(), scale, parts}
}

func (r *rig) close() {
	r.stream.Close()
	r.arena.Free()
}

// size is this part's share of a standard size, a positive multiple of unit.
func (r *rig) size(standard, unit int) int {
	return max(int(float64(standard)*r.scale)/r.parts/unit, 1) * unit
}

// queue makes a workload's run of kernels.
func (r *rig) queue(kernels ...compute.Kernel) func() error {
	return func() error {
		for _, kernel := range kernels {
			r.stream.Run(kernel)
		}
		return nil
	}
}

var noisePool = sync.OnceValue(func() []float32 {
	random, pool := rand.New(rand.NewPCG(2, 2)), make([]float32, 1<<20)
	for i := range pool {
		pool[i] = float32(random.NormFloat64())
	}
	return pool
})

// noise is standard normal values, in random stretches of a pool: drawing each would take longer
// than all the benchmarks.
func (r *rig) noise(n int) []float32 {
	const stretch = 1021
	values, pool := make([]float32, n), noisePool()
	for i := 0; i < n; i += stretch {
		copy(values[i:], pool[r.IntN(len(pool)-stretch):][:stretch])
	}
	return values
}

func copying(r *rig) workload {
	n := r.size(24<<20, 1)
	if !r.device.Info().GPU {
		n *= max(int(min(4, 1/r.scale)), 1) // past the caches at the CPU's usual scale
	}
	kernel := compute.Copy{From: compute.Local[[4]float32](r.arena, n), To: compute.Local[[4]float32](r.arena, n)}
	// Untouched pages would all be one page of zeros.
	return workload{bytes: 2 * 2 * 16 * n, run: r.queue(kernel, compute.Copy{From: kernel.To, To: kernel.From})}
}

func spinning(r *rig) workload {
	const rounds = 256
	n := r.size(1<<20, 256)
	return workload{flops: n * rounds * compute.SpinFlops, run: r.queue(compute.Spin{Out: compute.Local[[4]float32](r.arena, n), Rounds: rounds})}
}

func rowStatistics(r *rig) workload {
	n := r.size(standardSamples, 16)
	return workload{
		shape: fmt.Sprintf("%d rows of %d", standardSites, n*r.parts),
		bytes: 4 * standardSites * n, flops: 4 * standardSites * n,
		run: r.queue(compute.RowStats{
			Values: compute.Upload(r.arena, r.stream, r.noise(standardSites*n)), Rows: standardSites, Length: n, Stride: n,
			Result: compute.Local[compute.RowMoments](r.arena, standardSites),
		}),
	}
}
