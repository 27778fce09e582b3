package report

import (
	"fmt"
	"html/template"
	"math"
	"strconv"
	"strings"
)

// svg is a drawing in pixels, with y downward. Classes and tags are this package's own; text is escaped.
type svg struct{ strings.Builder }

func newSVG(width, height float64, label string) *svg {
	s := &svg{}
	fmt.Fprintf(s, `<svg viewBox="0 0 %g %g" role="img" aria-label="%s">`, width, height, template.HTMLEscapeString(label))
	return s
}

func (s *svg) html() template.HTML { return template.HTML(s.String() + "</svg>") }

// text is centred on x unless its class is "start" or "end".
func (s *svg) text(x, y float64, class, text string) {
	fmt.Fprintf(s, `<text x="%.0f" y="%.0f" class="%s">%s</text>`, x, y, class, template.HTMLEscapeString(text))
}

func (s *svg) draw(class string, p *path) {
	if len(p.data) > 0 {
		fmt.Fprintf(s, `<path class="%s" d="%s"/>`, class, p.data)
	}
}

func (s *svg) line(class string, x1, y1, x2, y2 float64) {
	s.draw(class, new(path).to('m', x1, y1).to('l', x2, y2))
}

// path is written in relative steps of tenths of a pixel, which keeps a page of a thousand units small.
type path struct {
	data []byte
	x, y float64 // tenths
}

// to moves ('m') or draws a line ('l').
func (p *path) to(command byte, x, y float64) *path {
	if x, y = math.Round(10*x), math.Round(10*y); math.Abs(x)+math.Abs(y) < 1e6 {
		if len(p.data) == 0 {
			command = 'm'
		}
		p.data = strconv.AppendFloat(append(p.data, command), (x-p.x)/10, 'f', -1, 32)
		p.data = strconv.AppendFloat(append(p.data, ' '), (y-p.y)/10, 'f', -1, 32)
		p.x, p.y = x, y
	}
	return p
}

// dot needs a class with round line caps.
func (p *path) dot(x, y float64) {
	if p.to('m', x, y); len(p.data) > 0 {
		p.data = append(p.data, "h0"...)
	}
}

// scale maps the values [low, high] to the pixels [from, to].
type scale struct{ low, high, from, to float64 }

func (s scale) at(value float64) float64 {
	if s.high == s.low {
		return (s.from + s.to) / 2
	}
	return s.from + (value-s.low)/(s.high-s.low)*(s.to-s.from)
}

// round is the largest of 1, 2 and 5 times a power of ten that is at most value.
func round(value float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(value)))
	for _, step := range []float64{5, 2} {
		if step*power <= value {
			return step * power
		}
	}
	return power
}

// ticks gives round values in the range, about so many or a few more.
func (s scale) ticks(about float64) (values []float64) {
	step := round((s.high - s.low) / about)
	for n := math.Ceil(s.low / step); n*step <= s.high && len(values) < 20; n++ {
		values = append(values, n*step+0) // + 0 turns −0 into 0
	}
	return values
}

// axes draws grid lines with their values, and names both axes.
func (s *svg) axes(x, y scale, xName, yName string, xTicks, yTicks float64) {
	for _, value := range y.ticks(yTicks) {
		s.line("grid", x.from, y.at(value), x.to, y.at(value))
		s.text(x.from-4, y.at(value)+3, "end", brief(value))
	}
	for _, value := range x.ticks(xTicks) {
		if at := x.at(value); at < x.to-5.5*float64(len([]rune(xName)))-10 {
			s.line("axis", at, y.from, at, y.from+3)
			s.text(at, y.from+12, "", brief(value))
		}
	}
	s.line("axis", x.from, y.from, x.to, y.from)
	s.text(x.to, y.from+12, "end", xName)
	s.text(x.from, y.to-5, "start", yName)
}
