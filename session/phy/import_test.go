package phy

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"winnow/recording"
	"winnow/session"
	"winnow/session/phy/npy"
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
			for id, column := range want.Peaks { // of the whitened templates; unwhitening may move a peak by a row or two
				if y := set.Space.Sites[snapshot.Sorting.Template(int32(id)).Site].Y; math.Abs(float64(y-places[2*column+1])) > 40 {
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
		"titled":      {groupsFile: []byte("Rat 7, day 2\n\nCluster ID\tGroup\n2\tgood.\n7\tnoise\n")},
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
	numbers := make([]int32, maxUnits+1)
	for i := range numbers {
		numbers[i] = int32(i)
	}
	for wanted, files := range map[string]map[string][]byte{
		"--rate":                   {paramsFile: nil},
		"sample_rate of 30,":       {paramsFile: []byte("sample_rate = 30")},
		"spike_times.npy is cut":   {timesFile: npy.Encode([]int64{1}, 5)},
		"not a NumPy file":         {clustersFile: []byte("7 2 40 7 2, as text")},
		"call for [5]":             {clustersFile: npy.Encode([]int32{1, 2}, 2)},
		"neither":                  {clustersFile: nil},
		"perhaps seconds":          {timesFile: npy.Encode([]float64{0.1, 0.2, 0.3, 0.4, 0.5}, 5)},
		"past the limit":           {timesFile: npy.Encode([]int64{1, 2, 3, 4, 1 << 60}, 5)},
		"the id 2000000000":        {clustersFile: npy.Encode([]int32{1, 2, 3, 4, 2e9}, 5)},
		"line 3: \"seven\"":        {groupsFile: []byte("cluster_id\tgroup\n2\tgood\nseven\tmua\n")},
		"cluster_note.tsv: line 2": {"cluster_note.tsv": []byte("cluster_id\tnote\n#\ttext\n")},
		"cluster_info.tsv: line 2": {infoFile: []byte("cluster_id\tgroup\n2.5\tgood\n")},
		"listed twice":             {groupsFile: []byte("cluster_id\tgroup\n2\tgood\n2\tmua\n")},
		"must name the columns":    {groupsFile: []byte("2\tgood\n7\tmua\n")},
		"more than 65536 units":    {timesFile: npy.Encode(numbers, len(numbers)), clustersFile: npy.Encode(numbers, len(numbers))},
		"channel 1 no finite pos":  {channelPlacesFile: npy.Encode([]float64{0, 0, 0, math.NaN()}, 2, 2)},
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

func TestFirstKilosort4NumbersItsTemplatesByCluster(t *testing.T) {
	s := simulated(t, small)
	dir := exported(t, s)
	rows, _ := array[int32](t, dir, spikeTemplatesFile)
	for i := range rows {
		rows[i] = 7 - rows[i]
	}
	writeFiles(t, dir, map[string][]byte{spikeTemplatesFile: npy.Encode(rows, len(rows)), "ops.npy": {}, "whitening_mat_dat.npy": {}})
	check(t, os.Remove(filepath.Join(dir, featuresFile)))
	for _, unit := range imported(t, dir, recording.Options{}).Snapshot().Units() {
		if want := s.Snapshot().Unit(unit.ID).Site; unit.Site != want {
			t.Errorf("unit %d is on site %d, want %d", unit.ID, unit.Site, want)
		}
	}
}

// A damaged array is refused or left out; it never crashes the import.
func TestDamagedArraysProperty(t *testing.T) {
	whole := exported(t, simulated(t, simulate.SetConfig{Channels: simulate.TwoColumns(4), Units: 2, Seconds: 3}))
	names, err := filepath.Glob(filepath.Join(whole, "*.npy"))
	check(t, err)
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range slices.Repeat(names, 2) {
		sound, err := os.ReadFile(name)
		check(t, err)
		damaged := slices.Clone(sound)
		for range 1 + len(sound)/100 {
			damaged[128+random.IntN(len(sound)-128)] = []byte{0, 0x7f, 0x80, 0xff}[random.IntN(4)]
		}
		check(t, os.WriteFile(name, damaged, 0o666))
		if s, err := tryImport(t, whole, "", recording.Options{}); err == nil {
			requireSameUnits(t, imported(t, exported(t, s), recording.Options{}).Snapshot(), s.Snapshot())
		} else if !strings.Contains(err.Error(), filepath.Base(name)) {
			t.Errorf("%s is damaged, and the error is: %v", filepath.Base(name), err)
		}
		check(t, os.WriteFile(name, sound, 0o666))
	}
}

func FuzzParseFields(f *testing.F) {
	f.Add([]byte("cluster_id\tgroup\tnote\n2\tgood\t\"a\"\n"))
	f.Add([]byte("sep=;\nKSLabel;id\nmua;1e3\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		found, _ := parseFields(string(text))
		for name := range found {
			if !slices.Contains(wantedFields, name) {
				t.Errorf("kept the column %q", name)
			}
		}
	})
}
