package preprocess

import (
	"context"
	"fmt"
	"slices"

	"winnow/compute"
	"winnow/recording"
	"winnow/sorting/numeric"
	"winnow/sorting/spikes"
)

const (
	surveyChunks = 16
	// A survey takes about this many values, within these durations.
	surveyValues                       = 4 << 20
	minSurveySeconds, maxSurveySeconds = 2, 16

	// A channel is dead or noisy when its noise is this far from the median channel's.
	deadShare  = 0.2
	noisyRatio = 4

	madToDeviation = 1 / 0.67449

	waveformBeforeSeconds = 0.00107
	waveformSeconds       = 0.0032
)

// ChannelChoice overrides the survey's verdict on channels.
type ChannelChoice struct{ Keep, Exclude []int }

// Survey looks at chunks scattered over span and works out how to condition the recording.
// It runs on the CPU, so that every device sorts the same signal. The plan is nil if no channel is alive.
func Survey(ctx context.Context, rec recording.Recording, span spikes.Span, choice ChannelChoice) (*Plan, *spikes.Space, error) {
	info := rec.Info()
	for _, c := range slices.Concat(choice.Keep, choice.Exclude) {
		if c < 0 || c >= len(info.Channels) {
			return nil, nil, fmt.Errorf("there is no channel %d: the recording's are 0 to %d", c, len(info.Channels)-1)
		}
	}
	space := &spikes.Space{SampleRate: info.SampleRate, Samples: info.Samples, HasGain: info.HasGain}
	step := decimation(info.SampleRate)
	space.Length = numeric.RoundUp(int(waveformSeconds*info.SampleRate), 16*step)
	space.Before = int(float64(space.Length/step)*waveformBeforeSeconds/waveformSeconds) * step
	s := &surveyor{recording: rec, span: span}
	bandPass := spikeBand(flatResponse(), info.SampleRate)

	everything := layout{inputs: make([]int, len(info.Channels))}
	for c := range everything.inputs {
		everything.inputs[c] = c
	}
	if err := s.load(ctx, filterPlan(info, everything, bandPass, 0)); err != nil {
		return nil, nil, err
	}
	alive, noise := s.judgeChannels(space, choice)
	if len(alive) == 0 {
		describeSilence(space, arrange(info, everything.inputs))
		return nil, space, nil
	}
	l := arrange(info, alive)
	guard := newGuard(info, l, s.chunks.change)
	space.Sites = l.sites
	space.Window, space.WideWindow = windows(l.sites)

	plan := filterPlan(info, l, bandPass, referenceWidth(noise))
	plan.Guard = guard
	if err := s.load(ctx, plan); err != nil {
		return nil, nil, err
	}
	noise = s.chunks.allNoise(len(l.inputs))
	for site := range space.Sites {
		space.Sites[site].NoiseUV = noise[l.siteStarts[site]]
	}
	colour := s.chunks.noiseColour(noise, info.SampleRate)
	whitener := colour
	for bin := range whitener {
		whitener[bin] = 1 / colour[bin]
	}
	whitener = spikeBand(whitener, info.SampleRate)

	plan = filterPlan(info, l, whitener, plan.ReferenceWidth)
	plan.Guard = guard
	if err := s.load(ctx, plan); err != nil {
		return nil, nil, err
	}
	plan.Basis = s.chunks.basis(space, s.chunks.allNoise(len(l.inputs)), whitener)
	for component := range slices.Chunk(plan.Basis, space.Length) {
		space.Shapes = append(space.Shapes, colour.apply(component)...)
	}
	plan.Whitening, space.Unwhiten = whiten(space, l, s.chunks.covariance(space, l, plan.Basis))
	plan.decimate(step)
	return plan, space, nil
}

// describeSilence gives a recording with no live channel a valid, empty space.
func describeSilence(space *spikes.Space, l layout) {
	space.Sites = l.sites
	space.Window, space.WideWindow = windows(l.sites)
	space.Shapes = make([]float32, spikes.Components*space.Length)
	space.Unwhiten = make([]float32, len(l.sites)*len(l.sites))
}

func referenceWidth(noise []float32) float32 { return max(3*numeric.Median(noise), 1e-12) }

type chunk struct {
	*Conditioner
	samples int
}

// chunks is conditioned stretches of a recording.
type chunks []chunk

type surveyor struct {
	recording recording.Recording
	span      spikes.Span
	chunks    chunks
}

func (s *surveyor) load(ctx context.Context, plan *Plan) error {
	info, length := s.recording.Info(), s.span.End-s.span.First
	seconds := min(max(surveyValues/float64(len(info.Channels))/info.SampleRate, minSurveySeconds), maxSurveySeconds)
	samples := numeric.RoundUp(int(seconds*info.SampleRate/surveyChunks), 64)
	count := int(min(surveyChunks, max(length/int64(samples), 1)))
	earlier := s.chunks
	s.chunks = make(chunks, count)
	errs := make([]error, count)
	numeric.Parallel(count, func(i int) {
		if errs[i] = ctx.Err(); errs[i] != nil {
			return
		}
		first := s.span.First + max(length/int64(count)-int64(samples), 0)/2 + length*int64(i)/int64(count)
		segment := Segment(info, first)
		s.chunks[i].samples = int(min(int64(samples), min(segment.End, s.span.End)-first))
		if earlier == nil {
			device := compute.CPU()
			s.chunks[i].Conditioner = NewConditioner(compute.NewArena(device), device.NewStream(), s.recording, plan, samples)
		} else {
			s.chunks[i].Conditioner = earlier[i].Conditioner
			s.chunks[i].use(compute.NewArena(compute.CPU()), plan)
		}
		_, errs[i] = s.chunks[i].Load(first, samples, segment, compute.Buffer[byte]{})
	})
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

// judgeChannels lists the channels to sort, with their noise, and records the others in space.
func (s *surveyor) judgeChannels(space *spikes.Space, choice ChannelChoice) (alive []int, aliveNoise []float32) {
	channels := s.recording.Info().Channels
	noise, deviation := s.chunks.allNoise(len(channels)), s.chunks.deviations(len(channels))
	var moving []float32
	for c, channel := range channels {
		if !channel.Disabled && s.chunks.moves(c) {
			moving = append(moving, noise[c])
		}
	}
	typical := numeric.Median(moving)
	for c, channel := range channels {
		reason := ""
		switch {
		case slices.Contains(choice.Exclude, c):
			reason = "excluded"
		case !s.chunks.moves(c):
			reason = "dead"
		case slices.Contains(choice.Keep, c):
		case channel.Disabled:
			reason = "disabled"
		case deviation[c] < deadShare*typical:
			reason = "dead"
		case noise[c] > noisyRatio*typical:
			reason = "noisy"
		}
		if reason == "" {
			alive, aliveNoise = append(alive, c), append(aliveNoise, noise[c])
		} else {
			space.Excluded = append(space.Excluded, spikes.Excluded{Channel: c, Reason: reason})
		}
	}
	return alive, aliveNoise
}

// deviations is each row's standard deviation in its median chunk.
func (cs chunks) deviations(rows int) []float32 {
	moments := make([][]compute.RowMoments, len(cs))
	numeric.Parallel(len(cs), func(i int) {
		result := compute.Shared[compute.RowMoments](compute.NewArena(compute.CPU()), rows)
		cs[i].stream.Run(compute.RowStats{Values: cs[i].Signal.Buffer, Rows: rows, Length: cs[i].samples, Stride: cs[i].Signal.Stride, Result: result})
		moments[i] = result.Host()
	})
	deviations, byChunk := make([]float32, rows), make([]float32, len(cs))
	for row := range deviations {
		for i := range cs {
			byChunk[i] = moments[i][row].Deviation
		}
		deviations[row] = numeric.Quantile(byChunk, 0.5)
	}
	return deviations
}

// moves tells whether a row's raw value ever changes.
func (c chunk) moves(row int) bool {
	raw := c.decode.Out.Row(row)[:c.samples]
	return slices.ContainsFunc(raw, func(value float32) bool { return value != raw[0] })
}

func (cs chunks) moves(row int) bool {
	return slices.ContainsFunc(cs, func(c chunk) bool { return c.moves(row) })
}

// robustDeviation is MAD/0.67449 about 0 of a few thousand values, leaving out chunks where the row stands still.
func (cs chunks) robustDeviation(row int, value func(c chunk, t int) float32) float32 {
	const wanted = 4096
	magnitudes := make([]float32, 0, 2*wanted)
	for _, c := range cs {
		if !c.moves(row) {
			continue
		}
		for t, step := 0, max(c.samples*len(cs)/wanted, 1); t < c.samples; t += step {
			magnitudes = append(magnitudes, numeric.Abs(value(c, t)))
		}
	}
	return numeric.Quantile(magnitudes, 0.5) * madToDeviation
}

func (cs chunks) noise(row int) float32 {
	return cs.robustDeviation(row, func(c chunk, t int) float32 { return c.Signal.Row(row)[t] })
}

func (cs chunks) allNoise(rows int) []float32 {
	noise := make([]float32, rows)
	numeric.Parallel(rows, func(row int) { noise[row] = max(cs.noise(row), 1e-12) })
	return noise
}

// change is the deviation of a raw row's change over two samples.
func (cs chunks) change(row int) float32 {
	return cs.robustDeviation(row, func(c chunk, t int) float32 { return c.decode.Out.Row(row)[t+2] - c.decode.Out.Row(row)[t] })
}
