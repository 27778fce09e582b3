package simulate

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/dsp/fourier"
)

const (
	correlationUM = 24.0 // neighbours' noise decorrelates by e over this distance
	commonShare   = 0.45 // deviation of the noise on the reference, relative to a channel's own
	lfpUV         = 110.0
)

// loop is a periodic signal, which any channel can read from any place without state.
type loop []float32

// newLoop draws Gaussian noise with the given power spectrum and unit variance between lowHz and highHz.
func newLoop(random *rand.Rand, length int, sampleRate, lowHz, highHz float64, power func(hz float64) float64) loop {
	coefficients := make([]complex128, length/2+1)
	var variance float64
	for i := 1; i < len(coefficients); i++ {
		hz := float64(i) * sampleRate / float64(length)
		size := math.Sqrt(power(hz))
		coefficients[i] = complex(size*random.NormFloat64(), size*random.NormFloat64())
		if hz >= lowHz && hz <= highHz {
			variance += 4 * size * size
		}
	}
	signal, scale := make(loop, length), 1/math.Sqrt(variance)
	for i, value := range fourier.NewFFT(length).Sequence(nil, coefficients) {
		signal[i] = float32(value * scale)
	}
	return signal
}

// addTo adds weight × the signal from sample first on, as seen by reader number turn of turns.
func (l loop) addTo(dst []float32, first int64, turn, turns int, weight float32) {
	at := int((first + int64(len(l)) + int64(turn*(len(l)/turns))) % int64(len(l)))
	for len(dst) > 0 {
		run := l[at:min(at+len(dst), len(l))]
		out := dst[:len(run)]
		for t, value := range run {
			out[t] += weight * value
		}
		dst, at = dst[len(run):], 0
	}
}

// noise is everything in a recording but the neurons.
type noise struct {
	Config
	// Two loops of coprime lengths, whose sum does not repeat for days.
	long, short  loop
	shortTurn    []int // per channel, and last for the reference
	flicker, lfp loop  // nil when switched off
	neighbour    []int // per channel, the nearest earlier one
	likeness     []float32
	artifacts    []int64
}

func (c Config) newNoise() *noise {
	const longLength, shortLength = 1 << 17, 151875
	random := c.random(streamNoise)
	kneeHz, lowestHz := 400.0, 150.0
	if c.PinkNoise {
		kneeHz, lowestHz = 8000, 2
	}
	power := func(hz float64) float64 {
		high, low := hz*hz/(7000*7000), lowestHz/hz
		return (1 + kneeHz/hz) / (1 + high*high) / (1 + low*low)
	}
	n := &noise{
		Config:    c,
		long:      newLoop(random, longLength, c.SampleRate, 300, 6000, power),
		short:     newLoop(random, shortLength, c.SampleRate, 300, 6000, power),
		shortTurn: random.Perm(len(c.Channels) + 1),
		neighbour: make([]int, len(c.Channels)),
		likeness:  make([]float32, len(c.Channels)),
	}
	for i := range c.Artifacts {
		n.artifacts = append(n.artifacts, int64((float64(i)+uniform(random, 0.2, 0.8))/float64(c.Artifacts)*float64(c.samples())))
	}
	if c.HeavyTails {
		const spread = 0.36 // of the log level; the excess kurtosis is about 2
		n.flicker = newLoop(random, 120000, c.SampleRate, 0, c.SampleRate, func(hz float64) float64 { return math.Exp(-hz / 200) })
		for t, value := range n.flicker {
			n.flicker[t] = float32(math.Exp(spread*float64(value) - spread*spread))
		}
	}
	if c.LFP {
		n.lfp = newLoop(random, longLength, c.SampleRate, 0, c.SampleRate, func(hz float64) float64 {
			return math.Exp(-hz/120)/(9+hz*hz) + 0.05*math.Exp(-(hz-8)*(hz-8))
		})
	}
	for i, channel := range c.Channels {
		for j := max(i-16, 0); j < i; j++ {
			other := c.Channels[j]
			// Each electrode has noise of its own, however near the next is.
			likeness := float32(0.75 * math.Exp(-math.Hypot(channel.X-other.X, channel.Y-other.Y)/correlationUM))
			if other.Shank == channel.Shank && likeness > n.likeness[i] {
				n.neighbour[i], n.likeness[i] = j, likeness
			}
		}
	}
	return n
}

// own adds an independent noise of the given deviation.
func (n *noise) own(dst []float32, first int64, source int, deviation float64) {
	weight := float32(deviation / math.Sqrt2)
	n.long.addTo(dst, first, source, len(n.shortTurn), weight)
	n.short.addTo(dst, first, n.shortTurn[source], len(n.shortTurn), weight)
}

// local fills rows (channels × frames, µV) with noise that only neighbours share.
func (n *noise) local(rows []float32, first int64, frames int) {
	clear(rows)
	level := make([]float32, frames)
	for i := range n.Channels {
		row, likeness := rows[i*frames:][:frames], n.likeness[i]
		n.own(row, first, i, n.NoiseUV*math.Sqrt(float64(1-likeness*likeness)))
		if n.flicker != nil {
			clear(level)
			n.flicker.addTo(level, first, i, len(n.Channels), 1)
			for t := range row {
				row[t] *= level[t]
			}
		}
		for t, value := range rows[n.neighbour[i]*frames:][:frames] {
			row[t] += likeness * value
		}
	}
}

// addShared adds what all channels see, each at the moment that its converter samples.
func (n *noise) addShared(rows []float32, first int64, frames int) {
	common := make([]float32, frames+3) // from sample first-1
	n.own(common, first-1, len(n.Channels), commonShare*n.NoiseUV)
	n.addArtifacts(common, first-1)
	for i, channel := range n.Channels {
		row := rows[i*frames:][:frames]
		if d := float32(channel.DelaySamples); d == 0 {
			for t, value := range common[1:][:frames] {
				row[t] += value
			}
		} else { // cubic Lagrange interpolation
			taps := perCompartment{-d * (d - 1) * (d - 2) / 6, (d + 1) * (d - 1) * (d - 2) / 2, -(d + 1) * d * (d - 2) / 2, (d + 1) * d * (d - 1) / 6}
			for t := range row {
				row[t] += taps.dot((*perCompartment)(common[t:]))
			}
		}
		if n.lfp != nil {
			sin, cos := math.Sincos(channel.Y / 300)
			n.lfp.addTo(row, first, 0, 2, float32(lfpUV*cos))
			n.lfp.addTo(row, first, 1, 2, float32(lfpUV*sin))
		}
	}
}

// addArtifacts adds stimulus pulses: a millisecond each way, then a decay.
func (n *noise) addArtifacts(common []float32, first int64) {
	length := int64(0.012 * n.SampleRate)
	for i, start := range n.artifacts {
		size := [2]float64{1800, 20000}[i%2]
		for t := max(start, first); t < min(start+length, first+int64(len(common))); t++ {
			value := size
			if ms := float64(t-start) / n.SampleRate * 1000; ms >= 1 {
				value = -size * math.Exp(-max(ms-2, 0)/0.9)
			}
			common[t-first] += float32(value)
		}
	}
}

// spoil replaces the faulty channels' signal.
func (n *noise) spoil(rows []float32, first int64, frames int) {
	const elsewhere = 50021 // samples; keeps the extra noise independent of the channel's own
	for _, i := range n.Noisy {
		n.own(rows[i*frames:][:frames], first+elsewhere, i, 7*n.NoiseUV)
	}
	for _, i := range n.Dead {
		row := rows[i*frames:][:frames]
		clear(row)
		n.own(row, first+elsewhere, i, n.NoiseUV/20)
	}
}
