package recording

import (
	"encoding/json"
	"os"
	"path/filepath"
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
