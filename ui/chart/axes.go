package chart

import (
	"image"
	"math"
	"slices"
	"strconv"
)

// Axis is a range of values with its unit.
type Axis struct {
	Min, Max float64
	Unit     string
}

// Fraction is where value lies on the axis: 0 at Min and 1 at Max.
func (a Axis) Fraction(value float64) float64 { return (value - a.Min) / (a.Max - a.Min) }

// At is the inverse of Fraction.
func (a Axis) At(fraction float64) float64 { return a.Min + fraction*(a.Max-a.Min) }

// usable widens an empty or undefined range.
func (a Axis) usable() Axis {
	if span := a.Max - a.Min; math.IsNaN(span) || math.IsInf(span, 0) {
		a.Min, a.Max = 0, 1
	} else if span <= 1e-9*max(math.Abs(a.Min), 1) {
		a.Max = a.Min + max(math.Abs(a.Min)/10, 1)
	}
	return a
}

// RoundUp gives the least of 1, 2 or 5 times a power of ten that is at least value, which is positive.
func RoundUp(value float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(value)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= value*(1-1e-9) {
			return factor * power
		}
	}
	return 10 * power
}

// RoundDown gives the greatest of 1, 2 or 5 times a power of ten that is at most value.
func RoundDown(value float64) float64 { return 1 / RoundUp(1/value) }

type tick struct {
	fraction float64
	label    string
}

// ticks gives round values, at most about that many intervals apart.
func (a Axis) ticks(intervals int) []tick {
	step := RoundUp((a.Max - a.Min) / float64(max(intervals, 1)))
	decimals := max(0, int(-math.Floor(math.Log10(step)+1e-9)))
	var ticks []tick
	for n := math.Ceil(a.Min/step - 1e-9); n*step <= a.Max+step*1e-9; n++ {
		label := "0"
		if n != 0 {
			label = strconv.FormatFloat(n*step, 'f', decimals, 64)
		}
		ticks = append(ticks, tick{a.Fraction(n * step), label})
	}
	return ticks
}

// Plot is the area inside a pair of axes.
type Plot struct {
	Canvas
	X, Y Axis
	// Origin is the area's top left cell on the canvas that the axes were drawn on.
	Origin image.Point
}

// gutter is the width of a vertical axis. It is fixed, so that stacked plots line up.
const gutter = 6

// Axes draws a vertical axis on the left and a horizontal one on the last row, and returns the rest.
func (c Canvas) Axes(x, y Axis, lines, labels Style) Plot {
	plot := Plot{Canvas: c.Part(Area(gutter, 0, c.W-gutter, c.H-1)), X: x.usable(), Y: y.usable(), Origin: image.Pt(gutter, 0)}
	if plot.W == 0 {
		return plot
	}
	margin := c.Columns(0, gutter-1)
	for row := range plot.H {
		c.Set(gutter-1, row, '│', lines)
	}
	for row, label := range plot.Y.rowLabels(plot.H) {
		if margin.TextRight(margin.W, row, label, labels); row > 0 {
			c.Set(gutter-1, row, '┤', lines)
		}
	}
	c.Set(gutter-1, plot.H, '└', lines)
	c.Part(Area(gutter, plot.H, plot.W, 1)).Ruler(plot.X, lines, labels)
	return plot
}

// rowLabels gives the unit for the top row and round values for some below, at least two if they fit.
func (a Axis) rowLabels(rows int) map[int]string {
	labels, fitting := map[int]string{0: a.Unit}, max(min(rows/2, 3+rows/5), 2)
	for intervals := fitting; len(labels) < 3 && intervals <= 2*rows; intervals++ {
		ticks := slices.DeleteFunc(a.ticks(intervals), func(t tick) bool { return cellAt(1-t.fraction, rows) == 0 })
		if len(ticks) > max(rows/2, 2) { // too crowded to be spaced evenly
			ticks = []tick{ticks[0], ticks[len(ticks)-1]}
		}
		labels = map[int]string{0: a.Unit}
		for _, tick := range ticks {
			labels[cellAt(1-tick.fraction, rows)] = tick.label
		}
	}
	return labels
}

// Ruler draws a horizontal axis on the first row, with each label centred on its value.
func (c Canvas) Ruler(axis Axis, lines, labels Style) {
	c.Rule(0, lines)
	end := c.TextRight(c.W, 0, axis.Unit, labels)
	free, intervals := 0, max(c.W/8, 3)
	ticks := axis.usable().ticks(intervals)
	if len(ticks) < 2 { // a scale takes two numbers
		ticks = axis.usable().ticks(2 * intervals)
	}
	for _, tick := range ticks {
		x := max(cellAt(tick.fraction, c.W)-len(tick.label)/2, 0)
		if x >= free && x+len(tick.label) < end {
			free = c.Text(x, 0, tick.label, labels) + 1
		}
	}
}

func cellAt(fraction float64, cells int) int {
	return min(max(int(fraction*float64(cells)+1e-9), 0), cells-1)
}

// Dot is the dot at which a pair of values lies.
func (p Plot) Dot(x, y float64) image.Point {
	const inside = 1 - 1e-9 // keeps the far end of each axis on the last dot
	return image.Pt(toDot(p.X.Fraction(x)*float64(p.W*DotsAcross)*inside), toDot((1-p.Y.Fraction(y))*float64(p.H*DotsDown)*inside))
}

// Cell is the cell in which a pair of values lies, or the nearest one.
func (p Plot) Cell(x, y float64) image.Point {
	return image.Pt(cellAt(p.X.Fraction(x), p.W), cellAt(1-p.Y.Fraction(y), p.H))
}

// Values are those at the middle of a cell.
func (p Plot) Values(cell image.Point) (x, y float64) {
	return p.X.At((float64(cell.X) + 0.5) / float64(p.W)), p.Y.At(1 - (float64(cell.Y)+0.5)/float64(p.H))
}

// On gives the same plot over another canvas that holds a copy of the one it was drawn on.
func (p Plot) On(c Canvas) Plot {
	p.Canvas = c.Part(p.Bounds().Add(p.Origin))
	return p
}
