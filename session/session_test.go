package session_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"winnow/recording"
	"winnow/session"
	"winnow/sorting/simulate"
	"winnow/sorting/spikes"
)

func TestPartsAreStoredAsOneSet(t *testing.T) {
	config := simulate.SetConfig{Seed: 3, Channels: simulate.TwoColumns(8), Units: 4, Seconds: 90, Spikes: 2000}
	dir := t.TempDir()
	must(t, session.Create(dir, session.Plan{}))
	must(t, session.Build(t.Context(), dir, session.Job{}, func(d *session.Draft) error { return simulate.NewSorting(config).Emit(d.Append) }))
	got, want := open(t, dir).Snapshot().Sorting.Set, simulate.Set(config)
	if !slices.Equal(got.Spikes, want.Spikes) || !slices.Equal(got.Features, want.Features) || !slices.Equal(got.Spans, want.Spans) ||
		!slices.Equal(got.Waveforms, want.Waveforms) || !slices.Equal(got.WideFeatures, want.WideFeatures) ||
		!slices.Equal(got.Space.Unwhiten, want.Space.Unwhiten) {
		t.Fatal("the stored set differs")
	}
	if status := inspect(t, dir); status.State != session.Ready || status.Units != 4 || status.Spikes != len(want.Spikes) || status.Seconds != 90 {
		t.Fatalf("%+v", status)
	}
}

func TestResultIsLentWhileItIsSavedAndOutlastsTheBorrowersFailure(t *testing.T) {
	dir, refusal := pending(t, session.Plan{}), errors.New("no room for the export")
	for range 2 { // the second time, it is ready
		var lent string
		job := session.Job{Then: func(s *session.Session) error {
			lent = describe(s.Snapshot())
			return cmp.Or(s.Verify(t.Context()), refusal)
		}}
		wantError(t, session.Build(t.Context(), dir, job, func(d *session.Draft) error { return d.Append(smallSet()) }), refusal)
		wantState(t, open(t, dir).Snapshot(), lent)
	}
}

func TestUnfitSortingsAreRefused(t *testing.T) {
	for want, unfit := range map[string][]spikes.Spike{
		"time order":     {{Time: 2}, {Time: 1}},
		"past the limit": {{Unit: session.MaxUnitID + 1}},
	} {
		dir := t.TempDir()
		_, err := session.FromSet(t.Context(), dir, &spikes.Set{Space: smallSet().Space, Spikes: unfit})
		wantText(t, err, want)
		wantText(t, inspect(t, dir).Failure, want)
	}
}

func TestSecondOpenerReadsAndIsToldWhoHolds(t *testing.T) {
	first := newSession(t)
	second := open(t, first.Dir())
	if held, ok := errors.AsType[*session.HeldError](second.ReadOnly()); !ok || held.Holder.PID != os.Getpid() {
		t.Fatalf("read-only because %v", second.ReadOnly())
	}
	_, err := try(second, "label 0 good")
	wantText(t, err, "is held by")

	do(t, first, "merge 0 1")
	if changed, err := second.Refresh(); !changed || err != nil {
		t.Fatalf("refresh: %v, %v", changed, err)
	}
	wantState(t, second.Snapshot(), describe(first.Snapshot()))
	must(t, reopen(t, first).ReadOnly())
	_, err = try(first, "undo")
	wantText(t, err, "closed")
}

func TestSortingAgainNeverOverwritesCuration(t *testing.T) {
	edited := newSession(t)
	do(t, edited, "label 0 good")
	imported := newSession(t, session.Given{ID: 1, Label: session.MUA})
	for _, s := range []*session.Session{edited, imported} {
		want := describe(s.Snapshot())
		must(t, s.Close())
		wantError(t, session.Create(s.Dir(), session.Plan{}), session.ErrCurated)
		must(t, session.Sort(t.Context(), s.Dir(), session.Job{}))
		wantState(t, open(t, s.Dir()).Snapshot(), want)
	}

	foreign := t.TempDir()
	must(t, os.WriteFile(filepath.Join(foreign, "session.json"), []byte(`{"version": 7}`), 0o666))
	wantError(t, session.Create(foreign, session.Plan{}), session.ErrNotSession)
	_, err := session.Open(foreign)
	wantError(t, err, session.ErrNotSession)
	if entries, _ := os.ReadDir(foreign); len(entries) != 1 {
		t.Fatalf("a foreign folder now holds %v", entries)
	}
}

func TestSortingAgainKeepsTheOldUnitsUntilItSucceeds(t *testing.T) {
	s := newSession(t)
	dir, want := s.Dir(), describe(s.Snapshot())
	wantText(t, session.Create(dir, session.Plan{}), "is held by")
	must(t, s.Close())

	must(t, session.Create(dir, session.Plan{}))
	wantText(t, session.Build(t.Context(), dir, session.Job{}, func(*session.Draft) error { return errors.New("cable out") }), "cable out")
	s = open(t, dir)
	wantState(t, s.Snapshot(), want)
	wantText(t, s.Notices(), "cable out")
	must(t, s.Close())

	build(t, dir, session.Plan{})
	if folders, _ := filepath.Glob(filepath.Join(dir, "sorting-*")); len(folders) != 1 {
		t.Fatalf("left behind: %v", folders)
	}
}

func TestDamageIsNamed(t *testing.T) {
	s := newSession(t)
	do(t, s, "merge 0 1", "label 2 good")
	for _, name := range []string{
		"session.json", "sorting-1/sorting.json", "sorting-1/space.gob", "sorting-1/spikes.bin", "sorting-1/features.bin",
		"sorting-1/waveforms.bin", "sorting-1/wide.bin", "sorting-1/index.bin", "sorting-1/members.bin", "sorting-1/edits.log",
	} {
		dir := copyOf(t, s.Dir())
		path := filepath.Join(dir, name)
		data, err := os.ReadFile(path)
		must(t, err)
		flipped := slices.Clone(data)
		flipped[len(data)/2] ^= 1
		for harm, content := range map[string][]byte{"flipped": flipped, "cut": data[:len(data)-9], "emptied": {}, "removed": nil} {
			if must(t, os.WriteFile(path, content, 0o666)); content == nil {
				must(t, os.Remove(path))
			}
			_, err := session.Open(dir)
			if damage, ok := errors.AsType[*session.DamageError](err); !ok || damage.File != path {
				t.Errorf("%s %s: got %v", name, harm, err)
			}
		}
	}
}

func TestDamageInALargeArray(t *testing.T) {
	large := &spikes.Set{Space: smallSet().Space, Spans: smallSet().Spans, Spikes: make([]spikes.Spike, 1<<20+1)}
	for i := range large.Spikes {
		large.Spikes[i].Unit = -1
	}
	s, err := session.FromSet(t.Context(), t.TempDir(), large)
	must(t, err)
	must(t, s.Close())
	path := filepath.Join(s.Dir(), "sorting-1", "spikes.bin")
	written, err := os.Stat(path)
	must(t, err)
	must(t, os.WriteFile(path, make([]byte, written.Size()), 0o666))
	must(t, os.Chtimes(path, time.Time{}, written.ModTime().Add(time.Second)))
	_, err = session.Open(s.Dir())
	wantText(t, err, "spikes.bin")

	must(t, os.Chtimes(path, time.Time{}, written.ModTime())) // as when the disk itself decays
	wantText(t, open(t, s.Dir()).Verify(t.Context()), "spikes.bin")
}

func TestNewerFormatIsRefused(t *testing.T) {
	dir := copyOf(t, newSession(t).Dir())
	path := filepath.Join(dir, "session.json")
	data, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, bytes.Replace(data, []byte(`"version": 1`), []byte(`"version": 2`), 1), 0o666))
	_, err = session.Open(dir)
	wantText(t, err, "format version 2, and this Winnow reads up to 1")
	wantText(t, session.Create(dir, session.Plan{}), "format version 2")
}

func TestMovedSessionsAndRecordings(t *testing.T) {
	root := t.TempDir()
	plan := writeRecording(t, filepath.Join(root, "before"), tiny(1))
	name := filepath.Base(plan.Recording.Paths[0])
	build(t, filepath.Join(root, "before", "a.winnow"), plan)
	reachable := func(dir string) error {
		s := open(t, dir)
		defer s.Close()
		_, err := s.Recording()
		return err
	}

	must(t, os.Rename(filepath.Join(root, "before"), filepath.Join(root, "after")))
	must(t, reachable(filepath.Join(root, "after", "a.winnow")))

	dir := filepath.Join(root, "alone.winnow")
	must(t, os.Rename(filepath.Join(root, "after", "a.winnow"), dir))
	wantError(t, reachable(dir), session.ErrNoRecording)
	s := open(t, dir)
	do(t, s, "merge 0 1", "split 6")

	other := writeRecording(t, filepath.Join(root, "before"), tiny(2))
	wantText(t, reachable(dir), "other data")
	wantText(t, session.Relink(dir, other.Recording.Paths...), "other data")
	must(t, session.Relink(dir, filepath.Join(root, "after", name)))
	_, err := s.Recording()
	must(t, err)
}

func locate(t *testing.T, path string, wantFound bool) string {
	t.Helper()
	dir, found, err := session.Locate(path, recording.Options{})
	if must(t, err); found != wantFound {
		t.Fatalf("%s: found is %v at %s", path, found, dir)
	}
	return dir
}

func TestRecordingFindsItsOwnSession(t *testing.T) {
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	root := t.TempDir()
	plan := writeRecording(t, root, tiny(1))
	path := plan.Recording.Paths[0]
	dir := locate(t, path, false)
	wantText(t, dir, filepath.Join(root, "rat 7 é.winnow"))
	build(t, dir, plan)
	locate(t, path, true)

	renamed := filepath.Join(root, "rat 7 é.dat")
	must(t, os.Rename(path, renamed))
	locate(t, renamed, true)
	wantText(t, inspect(t, dir).Plan.Recording.Paths, renamed)

	writeRecording(t, root, tiny(2))
	wantText(t, locate(t, path, false), "rat 7 é-2.winnow")
}

func TestReadOnlyFolderGetsItsSessionElsewhere(t *testing.T) {
	data, root := t.TempDir(), t.TempDir()
	t.Setenv("XDG_DATA_HOME", data)
	plan := writeRecording(t, root, tiny(1))
	must(t, os.Chmod(root, 0o555))
	t.Cleanup(func() { must(t, os.Chmod(root, 0o755)) })
	dir := locate(t, plan.Recording.Paths[0], false)
	wantText(t, dir, data)
	build(t, dir, plan)
	wantText(t, locate(t, plan.Recording.Paths[0], true), dir)
}

func TestRecentSessions(t *testing.T) {
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	a, b := newSession(t).Dir(), newSession(t).Dir()
	for _, dir := range []string{a, b, t.TempDir(), a} {
		session.Remember(dir)
	}
	if recent := session.Recent(); len(recent) != 2 || recent[0].Dir != a || recent[1].Dir != b {
		t.Fatalf("%v", recent)
	}
}

func TestJobIsWatchedAndStoppedFromOutside(t *testing.T) {
	dir := t.TempDir()
	must(t, session.Create(dir, session.Plan{}))
	_, err := session.Open(dir)
	wantError(t, err, session.ErrNotReady)
	err = session.Build(t.Context(), dir, session.Job{}, func(d *session.Draft) error {
		d.Options().Notice("channel 3 is dead")
		status := await(t, dir, func(s session.Status) bool { return len(s.Notices) > 0 })
		if status.State != session.Running || status.Worker.PID != os.Getpid() {
			t.Errorf("%+v", status)
		}
		wantText(t, session.Sort(t.Context(), dir, session.Job{}), "is held by")
		must(t, session.Stop(dir))
		for {
			if err := d.Append(&spikes.Set{Space: smallSet().Space}); err != nil {
				return err
			}
			pause()
		}
	})
	wantError(t, err, context.Canceled)
	wantText(t, inspect(t, dir).State, string(session.Pending))
}

// firstSeconds is a sample of smallSet, with its units under other ids.
func firstSeconds(seconds int64, rename func(spike spikes.Spike) int32) *spikes.Set {
	sample := &spikes.Set{Space: smallSet().Space, Spans: []spikes.Span{{End: seconds * 30000}}}
	for _, spike := range smallSet().Spikes {
		if spike.Unit = rename(spike); spike.Time < sample.Spans[0].End {
			sample.Spikes = append(sample.Spikes, spike)
		}
	}
	return sample
}

func TestLabelsOnProvisionalUnitsAreCarriedOrReported(t *testing.T) {
	for _, stillOpen := range []bool{false, true} {
		dir := t.TempDir()
		must(t, session.Create(dir, session.Plan{}))
		var s *session.Session
		must(t, session.Build(t.Context(), dir, session.Job{}, func(d *session.Draft) error {
			must(t, d.Preview(firstSeconds(15, func(spike spikes.Spike) int32 {
				if spike.Unit == 2 && spike.Time%2 == 0 {
					return 40 // half a neuron
				}
				return spike.Unit + 10
			})))
			if s = open(t, dir); !s.Snapshot().Provisional || !inspect(t, dir).Provisional {
				t.Error("not marked as provisional")
			}
			do(t, s, "label 11 40 noise", "note 40 odd")
			_, err := try(s, "merge 10 11")
			wantError(t, err, session.ErrProvisional)
			if !stillOpen {
				do(t, s, "note 13 late")
				must(t, s.Close())
			}
			return d.Append(smallSet())
		}))
		if stillOpen {
			do(t, s, "note 13 late")
		}
		must(t, s.Close())
		wantError(t, session.Create(dir, session.Plan{}), session.ErrCurated)
		wantText(t, stateOf(t, dir), `"late"`)
		s = open(t, dir)
		if final := s.Snapshot(); final.Provisional || final.Unit(1).UserLabel != session.Noise || final.Unit(3).Note != "late" || final.Revision != 1 {
			t.Fatalf("the units are\n%s", describe(final))
		}
		wantText(t, s.Notices(), `2 of 3 provisional units. No final unit matches 40 (noise, "odd"`)
	}
}

func TestImportShowsTrueCountsEarlyAndKeepsItsIDs(t *testing.T) {
	dir := t.TempDir()
	must(t, session.Create(dir, session.Plan{Imported: "kilosort4"}))
	must(t, session.Build(t.Context(), dir, session.Job{}, func(d *session.Draft) error {
		d.Give([]session.Given{{ID: 0, Label: session.Good, Spikes: 12345}, {ID: 1, Label: session.MUA}})
		must(t, d.Preview(firstSeconds(5, func(spike spikes.Spike) int32 { return spike.Unit })))
		s := open(t, dir)
		defer s.Close()
		wantText(t, s.Snapshot().Unit(0).Spikes, "12345")
		do(t, s, "label 1 none", "label 2 noise")
		return d.Append(smallSet())
	}))
	var labels []session.Label
	for _, unit := range open(t, dir).Snapshot().Units()[:3] {
		labels = append(labels, unit.UserLabel)
	}
	wantText(t, labels, "[good  noise]")
}
