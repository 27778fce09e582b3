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

// Transpose gives the transpose with its rows padded by zeros to the stride at which Gemm is fastest.
func Transpose(rows []float32, dims int) (columns []float32, stride int) {
	n := len(rows) / dims
	stride = numeric.RoundUp(n, 16)
	if stride%128 == 0 {
		stride += 16 // or the columns would fall into a few cache sets
	}
	columns = make([]float32, dims*stride)
	for i := range n {
		for j, value := range rows[i*dims:][:dims] {
			columns[j*stride+i] = value
		}
	}
	return columns, stride
}

// Scatter is the dims × dims sum of the rows' outer products.
func Scatter(rows []float32, dims int) []float32 {
	columns, stride := Transpose(rows, dims)
	scatter := make([]float32, dims*dims)
	simd.Gemm(dims, dims, len(rows)/dims, columns, stride, rows, dims, scatter, dims)
	return scatter
}

// Project gives each row's inner products with the directions: rows × len(directions).
func Project(rows []float32, directions [][]float32) []float32 {
	k, dims := len(directions), len(directions[0])
	n := len(rows) / dims
	columns, stride := Transpose(slices.Concat(directions...), dims)
	products := make([]float32, n*stride)
	simd.Gemm(n, stride, dims, rows, dims, columns, stride, products, stride)
	for i := range n {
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
	for range iterations + 1 {
		basis = Extend(slices.Clip(excluded), slices.Collect(slices.Chunk(images, dims))...)[len(excluded):]
		if len(basis) == 0 {
			return nil, nil
		}
		images = make([]float32, len(basis)*dims)
		simd.Gemm(len(basis), dims, dims, slices.Concat(basis...), dims, covariance, dims, images, dims)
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
func Whitener(covariance []float32, dims int, ridge float64) [][]float32 {
	symmetric := mat.NewSymDense(dims, nil)
	for i := range dims {
		for j := range i {
			symmetric.SetSym(i, j, float64(covariance[i*dims+j]))
		}
		symmetric.SetSym(i, i, float64(covariance[i*dims+i])+ridge)
	}
	var cholesky mat.Cholesky
	if !cholesky.Factorize(symmetric) {
		return nil
	}
	upper := cholesky.RawU()
	rows := slices.Collect(slices.Chunk(make([]float32, dims*dims), dims))
	for i, row := range rows {
		row[i] = 1
		for j := range i {
			simd.AddScaled(row, rows[j], -float32(upper.At(j, i)))
		}
		Scale(row, float32(1/upper.At(i, i)))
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
