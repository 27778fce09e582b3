package export

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func writing(text string, err error) func(io.Writer) error {
	return func(w io.Writer) error {
		_, writeErr := io.WriteString(w, text)
		return errors.Join(writeErr, err)
	}
}

func TestAFileIsReplacedWholeAndOnlyWhenAsked(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "units é.csv")
	holds := func(want string) {
		t.Helper()
		got, _ := os.ReadFile(path)
		if entries, _ := os.ReadDir(dir); string(got) != want || len(entries) != 1 {
			t.Errorf("the file holds %q, want %q; the folder holds %v", got, want, entries)
		}
	}
	killed, err := newDraft(path)
	check(t, errors.Join(err, killed.Close()))
	check(t, File(path, false, writing("first", nil)))
	holds("first")
	requireError(t, File(path, false, writing("second", nil)), "--force")
	requireError(t, File(path, true, writing("half", errors.New("stopped"))), "stopped")
	holds("first")
	check(t, File(path, true, writing("third", nil)))
	holds("third")
}

func TestRecordingsAndSessionsAreNeverOverwritten(t *testing.T) {
	raw := filepath.Join(t.TempDir(), "raw.bin")
	check(t, os.WriteFile(raw, []byte("samples"), 0o666))
	requireError(t, File(raw, true, writing("", nil)), "looks like a recording")

	s := curated(t, smallSet(), nil)
	requireError(t, NWB(t.Context(), s, raw, true), "looks like a recording")
	check(t, filepath.WalkDir(s.Dir(), func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			requireError(t, File(path, true, writing("", nil)), "never overwritten")
		}
		return err
	}))
}
