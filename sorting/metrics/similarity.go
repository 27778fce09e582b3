package metrics

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"winnow/compute/simd"
	"winnow/sorting/spikes"
)

const (
	wideComponents = spikes.Components
	components     = spikes.FeatureComponents
	// maxLagMS is how differently two units of one neuron may be aligned: on trough and on peak, say.
	maxLagMS = 0.6
)

// basis holds products of the temporal components.
type basis struct {
	// lagged[k][p×Components+q] = Σt shape p(t) × shape q(t+k−len(lagged)/2).
	lagged [][]float32
	// derivative maps one site's features to those of the waveform's slope; components × components.
	derivative []float32
}

func (s *Sorting) basis() *basis {
	return s.common.basis.get(func() *basis {
		space := s.Set.Space
		reach := max(min(int(samples(space.SampleRate, maxLagMS)), space.Length-1), 1)
		shape := func(p int) []float32 { return space.Shapes[p*space.Length:][:space.Length] }
		b := &basis{}
		for lag := -reach; lag <= reach; lag++ {
			products := make([]float32, wideComponents*wideComponents)
			for i := range products {
				p, q := shape(i/wideComponents), shape(i%wideComponents)
				products[i] = simd.Dot(p[max(-lag, 0):len(p)-max(lag, 0)], q[max(lag, 0):len(q)-max(-lag, 0)])
			}
			b.lagged = append(b.lagged, products)
		}

		gram, slopes := mat.NewDense(components, components, nil), mat.NewDense(components, components, nil)
		for p := range components {
			for q := range components {
				i := p*wideComponents + q
				gram.Set(p, q, float64(b.lagged[reach][i]))
				slopes.Set(p, q, float64(b.lagged[reach+1][i]-b.lagged[reach-1][i])/2)
			}
			gram.Set(p, p, gram.At(p, p)+1e-6*float64(b.lagged[reach][0])) // an import may leave components empty
		}
		b.derivative = make([]float32, components*components)
		var solved mat.Dense
		if solved.Solve(gram, slopes) == nil {
			for i := range b.derivative {
				b.derivative[i] = float32(solved.At(i/components, i%components))
			}
		}
		return b
	})
}

// Similarity is the cosine of two units' spatially whitened templates at the best lag, or NaN if one has none.
func (s *Sorting) Similarity(a, b int32) float64 {
	similarity, _ := s.alignment(a, b)
	return similarity
}

// alignment also gives the lag: by how many samples b's template is later than a's.
func (s *Sorting) alignment(a, b int32) (similarity float64, lag int) {
	x, y := s.average(a), s.average(b)
	if x == nil || y == nil {
		return math.NaN(), 0
	}
	lagged := s.basis().lagged
	middle := len(lagged) / 2
	cross := componentProducts(x, y)
	best := simd.Dot(cross, lagged[middle])
	for k, products := range lagged {
		if value := simd.Dot(cross, products); value > best {
			best, lag = value, k-middle
		}
	}
	energy := func(a *average) float64 {
		return float64(a.energy.get(func() float32 { return simd.Dot(componentProducts(a, a), lagged[middle]) }))
	}
	return min(float64(best)/math.Sqrt(energy(x)*energy(y)), 1), lag
}

// componentProducts sums, over the shared sites, each component of x times each of y.
func componentProducts(x, y *average) []float32 {
	products := make([]float32, wideComponents*wideComponents)
	first, end := max(x.first, y.first), min(x.first+x.sites(), y.first+y.sites())
	if x.wide && y.wide && first < end {
		shared := func(a *average) []float32 {
			return a.mean[(first-a.first)*wideComponents : (end-a.first)*wideComponents]
		}
		simd.Outer16((*[256]float32)(products), shared(x), shared(y))
		return products
	}
	for site := first; site < end; site++ {
		other := y.mean[(site-y.first)*y.components:][:y.components]
		for p, value := range x.mean[(site-x.first)*x.components:][:x.components] {
			simd.AddScaled(products[p*wideComponents:][:y.components], other, value)
		}
	}
	return products
}
