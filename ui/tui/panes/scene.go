// Package panes draws the evidence about units. A pane is a function of an immutable scene; it may be
// slow and may read the session or the recording, so the screen runs it in the background.
package panes

import (
	"context"
	"fmt"
	"math"
	"slices"

	"winnow/recording"
	"winnow/session"
	"winnow/sorting/metrics"
	"winnow/sorting/spikes"
	"winnow/ui/chart"
	"winnow/ui/tui/look"
)

// Scene is what panes draw.
type Scene struct {
	Options
	Look      *look.Look
	Snapshot  *session.Snapshot // nil before there are units; only Traces draws then
	Units     []int32           // at least one, in the order of their colours
	Recording recording.Recording
}

// Options are the user's choices of view.
type Options struct {
	Waveform     WaveformStyle
	WaveformGain float64
	SideBySide   bool
	WindowMS     float64 // of a correlogram, both sides together
	ExactWindow  bool    // otherwise the window yields to a round bin
	BinMS        float64 // 0: what fits the window into the pane
	Projection   Projection
	DepthSpanUM  float64 // of the drift map
	Trace        TraceView
}

// DefaultOptions are those of a new session.
func DefaultOptions() Options {
	return Options{WaveformGain: 1, WindowMS: 50, DepthSpanUM: 200, Trace: TraceView{Seconds: 0.05, Gain: 1}}
}

// Drawn tells the screen about a pane's picture.
type Drawn struct {
	Caption string
	// A scatter also gives its plot and axes, and the plotted spikes of the first unit.
	Plot   chart.Plot
	Axes   [2]metrics.Axis
	Points [2][]float64
}

// Func draws a pane. Its error says why there is nothing to show.
type Func func(ctx context.Context, s Scene, c chart.Canvas) (Drawn, error)

func (s Scene) sorting() *metrics.Sorting { return s.Snapshot.Sorting }

func (s Scene) space() *spikes.Space { return s.sorting().Set.Space }

// sortedTime spans the sorted stretches, in seconds.
func (s Scene) sortedTime() chart.Axis {
	spans, rate := s.sorting().Set.Spans, s.space().SampleRate
	return chart.Axis{Min: float64(spans[0].First) / rate, Max: float64(spans[len(spans)-1].End) / rate, Unit: "s"}
}

func (s Scene) axes(c chart.Canvas, x, y chart.Axis) chart.Plot {
	return c.Axes(x, y, s.Look.Border, s.Look.Muted)
}

// VoltUnit names the unit of voltages: without a gain they are in arbitrary units.
func VoltUnit(hasGain bool) string {
	if hasGain {
		return "µV"
	}
	return "a.u."
}

// Number writes a value with about three significant digits and no exponent.
func Number(value float64) string {
	switch size := math.Abs(value); {
	case math.IsNaN(value):
		return "–"
	case size >= 1e9:
		return fmt.Sprintf("%.0e", value)
	case size >= 1e6:
		return fmt.Sprintf("%.1fM", value/1e6)
	case size >= 1e5:
		return fmt.Sprintf("%.0fk", value/1e3)
	case size >= 99.95 || value == math.Trunc(value):
		return fmt.Sprintf("%.0f", value)
	case size >= 9.995:
		return fmt.Sprintf("%.1f", value)
	}
	return fmt.Sprintf("%.2f", value)
}

// extent covers all but the wildest values of each list, with a margin. It is undefined if they all are.
func extent(lists ...[]float64) chart.Axis {
	const tail, margin = 0.002, 0.08
	low, high := math.Inf(1), math.Inf(-1)
	for _, values := range lists {
		values = slices.DeleteFunc(slices.Clone(values), math.IsNaN)
		if len(values) == 0 {
			continue
		}
		slices.Sort(values)
		skipped := int(tail * float64(len(values)))
		low, high = min(low, values[skipped]), max(high, values[len(values)-1-skipped])
	}
	if low > high {
		return chart.Axis{Min: math.NaN(), Max: math.NaN()}
	}
	return chart.Axis{Min: low - margin*(high-low), Max: high + margin*(high-low)}
}

// nearest gives up to n of the ascending values, consecutive and as near to centre as can be.
func nearest(values []float32, centre float32, n int) []float32 {
	for len(values) > max(n, 1) {
		if centre-values[0] > values[len(values)-1]-centre {
			values = values[1:]
		} else {
			values = values[:len(values)-1]
		}
	}
	return values
}

func distinct(values []float32) []float32 {
	slices.Sort(values)
	return slices.Compact(values)
}
