package hdbscan

import (
	"context"
	"slices"

	"winnow/compute"
)

// leastNeighbours are listed however few set the core distance: they spare most later searches.
const leastNeighbours = 8

// edge joins two targets; its weight is their squared mutual reachability.
type edge struct {
	a, b   int32
	weight float32
}

// forest is a union-find structure: each item's parent.
type forest []int32

func newForest(n int) forest {
	f := make(forest, n)
	for i := range f {
		f[i] = int32(i)
	}
	return f
}

func (f forest) root(i int32) int32 {
	for f[i] != i {
		f[i] = f[f[i]]
		i = f[i]
	}
	return i
}

// boruvka grows a minimum spanning tree by giving each component its lightest way out, in rounds.
// That is nearly always among the edges already known. A point is searched from only when its
// unknown edges could be lighter, which leaves just the dense cores of components.
type boruvka struct {
	*searcher
	known    []edge    // that may still join two components
	cores    []float32 // squared core distances
	unknown  []float32 // no other edge from a target to another component is lighter
	groups   []int32   // each target's component
	lightest []edge    // out of each component, as far as known
}

func spanningTree(ctx context.Context, s *searcher, minSamples int) ([]edge, error) {
	n := len(s.order)
	b := boruvka{searcher: s, cores: make([]float32, n), unknown: make([]float32, n), groups: newForest(n), lightest: make([]edge, n)}
	if err := b.listNeighbours(ctx, minSamples); err != nil {
		return nil, err
	}
	components, tree := newForest(n), make([]edge, 0, n-1)
	for len(tree) < n-1 {
		largest := b.startRound(components)
		if err := b.searchOutward(ctx, largest); err != nil {
			return nil, err
		}
		for group, e := range b.lightest {
			if int32(group) != b.groups[group] || int32(group) == largest {
				continue
			}
			// Equal weights can close a cycle; any one of its edges may then be left out.
			if from, to := components.root(e.a), components.root(e.b); from != to {
				components[from], tree = to, append(tree, e)
			}
		}
	}
	return tree, nil
}

func (b *boruvka) listNeighbours(ctx context.Context, minSamples int) error {
	k := b.kernel.K
	b.describe(b.cores, b.groups)
	found, err := b.search(ctx, b.groups, k, func(int32) float32 { return endless })
	if err != nil {
		return err
	}
	for target := range b.cores {
		if b.unknown[target] = found[target*k+k-1].Distance; minSamples > 1 {
			b.cores[target] = found[target*k+minSamples-2].Distance
		}
	}
	b.known = make([]edge, 0, len(found))
	for i, neighbour := range found {
		if neighbour.Target >= 0 {
			b.known = append(b.known, edge{int32(i / k), neighbour.Target, max(neighbour.Distance, b.cores[i/k], b.cores[neighbour.Target])})
		}
	}
	return nil
}

// startRound finds each component's lightest known edge, and returns the largest component. That
// one needs no edge of its own: the others will reach it.
func (b *boruvka) startRound(components forest) (largest int32) {
	sizes := make([]int32, len(b.groups))
	for i := range b.groups {
		b.groups[i], b.lightest[i] = components.root(int32(i)), edge{weight: endless}
		sizes[b.groups[i]]++
	}
	b.known = slices.DeleteFunc(b.known, func(e edge) bool { return b.groups[e.a] == b.groups[e.b] })
	for _, e := range b.known {
		b.offer(e)
	}
	return int32(slices.Index(sizes, slices.Max(sizes)))
}

func (b *boruvka) offer(e edge) {
	for _, end := range [2]int32{e.a, e.b} {
		if best := &b.lightest[b.groups[end]]; e.weight < best.weight {
			*best = e
		}
	}
}

// searchOutward makes the lightest edges exact. A few points go first, to tighten the others' limits.
func (b *boruvka) searchOutward(ctx context.Context, skipped int32) error {
	b.describe(b.cores, b.groups)
	limit := func(target int32) float32 { return b.lightest[b.groups[target]].weight }
	for _, step := range []int{32, 1} {
		var targets []int32
		for i := 0; i < len(b.groups); i += step {
			if b.groups[i] != skipped && b.unknown[i] < limit(int32(i)) {
				targets = append(targets, int32(i))
			}
		}
		found, err := b.search(ctx, targets, 1, limit)
		if err != nil {
			return err
		}
		for i, nearest := range found {
			b.learn(targets[i], nearest)
		}
	}
	return nil
}

func (b *boruvka) learn(target int32, nearest compute.Neighbour) {
	if b.unknown[target] = nearest.Distance; nearest.Target >= 0 {
		e := edge{target, nearest.Target, nearest.Distance}
		b.known = append(b.known, e)
		b.offer(e)
	}
}
