package refit

import (
	"context"
	"fmt"
	"slices"

	"winnow/sorting/hdbscan"
	"winnow/sorting/metrics"
	"winnow/sorting/mixture"
)

const (
	densitySpikes = 3000
	densityShapes = 2 // density is poorly estimated in many dimensions
)

// SplitHDBSCAN divides a unit at the valleys of its density, into clusters of at least minSize spikes;
// 0 means 2% of the unit. Spikes in no cluster join the likeliest one. The largest part comes first.
func (e Editor) SplitHDBSCAN(ctx context.Context, id int32, minSize int) (*Outcome, error) {
	if err := e.checkFeatures(id); err != nil {
		return nil, err
	}
	indices := e.Sorting.Spikes(id)
	if minSize == 0 {
		minSize = max(len(indices)/50, 15)
	}
	if minSize < 2 {
		return nil, fmt.Errorf("a cluster needs at least 2 spikes, not %d", minSize)
	}
	undivided := fmt.Errorf("unit %d does not fall into clusters of at least %d spikes: try a smaller size, or a split by EM", id, minSize)
	v, _ := principalView(e.Sorting, id, metrics.Sample(indices, splitSpikes), densityShapes, treatments(e.Sorting.Model(id))[0])
	if v == nil || minSize > len(indices)/2 {
		return nil, undivided
	}
	points, err := v.points(ctx, v.frame, indices)
	if err != nil {
		return nil, err
	}
	found, err := hdbscan.Cluster(ctx, e.Device, points, hdbscan.Options{Dims: v.dims(), MinClusterSize: minSize, MaxPoints: densitySpikes})
	if err != nil {
		return nil, err
	}
	if found.Clusters < 2 {
		return nil, undivided
	}
	if found.Clusters > mixture.MaxComponents {
		return nil, fmt.Errorf("unit %d falls into %d clusters, more than the %d allowed: try a larger size", id, found.Clusters, mixture.MaxComponents)
	}
	problem := mixture.Problem{Points: points, Components: found.Clusters, Labels: found.Labels}
	likeliest, err := mixture.Fit(ctx, e.Device, []mixture.Problem{problem}, mixture.Options{Dims: v.dims()})
	if err != nil {
		return nil, err
	}
	d := decision{removed: []int32{id}, parts: make([][]int32, found.Clusters), pin: Drawn}
	for i, label := range found.Labels {
		if label == hdbscan.Noise {
			label = likeliest[0].Labels[i]
		}
		d.parts[label] = append(d.parts[label], indices[i])
	}
	slices.SortStableFunc(d.parts, func(a, b []int32) int { return len(b) - len(a) })
	return e.apply(ctx, d)
}
