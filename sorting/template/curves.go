// Package template models a neuron's waveform as a smooth function of the drift at its depth.
//
// Sites are too far apart for a moved waveform to be interpolated between them, so each feature
// is learned as a curve over the shift: a Gaussian process, in a few terms shared by all units.
package template

import (
	"math"
	"slices"

	"winnow/sorting/numeric"
	"winnow/sorting/spikes"
)

// MaxTerms bounds the terms of a curve.
const MaxTerms = 16

// Curves tabulates the terms at evenly spaced shifts, each scaled by its prior deviation.
// Without drift there is one term, equal to 1.
type Curves struct {
	LowUM, StepUM float32
	Terms         int
	Values        []float32 // shifts × Terms
}

// NewCurves covers the range of a drift, which may be nil.
func NewCurves(drift *spikes.Drift) Curves {
	const (
		places = 64
		// A field changes over about the neuron's distance from the probe, which is 10 to 50 µm.
		broadUM, sharpUM, sharpShare = 30, 12, 0.15
		leastVariance                = 5e-5
	)
	var low, high float32
	if drift != nil {
		for _, group := range drift.Groups {
			if len(group.ShiftUM) > 0 {
				low, high = min(low, slices.Min(group.ShiftUM)), max(high, slices.Max(group.ShiftUM))
			}
		}
	}
	if low == high {
		return Curves{StepUM: 1, Terms: 1, Values: []float32{1}}
	}
	c := Curves{LowUM: low, StepUM: (high - low) / (places - 1)}
	kernel := make([]float64, places*places)
	for i := range kernel {
		squared := math.Pow(float64(i/places-i%places)*float64(c.StepUM), 2)
		kernel[i] = 0.5 + (1-sharpShare)*math.Exp(-squared/(2*broadUM*broadUM)) + sharpShare*math.Exp(-squared/(2*sharpUM*sharpUM))
	}
	values, vectors := numeric.Eigen(kernel, places)
	for c.Terms < MaxTerms && values[c.Terms] > leastVariance*places {
		c.Terms++
	}
	for place := range places {
		for term := range c.Terms {
			c.Values = append(c.Values, float32(vectors[term*places+place]*math.Sqrt(values[term])))
		}
	}
	return c
}

// Moves tells whether templates depend on the shift.
func (c *Curves) Moves() bool { return len(c.Values) > c.Terms }

// At sets terms to their values at a shift.
func (c *Curves) At(terms []float32, shiftUM float32) {
	last := len(c.Values)/c.Terms - 1
	place := min(max((shiftUM-c.LowUM)/c.StepUM, 0), float32(last))
	below := int(place)
	above, part := min(below+1, last), place-float32(below)
	for term := range terms[:c.Terms] {
		terms[term] = c.Values[below*c.Terms+term]*(1-part) + c.Values[above*c.Terms+term]*part
	}
}

// Shifts lists shifts over the whole range, about stepUM apart.
func (c *Curves) Shifts(stepUM float32) []float32 {
	span := c.StepUM * float32(len(c.Values)/c.Terms-1)
	shifts := make([]float32, min(int(span/stepUM)+1, 48))
	for i := range shifts {
		shifts[i] = c.LowUM + span*(float32(i)+0.5)/float32(len(shifts))
	}
	return shifts
}
