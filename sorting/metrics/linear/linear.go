// Package linear is the float32 algebra of small samples: a few hundred rows of about a hundred values.
// Matrices are row-major.
package linear

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"winnow/compute/simd"
	"winnow/sorting/numeric"
)

// Scale multiplies values in place.
func Scale(values []float32, factor float32) {
	for i := range values {
		values[i] *= factor
	}
}

// Norm is the Euclidean length.
func Norm(values []float32) float64 { return math.Sqrt(float64(simd.Dot(values, values))) }

// Mean averages the rows.
func Mean(rows []float32, dims int) []float32 {
	mean := make([]float32, dims)
	for row := range slices.Chunk(rows, dims) {
		simd.AddScaled(mean, row, float32(dims)/float32(len(rows)))
	}
	return mean
}

// Subtract takes centre from each row.
func Subtract(rows, centre []float32) {
	for row := range slices.Chunk(rows, len(centre)) {
		simd.AddScaled(row, centre, -1)
	}
}

// Transpose gives the transpose, at the stride at which Gemm is fastest. What pads its rows is 0.
func Transpose(scratch *Scratch, rows []float32, dims int) (columns []float32, stride int) {
	n := len(rows) / dims
	stride = numeric.RoundUp(n, 8)
	if stride%128 == 0 {
		stride += 16 // or the columns would fall into a few cache sets
	}
	columns = scratch.Take(dims * stride)
	i := 0
	for ; i+4 <= n; i += 4 {
		a := rows[i*dims:][:dims]
		b, c, d := rows[(i+1)*dims:][:len(a)], rows[(i+2)*dims:][:len(a)], rows[(i+3)*dims:][:len(a)]
		for j := range a {
			out := (*[4]float32)(columns[j*stride+i:])
			out[0], out[1], out[2], out[3] = a[j], b[j], c[j], d[j]
		}
	}
	for j := range dims {
		for k := i; k < n; k++ {
			columns[j*stride+k] = rows[k*dims+j]
		}
		clear(columns[j*stride+n : (j+1)*stride])
	}
	return columns, stride
}

// Scatter is the dims × dims sum of the rows' outer products.
func Scatter(scratch *Scratch, rows []float32, dims int) []float32 {
	const blockRows, band = 64, 16
	scatter := scratch.Take(dims * dims)
	clear(scatter)
	var own Scratch
	for block := range slices.Chunk(rows, blockRows*dims) {
		columns, stride := Transpose(&own, block, dims)
		for i := 0; i < dims; i += band {
			end := min(i+band, dims)
			simd.GemmAdd(end-i, end, len(block)/dims, columns[i*stride:], stride, block, dims, scatter[i*dims:], dims)
		}
		own.Release()
	}
	for i := range dims {
		for j := range i {
			scatter[j*dims+i] = scatter[i*dims+j]
		}
	}
	return scatter
}

// Project gives each row's inner products with the directions: rows × len(directions).
func Project(scratch *Scratch, rows []float32, directions [][]float32) []float32 {
	k, dims := len(directions), len(directions[0])
	n, flat := len(rows)/dims, scratch.Take(k*dims)
	for j, direction := range directions {
		copy(flat[j*dims:], direction)
	}
	columns, stride := Transpose(scratch, flat, dims)
	products := scratch.Take(n * stride)
	simd.Gemm(n, stride, dims, rows, dims, columns, stride, products, stride)
	for i := 1; i < n && stride > k; i++ {
		copy(products[i*k:][:k], products[i*stride:])
	}
	return products[:n*k]
}

// Extend appends to an orthonormal basis what is new in each vector, if anything is. It overwrites the vectors.
func Extend(basis [][]float32, vectors ...[]float32) [][]float32 {
	for _, vector := range vectors {
		before := Norm(vector)
		for _, other := range basis {
			simd.AddScaled(vector, other, -simd.Dot(vector, other))
		}
		if after := Norm(vector); after > 1e-3*before {
			Scale(vector, float32(1/after))
			basis = append(basis, vector)
		}
	}
	return basis
}

// Principal approximates up to k leading eigenvectors and eigenvalues of a covariance, among
// the directions at right angles to the orthonormal set excluded, by subspace iteration.
func Principal(covariance []float32, dims, k int, excluded [][]float32) (directions [][]float32, variances []float64) {
	const spare, iterations = 2, 4
	random := rand.New(rand.NewPCG(1, 2))
	images := make([]float32, min(k+spare, dims)*dims)
	for i := range images {
		images[i] = random.Float32() - 0.5
	}
	var basis [][]float32
	other := make([]float32, len(images))
	for range iterations + 1 {
		basis = Extend(slices.Clip(excluded), slices.Collect(slices.Chunk(images, dims))...)[len(excluded):]
		if len(basis) == 0 {
			return nil, nil
		}
		images, other = other[:len(basis)*dims], images
		for i, vector := range basis {
			simd.Gemm(1, dims, dims, vector, dims, covariance, dims, images[i*dims:], dims)
		}
	}
	small := mat.NewSymDense(len(basis), nil)
	for i := range basis {
		for j := range i + 1 {
			small.SetSym(i, j, float64(simd.Dot(basis[i], images[j*dims:][:dims])))
		}
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(small, true) {
		return nil, nil
	}
	for j := len(basis) - 1; j >= max(len(basis)-k, 0); j-- {
		direction := make([]float32, dims)
		for i, vector := range basis {
			simd.AddScaled(direction, vector, float32(eigen.RawQ().At(i, j)))
		}
		directions, variances = append(directions, direction), append(variances, eigen.RawValues()[j])
	}
	return directions, variances
}

// Whitener gives the rows of L⁻¹, where covariance + ridge × I = LLᵀ, or nil if that is singular.
// The squared length of L⁻¹x is x's squared Mahalanobis distance.
func Whitener(scratch *Scratch, covariance []float32, dims int, ridge float64) [][]float32 {
	// Row i of L⁻¹ is the unit vector made orthonormal, under the covariance, to the rows before it.
	rows := slices.Collect(slices.Chunk(scratch.Take(dims*dims), dims))
	for i, row := range rows {
		clear(row)
		row[i] = 1
		variance := float64(covariance[i*dims+i]) + ridge
		left := variance
		for _, earlier := range rows[:i] {
			shared := simd.Dot(earlier, covariance[i*dims:])
			simd.AddScaled(row, earlier, -shared)
			left -= float64(shared) * float64(shared)
		}
		if !(left > 1e-5*variance) {
			return nil
		}
		Scale(row, float32(1/math.Sqrt(left)))
	}
	return rows
}

// Solve gives covariance⁻¹ × vector, from the covariance's Whitener.
func Solve(whitener [][]float32, vector []float32) []float32 {
	solution := make([]float32, len(vector))
	for _, row := range whitener {
		simd.AddScaled(solution, row, simd.Dot(row, vector))
	}
	return solution
}
