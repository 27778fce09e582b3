package tui

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"winnow/session"
	"winnow/sorting/simulate"
)

func TestTheQueueStartsWithTheMostDoubtfulAndEnds(t *testing.T) {
	u := curate(t)
	for _, unit := range u.bench.snapshot.Units() {
		if unit.Verdict.Doubt > u.bench.current().Verdict.Doubt {
			t.Fatalf("unit %d is more doubtful than the first", unit.ID)
		}
	}
	first := u.bench.unit
	u.hurry("3" + strings.Repeat(" enter", flawed.Units-1))
	u.sees("10/10", "Every unit now has your label")
	for _, unit := range u.bench.snapshot.Units() {
		want := session.Label(unit.Verdict.Class.Label())
		if unit.ID == first {
			want = session.Noise
		}
		if unit.UserLabel != want {
			t.Errorf("unit %d is %q, not %q", unit.ID, unit.UserLabel, want)
		}
	}
}

func TestMergeIsPreviewedThenUndone(t *testing.T) {
	u := curate(t)
	halves := simulate.NewSorting(flawed).Split[0]
	u.command(fmt.Sprint("c ", halves[0]))
	u.sees("merge? (g)")
	u.press("g")
	u.sees(fmt.Sprintf("merge %d %d", halves[0], halves[1]), "Before", "After")
	u.press("esc")
	if u.unitCount() != flawed.Units || u.bench.snapshot.CanUndo() {
		t.Fatal("a cancelled preview changed the session")
	}
	u.press("g enter")
	u.sees("merged", "contamination")
	if parents := u.bench.current().Parents; u.unitCount() != flawed.Units-1 || !slices.Contains(parents, halves[1]) {
		t.Fatalf("the cursor is on a unit made from %v", parents)
	}
	u.press("y")
	u.sees(fmt.Sprint("─", halves[1], "  from the"))
	u.press("u")
	u.sees("(undone)")
	if u.bench.snapshot.Unit(halves[1]) == nil {
		t.Error("undo did not bring the unit back")
	}
}

func TestEveryWayToSplit(t *testing.T) {
	u := curate(t)
	mixed := simulate.NewSorting(flawed).Merged[0]
	for _, way := range []struct {
		keys, command string
		parts         int
	}{
		{"s", "split", 2},
		{"s 3 2", "into 2", 2},
		{"D", "hdbscan", 2},
		{"c up", "cut amplitude", 2},
		{"c tab shift+left", "cut time", 2},
		{"c tab tab right", "cut", 2},
		{"k shift+up shift+up shift+up space shift+left shift+left shift+left shift+left shift+left space shift+down shift+down shift+down shift+down shift+down shift+down space shift+right shift+right shift+right shift+right shift+right", "lasso", 2},
		{"O - - - - - +", "trim", 2},
		{"T shift+left space left", "time", 2},
	} {
		u.command(fmt.Sprint("c ", mixed))
		u.press(way.keys)
		if u.bench.using() {
			u.press("enter")
		}
		u.sees("After")
		u.press("enter")
		steps := u.bench.snapshot.History()
		if step := steps[len(steps)-1]; !strings.Contains(step.Command, way.command) || len(step.Created) != way.parts || step.Undone {
			t.Fatalf("%s: got %+v", way.keys, step)
		}
		u.press("u")
	}
}

func TestTypingAheadDoesWhatTypingSlowlyDoes(t *testing.T) {
	const keys = "down space g enter 1 s enter 2 c up enter enter 3 u u U down enter"
	var histories [2][]string
	for i, typing := range []func(*user, string){(*user).press, (*user).hurry} {
		u := curate(t)
		typing(u, keys)
		for _, step := range u.bench.snapshot.History() {
			histories[i] = append(histories[i], step.Command)
		}
	}
	if len(histories[0]) < 6 || !slices.Equal(histories[0], histories[1]) {
		t.Errorf("slowly: %q\nquickly: %q", histories[0], histories[1])
	}
}

func TestFilterThenLabelInBulk(t *testing.T) {
	u := curate(t)
	u.press("/")
	u.write("n_spi")
	u.press("tab")
	u.write("> ")
	u.press("enter")
	if u.bench.prompt == nil {
		t.Fatal("half a filter was taken")
	}
	u.write("900")
	u.press("enter A 2")
	for _, unit := range u.bench.snapshot.Units() {
		if (unit.Spikes > 900) != (unit.UserLabel == session.MUA) {
			t.Errorf("unit %d with %d spikes is %q", unit.ID, unit.Spikes, unit.UserLabel)
		}
	}
	if len(u.bench.snapshot.History()) != 1 {
		t.Error("labelling in bulk should be one edit")
	}
}

func TestAnUnlikeNeighbourIsShownOnlyWhenAskedFor(t *testing.T) {
	u := curate(t)
	flaws := simulate.NewSorting(flawed)
	shown := func() []int32 {
		_, ids := u.bench.shown()
		return ids
	}
	u.command(fmt.Sprint("c ", flaws.Split[0][0]))
	if !slices.Equal(shown(), flaws.Split[0][:]) {
		t.Errorf("the halves %v should be shown together, not %v", flaws.Split[0], shown())
	}
	u.command(fmt.Sprint("c ", flaws.Merged[0]))
	similar, _ := u.bench.similarTo(u.bench.unit)
	for _, step := range []struct {
		keys    string
		partner []int32
	}{{"", nil}, {"space", []int32{similar[0].Other}}, {"space", []int32{similar[1].Other}}, {"b", []int32{similar[0].Other}}, {"backspace", nil}} {
		if u.press(step.keys); !slices.Equal(shown()[1:], step.partner) {
			t.Fatalf("after %q: %v", step.keys, shown())
		}
	}
	u.press("g")
	u.sees("After", "distinct:")
}

func TestThePartnerHasLabelKeysOfItsOwn(t *testing.T) {
	u := curate(t)
	u.press("space")
	pair := u.bench.compared()
	u.press("ctrl+n 1")
	labels := []session.Label{u.bench.snapshot.Unit(pair[0]).UserLabel, u.bench.snapshot.Unit(pair[1]).UserLabel}
	if !slices.Equal(labels, []session.Label{session.Good, session.Noise}) || u.bench.reviewed() != 2 {
		t.Errorf("got %q, and %d labelled", labels, u.bench.reviewed())
	}
}

func TestARunOfUnitsIsLabelledAtOnce(t *testing.T) {
	u := curate(t)
	u.press("shift+down shift+down 2")
	u.sees("3/10 labelled")
}

func TestALassoIsDraggedAndSaysWhatItHolds(t *testing.T) {
	u := curate(t)
	u.command(fmt.Sprint("c ", simulate.NewSorting(flawed).Merged[0]))
	u.press("k")
	for _, corner := range [][2]int{{6, 2}, {62, 2}, {62, 32}, {6, 32}} {
		u.View()
		u.send(tea.MouseMotionMsg{X: corner[0], Y: corner[1], Button: tea.MouseLeft})
	}
	var promised int
	_, caption, _ := strings.Cut(u.text(), "4 corners around ")
	if _, err := fmt.Sscanf(caption, "%d", &promised); err != nil {
		t.Fatalf("%v:\n%s", err, u.text())
	}
	whole := u.bench.current().Spikes
	u.press("enter")
	prepared := u.bench.preview.prepared()
	if !slices.ContainsFunc(prepared.Created, func(id int32) bool {
		return math.Abs(float64(100*prepared.After.Unit(id).Spikes/whole-promised)) <= 5
	}) {
		t.Errorf("no part has the %d%% that was promised:\n%s", promised, u.text())
	}
}

func TestProposalsLeadToPreviews(t *testing.T) {
	u := curate(t)
	flaws := simulate.NewSorting(flawed)
	u.press("p")
	u.sees("over-split", fmt.Sprint("split ", flaws.Merged[0]))
	u.press("enter enter")
	if u.bench.snapshot.Unit(flaws.Split[0][0]) != nil {
		t.Error("the first proposal did not join the halves")
	}
	u.missing("over-split")
	u.command(fmt.Sprint("label ", flaws.Merged[0], " noise"))
	u.sees("No unit looks like")
}

func TestProposalsCanBeTakenInARush(t *testing.T) {
	u := curate(t)
	u.press("p")
	u.hurry("enter enter enter enter")
	if steps := u.bench.snapshot.History(); len(steps) != 2 || !strings.HasPrefix(steps[1].Command, "split") {
		t.Errorf("got %+v", steps)
	}
}

func TestResumeRestoresSelectionAndHistory(t *testing.T) {
	dir := newSession(t, flawed)
	u := start(t, Config{Path: dir})
	u.command("s -snr")
	u.press("home n")
	u.write("bursts late")
	u.hurry("enter 1 x down down d q")
	selected := u.bench.selected()
	if !u.left || !strings.Contains(u.leave().Farewell, "winnow export") {
		t.Fatal("q should leave, and say how to export")
	}
	u = start(t, Config{Path: dir})
	u.sees("Drift map", "1/10")
	if !slices.Equal(u.bench.selected(), selected) || u.bench.order != "-snr" {
		t.Errorf("selected %v by %s, not %v", u.bench.selected(), u.bench.order, selected)
	}
	u.press("r u")
	u.sees("0/10", "bursts late")
}

func TestASecondOpenerWatches(t *testing.T) {
	dir := newSession(t, flawed)
	holder, watcher := start(t, Config{Path: dir}), start(t, Config{Path: dir})
	watcher.press("1")
	watcher.sees("READ-ONLY", "process", "0/10")
	holder.press("1")
	watcher.wait()
	watcher.sees("1/10")
	holder.leave()
	watcher.press("ctrl+r down down 2")
	watcher.missing("READ-ONLY")
	watcher.sees("2/10")
}

func TestTheMouseSelectsSortsAndZooms(t *testing.T) {
	u := curate(t)
	u.clickOn("id", tea.MouseLeft)
	u.clickOn("   4 ", tea.MouseLeft)
	u.clickOn("   7 ", tea.MouseRight)
	if got := u.bench.selected(); u.bench.order != "id" || !slices.Equal(got, []int32{4, 7}) {
		t.Errorf("selected %v by %s", got, u.bench.order)
	}
	u.clickOn("Waveforms", tea.MouseLeft)
	u.missing("Correlograms")
	u.clickOn("History", tea.MouseLeft)
	u.sees("No edits yet")
}

func TestThePaletteRunsActionsAndExplainsMistakes(t *testing.T) {
	u := curate(t)
	u.command("zoom interv")
	u.sees("Intervals")
	u.missing("Verdict")
	for text, want := range map[string]string{"c 99": "no unit 99", "cw x": "give a number", "xyzzy": "no action", "f snrr > 2": "snrr"} {
		u.command(text)
		if u.bench.prompt == nil || !strings.Contains(u.bench.prompt.hint.text, want) {
			t.Fatalf("%s:\n%s", text, u.text())
		}
		u.press("esc")
	}
	u.command("label good where n_spikes > 0")
	u.sees("10/10")
}

func TestWithoutFeaturesCutsStillWork(t *testing.T) {
	set := simulate.Set(flawed)
	set.Features, set.Waveforms, set.WideFeatures = nil, nil, nil
	s, err := session.FromSet(t.Context(), t.TempDir(), set)
	if err != nil || s.Close() != nil {
		t.Fatal(err)
	}
	u := start(t, Config{Path: s.Dir()})
	u.press("s")
	u.sees("no features", "--recording")
	u.press("c enter enter t")
	u.sees("no traces", "/11")
}
