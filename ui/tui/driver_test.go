package tui

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"winnow/session"
	"winnow/sorting/simulate"
	"winnow/themes"
)

func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "winnow-home")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	for _, name := range []string{"HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "LocalAppData", "AppData"} {
		_ = os.Setenv(name, home)
	}
	m.Run()
}

// user drives the screen without a terminal. Commands run one at a time, in order, and time passes
// only when wait is called.
type user struct {
	testing.TB
	*app
	pending []tea.Cmd
	timers  []delayed
	left    bool
	closed  bool
}

func start(tb testing.TB, cfg Config) *user {
	tb.Helper()
	if cfg.Theme.Name == "" {
		cfg.Theme, _ = themes.Load("")
	}
	if cfg.StartSort == nil {
		cfg.StartSort = func(string) error { return nil }
	}
	u := &user{TB: tb, app: newApp(tb.Context(), cfg)}
	tb.Cleanup(func() { u.leave() })
	u.pending = append(u.pending, u.Init())
	u.send(tea.ColorProfileMsg{Profile: colorprofile.ANSI256})
	u.resize(120, 36)
	return u
}

func (u *user) send(msg tea.Msg) {
	_, command := u.Update(msg)
	u.pending = append(u.pending, command)
}

// settle runs commands until there are none.
func (u *user) settle() {
	for count := 0; len(u.pending) > 0; count++ {
		if count > 5000 {
			u.Fatalf("the background work never ends:\n%s", u.text())
		}
		command := u.pending[0]
		if u.pending = u.pending[1:]; command == nil {
			continue
		}
		switch msg := command().(type) {
		case tea.BatchMsg:
			u.pending = append(u.pending, msg...)
		case delayed:
			u.timers = append(u.timers, msg)
		case tea.QuitMsg:
			u.left = true
		case apply:
			u.send(msg)
		}
	}
}

// wait lets every timer fire once.
func (u *user) wait() {
	timers := u.timers
	u.timers = nil
	for _, timer := range timers {
		u.send(timer.then)
	}
	u.settle()
}

func (u *user) resize(width, height int) {
	u.send(tea.WindowSizeMsg{Width: width, Height: height})
	u.settle()
}

var keyCodes = map[string]rune{
	"up": tea.KeyUp, "down": tea.KeyDown, "left": tea.KeyLeft, "right": tea.KeyRight, "pgup": tea.KeyPgUp, "pgdown": tea.KeyPgDown,
	"home": tea.KeyHome, "end": tea.KeyEnd, "enter": tea.KeyEnter, "esc": tea.KeyEscape, "tab": tea.KeyTab, "space": tea.KeySpace,
	"backspace": tea.KeyBackspace,
}

func keyPress(name string) tea.KeyPressMsg {
	var key tea.KeyPressMsg
	for prefix, mod := range map[string]tea.KeyMod{"ctrl+": tea.ModCtrl, "alt+": tea.ModAlt, "shift+": tea.ModShift} {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			name, key.Mod = rest, mod
		}
	}
	if key.Code = keyCodes[name]; key.Code == 0 {
		if key.Code = []rune(name)[0]; key.Mod == 0 {
			key.Text = name
		}
	}
	return key
}

// press presses keys slowly: each after the screen has settled.
func (u *user) press(keys string) {
	for name := range strings.FieldsSeq(keys) {
		u.hurry(name)
	}
}

// hurry presses keys before any background work has run.
func (u *user) hurry(keys string) {
	for name := range strings.FieldsSeq(keys) {
		u.send(keyPress(name))
	}
	u.settle()
}

func (u *user) write(text string) {
	for _, char := range text {
		u.send(tea.KeyPressMsg{Code: char, Text: string(char)})
	}
	u.settle()
}

func (u *user) command(text string) {
	u.press(":")
	u.write(text)
	u.press("enter")
}

func (u *user) text() string { return ansi.Strip(u.View().Content) }

// sees checks for texts, which may have been wrapped only if they are short.
func (u *user) sees(texts ...string) {
	u.Helper()
	screen := u.text()
	for _, text := range texts {
		if !strings.Contains(screen, text) {
			u.Fatalf("%q is not on the screen:\n%s", text, screen)
		}
	}
}

func (u *user) missing(text string) {
	u.Helper()
	if screen := u.text(); strings.Contains(screen, text) {
		u.Fatalf("%q is on the screen:\n%s", text, screen)
	}
}

// clickOn clicks the first place that shows the text.
func (u *user) clickOn(text string, button tea.MouseButton) {
	u.Helper()
	u.sees(text)
	for y, line := range strings.Split(u.text(), "\n") {
		if before, _, found := strings.Cut(line, text); found {
			u.send(tea.MouseClickMsg{X: ansi.StringWidth(before), Y: y, Button: button})
			break
		}
	}
	u.settle()
}

func (u *user) leave() Outcome {
	if !u.closed {
		u.closed = true
		if err := u.close(); err != nil {
			u.Error(err)
		}
	}
	return u.outcome
}

func (u *user) unitCount() int { return len(u.bench.snapshot.Units()) }

// flawed is a small sorting with one wrong merge and one wrong split.
var flawed = simulate.SetConfig{Seed: 3, Units: 10, Spikes: 9000, Seconds: 120, Merged: 1, Split: 1}

func newSession(tb testing.TB, config simulate.SetConfig, given ...session.Given) string {
	tb.Helper()
	dir := filepath.Join(tb.TempDir(), "probe.winnow")
	s, err := session.FromSet(tb.Context(), dir, simulate.Set(config), given...)
	if err == nil {
		err = s.Close()
	}
	if err != nil {
		tb.Fatal(err)
	}
	return dir
}

func curate(tb testing.TB) *user {
	tb.Helper()
	return start(tb, Config{Path: newSession(tb, flawed)})
}
