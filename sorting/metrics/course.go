package metrics

import (
	"gonum.org/v1/gonum/floats"

	"winnow/sorting/spikes"
)

// powers is the number of terms of the cubic that a unit's mean follows.
const powers = 4

// Course is what a unit's mean changes with: the tissue's shift at its depth where drift
// was estimated, and otherwise time.
type Course struct {
	Drift     bool
	Group     int
	DepthUM   float32
	Low, High float64 // the range over the unit's spikes, µm or samples
}

// newCourse also gives the spikes' places.
func newCourse(set *spikes.Set, site int, indices []int32) (c Course, places []float64) {
	space := set.Space
	c = Course{Group: space.Sites[site].Group, DepthUM: space.Sites[site].Y}
	c.Drift = space.Drift != nil && len(space.Drift.Groups[c.Group].DepthsUM) > 0
	places = make([]float64, len(indices))
	for i, index := range indices {
		places[i] = c.Value(space, set.Spikes[index].Time)
	}
	c.Low, c.High = floats.Min(places), floats.Max(places)
	for i, value := range places {
		places[i] = c.placeOf(value)
	}
	return c, places
}

// Value is the shift in µm at a time, or else the time.
func (c *Course) Value(space *spikes.Space, time int64) float64 {
	if c.Drift {
		return float64(space.Drift.At(c.Group, time, c.DepthUM))
	}
	return float64(time)
}

func (c *Course) placeOf(value float64) float64 {
	if c.High == c.Low {
		return 0
	}
	return min(max((2*value-c.Low-c.High)/(c.High-c.Low), -1), 1)
}

// Place is where a time lies in the unit's range, from -1 to 1.
func (c *Course) Place(space *spikes.Space, time int64) float64 {
	return c.placeOf(c.Value(space, time))
}

// polynomial holds coefficients from the constant up.
type polynomial [powers]float64

func (p *polynomial) at(x float64) float64 { return p[0] + x*(p[1]+x*(p[2]+x*p[3])) }

// orthonormal gives polynomials of rising degree that are uncorrelated with mean square 1 over
// the places, and their values there. It stops where the places are too few to tell more apart.
func orthonormal(places []float64, degree int) (polynomials []polynomial, values [][]float64) {
	n := float64(len(places))
	for power := range degree + 1 {
		var p polynomial
		p[power] = 1
		column := make([]float64, len(places))
		for i, place := range places {
			column[i] = p.at(place)
		}
		for j, lower := range values {
			shared := floats.Dot(column, lower) / n
			floats.AddScaled(column, -shared, lower)
			floats.AddScaled(p[:], -shared, polynomials[j][:])
		}
		size := rootMeanSquare(column)
		if size < 1e-2 {
			break
		}
		floats.Scale(1/size, column)
		floats.Scale(1/size, p[:])
		polynomials, values = append(polynomials, p), append(values, column)
	}
	return polynomials, values
}
