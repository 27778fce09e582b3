package compute

import (
	"math"
	"unsafe"

	"winnow/compute/tile"
)

// RowMoments are a row's mean and population standard deviation.
type RowMoments struct{ Mean, Deviation float32 }

// RowStats describes Rows rows of Length values each; row r starts at Offset + r × Stride.
// It uses Welford's method, merged in a tree, so a large mean does not drown a small deviation.
type RowStats struct {
	Values                       Buffer[float32]
	Offset, Rows, Length, Stride int
	Result                       Buffer[RowMoments]
}

// welfordSums are a count, a mean and the sum of squared deviations from it.
type welfordSums struct{ count, mean, squares float64 }

func (a welfordSums) merge(b welfordSums) welfordSums {
	count, delta := a.count+b.count, b.mean-a.mean
	share := b.count / max(count, 1)
	return welfordSums{count, a.mean + delta*share, a.squares + b.squares + delta*delta*a.count*share}
}

func (k RowStats) onCPU(s *scratch) {
	lanes := scratchOf[tile.Row](s, 2)
	for r := range k.Rows {
		sums := welfordOf(k.Values.Host()[k.Offset+r*k.Stride:][:k.Length], &lanes[0], &lanes[1])
		k.Result.Host()[r] = RowMoments{float32(sums.mean), float32(math.Sqrt(sums.squares / max(sums.count, 1)))}
	}
}

func welfordOf(values []float32, means, squares *tile.Row) (sums welfordSums) {
	const leafRows = 256
	rows := len(values) / tile.Size
	if rows > leafRows {
		half := rows / 2 * tile.Size
		return welfordOf(values[:half], means, squares).merge(welfordOf(values[half:], means, squares))
	}
	if rows > 0 {
		tile.Welford(means, squares, unsafe.Slice((*tile.Row)(values), rows))
		for _, mean := range means {
			sums.mean += float64(mean) / tile.Size
		}
		for lane, mean := range means {
			delta := float64(mean) - sums.mean
			sums.squares += float64(squares[lane]) + delta*delta*float64(rows)
		}
		sums.count = float64(rows * tile.Size)
	}
	for _, value := range values[rows*tile.Size:] {
		sums = sums.merge(welfordSums{count: 1, mean: float64(value)})
	}
	return sums
}

func (k RowStats) onGPU(l launcher) {
	l.launch("rowstats", spread(k.Rows), [4]int32{int32(k.Offset), int32(k.Rows), int32(k.Length), int32(k.Stride)},
		[]*memory{k.Values.memory, k.Result.memory})
}
