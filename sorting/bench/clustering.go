package bench

import (
	"fmt"
	"math"

	"winnow/compute"
	"winnow/compute/simd"
	"winnow/compute/tile"
	"winnow/sorting/hdbscan"
	"winnow/sorting/mixture"
)

const standardPoints, standardDims, standardComponents = 1_000_000, 32, 32

// clusters draws n points of unit noise about k centres that lie some `apart` from each other.
func (r *rig) clusters(n, dims, k int, apart float64) (points []float32, labels []int32) {
	points, labels = r.noise(n*dims), make([]int32, n)
	centres := r.noise(k * dims)
	for i := range labels {
		labels[i] = r.Int32N(int32(k))
		simd.AddScaled(points[i*dims:][:dims], centres[int(labels[i])*dims:], float32(apart/math.Sqrt(2*float64(dims))))
	}
	return points, labels
}

// standardMixture puts one labelled problem on the device. It has no problem if memory ran out.
func (r *rig) standardMixture(apart float64) (m *compute.Mixtures, place compute.MixtureProblem, shape string) {
	var size compute.MixtureSize
	set, n := compute.PointSet{Dims: standardDims}, r.size(standardPoints, 1)
	place = size.Add(set, n, standardComponents)
	if m = compute.NewMixtures(r.arena, set, size, false); r.arena.Err() == nil {
		points, labels := r.clusters(n, standardDims, standardComponents, apart)
		m.Count, m.Problems.Host()[0] = 1, place
		m.Problems.Push(r.stream, 1)
		m.Points.Push(r.stream, copy(m.Points.Host(), points))
		m.Labels.Push(r.stream, copy(m.Labels.Host(), labels))
		r.stream.Run(compute.GatherPoints{Set: m.PointSet, Count: size.Tiles})
	}
	return m, place, fmt.Sprintf("n = %d, d = %d, k = %d", n*r.parts, standardDims, standardComponents)
}

// emStep's M-step passes over negligible responsibilities, so its time depends on the overlap.
func emStep(r *rig, diagonal bool, apart float64) workload {
	m, place, shape := r.standardMixture(apart)
	maximize := func(start compute.MixtureStart) compute.Kernel {
		return compute.Maximize{Mixtures: m, Diagonal: diagonal, Start: start, PriorPoints: 1}
	}
	if m.Count > 0 {
		r.stream.Run(compute.SumMoments{Mixtures: m, Diagonal: diagonal, Start: compute.FromLabels})
		r.stream.Run(maximize(compute.FromLabels))
	}
	n, product, passes := int(place.Points), standardDims*(standardDims+3), standardComponents+1
	if diagonal {
		product = 4 * standardDims
	}
	if apart == 0 {
		passes, shape = 2*standardComponents, shape+"; every point counts for every component"
	} else {
		shape += fmt.Sprintf("; clusters %g deviations apart", apart)
	}
	return workload{shape, 4 * n * standardDims, n * product * passes, r.queue(
		compute.Expect{Mixtures: m, Diagonal: diagonal}, compute.SumMoments{Mixtures: m, Diagonal: diagonal}, maximize(compute.FromShares))}
}

func eMeans(r *rig) workload {
	m, place, shape := r.standardMixture(12)
	for c := range standardComponents * m.Count {
		r.stream.Run(compute.SeedCentre{Mixtures: m, Component: c})
	}
	var kernels []compute.Kernel
	for epoch := range compute.EMeansEpochs {
		for batch := range place.Batches() {
			kernels = append(kernels, compute.AssignBatch{Mixtures: m, Epoch: epoch, Batch: batch}, compute.MoveCentres{Mixtures: m, Epoch: epoch, Batch: batch})
		}
	}
	values := compute.EMeansEpochs * int(place.Points) * standardDims
	return workload{fmt.Sprintf("%s; %d epochs of %d batches", shape, compute.EMeansEpochs, place.Batches()), 4 * values, 2 * values * standardComponents, r.queue(kernels...)}
}

func gather(r *rig) workload {
	n := r.size(standardPoints, tile.Size)
	index := make([]int32, n)
	for i, point := range r.Perm(n) {
		index[i] = int32(point)
	}
	set := compute.PointSet{
		Dims: standardDims, Points: compute.Upload(r.arena, r.stream, r.noise(n*standardDims+tile.Slack)),
		Tiles: compute.Local[tile.Row](r.arena, n/tile.Size*standardDims),
	}
	return workload{
		shape: fmt.Sprintf("n = %d, d = %d; in random order", n*r.parts, standardDims), bytes: 4 * n * (2*standardDims + 1),
		run: r.queue(compute.GatherPoints{Set: set, Index: compute.Upload(r.arena, r.stream, index), Count: n / tile.Size}),
	}
}

// mixtureFits is a call like the sorter's, from the host's slices to the host's results.
func mixtureFits(r *rig) workload {
	const dims, fewest, most = 12, 30, 10_000
	options := mixture.Options{Dims: dims, DiagonalSteps: 2, FullSteps: 3, Outliers: 0.01}
	problems, points, pairs := make([]mixture.Problem, r.size(1000, 1)), 0, 0
	for i := range problems {
		n := int(fewest * math.Pow(most/fewest, r.Float64()))
		k := 2 + int(30*math.Sqrt(float64(n)/most))
		problems[i].Points, _ = r.clusters(n, dims, (k+2)/3, 12)
		problems[i].Components, points, pairs = k, points+n, pairs+n*k
	}
	perPair := 2*dims*compute.EMeansEpochs + 4*dims*(options.DiagonalSteps+1) + dims*(dims+3)*options.FullSteps
	return workload{
		shape: fmt.Sprintf("%d problems, %d points, d = %d, k = 3 to 32; seeding, e-means, 5 EM steps and transfers", len(problems), points, dims),
		bytes: 4 * points * dims, flops: pairs * perPair,
		run: func() error {
			_, err := mixture.Fit(r.ctx, r.device, problems, options)
			return err
		},
	}
}

// density's floor is that of comparing every pair once. Its time grows with the square of n.
func density(r *rig) workload {
	const dims = 16
	n := max(int(20_000*math.Sqrt(r.scale)), 100)
	points, _ := r.clusters(n, dims, 2, 8)
	return workload{
		shape: fmt.Sprintf("n = %d, d = %d; the whole call", n, dims), bytes: 4 * n * dims, flops: n * n * dims,
		run: func() error {
			_, err := hdbscan.Cluster(r.ctx, r.device, points, hdbscan.Options{Dims: dims, MinClusterSize: n / 50})
			return err
		},
	}
}
