package recording

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"winnow/recording/hdf5"
)

func put(t testing.TB, path string, data []byte) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, data, 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func putJSON(t testing.TB, path string, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return put(t, path, text)
}

func readAll(t testing.TB, rec Recording) []byte {
	t.Helper()
	data := make([]byte, int(rec.Info().Samples)*rec.Info().FrameBytes())
	if err := rec.ReadFrames(data, 0); err != nil {
		t.Fatal(err)
	}
	return data
}

func requireHDF5(t testing.TB) {
	t.Helper()
	if err := hdf5.With(func(*hdf5.Library) {}); err != nil {
		t.Skip(err)
	}
}

func mustOpen(t testing.TB, opt Options, paths ...string) Recording {
	t.Helper()
	rec, err := Open(paths, opt)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := rec.Close(); err != nil {
			t.Error(err)
		}
	})
	return rec
}

func mustDescribe(t testing.TB, opt Options, paths ...string) *Info {
	t.Helper()
	info, err := Describe(paths, opt)
	if err != nil {
		t.Fatal(err)
	}
	return info
}

func requireRefusal(t *testing.T, want string, opt Options, paths ...string) {
	t.Helper()
	rec, err := Open(paths, opt)
	if err == nil {
		defer rec.Close()
		err = rec.ReadFrames(make([]byte, int(rec.Info().Samples)*rec.Info().FrameBytes()), 0)
	}
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("error %v, want one with %q", err, want)
	}
}

func requireNote(t *testing.T, info *Info, want string) {
	t.Helper()
	if !strings.Contains(strings.Join(info.Notes, "\n"), want) {
		t.Errorf("notes %q, want one with %q", info.Notes, want)
	}
}

// edit rewrites a file.
func edit(t testing.TB, path string, change func([]byte) []byte) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return put(t, path, change(data))
}

func replace(old, with string) func([]byte) []byte {
	return func(data []byte) []byte { return []byte(strings.Replace(string(data), old, with, 1)) }
}

func cut(bytes int) func([]byte) []byte {
	return func(data []byte) []byte { return data[:len(data)-bytes] }
}

func remove(t testing.TB, path string) {
	t.Helper()
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
}
