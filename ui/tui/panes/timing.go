package panes

import (
	"context"
	"fmt"
	"image"
	"math"
	"slices"
	"strconv"

	"winnow/sorting/metrics"
	"winnow/ui/chart"
)

// refractoryMS is the lag that correlograms mark on either side of zero.
const refractoryMS = 2

// Correlograms draws the units' autocorrelograms and those between them: a grid, or for two units in a
// narrow pane one above the other.
func Correlograms(ctx context.Context, s Scene, c chart.Canvas) (Drawn, error) {
	const leastWidth, leastHeight = 14, 3
	units := min(len(s.Units), max(min(c.W/leastWidth, c.H/leastHeight), 2))
	across, down := units, units
	var pairs [][2]int
	for i := range units * units {
		pairs = append(pairs, [2]int{i / units, i % units})
	}
	if units == 2 && c.W < 52 {
		across, down, pairs = 1, 3, [][2]int{{0, 0}, {0, 1}, {1, 1}}
	}
	width := (c.W - (across - 1)) / across
	bins := s.binning(s.WindowMS/2, width/2)
	edge := func(row int) int { return (row*(c.H-1) + down - 1) / down } // spare rows go to the first
	for i, pair := range pairs {
		if ctx.Err() != nil {
			return Drawn{}, ctx.Err()
		}
		top, bottom := edge(i/across), edge(i/across+1)
		left := i%across*(width+1) + (width-2*bins.columns)/2
		s.correlogram(c.Part(chart.Area(left, top, 2*bins.columns, bottom-top)), pair[0], pair[1], bins)
		if i < across {
			s.lagRuler(c.Part(chart.Area(left, c.H-1, 2*bins.columns, 1)), -bins.spanMS(), bins)
		}
	}
	caption := Number(bins.ms) + " ms bins"
	if c.W >= 60 {
		caption += "; shaded: refractory; dotted: chance"
	}
	return Drawn{Caption: caption}, nil
}

// binning divides lags from zero up into bins that each take a whole number of columns.
type binning struct {
	samples        int64
	ms             float64
	count, columns int
}

func (b binning) spanMS() float64 { return float64(b.count) * b.ms }

// binning covers about spanMS. Left to itself it takes a round bin, a fiftieth of the window if that fits.
func (s Scene) binning(spanMS float64, columns int) binning {
	columns = max(columns, 1)
	ms := s.BinMS
	if exact := spanMS / float64(columns); ms == 0 && s.ExactWindow {
		ms = exact
	} else if ms == 0 {
		const slack = 1.7
		ms = min(max(chart.RoundUp(s.WindowMS/50), chart.RoundUp(exact/slack)), chart.RoundDown(exact*slack))
	}
	rate := s.space().SampleRate
	bins := binning{samples: max(int64(math.Round(ms*rate/1000)), 1), count: columns}
	bins.ms = float64(bins.samples) * 1000 / rate
	if s.BinMS != 0 {
		bins.count = min(max(int(math.Round(spanMS/bins.ms)), 1), columns)
	}
	bins.columns = columns / bins.count * bins.count
	return bins
}

func (s Scene) correlogram(c chart.Canvas, i, j int, bins binning) {
	a, b := s.sorting().Times(s.Units[i]), s.sorting().Times(s.Units[j])
	chance := float64(len(a)) * float64(len(b)) * bins.ms / 1000 / s.sorting().Set.Seconds()
	if i == j {
		counts := metrics.Autocorrelogram(a, bins.samples, bins.count)
		for bin := range bins.count { // lags on the edge of a bin would otherwise fall differently on the two sides
			counts[bin] = counts[len(counts)-1-bin]
		}
		s.histogram(c, counts, chance, s.Look.Unit(i), s.name(i))
	} else {
		name := slices.Concat(s.name(i), chart.Line{{Text: "→", Style: s.Look.Muted}}, s.name(j))
		s.histogram(c, metrics.Correlogram(a, b, bins.samples, bins.count), chance, s.Look.Muted, name)
	}
	s.Look.Shade(c.Part(refractory(c, -bins.spanMS(), bins)))
}

func (s Scene) name(place int) chart.Line {
	return chart.Line{{Text: strconv.Itoa(int(s.Units[place])), Style: s.Look.Unit(place)}}
}

// histogram draws counts under a row that names them and gives the tallest. Chance is the count that
// independent spikes would give, or 0.
func (s Scene) histogram(c chart.Canvas, counts []int, chance float64, style chart.Style, name chart.Line) {
	values := make([]float64, len(counts))
	for i, count := range counts {
		values[i] = float64(count)
	}
	tallest := slices.Max(values)
	bars, full := c, 1.15*max(tallest, chance, 5) // a stray pair or two should not look like a peak
	if c.H > 3 {
		bars, full = c.Rows(1, c.H-1), full/1.15
	}
	bars.Bars(values, full, style)
	if chance >= 1 {
		bars.Level(chance, full, s.Look.Muted)
	}
	bars.Rows(bars.H-1, 1).Fill('_', s.Look.Border)
	if label := "max " + Number(tallest); c.H > 3 && name.Width()+len(label) < c.W {
		c.TextRight(c.W, 0, label, s.Look.Muted)
	}
	if tallest == 0 && c.H > 5 {
		c.Centered("no spikes this close; - shows longer lags", s.Look.Muted)
	}
	c.Line(0, 0, name)
}

// refractory gives the columns of the refractory window on a canvas of lags from fromMS up.
func refractory(c chart.Canvas, fromMS float64, bins binning) image.Rectangle {
	columnsPerMS := float64(bins.columns) / bins.spanMS()
	zero, half := int(math.Round(-fromMS*columnsPerMS)), max(int(math.Round(refractoryMS*columnsPerMS)), 1)
	return image.Rect(zero-half, 0, zero+half, c.H)
}

func (s Scene) lagRuler(c chart.Canvas, fromMS float64, bins binning) {
	if fromMS == 0 || c.W >= 50 {
		c.Ruler(chart.Axis{Min: fromMS, Max: bins.spanMS(), Unit: "ms"}, s.Look.Border, s.Look.Muted)
	} else {
		c.Rule(0, s.Look.Border)
		c.Text(0, 0, fmt.Sprintf("%.4g", roundedMS(fromMS)), s.Look.Muted)
		c.TextRight(c.W, 0, fmt.Sprintf("%.4g ms", roundedMS(bins.spanMS())), s.Look.Muted)
	}
	c.Part(refractory(c, fromMS, bins)).Meter(1, s.Look.Warning, s.Look.Warning)
}

// roundedMS hides that bins are whole samples.
func roundedMS(ms float64) float64 {
	if math.Abs(ms) < 10 {
		return math.Round(10*ms) / 10
	}
	return math.Round(ms)
}

// Intervals draws each unit's histogram of the intervals between consecutive spikes.
func Intervals(_ context.Context, s Scene, c chart.Canvas) (Drawn, error) {
	units := max(min(len(s.Units), (c.H-1)/3), 1)
	bins := s.binning(s.WindowMS, c.W)
	c = c.Columns(0, bins.columns)
	for i, id := range s.Units[:units] {
		top, bottom := i*(c.H-1)/units, (i+1)*(c.H-1)/units
		row := c.Rows(top, bottom-top)
		s.histogram(row, metrics.Intervals(s.sorting().Times(id), bins.samples, bins.count), 0, s.Look.Unit(i), s.name(i))
		s.Look.Shade(row.Part(refractory(row, 0, bins)))
	}
	s.lagRuler(c.Rows(c.H-1, 1), 0, bins)
	return Drawn{Caption: Number(bins.ms) + " ms bins"}, nil
}

// Rate draws each unit's firing rate over time.
func Rate(_ context.Context, s Scene, c chart.Canvas) (Drawn, error) {
	time, sampleRate := s.sortedTime(), s.space().SampleRate
	bins := max(c.W/2, 2)
	edge := func(bin int) int64 { return int64(time.At(float64(bin)/float64(bins)) * sampleRate) }
	rates := make([][]float64, len(s.Units)) // NaN where nothing was sorted
	highest := 0.0
	for bin := range bins {
		var sorted int64
		for _, span := range s.sorting().Set.Spans {
			sorted += max(min(span.End, edge(bin+1))-max(span.First, edge(bin)), 0)
		}
		for i, id := range s.Units {
			first, _ := slices.BinarySearch(s.sorting().Times(id), edge(bin))
			end, _ := slices.BinarySearch(s.sorting().Times(id), edge(bin+1))
			rate := math.NaN()
			if sorted > 0 {
				rate = float64(end-first) * sampleRate / float64(sorted)
				highest = max(highest, rate)
			}
			rates[i] = append(rates[i], rate)
		}
	}
	plot := s.axes(c, time, chart.Axis{Max: 1.1 * highest, Unit: "Hz"})
	dots := plot.Dots()
	for i := range s.Units {
		series := dots.Series(s.Look.Curve(i))
		var points []image.Point
		for bin, rate := range rates[i] {
			if !math.IsNaN(rate) {
				points = append(points, plot.Dot(time.At((float64(bin)+0.5)/float64(bins)), rate))
				series.Line(points[max(len(points)-2, 0)], points[len(points)-1])
			}
		}
	}
	dots.Draw()
	return Drawn{Caption: fmt.Sprintf("%s s bins", Number((time.Max-time.Min)/float64(bins)))}, nil
}
