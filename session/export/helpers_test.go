package export

import (
	"path/filepath"
	"strings"
	"testing"

	"winnow/recording"
	"winnow/session"
	"winnow/sorting/simulate"
	"winnow/sorting/spikes"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func requireError(t *testing.T, err error, wanted string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), wanted) {
		t.Errorf("got %v, want an error with %q", err, wanted)
	}
}

// smallSet has 6 units on 8 channels, over 20 s.
func smallSet() *spikes.Set {
	return simulate.Set(simulate.SetConfig{Seed: 1, Channels: simulate.TwoColumns(8), Units: 6, Seconds: 20})
}

// curated stores a set with the edits made, and views it. The recording, if any, is bare segments of 8 channels.
func curated(t *testing.T, set *spikes.Set, segments []string, edits ...string) *session.Session {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "a.winnow")
	source := session.Source{Paths: segments, Options: recording.Options{Rate: 30000, Channels: 8, Trust: true}}
	check(t, session.Create(dir, session.Plan{Recording: source}))
	check(t, session.Build(t.Context(), dir, session.Job{}, func(d *session.Draft) error { return d.Append(set) }))
	editor, err := session.Open(dir)
	check(t, err)
	for _, text := range edits {
		edit, err := session.ParseEdit(text)
		check(t, err)
		_, err = editor.Do(t.Context(), edit)
		check(t, err)
	}
	check(t, editor.Close())
	return view(t, dir)
}

func view(t *testing.T, dir string) *session.Session {
	t.Helper()
	s, err := session.View(dir)
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}
