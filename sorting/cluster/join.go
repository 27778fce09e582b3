package cluster

import (
	"math"
	"slices"

	"winnow/compute/simd"
	"winnow/sorting/numeric"
)

// piece is some of a problem's points.
type piece struct {
	members    []int32 // ascending
	sample     []float32
	mean       []float32
	covariance []float32
}

func newPiece(points []float32, dims int, members []int32) *piece {
	const maxSample = 500
	sampled := numeric.Spread(members, maxSample)
	n := len(sampled)
	p := &piece{members: members, sample: make([]float32, 0, n*dims), mean: make([]float32, dims), covariance: make([]float32, dims*dims)}
	for _, member := range sampled {
		p.sample = append(p.sample, points[int(member)*dims:][:dims]...)
		simd.AddScaled(p.mean, points[int(member)*dims:], 1/float32(n))
	}
	// The noise counts as dims points of unit variance, which steadies small pieces.
	columns, weight := make([]float32, dims*n), 1/float32(n+dims)
	for i := range n {
		for d, mean := range p.mean {
			columns[d*n+i] = (p.sample[i*dims+d] - mean) * weight
		}
	}
	simd.Gemm(dims, dims, n, columns, n, p.sample, dims, p.covariance, dims)
	for d := range dims {
		p.covariance[d*dims+d] += float32(dims) * weight
	}
	return p
}

func (p *piece) along(axis []float32) side {
	places := make([]float32, len(p.sample)/len(axis))
	for i := range places {
		places[i] = simd.Dot(axis, p.sample[i*len(axis):])
	}
	return side{places, float32(len(p.members)) / float32(len(places))}
}

// discriminant gives Fisher's axis from a to b, and their squared distance along it in deviations.
func discriminant(a, b *piece) (axis []float32, distance float32) {
	dims := len(a.mean)
	matrix, apart := slices.Clone(a.covariance), slices.Clone(b.mean)
	simd.AddScaled(matrix, b.covariance, 1)
	simd.AddScaled(apart, a.mean, -1)
	axis = slices.Clone(apart)
	for i := range dims { // Gauss-Jordan; the matrix is positive definite
		pivot := matrix[i*dims:][:dims]
		for j := range dims {
			if j != i {
				factor := -matrix[j*dims+i] / pivot[i]
				simd.AddScaled(matrix[j*dims:][:dims], pivot, factor)
				axis[j] += factor * axis[i]
			}
		}
	}
	for i := range axis {
		axis[i] /= matrix[i*dims+i]
	}
	return axis, 2 * simd.Dot(axis, apart)
}

// joinPieces gathers labelled points into pieces and joins the nearest two until all that are left
// are apart, by their density or by twoTrains. It leaves out outliers and pieces too small to be a unit.
func joinPieces(points []float32, dims int, labels []int32, twoTrains func(a, b []int32) bool) (joined [][]int32) {
	const surelyApart = 7 * 7
	byLabel := make([][]int32, slices.Max(labels)+1)
	for i, label := range labels {
		if label >= 0 {
			byLabel[label] = append(byLabel[label], int32(i))
		}
	}
	type pair struct {
		a, b     *piece
		axis     []float32
		distance float32
	}
	var pieces []*piece
	var pairs []pair
	add := func(members []int32) {
		p := newPiece(points, dims, members)
		for _, other := range pieces {
			if axis, distance := discriminant(other, p); distance < surelyApart {
				pairs = append(pairs, pair{other, p, axis, distance})
			}
		}
		pieces = append(pieces, p)
	}
	for _, members := range byLabel {
		if len(members) > 0 {
			add(members)
		}
	}
	for len(pairs) > 0 {
		nearest, least := 0, float32(math.MaxFloat32)
		for i, p := range pairs {
			if p.distance < least {
				nearest, least = i, p.distance
			}
		}
		a, b, axis := pairs[nearest].a, pairs[nearest].b, pairs[nearest].axis
		if v := findValley(a.along(axis), b.along(axis)); v.separates() || v.isWide() && twoTrains(a.members, b.members) {
			pairs = slices.Delete(pairs, nearest, nearest+1)
			continue
		}
		pairs = slices.DeleteFunc(pairs, func(p pair) bool { return p.a == a || p.a == b || p.b == a || p.b == b })
		pieces = slices.DeleteFunc(pieces, func(p *piece) bool { return p == a || p == b })
		add(interleave(a.members, b.members, func(x, y int32) bool { return x < y }))
	}
	for _, p := range pieces {
		if len(p.members) >= minSpikes {
			joined = append(joined, p.members)
		}
	}
	return joined
}

// interleave merges two sorted slices into a new one.
func interleave[T any](a, b []T, less func(x, y T) bool) []T {
	merged := make([]T, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		if less(b[0], a[0]) {
			merged, b = append(merged, b[0]), b[1:]
		} else {
			merged, a = append(merged, a[0]), a[1:]
		}
	}
	return append(append(merged, a...), b...)
}
