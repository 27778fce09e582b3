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

func newCourse(space *spikes.Space, site int, times []int64) Course {
	c := Course{Group: space.Sites[site].Group, DepthUM: space.Sites[site].Y}
	c.Drift = space.Drift != nil && len(space.Drift.Groups[c.Group].DepthsUM) > 0
	values := make([]float64, len(times))
	for i, t := range times {
		values[i] = c.value(space, t)
	}
	c.Low, c.High = floats.Min(values), floats.Max(values)
	return c
}

func (c *Course) value(space *spikes.Space, time int64) float64 {
	if c.Drift {
		return float64(space.Drift.At(c.Group, time, c.DepthUM))
	}
	return float64(time)
}

// offset maps the unit's range to -1..1; it is larger at times unlike any at which the unit fired.
func (c *Course) offset(space *spikes.Space, time int64) float64 {
	if c.High == c.Low {
		return 0
	}
	return (2*c.value(space, time) - c.Low - c.High) / (c.High - c.Low)
}

// Place is where a time lies in the unit's range, from -1 to 1.
func (c *Course) Place(space *spikes.Space, time int64) float64 {
	return min(max(c.offset(space, time), -1), 1)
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
