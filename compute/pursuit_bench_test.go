package compute_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"winnow/compute"
	"winnow/compute/computetest"
)

// BenchmarkBatch times each signal and pursuit kernel on about a second of a Neuropixels probe
// with 8,600 events, all stale or all accepted. kernel-µs/op leaves out restoring the events.
func BenchmarkBatch(b *testing.B) {
	b.Run("cpu", func(b *testing.B) { benchmarkBatch(b, compute.Start(compute.Options{Choice: "cpu", Profile: true})) })
	b.Run("vulkan", func(b *testing.B) { benchmarkBatch(b, computetest.OpenVulkan(b, compute.Options{Profile: true})) })
}

func benchmarkBatch(b *testing.B, device compute.Device) {
	s := newScene(newRig(b, device), sceneSize{
		sites: 384, window: 24, wide: 48, length: 96, before: 32, reach: 24, rows: 512, candidates: 24, crowding: 0.7,
	})
	var requests []compute.Request
	for _, e := range s.each {
		e.Stale, e.Accepted, e.Other.Unit = 1, 1, compute.NoUnit
		fit := compute.Fit{Unit: 2 * e.Site, Tick: e.Tick, Scale: 1e-3}
		requests = append(requests, compute.Request{Fit: fit, First: s.around(int(e.Site), s.window), Group: compute.Range{End: 384}})
		e.Fit = fit
	}
	const samples = 32704
	events, g := s.events(), &s.geometry
	out, _ := s.noise(s.sites, s.residual.Stride)
	band, _, _ := s.band(s.sites, 36)
	rowOf := make([]int32, s.sites)
	for i := range rowOf {
		rowOf[i] = int32(i)
	}
	for _, c := range []struct {
		name   string
		kernel compute.Kernel
	}{
		{"Decode", compute.Decode{Frames: guard(s.rig, make([]byte, 2*s.sites*samples)), Columns: s.sites, RowOf: exact(s.rig, rowOf), Samples: samples, Out: out}},
		{"Filter", compute.Filter{In: s.residual, Out: out, Rows: s.sites, Phases: 1, Samples: samples, Taps: guard(s.rig, s.normals(80*s.sites)), Length: 80, TapStride: 80}},
		{"Reference", compute.Reference{Signal: out, Samples: samples, Sets: exact(s.rig, []compute.Range{{End: 384}}), Width: 2}},
		{"Mix", compute.Mix{In: s.residual, Out: out, Samples: samples, Band: band}},
		{"Peaks", compute.Peaks{Geometry: g, Energy: s.energy(), First: 128, End: samples - 128, Near: 6, Shadow: 30, Events: events}},
		{"Score", compute.Score{Geometry: g, Templates: s.templates, Residual: s.residual, Events: events, Exclusion: 1}},
		{"Select", compute.Select{Geometry: g, Events: events}},
		{"Subtract", compute.Subtract{Geometry: g, Templates: s.templates, Residual: s.residual, Events: events}},
		{"Collect", compute.Collect{Events: events, List: compute.Local[compute.Event](s.arena, len(requests)), Count: guard(s.rig, []int32{0})}},
		{"Features", compute.Features{
			Geometry: g, Templates: s.templates, Residual: s.residual, Requests: guard(s.rig, requests), Count: len(requests), Sites: s.window, Components: 8,
			Counts: compute.Local[int8](s.arena, len(requests)*s.window*8), Steps: compute.Local[float32](s.arena, len(requests)),
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			start := timeIn(device, c.name)
			for b.Loop() {
				copy(events.Slots.Host(), s.slots)
				copy(events.Counts.Host(), s.counts)
				events.Slots.Push(s.stream, len(s.slots))
				events.Counts.Push(s.stream, len(s.counts))
				s.stream.Run(c.kernel)
				if err := s.stream.Wait(); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64((timeIn(device, c.name)-start).Microseconds())/float64(b.N), "kernel-µs/op")
		})
	}
}

// energy has a bump at each event.
func (s *scene) energy() compute.Signal {
	energy := make([]float32, s.sites*s.residual.Stride)
	for _, e := range s.each {
		for offset := -min(12, e.Site); offset <= min(12, int32(s.sites)-1-e.Site); offset++ {
			for t := int32(-20); t <= 20; t++ {
				bump := 20 * math.Exp(-float64(offset*offset)/20-float64(t*t)/60) * (1 + math.Cos(float64(t)/2))
				energy[int(e.Site+offset)*s.residual.Stride+int(e.Sample+t)] += float32(bump)
			}
		}
	}
	return compute.Signal{Buffer: guard(s.rig, energy), Stride: s.residual.Stride}
}

// timeIn is the time so far in a kernel, or in the shaders named after it.
func timeIn(device compute.Device, kernel string) (total time.Duration) {
	for _, timing := range compute.Timings(device) {
		if name, _, _ := strings.Cut(timing.Name, "_"); strings.EqualFold(name, kernel) {
			total += timing.Time
		}
	}
	return total
}
