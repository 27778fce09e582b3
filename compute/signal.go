package compute

import (
	"unsafe"

	"winnow/compute/simd"
)

// Signal is a buffer of rows of consecutive samples, Stride values apart.
// Stride is a multiple of 16, and so is every kernel's count of samples.
type Signal struct {
	Buffer[float32]
	Stride int
}

// Row is the host's copy of one row.
func (s Signal) Row(r int) []float32 { return s.Host()[r*s.Stride : min((r+1)*s.Stride, s.Len())] }

// Decode turns interleaved frames into rows: Out[RowOf[c]][t] = Frames[t][c].
type Decode struct {
	Frames  Buffer[byte] // Samples × Columns of int16, or float32 if Float
	Float   bool
	Columns int
	RowOf   Buffer[int32] // per column; negative to leave it out
	Samples int
	Out     Signal
}

func (k Decode) onCPU(s *scratch) {
	const tile = 128 // frames that stay in cache while each group of columns is taken
	frames, rowOf, unused := unsafe.Pointer(&k.Frames.Host()[0]), k.RowOf.Host(), s.floats(tile)
	for start := 0; start < k.Samples; start += tile {
		n := min(tile, k.Samples-start)
		for column := 0; column < k.Columns; column += 8 {
			var group [8][]float32
			rows := group[:min(8, k.Columns-column)]
			for i := range rows {
				if rows[i] = unused; rowOf[column+i] >= 0 {
					rows[i] = k.Out.Row(int(rowOf[column+i]))[start:]
				}
			}
			if !k.Float {
				simd.Transpose(rows, unsafe.Slice((*int16)(frames), k.Samples*k.Columns)[start*k.Columns+column:], k.Columns, n)
				continue
			}
			values := unsafe.Slice((*float32)(frames), k.Samples*k.Columns)[start*k.Columns+column:]
			for i, row := range rows {
				for t := range n {
					row[t] = values[t*k.Columns+i]
				}
			}
		}
	}
}

// Filter sets Out[r][t] = Σp Σj Taps[r×TapStride + p×Length + j] × In[r×Phases + p][t+j], squared
// if Square. In holds Samples + Length values a row. With a channel's samples dealt in turn to
// its Phases rows, that is a filter which keeps one sample in Phases.
type Filter struct {
	In, Out   Signal
	Rows      int
	Phases    int
	Samples   int
	Taps      Buffer[float32]
	Length    int // taps a phase: a multiple of 16, at most MaxTaps
	TapStride int // 0 when the rows share their taps
	Square    bool
}

// MaxTaps is the longest filter.
const MaxTaps = 256

func (k Filter) onCPU(*scratch) {
	for r := range k.Rows {
		for p := range k.Phases {
			var mode simd.FIRMode
			if p > 0 {
				mode |= simd.Add
			}
			if k.Square && p == k.Phases-1 {
				mode |= simd.Square
			}
			simd.FIR(k.Out.Row(r)[:k.Samples], k.In.Row(r*k.Phases+p), k.Taps.Host()[r*k.TapStride+p*k.Length:][:k.Length], mode)
		}
	}
}

// Range is the rows or sites [First, End).
type Range struct{ First, End int32 }

// Reference subtracts from each set of rows, in place, what they have in common. That is a mean
// with weights 1/(1 + ((x − m)/Width)²), taken twice starting from m = 0: it ignores spikes as a
// median does, and needs no sorting.
type Reference struct {
	Signal  Signal
	Samples int
	Sets    Buffer[Range] // disjoint and not empty
	Width   float32
}

func (k Reference) onCPU(s *scratch) {
	const tile = 256
	centres, sums, weights := s.floats(tile), s.floats(tile), s.floats(tile)
	for _, set := range k.Sets.Host() {
		for start := 0; start < k.Samples; start += tile {
			centre := centres[:min(tile, k.Samples-start)]
			clear(centre)
			for range 2 {
				clear(sums)
				clear(weights)
				for r := set.First; r < set.End; r++ {
					simd.AddCauchy(sums[:len(centre)], weights, k.Signal.Row(int(r))[start:], centre, k.Width)
				}
				for t := range centre {
					centre[t] = sums[t] / weights[t]
				}
			}
			for r := set.First; r < set.End; r++ {
				simd.AddScaled(k.Signal.Row(int(r))[start:][:len(centre)], centre, -1)
			}
		}
	}
}

// BandBlock is how many consecutive rows of a Band read the same inputs.
const BandBlock = 4

// Band is a banded matrix on the device.
type Band struct {
	Rows    int
	Width   int
	First   Buffer[int32]   // per block of rows, the first of its Width inputs; never decreasing
	Weights Buffer[float32] // Rows × Width
}

// Mix sets Out[r][t] = Σj Weights[r][j] × In[First[r/BandBlock]+j][t]. It whitens, and pools energy.
type Mix struct {
	In, Out Signal
	Samples int
	Band    Band
}

func (k Mix) onCPU(*scratch) {
	const tile = 256 // a band's inputs over this many samples fit the first-level cache
	in, out, weights, b := k.In.Host(), k.Out.Host(), k.Band.Weights.Host(), k.Band
	for start := 0; start < k.Samples; start += tile {
		for block, first := range b.First.Host() {
			r := block * BandBlock
			simd.Gemm(min(BandBlock, b.Rows-r), min(tile, k.Samples-start), b.Width, weights[r*b.Width:], b.Width,
				in[int(first)*k.In.Stride+start:], k.In.Stride, out[r*k.Out.Stride+start:], k.Out.Stride)
		}
	}
}
