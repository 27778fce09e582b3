package session_test

import (
	"flag"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"winnow/session"
	"winnow/session/store"
	"winnow/sorting"
)

var writeSample = flag.Bool("write-sample", false, "write the sample session of the current format version")

func samplePath(version int) string {
	return filepath.Join("..", "testdata", "session", fmt.Sprintf("version-%d.winnow", version))
}

// storedFacts writes out what a session stores, and nothing that a later Winnow may compute otherwise.
func storedFacts(t *testing.T, s *session.Session) string {
	t.Helper()
	var text strings.Builder
	snapshot := s.Snapshot()
	set, sum := snapshot.Sorting.Set, crc32.ChecksumIEEE
	fmt.Fprintf(&text, "%g Hz, %d sites, %g s, seed %d\n", set.Space.SampleRate, len(set.Space.Sites), set.Seconds(), s.Plan().Settings.Seed)
	fmt.Fprintf(&text, "shapes %08x, unwhitening %08x, features %08x, waveforms %08x\n",
		sum(store.Bytes(set.Space.Shapes)), sum(store.Bytes(set.Space.Unwhiten)), sum(store.Bytes(set.Features)), sum(store.Bytes(set.WideFeatures)))

	data, err := store.LoadBlob(filepath.Join(s.Dir(), "sorting-1", "model.bin"))
	must(t, err)
	var model sorting.Model
	must(t, model.UnmarshalBinary(data))
	fmt.Fprintf(&text, "model of %d units, selection %v\n", model.Units(), s.Selection().Units)

	for _, unit := range snapshot.Units() {
		fmt.Fprintf(&text, "unit %d: %d spikes (%08x) at %.1f µm, %s, note %q, parents %v\n", unit.ID, unit.Spikes,
			sum(store.Bytes(snapshot.Sorting.Times(unit.ID))), unit.DepthUM, unit.Label(), unit.Note, unit.Parents)
	}
	for _, step := range snapshot.History() {
		fmt.Fprintf(&text, "edit %d: %s, undone %v\n", step.Number, step.Command, step.Undone)
	}
	return text.String()
}

// saveSample sorts and curates a simulated tetrode, and leaves one edit to redo.
func saveSample(t *testing.T, path string) {
	plan := writeRecording(t, t.TempDir(), sortable)
	plan.Settings.Seed = 7
	s := open(t, sorted(t, plan))
	units := s.Snapshot().Units()
	merged := do(t, s, fmt.Sprint("merge ", units[0].ID, units[1].ID)).Created[0]
	part := do(t, s, fmt.Sprint("split ", merged, " into 2")).Created[0]
	do(t, s, fmt.Sprint("label ", part, " good"), fmt.Sprint("note ", part, " bursts, 40 µV"), fmt.Sprint("label ", part, " noise"), "undo")
	must(t, s.SaveSelection(session.Selection{Units: []int32{part}}))
	facts := storedFacts(t, s)
	must(t, s.Close())
	must(t, os.RemoveAll(path))
	must(t, os.CopyFS(path, os.DirFS(s.Dir())))
	must(t, os.WriteFile(path+".txt", []byte(facts), 0o666))
}

func TestSamplesOfEveryFormatVersionOpen(t *testing.T) {
	if *writeSample {
		saveSample(t, samplePath(store.Version))
	}
	for version := 1; version <= store.Version; version++ {
		want, err := os.ReadFile(samplePath(version) + ".txt")
		must(t, err)
		s := open(t, copyOf(t, samplePath(version)))
		must(t, s.Verify(t.Context()))
		if got := storedFacts(t, s); got != string(want) {
			t.Fatalf("version %d opens as\n%s\nand was saved as\n%s", version, got, want)
		}
		do(t, s, "redo")
		do(t, s, fmt.Sprint("split ", s.Selection().Units[0], " into 2"))
		for s = reopen(t, s); s.Snapshot().CanUndo(); {
			do(t, s, "undo")
		}
		if units := len(s.Snapshot().Units()); units != inspect(t, s.Dir()).Units {
			t.Fatalf("version %d has %d units with every edit undone", version, units)
		}
	}
}
