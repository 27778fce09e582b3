package hdbscan

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"winnow/compute"
	"winnow/compute/tile"
)

// endless exceeds every distance. It is finite, because a Vulkan driver may assume that all values are.
const endless float32 = 1e37

// searcher holds the sampled points on the device. A target is a place in their k-d order.
type searcher struct {
	crew   *compute.Crew
	arena  *compute.Arena
	kernel compute.FindNeighbours
	tree   *kdTree
	order  []int32 // the input's point for each target
	rows   []int32 // its row in the device's points
}

// newSearcher uploads an even sample, with room for k neighbours of each of its points.
func newSearcher(ctx context.Context, device compute.Device, points []float32, dims, sampled, k int) (*searcher, error) {
	for _, value := range points {
		if !(value >= -largestValue && value <= largestValue) {
			return nil, fmt.Errorf("a feature is %v", value)
		}
	}
	a, set := compute.NewArena(device), compute.PointSet{Dims: dims}
	tiles, d := (sampled+tile.Size-1)/tile.Size, set.Padded()
	set.Points, set.Tiles = compute.Shared[float32](a, sampled*d+tile.Slack), compute.Local[tile.Row](a, tiles*d)
	s := &searcher{crew: compute.NewCrew(device, device.Info().Streams), arena: a, kernel: compute.FindNeighbours{
		Set: set, Tiles: tiles, K: k,
		Boxes:      compute.Shared[float32](a, 2*tiles*d),
		Floors:     compute.Shared[float32](a, tiles*tile.Size),
		Groups:     compute.Shared[int32](a, tiles*tile.Size),
		TileGroups: compute.Shared[int32](a, tiles),
		Queries:    compute.Shared[compute.NeighbourQuery](a, sampled),
		Found:      compute.Shared[compute.Neighbour](a, sampled*k),
	}}
	index := compute.Shared[int32](a, tiles*tile.Size)
	if err := a.Err(); err != nil {
		s.close()
		return nil, err
	}

	pointOf := func(row int) int { return row * (len(points) / dims) / sampled }
	s.rows = index.Host()[:sampled]
	for row := range s.rows {
		s.rows[row] = int32(row)
		copy(set.Points.Host()[row*d:], points[pointOf(row)*dims:][:dims])
	}
	s.tree = newKDTree(set.Points.Host(), d, s.rows, s.kernel.Boxes.Host())
	for _, row := range s.rows {
		s.order = append(s.order, int32(pointOf(int(row))))
	}
	set.Points.Push(s.crew, sampled*d)
	index.Push(s.crew, index.Len())
	s.kernel.Boxes.Push(s.crew, s.kernel.Boxes.Len())
	s.crew.Spread(ctx, 0, func(p compute.Portion) compute.Kernel {
		return compute.GatherPoints{Set: set, Index: index, Count: tiles, Portion: p}
	})
	return s, nil
}

func (s *searcher) close() {
	s.crew.Close()
	s.arena.Free()
}

// describe gives each target its floor and its group.
func (s *searcher) describe(floors []float32, groups []int32) {
	k := &s.kernel
	for i := copy(k.Floors.Host(), floors); i < k.Floors.Len(); i++ {
		k.Floors.Host()[i] = endless
	}
	copy(k.Groups.Host(), groups)
	for t := range k.Tiles {
		members := groups[t*tile.Size : min((t+1)*tile.Size, len(groups))]
		k.TileGroups.Host()[t] = members[0]
		if slices.ContainsFunc(members, func(group int32) bool { return group != members[0] }) {
			k.TileGroups.Host()[t] = -1
		}
	}
	k.Floors.Push(s.crew, k.Floors.Len())
	k.Groups.Push(s.crew, k.Groups.Len())
	k.TileGroups.Push(s.crew, k.Tiles)
}

// search lists k neighbours of each listed target. The result is valid until the next search.
func (s *searcher) search(ctx context.Context, targets []int32, k int, limit func(target int32) float32) ([]compute.Neighbour, error) {
	for i, target := range targets {
		s.kernel.Queries.Host()[i] = compute.NeighbourQuery{
			Point: s.rows[target], Group: s.kernel.Groups.Host()[target],
			Floor: s.kernel.Floors.Host()[target], Limit: limit(target), Near: target / tile.Size,
		}
	}
	return s.answer(ctx, len(targets), k)
}

func (s *searcher) answer(ctx context.Context, count, k int) ([]compute.Neighbour, error) {
	s.kernel.Queries.Push(s.crew, count)
	s.crew.Spread(ctx, 2*count*len(s.order)*s.kernel.Set.Padded(), func(p compute.Portion) compute.Kernel {
		kernel := s.kernel
		kernel.Count, kernel.K, kernel.Portion = count, k, p
		return kernel
	})
	s.kernel.Found.Pull(s.crew, count*k)
	return s.kernel.Found.Host()[:count*k], cmp.Or(s.crew.Wait(), ctx.Err())
}

// eachUnsampled finds the nearest target of each point outside the sample. Those take the place
// of the sample's rows, so no search can follow.
func (s *searcher) eachUnsampled(ctx context.Context, points []float32, visit func(point int, nearest compute.Neighbour)) error {
	set, sampled := s.kernel.Set, len(s.order)
	s.describe(make([]float32, sampled), make([]int32, sampled))
	isSampled := make([]bool, len(points)/set.Dims)
	for _, point := range s.order {
		isSampled[point] = true
	}
	byTile := make([][]int, s.kernel.Tiles)
	for point, skip := range isSampled {
		if !skip {
			t := s.tree.tileOf(points[point*set.Dims:])
			byTile[t] = append(byTile[t], point)
		}
	}
	for rest := range slices.Chunk(slices.Concat(byTile...), sampled) {
		for row, point := range rest {
			features := points[point*set.Dims:][:set.Dims]
			copy(set.Points.Host()[row*set.Padded():], features)
			s.kernel.Queries.Host()[row] = compute.NeighbourQuery{Point: int32(row), Group: 1, Limit: endless, Near: s.tree.tileOf(features)}
		}
		set.Points.Push(s.crew, len(rest)*set.Padded())
		found, err := s.answer(ctx, len(rest), 1)
		if err != nil {
			return err
		}
		for row, nearest := range found {
			visit(rest[row], nearest)
		}
	}
	return nil
}
