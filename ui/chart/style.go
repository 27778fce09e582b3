package chart

import "strconv"

// Color is a terminal colour. The zero value is the terminal's own.
type Color uint32

const (
	indexedFlag Color = 1 << 24
	rgbFlag     Color = 1 << 25
)

// Indexed is a colour of the terminal's palette; the first 16 use the basic escape codes.
func Indexed(index uint8) Color { return indexedFlag | Color(index) }

// RGB is a 24-bit colour.
func RGB(r, g, b uint8) Color { return rgbFlag | Color(r)<<16 | Color(g)<<8 | Color(b) }

// Attr is a set of text attributes.
type Attr uint8

// The attributes.
const (
	Bold Attr = 1 << iota
	Faint
	Underline
	Reverse
)

var attrCodes = [...]string{";1", ";2", ";4", ";7"}

// Style is the look of a cell.
type Style struct {
	Fg, Bg Color
	Attr   Attr
}

// With adds attributes.
func (s Style) With(attr Attr) Style {
	s.Attr |= attr
	return s
}

// appendSGR appends the escape code that sets the style from any state.
func (s Style) appendSGR(out []byte) []byte {
	out = append(out, "\x1b[0"...)
	for bit, code := range attrCodes {
		if s.Attr&(1<<bit) != 0 {
			out = append(out, code...)
		}
	}
	out = s.Fg.appendSGR(out, 30)
	out = s.Bg.appendSGR(out, 40)
	return append(out, 'm')
}

// appendSGR appends the colour's parameters; base is 30 for text and 40 for background.
func (c Color) appendSGR(out []byte, base int) []byte {
	var parameters []int
	switch low := int(c & 0xff); {
	case c == 0:
	case c&rgbFlag != 0:
		parameters = []int{base + 8, 2, int(c >> 16 & 0xff), int(c >> 8 & 0xff), low}
	case low < 8:
		parameters = []int{base + low}
	case low < 16:
		parameters = []int{base + 60 + low - 8}
	default:
		parameters = []int{base + 8, 5, low}
	}
	for _, parameter := range parameters {
		out = strconv.AppendInt(append(out, ';'), int64(parameter), 10)
	}
	return out
}
