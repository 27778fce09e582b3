package tui

import (
	"cmp"
	"image"
	"slices"
	"strings"

	"winnow/ui/chart"
)

// interruptKey works on every screen, ahead of all actions.
const interruptKey = "ctrl+c"

// action is something that the user can do on a screen S. Key handling, the footer, help, the command
// palette and docs/keys.md are all made from these.
type action[S any] struct {
	name string
	keys []string // none: the palette alone has it
	// label stands for the keys where listing them would be long.
	label string
	// footer is the action's word in the footer; most have none.
	footer string
	minor  bool // the footer word is among the first to give way
	// unavailable, if set, says why the action cannot be done now, or "".
	unavailable func(S) string
	// Exactly one of run and byKey is set; byKey serves keys that differ in direction or amount.
	run   func(S)
	byKey func(s S, key string)
}

// group is a set of actions that are active together. Earlier groups take a key first.
type group[S any] struct {
	title   string
	active  func(S) bool // nil: always
	actions []action[S]
}

type keymap[S any] []group[S]

// offered lists the actions of the groups that are active.
func (m keymap[S]) offered(s S) []action[S] {
	var actions []action[S]
	for _, group := range m {
		if group.active == nil || group.active(s) {
			actions = append(actions, group.actions...)
		}
	}
	return actions
}

// press does the action of that key, and reports whether there is one and why it could not be done.
func (m keymap[S]) press(s S, key string) (bound bool, refusal string) {
	for _, action := range m.offered(s) {
		if slices.Contains(action.keys, key) {
			return true, action.do(s, key)
		}
	}
	return false, ""
}

func (a action[S]) refusal(s S) string {
	if a.unavailable == nil {
		return ""
	}
	return a.unavailable(s)
}

func (a action[S]) do(s S, key string) (refusal string) {
	switch refusal = a.refusal(s); {
	case refusal != "":
	case a.run != nil:
		a.run(s)
	default:
		a.byKey(s, key)
	}
	return refusal
}

var keySigns = strings.NewReplacer("pgup", "pgup", "pgdown", "pgdn", "up", "↑", "down", "↓", "left", "←", "right", "→")

// keyList writes the action's keys.
func (a action[S]) keyList() string {
	return cmp.Or(a.label, keySigns.Replace(strings.Join(a.keys, " ")))
}

// briefKeys writes the action's keys without their alternatives.
func (a action[S]) briefKeys() string {
	if a.label != "" {
		return a.label
	}
	if a.byKey != nil {
		return keySigns.Replace(a.keys[0] + a.keys[1])
	}
	return keySigns.Replace(a.keys[0])
}

// direction is -1 for the keys that go back, up or down in amount, and otherwise 1.
func direction(key string) int {
	key = strings.TrimPrefix(key, "shift+")
	if slices.Contains([]string{"up", "left", "pgup", "home", "-", "<", "[", "{", ",", "K", "v"}, key) {
		return -1
	}
	return 1
}

// drawFooter offers the actions that have a footer word and would now work. Where they do not all
// fit, the minor ones give way and then the last ones, except for the ways out.
func drawFooter[S any](a *app, c chart.Canvas, m keymap[S], s S) {
	var actions []action[S]
	var taken []string
	for _, action := range m.offered(s) {
		if action.footer != "" && !slices.Contains(taken, action.keys[0]) && action.refusal(s) == "" {
			actions = append(actions, action)
		}
		taken = append(taken, action.keys...)
	}
	width := func() (total int) {
		for _, action := range actions {
			total += chart.Width(action.briefKeys()+action.footer) + 3
		}
		return total - 1
	}
	for _, onlyMinor := range []bool{true, false} {
		for i := len(actions) - 1; i >= 0 && width() > c.W; i-- {
			isWayOut := slices.ContainsFunc(actions[i].keys, func(key string) bool { return key == "?" || key == "q" || key == "esc" })
			if !isWayOut && (actions[i].minor || !onlyMinor) {
				actions = slices.Delete(actions, i, i+1)
			}
		}
	}
	x := 1
	for _, action := range actions {
		end := c.Line(x, 0, chart.Line{{Text: action.briefKeys(), Style: a.look.Accent}, {Text: " " + action.footer, Style: a.look.Muted}})
		if action.run != nil {
			a.on(c.Columns(x, end-x), click, func(image.Point) { action.do(s, "") })
		}
		x = end + 2
	}
}

// section is a group as help and the key reference show it.
type section struct {
	title string
	rows  [][2]string // keys, name
}

func (m keymap[S]) sections() []section {
	var sections []section
	for _, group := range m {
		at := slices.IndexFunc(sections, func(s section) bool { return s.title == group.title })
		if at < 0 {
			at, sections = len(sections), append(sections, section{title: group.title})
		}
		for _, action := range group.actions {
			sections[at].rows = append(sections[at].rows, [2]string{action.keyList(), action.name})
		}
	}
	return sections
}
