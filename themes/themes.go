// Package themes holds the screen's palettes and reads the user's own.
package themes

// Color is an entry of the terminal's 256-colour palette, or a 24-bit colour.
type Color struct {
	Index uint8
	RGB   [3]uint8
	IsRGB bool
}

// Palette gives each role its colour.
type Palette struct {
	Light bool `toml:"-"` // meant for a light background
	// Text and Background replace the terminal's own if those are of the other kind, or if Painted.
	Text       Color `toml:"text"`
	Background Color `toml:"background"`
	Painted    bool  `toml:"-"`

	Muted     Color   `toml:"muted"`     // labels and secondary text
	Border    Color   `toml:"border"`    // borders, axes and other units' spikes
	Accent    Color   `toml:"accent"`    // keys and the focused pane
	Selection Color   `toml:"selection"` // background of the cursor's row
	Band      Color   `toml:"band"`      // background of the refractory window
	Good      Color   `toml:"good"`
	MUA       Color   `toml:"mua"`
	Noise     Color   `toml:"noise"`
	Warning   Color   `toml:"warning"`
	Error     Color   `toml:"error"`
	Units     []Color `toml:"units"` // the selected units, in order
}

// Theme is a palette for each kind of terminal. The zero value has no colours.
type Theme struct {
	Name string
	// OnDark and OnLight are chosen between by the terminal's background.
	OnDark, OnLight *Palette
	// Basic serves terminals of 16 colours. It has no greys, which some of those hide: faint text stands in.
	Basic *Palette
}

// Names lists the built-in themes.
var Names = []string{"auto", "dark", "light", "colorblind", "none"}

// The built-in palettes keep to the 256 colours that nearly every terminal has: they look the same
// everywhere, and their escape codes are short.
var (
	dark = Palette{
		Text: at(253), Background: at(234),
		Muted: at(246), Border: at(240), Accent: at(116), Selection: at(237), Band: at(236),
		Good: at(114), MUA: at(179), Noise: at(244), Warning: at(214), Error: at(203),
		Units: all(75, 209, 185, 78, 177, 44, 211, 147),
	}
	light = Palette{
		Light: true, Text: at(235), Background: at(231),
		Muted: at(242), Border: at(249), Accent: at(30), Selection: at(253), Band: at(254),
		Good: at(28), MUA: at(130), Noise: at(244), Warning: at(166), Error: at(160),
		Units: all(26, 166, 100, 29, 127, 31, 161, 61),
	}
	// After Okabe and Ito: no two roles differ by red against green alone.
	colorblindDark = Palette{
		Text: at(253), Background: at(234),
		Muted: at(246), Border: at(240), Accent: at(153), Selection: at(237), Band: at(236),
		Good: at(74), MUA: at(178), Noise: at(244), Warning: at(227), Error: at(166),
		Units: all(74, 214, 255, 175, 36, 227, 166, 26),
	}
	colorblindLight = Palette{
		Light: true, Text: at(235), Background: at(231),
		Muted: at(242), Border: at(249), Accent: at(24), Selection: at(253), Band: at(254),
		Good: at(25), MUA: at(136), Noise: at(244), Warning: at(130), Error: at(166),
		Units: all(25, 172, 232, 175, 36, 74, 166, 142),
	}
	basic = Palette{
		Accent: at(6), Good: at(2), MUA: at(3), Warning: at(3), Error: at(1),
		Units: all(12, 9, 3, 2, 5, 6),
	}
	colorblindBasic = Palette{
		Accent: at(6), Good: at(12), MUA: at(3), Warning: at(3), Error: at(5),
		Units: all(12, 3, 5, 6),
	}
)

var builtIn = map[string]Theme{
	"auto":       {"auto", &dark, &light, &basic},
	"dark":       {"dark", &dark, &dark, &basic},
	"light":      {"light", &light, &light, &basic},
	"colorblind": {"colorblind", &colorblindDark, &colorblindLight, &colorblindBasic},
	"none":       {Name: "none"},
}

func at(index uint8) Color { return Color{Index: index} }

func all(indexes ...uint8) []Color {
	colors := make([]Color, len(indexes))
	for i, index := range indexes {
		colors[i] = at(index)
	}
	return colors
}
