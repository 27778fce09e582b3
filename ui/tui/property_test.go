package tui

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	tea "charm.land/bubbletea/v2"

	"winnow/session"
	"winnow/sorting/simulate"
)

var bursts = flag.Int("bursts", 200, "of random input, for each session of TestRandomInput")

// monkey sends bursts of random keys, clicks and resizes, with no background work in between.
func (u *user) monkey(random *rand.Rand, count int) {
	names := keys("enter enter enter enter enter enter esc esc esc u u")
	for _, group := range workbenchKeys() {
		for _, action := range group.actions {
			names = append(names, action.keys...)
		}
	}
	names = slices.DeleteFunc(names, func(key string) bool { return key == interruptKey })
	for range count {
		for range 1 + random.IntN(6) {
			at := tea.Mouse{X: random.IntN(u.size.X), Y: random.IntN(u.size.Y), Button: tea.MouseLeft}
			switch roll := random.IntN(100); {
			case roll < 6:
				u.send(tea.MouseClickMsg(at))
			case roll < 8:
				u.send(tea.MouseMotionMsg(at))
			case roll < 10:
				at.Button = tea.MouseWheelDown
				u.send(tea.MouseWheelMsg(at))
			case roll < 11:
				u.send(tea.WindowSizeMsg{Width: 36 + random.IntN(120), Height: 10 + random.IntN(36)})
			default:
				u.send(keyPress(names[random.IntN(len(names))]))
			}
			u.View() // as after every message; it places the mouse's targets
		}
		u.settle()
		u.checkFrame()
		if len(u.bench.held) > 0 {
			u.Fatalf("keys are held for ever:\n%s", u.text())
		}
	}
	u.press("esc esc esc")
	u.resize(120, 36)
}

func unitsOf(snapshot *session.Snapshot) (units []string) {
	for _, unit := range snapshot.Units() {
		units = append(units, fmt.Sprint(unit.ID, unit.UserLabel, unit.Note, snapshot.Sorting.Spikes(unit.ID)))
	}
	return units
}

func TestRandomInputReopensAndUndoesExactly(t *testing.T) {
	for name, open := range map[string]func(*testing.T) *user{
		"with traces": sorted,
		"without": func(t *testing.T) *user {
			return start(t, Config{Path: newSession(t, simulate.SetConfig{Units: 6, Spikes: 900})})
		},
	} {
		t.Run(name, func(t *testing.T) {
			u := open(t)
			original := unitsOf(u.bench.snapshot)
			u.monkey(rand.New(rand.NewPCG(uint64(*bursts), uint64(len(name)))), *bursts)
			edited, steps := unitsOf(u.bench.snapshot), len(u.bench.snapshot.History())
			u.leave()
			u = start(t, Config{Path: u.bench.dir})
			if steps == 0 || !slices.Equal(unitsOf(u.bench.snapshot), edited) {
				t.Fatalf("after %d edits, the session reopened with other units", steps)
			}
			for range steps {
				u.press("u")
			}
			if !slices.Equal(unitsOf(u.bench.snapshot), original) {
				t.Errorf("undoing %d edits did not restore the units", steps)
			}
		})
	}
}

func TestRandomInputDuringASort(t *testing.T) {
	u, random := start(t, bareBinary(t)), rand.New(rand.NewPCG(uint64(*bursts), 0))
	u.monkey(random, *bursts/10)
	finish := slowJob(t, u.bench.dir)
	u.wait()
	u.monkey(random, *bursts/5)
	u.sees("PROVISIONAL")
	if err := finish(); err != nil {
		t.Fatal(err)
	}
	u.wait()
	u.monkey(random, *bursts/10)
	u.missing("PROVISIONAL")
}
