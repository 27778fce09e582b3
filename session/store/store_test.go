package store

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantDamage(t *testing.T, err error, path, situation string) {
	t.Helper()
	if damage, ok := errors.AsType[*DamageError](err); !ok || damage.File != path {
		t.Fatalf("%s: got %v, want damage in %s", situation, err, path)
	}
}

// journalOf writes a journal of these entries, and gives its path and bytes.
func journalOf(t *testing.T, entries ...string) (string, []byte) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "edits.log")
	must(t, os.WriteFile(path, nil, 0o666))
	journal, _, err := ReadJournal(path)
	must(t, err)
	for _, entry := range entries {
		must(t, journal.Append(entry))
	}
	data, err := os.ReadFile(path)
	must(t, err)
	return path, data
}

func TestJournalDropsAnUnfinishedEntryAndGoesOn(t *testing.T) {
	line := seal([]byte(`"a long entry that was never acknowledged"`))
	for cut := range line {
		path, data := journalOf(t, "first")
		must(t, os.WriteFile(path, append(data, line[:cut]...), 0o666))
		journal, _, err := ReadJournal(path)
		must(t, err)
		must(t, journal.Append("b"))
		_, entries, err := ReadJournal(path)
		must(t, err)
		if got := string(bytes.Join(entries, nil)); got != `"first""b"` {
			t.Fatalf("cut at %d: entries %s", cut, got)
		}
	}
}

func TestJournalRefusesLossOfWhatWasAcknowledged(t *testing.T) {
	path, data := journalOf(t, "first", "second", "third")
	for i := range data {
		flipped := slices.Clone(data)
		flipped[i] ^= 1
		for situation, damaged := range map[string][]byte{"cut": data[:i], "flipped": flipped} {
			must(t, os.WriteFile(path, damaged, 0o666))
			_, _, err := ReadJournal(path)
			wantDamage(t, err, path, situation)
		}
	}
}

func TestJournalWithoutItsMarkStillShowsDamageInside(t *testing.T) {
	path, data := journalOf(t, "first", "second")
	must(t, os.Remove(path+markSuffix))
	data[12] ^= 1
	must(t, os.WriteFile(path, data, 0o666))
	_, _, err := ReadJournal(path)
	wantDamage(t, err, path, "flipped")
}

func TestJournalDoesNotOverwriteAnotherWriter(t *testing.T) {
	path, _ := journalOf(t)
	one, _, _ := ReadJournal(path)
	other, _, _ := ReadJournal(path)
	must(t, one.Append("one"))
	if err := other.Append("other"); err == nil || !strings.Contains(err.Error(), "another process") {
		t.Fatalf("got %v", err)
	}
}

func TestDocumentSurvivesReformattingButNotChange(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.json")
	must(t, Save(path, map[string]int{"units": 12}))
	data, _ := os.ReadFile(path)
	load := func(old, changed string) (map[string]int, error) {
		must(t, os.WriteFile(path, bytes.ReplaceAll(data, []byte(old), []byte(changed)), 0o666))
		var content map[string]int
		err := Load(path, &content)
		return content, err
	}
	if content, err := load(`":`, "\":\r\n  "); err != nil || content["units"] != 12 {
		t.Fatalf("reformatted: %v, %v", content, err)
	}
	_, err := load(":12", ":13")
	wantDamage(t, err, path, "changed")
	_, err = load(`"version": 1`, `"version": 2`)
	if newer, ok := errors.AsType[*VersionError](err); !ok || newer.Found != 2 {
		t.Fatalf("newer: %v", err)
	}
}

func TestArrayIgnoresWhatLiesPastItsExtent(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.bin")
	first, err := Extend(path, Extent{}, Bytes([]int32{1, 2}))
	must(t, err)
	_, err = Extend(path, first, Bytes([]int32{7, 7, 7}))
	must(t, err)
	second, err := Extend(path, first, Bytes([]int32{3}))
	must(t, err)
	mapping, err := Map(path, second)
	must(t, err)
	defer mapping.Unmap()
	must(t, mapping.Verify(t.Context()))
	mapping.Preload()
	if got := Values[int32](mapping.Data); !slices.Equal(got, []int32{1, 2, 3}) {
		t.Fatalf("got %v", got)
	}
}

func TestLockNamesItsHolder(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.lock")
	lock, err := Acquire(path, 0)
	must(t, err)
	_, err = Acquire(path, 0)
	if held, ok := errors.AsType[*HeldError](err); !ok || held.Holder.PID != os.Getpid() {
		t.Fatalf("got %v", err)
	}
	must(t, lock.Close())
	if _, held := HeldBy(path); held {
		t.Fatal("held after Close")
	}
}

func TestPrintable(t *testing.T) {
	for text, want := range map[string]string{
		"plain µV, 東京":       "plain µV, 東京",
		"a\x1b[2Jb\a":        "a\ufffd[2Jb\ufffd",
		"two\r\nlines":       "two  lines",
		"\u009b31m \x9b":     "\ufffd31m \ufffd",
		"right\u202eto left": "right\ufffdto left",
	} {
		if got := Printable(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
