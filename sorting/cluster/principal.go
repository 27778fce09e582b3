package cluster

import (
	"winnow/compute/simd"
	"winnow/sorting/metrics/linear"
	"winnow/sorting/numeric"
)

// principal centres n rows and projects them on their leading dims axes (a multiple of 8), strongest first.
// The axes that so few rows cannot support give 0.
func principal(rows []float32, n, dims int) []float32 {
	const (
		maxRows    = 1500
		iterations = 6
		// Few rows fall into clusters by chance if they are given many axes.
		rowsPerAxis, minAxes = 40, 4
	)
	size := len(rows) / n
	linear.Subtract(rows, linear.Mean(rows, size))
	step := (n + maxRows - 1) / maxRows
	used := (n + step - 1) / step
	moment := secondMoment(rows, used, size, step*size)

	// Subspace iteration: axes are rows, orthonormalised in order.
	axes, next := make([]float32, dims*size), make([]float32, dims*size)
	for i := range axes {
		axes[i] = float32(numeric.Uniform(uint64(i)) - 0.5)
	}
	for range iterations {
		simd.Gemm(dims, size, size, axes, size, moment, size, next, size)
		axes, next = next, axes
		numeric.Orthonormalise(axes, size)
	}
	clear(axes[min(max(n/rowsPerAxis, minAxes), dims)*size:])
	for i, value := range axes {
		next[i%size*dims+i/size] = value
	}
	points := make([]float32, n*dims)
	simd.Gemm(n, dims, size, rows, size, next, dims, points, dims)
	return points
}

// secondMoment is the mean outer product of n rows of that size. Rows far larger than most are
// collisions, and count no more than the large end of the rest.
func secondMoment(rows []float32, n, size, stride int) []float32 {
	const block = 64
	energies := make([]float32, n)
	for i := range energies {
		energies[i] = simd.Dot(rows[i*stride:][:size], rows[i*stride:])
	}
	limit := 3*numeric.Median(energies) + 1e-6
	moment, columns := make([]float32, size*size), make([]float32, size*block)
	for first := 0; first < n; first += block {
		count := min(block, n-first)
		for i := range count {
			weight := limit / max(energies[first+i], limit) / float32(n)
			for f, value := range rows[(first+i)*stride:][:size] {
				columns[f*block+i] = value * weight
			}
		}
		simd.GemmAdd(size, size, count, columns, block, rows[first*stride:], stride, moment, size)
	}
	return moment
}
