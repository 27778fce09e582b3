package phy

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"winnow/recording"
	"winnow/session"
	"winnow/session/phy/npy"
	"winnow/sorting/metrics"
	"winnow/sorting/simulate"
)

func TestPublicFolders(t *testing.T) {
	var expected struct {
		Entries map[string]struct {
			Units  int            `json:"n_units"`
			Last   int64          `json:"last_spike_sample"`
			Counts map[string]int `json:"spikes_per_unit_first15"`
			Peaks  []int          `json:"template_peak_column_first15"`
		}
	}
	root := publicFolders(t, &expected)
	for name, want := range expected.Entries {
		t.Run(name, func(t *testing.T) {
			dir, options := filepath.Join(root, name), recording.Options{}
			if _, err := Plan(dir, "", options); err != nil {
				requireError(t, err, "--rate")
				options.Rate = 30000
			}
			s := imported(t, dir, options)
			snapshot := s.Snapshot()
			set := snapshot.Sorting.Set
			if len(snapshot.Units()) != want.Units || set.Spikes[len(set.Spikes)-1].Time != want.Last {
				t.Fatalf("%d units, want %d", len(snapshot.Units()), want.Units)
			}
			for text, count := range want.Counts {
				id, _ := strconv.Atoi(text)
				if unit := snapshot.Unit(int32(id)); unit.Spikes != count || math.IsNaN(unit.DepthUM) {
					t.Errorf("unit %d has %d spikes at %v µm, want %d", id, unit.Spikes, unit.DepthUM, count)
				}
			}
			places, _ := array[float32](t, dir, channelPlacesFile)
			for id, column := range want.Peaks {
				if y := set.Space.Sites[snapshot.Sorting.Template(int32(id)).Site].Y; math.Abs(float64(y-places[2*column+1])) > 25 {
					t.Errorf("unit %d is largest at %v µm, and its template at %v", id, y, places[2*column+1])
				}
			}
			ids := snapshot.Sorting.IDs()
			edit(t, s, fmt.Sprintf("merge %d %d", ids[4], ids[5]))
			if snapshot.Sorting.HasFeatures() {
				edit(t, s, "split 11")
			}
			requireSameUnits(t, imported(t, exported(t, s), recording.Options{}).Snapshot(), s.Snapshot())
		})
	}
}

func TestLabelsAsPeopleSaveThem(t *testing.T) {
	utf16 := []byte{0xff, 0xfe}
	for _, c := range []byte("cluster_id\tgroup\r\n2\tgood\r\n7\tnoise\r\n") {
		utf16 = append(utf16, c, 0)
	}
	for name, files := range map[string]map[string][]byte{
		"phy":         {groupsFile: []byte("cluster_id\tgroup\n2\tgood\n7\tnoise\n40\tunsorted\n99\tmua\n")},
		"phy 1":       {"cluster_groups.csv": []byte("cluster_id\tgroup\n2\tgood\n7\tnoise")},
		"only info":   {infoFile: []byte("id\tamp\tgroup\n2\t1\tgood\n7\t2\tnoise\n40\t3\t\n")},
		"stale info":  {infoFile: []byte("cluster_id\tgroup\n2\tmua\n40\tgood\n"), groupsFile: []byte("cluster_id\tgroup\n2\tgood\n7\tnoise\n")},
		"spreadsheet": {groupsFile: []byte("\ufeff\"Group\";\"cluster_id\";\r\n\"Good \";2.0;\r\n;;\r\nNOISE;7;\r\n\r\n")},
		"sep line":    {groupsFile: []byte("sep=,\r\ncluster_id, group\r2, good\r7, noise\r")},
		"spaces":      {groupsFile: []byte("\ncluster_id   group\n2   good \n  7   noise\n")},
		"UTF-16":      {groupsFile: utf16},
		"other table": {groupsFile: []byte("cluster_id\tgroup\n2\tgood\n7\tnoise\n"), "cluster_x.csv": []byte("id,note\nwhat,ever\n")},
	} {
		sorting, err := Read(writeFolder(t, files), 0)
		want := []session.Given{{ID: 2, Label: session.Good, Spikes: 2}, {ID: 7, Label: session.Noise, Spikes: 2}, {ID: 40, Spikes: 1}}
		if err != nil || !slices.Equal(sorting.Units, want) {
			t.Errorf("%s: got %+v, %v", name, sorting, err)
		}
	}

	units := imported(t, writeFolder(t, map[string][]byte{
		"cluster_KSLabel.tsv": []byte("cluster_id\tKSLabel\n2\tgood\n7\tgood\n40\tmua\n"),
		groupsFile:            []byte("cluster_id\tgroup\n7\tnoise\n40\tnon-soma\n"),
	}), recording.Options{}).Snapshot().Units()
	if units[0].Label() != session.Good || units[0].UserLabel != "" || units[1].Label() != session.Noise || units[2].Note != "phy group: non-soma" {
		t.Errorf("got %+v, %+v, %+v", units[0], units[1], units[2])
	}
}

func TestBadFoldersAreNamed(t *testing.T) {
	for wanted, files := range map[string]map[string][]byte{
		"--rate":                  {paramsFile: nil},
		"sample_rate of 30,":      {paramsFile: []byte("sample_rate = 30")},
		"spike_times.npy is cut":  {timesFile: npy.Encode([]int64{1}, 5)},
		"not a NumPy file":        {clustersFile: []byte("7 2 40 7 2, as text")},
		"call for [5]":            {clustersFile: npy.Encode([]int32{1, 2}, 2)},
		"neither":                 {clustersFile: nil},
		"perhaps seconds":         {timesFile: npy.Encode([]float64{0.1, 0.2, 0.3, 0.4, 0.5}, 5)},
		"past the limit":          {timesFile: npy.Encode([]int64{1, 2, 3, 4, 1 << 60}, 5)},
		"the id 2000000000":       {clustersFile: npy.Encode([]int32{1, 2, 3, 4, 2e9}, 5)},
		"line 3: \"seven\"":       {groupsFile: []byte("cluster_id\tgroup\n2\tgood\nseven\tmua\n")},
		"listed twice":            {groupsFile: []byte("cluster_id\tgroup\n2\tgood\n2\tmua\n")},
		"must name the columns":   {groupsFile: []byte("2\tgood\n7\tmua\n")},
		"channel 1 no finite pos": {channelPlacesFile: npy.Encode([]float64{0, 0, 0, math.NaN()}, 2, 2)},
	} {
		_, err := tryImport(t, writeFolder(t, files), "", recording.Options{})
		requireError(t, err, wanted)
	}
}

func TestUntidyFoldersOpen(t *testing.T) {
	s := imported(t, writeFolder(t, map[string][]byte{
		timesFile:          npy.Encode([]int64{900, 200, -3, 500, 30000}, 1, 5),
		clustersFile:       nil,
		spikeTemplatesFile: npy.Encode([]float64{7, 2, 7, -1, 2}, 5, 1),
		amplitudesFile:     npy.Encode([]float64{9, 2, 1, 5, 30}, 5),
		channelPlacesFile:  npy.Encode([]float64{0, 0, 0, 20}, 2, 2),
		templatesFile:      []byte("overwritten"),
	}), recording.Options{})
	sorting := s.Snapshot().Sorting
	if !slices.Equal(sorting.IDs(), []int32{2, 7}) || !slices.Equal(sorting.Times(7), []int64{0, 900}) || sorting.Set.Spikes[sorting.Spikes(7)[1]].Amplitude != 9 {
		t.Errorf("got %+v", sorting.Set.Spikes)
	}
	for _, wanted := range []string{"before the start", "templates.npy is not", "run.bin was not found"} {
		if notices := strings.Join(s.Notices(), "\n"); !strings.Contains(notices, wanted) {
			t.Errorf("no %q in %s", wanted, notices)
		}
	}
}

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

func FuzzParseFields(f *testing.F) {
	f.Add([]byte("cluster_id\tgroup\tnote\n2\tgood\t\"a\"\n"))
	f.Add([]byte("sep=;\nKSLabel;id\nmua;1e3\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		found, _ := parseFields(text)
		for name := range found {
			if !slices.Contains(wantedFields, name) {
				t.Errorf("kept the column %q", name)
			}
		}
	})
}
