package phy

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"winnow/compute"
	"winnow/recording"
	"winnow/session"
	"winnow/session/phy/npy"
	"winnow/sorting"
	"winnow/sorting/metrics"
	"winnow/sorting/simulate"
)

// sortedElsewhere writes a recording, and below it a folder with its true spikes under a dat_path of another computer.
func sortedElsewhere(t *testing.T, seed uint64) (dir, raw string, truth simulate.Truth) {
	t.Helper()
	rec := simulate.New(simulate.Config{Seed: seed, Channels: simulate.TwoColumns(8), Seconds: 12, Units: 4, RateHz: simulate.Range{Low: 12, High: 20}, LFP: true})
	var ids []int32
	var places []float64
	for _, unit := range rec.Truth.Units {
		ids = append(ids, 10+3*unit)
	}
	for _, channel := range rec.Info().Channels[:7] {
		places = append(places, channel.X, channel.Y)
	}
	dir = writeFolder(t, map[string][]byte{
		paramsFile:        []byte("dat_path = 'D:/data/run.bin'\r\nn_channels_dat = 8\r\ndtype = 'int16'\r\noffset = 0\r\nsample_rate = 30000.\r\n"),
		timesFile:         npy.Encode(rec.Truth.Times, len(ids)),
		clustersFile:      npy.Encode(ids, len(ids)),
		channelPlacesFile: npy.Encode(places, 7, 2),
	})
	raw = filepath.Join(filepath.Dir(dir), "run.bin")
	check(t, rec.WriteFiles(raw, filepath.Join(t.TempDir(), "probe.json")))
	return dir, raw, rec.Truth
}

func TestImportWithTheRecording(t *testing.T) {
	dir, raw, truth := sortedElsewhere(t, 1)
	before, _ := summarise(dir)
	s := imported(t, dir, recording.Options{UVPerBit: simulate.UVPerBit})
	if after, _ := summarise(dir); !maps.Equal(before, after) {
		t.Error("the folder was changed")
	}
	snapshot := s.Snapshot()
	if info := s.Plan().Recording.Info; len(info.Channels) != 7 || !snapshot.Sorting.HasFeatures() || len(snapshot.Sorting.Set.Spikes) != len(truth.Times) {
		t.Fatalf("%d channels and %d spikes", len(info.Channels), len(snapshot.Sorting.Set.Spikes))
	}
	for i, neuron := range truth.Neurons {
		unit := snapshot.Unit(int32(10 + 3*i))
		if ratio := unit.Values[metrics.AmplitudeMedian] / neuron.PeakUV; !(ratio > 0.5 && ratio < 1.1) || math.Abs(unit.DepthUM-neuron.Y) > 25 {
			t.Errorf("%+v came out at %.0f µm with %.2f of its size", neuron, unit.DepthUM, ratio)
		}
	}
	edit(t, s, "merge 10 13", "split 20 into 2")
	back := imported(t, exported(t, s), recording.Options{})
	requireSameUnits(t, back.Snapshot(), s.Snapshot())
	if source := back.Plan().Recording; !slices.Equal(source.Paths, []string{raw}) || !source.Info.HasGain {
		t.Errorf("the export leads to %+v", source)
	}
}

func TestOnlyTheSortedRecordingIsTaken(t *testing.T) {
	dir, raw, _ := sortedElsewhere(t, 1)
	_, other, _ := sortedElsewhere(t, 2)
	_, err := Plan(dir, other, recording.Options{})
	requireError(t, err, "not what was sorted")
	_, err = Plan(dir, other, recording.Options{Trust: true})
	check(t, err)

	renamed := filepath.Join(filepath.Dir(raw), "renamed.dat")
	check(t, errors.Join(os.Rename(raw, renamed), os.Rename(other, raw)))
	if plan, err := Plan(dir, "", recording.Options{}); err != nil || !slices.Equal(plan.Recording.Paths, []string{renamed}) {
		t.Errorf("found %v, %v", plan.Recording.Paths, err)
	}
	check(t, os.Truncate(renamed, 16*30000))
	_, err = Plan(dir, renamed, recording.Options{})
	requireError(t, err, "ends at 1.0 s")
}

func TestTheOriginalOfAFilteredCopyNeedsItsOwnChannelOrder(t *testing.T) {
	inOrder := simulate.TwoColumns(32)
	var places []float64
	for _, channel := range inOrder {
		places = append(places, channel.X, channel.Y)
	}
	wired := slices.Clone(inOrder)
	for column, site := range rand.New(rand.NewPCG(1, 1)).Perm(len(wired)) {
		wired[column].X, wired[column].Y = inOrder[site].X, inOrder[site].Y
	}
	for name, story := range map[string]struct {
		channels []recording.Channel
		kept     int
		refusal  string
	}{
		"same order":        {inOrder, 32, ""},
		"other order":       {wired, 32, "another order"},
		"channels left out": {inOrder, 30, "filtered copy had 30"},
	} {
		t.Run(name, func(t *testing.T) {
			rec := simulate.New(simulate.Config{Channels: story.channels, Seconds: 3, Units: 8, RateHz: simulate.Range{Low: 20, High: 30}})
			truth := rec.Truth
			dir := writeFolder(t, map[string][]byte{
				paramsFile:        fmt.Appendf(nil, "dat_path = 'F:/temp_wh.dat'\nn_channels_dat = %d\nsample_rate = 30000.\nhp_filtered = True", story.kept),
				timesFile:         npy.Encode(truth.Times, len(truth.Times)),
				clustersFile:      npy.Encode(truth.Units, len(truth.Units)),
				channelPlacesFile: npy.Encode(places[:2*story.kept], story.kept, 2),
			})
			raw, probe := filepath.Join(filepath.Dir(dir), "run.dat"), filepath.Join(t.TempDir(), "probe.json")
			check(t, rec.WriteFiles(raw, probe))
			options := recording.Options{Channels: 32}
			if story.refusal != "" {
				_, err := Plan(dir, raw, options)
				requireError(t, err, story.refusal)
				if notices := strings.Join(imported(t, dir, options).Notices(), " "); !strings.Contains(notices, story.refusal) {
					t.Errorf("the recording is passed over without a reason: %s", notices)
				}
				options = recording.Options{Probe: probe}
			}
			plan, err := Plan(dir, "", options)
			check(t, err)
			if info := plan.Recording.Info; info == nil || !slices.EqualFunc(info.Channels, story.channels, func(a, b recording.Channel) bool {
				return a.Column == b.Column && a.X == b.X && a.Y == b.Y
			}) {
				t.Errorf("got %+v", info)
			}
		})
	}
}

func TestImportSurvivesALostDevice(t *testing.T) {
	dir, _, _ := sortedElsewhere(t, 1)
	plan, err := Plan(dir, "", recording.Options{})
	check(t, err)
	to := filepath.Join(t.TempDir(), "a.winnow")
	check(t, session.Create(to, plan))
	device := &lostOnDemand{Device: compute.CPU()}
	check(t, Import(t.Context(), to, session.Job{
		Device: func() (compute.Device, error) { return device, nil },
		Progress: func(p session.Progress) {
			device.lost.CompareAndSwap(false, p.Stage == sorting.StageMatch && p.Fraction > 0)
		},
	}))
	s, err := session.Open(to)
	check(t, err)
	defer s.Close()
	if notices := strings.Join(s.Notices(), " "); !strings.Contains(notices, "was lost") {
		t.Fatalf("the device was not lost: %s", notices)
	}
	whole := imported(t, dir, recording.Options{}).Snapshot()
	requireSameUnits(t, s.Snapshot(), whole)
	if spans := s.Snapshot().Sorting.Set.Spans; !slices.Equal(spans, whole.Sorting.Set.Spans) {
		t.Errorf("the sorted time is %v", spans)
	}
}

type lostOnDemand struct {
	compute.Device
	lost atomic.Bool
}

func (d *lostOnDemand) NewStream() compute.Stream { return doomedStream{d.Device.NewStream(), &d.lost} }

type doomedStream struct {
	compute.Stream
	lost *atomic.Bool
}

func (s doomedStream) Wait() error {
	if err := s.Stream.Wait(); err != nil || !s.lost.Load() {
		return err
	}
	return compute.ErrDeviceLost
}
