package chart

import (
	"image"
	"math"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"
)

var (
	styleCodes = regexp.MustCompile("\x1b\\[[0-9;]*m")
	red, blue  = Style{Fg: Indexed(1)}, Style{Fg: Indexed(4)}
)

func plain(c Canvas) string { return styleCodes.ReplaceAllString(string(c.Render(nil, false)), "") }

func expect(t *testing.T, c Canvas, lines ...string) {
	t.Helper()
	if got, want := plain(c), strings.Join(lines, "\n"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestAnyTextStaysTextAndInside(t *testing.T) {
	pieces := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"\x1b[2J", "\x1b]0;x\a", "\x9b", "\u009b", "\u202e", "\r\n", "細胞", "e\u0301"}))
	rapid.Check(t, func(t *rapid.T) {
		c := New(rapid.IntRange(1, 20).Draw(t, "width"), 1)
		for range 3 {
			c.Text(rapid.IntRange(-3, 22).Draw(t, "x"), 0, strings.Join(rapid.SliceOfN(pieces, 0, 4).Draw(t, "text"), ""), Style{})
		}
		for _, ascii := range []bool{false, true} {
			width := 0
			for _, char := range string(c.Render(nil, ascii)) {
				if unicode.In(char, unicode.Cc, unicode.Cf) || ascii && char > '~' {
					t.Fatalf("%q in the output", char)
				}
				width += runeWidth(char)
			}
			if width != c.W {
				t.Fatalf("%q is %d wide, not %d", string(c.Render(nil, ascii)), width, c.W)
			}
		}
	})
}

func TestLongTextEndsInAnEllipsis(t *testing.T) {
	c := New(6, 2)
	c.Text(0, 0, "amplitude", Style{})
	c.Text(0, 1, "cafe\u0301     ", Style{})
	expect(t, c, "ampli…", "café  ")
}

func TestWrapKeepsEveryCharacterWithinTheWidth(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, width := rapid.StringMatching("[a-c細 ]{0,40}").Draw(t, "text"), rapid.IntRange(2, 12).Draw(t, "width")
		lines := Wrap(text, width)
		for _, line := range lines {
			if Width(line) > width {
				t.Fatalf("%q is too wide", line)
			}
		}
		if strings.ReplaceAll(strings.Join(lines, ""), " ", "") != strings.ReplaceAll(text, " ", "") {
			t.Fatalf("%q became %q", text, lines)
		}
	})
}

func TestStyleCodes(t *testing.T) {
	for want, style := range map[string]Style{
		"\x1b[0;31m": red, "\x1b[0;1;104m": {Bg: Indexed(12), Attr: Bold},
		"\x1b[0;38;5;75;48;2;1;2;3m": {Fg: Indexed(75), Bg: RGB(1, 2, 3)},
	} {
		if got := string(style.appendSGR(nil)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestShortGapsKeepTheStyleOnlyWhereItCannotBeSeen(t *testing.T) {
	for style, codes := range map[Style]int{red: 2, red.With(Underline): 4, {Bg: Indexed(4)}: 4} {
		c := New(4, 1)
		c.Set(0, 0, 'a', style)
		c.Set(3, 0, 'b', style)
		if got := string(c.Render(nil, false)); len(styleCodes.FindAllString(got, -1)) != codes {
			t.Errorf("got %q", got)
		}
	}
}

func TestLevelShowsInTheGapsOfBars(t *testing.T) {
	c := New(3, 2)
	c.Bars([]float64{8, 0, 8}, 8, Style{})
	c.Level(6, 8, Style{})
	expect(t, c, "█⠄█", "█ █")
}

func TestBarsTellNearlyEmptyFromEmpty(t *testing.T) {
	c := New(4, 2)
	c.Bars([]float64{0, 0.001, 12, 16}, 16, Style{})
	expect(t, c, "  ▄█", " ▁██")
}

func TestAxesPutValuesAtTheirLabels(t *testing.T) {
	c := New(27, 5)
	plot := c.Axes(Axis{0, 10, "s"}, Axis{0, 100, "µV"}, Style{}, Style{})
	dots := plot.Dots()
	series := dots.Series(Ink{Shades: []Style{{}}})
	series.Add(plot.Dot(0, 0))
	series.Add(plot.Dot(5, 50))
	series.Add(plot.Dot(10, 100))
	series.Add(plot.Dot(math.NaN(), math.Inf(1)))
	dots.Draw()
	expect(t, c,
		"   µV│                    ⠈",
		"     │          ⡀          ",
		"   50┤                     ",
		"    0┤⡀                    ",
		"     └0─────────5─────────s")
}

func TestCellsAndValuesAreInverse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		low, span := rapid.Float64Range(-1e6, 1e6).Draw(t, "low"), rapid.Float64Range(0, 1e6).Draw(t, "span")
		axis := Axis{Min: low, Max: low + span}
		plot := New(40, 12).Axes(axis, axis, Style{}, Style{})
		cell := image.Pt(rapid.IntRange(0, plot.W-1).Draw(t, "x"), rapid.IntRange(0, plot.H-1).Draw(t, "y"))
		if got := plot.Cell(plot.Values(cell)); got != cell {
			t.Fatalf("%v came back as %v", cell, got)
		}
	})
}

func TestCurveKeepsANarrowPeak(t *testing.T) {
	values := make([]float32, 1000)
	values[501] = -7
	c := New(4, 2)
	dots := c.Dots()
	dots.Series(Ink{Shades: []Style{{}}}).Curve(values, 0, dots.W, 0, 1)
	dots.Draw()
	expect(t, c, "⠉⠉⡏⠉", "  ⡇ ")
}

func TestSharedCells(t *testing.T) {
	owners := func(rank int) (colors []Style) {
		c := New(12, 1)
		dots := c.Dots()
		dots.Series(Ink{Shades: []Style{red}, Rank: rank}).Line(image.Pt(0, 1), image.Pt(23, 1))
		dots.Series(Ink{Shades: []Style{blue}}).Line(image.Pt(0, 1), image.Pt(23, 1))
		dots.Draw()
		for _, cell := range c.cells {
			colors = append(colors, cell.style)
		}
		return colors
	}
	if got := owners(0); got[0] != red || got[5] != blue || got[10] != red {
		t.Errorf("equal curves should alternate: %v", got)
	}
	if got := owners(1); got[0] != red || got[5] != red {
		t.Errorf("the higher rank should own every cell: %v", got)
	}
}

func TestDenseCellsTakeTheLastShade(t *testing.T) {
	c := New(6, 1)
	dots := c.Dots()
	series := dots.Series(Ink{Shades: []Style{red, blue}})
	series.Add(image.Pt(0, 0))
	for range 50 {
		series.Add(image.Pt(10, 0))
	}
	dots.Draw()
	if c.cells[0].style != red || c.cells[5].style != blue {
		t.Errorf("got %v", c.cells)
	}
}
