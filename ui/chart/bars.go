package chart

import "math"

var eighths = []rune(" ▁▂▃▄▅▆▇█")

// Bars stretches the values over the width as bars that reach the top at full. A value above zero
// always shows, so an empty bin differs from a nearly empty one. Where values outnumber the columns,
// a column shows their mean.
func (c Canvas) Bars(values []float64, full float64, style Style) {
	if len(values) == 0 || !(full > 0) {
		return
	}
	for x := range c.W {
		first := x * len(values) / c.W
		shared := values[first:max((x+1)*len(values)/c.W, first+1)]
		mean := 0.0
		for _, value := range shared {
			mean += value / float64(len(shared))
		}
		if !(mean > 0) {
			continue
		}
		height := max(int(math.Round(min(mean/full, 1)*float64(8*c.H))), 1)
		for y := c.H - 1; height > 0; y, height = y-1, height-8 {
			c.Set(x, y, eighths[min(height, 8)], style)
		}
	}
}

// Level draws a dotted line at a value, on the scale of Bars, wherever the bars leave room.
func (c Canvas) Level(value, full float64, style Style) {
	if y := toDot((1 - value/full) * float64(c.H*DotsDown)); y >= 0 {
		c.Rows(y/DotsDown, 1).Fill(brailleBase+rune(dotBits[y%DotsDown][0]), style)
	}
}

// Meter fills that fraction of the first row.
func (c Canvas) Meter(fraction float64, done, left Style) {
	c.Rule(0, left)
	for x := 0; x < c.W && float64(x)+0.5 <= fraction*float64(c.W); x++ {
		c.Set(x, 0, '━', done)
	}
}
