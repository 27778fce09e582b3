package session_test

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"winnow/recording"
	"winnow/session"
	"winnow/session/store"
	"winnow/sorting/simulate"
	"winnow/sorting/spikes"
)

// failer is a *testing.T, a *testing.B or a *rapid.T.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func wantError(t failer, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

func wantText(t failer, got any, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		t.Fatalf("got %q, want it to say %q", fmt.Sprint(got), want)
	}
}

// smallSet has units 0 to 5, all neighbours.
var smallSet = sync.OnceValue(func() *spikes.Set {
	return simulate.Set(simulate.SetConfig{Seed: 1, Channels: simulate.TwoColumns(8), Units: 6, Spikes: 1500, Seconds: 30, Window: 4})
})

func newSession(t *testing.T, given ...session.Given) *session.Session {
	t.Helper()
	s, err := session.FromSet(t.Context(), filepath.Join(t.TempDir(), "a.winnow"), smallSet(), given...)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func open(t testing.TB, dir string) *session.Session {
	t.Helper()
	s, err := session.Open(dir)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func reopen(t *testing.T, s *session.Session) *session.Session {
	t.Helper()
	must(t, s.Close())
	return open(t, s.Dir())
}

func try(s *session.Session, text string) (session.Result, error) {
	edit, err := session.ParseEdit(text)
	if err != nil {
		return session.Result{}, err
	}
	return s.Do(context.Background(), edit)
}

// do makes edits, and gives the result of the last.
func do(t failer, s *session.Session, edits ...string) (result session.Result) {
	t.Helper()
	for _, text := range edits {
		var err error
		if result, err = try(s, text); err != nil {
			t.Fatalf("%s: %v", text, err)
		}
	}
	return result
}

func prepare(t *testing.T, s *session.Session, text string) *session.Prepared {
	t.Helper()
	edit, err := session.ParseEdit(text)
	must(t, err)
	prepared, err := s.Prepare(t.Context(), edit)
	must(t, err)
	return prepared
}

func inspect(t failer, dir string) session.Status {
	t.Helper()
	status, err := session.Inspect(dir)
	must(t, err)
	return status
}

// describe writes out everything about the units, so that equal text means an equal state.
func describe(snapshot *session.Snapshot) string {
	var text strings.Builder
	for _, unit := range snapshot.Units() {
		fmt.Fprintf(&text, "%v %q %q %v %x %x\n", unit.Unit, unit.UserLabel, unit.Note, unit.Parents,
			crc32.ChecksumIEEE(store.Bytes(snapshot.Sorting.Spikes(unit.ID))),
			crc32.ChecksumIEEE(store.Bytes(snapshot.Sorting.Times(unit.ID))))
	}
	return text.String()
}

func wantState(t failer, snapshot *session.Snapshot, want string) {
	t.Helper()
	if got := describe(snapshot); got != want {
		t.Fatalf("the units are\n%s\nand should be\n%s", got, want)
	}
}

func stateOf(t failer, dir string) string {
	t.Helper()
	s, err := session.View(dir)
	must(t, err)
	defer s.Close()
	must(t, s.Verify(context.Background()))
	return describe(s.Snapshot())
}

// writeRecording simulates a short recording in dir, and gives the plan to sort it.
func writeRecording(t *testing.T, dir string, config simulate.Config) session.Plan {
	t.Helper()
	must(t, os.MkdirAll(dir, 0o777))
	data, probe := filepath.Join(dir, "rat 7 é.bin"), filepath.Join(dir, "probe.json")
	must(t, simulate.New(config).WriteFiles(data, probe))
	return session.Plan{Recording: session.Source{
		Paths:   []string{data},
		Options: recording.Options{Probe: probe, Rate: 30000, UVPerBit: simulate.UVPerBit},
	}}
}

// tiny is a recording for tests that do not sort it.
func tiny(seed uint64) simulate.Config {
	return simulate.Config{Seed: seed, Channels: simulate.TwoColumns(8), Seconds: 1, Units: 2}
}

// build makes a ready session of a plan, with smallSet in place of a sort.
func build(t *testing.T, dir string, plan session.Plan) {
	t.Helper()
	must(t, session.Create(dir, plan))
	must(t, session.Build(t.Context(), dir, session.Job{}, func(d *session.Draft) error { return d.Append(smallSet()) }))
}

func copyOf(t testing.TB, dir string) string {
	t.Helper()
	copied := filepath.Join(t.TempDir(), "copy.winnow")
	must(t, os.CopyFS(copied, os.DirFS(dir)))
	return copied
}

func pause() { time.Sleep(2 * time.Millisecond) }

// await polls a session until its status is as wanted.
func await(t failer, dir string, wanted func(session.Status) bool) session.Status {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); pause() {
		if status := inspect(t, dir); wanted(status) {
			return status
		}
	}
	t.Fatalf("still %+v", inspect(t, dir))
	return session.Status{}
}
