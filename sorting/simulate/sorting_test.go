package simulate

import (
	"math"
	"reflect"
	"testing"

	"gonum.org/v1/gonum/stat"

	"winnow/sorting/spikes"
)

func TestSetKeepsItsContract(t *testing.T) {
	config := SetConfig{Seed: 2, Channels: Shanks(2, 16), Units: 10, Spikes: 80000, Seconds: 400, Merged: 1, Split: 1, Contaminated: 1}
	set, sorting := Set(config), NewSorting(config)
	space := set.Space
	if !reflect.DeepEqual(set, Set(config)) {
		t.Error("the same configuration gave another set")
	}
	if n := len(set.Spikes); math.Abs(float64(n)/80000-1) > 0.03 || len(set.Features) != n*space.Window*spikes.FeatureComponents || set.Seconds() != 400 {
		t.Fatalf("%d spikes, %d features, %v s", n, len(set.Features), set.Seconds())
	}
	last, violations := map[int32]spikes.Spike{}, map[int32]int{}
	for i, spike := range set.Spikes {
		before, seen := last[spike.Unit]
		if i > 0 && spike.Time < set.Spikes[i-1].Time || seen && before.FirstSite != spike.FirstSite {
			t.Fatalf("spike %d is out of order or has another window than its unit", i)
		}
		if seen && spike.Time-before.Time < 45 {
			violations[spike.Unit]++
		}
		last[spike.Unit] = spike
	}
	if len(last) != 10 || len(violations) != 2 || violations[sorting.Merged[0]] == 0 || violations[sorting.Contaminated[0]] == 0 {
		t.Errorf("%d units, with violations %v; flaws %v and %v", len(last), violations, sorting.Merged, sorting.Contaminated)
	}

	waveforms, peaks, amplitudes := map[int32]int{}, 0.0, 0.0
	var faint []float64
	features := make([]float32, space.WideWindow*spikes.Components)
	for i, waveform := range set.Waveforms {
		spike, first := set.Spikes[waveform.Spike], int(waveform.FirstSite)
		waveforms[spike.Unit]++
		set.WideFeaturesOn(features, i, first)
		main := int(spike.Site) - first
		peaks += float64(space.Microvolts(features, first, spikes.Components)[main*space.Length+space.Before])
		amplitudes += float64(spike.Amplitude)
		faint = append(faint, float64(features[(main+1)*spikes.Components-1]))
	}
	for unit, count := range waveforms {
		if count < 100 || count > 200 {
			t.Errorf("unit %d has %d waveforms", unit, count)
		}
	}
	if noise := stat.StdDev(faint, nil); math.Abs(peaks/amplitudes-1) > 0.05 || math.Abs(noise-1) > 0.15 {
		t.Errorf("waveforms are %.2f of the amplitudes, and noise is %.2f", peaks/amplitudes, noise)
	}
}

func TestSpikesFollowTheDrift(t *testing.T) {
	set := Set(SetConfig{Units: 1, Seconds: 200, Drift: Drift{SlowUM: 30, StepUM: 10}})
	var seen, corrected []float64
	for _, spike := range set.Spikes {
		seen = append(seen, float64(spike.Y))
		corrected = append(corrected, float64(spike.Y-set.Space.Drift.At(0, spike.Time, spike.Y)))
	}
	if before, after := stat.StdDev(seen, nil), stat.StdDev(corrected, nil); after > before/2 {
		t.Errorf("depth spreads by %.1f µm, and by %.1f with the drift subtracted", before, after)
	}
}

func BenchmarkEmit20Million(b *testing.B) {
	for b.Loop() {
		sorting := NewSorting(SetConfig{Channels: TwoColumns(384), Units: 1000, Spikes: 20e6, Seconds: 3600})
		if err := sorting.Emit(func(*spikes.Set) error { return nil }); err != nil {
			b.Fatal(err)
		}
	}
}
