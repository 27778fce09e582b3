package metrics

import (
	"math"
	"slices"

	"winnow/compute/simd"
	"winnow/sorting/metrics/linear"
	"winnow/sorting/numeric"
	"winnow/sorting/spikes"
)

// borderLevels is how finely a border follows the first model's course.
const borderLevels = 16

// Border tells the spikes of two models apart, at each spike's own drift. It is for one goroutine.
type Border struct {
	set    *spikes.Set
	x, y   *Model
	gauge  *Gauge
	planes [borderLevels + 1]plane // made when first needed
}

// plane is a log-likelihood ratio that is linear in the features.
type plane struct {
	weights []float32
	offset  float64
}

// NewBorder works on x's window.
func NewBorder(set *spikes.Set, x, y *Model) *Border {
	return &Border{set: set, x: x, y: y, gauge: NewGauge(x.First, set.Space.Window, x, y)}
}

// LogRatios gives each spike's log-likelihood under y less that under x.
func (b *Border) LogRatios(indices []int32) []float64 {
	const chunk = 256
	ratios := make([]float64, 0, len(indices))
	var scratch linear.Scratch
	for part := range slices.Chunk(indices, chunk) {
		rows := b.x.Rows(&scratch, b.set, part, b.x.First, b.set.Space.Window)
		for i, index := range part {
			p := b.planeAt(b.set.Spikes[index].Time)
			ratios = append(ratios, float64(simd.Dot(p.weights, rows[i*b.x.Dims:]))+p.offset)
		}
		scratch.Release()
	}
	return ratios
}

func (b *Border) planeAt(time int64) *plane {
	x, y, space := b.x, b.y, b.set.Space
	p := &b.planes[0]
	if x.Moves() || y.Moves() {
		p = &b.planes[int((x.Course.Place(space, time)+1)/2*borderLevels+0.5)]
	}
	if p.weights == nil {
		own, place := make([]float32, x.Dims), y.Course.Place(space, time)
		p.weights = make([]float32, x.Dims)
		x.MeanOn(own, x.Course.Place(space, time), x.First)
		y.MeanOn(p.weights, place, x.First)
		simd.AddScaled(p.weights, own, -1)
		// The spikes are mostly x's own, so only the noise in y's mean adds to the distance.
		apart := b.gauge.Squared(p.weights) - float64(x.Dims)*y.leverage(place)
		linear.Scale(b.gauge.Discriminant(p.weights), float32(1/b.gauge.noise))
		p.offset = -apart/2 - float64(simd.Dot(p.weights, own))
	}
	return p
}

// Confusion is the mean posterior probability, in the mixture of the two models, that a spike
// of unit a belongs to b. Each spike is judged at the rates around it.
func (s *Sorting) Confusion(a, b int32) float64 {
	const spikes, stretch = 256, 32
	sample := numeric.Spread(s.Model(a).sample, spikes)
	ratios := NewBorder(s.Set, s.Model(a), s.Model(b)).LogRatios(sample)
	sum, timesA, timesB := 0.0, s.Times(a), s.Times(b)
	for start := 0; start < len(sample); start += stretch {
		end := min(start+stretch, len(sample))
		from, to := s.Set.Spikes[sample[max(min(start, end-stretch), 0)]].Time, s.Set.Spikes[sample[end-1]].Time
		prior := math.Log(countWithin(timesB, from, to) / countWithin(timesA, from, to))
		for _, ratio := range ratios[start:end] {
			sum += logistic(prior + ratio)
		}
	}
	return sum / float64(len(sample))
}

func countWithin(times []int64, from, to int64) float64 {
	first, _ := slices.BinarySearch(times, from)
	end, _ := slices.BinarySearch(times, to+1)
	return float64(end - first)
}
