package compute

// A chain is kernels of which each takes the output of the one before, and only the last one's
// output is of use. The CPU runs it a tile of time at a time, so that the signals in between
// never leave the core's cache; their buffers are then left as they were.

// Condition runs Decode, Filter, Reference and Mix.
type Condition struct {
	Decode    Decode
	Filter    Filter
	Reference Reference
	Mix       Mix
}

func (k Condition) onGPU(l launcher) {
	for _, kernel := range []Kernel{k.Decode, k.Filter, k.Reference, k.Mix} {
		kernel.onGPU(l)
	}
}

func (k Condition) onCPU(s *scratch) {
	samples, frames, out, tile := k.Mix.Samples, k.Decode.Frames, k.Mix.Out, tileSamples(k.Filter.Rows)
	raw, filtered := s.signal(k.Filter.Rows*k.Filter.Phases, tile+k.Filter.Length), s.signal(k.Filter.Rows, tile)
	k.Decode.Out, k.Filter.In, k.Filter.Out, k.Reference.Signal, k.Mix.In = raw, raw, filtered, filtered, filtered
	frameBytes, held := 2*k.Decode.Columns<<boolWord(k.Decode.Float), s.used
	for start := 0; start < samples; start += tile {
		n := min(tile, samples-start)
		k.Decode.Frames, k.Mix.Out = frames.from(start*frameBytes), out.from(start)
		k.Decode.Samples, k.Filter.Samples, k.Reference.Samples, k.Mix.Samples = n+k.Filter.Length, n, n, n
		k.Decode.onCPU(s)
		k.Filter.onCPU(s)
		k.Reference.onCPU(s)
		k.Mix.onCPU(s)
		s.used = held
	}
}

// Search runs Filter, Mix and Peaks, whose Lead is at most CellSamples.
type Search struct {
	Filter Filter
	Mix    Mix
	Peaks  Peaks
}

func (k Search) onGPU(l launcher) {
	for _, kernel := range []Kernel{k.Filter, k.Mix, k.Peaks} {
		kernel.onGPU(l)
	}
}

func (k Search) onCPU(s *scratch) {
	// Peaks stays a cell behind, and looks up to two cells further back.
	const history = 3 * CellSamples
	samples, in, lead, tile := k.Mix.Samples, k.Filter.In, k.Peaks.Lead, tileSamples(k.Filter.Rows)
	squared, energy := s.signal(k.Filter.Rows, tile), s.signal(k.Mix.Band.Rows, history+tile+2*CellSamples)
	k.Filter.Out, k.Mix.In, k.Mix.Out, k.Peaks.Energy = squared, squared, energy.from(history), energy
	for start, done := 0, 0; start < samples; start += tile {
		n := min(tile, samples-start)
		k.Filter.In, k.Filter.Samples, k.Mix.Samples, k.Peaks.Lead = in.from(start), n, n, lead+start-history
		k.Filter.onCPU(s)
		k.Mix.onCPU(s)
		if start+n == samples {
			k.Peaks.rebuild(done, k.Peaks.Events.Rows)
			break
		}
		ready := (start+n)/CellSamples - 1
		k.Peaks.rebuild(done, ready)
		done = ready
		for row := range k.Mix.Band.Rows {
			copy(energy.Row(row)[:history], energy.Row(row)[n:])
		}
	}
}

// tileSamples keeps two signals of that many rows within a second-level cache, where it can.
func tileSamples(rows int) int {
	const values, step, longest = 48 << 10, 256, 4096
	return min(max(values/rows/step, 1)*step, longest)
}

// signal is floats as a Signal. Its rows are an odd number of cache lines, so that they do not compete for the same ones.
func (s *scratch) signal(rows, samples int) Signal {
	stride := ceilDiv(samples, 32)*32 + 16
	return Signal{hostBuffer(s.floats(rows * stride)), stride}
}

// from is the CPU's view of a signal from a sample on. Its last row is that much shorter.
func (s Signal) from(sample int) Signal { return Signal{s.Buffer.from(sample), s.Stride} }

func (b Buffer[T]) from(i int) Buffer[T] { return hostBuffer(b.Host()[i:]) }
