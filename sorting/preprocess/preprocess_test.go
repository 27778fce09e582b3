package preprocess

import (
	"math"
	"slices"
	"testing"

	"winnow/compute"
	"winnow/compute/simd"
	"winnow/recording"
	"winnow/sorting/simulate"
	"winnow/sorting/spikes"
)

func TestNoiseHasUnitVarianceInEachFeature(t *testing.T) {
	for _, rate := range []float64{15000, 25000, 30000, 44100} {
		rec := simulate.New(simulate.Config{Channels: simulate.TwoColumns(24), SampleRate: rate, Seconds: 2, PinkNoise: true, LFP: true, ADCDelays: true}).InMemory()
		whole := spikes.Span{End: rec.Info().Samples}
		plan, space, err := Survey(t.Context(), rec, whole, ChannelChoice{})
		if err != nil {
			t.Fatal(err)
		}
		const samples = 16384
		conditioner, length := NewConditioner(compute.NewArena(compute.CPU()), compute.CPU().NewStream(), rec, plan, samples), space.Length/plan.Step
		if _, err := conditioner.Load(0, samples, whole, compute.Buffer[byte]{}); err != nil {
			t.Fatal(err)
		}
		for p := range spikes.FeatureComponents {
			var own, shared, count float64
			for site := range len(space.Sites) - 1 {
				for start := 0; start+length < samples; start += length {
					component := plan.Basis[p*length:][:length]
					a, b := float64(simd.Dot(component, conditioner.Signal.Row(site)[start:])), float64(simd.Dot(component, conditioner.Signal.Row(site + 1)[start:]))
					own, shared, count = own+a*a, shared+a*b, count+1
				}
			}
			if own/count < 0.6 || own/count > 1.4 || math.Abs(shared/own) > 0.15 {
				t.Errorf("%g Hz, component %d: variance %.2f, correlation of neighbours %.2f", rate, p, own/count, shared/own)
			}
		}
	}
}

func TestTracesUndoTheADCDelayAndDropSlowWaves(t *testing.T) {
	const rate, n, hz = 30000, 3000, 2000
	info := recording.Info{SampleRate: rate, Channels: []recording.Channel{{UVPerBit: 2}, {Column: 1, Y: 20, UVPerBit: 2, DelaySamples: 0.75}}, Columns: 2}
	var frames []float32
	for sample := range n {
		for _, channel := range info.Channels {
			turn := 2 * math.Pi * (float64(sample) + channel.DelaySamples) / rate
			frames = append(frames, float32(50*math.Sin(hz*turn)+3000+500*math.Sin(8*turn)))
		}
	}
	traces, err := Traces(recording.FromFloat32(info, frames), 0, n)
	if err != nil {
		t.Fatal(err)
	}
	for i, got := range traces {
		if want := 100 * math.Sin(2*math.Pi*hz*float64(i%n)/rate); i%n > 100 && i%n < n-100 && math.Abs(float64(got)-want) > 4 {
			t.Fatalf("channel %d, sample %d: got %.1f µV, want %.1f", i/n, i%n, got, want)
		}
	}
}

func TestSitesAreGroupedByShankAndGap(t *testing.T) {
	info := &recording.Info{Channels: []recording.Channel{{Y: 20}, {Y: 500}, {Y: 0}, {Y: 10, Shank: 1}, {Y: 520}}}
	var got [][2]int
	for _, site := range arrange(info, []int{0, 1, 2, 3, 4}).sites {
		got = append(got, [2]int{site.Channel, site.Group})
	}
	if want := [][2]int{{2, 0}, {0, 0}, {1, 1}, {4, 1}, {3, 2}}; !slices.Equal(got, want) {
		t.Errorf("channels and groups are %v, want %v", got, want)
	}
}
