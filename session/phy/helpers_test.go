package phy

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"winnow/recording"
	"winnow/session"
	"winnow/session/phy/npy"
	"winnow/sorting/simulate"
)

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func simulated(tb testing.TB, config simulate.SetConfig, edits ...string) *session.Session {
	tb.Helper()
	s, err := session.FromSet(tb.Context(), filepath.Join(tb.TempDir(), "a.winnow"), simulate.Set(config))
	check(tb, err)
	tb.Cleanup(func() { check(tb, s.Close()) })
	edit(tb, s, edits...)
	return s
}

func edit(tb testing.TB, s *session.Session, edits ...string) {
	tb.Helper()
	for _, text := range edits {
		e, err := session.ParseEdit(text)
		check(tb, err)
		_, err = s.Do(tb.Context(), e)
		check(tb, err)
	}
}

func exported(tb testing.TB, s *session.Session) string {
	tb.Helper()
	dir := filepath.Join(tb.TempDir(), "phy é")
	check(tb, Export(tb.Context(), s, dir, ExportOptions{}))
	return dir
}

func tryImport(tb testing.TB, dir, raw string, options recording.Options) (*session.Session, error) {
	tb.Helper()
	plan, err := Plan(dir, raw, options)
	if err != nil {
		return nil, err
	}
	to := filepath.Join(tb.TempDir(), "b.winnow")
	check(tb, session.Create(to, plan))
	if err := Import(tb.Context(), to, session.Job{Preview: true}); err != nil {
		return nil, err
	}
	s, err := session.Open(to)
	check(tb, err)
	tb.Cleanup(func() { check(tb, s.Close()) })
	return s, nil
}

func imported(tb testing.TB, dir string, options recording.Options) *session.Session {
	tb.Helper()
	s, err := tryImport(tb, dir, "", options)
	check(tb, err)
	return s
}

func array[T npy.Number](tb testing.TB, dir, name string) (values []T, shape []int) {
	tb.Helper()
	a, err := npy.Open(filepath.Join(dir, name))
	check(tb, err)
	defer a.Close()
	values, err = npy.All[T](a)
	check(tb, err)
	return values, a.Shape
}

// writeFolder makes a folder of three units with five spikes, with files replaced, added or (nil) left out.
func writeFolder(tb testing.TB, changes map[string][]byte) string {
	tb.Helper()
	dir := filepath.Join(tb.TempDir(), "sorted")
	check(tb, os.Mkdir(dir, 0o777))
	files := map[string][]byte{
		paramsFile:   []byte("dat_path = r'D:\\data\\run.bin'\nn_channels_dat = 4\ndtype = 'int16'\noffset = 0\nsample_rate = 30000.\n"),
		timesFile:    npy.Encode([]int64{100, 200, 200, 900, 30000}, 5, 1),
		clustersFile: npy.Encode([]uint32{7, 2, 40, 7, 2}, 5),
	}
	maps.Copy(files, changes)
	writeFiles(tb, dir, files)
	return dir
}

func writeFiles(tb testing.TB, dir string, files map[string][]byte) {
	tb.Helper()
	for name, data := range files {
		if data != nil {
			check(tb, os.WriteFile(filepath.Join(dir, name), data, 0o666))
		}
	}
}

func requireSameUnits(t *testing.T, got, want *session.Snapshot) {
	t.Helper()
	if !slices.Equal(got.Sorting.IDs(), want.Sorting.IDs()) {
		t.Fatalf("units %v, want %v", got.Sorting.IDs(), want.Sorting.IDs())
	}
	for _, unit := range want.Units() {
		other := got.Unit(unit.ID)
		if other.Label() != unit.Label() || other.UserLabel != unit.UserLabel || other.Note != unit.Note {
			t.Errorf("unit %d is %q (%q, %q), want %q (%q, %q)", unit.ID, other.Label(), other.UserLabel, other.Note, unit.Label(), unit.UserLabel, unit.Note)
		}
		if !slices.Equal(got.Sorting.Times(unit.ID), want.Sorting.Times(unit.ID)) {
			t.Errorf("unit %d has other spikes", unit.ID)
		}
	}
}

func requireError(t *testing.T, err error, wanted string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), wanted) {
		t.Fatalf("got %v, want an error with %q", err, wanted)
	}
}

// publicFolders gives the public sortings and what phylib makes of them.
func publicFolders(t *testing.T, expected any) string {
	t.Helper()
	root := os.Getenv("WINNOW_TEST_DATA")
	if root == "" {
		t.Skip("WINNOW_TEST_DATA is not set")
	}
	text, err := os.ReadFile(filepath.Join(root, "phy", "expected.json"))
	check(t, err)
	check(t, json.Unmarshal(text, expected))
	return filepath.Join(root, "phy")
}
