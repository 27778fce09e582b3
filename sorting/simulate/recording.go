package simulate

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"sort"
	"sync"

	"winnow/recording"
)

const blockFrames = 2000 // rendered at a time; no power of two, so that rows do not share cache sets

// Truth is every simulated spike, by time.
type Truth struct {
	Times   []int64 // sample of the extremum on the neuron's main channel
	Units   []int32 // index in Neurons
	Neurons []Neuron
	Scored  int // the first so many neurons are the units, and the rest are background
}

// Recording is a recording.Recording that renders its frames on demand.
type Recording struct {
	Truth Truth

	info   recording.Info
	noise  *noise
	motion motion
	cells  []*cell
	events []event
	rows   sync.Pool // of *[]float32, channels × blockFrames
	frames []byte    // the whole recording, after InMemory
}

// Demo is a small recording with something of everything that a curator meets.
func Demo() *Recording {
	return New(Config{
		Seed: 7, Seconds: 60, Units: 20, Background: 24, PeakUV: Range{55, 300}, RateHz: Range{2, 22},
		Bursting: 0.2, Positive: 0.05, Biphasic: 0.1, LFP: true,
	})
}

// New draws the neurons and their spikes.
func New(config Config) *Recording {
	c := config.withDefaults()
	c.Channels = slices.Clone(c.Channels)
	if c.ADCDelays {
		for i := range c.Channels {
			c.Channels[i].DelaySamples = float64(i/2%14) / 15
		}
	}
	r := &Recording{
		info: recording.Info{
			Format: "simulated", SampleRate: c.SampleRate, Samples: c.samples(), Columns: len(c.Channels),
			Type: recording.Int16, Channels: c.Channels, Segments: []int64{0}, HasGeometry: true, HasGain: true,
		},
		noise:  c.newNoise(),
		motion: c.motion(),
		cells: append(c.newCells(c.random(streamNeurons), c.Units, c.PeakUV),
			c.newCells(c.random(streamBackground), c.Background, Range{1.2 * c.NoiseUV, 4 * c.NoiseUV})...),
	}
	r.rows.New = func() any { return new(make([]float32, len(c.Channels)*blockFrames)) }
	r.events = c.fire(c.newTrains(r.cells), r.info.Samples)
	r.Truth = Truth{Times: make([]int64, len(r.events)), Units: make([]int32, len(r.events)), Scored: c.Units}
	for i, e := range r.events {
		r.Truth.Times[i], r.Truth.Units[i] = e.time, e.cell
	}
	for _, n := range r.cells {
		r.Truth.Neurons = append(r.Truth.Neurons, n.Neuron)
	}
	return r
}

// Info describes the recording.
func (r *Recording) Info() *recording.Info { return &r.info }

// Close does nothing.
func (r *Recording) Close() error { return nil }

// ReadFrames fills dst with the frames from first on. They do not depend on how reads are cut.
func (r *Recording) ReadFrames(dst []byte, first int64) error {
	size := r.info.FrameBytes()
	if first < 0 || len(dst)%size != 0 || first+int64(len(dst)/size) > r.info.Samples {
		return fmt.Errorf("cannot read %d bytes at frame %d of a simulation of %d frames", len(dst), first, r.info.Samples)
	}
	if r.frames != nil {
		copy(dst, r.frames[first*int64(size):])
		return nil
	}
	rows, _ := r.rows.Get().(*[]float32)
	defer r.rows.Put(rows)
	for block := range slices.Chunk(dst, blockFrames*size) {
		r.render(block, (*rows)[:len(block)/2], first)
		first += blockFrames
	}
	return nil
}

func (r *Recording) render(dst []byte, rows []float32, first int64) {
	channels := r.info.Columns
	frames := len(rows) / channels
	r.noise.local(rows, first, frames)
	r.noise.addShared(rows, first, frames)
	r.addSpikes(rows, first, frames)
	r.noise.spoil(rows, first, frames)
	for t := range frames {
		frame := dst[2*t*channels:][:2*channels]
		for i := range channels {
			const bias = 1 << 20 // makes truncation round
			count := int32(float64(rows[i*frames+t])/UVPerBit+bias+0.5) - bias
			binary.LittleEndian.PutUint16(frame[2*i:], uint16(min(max(count, math.MinInt16), math.MaxInt16)))
		}
	}
}

func (r *Recording) addSpikes(rows []float32, first int64, frames int) {
	sampleMS := 1000 / r.info.SampleRate
	before, after := int64(1.5*beforeMS/sampleMS), int64(1.2*afterMS/sampleMS)
	end := first + int64(frames)
	currents := make([]perCompartment, before+after)
	from := sort.Search(len(r.events), func(i int) bool { return r.events[i].time+after > first })
	for _, e := range r.events[from:] {
		start := e.time - before
		if start >= end {
			break
		}
		n, stepMS, sampledFor := r.cells[e.cell], sampleMS/float64(e.stretch), -1.0
		shift := r.motion.shiftUM(e.time, n.Y)
		low, high := max(start, first), min(e.time+after, end)
		for _, i := range n.channels {
			channel := &r.info.Channels[i]
			if channel.DelaySamples != sampledFor {
				sampledFor = channel.DelaySamples
				n.currents(currents, (sampledFor-float64(before)-float64(e.late))*stepMS, stepMS)
			}
			weights := n.weights(channel, shift)
			// The dendrites tire in a burst before the soma does.
			tired := 1 / (e.stretch * e.stretch)
			for k, factor := range (perCompartment{1, tired, tired * tired, 1}) {
				weights[k] *= e.scale * factor
			}
			row := rows[i*frames:][low-first : high-first]
			part := currents[low-start:][:len(row)]
			for t := range row {
				row[t] += weights.dot(&part[t])
			}
		}
	}
}
