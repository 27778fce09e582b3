// Package chart draws text, boxes and plots on a grid of terminal cells.
//
// Everything is clipped to the canvas that it is drawn on, and control characters in text are
// replaced, so whatever is drawn, the only escape codes in the output are the canvas's own styles.
package chart

import (
	"cmp"
	"image"
	"slices"
	"unicode/utf8"
)

// covered marks the cell under the right half of a wide character.
const covered rune = -1

type cell struct {
	char  rune // 0 is blank
	style Style
}

// Canvas is a rectangle of cells. Copies and parts of a canvas share its cells.
type Canvas struct {
	W, H   int
	cells  []cell
	stride int
	corner image.Point // on the whole canvas
}

// New makes a blank canvas.
func New(w, h int) Canvas {
	w, h = max(w, 0), max(h, 0)
	return Canvas{W: w, H: h, cells: make([]cell, w*h), stride: w}
}

// Bounds is the canvas's rectangle in its own coordinates.
func (c Canvas) Bounds() image.Rectangle { return image.Rect(0, 0, c.W, c.H) }

// Part is the piece of the canvas within area, with coordinates of its own.
func (c Canvas) Part(area image.Rectangle) Canvas {
	area = area.Intersect(c.Bounds())
	if area.Empty() {
		return Canvas{}
	}
	return Canvas{W: area.Dx(), H: area.Dy(), cells: c.cells[area.Min.Y*c.stride+area.Min.X:], stride: c.stride, corner: c.corner.Add(area.Min)}
}

// Place is where a part lies on the whole canvas.
func (c Canvas) Place() image.Rectangle { return c.Bounds().Add(c.corner) }

// Area is the rectangle of w × h cells at (x, y); it is empty if either is negative.
func Area(x, y, w, h int) image.Rectangle {
	return image.Rect(x, y, x+max(w, 0), y+max(h, 0))
}

// Rows is the part from row y on, h rows high.
func (c Canvas) Rows(y, h int) Canvas { return c.Part(Area(0, y, c.W, h)) }

// Columns is the part from column x on, w columns wide.
func (c Canvas) Columns(x, w int) Canvas { return c.Part(Area(x, 0, w, c.H)) }

func (c Canvas) row(y int) []cell { return c.cells[y*c.stride:][:c.W] }

func (c Canvas) holds(x, y int) bool { return x >= 0 && x < c.W && y >= 0 && y < c.H }

// Set puts a printable character of width 1. A style without a background keeps the cell's.
func (c Canvas) Set(x, y int, char rune, style Style) {
	if !c.holds(x, y) {
		return
	}
	target := &c.cells[y*c.stride+x]
	if style.Bg == 0 {
		style.Bg = target.style.Bg
	}
	*target = cell{char, style}
}

// Blank reports whether nothing is drawn on the canvas.
func (c Canvas) Blank() bool {
	for y := range c.H {
		if slices.ContainsFunc(c.row(y), func(c cell) bool { return c.char != 0 }) {
			return false
		}
	}
	return true
}

// Clear blanks the canvas.
func (c Canvas) Clear() {
	for y := range c.H {
		clear(c.row(y))
	}
}

// Highlight lays the style's background and attributes over what is drawn.
func (c Canvas) Highlight(style Style) {
	for y := range c.H {
		row := c.row(y)
		for x := range row {
			row[x].style.Bg = style.Bg
			row[x].style.Attr |= style.Attr
			if style.Attr&Reverse != 0 { // one even bar, not a patchwork of the text's colours
				row[x].style = style
			}
		}
	}
}

// Tint gives what is drawn another style.
func (c Canvas) Tint(style Style) {
	for y := range c.H {
		row := c.row(y)
		for x := range row {
			if row[x].char != 0 {
				row[x].style = style
			}
		}
	}
}

// Restyle replaces each style of from by that at the same place in to.
func (c Canvas) Restyle(from, to []Style) {
	for y := range c.H {
		row := c.row(y)
		for x := range row {
			if at := slices.Index(from, row[x].style); at >= 0 {
				row[x].style = to[at]
			}
		}
	}
}

// Underlay gives the style's colours to the cells that have the terminal's own.
func (c Canvas) Underlay(style Style) {
	for y := range c.H {
		row := c.row(y)
		for x := range row {
			own := &row[x].style
			own.Fg, own.Bg = cmp.Or(own.Fg, style.Fg), cmp.Or(own.Bg, style.Bg)
		}
	}
}

// Fill puts a character in every blank cell.
func (c Canvas) Fill(char rune, style Style) {
	for y := range c.H {
		for x, cell := range c.row(y) {
			if cell.char == 0 {
				c.Set(x, y, char, style)
			}
		}
	}
}

// Paste copies source to the top left corner.
func (c Canvas) Paste(source Canvas) {
	for y := range min(c.H, source.H) {
		copy(c.row(y), source.row(y))
	}
}

// Rule draws a horizontal line along row y.
func (c Canvas) Rule(y int, style Style) {
	for x := range c.W {
		c.Set(x, y, '─', style)
	}
}

// Box draws a border along the edges and returns the inside.
func (c Canvas) Box(style Style) Canvas {
	c.Rule(0, style)
	c.Rule(c.H-1, style)
	for y := range c.H {
		c.Set(0, y, '│', style)
		c.Set(c.W-1, y, '│', style)
	}
	c.Set(0, 0, '╭', style)
	c.Set(c.W-1, 0, '╮', style)
	c.Set(0, c.H-1, '╰', style)
	c.Set(c.W-1, c.H-1, '╯', style)
	return c.Part(Area(1, 1, c.W-2, c.H-2))
}

// Render appends the lines of the canvas with their escape codes, in ASCII alone if asked.
func (c Canvas) Render(out []byte, ascii bool) []byte {
	for y := range c.H {
		if y > 0 {
			out = append(out, '\n')
		}
		out = appendRow(out, c.row(y), ascii)
	}
	return out
}

func appendRow(out []byte, row []cell, ascii bool) []byte {
	var pen Style
	for x := 0; x < len(row); x++ {
		char, style := row[x].char, row[x].style
		switch {
		case char <= 0:
			char = ' '
			if style != pen && bridges(row[x:], pen) {
				style = pen
			}
		case ascii:
			char = toASCII(char)
		case runeWidth(char) == 2 && x+1 < len(row) && row[x+1].char == covered:
			x++
		case runeWidth(char) == 2: // its right half was drawn over
			char = ' '
		}
		if style != pen {
			pen = style
			out = pen.appendSGR(out)
		}
		out = utf8.AppendRune(out, char)
	}
	if pen != (Style{}) {
		out = Style{}.appendSGR(out)
	}
	return out
}

// bridges reports whether the blanks that start row are few, look the same in the pen's style, and are
// followed by that style. Keeping it then saves two escape codes, each longer than the blanks.
func bridges(row []cell, pen Style) bool {
	const widest = 8
	if pen.Attr&(Underline|Reverse) != 0 {
		return false
	}
	for _, next := range row[:min(len(row), widest+1)] {
		if next.char != 0 || next.style.Bg != pen.Bg || next.style.Attr != 0 {
			return next.style == pen
		}
	}
	return false
}
