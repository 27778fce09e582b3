package bench

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"winnow/compute"
	"winnow/compute/computetest"
)

func TestEveryBenchmarkRuns(t *testing.T) {
	computetest.Each(t, func(t *testing.T, device compute.Device) {
		report, err := Run(t.Context(), device, Options{Scale: 0.0003})
		if err != nil {
			t.Fatal(err)
		}
		var table strings.Builder
		if err := report.WriteTable(&table); err != nil {
			t.Fatal(err)
		}
		for i, b := range benchmarks {
			if timing := report.Timings[i]; !(timing.Seconds > 0 && timing.FloorSeconds > 0) || !strings.Contains(table.String(), b.name) {
				t.Errorf("%s: %+v", b.name, timing)
			}
		}
	})
}

// The pass is worth timing only if it does the work: an event for a spike, with the right template.
func TestScoringPassFindsThePlantedSpikes(t *testing.T) {
	computetest.Each(t, func(t *testing.T, device compute.Device) {
		r := newRig(t.Context(), device, 0.01, 1)
		defer r.close()
		s := newScene(r)
		collect := compute.Collect{Events: s.events, List: compute.Shared[compute.Event](r.arena, 2*len(s.planted)), Count: compute.Shared[int32](r.arena, 1)}
		for _, kernel := range append(s.kernels, collect) {
			r.stream.Run(kernel)
		}
		events, right := int(computetest.Fetch(t, r.stream, collect.Count)[0]), 0
		list := computetest.Fetch(t, r.stream, collect.List)
		for _, spike := range s.planted {
			if slices.ContainsFunc(list, func(e compute.Event) bool {
				return e.Other.Unit == spike.Unit && max(e.Other.Tick-spike.Tick, spike.Tick-e.Other.Tick) <= compute.Ticks
			}) {
				right++
			}
		}
		t.Logf("%d spikes, %d events, %d right", len(s.planted), events, right)
		if 10*right < 8*len(s.planted) || 10*events > 13*len(s.planted) {
			t.Fail()
		}
	})
}

func TestRefusals(t *testing.T) {
	for _, options := range []Options{{Only: "no such thing"}, {Scale: -1}, {Scale: 2}} {
		if _, err := Run(t.Context(), compute.CPU(), options); err == nil {
			t.Errorf("%+v was taken", options)
		}
	}
	for _, b := range benchmarks {
		if _, _, err := b.measure(t.Context(), compute.WithFaults(compute.CPU(), compute.Faults{MemoryBytes: 1000}), 0.002); !errors.Is(err, compute.ErrOutOfMemory) {
			t.Errorf("%s without memory: %v", b.name, err)
		}
	}
}
