// Package simulate makes recordings and sortings whose truth is known. The same
// configuration always gives the same data.
package simulate

import (
	"cmp"
	"math"
	"math/rand/v2"

	"winnow/recording"
)

// Range is an interval from which values are drawn log-uniformly.
type Range struct{ Low, High float64 }

func (r Range) draw(random *rand.Rand) float64 {
	return r.Low * math.Pow(r.High/r.Low, random.Float64())
}

// Config describes a recording. Zero values are defaults.
type Config struct {
	Seed       uint64
	Channels   []recording.Channel // default TwoColumns(32)
	SampleRate float64             // Hz, default 30,000
	Seconds    float64             // default 30

	Units      int   // neurons that a sorter should find
	Background int   // neurons too small to sort
	PeakUV     Range // of the units, default 70 to 280
	RateHz     Range // default 2 to 15

	// Shares of the units, 0..1, that fire bursts, point upward, or lead with a peak nearly as large as the trough.
	Bursting, Positive, Biphasic float64
	Drift                        Drift

	NoiseUV    float64 // deviation between 300 and 6,000 Hz, default 8
	HeavyTails bool    // the noise level flickers within milliseconds
	PinkNoise  bool    // power falls as 1/f through the spike band
	LFP        bool
	ADCDelays  bool  // channels are sampled in turn
	Dead       []int // channels without signal
	Noisy      []int // channels with several times the noise
	Artifacts  int   // probe-wide pulses; every second one saturates
}

func (c Config) withDefaults() Config {
	if c.Channels == nil {
		c.Channels = TwoColumns(32)
	}
	c.SampleRate = cmp.Or(c.SampleRate, 30000)
	c.Seconds = cmp.Or(c.Seconds, 30)
	c.PeakUV = cmp.Or(c.PeakUV, Range{70, 280})
	c.RateHz = cmp.Or(c.RateHz, Range{2, 15})
	c.NoiseUV = cmp.Or(c.NoiseUV, 8)
	return c
}

func (c Config) samples() int64 { return int64(math.Round(c.Seconds * c.SampleRate)) }

// Each part of a simulation draws from its own stream, so changing one option leaves the rest as it was.
const (
	streamNoise = iota
	streamNeurons
	streamBackground
	streamShapes
	streamFeatures
	streamTrains // and one more for each further neuron
)

func (c Config) random(stream int) *rand.Rand {
	return rand.New(rand.NewPCG(c.Seed*0x9e3779b97f4a7c15+1, uint64(stream+1)*0xd1342543de82ef95))
}

func uniform(random *rand.Rand, low, high float64) float64 {
	return low + (high-low)*random.Float64()
}

// Drift is movement of the tissue along the shank, peak to peak at the middle of the probe.
// The top moves more than the tip.
type Drift struct {
	SlowUM float64 // one wave over the whole recording
	FastUM float64 // waves of a few seconds, as from breathing and licking
	StepUM float64 // a jump at 40% of the recording, half of which is undone at 75%
}

// motion is a Drift on a given probe and duration.
type motion struct {
	Drift
	seconds, sampleRate float64
	tipUM, lengthUM     float64
}

func (c Config) motion() motion {
	tip, top := math.Inf(1), math.Inf(-1)
	for _, channel := range c.Channels {
		tip, top = min(tip, channel.Y), max(top, channel.Y)
	}
	return motion{c.Drift, c.Seconds, c.SampleRate, tip, max(top-tip, 1)}
}

func (m motion) shiftUM(sample int64, depthUM float64) float64 {
	if m.Drift == (Drift{}) {
		return 0
	}
	t := float64(sample) / m.sampleRate
	part := t / m.seconds
	shift := m.SlowUM / 2 * math.Sin(2*math.Pi*part)
	if m.FastUM != 0 {
		shift += m.FastUM / 2 * (0.65*math.Sin(2*math.Pi*t/13.1) + 0.35*math.Sin(2*math.Pi*t/4.3))
	}
	switch {
	case part < 0.4:
		shift -= m.StepUM / 2
	case part < 0.75:
		shift += m.StepUM / 2
	}
	return shift * (0.8 + 0.4*(depthUM-m.tipUM)/m.lengthUM)
}

// reachUM bounds the size of any shift.
func (m motion) reachUM() float64 { return 0.7 * (m.SlowUM + m.FastUM + m.StepUM) }
