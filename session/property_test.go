package session_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"winnow/session"
	"winnow/sorting/simulate"
)

// curator makes random edits, and keeps its own account of what undo and redo must give.
type curator struct {
	session      *session.Session
	past, future []string
	highestID    int32
}

func (c *curator) draw(t *rapid.T) string {
	var ids []int32
	for _, unit := range c.session.Snapshot().Units() {
		ids = append(ids, unit.ID)
	}
	a, b := rapid.SampledFrom(ids).Draw(t, "a"), rapid.SampledFrom(ids).Draw(t, "b")
	at, label := rapid.IntRange(0, 10).Draw(t, "at"), rapid.SampledFrom([]string{"good", "mua", "noise", "none"}).Draw(t, "label")
	return rapid.SampledFrom([]string{
		fmt.Sprint("merge ", a, b),
		fmt.Sprint("split ", a),
		fmt.Sprint("label ", a, " ", label),
		fmt.Sprint("merge ", a, b, " dedupe"),
		fmt.Sprint("split ", a, " cut time ", at),
		fmt.Sprint("split ", a, " hdbscan"),
		fmt.Sprint("trim ", a, 1),
		fmt.Sprint("trim ", a, " time ", at, at+2),
		fmt.Sprint("refit ", a),
		fmt.Sprint("accept where id >= ", a),
		fmt.Sprint("note ", a, " ", rapid.String().Draw(t, "note")),
	}).Draw(t, "edit")
}

func (c *curator) edit(t *rapid.T) {
	before := c.session.Snapshot()
	edit, err := session.ParseEdit(c.draw(t))
	var result session.Result
	if err == nil {
		result, err = c.session.Do(t.Context(), edit)
	}
	after := c.session.Snapshot()
	if err != nil || after.Revision == before.Revision {
		wantState(t, after, describe(before))
		return
	}
	c.past, c.future = append(c.past, describe(before)), nil
	for _, id := range result.Created {
		if id <= c.highestID {
			t.Fatalf("id %d is used again", id)
		}
		c.highestID = id
	}
	had, _ := before.Assignment()
	has, _ := after.Assignment()
	if edit.DropDuplicates {
		had = slices.DeleteFunc(had, func(i int32) bool { _, kept := slices.BinarySearch(has, i); return !kept })
	}
	if !slices.Equal(had, has) {
		t.Fatalf("%v turned %d spikes into %d", edit, len(had), len(has))
	}
	for _, unit := range before.Units() {
		if unit.UserLabel != session.Unlabelled && !slices.Contains(edit.Units, unit.ID) &&
			!slices.Equal(before.Sorting.Spikes(unit.ID), after.Sorting.Spikes(unit.ID)) {
			t.Fatalf("%v moved spikes of labelled unit %d", edit, unit.ID)
		}
	}
}

func (c *curator) travel(t *rapid.T, verb string, from, to *[]string) {
	now := describe(c.session.Snapshot())
	if _, err := try(c.session, verb); len(*from) == 0 {
		wantText(t, err, "nothing to "+verb)
		return
	}
	wantState(t, c.session.Snapshot(), (*from)[len(*from)-1])
	*from, *to = (*from)[:len(*from)-1], append(*to, now)
}

func (c *curator) reopen(t *rapid.T) {
	before := c.session.Snapshot()
	want := describe(before)
	must(t, c.session.Close())
	var err error
	c.session, err = session.Open(c.session.Dir())
	must(t, err)
	wantState(t, c.session.Snapshot(), want)
	if got := c.session.Snapshot().History(); !reflect.DeepEqual(got, before.History()) {
		t.Fatalf("the history is %v, and was %v", got, before.History())
	}
}

func (c *curator) check(t *rapid.T) {
	snapshot := c.session.Snapshot()
	indices, units := snapshot.Assignment()
	total := 0
	for _, unit := range snapshot.Units() {
		total += unit.Spikes
	}
	between, theirUnits := snapshot.Between(0, snapshot.Sorting.Set.Spans[0].End)
	if total != len(indices) || !slices.Equal(indices, between) || !slices.Equal(units, theirUnits) {
		t.Fatalf("the units count %d spikes, hold %d, and %d are found by time", total, len(indices), len(between))
	}
	if snapshot.CanUndo() != (len(c.past) > 0) || snapshot.CanRedo() != (len(c.future) > 0) {
		t.Fatalf("undo and redo are offered wrongly")
	}
}

func TestPropertyEditsConserveSpikesUndoExactlyAndReopenIdentically(t *testing.T) {
	set := simulate.Set(simulate.SetConfig{Seed: 2, Channels: simulate.Tetrodes(1), Units: 4, Spikes: 300, Seconds: 10, Window: 2})
	original, err := session.FromSet(t.Context(), t.TempDir(), set)
	must(t, err)
	must(t, original.Close())
	dir := filepath.Join(t.TempDir(), "copy.winnow")
	rapid.Check(t, func(t *rapid.T) {
		must(t, os.CopyFS(dir, os.DirFS(original.Dir())))
		defer os.RemoveAll(dir)
		s, err := session.Open(dir)
		must(t, err)
		c := &curator{session: s, highestID: 3}
		defer func() { must(t, c.session.Close()) }()
		for _, action := range rapid.SliceOfN(rapid.SampledFrom([]string{"edit", "edit", "edit", "undo", "redo", "reopen"}), 4, 12).Draw(t, "actions") {
			switch action {
			case "edit":
				c.edit(t)
			case "undo":
				c.travel(t, "undo", &c.past, &c.future)
			case "redo":
				c.travel(t, "redo", &c.future, &c.past)
			case "reopen":
				c.reopen(t)
			}
			c.check(t)
		}
		c.reopen(t)
		for len(c.past) > 0 {
			c.travel(t, "undo", &c.past, &c.future)
		}
	})
}

func TestPropertyConcurrentEditsAndReadersAgree(t *testing.T) {
	s := newSession(t)
	viewer, err := session.View(s.Dir())
	must(t, err)
	defer viewer.Close()
	var running sync.WaitGroup
	for id := range 6 {
		running.Go(func() {
			for _, text := range []string{"note %d seen", "label %d good", "refit %d", "split %d cut time 15"} {
				_, _ = try(s, fmt.Sprintf(text, id)) // may be overtaken
				_, err := viewer.Refresh()
				for _, snapshot := range []*session.Snapshot{s.Snapshot(), viewer.Snapshot()} {
					if indices, _ := snapshot.Assignment(); err != nil || len(indices) != len(smallSet().Spikes) {
						t.Errorf("a snapshot holds %d spikes (%v)", len(indices), err)
					}
				}
			}
		})
	}
	running.Wait()
	_, err = viewer.Refresh()
	must(t, err)
	wantState(t, viewer.Snapshot(), describe(s.Snapshot()))
	if noted, _ := s.Snapshot().Select("note != seen", ""); len(noted) > 0 {
		t.Fatalf("unit %d lost its note", noted[0].ID)
	}
}
