package pursuit

import (
	"math"

	"winnow/compute"
	"winnow/compute/simd"
	"winnow/sorting/numeric"
	"winnow/sorting/preprocess"
	"winnow/sorting/spikes"
	"winnow/sorting/template"
)

const (
	detectorSeconds = 0.0008
	nearSeconds     = 0.00014
	shadowSeconds   = 0.0009
	// poolUM is the deviation of the Gaussian with which the detector pools energy across sites.
	poolUM = 30
	// coupledUM is the distance at which two spikes' squared correlation has fallen to a half, at most.
	coupledUM = 45
	// detectZ is the detector's threshold, as the normal deviate with the same tail.
	detectZ = 4
)

// clock measures time in the conditioned signal, whose samples are step of the recording's.
type clock struct {
	step           int
	rate           float64
	before, length int // of a waveform
}

func newClock(space *spikes.Space, step int) clock {
	return clock{step, space.SampleRate / float64(step), space.Before / step, space.Length / step}
}

func (c clock) samples(seconds float64) int { return int(seconds * c.rate) }

// Coupling is about the largest squared correlation between two spikes at given places and times.
type Coupling struct {
	reach   int
	inSpace []float32 // sites × (2×reach + 1)
	inTime  []float32 // compute.CellSamples
	samples int
}

// Samples is the distance in time from which the coupling is 0.
func (c *Coupling) Samples() int { return c.samples }

// Between gives the coupling of two events.
func (c *Coupling) Between(a, b *compute.Event) float32 {
	apart, offset := max(a.Sample-b.Sample, b.Sample-a.Sample), int(b.Site-a.Site)+c.reach
	if int(apart) >= len(c.inTime) || offset < 0 || offset > 2*c.reach {
		return 0
	}
	return c.inTime[apart] * c.inSpace[int(a.Site)*(2*c.reach+1)+offset]
}

func newCoupling(space *spikes.Space, basis []float32, lagTicks int32) *Coupling {
	c := &Coupling{reach: min(space.Window*3/2, compute.MaxWindow, len(space.Sites)-1), inTime: make([]float32, compute.CellSamples)}
	for site := range space.Sites {
		for other := site - c.reach; other <= site+c.reach; other++ {
			coupling := 0.0
			if other >= 0 && other < len(space.Sites) {
				coupling = 1 / (1 + math.Pow(space.Sites[site].DistanceUM(space.Sites[other])/coupledUM, 4))
			}
			c.inSpace = append(c.inSpace, float32(coupling))
		}
	}
	// The envelope of the leading component's squared autocorrelation, allowing for the lags
	// that a fit may move. A parabola keeps it from falling faster than other shapes' would.
	length := len(basis) / spikes.Components
	c.samples = min(length*2/3, len(c.inTime))
	leading, slack := basis[:length], int(compute.Lags/2*lagTicks/compute.Ticks)
	var envelope float32
	for apart := c.samples - 1; apart >= 0; apart-- {
		lag := min(max(apart-slack, 0), length)
		correlation := simd.Dot(leading[lag:], leading)
		envelope = max(envelope, correlation*correlation, float32(0.02*math.Pow(1-float64(lag)/float64(length), 6)))
		c.inTime[apart] = min(envelope, 1)
	}
	return c
}

// PoolWeight is the share of site b's energy that the detector counts at site a.
func PoolWeight(a, b spikes.Site) float32 {
	if distance := a.DistanceUM(b); distance < 2*poolUM {
		return float32(math.Exp(-distance * distance / (2 * poolUM * poolUM)))
	}
	return 0
}

// newPool pools squared detector outputs, scaled so that the threshold is 1. Under noise the
// sum is nearly a scaled χ², whose cube root is nearly normal (Wilson and Hilferty).
func newPool(space *spikes.Space) preprocess.Band {
	sites := space.Sites
	thresholds, reach := make([]float32, len(sites)), 0
	for site := range sites {
		var sum, squares float64
		for other := max(site-compute.MaxWindow, 0); other < min(site+compute.MaxWindow, len(sites)); other++ {
			if weight := float64(PoolWeight(sites[site], sites[other])); weight > 0 {
				sum, squares, reach = sum+weight, squares+weight*weight, max(reach, other-site)
			}
		}
		variance := 2 * squares / (9 * sum * sum)
		thresholds[site] = float32(sum * math.Pow(1-variance+detectZ*math.Sqrt(variance), 3))
	}
	return preprocess.NewBand(len(sites), len(sites),
		func(site int) (int, int) { return max(site-reach, 0), min(site+reach+1, len(sites)) },
		func(site, other int) float32 { return PoolWeight(sites[site], sites[other]) / thresholds[site] })
}

// tables is what all of a runner's streams read.
type tables struct {
	geometry compute.Geometry
	pool     compute.Band
	detector compute.Buffer[float32] // the middle of the leading component, of unit energy
	lead     int                     // the detector's taps ahead of a spike's time
}

func uploadTables(arena *compute.Arena, stream compute.Stream, space *spikes.Space, c clock, basis []float32, coupling *Coupling, retimer *template.Retimer) *tables {
	var delayed, shapes []float32
	for tick := range compute.Ticks {
		components := template.Delay(basis, float64(tick)/compute.Ticks)
		delayed = append(delayed, components...)
		for i := range components {
			shapes = append(shapes, components[i%c.length*compute.Components+i/c.length])
		}
	}
	windows := make([]int32, len(space.Sites))
	for site := range windows {
		windows[site] = int32(space.WindowAround(site, space.Window))
	}
	detector := make([]float32, numeric.RoundUp(c.samples(detectorSeconds), 16))
	lead := min(len(detector)*3/8, c.before)
	taps := basis[c.before-lead : min(c.before-lead+len(detector), c.length)]
	simd.AddScaled(detector[:len(taps)], taps, 1/numeric.Sqrt(simd.Dot(taps, taps)))
	pool := newPool(space)
	return &tables{
		geometry: compute.Geometry{
			Sites: len(space.Sites), Window: space.Window, WideWindow: space.WideWindow,
			Length: c.length, Before: c.before, LagTicks: int(retimer.LagTicks), Reach: coupling.reach,
			Windows:       compute.Upload(arena, stream, windows),
			Basis:         compute.Upload(arena, stream, delayed),
			Shapes:        compute.Upload(arena, stream, shapes),
			Shifts:        compute.Upload(arena, stream, retimer.Lags(0)),
			SpaceCoupling: compute.Upload(arena, stream, coupling.inSpace),
			TimeCoupling:  compute.Upload(arena, stream, coupling.inTime),
		},
		pool: pool.Upload(arena, stream), detector: compute.Upload(arena, stream, detector), lead: lead,
	}
}
