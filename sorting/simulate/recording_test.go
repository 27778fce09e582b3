package simulate

import (
	"bytes"
	"encoding/binary"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"winnow/recording"
)

func readAll(tb testing.TB, r *Recording) []byte {
	tb.Helper()
	frames := make([]byte, r.info.Samples*int64(r.info.FrameBytes()))
	if err := r.ReadFrames(frames, 0); err != nil {
		tb.Fatal(err)
	}
	return frames
}

func microvolts(frames []byte, columns, column int) []float64 {
	values := make([]float64, len(frames)/2/columns)
	for t := range values {
		values[t] = UVPerBit * float64(int16(binary.LittleEndian.Uint16(frames[2*(t*columns+column):])))
	}
	return values
}

func TestFramesDoNotDependOnHowTheyAreRead(t *testing.T) {
	config := Config{
		Seed: 3, Channels: Shanks(2, 6), Seconds: 1, Units: 6, Background: 4, RateHz: Range{30, 60}, Bursting: 0.5,
		Drift: Drift{10, 5, 8}, HeavyTails: true, PinkNoise: true, LFP: true, ADCDelays: true, Dead: []int{1}, Noisy: []int{2}, Artifacts: 2,
	}
	whole, r := readAll(t, New(config)), New(config)
	size := int64(r.info.FrameBytes())
	rapid.Check(t, func(t *rapid.T) {
		first := rapid.Int64Range(0, r.info.Samples).Draw(t, "first")
		part := make([]byte, size*rapid.Int64Range(0, min(r.info.Samples-first, 5000)).Draw(t, "frames"))
		if err := r.ReadFrames(part, first); err != nil || !bytes.Equal(part, whole[first*size:][:len(part)]) {
			t.Fatalf("frames differ; error %v", err)
		}
	})
	if r.ReadFrames(make([]byte, size), r.info.Samples) == nil {
		t.Error("read past the end")
	}

	data := filepath.Join(t.TempDir(), "data.bin")
	if err := r.WriteFiles(data, data+".json"); err != nil {
		t.Fatal(err)
	}
	if saved, _ := os.ReadFile(data); !bytes.Equal(saved, whole) || !bytes.Equal(readAll(t, r.InMemory()), whole) {
		t.Error("the file or the copy in memory differs")
	}
}

func TestTruthGivesTheTimeAndSizeOfEachExtremum(t *testing.T) {
	probes := map[string][]recording.Channel{"one": Linear(1), "tetrodes": Tetrodes(2), "grid": DenseGrid(24), "shanks": Shanks(4, 4)}
	for name, channels := range probes {
		for _, rate := range []float64{15000, 40000} {
			r := New(Config{Channels: channels, SampleRate: rate, Seconds: 4, Units: 3, RateHz: Range{15, 25}, Positive: 0.34, Biphasic: 0.34})
			frames, upward := readAll(t, r), 0
			for unit, n := range r.Truth.Neurons {
				trace := microvolts(frames, len(channels), n.Channel)
				var before, at, after []float64
				for i, time := range r.Truth.Times {
					if int(r.Truth.Units[i]) == unit {
						before, at, after = append(before, trace[time-1]), append(at, trace[time]), append(after, trace[time+1])
					}
				}
				size := func(values []float64) float64 { return stat.Mean(values, nil) / n.PeakUV }
				if math.Abs(size(at)-1) > 0.15 || size(at) < max(size(before), size(after))-0.03 {
					t.Errorf("%s at %v Hz, unit %d: %.2f, %.2f, %.2f of the peak around the true time", name, rate, unit, size(before), size(at), size(after))
				}
				if n.PeakUV > 0 {
					upward++
				}
			}
			if upward != 1 {
				t.Errorf("%s: %d positive units, want 1", name, upward)
			}
		}
	}
}

func TestNoiseOptions(t *testing.T) {
	channel := func(config Config, column int) []float64 {
		config.Channels, config.Seconds = TwoColumns(4), 3
		return microvolts(readAll(t, New(config)), 4, column)
	}
	plain := channel(Config{}, 0)
	deviation := stat.StdDev(plain, nil)
	for _, check := range []struct {
		name             string
		value, low, high float64
	}{
		{"deviation", deviation, 8, 12},
		{"kurtosis", stat.ExKurtosis(plain, nil), -0.2, 0.2},
		{"correlation with a neighbour", stat.Correlation(plain, channel(Config{}, 2), nil), 0.25, 0.65},
		{"heavy tails' kurtosis", stat.ExKurtosis(channel(Config{HeavyTails: true}, 0), nil), 0.8, 3},
		{"1/f deviation", stat.StdDev(channel(Config{PinkNoise: true}, 0), nil) / deviation, 1.1, 2},
		{"LFP deviation", stat.StdDev(channel(Config{LFP: true}, 0), nil), 60, 160},
		{"dead deviation", stat.StdDev(channel(Config{Dead: []int{0}}, 0), nil), 0, 1},
		{"noisy deviation", stat.StdDev(channel(Config{Noisy: []int{0}}, 0), nil) / deviation, 4, 9},
		{"saturation", slices.Max(channel(Config{Artifacts: 2}, 0)) / UVPerBit, math.MaxInt16, math.MaxInt16},
	} {
		if check.value < check.low || check.value > check.high {
			t.Errorf("%s is %.2f, want %v to %v", check.name, check.value, check.low, check.high)
		}
	}
}

func TestTrainsKeepTheirRateAndRefractoryPeriod(t *testing.T) {
	r := New(Config{Seconds: 300, Units: 6, Bursting: 0.5})
	last, counts, shrunk := make([]int64, 6), make([]float64, 6), make([]float64, 6)
	for _, e := range r.events {
		if e.time-last[e.cell] < 59 {
			t.Fatalf("unit %d fires %d samples after itself", e.cell, e.time-last[e.cell])
		}
		last[e.cell] = e.time
		counts[e.cell]++
		if e.scale < 0.8 && e.stretch > 1 {
			shrunk[e.cell]++
		}
	}
	for unit, n := range r.Truth.Neurons {
		if rate := counts[unit] / 300; math.Abs(rate/n.RateHz-1) > 0.2 || n.Bursting != (shrunk[unit] > 0.2*counts[unit]) {
			t.Errorf("%+v fired at %.1f Hz with %v shrunk spikes", n, rate, shrunk[unit])
		}
	}
	if !slices.IsSorted(r.Truth.Times) {
		t.Error("the truth is out of order")
	}
}

func BenchmarkDemo(b *testing.B) {
	for b.Loop() {
		Demo().InMemory()
	}
}
