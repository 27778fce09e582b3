package compute_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"winnow/compute"
	"winnow/compute/computetest"
)

// rig runs one kernel test on one back end.
type rig struct {
	testing.TB
	*rand.Rand
	arena  *compute.Arena
	stream compute.Stream
}

func newRig(t testing.TB, device compute.Device) rig {
	arena, stream := workspace(t, device)
	return rig{t, rand.New(rand.NewPCG(1, 2)), arena, stream}
}

// eachCase runs every case on every back end, with the same random numbers.
func eachCase[Case any](t *testing.T, cases []Case, test func(rig, Case)) {
	for _, c := range cases {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			computetest.Each(t, func(t *testing.T, device compute.Device) { test(newRig(t, device), c) })
		})
	}
}

func guard[T any](r rig, values []T) compute.Buffer[T] {
	return computetest.Guarded(r.TB, r.arena, r.stream, values)
}

// exact is a guarded buffer that has the length of its values.
func exact[T any](r rig, values []T) compute.Buffer[T] {
	return compute.Shorten(guard(r, values), len(values))
}

func fetch[T any](r rig, buffer compute.Buffer[T]) []T {
	r.Helper()
	return computetest.Fetch(r.TB, r.stream, buffer)
}

func (r rig) normals(n int) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(r.NormFloat64())
	}
	return values
}

// noise makes a signal, and a float64 copy to work the reference out on.
func (r rig) noise(rows, stride int) (compute.Signal, []float64) {
	values := r.normals(rows * stride)
	wide := make([]float64, len(values))
	for i, value := range values {
		wide[i] = float64(value)
	}
	return compute.Signal{Buffer: guard(r, values), Stride: stride}, wide
}

func within(got float32, want, tolerance float64) bool {
	return math.Abs(float64(got)-want) <= tolerance*(1+math.Abs(want))
}

// expect compares all of a signal, and so also what the kernel should have left alone.
func (r rig) expect(signal compute.Signal, want []float64, tolerance float64) {
	r.Helper()
	for i, got := range fetch(r, signal.Buffer) {
		if !within(got, want[i], tolerance) {
			r.Fatalf("row %d, sample %d: got %g, want %g", i/signal.Stride, i%signal.Stride, got, want[i])
		}
	}
}

func TestDecode(t *testing.T) {
	type size struct {
		columns, samples int
		float            bool
	}
	eachCase(t, []size{{1, 16, false}, {4, 144, true}, {65, 80, true}, {385, 208, false}}, func(r rig, c size) {
		out, want := r.noise(c.columns, c.samples+32)
		rowOf := make([]int32, c.columns)
		for column, row := range r.Perm(c.columns) {
			if rowOf[column] = int32(row); column%7 == 3 {
				rowOf[column] = -1
			}
		}
		var frames []byte
		for i := range c.samples * c.columns {
			value := float64(int16(r.Uint32()))
			if c.float {
				value /= 8
				frames = binary.LittleEndian.AppendUint32(frames, math.Float32bits(float32(value)))
			} else {
				frames = binary.LittleEndian.AppendUint16(frames, uint16(int16(value)))
			}
			if row := int(rowOf[i%c.columns]); row >= 0 {
				want[row*out.Stride+i/c.columns] = value
			}
		}
		r.stream.Run(compute.Decode{
			Frames: guard(r, frames), Float: c.float, Columns: c.columns, RowOf: exact(r, rowOf), Samples: c.samples, Out: out,
		})
		r.expect(out, want, 0)
	})
}

func TestFilter(t *testing.T) {
	type size struct {
		rows, phases, samples, length, tapStride int
		square                                   bool
	}
	eachCase(t, []size{
		{1, 1, 16, 16, 0, false}, {3, 2, 2048, 32, 0, true}, {5, 3, 4112, 80, 241, false}, {2, 1, 2096, compute.MaxTaps, compute.MaxTaps, false},
	}, func(r rig, c size) {
		in, x := r.noise(c.rows*c.phases, c.samples+c.length)
		out, want := r.noise(c.rows, c.samples+16)
		taps := r.normals((c.rows-1)*c.tapStride + c.phases*c.length)
		for row := range c.rows {
			for t := range c.samples {
				var sum float64
				for j, tap := range taps[row*c.tapStride:][:c.phases*c.length] {
					sum += float64(tap) * x[(row*c.phases+j/c.length)*in.Stride+t+j%c.length]
				}
				if c.square {
					sum *= sum
				}
				want[row*out.Stride+t] = sum
			}
		}
		r.stream.Run(compute.Filter{
			In: in, Out: out, Rows: c.rows, Phases: c.phases, Samples: c.samples, Taps: guard(r, taps), Length: c.length, TapStride: c.tapStride, Square: c.square,
		})
		r.expect(out, want, 5e-5)
	})
}

func TestReference(t *testing.T) {
	type size struct {
		samples int
		sets    []compute.Range
	}
	eachCase(t, []size{
		{16, []compute.Range{{0, 1}}}, {272, []compute.Range{{0, 4}, {5, 22}, {22, 55}}}, {48, []compute.Range{{1, 420}}},
	}, func(r rig, c size) {
		const width = 1.5
		signal, want := r.noise(int(c.sets[len(c.sets)-1].End)+1, c.samples+16)
		for _, set := range c.sets {
			for t := range c.samples {
				var centre float64
				for range 2 {
					var sum, weights float64
					for row := int(set.First); row < int(set.End); row++ {
						x := want[row*signal.Stride+t]
						weight := 1 / (1 + (x-centre)*(x-centre)/(width*width))
						sum, weights = sum+weight*x, weights+weight
					}
					centre = sum / weights
				}
				for row := int(set.First); row < int(set.End); row++ {
					want[row*signal.Stride+t] -= centre
				}
			}
		}
		r.stream.Run(compute.Reference{Signal: signal, Samples: c.samples, Sets: exact(r, c.sets), Width: width})
		r.expect(signal, want, 2e-4) // the CPU's weights use an approximate reciprocal
	})
}

func (r rig) band(rows, width int) (band compute.Band, firsts []int32, weights []float32) {
	for row := 0; row < rows; row += compute.BandBlock {
		firsts = append(firsts, int32(min(max(row-width/2, 0), rows-width)))
	}
	weights = r.normals(rows * width)
	return compute.Band{Rows: rows, Width: width, First: exact(r, firsts), Weights: guard(r, weights)}, firsts, weights
}

func TestMix(t *testing.T) {
	type size struct{ rows, width, samples int }
	eachCase(t, []size{{1, 1, 16}, {3, 3, 144}, {33, 9, 272}, {70, 36, 400}}, func(r rig, c size) {
		in, x := r.noise(c.rows, c.samples)
		out, want := r.noise(c.rows, c.samples+16)
		band, firsts, weights := r.band(c.rows, c.width)
		for row := range c.rows {
			for t := range c.samples {
				var sum float64
				for j, weight := range weights[row*c.width:][:c.width] {
					sum += float64(weight) * x[(int(firsts[row/compute.BandBlock])+j)*in.Stride+t]
				}
				want[row*out.Stride+t] = sum
			}
		}
		r.stream.Run(compute.Mix{In: in, Out: out, Samples: c.samples, Band: band})
		r.expect(out, want, 1e-5)
	})
}
