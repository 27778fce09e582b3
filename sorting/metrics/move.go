package metrics

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"winnow/compute/simd"
	"winnow/sorting/spikes"
)

// Mover shows how features would look had their neuron moved along the shank, by kriging between
// sites. A 20 µm pitch undersamples a spike, so expect an error of about 1% per µm moved.
type Mover struct {
	sites   []spikes.Site
	inverse mat.Dense
}

// NewMover works on the sites [first, first+sites).
func NewMover(space *spikes.Space, first, sites int) *Mover {
	const ridge = 0.01
	m := &Mover{sites: space.Sites[first:][:sites]}
	kernel := m.kernel(0)
	for i := range sites {
		kernel.Set(i, i, 1+ridge)
	}
	_ = m.inverse.Inverse(kernel) // positive definite by the ridge
	return m
}

// kernel is Matérn's of order 3/2, between the sites less a shift and the sites.
func (m *Mover) kernel(shiftUM float64) *mat.Dense {
	const lengthUM = 20
	kernel := mat.NewDense(len(m.sites), len(m.sites), nil)
	for i, to := range m.sites {
		to.Y -= float32(shiftUM)
		for j, from := range m.sites {
			if from.Group == to.Group {
				apart := to.DistanceUM(from) / lengthUM
				kernel.Set(i, j, (1+apart)*math.Exp(-apart))
			}
		}
	}
	return kernel
}

// By gives the function that moves one row of features in place, toward larger Y.
func (m *Mover) By(shiftUM float64) func(row []float32) {
	var product mat.Dense
	product.Mul(m.kernel(shiftUM), &m.inverse)
	n := len(m.sites)
	weights := make([]float32, n*n)
	for i, weight := range product.RawMatrix().Data {
		weights[i] = float32(weight)
	}
	// Gemm is fast on eight columns. The last two spill over from the next site, and are not used.
	const padded = 8
	before, after := make([]float32, n*components+padded), make([]float32, n*padded)
	return func(row []float32) {
		copy(before, row)
		simd.Gemm(n, padded, n, weights, n, before, components, after, padded)
		for site := range n {
			*(*[components]float32)(row[site*components:]) = [components]float32(after[site*padded:])
		}
	}
}
