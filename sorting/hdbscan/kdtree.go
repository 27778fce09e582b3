package hdbscan

import (
	"math"
	"math/bits"
	"slices"

	"winnow/compute/tile"
)

// kdTree has tiles for leaves. Its left branches hold a power of two of them, so tiles whose
// numbers share their high bits lie close together.
type kdTree struct {
	left, right *kdTree
	feature     int
	threshold   float32 // the least value on the right
	tile        int32
}

// newKDTree sorts rows, which index points of that width, into tiles, and gives each its box.
func newKDTree(points []float32, width int, rows []int32, boxes []float32) *kdTree {
	keys := make([]uint64, len(rows))
	var build func(rows []int32, first int) *kdTree
	build = func(rows []int32, first int) *kdTree {
		node, tiles := &kdTree{tile: int32(first)}, (len(rows)+tile.Size-1)/tile.Size
		if tiles == 1 {
			bound(boxes[2*first*width:][:2*width], points, rows)
			return node
		}
		node.feature = mostVaried(points, width, rows)
		for i, row := range rows {
			keys[i] = uint64(ordered(points[int(row)*width+node.feature]))<<32 | uint64(row)
		}
		half := 1 << (bits.Len(uint(tiles-1)) - 1)
		partition(keys[:len(rows)], half*tile.Size)
		for i := range rows {
			rows[i] = int32(keys[i])
		}
		node.threshold = points[int(rows[half*tile.Size])*width+node.feature]
		node.left, node.right = build(rows[:half*tile.Size], first), build(rows[half*tile.Size:], first+half)
		return node
	}
	return build(rows, 0)
}

func (t *kdTree) tileOf(point []float32) int32 {
	for t.left != nil {
		if point[t.feature] < t.threshold {
			t = t.left
		} else {
			t = t.right
		}
	}
	return t.tile
}

func bound(box, points []float32, rows []int32) {
	width := len(box) / 2
	low, high := slices.Repeat([]float32{endless}, width), slices.Repeat([]float32{-endless}, width)
	for _, row := range rows {
		tile.Extend(low, high, points[int(row)*width:][:width])
	}
	for f := range width {
		box[2*f], box[2*f+1] = low[f], high[f]
	}
}

// mostVaried judges from at most a few hundred of the rows.
func mostVaried(points []float32, width int, rows []int32) int {
	spread, step := make([]float32, width), len(rows)/256+1
	for i := 0; i < len(rows)/2; i += step {
		other := points[int(rows[len(rows)-1-i])*width:]
		for f, x := range points[int(rows[i])*width:][:width] {
			spread[f] += (x - other[f]) * (x - other[f])
		}
	}
	return slices.Index(spread, slices.Max(spread))
}

// ordered maps floats to integers in the same order.
func ordered(x float32) uint32 {
	b := math.Float32bits(x)
	return b ^ (uint32(int32(b)>>31) | 1<<31)
}

// partition puts the key of that rank in its place, the lesser keys before it; keys are distinct.
func partition(keys []uint64, rank int) {
	for random := uint64(1); len(keys) > 1; {
		random = random*6364136223846793005 + 1442695040888963407
		last, chosen := len(keys)-1, int(random>>33)%len(keys)
		keys[chosen], keys[last] = keys[last], keys[chosen]
		pivot, less := keys[last], 0
		for i, key := range keys[:last] {
			keys[i], keys[less] = keys[less], key
			if key < pivot {
				less++
			}
		}
		keys[less], keys[last] = pivot, keys[less]
		if rank <= less {
			keys = keys[:less]
		} else {
			keys, rank = keys[less+1:], rank-less-1
		}
	}
}
