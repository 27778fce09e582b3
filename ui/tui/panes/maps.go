package panes

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"winnow/sorting/metrics"
	"winnow/ui/chart"
)

var errNoPositions = errors.New("no positions are stored for this sorting")

// probeDepths spans all sites.
func (s Scene) probeDepths() chart.Axis {
	const marginUM = 20
	depths := chart.Axis{Min: math.Inf(1), Max: math.Inf(-1), Unit: "µm"}
	for _, site := range s.space().Sites {
		depths.Min, depths.Max = min(depths.Min, float64(site.Y)-marginUM), max(depths.Max, float64(site.Y)+marginUM)
	}
	return depths
}

// Probe draws the sites, the good units among them, and where the selected units are.
func Probe(_ context.Context, s Scene, c chart.Canvas) (Drawn, error) {
	sites := s.space().Sites
	if len(sites) == 0 {
		return Drawn{}, errNoPositions
	}
	across := chart.Axis{Min: math.Inf(1), Max: math.Inf(-1), Unit: "µm"}
	for _, site := range sites {
		across.Min, across.Max = min(across.Min, float64(site.X)-12), max(across.Max, float64(site.X)+12)
	}
	plot := s.axes(c, across, s.probeDepths())
	dots := plot.Dots()
	electrodes, good := dots.Series(s.Look.Backdrop()), dots.Series(chart.Ink{Shades: []chart.Style{s.Look.Good}, Rank: 1})
	for _, site := range sites {
		electrodes.Add(plot.Dot(float64(site.X), float64(site.Y)))
	}
	for _, unit := range s.Snapshot.Units() {
		if unit.Label() == "good" && unit.Site >= 0 {
			good.Add(plot.Dot(float64(sites[unit.Site].X), unit.DepthUM))
		}
	}
	dots.Draw()
	for place, id := range slices.Backward(s.Units) {
		if unit := s.Snapshot.Unit(id); unit.Site >= 0 {
			at := plot.Cell(float64(sites[unit.Site].X), unit.DepthUM)
			plot.Text(at.X, at.Y, s.Look.Bullet(place), s.Look.Unit(place))
		}
	}
	return Drawn{}, nil
}

// DriftMap draws the depth of spikes over time on the first unit's shank, with the estimated drift.
func DriftMap(ctx context.Context, s Scene, c chart.Canvas) (Drawn, error) {
	main := s.Snapshot.Unit(s.Units[0])
	if main.Site < 0 || math.IsNaN(main.DepthUM) {
		return Drawn{}, errNoPositions
	}
	sites := s.space().Sites
	group := sites[main.Site].Group
	depths := s.probeDepths()
	if depths.Max-depths.Min > s.DepthSpanUM {
		depths.Min = min(max(main.DepthUM-s.DepthSpanUM/2, depths.Min), depths.Max-s.DepthSpanUM)
		depths.Max = depths.Min + s.DepthSpanUM
	}
	var others []int32
	for _, unit := range s.Snapshot.Units() {
		if unit.Site >= 0 && sites[unit.Site].Group == group && unit.DepthUM > depths.Min && unit.DepthUM < depths.Max && !slices.Contains(s.Units, unit.ID) {
			others = append(others, unit.ID)
		}
	}
	plot := s.axes(c, s.sortedTime(), depths)
	dots := plot.Dots()
	axes := [2]metrics.Axis{metrics.TimeAxis, metrics.DepthAxis}
	each := min(dots.W*dots.H/6/(len(others)+1), 3*dots.W) + 1
	backdrop := dots.Series(chart.Ink{Shades: []chart.Style{s.Look.Border, s.Look.Muted}})
	for _, id := range others {
		if ctx.Err() != nil {
			return Drawn{}, ctx.Err()
		}
		xs, ys := s.project(id, axes, each)
		scatter(backdrop, plot, xs, ys)
	}
	for i, id := range s.Units {
		xs, ys := s.project(id, axes, 4*dots.W)
		scatter(dots.Series(s.Look.Cloud(i, len(s.Units))), plot, xs, ys)
	}
	caption := s.estimatedDrift(dots, plot, group)
	dots.Draw()
	return Drawn{Caption: caption}, nil
}

// estimatedDrift draws the drift at a few depths and says how large it is.
func (s Scene) estimatedDrift(dots *chart.Dots, plot chart.Plot, group int) string {
	drift := s.space().Drift
	if drift == nil || len(drift.Groups[group].DepthsUM) == 0 || dots.W < 2 {
		return "no drift was estimated"
	}
	series := dots.Series(chart.Ink{Shades: []chart.Style{s.Look.Good}, Rank: 1})
	var largest float32
	for _, height := range []float64{0.15, 0.5, 0.85} {
		depth := plot.Y.At(height)
		shifts := make([]float32, dots.W)
		for x := range shifts {
			shifts[x] = drift.At(group, int64(plot.X.At(float64(x)/float64(dots.W))*s.space().SampleRate), float32(depth))
		}
		series.Curve(shifts, 0, dots.W, (1-height)*float64(dots.H), float64(dots.H)/(plot.Y.Max-plot.Y.Min))
		largest = max(largest, slices.Max(shifts)-slices.Min(shifts))
	}
	return fmt.Sprintf("lines: estimated drift, over %s µm", Number(float64(largest)))
}
