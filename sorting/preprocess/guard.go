package preprocess

import (
	"unsafe"

	"winnow/recording"
	"winnow/sorting/numeric"
	"winnow/sorting/spikes"
)

// Guard finds artifacts in raw frames and draws a straight line across them, which the filter
// turns into silence. A frame is bad when most of a few columns, spread over the probe, jump
// further than any spike could make them, or stand still at a rail.
type Guard struct {
	Columns []int
	Jumps   []float32 // per column, the change over two frames that counts as a jump
	CanRail bool      // the noise is large enough that standing still is no accident
	Pad     int       // frames blanked to either side
}

const (
	guardColumns = 8
	// Jumps are in deviations of the noise's own change. A spike cannot reach most sites of a wide
	// probe, but it does reach all those of a tetrode.
	wideJump    = 12
	compactJump = 100
	railFrames  = 4
	padSeconds  = 0.001
)

type sample interface{ int16 | float32 }

func valuesOf[T sample](frames []byte) []T {
	var value T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(frames))), len(frames)/int(unsafe.Sizeof(value)))
}

// newGuard takes the noise's change from the rows of unfiltered chunks.
func newGuard(info *recording.Info, l layout, change func(channel int) float32) Guard {
	guard := Guard{CanRail: true, Pad: int(padSeconds * info.SampleRate)}
	jump := float32(compactJump)
	if len(l.references) > 0 {
		jump = wideJump
	}
	for _, channel := range numeric.Spread(l.inputs, guardColumns) {
		deviation := change(channel)
		if info.Type == recording.Int16 {
			guard.CanRail = guard.CanRail && deviation > 2
			deviation = max(deviation, 1)
		}
		guard.Columns = append(guard.Columns, info.Channels[channel].Column)
		guard.Jumps = append(guard.Jumps, jump*deviation)
	}
	return guard
}

// mend blanks the artifacts in frames, and returns them.
func (g *Guard) mend(info *recording.Info, frames []byte) []spikes.Span {
	if info.Type == recording.Float32 {
		return mend(g, valuesOf[float32](frames), info.Columns)
	}
	return mend(g, valuesOf[int16](frames), info.Columns)
}

func mend[T sample](g *Guard, values []T, columns int) (spans []spikes.Span) {
	if len(g.Columns) == 0 {
		return nil
	}
	frames, spare := len(values)/columns, len(g.Columns)/4
	rail := railFrames * max(1, 4/len(g.Columns)) // few columns stand still by chance more often
	for t := rail; t < frames; t += 2 {
		calm := 0
		for i, column := range g.Columns {
			at := t*columns + column
			bad := numeric.Abs(float32(values[at])-float32(values[at-2*columns])) > g.Jumps[i]
			if !bad && g.CanRail && values[at] == values[at-2*columns] {
				bad = true
				for back := 1; back <= rail && bad; back++ {
					bad = values[at] == values[at-back*columns]
				}
			}
			if !bad {
				if calm++; calm > spare {
					break
				}
			}
		}
		if calm > spare {
			continue
		}
		span := spikes.Span{First: int64(max(t-rail-g.Pad/2, 0)), End: int64(min(t+g.Pad, frames))}
		if last := len(spans) - 1; last >= 0 && span.First <= spans[last].End+int64(g.Pad) {
			spans[last].End = span.End
		} else {
			spans = append(spans, span)
		}
	}
	for _, span := range spans {
		bridge(values, columns, int(span.First), int(span.End))
	}
	return spans
}

// bridge replaces frames [first, end) by a line between the levels on either side.
func bridge[T sample](values []T, columns, first, end int) {
	const levelFrames = 8 // averaged, so that one noisy sample leaves no step
	frames := len(values) / columns
	for column := range columns {
		level := func(from, to int) (mean float32) {
			for t := from; t < to; t++ {
				mean += float32(values[t*columns+column]) / float32(to-from)
			}
			return mean
		}
		before, after := level(max(first-levelFrames, 0), first), level(end, min(end+levelFrames, frames))
		if first == 0 {
			before = after
		} else if end == frames {
			after = before
		}
		for t := first; t < end; t++ {
			values[t*columns+column] = T(before + (after-before)*float32(t-first+1)/float32(end-first+1))
		}
	}
}
