// Package look turns a theme into the styles that one terminal can show.
package look

import (
	"image/color"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"winnow/themes"
	"winnow/ui/chart"
)

// Look holds a style for each role. It is never changed once made.
type Look struct {
	Text, Strong, Muted, Border, Accent chart.Style
	Good, MUA, Noise, Warning, Error    chart.Style
	Selection, Band                     chart.Style // to lay over other styles
	page                                chart.Style // zero where the terminal's own colours serve
	ASCII                               bool
	Colored                             bool
	units                               [][]chart.Style // dim, plain and bright for each
}

// marks tell the selected units apart where colour cannot.
var marks = []rune("ox+*#%")

// New picks the theme's palette for a terminal.
func New(theme themes.Theme, profile colorprofile.Profile, darkBackground, ascii bool) *Look {
	faint := chart.Style{Attr: chart.Faint}
	l := &Look{Strong: chart.Style{Attr: chart.Bold}, Muted: faint, Border: faint, Noise: faint, Selection: chart.Style{Attr: chart.Reverse}, ASCII: ascii}
	palette := theme.OnDark
	switch {
	case profile < colorprofile.ANSI:
		palette = nil
	case profile == colorprofile.ANSI:
		palette = theme.Basic
	case !darkBackground:
		palette = theme.OnLight
	}
	if palette == nil {
		l.Accent, l.Warning, l.Error = l.Strong, l.Strong, l.Strong
		l.units = [][]chart.Style{byAttributes(chart.Style{})}
		return l
	}
	ink := func(c themes.Color) chart.Style { return chart.Style{Fg: convert(c, profile)} }
	l.Colored = true
	l.Accent, l.Good, l.MUA = ink(palette.Accent), ink(palette.Good), ink(palette.MUA)
	l.Warning, l.Error = ink(palette.Warning), ink(palette.Error)
	if profile > colorprofile.ANSI {
		l.Muted, l.Border, l.Noise = ink(palette.Muted), ink(palette.Border), ink(palette.Noise)
		l.Selection, l.Band = chart.Style{Bg: convert(palette.Selection, profile)}, chart.Style{Bg: convert(palette.Band, profile)}
		if palette.Painted || palette.Light == darkBackground {
			l.page = chart.Style{Fg: convert(palette.Text, profile), Bg: convert(palette.Background, profile)}
		}
	}
	for _, unit := range palette.Units {
		shades := byAttributes(ink(unit))
		if profile > colorprofile.ANSI {
			paper, pen := 0.0, 255.0
			if palette.Light {
				paper, pen = pen, paper
			}
			shades = []chart.Style{blend(unit, paper, 0.33), ink(unit), blend(unit, pen, 0.3)}
		}
		l.units = append(l.units, shades)
	}
	return l
}

func byAttributes(style chart.Style) []chart.Style {
	return []chart.Style{style.With(chart.Faint), style, style.With(chart.Bold)}
}

func rgba(c themes.Color) color.Color {
	if c.IsRGB {
		return color.RGBA{R: c.RGB[0], G: c.RGB[1], B: c.RGB[2], A: 255}
	}
	return ansi.IndexedColor(c.Index)
}

func convert(c themes.Color, profile colorprofile.Profile) chart.Color {
	if c.IsRGB && profile == colorprofile.TrueColor {
		return chart.RGB(c.RGB[0], c.RGB[1], c.RGB[2])
	}
	return chart.Indexed(uint8(ansi.Convert256(rgba(c))))
}

// blend moves a colour that share of the way to a grey level.
func blend(c themes.Color, grey, share float64) chart.Style {
	r, g, b, _ := rgba(c).RGBA()
	mix := func(level uint32) uint8 { return uint8(float64(level>>8)*(1-share) + grey*share) }
	return chart.Style{Fg: chart.Indexed(uint8(ansi.Convert256(color.RGBA{R: mix(r), G: mix(g), B: mix(b), A: 255})))}
}

// Paint lays the theme's text and background colours under a frame, unless the terminal's own serve.
func (l *Look) Paint(frame chart.Canvas) {
	if l.page != (chart.Style{}) {
		// Not all terminals colour a line's erased end, so no line ends in plain spaces.
		frame.Columns(frame.W-1, 1).Fill('\u2800', l.page)
		frame.Underlay(l.page)
	}
}

// Shade sets an area off from what surrounds it, by a pattern where there are no background colours.
func (l *Look) Shade(c chart.Canvas) {
	if l.Band == (chart.Style{}) {
		c.Fill('░', l.Border)
	} else {
		c.Highlight(l.Band)
	}
}

func (l *Look) shades(place int) []chart.Style { return l.units[place%len(l.units)] }

// Unit is the style of the unit at that place in the selection, in every pane.
func (l *Look) Unit(place int) chart.Style { return l.shades(place)[1] }

// Recolor gives the first unit's points the colour of the unit at another place.
func (l *Look) Recolor(c chart.Canvas, place int) { c.Restyle(l.shades(0), l.shades(place)) }

// Bullet is the sign that stands before that unit's id.
func (l *Look) Bullet(place int) string {
	if l.Colored {
		return "●"
	}
	return string(marks[place%len(marks)])
}

// Curve is the ink of that unit's lines.
func (l *Look) Curve(place int) chart.Ink { return chart.Ink{Shades: l.shades(place)[1:2], Rank: 2} }

// Shadow is the ink of what accompanies that unit's lines, such as their spread.
func (l *Look) Shadow(place int) chart.Ink { return chart.Ink{Shades: l.shades(place)[:1], Rank: 1} }

// Cloud is the ink of that unit's points, shaded by density, when so many units share a chart.
func (l *Look) Cloud(place, units int) chart.Ink {
	ink := chart.Ink{Shades: l.shades(place), Rank: 2}
	if units > 1 { // the dim shades of two units are hard to tell apart
		ink.Shades = []chart.Style{ink.Shades[1], ink.Shades[1], ink.Shades[2]}
	}
	if !l.Colored && units > 1 {
		ink.Mark = marks[place%len(marks)]
	}
	return ink
}

// Backdrop is the ink of units that are not selected.
func (l *Look) Backdrop() chart.Ink { return chart.Ink{Shades: []chart.Style{l.Border}} }

// Label is the style of a label's name.
func (l *Look) Label(label string) chart.Style {
	switch label {
	case "good":
		return l.Good
	case "mua":
		return l.MUA
	case "noise":
		return l.Noise
	}
	return l.Muted
}
