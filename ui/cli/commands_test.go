package cli

import (
	"encoding/csv"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"winnow/session"
	"winnow/sorting/compare"
	"winnow/sorting/metrics"
)

func TestSortFindsTheNeuronsAndExports(t *testing.T) {
	u := withSession(t)
	u.record("données 1.bin")
	got := u.run(withFacts("sort", "données 1.bin", "-o", "y.winnow", "--phy", "phy", "--timing")...)
	u.contains(got.stderr, "% match", "y.winnow: ", "cluster", "export", "total", "kernel")
	if got.stdout != "" {
		t.Errorf("stdout has %q", got.stdout)
	}
	u.contains(u.read("phy/params.py"), "sample_rate")
	u.sameSpikes("y.winnow")

	rows, err := csv.NewReader(strings.NewReader(u.run("export", "y.winnow", "--spikes-csv", "-").stdout)).ReadAll()
	u.check(err)
	var found compare.Sorting
	for _, row := range rows[1:] {
		sample, _ := strconv.ParseInt(row[slices.Index(rows[0], "sample")], 10, 64)
		unit, _ := strconv.ParseInt(row[slices.Index(rows[0], "unit")], 10, 32)
		found.Times, found.Units = append(found.Times, sample), append(found.Units, int32(unit))
	}
	truth := testRecording().Truth
	agreement := compare.Sortings(compare.Sorting{Times: truth.Times, Units: truth.Units}, found, 30000)
	if n := compare.Found(agreement.A, 0.8); n != testUnits {
		t.Errorf("found %d of %d neurons", n, testUnits)
	}
}

func TestSettingsComeFromFlagsThenTheFileAndAreRecorded(t *testing.T) {
	u := newUser(t)
	u.record("x.bin")
	u.write("lab/probe.json", u.read("probe.json"))
	u.check(os.Remove(u.path("probe.json")))
	u.write("lab/rig.toml", "\ufeffprobe = 'probe.json'\r\nrate = 30000\r\nuv_per_bit = 0.25\r\nseed = 7\r\nduration = 9\r\ndevice = 'cpu'\r\nexclude-channels = [1, '5-6']\r\n")
	u.run("sort", "x.bin", "--settings", "lab/rig.toml", "--start", "2s", "--duration", "5")
	u.contains(u.run("info", "x.winnow").stdout, "probe.json --rate=30000 --uv-per-bit=0.25 --start=2 --duration=5 --seed=7 --exclude-channels=1,5-6",
		"winnow 1.2.3 --device=cpu", "in 5.0 s", "0.25 µV per bit")
}

func TestInfoJSON(t *testing.T) {
	u := withSession(t)
	u.record("y.bin")
	for _, args := range [][]string{{"y.bin", "--probe", "probe.json", "--rate", "30000", "--uv-per-bit", "0.25"}, {"x.winnow", "--verify"}} {
		var got struct {
			Rate      float64      `json:"sample_rate"`
			Samples   int          `json:"n_samples"`
			Positions [][2]float64 `json:"positions_um"`
			Gains     []float64    `json:"uv_per_bit"`
		}
		u.decode(u.run(append([]string{"info", "--json"}, args...)...).stdout, &got)
		var positions [][2]float64
		for _, channel := range testRecording().Info().Channels {
			positions = append(positions, [2]float64{channel.X, channel.Y})
		}
		if got.Rate != 30000 || got.Samples != 30000*testSeconds || !slices.Equal(got.Positions, positions) ||
			!slices.Equal(got.Gains, slices.Repeat([]float64{0.25}, testChannels)) {
			t.Errorf("%s: %+v", args[0], got)
		}
	}
}

func TestASessionIsFoundByItsRecordingAndListedAsRecent(t *testing.T) {
	u := newUser(t)
	u.record("data/y.bin")
	u.check(os.Chmod(u.path("data"), 0o555))
	t.Cleanup(func() { u.check(os.Chmod(u.path("data"), 0o755)) })
	u.run(withFacts("sort", "data/y.bin", "--duration", "5")...)
	u.contains(u.run("info", "data/y.bin").stdout, u.home, "ready")
	t.Setenv("XDG_DATA_HOME", u.home)
	if recent := session.Recent(); len(recent) != 1 {
		t.Errorf("the recent sessions are %v", recent)
	}
}

func TestUnitsHaveEveryColumnInJSONAndCSV(t *testing.T) {
	u := withSession(t)
	var objects []map[string]any
	u.decode(u.run("units", "x.winnow", "--json").stdout, &objects)
	rows, err := csv.NewReader(strings.NewReader(u.run("units", "x.winnow", "--csv").stdout)).ReadAll()
	u.check(err)
	if len(objects) < testUnits || len(rows) != 1+len(objects) {
		t.Fatalf("%d objects and %d rows", len(objects), len(rows))
	}
	names := []string{"id", "n_spikes", "label", "depth_um"}
	for _, metric := range metrics.Table {
		names = append(names, metric.Name)
	}
	for _, name := range names {
		if _, there := objects[0][name]; !there || !slices.Contains(rows[0], name) {
			t.Errorf("%s is missing", name)
		}
	}
	if value := objects[0]["drift_ptp"]; value != nil {
		t.Errorf("drift_ptp is undefined for so short a recording, but is %v", value)
	}
	if got := u.run("units", "x.winnow", "--json", "--where", "snr < 0").stdout; got != "[]\n" {
		t.Errorf("no units gives %q", got)
	}
}

func TestEditsAndTheirUndo(t *testing.T) {
	u := withSession(t)
	before := u.units("x.winnow", "--sort", "-n_spikes")
	a, b := strconv.Itoa(before[0].ID), strconv.Itoa(before[1].ID)
	u.contains(u.run("edit", "x.winnow", "merge", a, b, "--dry-run").stdout, "Not saved")

	var merge editJSON
	u.decode(u.run("edit", "x.winnow", "merge", a, b, "--json").stdout, &merge)
	if len(merge.Created) != 1 || len(u.units("x.winnow")) != len(before)-1 {
		t.Fatalf("the merge gave %+v", merge)
	}
	merged := strconv.Itoa(int(merge.Created[0]))
	u.run("edit", "x.winnow", "label", merged, "noise")
	if got := u.units("x.winnow", "--where", "id == "+merged); got[0].Label != "noise" {
		t.Errorf("labelled noise: %+v", got)
	}
	u.run("edit", "x.winnow", "split", merged)
	after := u.units("x.winnow")
	u.contains(u.run("export", "x.winnow", "--history", "-").stdout, "merge "+a+" "+b, "split "+merged)

	for range 3 {
		u.run("edit", "x.winnow", "undo")
	}
	if got := u.units("x.winnow", "--sort", "-n_spikes"); !slices.Equal(got, before) {
		t.Errorf("after undo %+v, at first %+v", got, before)
	}
	for range 3 {
		u.run("edit", "x.winnow", "redo")
	}
	if got := u.units("x.winnow"); !slices.Equal(got, after) {
		t.Errorf("after redo %+v, before undo %+v", got, after)
	}
}

func TestAHeldSessionIsReadButNotEdited(t *testing.T) {
	u := withSession(t)
	held, err := session.Open(u.path("x.winnow"))
	u.check(err)
	defer held.Close()
	id := strconv.Itoa(u.units("x.winnow")[0].ID)
	u.refused(exitFailure, "process "+strconv.Itoa(os.Getpid()), "edit", "x.winnow", "label", id, "good")
}

func TestCurationTravelsThroughPhyAndIsNeverOverwritten(t *testing.T) {
	u := withSession(t)
	id := strconv.Itoa(u.units("x.winnow")[0].ID)
	u.run("edit", "x.winnow", "label", id, "noise")
	u.run("export", "x.winnow", "--phy", "phy", "--units-csv", "units.csv")
	u.run("import", "phy", "-o", "back.winnow", "--device", "cpu")
	if got, want := u.units("back.winnow"), u.units("x.winnow"); !slices.Equal(got, want) {
		t.Errorf("imported %+v, exported %+v", got, want)
	}

	u.record("y.bin")
	u.refused(exitFailure, "curation", withFacts("sort", "y.bin", "-o", "x.winnow")...)
	u.refused(exitFailure, "--force", "export", "x.winnow", "--units-csv", "units.csv")
	u.write("theirs/cluster_group.tsv", "cluster_id\tgroup\n0\tgood\n")
	u.refused(exitFailure, "theirs", withFacts("sort", "y.bin", "--phy", "theirs")...)

	u.run(withFacts("sort", "y.bin")...)
	u.run("compare", "x.winnow", "y.winnow", "--carry-labels")
	if got := u.units("y.bin", "--where", "id == "+id); got[0].Label != "noise" {
		t.Errorf("the label was not carried: %+v", got)
	}
}

func TestRelink(t *testing.T) {
	u := withSession(t)
	u.record("moved/x.bin")
	u.write("other.bin", u.read("moved/x.bin")[2*testChannels:]+strings.Repeat("\x00", 2*testChannels))
	u.refused(exitFailure, "other.bin", "relink", "x.winnow", "other.bin")
	u.run("relink", "x.winnow", "moved/x.bin")
	u.contains(u.run("info", "x.winnow").stdout, "moved")
}

func TestTextFromUsersStaysText(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("file names cannot hold control characters")
	}
	const name, note = "a\x1b]0;title\a\u009b2J\u202e", "=1+1 <b>\x1b[2J\u009b0m"
	u := withSession(t)
	u.check(os.Rename(u.path("x.winnow"), u.path(name+".winnow")))
	u.write("data/"+name+".bin", "")
	id := strconv.Itoa(u.units(name + ".winnow")[0].ID)
	for _, args := range [][]string{
		{"edit", name + ".winnow", "note", id, note},
		{"units", name + ".winnow", "--columns", "id,note"}, {"units", name + ".winnow", "--json"}, {"units", name + ".winnow", "--csv"},
		{"info", name + ".winnow"}, {"info", name + ".winnow", "--json"}, {"export", name + ".winnow", "--history", "-"},
		{"report", name + ".winnow"}, {"compare", name + ".winnow", name + ".winnow"}, {"sort", name + ".winnow"}, {"stop", name + ".winnow"},
		{"batch", "data"}, {"batch", "data", "--slurm", "--dry-run"}, {name + ".winnow"}, {name}, {"--" + name},
	} {
		got := u.try(args...)
		if text := got.stdout + got.stderr; text == "" || strings.ContainsAny(text, "\x1b\a\u009b\u202e") {
			t.Errorf("winnow %q wrote %q", args, text)
		}
	}
	u.contains(u.read(name+".html"), "&lt;b&gt;")
}

func TestMistakesGetOneLineAndTheRightExitCode(t *testing.T) {
	u := withSession(t)
	u.record("y.bin")
	u.write("typo.toml", "sead = 3\n")
	u.write("broken.toml", "seed = 3\nprobe = tetrodes\n")
	for line, message := range map[string]string{
		"":                               "winnow sort RECORDING",
		"y.bin":                          "winnow sort y.bin",
		"x.winnow":                       "winnow info x.winnow",
		"srot y.bin":                     "did you mean sort",
		"sort":                           "usage: winnow sort",
		"sort y.bin --sed 1":             "--sed",
		"sort y.bin --device tpu":        "auto, gpu",
		"sort y.bin --gpu-memory 4096":   "unit",
		"sort y.bin --rate 30,000":       "plain number",
		"sort y.bin --start -1":          "seconds",
		"sort x.winnow --seed 2":         "keeps its settings",
		"devices --settings typo.toml":   `"sead"`,
		"devices --settings broken.toml": "line 2",
		"edit x.winnow weld 1 2":         "weld",
		"units x.winnow --where colour":  "colour",
		"units x.winnow --json --csv":    "only one",
		"export x.winnow":                "--phy",
	} {
		u.refused(exitUsage, message, strings.Fields(line)...)
	}
	for line, message := range map[string]string{
		"missing.bin":                  "missing.bin",
		"sort y.bin --channels 8":      "--rate",
		"units y.bin":                  "winnow sort y.bin",
		"edit x.winnow merge 900 901":  "900",
		"import y.bin":                 "y.bin",
		"batch nowhere":                "nowhere",
		"bench --device gpu:99":        "",
		"sort y.bin --probe none.json": "none.json",
	} {
		u.refused(exitFailure, message, strings.Fields(line)...)
	}
	u.refused(exitFailure, "no ", append(withFacts("sort", "y.bin", "-o", "x.winnow"), "--device", "gpu:99")...)
	if len(u.units("x.winnow")) == 0 {
		t.Error("a sort without a device cleared the earlier result")
	}
}

func TestVersionCompletionAndDevices(t *testing.T) {
	u := newUser(t)
	u.contains(u.run("--version").stdout, "winnow 1.2.3")
	u.contains(u.run("completion", "bash").stdout, "__start_winnow")
	u.contains(u.run("__complete", "edit", "x.winnow", "").stdout, "merge\n", "undo\n")
	u.contains(u.run("__complete", "sort", "--dtype", "").stdout, "float32\n")
	u.contains(u.run("devices").stdout, "cpu", "default")
	u.contains(u.run("bench", "--device", "cpu", "--scale", "0.002", "--only", "row", "--json").stdout, "row")
}

func TestDemoWithoutATerminalListsItsUnits(t *testing.T) {
	u := newUser(t)
	got := u.run("demo", "--device", "cpu")
	u.contains(got.stderr, "In a terminal")
	if good := strings.Count(got.stdout, " good "); good < 12 {
		t.Errorf("%d good units:\n%s", good, got.stdout)
	}
}
