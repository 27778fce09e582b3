// Package hdbscan finds clusters of any shape by their density (HDBSCAN*, Campello, Moulavi and
// Sander, 2013). The device searches for neighbours; the host builds the exact minimum spanning
// tree of mutual reachability from them, and picks clusters from its hierarchy.
package hdbscan

import (
	"cmp"
	"context"
	"fmt"

	"winnow/compute"
)

// Noise labels a point that is in no cluster.
const Noise = -1

const (
	defaultSample     = 20_000
	largestSample     = 100_000 // time grows with its square
	defaultMinSamples = 10
	largestValue      = 1e15 // squares must fit float32
)

// Options say what counts as a cluster.
type Options struct {
	Dims int
	// MinClusterSize counts points of the whole input, and is at least 2.
	MinClusterSize int
	// MinSamples, at most 32, is the neighbour whose distance measures a point's density; the
	// point itself is the first. 0 means 10, or MinClusterSize if that is less.
	MinSamples int
	// MaxPoints, at most 100,000, is the size of the even sample that is clustered when there are
	// more points. The others follow their nearest sampled point. 0 means 20,000.
	MaxPoints int
}

// Result is a clustering. Points that do not divide have no clusters and are all Noise.
type Result struct {
	Labels   []int32 // from 0, the largest cluster of the sample first; or Noise
	Clusters int
}

// Cluster labels n × Dims points.
func Cluster(ctx context.Context, device compute.Device, points []float32, options Options) (Result, error) {
	if err := options.check(len(points)); err != nil {
		return Result{}, fmt.Errorf("hdbscan: %w", err)
	}
	n := len(points) / options.Dims
	result, sampled := Result{Labels: make([]int32, n)}, min(n, cmp.Or(options.MaxPoints, defaultSample))
	for i := range result.Labels {
		result.Labels[i] = Noise
	}
	if options.MinClusterSize > n/2 {
		return result, nil
	}
	minSize := max((options.MinClusterSize*sampled+n/2)/n, 2)
	minSamples := min(cmp.Or(options.MinSamples, min(options.MinClusterSize, defaultMinSamples)), sampled)

	s, err := newSearcher(ctx, device, points, options.Dims, sampled, max(minSamples-1, leastNeighbours))
	if err != nil {
		return Result{}, fmt.Errorf("hdbscan: %w", err)
	}
	defer s.close()
	edges, err := spanningTree(ctx, s, minSamples)
	if err != nil {
		return Result{}, err
	}
	labels, births := condense(edges, minSize).choose()
	for target, point := range s.order {
		result.Labels[point] = labels[target]
	}
	if result.Clusters = len(births); result.Clusters == 0 || sampled == n {
		return result, nil
	}
	err = s.eachUnsampled(ctx, points, func(point int, nearest compute.Neighbour) {
		if label := labels[nearest.Target]; label != Noise && nearest.Distance < births[label] {
			result.Labels[point] = label
		}
	})
	return result, err
}

func (o Options) check(values int) error {
	switch {
	case o.Dims < 1 || o.Dims > compute.MaxPointDims:
		return fmt.Errorf("%d features, where 1 to %d are possible", o.Dims, compute.MaxPointDims)
	case values%o.Dims != 0:
		return fmt.Errorf("%d values do not make points of %d features", values, o.Dims)
	case o.MinClusterSize < 2:
		return fmt.Errorf("clusters of %d points, where at least 2 are needed", o.MinClusterSize)
	case o.MinSamples < 0 || o.MinSamples > compute.MaxNeighbours:
		return fmt.Errorf("%d neighbours, where at most %d are possible", o.MinSamples, compute.MaxNeighbours)
	case o.MaxPoints != 0 && (o.MaxPoints < 4 || o.MaxPoints > largestSample):
		return fmt.Errorf("a sample of %d points, where 4 to %d are possible", o.MaxPoints, largestSample)
	}
	return nil
}
