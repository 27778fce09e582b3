package tui

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"image/color"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"winnow/session"
	"winnow/sorting/simulate"
	"winnow/themes"
	"winnow/ui/chart"
)

var styleCodes = regexp.MustCompile("\x1b\\[[0-9;]*m")

// checkFrame checks that the frame fills the terminal exactly and holds no codes but styles.
func (u *user) checkFrame() {
	u.Helper()
	frame := styleCodes.ReplaceAllString(u.View().Content, "")
	lines := strings.Split(frame, "\n")
	if len(lines) != u.size.Y {
		u.Fatalf("%d lines at %v", len(lines), u.size)
	}
	for _, line := range lines {
		if ansi.StringWidth(line) != u.size.X || strings.ContainsFunc(line, unicode.IsControl) {
			u.Fatalf("at %v, bad line %q", u.size, line)
		}
	}
}

// tour visits every page, tool and overlay.
const tour = "p t d i y l r ? esc : esc / esc g b esc k space left esc T esc c enter esc esc tab tab tab tab z tab tab tab z r"

func TestEverySize(t *testing.T) {
	u := sorted(t)
	for _, size := range [][2]int{{1, 1}, {39, 30}, {40, 12}, {41, 60}, {61, 17}, {80, 24}, {119, 33}, {140, 40}, {200, 50}, {250, 13}} {
		u.resize(size[0], size[1])
		for key := range strings.FieldsSeq(tour) {
			u.press(key)
			u.checkFrame()
		}
	}
	for width := 1; width <= 220; width += 3 {
		u.resize(width, 5+width*7%56)
		u.checkFrame()
	}
}

func TestEightyColumnsShowTheEssentials(t *testing.T) {
	u := curate(t)
	u.resize(80, 24)
	u.sees("Units", "Similar", "Verdict", "Waveforms", "Correlograms", "Amplitude", "µV", "ms", "enter accept", "? help", "q quit")
	u.press("tab tab tab tab")
	u.sees("Features")
}

func TestOddProbesAndTinyUnits(t *testing.T) {
	for name, config := range map[string]simulate.SetConfig{
		"one channel": {Channels: simulate.Linear(1), Units: 2, Spikes: 400},
		"tetrodes":    {Channels: simulate.Tetrodes(2), Units: 4, Spikes: 800},
		"dense":       {Channels: simulate.DenseGrid(64), Units: 3, Spikes: 600},
		"few spikes":  {Channels: simulate.Shanks(2, 8), Units: 4, Spikes: 8, Seconds: 2},
	} {
		t.Run(name, func(t *testing.T) {
			u := start(t, Config{Path: newSession(t, config)})
			u.sees("1 ms")
			for key := range strings.FieldsSeq("w m o f f f f " + tour) {
				u.press(key)
				u.checkFrame()
			}
		})
	}
}

func TestColourDepthsAndASCII(t *testing.T) {
	u := start(t, Config{Path: newSession(t, flawed), ASCII: true})
	for profile, forbidden := range map[colorprofile.Profile]*regexp.Regexp{
		colorprofile.ANSI256: regexp.MustCompile(`[34]8;2;`),
		colorprofile.ANSI:    regexp.MustCompile(`[34]8;`),
		colorprofile.ASCII:   regexp.MustCompile(`\[[0-9;]*\d\d[0-9;]*m`),
	} {
		u.send(tea.ColorProfileMsg{Profile: profile})
		for key := range strings.FieldsSeq(tour) {
			u.press(key)
			frame := u.View().Content
			if code := forbidden.FindString(frame); code != "" || strings.ContainsFunc(frame, func(char rune) bool { return char > '~' }) {
				t.Fatalf("%v, after %s: %q in\n%s", profile, key, code, frame)
			}
		}
	}
}

func TestAThemePaintsOnlyAnUnsuitableBackground(t *testing.T) {
	const white = "48;5;231m"
	theme, _ := themes.Load("light")
	u := start(t, Config{Path: newSession(t, flawed), Theme: theme})
	if !strings.Contains(u.View().Content, white) {
		t.Error("dark ink is drawn on a dark terminal")
	}
	u.checkFrame()
	u.send(tea.BackgroundColorMsg{Color: color.White})
	if strings.Contains(u.View().Content, white) {
		t.Error("a light terminal's own background should show")
	}
}

const hostile = "\x1b]0;owned\a\x1b[2J\u009b31m\r\n"

func TestEscapeCodesStayText(t *testing.T) {
	dir := newSession(t, flawed, session.Given{ID: 0, Note: "imported" + hostile})
	renamed := dir + strings.TrimSpace(hostile)
	if err := os.Rename(dir, renamed); err != nil {
		t.Skip("this file system refuses such names")
	}
	u := start(t, Config{Path: renamed})
	u.command("c 0")
	u.sees("imported")
	u.press("n")
	u.send(tea.PasteMsg{Content: hostile})
	u.checkFrame()
	for key := range strings.FieldsSeq("enter y l") {
		u.press(key)
		u.checkFrame()
	}
	u.leave()
	u = start(t, Config{}) // it is now among the recent sessions
	u.sees("owned")
	u.checkFrame()
}

func TestIdleScreenAsksForNothing(t *testing.T) {
	u := curate(t)
	u.press("down")
	frame := u.View().Content
	u.wait()
	u.wait()
	if len(u.timers) > 0 || u.View().Content != frame {
		t.Errorf("%d timers are still running, or the frame changed", len(u.timers))
	}
}

type panicking struct{ opening }

func (panicking) input(tea.Msg) { panic("on purpose") }

func TestAPanicRestoresTheTerminal(t *testing.T) {
	stderr := os.Stderr
	os.Stderr, _ = os.Open(os.DevNull)
	defer func() { os.Stderr = stderr }()
	a := newApp(t.Context(), Config{})
	typed, keyboard := io.Pipe()
	defer keyboard.Close()
	terminal := &watchedTerminal{text: ansi.SetModeAltScreenSaveCursor, then: func() { go fmt.Fprint(keyboard, "x") }}
	breakOnKey := tea.WithFilter(func(_ tea.Model, msg tea.Msg) tea.Msg {
		if keyOf(msg) != "" {
			a.screen = &panicking{}
		}
		return msg
	})
	_, err := run(t.Context(), a, tea.WithInput(typed), tea.WithOutput(terminal), tea.WithWindowSize(80, 24), breakOnKey)
	if err == nil || errors.Is(err, io.EOF) {
		t.Errorf("got %v", err)
	}
	for _, code := range []string{ansi.ResetModeAltScreenSaveCursor, ansi.ResetModeMouseButtonEvent, ansi.ShowCursor} {
		if !strings.Contains(terminal.written.String(), code) {
			t.Errorf("%q was not sent", code)
		}
	}
}

// watchedTerminal calls then once the text has been written.
type watchedTerminal struct {
	written bytes.Buffer
	text    string
	then    func()
}

func (w *watchedTerminal) Write(data []byte) (int, error) {
	if bytes.Contains(data, []byte(w.text)) {
		w.then()
	}
	return w.written.Write(data)
}

func TestNoKeyIsTakenTwiceInAGroup(t *testing.T) {
	u := curate(t)
	seen := map[string]string{}
	for _, action := range u.bench.keys.offered(u.bench) {
		for _, key := range action.keys {
			if other, taken := seen[key]; taken {
				t.Errorf("%s does both %q and %q", key, other, action.name)
			}
			if seen[key] = action.name; keyPress(key).String() != key {
				t.Errorf("no terminal key is called %q", key)
			}
		}
	}
}

var update = flag.Bool("update", false, "rewrite docs/keys.md")

func TestKeyReferenceIsCurrent(t *testing.T) {
	const path = "../../docs/keys.md"
	var page strings.Builder
	page.WriteString("# Keys\n\n`?` shows these on the screen, and `:` finds any action by name; those without a key are there alone.\n" +
		"[Curation](curation.md) says when to use them. This page is made from the screen's action tables by\n" +
		"`go test ./ui/tui -run KeyReference -update`.\n")
	sections := slices.Concat(workbenchSections(), []section{commandSection(), signSection}, promptKeys.sections(), pickerKeys.sections(), streamKeys.sections(), factsKeys.sections())
	for _, section := range sections {
		fmt.Fprintf(&page, "\n## %s\n\n| Press or type | To |\n|---|---|\n", section.title)
		for _, row := range section.rows {
			if row[0] != "" {
				row[0] = "`" + row[0] + "`"
			}
			fmt.Fprintf(&page, "| %s | %s |\n", strings.ReplaceAll(row[0], "|", `\|`), strings.ReplaceAll(chart.Printable(row[1]), "|", `\|`))
		}
	}
	if *update {
		if err := os.WriteFile(path, []byte(page.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if text, err := os.ReadFile(path); err != nil || strings.ReplaceAll(string(text), "\r\n", "\n") != page.String() {
		t.Errorf("docs/keys.md is out of date (%v): run go test ./ui/tui -run KeyReference -update", err)
	}
}
