package recording

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
)

func TestMissingAndContradictoryFactsNameTheirFlag(t *testing.T) {
	folder, s := t.TempDir(), noise(1, 50, 9)
	bare, described := put(t, filepath.Join(folder, "bare.dat"), s.bytes()), putSpikeGLX(t, filepath.Join(folder, "a.ap"), s)
	unwired := put(t, filepath.Join(folder, "unwired.json"), []byte(`{"probes": [{"contact_positions": [[0, 0], [0, 20]]}]}`))
	onSync := put(t, filepath.Join(folder, "sync.csv"), []byte("column,y\n8,0\n"))
	for _, c := range []struct {
		path string
		opt  Options
		want string
	}{
		{bare, Options{}, "give --rate HZ and --channels N"},
		{bare, Options{Rate: 30, Channels: 9}, "--rate is in Hz"},
		{bare, Options{Rate: 30000, Channels: 1 << 20}, "--channels 1048576 is out of range"},
		{bare, Options{Rate: 30000, Channels: 9, Offset: 5000}, "--offset"},
		{bare, Options{Rate: 30000, Channels: 999}, "holds no whole frame"},
		{bare, Options{Rate: 30000, Channels: 9, DType: ">i2"}, "--dtype"},
		{bare, Options{Rate: 30000, Channels: 9, Probe: "np1"}, "does not fit"},
		{bare, Options{Rate: 30000, Channels: 9, Probe: "np9"}, "neither a preset"},
		{bare, Options{Rate: 30000, Channels: 9, Stream: "ap"}, "leave out --stream"},
		{bare, Options{Rate: 30000, Probe: unwired}, ":in-order"},
		{described, Options{Rate: 25000}, "leave out --rate"},
		{described, Options{Channels: 7}, "leave out --channels"},
		{described, Options{DType: "float32"}, "leave out --dtype"},
		{described, Options{UVPerBit: 0.195}, "leave out --uv-per-bit"},
		{described, Options{Probe: "tetrode"}, "it has 4 sites, but the recording has 8"},
		{described, Options{Probe: onSync, Channels: 9}, "not an electrode"},
		{put(t, filepath.Join(folder, "b.lf.bin"), s.bytes()), Options{Rate: 30000, Channels: 9}, "LFP band"},
		{put(t, filepath.Join(folder, "c.ns6"), s.bytes()), Options{}, "Blackrock"},
		{put(t, filepath.Join(folder, "d.cbin"), s.bytes()), Options{}, "without its index, d.ch"},
		{put(t, filepath.Join(folder, "e.imec0.ap.bin"), s.bytes()), Options{}, "put its e.imec0.ap.meta back"},
		{t.TempDir(), Options{}, "not a recording"},
	} {
		requireRefusal(t, c.want, c.opt, c.path)
	}
}

func TestAProbeFileImpliesTheChannelCount(t *testing.T) {
	folder := t.TempDir()
	prb := put(t, filepath.Join(folder, "a.prb"), []byte("total_nb_channels = 5\nchannel_groups = {1: {'channels': [3, 0]}}"))
	info := mustOpen(t, Options{Rate: 30000, Probe: prb}, put(t, filepath.Join(folder, "a.dat"), noise(1, 10, 5).bytes())).Info()
	if got := positions(info); info.Columns != 5 || got != "0:20,0/0 3:0,0/0" {
		t.Errorf("%d columns, sites %s", info.Columns, got)
	}
}

func TestSeveralFilesOpenAsOne(t *testing.T) {
	folder, s := t.TempDir(), noise(1, 30, 4)
	var paths []string
	for i, part := range []signal{s.part(0, 7), s.part(7, 7), s.part(7, 30)} {
		paths = append(paths, put(t, filepath.Join(folder, "zyx"[i:i+1]+".bin"), part.bytes()))
	}
	rec := mustOpen(t, Options{Rate: 30000, Probe: "tetrode"}, paths...)
	if info := rec.Info(); !slices.Equal(info.Segments, []int64{0, 7}) || len(info.Flat.Paths) != 2 || !bytes.Equal(readAll(t, rec), s.bytes()) {
		t.Errorf("%+v, or wrong frames", info)
	}
	requireRefusal(t, "3 files without a header", Options{}, folder)
	requireRefusal(t, "differ in channel count (4 and 5)", Options{}, putMDA(t, t.TempDir(), s), putMDA(t, t.TempDir(), noise(1, 9, 5)))
}

func TestReopenNeedsNoProbeFileAndSurvivesCompression(t *testing.T) {
	folder, s := t.TempDir(), noise(1, 2000, 4)
	path := putSpikeGLX(t, filepath.Join(folder, "a_g0_t0.imec0.ap"), s)
	opt := Options{Probe: put(t, filepath.Join(t.TempDir(), "p.csv"), []byte("0,5\n0,15\n0,25\n"))}
	rec := mustOpen(t, opt, folder)
	before, err := Fingerprint(rec)
	if err != nil {
		t.Fatal(err)
	}
	remove(t, opt.Probe)
	putMtscomp(t, stem(path), s, 300, "F", false)
	remove(t, path)
	putSpikeGLX(t, filepath.Join(folder, "0_g0_t0.imec0.ap"), noise(2, 2000, 4)) // which renames the stream
	again, err := Reopen([]string{folder}, opt, rec.Info())
	if err != nil {
		t.Fatal(err)
	}
	defer again.Close()
	if after, err := Fingerprint(again); err != nil || after != before || !reflect.DeepEqual(again.Info().Channels, rec.Info().Channels) {
		t.Errorf("fingerprint %s, was %s; error %v; channels %+v", after, before, err, again.Info().Channels)
	}
}

func TestFormatOfAFolder(t *testing.T) {
	for file, want := range map[string]string{
		"a_g0/a_g0_t0.nidq.bin": FormatSpikeGLX, "Record Node 101/settings.xml": FormatOpenEphys, "recording1/structure.oebin": FormatOpenEphys,
		"saved/binary.json": FormatSIBinary, "data/a.nwb": "", "data/a.rhd": "", "data/a.bin": "",
	} {
		if got := FormatOf(filepath.Dir(put(t, filepath.Join(t.TempDir(), file), nil))); got != want {
			t.Errorf("the folder of %s is %q, want %q", file, got, want)
		}
	}
}

func TestFindSkipsWhatIsNotForSorting(t *testing.T) {
	root, s := t.TempDir(), noise(1, 10, 4)
	for _, name := range []string{"a/raw.dat", "a/kilosort/temp_wh.dat", "a/raw.winnow/x.bin", "a/.partial/x.bin", "a/raw.lf.bin", "b/x.bin", "c/broken.rhd"} {
		put(t, filepath.Join(root, name), s.bytes())
	}
	putMtscomp(t, filepath.Join(root, "b/x"), s, 10, "F", false)
	if err := os.Symlink(root, filepath.Join(root, "a/loop")); err != nil {
		t.Skip(err)
	}
	found, err := Find(t.Context(), root)
	if err != nil || len(found) != 3 || found[0] != (Found{Path: filepath.Join(root, "a/raw.dat"), Format: FormatBinary, Bare: true}) ||
		found[1] != (Found{Path: filepath.Join(root, "b/x.cbin"), Format: FormatMtscomp}) || found[2].Err == nil {
		t.Errorf("found %+v, error %v", found, err)
	}
	if _, err := Find(t.Context(), filepath.Join(root, "absent")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("error %v", err)
	}
}
