// Package preprocess turns raw frames into a signal whose noise is white in time and across sites.
package preprocess

import (
	"slices"

	"winnow/compute"
	"winnow/recording"
	"winnow/sorting/numeric"
	"winnow/sorting/spikes"
)

// Plan is how to condition a recording.
type Plan struct {
	Inputs         []int     // channel of each filtered row
	Step           int       // samples of the recording to one of the signal
	Taps           []float32 // rows × Step × taps; they also undo the ADC delay and scale to µV
	References     []compute.Range
	ReferenceWidth float32 // µV
	Guard          Guard
	Whitening      Band      // from filtered rows to sites; empty to stop at the filtered rows
	Basis          []float32 // spikes.Components × Space.Length/Step, orthonormal
}

// decimate turns a finished plan at the recording's rate into one that gives the same features
// from one sample in step.
func (p *Plan) decimate(step int) {
	var taps, basis []float32
	for row := range slices.Chunk(p.Taps, len(p.Taps)/len(p.Inputs)) {
		for phase := range step {
			for j := phase; j < len(row); j += step {
				taps = append(taps, row[j])
			}
		}
	}
	gain := numeric.Sqrt(float32(step))
	for i := 0; i < len(p.Basis); i += step {
		basis = append(basis, gain*p.Basis[i])
	}
	numeric.Orthonormalise(basis, len(basis)/spikes.Components)
	for i := range p.Whitening.Weights {
		p.Whitening.Weights[i] *= gain
	}
	p.Step, p.Taps, p.Basis = step, taps, basis
}

// Band is a banded matrix; see compute.Band.
type Band struct {
	Rows, Width int
	First       []int32
	Weights     []float32
}

// NewBand packs the rows × columns matrix that weight gives, as narrowly as its zeros allow.
// The columns that a row uses lie within support(row), which never moves left.
func NewBand(rows, columns int, support func(row int) (first, end int), weight func(row, column int) float32) Band {
	band := Band{Rows: rows}
	for row := 0; row < rows; row += compute.BandBlock {
		first, _ := support(row)
		_, end := support(min(row+compute.BandBlock, rows) - 1)
		band.First, band.Width = append(band.First, int32(first)), max(band.Width, end-first)
	}
	band.Weights = make([]float32, rows*band.Width)
	for row := range rows {
		start := &band.First[row/compute.BandBlock]
		*start = min(*start, int32(columns-band.Width))
		for column, end := support(row); column < end; column++ {
			band.Weights[row*band.Width+column-int(*start)] = weight(row, column)
		}
	}
	return band
}

// Upload puts the matrix on the device.
func (b *Band) Upload(arena *compute.Arena, stream compute.Stream) compute.Band {
	return compute.Band{Rows: b.Rows, Width: b.Width, First: compute.Upload(arena, stream, b.First), Weights: compute.Upload(arena, stream, b.Weights)}
}

// filterPlan filters and references the laid-out channels.
func filterPlan(info *recording.Info, l layout, r response, referenceWidth float32) *Plan {
	plan := &Plan{Inputs: l.inputs, Step: 1, References: l.references, ReferenceWidth: referenceWidth}
	byDelay := map[float64][]float32{}
	for _, c := range l.inputs {
		channel := info.Channels[c]
		if byDelay[channel.DelaySamples] == nil {
			byDelay[channel.DelaySamples] = r.taps(tapCount(info.SampleRate), channel.DelaySamples)
		}
		for _, tap := range byDelay[channel.DelaySamples] {
			plan.Taps = append(plan.Taps, tap*float32(channel.UVPerBit))
		}
	}
	return plan
}

// Conditioner runs a plan on one stream, for batches of up to a set length.
type Conditioner struct {
	// Signal is the result. Spare is two more signals of its size, free between loads.
	Signal compute.Signal
	Spare  [2]compute.Signal

	recording recording.Recording
	plan      *Plan
	stream    compute.Stream
	staging   compute.Buffer[byte]
	decode    compute.Decode
	filter    compute.Filter
	reference compute.Reference
	whitening compute.Band
}

// slack is how many samples follow the longest batch in each row of a Conditioner's signals.
const slack = compute.MaxTaps + 16

// NewConditioner allocates in arena; check its error.
func NewConditioner(arena *compute.Arena, stream compute.Stream, rec recording.Recording, plan *Plan, samples int) *Conditioner {
	info := rec.Info()
	// An odd number of cache lines, so that rows do not compete for the same ones.
	stride := numeric.RoundUp(samples+slack, 32) + 16
	signal := func(rows int) compute.Signal {
		return compute.Signal{Buffer: compute.Local[float32](arena, rows*stride), Stride: stride}
	}
	rows := len(plan.Inputs)
	raw, filtered := signal(rows*plan.Step), signal(rows)
	c := &Conditioner{Signal: filtered, recording: rec, stream: stream}
	// Step frames taken as one deal each channel's samples to its rows in turn.
	c.decode = compute.Decode{Float: info.Type == recording.Float32, Columns: info.Columns * plan.Step, Out: raw}
	c.filter.In, c.filter.Out, c.reference.Signal = raw, filtered, filtered
	if plan.Whitening.Rows > 0 {
		c.whitening, c.Signal, c.Spare = plan.Whitening.Upload(arena, stream), signal(rows), [2]compute.Signal{filtered, raw}
	}
	c.use(arena, plan)
	c.staging = compute.Shared[byte](arena, c.FrameBytes(samples))
	return c
}

// use takes on the filters and references of a plan with the step of the first, and no more rows.
func (c *Conditioner) use(arena *compute.Arena, plan *Plan) {
	info := c.recording.Info()
	rowOf := slices.Repeat([]int32{-1}, c.decode.Columns)
	for row, channel := range plan.Inputs {
		for phase := range plan.Step {
			rowOf[phase*info.Columns+info.Channels[channel].Column] = int32(row*plan.Step + phase)
		}
	}
	c.plan, c.decode.RowOf = plan, compute.Upload(arena, c.stream, rowOf)
	c.filter.Rows, c.filter.Phases, c.filter.TapStride = len(plan.Inputs), plan.Step, len(plan.Taps)/len(plan.Inputs)
	c.filter.Taps, c.filter.Length = compute.Upload(arena, c.stream, plan.Taps), c.filter.TapStride/plan.Step
	c.reference.Sets, c.reference.Width = compute.Upload(arena, c.stream, plan.References), plan.ReferenceWidth
}

// Frames is a stretch of raw frames on the device, with its artifacts mended.
type Frames struct {
	Buffer  compute.Buffer[byte]
	Blanked []spikes.Span // in the recording's samples
	samples int
}

// FrameBytes is the size of the frames that n samples need.
func (c *Conditioner) FrameBytes(n int) int {
	return (n + c.filter.Length) * c.plan.Step * c.recording.Info().FrameBytes()
}

// Load queues the making of n samples of the signal (a multiple of 16), from the recording's sample
// first on. Samples outside segment mirror those inside it. The frames go to keep, which has FrameBytes(n), unless that is the zero Buffer.
func (c *Conditioner) Load(first int64, n int, segment spikes.Span, keep compute.Buffer[byte]) (Frames, error) {
	lead, host := int64(c.filter.TapStride/2), c.staging.Host()[:c.FrameBytes(n)]
	if err := readMirrored(c.recording, host, first-lead, segment); err != nil {
		return Frames{}, err
	}
	frames := Frames{keep, c.plan.Guard.mend(c.recording.Info(), host), n}
	for i := range frames.Blanked {
		frames.Blanked[i].First += first - lead
		frames.Blanked[i].End += first - lead
	}
	if keep.Len() == 0 {
		frames.Buffer = c.staging
		c.staging.Push(c.stream, len(host))
	} else {
		c.staging.PushTo(c.stream, keep)
	}
	c.Condition(frames)
	return frames, nil
}

// Condition queues the conditioning of frames that a Load with the same plan has kept.
func (c *Conditioner) Condition(frames Frames) {
	n := frames.samples
	c.decode.Frames, c.decode.Samples, c.filter.Samples, c.reference.Samples = frames.Buffer, n+c.filter.Length, n, n
	if c.whitening.Rows > 0 {
		c.stream.Run(compute.Condition{
			Decode: c.decode, Filter: c.filter, Reference: c.reference,
			Mix: compute.Mix{In: c.filter.Out, Out: c.Signal, Samples: n, Band: c.whitening},
		})
		return
	}
	// Without whitening, a survey also reads the decoded rows.
	for _, kernel := range []compute.Kernel{c.decode, c.filter, c.reference} {
		c.stream.Run(kernel)
	}
}

// readMirrored fills frames from first on, which must overlap the segment.
func readMirrored(rec recording.Recording, frames []byte, first int64, segment spikes.Span) error {
	size := int64(rec.Info().FrameBytes())
	n := int64(len(frames)) / size
	from, to := max(segment.First-first, 0), min(segment.End-first, n)
	if err := rec.ReadFrames(frames[from*size:to*size], first+from); err != nil {
		return err
	}
	for t := from - 1; t >= 0; t-- {
		copy(frames[t*size:][:size], frames[min(2*from-t, to-1)*size:])
	}
	for t := to; t < n; t++ {
		copy(frames[t*size:][:size], frames[max(2*(to-1)-t, from)*size:])
	}
	return nil
}

// Segment is the segment of the recording that holds a sample.
func Segment(info *recording.Info, sample int64) spikes.Span {
	segment := spikes.Span{End: info.Samples}
	for _, start := range info.Segments {
		if start > sample {
			segment.End = start
			break
		}
		segment.First = start
	}
	return segment
}
