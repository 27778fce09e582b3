package metrics

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"winnow/compute/simd"
	"winnow/sorting/metrics/linear"
	"winnow/sorting/spikes"
)

const (
	maxFactors      = 4
	shapeDirections = 3
	spikesPerTerm   = 15 // the least that support one more term of the mean's curve
)

// Model is a unit's distribution of features: Gaussian, about a mean that follows a smooth curve
// along the unit's Course, with equal noise in all directions and more in a few, such as amplitude.
type Model struct {
	First, Dims int // the window's first site, and its features
	Course      Course
	Noise       float64     // variance outside the factors
	Factors     [][]float32 // orthogonal; the covariance is Noise × I + Σ factor × factorᵀ
	// Nuisance spans what varies within one neuron: amplitude first, then timing within a sample.
	Nuisance [][]float32
	// Shape holds the directions of most variance besides those, where a second neuron would show.
	Shape [][]float32

	sample      []int32
	polynomials []polynomial
	terms       [][]float32 // the mean is Σ polynomials[j](place) × terms[j]
	scores      []float32   // the sample's residuals along scored()
	outside     *average    // stands in for the mean beyond the window; may be nil
}

// Mean is the average over the unit's spikes.
func (m *Model) Mean() []float32 { return m.terms[0] }

// Moves reports whether the mean changes along the course.
func (m *Model) Moves() bool { return len(m.terms) > 1 }

// Strength is the length of the mean in noise deviations, less what the noise in its estimate adds.
func (m *Model) Strength() float64 {
	return math.Sqrt(max(square(linear.Norm(m.Mean()))/m.Noise-float64(m.Dims)/float64(len(m.sample)), 0))
}

// Bulk is the entropy, in nats, that the factors add to that of noise.
func (m *Model) Bulk() (nats float64) {
	for _, factor := range m.Factors {
		nats += math.Log1p(square(linear.Norm(factor))/m.Noise) / 2
	}
	return nats
}

// MeanOn writes the mean at a place of the course on the sites from first on.
func (m *Model) MeanOn(dst []float32, place float64, first int) {
	clear(dst)
	end := first + len(dst)/components
	from, to := max(first, m.First), min(end, m.First+m.Dims/components)
	if from < to {
		part := dst[(from-first)*components : (to-first)*components]
		for j, term := range m.terms {
			simd.AddScaled(part, term[(from-m.First)*components:][:len(part)], float32(m.polynomials[j].at(place)))
		}
	}
	if a := m.outside; a != nil && len(dst) != (to-from)*components {
		for site := max(first, a.first); site < min(end, a.first+a.sites()); site++ {
			if site < from || site >= to {
				copy(dst[(site-first)*components:][:components], a.mean[(site-a.first)*a.components:])
			}
		}
	}
}

// leverage is the variance of the mean's estimate at a place, relative to that of one spike.
func (m *Model) leverage(place float64) float64 {
	sum := 0.0
	for j := range m.polynomials {
		sum += square(m.polynomials[j].at(place))
	}
	return sum / float64(len(m.sample))
}

// Rows gives the features of some of the model's spikes on the sites [first, first+sites).
// Windows differ between spikes: on a site outside its own, a spike takes the expected value.
func (m *Model) Rows(scratch *linear.Scratch, set *spikes.Set, indices []int32, first, sites int) []float32 {
	rows := scratch.Take(len(indices) * sites * components)
	dims := sites * components
	prefetch(set, indices)
	for i, index := range indices {
		row := rows[i*dims:][:dims]
		from, to := readObserved(set, row, index, first)
		if from == 0 && to == sites {
			continue
		}
		place := 0.0
		if m.Moves() {
			place = m.Course.Place(set.Space, set.Spikes[index].Time)
		}
		m.MeanOn(row[:from*components], place, first)
		m.MeanOn(row[to*components:], place, first+to)
	}
	return rows
}

// Detrend subtracts from rows on the model's window the mean at each spike's time.
func (m *Model) Detrend(set *spikes.Set, rows []float32, indices []int32) {
	linear.Subtract(rows, m.Mean())
	if !m.Moves() {
		return
	}
	for i, index := range indices {
		place := m.Course.Place(set.Space, set.Spikes[index].Time)
		for j := 1; j < len(m.terms); j++ {
			simd.AddScaled(rows[i*m.Dims:][:m.Dims], m.terms[j], -float32(m.polynomials[j].at(place)))
		}
	}
}

// Model is nil without features.
func (s *Sorting) Model(id int32) *Model {
	u := s.unit(id)
	return u.model.get(func() *Model {
		if !s.HasFeatures() || len(u.spikes) == 0 {
			return nil
		}
		var scratch linear.Scratch
		defer scratch.Release()
		m := &Model{Dims: s.Set.Space.Window * components, outside: s.average(id)}
		m.sample, m.First = s.sample(id)
		var places []float64
		m.Course, places = newCourse(s.Set, s.Site(id), m.sample)
		rows := scratch.Take(len(m.sample) * m.Dims)
		m.fitCurve(rows, readCentred(s.Set, rows, m.sample, m.First), places)
		m.fitCovariance(&scratch, rows, s.basis().derivative)
		return m
	})
}

// fitCurve keeps the terms that explain clearly more than chance would, and subtracts them from the centred rows.
func (m *Model) fitCurve(rows, mean []float32, places []float64) {
	n := float64(len(places))
	polynomials, values := orthonormal(places, min(powers-1, len(places)/spikesPerTerm))
	m.polynomials, m.terms = polynomials[:1:1], [][]float32{mean}
	total := square(linear.Norm(rows))
	for j := 1; j < len(polynomials); j++ {
		term := make([]float32, m.Dims)
		for i, value := range values[j] {
			simd.AddScaled(term, rows[i*m.Dims:][:m.Dims], float32(value/n))
		}
		explained := n * square(linear.Norm(term))
		if explained <= 1.5*total/n {
			continue
		}
		total -= explained
		for i, value := range values[j] {
			simd.AddScaled(rows[i*m.Dims:][:m.Dims], term, -float32(value))
		}
		m.polynomials, m.terms = append(m.polynomials, polynomials[j]), append(m.terms, term)
	}
}

// fitCovariance keeps as factors the directions above the largest variance that noise alone gives in such a sample.
func (m *Model) fitCovariance(scratch *linear.Scratch, residuals, derivative []float32) {
	freedom := float64(max(len(m.sample)-len(m.terms), 1))
	covariance := linear.Scatter(scratch, residuals, m.Dims)
	linear.Scale(covariance, float32(1/freedom))
	variances := make([]float64, 0, m.Dims)
	for i := range m.Dims {
		if variance := covariance[i*m.Dims+i]; variance > 0 {
			variances = append(variances, float64(variance))
		}
	}
	live := len(variances)
	if m.Noise = 1; live == 0 {
		return
	}
	m.Noise = median(variances)
	directions, along := linear.Principal(covariance, m.Dims, min(maxFactors, live/3), nil)
	edge := square(1 + math.Sqrt(float64(live)/freedom))
	kept := 0
	for kept < len(along) && along[kept] > edge*m.Noise && float64(kept+1) < freedom/2 {
		kept++
	}
	m.Noise = max((floats.Sum(variances)-floats.Sum(along[:kept]))/float64(live-kept), m.Noise/100)
	for j, direction := range directions[:kept] {
		linear.Scale(direction, float32(math.Sqrt(max(along[j]-m.Noise, 0))))
	}
	m.Factors = directions[:kept]

	slope := linear.Project(nil, m.Mean(), slices.Collect(slices.Chunk(derivative, components)))
	m.Nuisance = linear.Extend(nil, slices.Clone(m.Mean()), slope)
	m.Shape, _ = linear.Principal(covariance, m.Dims, shapeDirections, m.Nuisance)
	if len(m.Nuisance) > 0 {
		m.scores = slices.Clone(linear.Project(scratch, residuals, m.scored()))
	}
}

// scored lists the directions of Shape, then amplitude.
func (m *Model) scored() [][]float32 {
	return append(slices.Clone(m.Shape), m.Nuisance[0])
}

func rootMeanSquare(values []float64) float64 {
	return math.Sqrt(floats.Dot(values, values) / float64(len(values)))
}
