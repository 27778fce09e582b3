package hdbscan

import (
	"cmp"
	"math"
	"slices"
)

// cluster is a branch of the condensed hierarchy. As the distance shrinks it is born in a split,
// sheds points, and ends in a split into clusters or by getting too small.
type cluster struct {
	parent    int     // comes before it; the root, 0, has none
	birth     float32 // squared distance
	size      int
	stability float64 // Σ over its points of (λ on leaving − λ at birth), λ = 1/distance
}

type hierarchy struct {
	clusters []cluster
	last     []int // the last cluster that each point was in
}

// lambda treats coinciding points as very near.
func lambda(squared float32) float64 { return 1 / math.Sqrt(max(float64(squared), 1e-30)) }

// condense turns a spanning tree into the hierarchy of its parts that have minSize ≥ 2 points.
func condense(edges []edge, minSize int) hierarchy {
	// Single linkage: nodes below n are points, and node n+i is the union that edge i makes.
	slices.SortFunc(edges, func(p, q edge) int { return cmp.Or(cmp.Compare(p.weight, q.weight), int(p.a-q.a), int(p.b-q.b)) })
	n := len(edges) + 1
	tops, sizes, children := newForest(2*n-1), slices.Repeat([]int{1}, 2*n-1), make([][2]int32, n-1)
	for i, e := range edges {
		a, b := tops.root(e.a), tops.root(e.b)
		tops[a], tops[b], sizes[n+i], children[i] = int32(n+i), int32(n+i), sizes[a]+sizes[b], [2]int32{a, b}
	}

	clusters, owners := []cluster{{birth: endless, size: n}}, make([]int, 2*n-1)
	for i, e := range slices.Backward(edges) {
		owner, pair := owners[n+i], children[i]
		splits := min(sizes[pair[0]], sizes[pair[1]]) >= minSize
		for _, child := range pair {
			owners[child] = owner
			if leaves := splits || sizes[child] < minSize; leaves && sizes[n+i] >= minSize {
				clusters[owner].stability += float64(sizes[child]) * (lambda(e.weight) - lambda(clusters[owner].birth))
			}
			if splits {
				owners[child], clusters = len(clusters), append(clusters, cluster{parent: owner, birth: e.weight, size: sizes[child]})
			}
		}
	}
	return hierarchy{clusters, owners[:n]}
}

// choose picks the clusters, other than the root, of the greatest total stability.
// It returns each point's label and each label's squared distance at birth.
func (h hierarchy) choose() (labels []int32, births []float32) {
	below, worthy := make([]float64, len(h.clusters)), make([]bool, len(h.clusters))
	for c := len(h.clusters) - 1; c > 0; c-- {
		// One that ends where it is born is only a tie among equal distances.
		stability := h.clusters[c].stability
		if worthy[c] = stability > 0 && stability >= below[c]; worthy[c] {
			below[c] = stability
		}
		below[h.clusters[c].parent] += below[c]
	}

	var chosen []int
	within := make([]int, len(h.clusters)) // the chosen cluster that holds each, or the root
	for c := 1; c < len(h.clusters); c++ {
		if within[c] = within[h.clusters[c].parent]; within[c] == 0 && worthy[c] {
			within[c], chosen = c, append(chosen, c)
		}
	}
	slices.SortStableFunc(chosen, func(a, b int) int { return h.clusters[b].size - h.clusters[a].size })
	labelOf := slices.Repeat([]int32{Noise}, len(h.clusters))
	for label, c := range chosen {
		labelOf[c], births = int32(label), append(births, h.clusters[c].birth)
	}
	for _, c := range h.last {
		labels = append(labels, labelOf[within[c]])
	}
	return labels, births
}
