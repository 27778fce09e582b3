// Package numeric holds the small numerical tools that the sorter's stages share.
package numeric

import (
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"gonum.org/v1/gonum/mat"

	"winnow/compute/simd"
)

// Parallel calls work for 0..n-1 on all cores.
func Parallel(n int, work func(i int)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				work(i)
			}
		})
	}
	workers.Wait()
}

// Quantile is the value that a share q of values lie below; 0 if there are none. It reorders them.
func Quantile[T float32 | float64](values []T, q float64) T {
	if len(values) == 0 {
		return 0
	}
	k := min(int(q*float64(len(values))), len(values)-1)
	for low, high := 0, len(values)-1; low < high; {
		pivot, i, j := values[k], low, high
		for i <= j {
			for values[i] < pivot {
				i++
			}
			for values[j] > pivot {
				j--
			}
			if i <= j {
				values[i], values[j] = values[j], values[i]
				i, j = i+1, j-1
			}
		}
		if j < k {
			low = i
		}
		if k < i {
			high = j
		}
	}
	return values[k]
}

// Median leaves values as they are.
func Median[T float32 | float64](values []T) T { return Quantile(slices.Clone(values), 0.5) }

// Eigen decomposes a symmetric n × n matrix. Values fall; vectors has one in each row.
func Eigen(matrix []float64, n int) (values, vectors []float64) {
	var decomposition mat.EigenSym
	if !decomposition.Factorize(mat.NewSymDense(n, matrix), true) {
		panic("numeric: the matrix is not finite")
	}
	values, vectors = decomposition.Values(nil), make([]float64, n*n)
	slices.Reverse(values)
	columns := decomposition.RawQ()
	for i := range n {
		for j := range n {
			vectors[i*n+j] = columns.At(j, n-1-i)
		}
	}
	return values, vectors
}

// Orthonormalise works on rows of that size, in order. A row beyond their rank becomes 0.
func Orthonormalise(rows []float32, size int) {
	for start := 0; start < len(rows); start += size {
		row := rows[start:][:size]
		before := simd.Dot(row, row)
		for earlier := range slices.Chunk(rows[:start], size) {
			simd.AddScaled(row, earlier, -simd.Dot(row, earlier))
		}
		var scale float32
		if energy := simd.Dot(row, row); energy > 1e-10*before {
			scale = 1 / Sqrt(energy)
		}
		for i := range row {
			row[i] *= scale
		}
	}
}

// Interpolator gives the band-limited value at place x as weights on the samples from first on.
func Interpolator(x float64) (first int, weights []float32) {
	const lobes = 6
	first, weights = int(math.Floor(x))-lobes+1, make([]float32, 2*lobes)
	for i := range weights {
		away := x - float64(first+i)
		weights[i] = float32(sinc(away) * sinc(away/lobes))
	}
	return first, weights
}

func sinc(x float64) float64 {
	if x == 0 {
		return 1
	}
	return math.Sin(math.Pi*x) / (math.Pi * x)
}

// RoundUp is the least multiple of step that is at least n.
func RoundUp(n, step int) int { return (n + step - 1) / step * step }

// Sqrt is math.Sqrt for float32.
func Sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }

// Abs is math.Abs for float32.
func Abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }

// Uniform maps a key to a number in [0, 1) that looks random.
func Uniform(key uint64) float64 {
	key = (key ^ key>>30 ^ 0x9e3779b97f4a7c15) * 0xbf58476d1ce4e5b9
	key = (key ^ key>>27) * 0x94d049bb133111eb
	return float64((key^key>>31)>>11) / (1 << 53)
}

// Spread picks at most limit of the items, evenly spaced.
func Spread[T any](items []T, limit int) []T {
	if len(items) <= limit {
		return items
	}
	picked := make([]T, limit)
	for i := range picked {
		picked[i] = items[(2*i+1)*len(items)/(2*limit)]
	}
	return picked
}
