package tui

import (
	"fmt"
	"image"
	"math"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"winnow/ui/chart"
)

// list is a cursor in rows that scroll.
type list struct {
	cursor, top int
	height      int // when last drawn
}

// listKeys move in any list.
var listKeys = []string{"up", "down", "pgup", "pgdown", "home", "end"}

// stride is how many rows a key of listKeys moves.
func (l *list) stride(key string, rows int) int {
	switch key {
	case "pgup", "pgdown":
		return direction(key) * max(l.height-1, 1)
	case "home", "end":
		return direction(key) * rows
	}
	return direction(key)
}

func (l *list) move(by, rows int) { l.cursor = max(min(l.cursor+by, rows-1), 0) }

// draw scrolls so that the cursor is in view, and draws each visible row on a canvas of its own.
func (l *list) draw(a *app, c chart.Canvas, rows int, row func(c chart.Canvas, i int), choose func(i int)) {
	if ahead := min(2, (c.H-1)/2); l.cursor < l.top+ahead || l.cursor >= l.top+c.H-ahead {
		l.top = l.cursor - c.H/2 // in one jump: scrolling redraws every row, which a slow link feels
	}
	l.height, l.top = c.H, max(min(l.top, rows-c.H), 0)
	for i := l.top; i < min(l.top+c.H, rows); i++ {
		line := c.Rows(i-l.top, 1)
		row(line, i)
		if i == l.cursor {
			line.Highlight(a.look.Selection)
		}
		a.on(line, click, func(image.Point) { choose(i) })
	}
}

// field is one line of editable text.
type field struct{ editor textinput.Model }

func newField(text string) *field {
	editor := textinput.New()
	editor.SetVirtualCursor(false)
	editor.KeyMap.Paste.SetEnabled(false) // it would read the server's clipboard; the terminal's paste works
	editor.Focus()
	editor.SetValue(text)
	return &field{editor}
}

func (f *field) input(msg tea.Msg) { f.editor, _ = f.editor.Update(msg) }

func (f *field) text() string { return strings.TrimSpace(f.editor.Value()) }

func (f *field) set(text string) {
	f.editor.SetValue(text)
	f.editor.CursorEnd()
}

// draw shows the text around the cursor.
func (f *field) draw(c chart.Canvas, focused bool) {
	text := []rune(f.editor.Value())
	first, cursor := max(f.editor.Position()-c.W, 0), f.editor.Position()
	for first < cursor && chart.Width(string(text[first:cursor])) >= c.W-1 {
		first++
	}
	c.Text(0, 0, string(text[first:]), chart.Style{})
	if focused {
		c.Columns(chart.Width(string(text[first:cursor])), 1).Highlight(chart.Style{Attr: chart.Reverse})
	}
}

// keyOf names the key of a message, or gives "" for pasted text.
func keyOf(msg tea.Msg) string {
	if key, ok := msg.(tea.KeyPressMsg); ok {
		return key.String()
	}
	return ""
}

// drawTitle starts a screen's first row and returns the column after it.
func (a *app) drawTitle(c chart.Canvas, title string) int {
	return c.Line(1, 0, chart.Line{{Text: "winnow  ", Style: a.look.Accent.With(chart.Bold)}, {Text: title, Style: a.look.Strong}})
}

// clock writes a duration as 1:05 or 2:01:05.
func clock(d time.Duration) string {
	seconds := int(d.Round(time.Second).Seconds())
	if seconds >= 3600 {
		return fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	}
	return fmt.Sprintf("%d:%02d", seconds/60, seconds%60)
}

// wrapped breaks text into lines of one style, each after the indent.
func wrapped(text string, width, indent int, style chart.Style) []chart.Line {
	var lines []chart.Line
	for _, line := range chart.Wrap(text, width-indent) {
		lines = append(lines, chart.Line{{Text: strings.Repeat(" ", indent) + line, Style: style}})
	}
	return lines
}

// hanging wraps a line to the right of its head.
func hanging(head chart.Span, line chart.Line, width int) []chart.Line {
	indent := chart.Width(head.Text)
	lines := line.Wrap(width-indent, math.MaxInt)
	for i, part := range lines {
		lines[i] = append(chart.Line{head}, part...)
		head.Text = strings.Repeat(" ", indent)
	}
	return lines
}

var plainWord = regexp.MustCompile(`^[\pL\pN_./:+,@][\pL\pN_./:+,@=-]*$`)

// shellWord quotes a path, if it needs it, so that a command which holds it can be pasted.
func shellWord(path string) string {
	if path = filepath.ToSlash(path); plainWord.MatchString(path) {
		return path
	}
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}
