package compute_test

import (
	"encoding/binary"
	"slices"
	"testing"

	"winnow/compute"
)

func TestConditionEqualsItsKernels(t *testing.T) {
	type size struct{ rows, phases, samples int }
	eachCase(t, []size{{3, 1, 48}, {9, 3, 4160}, {101, 2, 592}}, func(r rig, c size) {
		const length = 16
		columns := c.rows * c.phases
		var frames []byte
		for range columns * (c.samples + length) {
			frames = binary.NativeEndian.AppendUint16(frames, uint16(r.IntN(9)-4))
		}
		rowOf := make([]int32, columns)
		for i, row := range r.Perm(columns) {
			rowOf[i] = int32(row)
		}
		raw, _ := r.noise(columns, c.samples+length)
		filtered, _ := r.noise(c.rows, c.samples)
		out, want := r.noise(c.rows, c.samples+16)
		band, _, _ := r.band(c.rows, min(c.rows, 7))
		k := compute.Condition{
			Decode: compute.Decode{Frames: guard(r, frames), Columns: columns, RowOf: exact(r, rowOf), Samples: c.samples + length, Out: raw},
			Filter: compute.Filter{
				In: raw, Out: filtered, Rows: c.rows, Phases: c.phases, Samples: c.samples,
				Taps: guard(r, r.scaled(columns*length, 0.1)), Length: length, TapStride: c.phases * length,
			},
			Reference: compute.Reference{Signal: filtered, Samples: c.samples, Sets: exact(r, []compute.Range{{1, int32(c.rows)}}), Width: 3},
			Mix:       compute.Mix{In: filtered, Out: out, Samples: c.samples, Band: band},
		}
		r.stream.Run(k)
		for i, value := range fetch(r, out.Buffer) {
			want[i] = float64(value)
		}
		for _, kernel := range []compute.Kernel{k.Decode, k.Filter, k.Reference, k.Mix} {
			r.stream.Run(kernel)
		}
		r.expect(out, want, 1e-4)
	})
}

func TestSearchEqualsItsKernels(t *testing.T) {
	eachScene(t, func(s *scene) {
		// Long enough for several of the CPU's tiles.
		samples := min(4096, 48<<10/s.sites)/64*64*2 + 320
		in, _ := s.noise(s.sites, samples+32)
		squared, _ := s.noise(s.sites, samples)
		energy, _ := s.noise(s.sites, samples+128)
		band, _, _ := s.band(s.sites, 1)
		band.Weights = guard(s.rig, slices.Repeat([]float32{0.1}, s.sites))
		var lists [2][]compute.Event
		for i := range lists {
			cells := samples / compute.CellSamples * s.columns
			events := compute.Events{
				Rows: samples / compute.CellSamples, Columns: s.columns,
				Counts: guard(s.rig, make([]int32, cells)), Slots: guard(s.rig, make([]compute.Event, cells*compute.CellEvents)),
			}
			k := compute.Search{
				Filter: compute.Filter{In: in, Out: squared, Rows: s.sites, Phases: 1, Samples: samples, Taps: guard(s.rig, slices.Repeat([]float32{0.25}, 16)), Length: 16, Square: true},
				Mix:    compute.Mix{In: squared, Out: energy, Samples: samples, Band: band},
				Peaks:  compute.Peaks{Geometry: &s.geometry, Energy: energy, Lead: 20, First: 128, End: samples - 70, Near: 2, Shadow: 60, Reset: true, Events: events},
			}
			for _, kernel := range [][]compute.Kernel{{k}, {k.Filter, k.Mix, k.Peaks}}[i] {
				s.stream.Run(kernel)
			}
			slots := fetch(s.rig, events.Slots)
			for cell, count := range fetch(s.rig, events.Counts) {
				lists[i] = append(lists[i], slots[cell*compute.CellEvents:][:count]...)
			}
		}
		if len(lists[0]) == 0 || !slices.EqualFunc(lists[0], lists[1], func(a, b compute.Event) bool { return a.Sample == b.Sample && a.Site == b.Site }) {
			s.Fatalf("the chain found %d peaks, and its kernels %d or others", len(lists[0]), len(lists[1]))
		}
	})
}
