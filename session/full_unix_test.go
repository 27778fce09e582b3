//go:build unix

package session_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"winnow/session"
)

// inOwnProcess runs the calling test again in a child, where a limit on files does not hit the
// test runner's own. It tells whether this is that child.
func inOwnProcess(t *testing.T) bool {
	t.Helper()
	if os.Getenv(roleVariable) == t.Name() {
		return true
	}
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), roleVariable+"="+t.Name())
	if output, err := child.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return false
}

// withFileLimit runs work while no file can grow past a size, which cuts writes short as a full disk does.
func withFileLimit(t *testing.T, bytes uint64, work func() error) error {
	t.Helper()
	var usual syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: bytes, Max: usual.Max}))
	defer func() { must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual)) }()
	return work()
}

func TestFailedWriteLeavesTheLastGoodState(t *testing.T) {
	if !inOwnProcess(t) {
		return
	}
	s := newSession(t)
	do(t, s, "label 0 good")
	for _, text := range []string{"note 1 " + strings.Repeat("long ", 200), "merge 1 2", "split 3"} {
		want := describe(s.Snapshot())
		journal, err := os.Stat(filepath.Join(s.Dir(), "sorting-1", "edits.log"))
		must(t, err)
		for _, limit := range []uint64{0, uint64(journal.Size()) + 500} {
			wantError(t, withFileLimit(t, limit, func() error {
				_, err := try(s, text)
				return err
			}), syscall.EFBIG)
			wantState(t, s.Snapshot(), want)
			wantText(t, stateOf(t, s.Dir()), want)
		}
		do(t, s, text)
	}
	want := describe(s.Snapshot())
	wantState(t, reopen(t, s).Snapshot(), want)
}

func TestJobReportsAFailedWriteAndRunsAgain(t *testing.T) {
	if !inOwnProcess(t) {
		return
	}
	dir := pending(t, session.Plan{})
	job := func() error {
		return session.Build(t.Context(), dir, session.Job{}, func(d *session.Draft) error { return d.Append(smallSet()) })
	}
	wantError(t, withFileLimit(t, 20000, job), syscall.EFBIG)
	if status := inspect(t, dir); status.State != session.Failed || !strings.Contains(status.Failure, "cannot write") {
		t.Fatalf("%+v", status)
	}
	must(t, job())
	wantState(t, open(t, dir).Snapshot(), describe(newSession(t).Snapshot()))
}
