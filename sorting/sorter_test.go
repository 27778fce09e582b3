package sorting_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"winnow/compute"
	"winnow/compute/computetest"
	"winnow/recording"
	"winnow/sorting"
	"winnow/sorting/simulate"
	"winnow/sorting/spikes"
)

func TestTheResultDoesNotDependOnTheCores(t *testing.T) {
	want := smallSorted().set
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	if got := sortOn(t, compute.CPU(), small(), sorting.Settings{}).set; !reflect.DeepEqual(got, want) {
		t.Errorf("5 cores found %d spikes, and other than the %d of before", len(got.Spikes), len(want.Spikes))
	}
}

func TestEveryCheckpointLeadsToTheSameResult(t *testing.T) {
	whole := smallSorted()
	if len(whole.checkpoints) < 2 {
		t.Fatalf("%d checkpoints", len(whole.checkpoints))
	}
	for i, checkpoint := range whole.checkpoints {
		data, err := checkpoint.MarshalBinary()
		var saved sorting.Model
		if err := errors.Join(err, saved.UnmarshalBinary(data)); err != nil {
			t.Fatal(err)
		}
		sorter := sorting.New(compute.CPU(), small(), sorting.Options{})
		defer sorter.Close()
		model, err := sorter.Learn(t.Context(), &saved, nil)
		if err != nil {
			t.Fatal(err)
		}
		got, from := &spikes.Set{Space: whole.set.Space}, int64(0)
		for _, part := range whole.parts[:3*i] {
			got.Append(part)
			from = part.Spans[0].End
		}
		if err := sorter.Match(t.Context(), model, from, func(part *spikes.Set) error {
			got.Append(part)
			return nil
		}); err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(got, whole.set) {
			t.Errorf("checkpoint %d led to %d spikes, other than the %d", i, len(got.Spikes), len(whole.set.Spikes))
		}
	}
}

func TestRepeatedDataMakeNoUnitsOfTheirOwn(t *testing.T) {
	info := *small().Info()
	frames := make([]byte, 2*int(info.SampleRate)*info.FrameBytes())
	values := make([]int16, len(frames)/2)
	if err := errors.Join(small().ReadFrames(frames, 0), binary.Read(bytes.NewReader(frames), binary.NativeEndian, values)); err != nil {
		t.Fatal(err)
	}
	r := sortOn(t, compute.CPU(), recording.FromInt16(info, slices.Repeat(values, 15)), sorting.Settings{})
	if units := r.model.Units(); units < 5 || units > 8 {
		t.Errorf("6 neurons gave %d units", units)
	}
}

func TestRecordingsWithoutNeuronsGiveNoUnits(t *testing.T) {
	info := recording.Info{SampleRate: 30000, Columns: 4}
	for name, rec := range map[string]recording.Recording{
		"zeros":      recording.FromInt16(info, make([]int16, 4*30000)),
		"ten frames": recording.FromInt16(info, slices.Repeat([]int16{1, -5, 3, 9, 0, 2, -7, 4}, 5)),
		"noise":      simulate.New(simulate.Config{Channels: simulate.TwoColumns(16), Seconds: 10}).InMemory(),
	} {
		r := sortOn(t, compute.CPU(), rec, sorting.Settings{})
		if len(r.set.Spikes) > 0 || !r.noticed("No neuron") || !slices.Equal(r.set.Spans, []spikes.Span{{End: rec.Info().Samples}}) {
			t.Errorf("%s: %d spikes in %v, and notices %q", name, len(r.set.Spikes), r.set.Spans, r.notices)
		}
	}
}

func TestImpossibleSettingsAreNamed(t *testing.T) {
	for words, settings := range map[string]sorting.Settings{
		"--start": {StartSeconds: 100}, "--duration": {DurationSeconds: -1}, "no channel 40": {ExcludeChannels: []int{40}},
	} {
		if _, err := trySort(t.Context(), compute.CPU(), small(), settings); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%+v: got %v, want %q", settings, err, words)
		}
	}
}

func TestACancelledSortStops(t *testing.T) {
	for _, stage := range sorting.Stages {
		ctx, cancel := context.WithCancel(t.Context())
		sorter := sorting.New(compute.CPU(), small(), sorting.Options{Progress: func(p sorting.Progress) {
			if p.Stage == stage {
				cancel()
			}
		}})
		model, err := sorter.Learn(ctx, nil, nil)
		if err == nil {
			err = sorter.Match(ctx, model, 0, func(*spikes.Set) error { return nil })
		}
		if !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled in %s: got %v", stage, err)
		}
		sorter.Close()
		cancel()
	}
}

func TestASmallGPUTakesShorterBatches(t *testing.T) {
	r := sortOn(t, computetest.OpenVulkan(t, compute.Options{MemoryBytes: 1500 << 10}), small(), sorting.Settings{DurationSeconds: 3})
	if got, usual := r.parts[0].Spans[0].End, smallSorted().parts[0].Spans[0].End; got >= usual {
		t.Errorf("a batch has %d samples, as against %d", got, usual)
	}
	expectFound(t, small(), r.set, 0.9, 5)
}

func TestPreviewSortsAStretch(t *testing.T) {
	rec := simulate.New(simulate.Config{Seed: 4, Channels: simulate.Tetrodes(1), SampleRate: 15000, Seconds: 3600, Units: 3})
	set, err := sorting.Preview(t.Context(), compute.CPU(), rec, sorting.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if set.Seconds() > 60 {
		t.Errorf("looked at %g s", set.Seconds())
	}
	expectFound(t, rec, set, 0.85, 3)
}

func TestDescribeAgreesWithMatch(t *testing.T) {
	want := smallSorted().set
	var times []int64
	var units []int32
	for _, spike := range want.Spikes {
		times, units = append(times, spike.Time), append(units, 100+spike.Unit)
	}
	got := &spikes.Set{}
	if _, err := sorting.Describe(t.Context(), compute.CPU(), small(), times, units, sorting.Options{}, func(part *spikes.Set) error {
		got.Append(part)
		return nil
	}); err != nil || len(got.Spikes) != len(times) {
		t.Fatalf("%d of %d spikes: %v", len(got.Spikes), len(times), err)
	}
	alike := 0
	for i, spike := range got.Spikes {
		if spike.Time != times[i] || spike.Unit != units[i] {
			t.Fatalf("spike %d became %+v", i, spike)
		}
		if ratio := spike.Amplitude / want.Spikes[i].Amplitude; ratio > 0.85 && ratio < 1.15 && spike.Site == want.Spikes[i].Site {
			alike++
		}
	}
	if alike < len(times)*9/10 {
		t.Errorf("%d of %d spikes have the same size and site", alike, len(times))
	}
}

func TestRecoverFindsWhatIsMissingAndNothingElse(t *testing.T) {
	whole := smallSorted()
	unit, _ := agreement(small(), whole.set).Partner(0)
	var missing []int64
	var unitOf []int32
	seen := 0
	set := whole.set.Select(func(spike *spikes.Spike) bool {
		if spike.Unit == unit {
			if seen++; seen%3 == 0 {
				missing = append(missing, spike.Time)
				return false
			}
		}
		unitOf = append(unitOf, spike.Unit)
		return true
	})
	found, err := sorting.Recover(t.Context(), compute.CPU(), small(), whole.model, set, unitOf, unit, sorting.Options{})
	if err != nil {
		t.Fatal(err)
	}
	recovered := 0
	for _, time := range missing {
		recovered += countNear(found, unit, time)
	}
	if recovered < len(missing)*9/10 || len(found.Spikes) > recovered+1 {
		t.Errorf("found %d spikes, %d of them among the %d missing", len(found.Spikes), recovered, len(missing))
	}
}
