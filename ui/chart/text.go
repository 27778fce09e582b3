package chart

import (
	"math"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"
	"golang.org/x/text/unicode/norm"
)

// widths ignores the locale, as the terminal renderer does.
var widths = runewidth.Condition{StrictEmojiNeutral: true}

func runeWidth(char rune) int {
	if char < 0x300 || char >= '─' && char <= '▟' || isBraille(char) {
		return 1
	}
	return widths.RuneWidth(char)
}

// Printable makes text safe for a terminal: white space becomes a space, other control characters
// and invalid bytes become U+FFFD, and what has no width of its own is dropped.
func Printable(text string) string {
	return strings.Map(func(char rune) rune {
		switch {
		case char >= ' ' && char <= '~':
			return char
		case unicode.IsSpace(char):
			return ' '
		case unicode.IsControl(char):
			return unicode.ReplacementChar
		case unicode.In(char, unicode.Cf, unicode.M) || runeWidth(char) == 0:
			return -1
		}
		return char
	}, norm.NFC.String(text))
}

// Width is the number of cells that text takes.
func Width(text string) int {
	width := 0
	for _, char := range Printable(text) {
		width += runeWidth(char)
	}
	return width
}

// Text draws text from (x, y) on and returns the column after it. Text that overruns the canvas
// ends in an ellipsis.
func (c Canvas) Text(x, y int, text string, style Style) int {
	for _, char := range Printable(text) {
		width := runeWidth(char)
		if x+width > c.W {
			if char == ' ' {
				x++
				continue
			}
			c.Set(c.W-1, y, '…', style)
			return max(x, c.W)
		}
		c.Set(x, y, char, style)
		if width == 2 {
			c.Set(x+1, y, covered, style)
		}
		x += width
	}
	return x
}

// TextRight draws text so that it ends before column end, and returns its first column.
func (c Canvas) TextRight(end, y int, text string, style Style) int {
	x := max(end-Width(text), 0)
	c.Text(x, y, text, style)
	return x
}

// Span is a run of text in one style.
type Span struct {
	Text  string
	Style Style
}

// Line is styled text on one row.
type Line []Span

// Width is the number of cells that the line takes.
func (l Line) Width() int {
	width := 0
	for _, span := range l {
		width += Width(span.Text)
	}
	return width
}

// Line draws a line from (x, y) on and returns the column after it.
func (c Canvas) Line(x, y int, line Line) int {
	for _, span := range line {
		x = c.Text(x, y, span.Text, span.Style)
	}
	return x
}

// Wrap breaks the line into lines of at most width cells, between words where it can. If that takes
// more than most lines, the last holds all the rest.
func (l Line) Wrap(width, most int) []Line {
	var lines []Line
	var line Line
	used := 0
	add := func(text string, style Style) {
		if cells := Width(strings.TrimRight(text, " ")); used > 0 && cells > 0 && used+cells > width && len(lines) < most-1 {
			lines, line, used = append(lines, line), nil, 0
		}
		line, used = append(line, Span{text, style}), used+Width(text)
	}
	for _, span := range l {
		for word := range strings.SplitAfterSeq(Printable(span.Text), " ") {
			if Width(word) <= width {
				add(word, span.Style)
				continue
			}
			for _, char := range word {
				add(string(char), span.Style)
			}
		}
	}
	if used > 0 {
		lines = append(lines, line)
	}
	return lines
}

// Wrap breaks plain text as Line.Wrap does.
func Wrap(text string, width int) []string {
	var lines []string
	for _, line := range (Line{{Text: text}}).Wrap(width, math.MaxInt) {
		var joined strings.Builder
		for _, span := range line {
			joined.WriteString(span.Text)
		}
		lines = append(lines, strings.TrimRight(joined.String(), " "))
	}
	return lines
}

// Paragraph draws wrapped text from row y on and returns the row after it.
func (c Canvas) Paragraph(y int, text string, style Style) int {
	for _, line := range Wrap(text, c.W) {
		c.Text(0, y, line, style)
		y++
	}
	return y
}

// Centered draws wrapped text in the middle of the canvas.
func (c Canvas) Centered(text string, style Style) {
	lines := Wrap(text, c.W)
	for i, line := range lines {
		c.Text((c.W-Width(line))/2, max(c.H-len(lines), 0)/2+i, line, style)
	}
}
