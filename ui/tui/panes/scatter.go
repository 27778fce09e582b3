package panes

import (
	"context"
	"errors"
	"image"
	"math"
	"slices"

	"winnow/sorting/metrics"
	"winnow/ui/chart"
)

// Projection is a pair of axes for a scatter of spikes.
type Projection int

// The projections. Those before AmplitudeOverTime are the feature pane's.
const (
	MostSeparating Projection = iota
	AcrossSites
	WithinSite
	Position
	AmplitudeOverTime
	DepthOverTime
	Projections
)

var errNoFeatures = errors.New("no features: they come from the raw recording (--recording FILE)")

// Features draws the units' spikes on the scene's projection, over those of their nearest neighbours.
func Features(ctx context.Context, s Scene, c chart.Canvas) (Drawn, error) {
	axes, err := s.projectionAxes()
	if err != nil {
		return Drawn{}, err
	}
	// About one point for every three dots keeps the cloud's shape without filling it in.
	count := min(max(c.W*c.H*chart.DotsAcross*chart.DotsDown/3/len(s.Units), 600), 10000)
	xs, ys := make([][]float64, len(s.Units)), make([][]float64, len(s.Units))
	for i, id := range s.Units {
		if ctx.Err() != nil {
			return Drawn{}, ctx.Err()
		}
		xs[i], ys[i] = s.project(id, axes, count)
	}
	x, y := s.rangeOf(axes[0], xs), s.rangeOf(axes[1], ys)
	if math.IsNaN(x.Max + y.Max) {
		return Drawn{}, errors.New("these values are not stored for this sorting")
	}
	if margin := min(c.W/7, 12); s.Projection == AmplitudeOverTime && margin >= 6 {
		s.distributions(c.Part(chart.Area(c.W-margin+1, 0, margin-1, c.H-1)), y, ys)
		c = c.Columns(0, c.W-margin)
	}
	plot := s.axes(c, x, y)
	dots := plot.Dots()
	if s.Projection < AmplitudeOverTime {
		const neighbours = 4
		backdrop := dots.Series(s.Look.Backdrop())
		others := slices.DeleteFunc(slices.Clone(s.sorting().Neighbours(s.Units[0])), func(id int32) bool { return slices.Contains(s.Units, id) })
		for _, id := range others[:min(len(others), neighbours)] {
			otherX, otherY := s.project(id, axes, count/(2*neighbours))
			scatter(backdrop, plot, otherX, otherY)
		}
	}
	for i := range s.Units {
		scatter(dots.Series(s.Look.Cloud(i, len(s.Units))), plot, xs[i], ys[i])
	}
	dots.Draw()
	caption := axes[1].Name + " against " + axes[0].Name
	if s.Projection == MostSeparating {
		caption = "most separating axes"
	}
	return Drawn{Caption: caption, Plot: plot, Axes: axes, Points: [2][]float64{xs[0], ys[0]}}, nil
}

// distributions draws each unit's histogram of values sideways, beside a plot whose vertical axis they share.
func (s Scene) distributions(c chart.Canvas, axis chart.Axis, values [][]float64) {
	dots := c.Dots()
	for place, own := range values {
		counts := make([]int, dots.H+2) // by row of dots, and one beyond each end
		for _, value := range own {
			if row := (1 - axis.Fraction(value)) * float64(dots.H); row >= 0 && row < float64(dots.H) {
				counts[int(row)]++ // each value also counts, half as much, in the rows beside its own
				counts[int(row)+1] += 2
				counts[int(row)+2]++
			}
		}
		series, tallest := dots.Series(s.Look.Curve(place)), slices.Max(counts)
		for y, count := range counts[1 : dots.H+1] {
			if length := count * dots.W / max(tallest, 1); length > 0 {
				series.Line(image.Pt(0, y), image.Pt(length-1, y))
			}
		}
	}
	dots.Draw()
}

// Amplitudes draws each spike's amplitude over time.
func Amplitudes(ctx context.Context, s Scene, c chart.Canvas) (Drawn, error) {
	s.Projection = AmplitudeOverTime
	drawn, err := Features(ctx, s, c)
	drawn.Caption = ""
	return drawn, err
}

func (s Scene) projectionAxes() ([2]metrics.Axis, error) {
	switch s.Projection {
	case AmplitudeOverTime:
		return [2]metrics.Axis{metrics.TimeAxis, metrics.AmplitudeAxis}, nil
	case DepthOverTime:
		return [2]metrics.Axis{metrics.TimeAxis, metrics.DepthAxis}, nil
	case Position:
		return [2]metrics.Axis{metrics.XAxis, metrics.DepthAxis}, nil
	case MostSeparating:
		axes, ok := s.sorting().SeparatingAxes(s.Units...)
		if !ok && len(s.sorting().Set.Features) > 0 {
			return axes, errors.New("too few spikes to find separating axes")
		} else if !ok {
			return axes, errNoFeatures
		}
		return axes, nil
	}
	template := s.sorting().Template(s.Units[0])
	if template == nil || len(s.sorting().Set.Features) == 0 {
		return [2]metrics.Axis{}, errNoFeatures
	}
	axes := [2]metrics.Axis{metrics.FeatureAxis(s.space(), template.Site, 0), metrics.FeatureAxis(s.space(), template.Site, 1)}
	if s.Projection == AcrossSites {
		var largest float32
		for row := range template.Sites {
			waveform := template.Mean[row*template.Length:][:template.Length]
			if size := slices.Max(waveform) - slices.Min(waveform); size > largest && template.FirstSite+row != template.Site {
				largest, axes[1] = size, metrics.FeatureAxis(s.space(), template.FirstSite+row, 0)
			}
		}
	}
	return axes, nil
}

func (s Scene) project(id int32, axes [2]metrics.Axis, count int) (x, y []float64) {
	all := s.sorting().Spikes(id)
	// Each unit's sample starts at its own place, or those of many units would line up in time.
	sample := metrics.Sample(all[int(uint32(id)*2654435761>>8)%max(len(all)/max(count, 1), 1):], count)
	return s.sorting().Project(axes[0], sample), s.sorting().Project(axes[1], sample)
}

func (s Scene) rangeOf(axis metrics.Axis, values [][]float64) chart.Axis {
	if axis.Name == metrics.TimeAxis.Name {
		return s.sortedTime()
	}
	span := extent(values...)
	span.Unit = axis.Unit
	if axis.Name == metrics.AmplitudeAxis.Name { // with room below, so that a cloud cut off by the threshold is plain to see
		span.Min, span.Unit = max(span.At(-0.2), 0), VoltUnit(s.space().HasGain)
	}
	return span
}

func scatter(series *chart.Series, plot chart.Plot, xs, ys []float64) {
	for i, x := range xs {
		series.Add(plot.Dot(x, ys[i]))
	}
}
