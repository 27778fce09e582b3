package compute

import (
	"unsafe"

	"winnow/compute/tile"
)

// MaxPointDims is the most features a point may have: a covariance must fit in shared memory.
const MaxPointDims = 120

// PointSet holds points twice: point by point as uploaded, for kernels that pick a few, and
// feature-major in tiles of 64, for kernels that sweep them all.
type PointSet struct {
	Dims int
	// Masked points have their expected features, then as many variances.
	Masked bool
	Points Buffer[float32]  // points × Width, then tile.Slack; finite throughout
	Tiles  Buffer[tile.Row] // tiles × Width, filled by GatherPoints
}

// Padded is Dims rounded up to a multiple of 4. The extra features are 0.
func (p PointSet) Padded() int { return ceilDiv(p.Dims, 4) * 4 }

// Width is the number of values stored for a point.
func (p PointSet) Width() int {
	if p.Masked {
		return 2 * p.Padded()
	}
	return p.Padded()
}

// Portion selects items Index, Index+Count, … of a kernel's work, so that the work can be spread
// over cores or short dispatches. The zero value selects all.
type Portion struct{ Index, Count int }

func (p Portion) stride() int { return max(p.Count, 1) }

// of is how many of n items the portion holds.
func (p Portion) of(n int) int { return ceilDiv(max(n-p.Index, 0), p.stride()) }

// GatherPoints fills the first Count tiles of a set with its points in order or, if there is an
// Index, with the Count × 64 points that it lists.
type GatherPoints struct {
	Set     PointSet
	Index   Buffer[int32]
	Count   int
	Portion Portion // of the tiles
}

func (k GatherPoints) onCPU(s *scratch) {
	width, index := k.Set.Width(), &scratchOf[tile.Index](s, 1)[0]
	for i := range index {
		index[i] = int32(i)
	}
	for t := k.Portion.Index; t < k.Count; t += k.Portion.stride() {
		dst := k.Set.Tiles.Host()[t*width:][:width]
		if k.Index.Len() > 0 {
			tile.Gather(dst, k.Set.Points.Host(), (*tile.Index)(k.Index.Host()[t*tile.Size:]))
		} else {
			tile.Gather(dst, k.Set.Points.Host()[t*tile.Size*width:], index)
		}
	}
}

func (k GatherPoints) onGPU(l launcher) {
	l.launch("points_gather", spread(k.Portion.of(k.Count)), [5]int32{
		int32(k.Count), int32(k.Set.Width()), oneIf(k.Index.Len() > 0), int32(k.Portion.Index), int32(k.Portion.stride()),
	}, []*memory{k.Set.Points.memory, k.Index.memory, k.Set.Tiles.memory})
}

// scratchOf is scratch.floats for any type made of numbers.
func scratchOf[T any](s *scratch, n int) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(s.floats(n*sizeOf[T]()/4)))), n)
}

func oneIf(condition bool) int32 {
	if condition {
		return 1
	}
	return 0
}
