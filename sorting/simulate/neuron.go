package simulate

import (
	"math"
	"math/rand/v2"

	"winnow/recording"
)

// A cell is four point sources of current: the soma, a near and a far dendrite, and the start of the
// axon. Each has its own time course, so the waveform changes shape across the probe and as the cell drifts.
const (
	compartments = 4
	beforeMS     = 1.0 // a course starts this long before the spike time
	afterMS      = 3.0
	courseStepMS = 0.01
	courseSteps  = int((beforeMS+afterMS)/courseStepMS) + 2
	shieldUM     = 55.0  // tissue damps the potential by e over this distance, on top of 1/r
	audibleUM    = 150.0 // beyond this a cell is not seen
)

// perCompartment holds a current, or the potential that a unit of current makes at one site.
type perCompartment [compartments]float32

func (a *perCompartment) dot(b *perCompartment) float32 {
	return a[0]*b[0] + a[1]*b[1] + a[2]*b[2] + a[3]*b[3]
}

// Neuron is what is known of a simulated neuron before drift moves it.
type Neuron struct {
	X, Y     float64 // µm
	Channel  int     // where it is largest
	PeakUV   float64 // unfiltered; negative for a trough
	RateHz   float64
	Bursting bool
}

type cell struct {
	Neuron
	places   [compartments][3]float64 // µm; z is the distance from the probe's face
	course   []perCompartment         // courseSteps
	lateMS   float64                  // of the extremum within the course
	gain     float64
	channels []int // within earshot
}

type polarity int

const (
	negative polarity = iota
	positive
	biphasic
)

// newCells spreads count cells evenly over the probe, in no order of depth.
func (c Config) newCells(random *rand.Rand, count int, peakUV Range) []*cell {
	cells := make([]*cell, count)
	burstRank, shapeRank := random.Perm(count), random.Perm(count)
	for i, stratum := range random.Perm(count) {
		place := (float64(stratum) + uniform(random, 0.2, 0.8)) / float64(count)
		shape := negative
		switch share := (float64(shapeRank[i]) + 0.5) / float64(count); {
		case share < c.Positive:
			shape = positive
		case share < c.Positive+c.Biphasic:
			shape = biphasic
		}
		cells[i] = c.newCell(random, int(place*float64(len(c.Channels))), peakUV, shape)
		cells[i].Bursting = (float64(burstRank[i])+0.5)/float64(count) < c.Bursting
	}
	return cells
}

func (c Config) newCell(random *rand.Rand, nearChannel int, peakUV Range, shape polarity) *cell {
	near := c.Channels[nearChannel]
	n := &cell{gain: 1, course: newCourse(random, shape)}
	n.X, n.Y = near.X+uniform(random, -13, 13), near.Y+uniform(random, -11, 11)
	n.RateHz = c.RateHz.draw(random)

	height, heading := uniform(random, 14, 34), math.Pi/2+0.6*random.NormFloat64()
	if random.IntN(4) == 0 {
		heading += math.Pi
	}
	rise, arbor := uniform(random, -0.05, 0.4), uniform(random, 24, 42)
	for k, along := range [compartments]float64{0, arbor, 2.1 * arbor, -uniform(random, 12, 24)} {
		n.places[k] = [3]float64{n.X + along*math.Cos(heading), n.Y + along*math.Sin(heading), height + math.Abs(along)*rise}
	}

	earshot := audibleUM + c.motion().reachUM()
	var largest float32
	for i, channel := range c.Channels {
		distance := math.Hypot(channel.X-n.X, channel.Y-n.Y)
		if channel.Shank != near.Shank || distance > earshot {
			continue
		}
		n.channels = append(n.channels, i)
		if distance > audibleUM/2 {
			continue
		}
		weights := n.weights(&channel, 0)
		for step := range n.course {
			if value := weights.dot(&n.course[step]); value*value > largest*largest {
				largest, n.Channel, n.lateMS = value, i, float64(step)*courseStepMS
			}
		}
	}
	n.gain = peakUV.draw(random) / math.Abs(float64(largest))
	n.PeakUV = n.gain * float64(largest)
	return n
}

// weights gives the µV that each compartment's current makes at a site while the cell is shifted along the shank.
func (n *cell) weights(site *recording.Channel, shiftUM float64) (weights perCompartment) {
	for k, place := range n.places {
		dx, dy := site.X-place[0], site.Y-place[1]-shiftUM
		distance := math.Sqrt(dx*dx + dy*dy + place[2]*place[2])
		weights[k] = float32(n.gain * math.Exp(-distance/shieldUM) / distance)
	}
	return weights
}

// currents samples the course at firstMS (from the extremum) and every stepMS after.
func (n *cell) currents(dst []perCompartment, firstMS, stepMS float64) {
	for t := range dst {
		place := (n.lateMS + firstMS + float64(t)*stepMS) / courseStepMS
		if place < 0 || place >= float64(courseSteps-1) {
			dst[t] = perCompartment{}
			continue
		}
		step := int(place)
		late, a, b := float32(place-float64(step)), &n.course[step], &n.course[step+1]
		for k := range compartments {
			dst[t][k] = a[k] + late*(b[k]-a[k])
		}
	}
}

// newCourse draws the membrane currents of one spike, outward positive. At the soma a brief capacitive
// current is followed by sodium flowing in and potassium flowing out. The dendrites first return part of
// that current, then carry a weaker and slower spike of their own. The axon fires first.
func newCourse(random *rand.Rand, shape polarity) []perCompartment {
	sodiumMS := uniform(random, 0.085, 0.15)
	potassiumAtMS := sodiumMS * uniform(random, 2.8, 5)
	potassiumMS := potassiumAtMS * uniform(random, 0.5, 0.75)
	potassium, capacitive := uniform(random, 0.22, 0.45), uniform(random, 0.03, 0.2)
	if shape == biphasic {
		capacitive = uniform(random, 0.6, 0.8)
	}
	spike := func(ms float64) float64 {
		return capacitive*pulse(ms+2*sodiumMS, 0.9*sodiumMS) - pulse(ms, sodiumMS) + potassium*pulse(ms-potassiumAtMS, potassiumMS)
	}
	returned, active, travelMS := uniform(random, 0.1, 0.3), uniform(random, 0.15, 0.55), uniform(random, 0.06, 0.2)
	axon, sign := uniform(random, 0.1, 0.4), 1.0
	if shape == positive {
		sign = -1
	}
	course := make([]perCompartment, courseSteps)
	for step := range course {
		ms := float64(step)*courseStepMS - beforeMS
		fade := sign * min(1, (ms+beforeMS)/0.2, max(afterMS-ms, 0)/0.8)
		soma := spike(ms)
		course[step] = perCompartment{
			float32(fade * soma),
			float32(fade * (active*spike((ms-travelMS)/1.25) - returned*soma)),
			float32(fade * 0.6 * (active*spike((ms-2*travelMS)/1.6) - returned*soma)),
			float32(fade * axon * spike((ms+0.08)/0.85)),
		}
	}
	return course
}

// pulse is a gamma-shaped bump of height 1 at ms = 0, which rises faster than it falls.
func pulse(ms, widthMS float64) float64 {
	const order = 8
	u := 1 + ms/(widthMS*3)
	if u <= 0 || u > 6 {
		return 0
	}
	u2 := u * u
	return u2 * u2 * u2 * u2 * math.Exp(order*(1-u))
}
