package metrics

import (
	"math"
	"slices"

	"winnow/compute/simd"
	"winnow/sorting/metrics/linear"
)

// Gauge measures squared Mahalanobis distances under the average covariance of some models.
type Gauge struct {
	noise    float64
	discount [][]float32 // by Woodbury's identity, the precision is (I − Σ row × rowᵀ) / noise
}

// NewGauge pools the models on the sites [first, first+sites).
func NewGauge(first, sites int, models ...*Model) *Gauge {
	g, dims := &Gauge{}, sites*components
	share := 1 / float64(len(models))
	var factors [][]float32
	for _, m := range models {
		g.noise += share * m.Noise
		for _, factor := range m.Factors {
			moved := make([]float32, dims)
			if offset := (m.First - first) * components; offset > -m.Dims && offset < dims {
				copy(moved[max(offset, 0):], factor[max(-offset, 0):])
			}
			linear.Scale(moved, float32(math.Sqrt(share)))
			factors = append(factors, moved)
		}
	}
	if len(factors) == 0 {
		return g
	}
	gram := linear.Project(nil, slices.Concat(factors...), factors)
	for _, weights := range linear.Whitener(nil, gram, len(factors), g.noise) {
		row := make([]float32, dims)
		for j, weight := range weights {
			simd.AddScaled(row, factors[j], weight)
		}
		g.discount = append(g.discount, row)
	}
	return g
}

// Squared is the squared Mahalanobis length of a difference.
func (g *Gauge) Squared(difference []float32) float64 {
	sum := float64(simd.Dot(difference, difference))
	for _, row := range g.discount {
		sum -= square(float64(simd.Dot(row, difference)))
	}
	return max(sum, 0) / g.noise
}

// Discriminant turns a difference of means, in place, into the direction that best tells them apart.
func (g *Gauge) Discriminant(difference []float32) []float32 {
	along := make([]float32, len(g.discount))
	for j, row := range g.discount {
		along[j] = simd.Dot(row, difference)
	}
	for j, row := range g.discount {
		simd.AddScaled(difference, row, -along[j])
	}
	return difference
}
