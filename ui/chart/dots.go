package chart

import (
	"image"
	"math"
	"slices"
)

// A cell holds 2 × 4 braille dots.
const (
	DotsAcross = 2
	DotsDown   = 4
)

const brailleBase = 0x2800

var dotBits = [DotsDown][DotsAcross]uint8{{0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}}

func isBraille(char rune) bool { return char >= brailleBase && char <= brailleBase+0xff }

// Ink is the look of one series of dots.
type Ink struct {
	// Shades go from sparse to dense cells. One shade draws evenly.
	Shades []Style
	// Mark, if set, stands for the dots of a cell, so that series differ without colour.
	Mark rune
	// Rank orders series: a cell shows only those of the highest rank in it.
	Rank int
}

// Dots collects series of dots for a canvas.
//
// A cell has one colour. Where series of one rank share a cell, their dots are joined, and the colour
// goes to the series with much the larger share of its own points there. Otherwise they take turns in
// short runs, so that equal curves all stay visible at the cost of few escape codes.
type Dots struct {
	W, H   int // in dots
	canvas Canvas
	series []*Series
}

// Series is a set of dots in one ink.
type Series struct {
	ink    Ink
	w, h   int
	dots   []uint8 // per cell
	counts []int32 // points per cell
	total  int32
	// density is per cell, as a share of the highest; nil if the series is drawn evenly.
	density []float32
}

// Dots starts a drawing of dots on the canvas; Draw finishes it.
func (c Canvas) Dots() *Dots {
	return &Dots{W: c.W * DotsAcross, H: c.H * DotsDown, canvas: c}
}

// Series adds an empty series.
func (d *Dots) Series(ink Ink) *Series {
	cells := d.canvas.W * d.canvas.H
	series := &Series{ink: ink, w: d.W, h: d.H, dots: make([]uint8, cells), counts: make([]int32, cells)}
	d.series = append(d.series, series)
	return series
}

// Add adds a point; (0, 0) is the top left dot.
func (s *Series) Add(p image.Point) {
	if p.X < 0 || p.X >= s.w || p.Y < 0 || p.Y >= s.h {
		return
	}
	i := p.Y/DotsDown*(s.w/DotsAcross) + p.X/DotsAcross
	s.dots[i] |= dotBits[p.Y%DotsDown][p.X%DotsAcross]
	s.counts[i]++
	s.total++
}

// Line adds the points from a to b.
func (s *Series) Line(a, b image.Point) {
	if max(a.X, b.X) < 0 || min(a.X, b.X) >= s.w || max(a.Y, b.Y) < 0 || min(a.Y, b.Y) >= s.h {
		return
	}
	d := b.Sub(a)
	steps := max(d.X, -d.X, d.Y, -d.Y, 1)
	for i := range steps + 1 {
		s.Add(image.Pt(a.X+roundedRatio(d.X*i, steps), a.Y+roundedRatio(d.Y*i, steps)))
	}
}

func roundedRatio(numerator, denominator int) int {
	if numerator < 0 {
		return -roundedRatio(-numerator, denominator)
	}
	return (2*numerator + denominator) / (2 * denominator)
}

// Curve joins evenly spaced values across the dot columns [left, left+width). A value v lies at row
// zero − v × scale. Where several values share a column, the column spans them all, so no peak is lost.
func (s *Series) Curve(values []float32, left, width int, zero, scale float64) {
	if len(values) < 2 || width < 2 {
		return
	}
	var last image.Point
	for i, value := range values {
		p := image.Pt(left+roundedRatio(i*(width-1), len(values)-1), toDot(zero-float64(value)*scale+0.5))
		if i > 0 && p != last {
			s.Line(last, p)
		}
		last = p
	}
}

// toDot rounds down, and keeps wild values and NaN a bounded way off any canvas.
func toDot(place float64) int {
	const far = 1 << 12
	if !(place > -far) {
		return -far
	}
	return int(math.Floor(min(place, far)))
}

// Draw puts the dots on the canvas.
func (d *Dots) Draw() {
	const run = 5
	for _, series := range d.series {
		series.gauge()
	}
	for y := range d.canvas.H {
		for x := range d.canvas.W {
			i := y*d.canvas.W + x
			owner, dots := d.resolve(i, x/run+y)
			if owner == nil {
				continue
			}
			char := owner.ink.Mark
			if char == 0 {
				char = brailleBase + rune(dots)
			}
			d.canvas.Set(x, y, char, owner.shade(i))
		}
	}
}

// resolve gives the series that colours cell i, and the dots to show there.
func (d *Dots) resolve(i, turn int) (owner *Series, dots uint8) {
	const tie = 2.5
	rank, most := math.MinInt, 0.0
	for _, series := range d.series {
		if series.dots[i] != 0 && series.ink.Rank > rank {
			rank, most, dots = series.ink.Rank, 0, 0
		}
		if series.dots[i] != 0 && series.ink.Rank == rank {
			most, dots = max(most, series.share(i)), dots|series.dots[i]
		}
	}
	tied := make([]*Series, 0, 8)
	for _, series := range d.series {
		if series.dots[i] != 0 && series.ink.Rank == rank && series.share(i)*tie >= most {
			tied = append(tied, series)
		}
	}
	if len(tied) == 0 {
		return nil, 0
	}
	return tied[turn%len(tied)], dots
}

func (s *Series) share(i int) float64 { return float64(s.counts[i]) / float64(s.total) }

// gauge finds the density about each cell. It takes in the neighbouring cells, so that shades form
// contours and not speckle.
func (s *Series) gauge() {
	if len(s.ink.Shades) < 2 || s.total == 0 || slices.Max(s.counts) < int32(2*len(s.ink.Shades)) { // too few points to speak of density
		return
	}
	w, h := s.w/DotsAcross, s.h/DotsDown
	s.density = make([]float32, w*h)
	var peak float32
	for i, count := range s.counts {
		if count == 0 {
			continue
		}
		x, y, sum, weights := i%w, i/w, 0, 0
		for row := max(y-1, 0); row <= min(y+1, h-1); row++ {
			weight := 1
			if row == y { // a cell is twice as high as wide
				weight = 4
			}
			for _, near := range s.counts[row*w:][max(x-2, 0):min(x+3, w)] {
				sum, weights = sum+weight*int(near), weights+weight
			}
		}
		s.density[i] = float32(sum) / float32(weights)
		peak = max(peak, s.density[i])
	}
	for i := range s.density {
		s.density[i] /= peak
	}
}

// shade grades a cell by the root of its density.
func (s *Series) shade(i int) Style {
	shades := len(s.ink.Shades)
	if s.density == nil {
		return s.ink.Shades[shades/2]
	}
	return s.ink.Shades[min(int(math.Sqrt(float64(s.density[i]))*float64(shades)), shades-1)]
}
