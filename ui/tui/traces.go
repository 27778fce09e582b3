package tui

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"winnow/ui/chart"
	"winnow/ui/tui/panes"
)

// The narrowest and widest stretch of traces, in seconds.
const (
	leastTrace = 0.005
	mostTrace  = 1.0
)

func (w *workbench) showsTraces() bool {
	return w.recording != nil && slices.ContainsFunc(w.layout(), func(at placed) bool { return at.pane == tracesPane })
}

// syncTraces brings the traces to a newly selected unit.
func (w *workbench) syncTraces() {
	if w.traceUnit != w.unit && !w.opening && w.current() != nil && w.showsTraces() {
		w.seekSpike(0)
	}
}

// seekSpike centres the traces on the unit's next (1), previous (-1) or a nearby (0) spike.
func (w *workbench) seekSpike(by int) {
	sorting, unit, from, info := w.snapshot.Sorting, w.current(), w.options.Trace.Centre, w.recording.Info()
	w.traceUnit, w.seeking = unit.ID, true
	background(w.crew, func(context.Context) (int64, error) {
		times := sorting.Times(unit.ID)
		at, _ := slices.BinarySearch(times, from+int64(max(by, 0)))
		return times[min(max(at+min(by, 0), 0), len(times)-1)], nil
	}, func(sample int64, _ error) {
		w.seeking, w.options.Trace.Centre = false, sample
		if unit.Site >= 0 {
			w.options.Trace.Row = slices.Index(panes.ChannelOrder(info), sorting.Set.Space.Sites[unit.Site].Channel)
		}
	})
}

func (w *workbench) scrollTraces(key string) {
	widths := 0.5
	if strings.HasPrefix(key, "shift+") {
		widths = 20
	}
	view, rate := w.options.Trace, w.recording.Info().SampleRate
	w.centreTraces(float64(view.Centre)/rate + float64(direction(key))*widths*view.Seconds)
}

func (w *workbench) centreTraces(seconds float64) {
	view, info := &w.options.Trace, w.recording.Info()
	view.Centre = int64(max(min(seconds, info.Seconds()-view.Seconds/2), view.Seconds/2) * info.SampleRate)
}

func (w *workbench) scrollChannels(by int) {
	rows, channels, view := 0, len(w.recording.Info().Channels), &w.options.Trace
	for _, at := range w.layout() {
		if at.pane == tracesPane {
			rows = min(panes.TraceRows(at.inside().Dy()), channels)
		}
	}
	within := func(row int) int { return min(max(row, rows/2), channels-rows+rows/2) }
	view.Row = within(within(view.Row) + by*max(rows/3, 1))
}

// stepRound moves a value to the next round one in that direction, within limits.
func stepRound(value float64, by int, least, most float64) float64 {
	if by > 0 {
		return min(chart.RoundUp(value*1.01), most)
	}
	return max(chart.RoundDown(value/1.01), least)
}

func (w *workbench) goToTime(seconds float64) error {
	if w.recording == nil {
		return fmt.Errorf("no traces: %w", w.recordingErr)
	}
	w.turnTo(tracesPage)
	w.traceUnit = w.unit
	w.centreTraces(seconds)
	return nil
}
