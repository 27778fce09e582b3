package tui

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"winnow/session"
	"winnow/sorting"
	"winnow/ui/chart"
)

// stages are those of the session's job, in order.
func (w *workbench) stages() []sorting.Stage {
	if w.imported() {
		return []sorting.Stage{session.StagePreview, sorting.StageSurvey, sorting.StageMatch, session.StageMeasure}
	}
	return slices.Concat([]sorting.Stage{session.StagePreview}, sorting.Stages, []sorting.Stage{session.StageMeasure})
}

// drawJob gives each stage's progress, or the time that it took.
func (w *workbench) drawJob(c chart.Canvas) {
	const nameWidth, timeWidth = 8, 7
	l, status, stages := w.app.look, w.status, w.stages()
	reached := slices.Index(stages, status.Progress.Stage)
	if status.State == session.Ready {
		reached = len(stages)
	}
	for y, stage := range stages {
		style, fraction, figure := l.Muted, 0.0, ""
		if y < reached {
			fraction, figure = 1, "✓"
		} else if y == reached {
			style, fraction, figure = l.Strong, status.Progress.Fraction, fmt.Sprintf("%.0f%%", 100*status.Progress.Fraction)
		}
		if at := slices.IndexFunc(status.Timings, func(t sorting.Timing) bool { return t.Stage == stage }); at >= 0 && y < reached {
			figure = fmt.Sprintf("%.1f s", status.Timings[at].Elapsed.Seconds())
		}
		c.Text(0, y, string(stage), style)
		c.Part(chart.Area(nameWidth, y, c.W-nameWidth-timeWidth-1, 1)).Meter(fraction, l.Accent, l.Border)
		c.TextRight(c.W, y, figure, style)
	}
	y := len(stages) + 1
	if status.Device != "" {
		y = c.Paragraph(y, "on "+status.Device, l.Muted)
	}
	switch {
	case w.sorting():
		if status.Progress.Units > 0 {
			y = c.Paragraph(y, session.Count(status.Progress.Units, "unit")+" so far", l.Text)
		}
		c.Paragraph(y+1, fmt.Sprintf("q leaves the %s running, as does a dropped connection. Ctrl-C stops it; it resumes next time.", w.job()), l.Muted)
	case status.State == session.Failed:
		c.Paragraph(y+1, status.Failure, l.Error)
	}
}

// logLines describe the session and list its notices.
func (w *workbench) logLines(width int) []chart.Line {
	l, plan := w.app.look, w.status.Plan
	var lines []chart.Line
	for _, notice := range w.notices {
		lines = append(append(lines, wrapped(notice, width, 0, l.Warning)...), nil)
	}
	fact := func(name, value string) {
		if value != "" {
			lines = append(append(lines, chart.Line{{Text: name, Style: l.Muted}}), wrapped(value, width, 2, l.Text)...)
		}
	}
	fact("Session", w.dir)
	fact("Imported from", plan.Imported)
	fact("Recording", strings.Join(plan.Recording.Paths, ", "))
	if info := plan.Recording.Info; info != nil {
		length := clock(time.Duration(info.Seconds() * float64(time.Second)))
		fact("Format", fmt.Sprintf("%s, %s at %g Hz, %s long", info.Format, session.Count(len(info.Channels), "channel"), info.SampleRate, length))
	}
	if w.recording == nil && w.recordingErr != nil {
		fact("Unavailable", "Traces and the recovery of missed spikes: "+w.recordingErr.Error())
	}
	if !w.imported() {
		settings := fmt.Sprintf("seed %d, from %g s", plan.Settings.Seed, plan.Settings.StartSeconds)
		if plan.Settings.DurationSeconds > 0 {
			settings += fmt.Sprintf(" for %g s", plan.Settings.DurationSeconds)
		}
		if plan.Settings.NoDrift {
			settings += ", no drift correction"
		}
		fact("Settings", settings)
	}
	if w.snapshot != nil {
		var left []string
		for _, excluded := range w.snapshot.Sorting.Set.Space.Excluded {
			left = append(left, fmt.Sprintf("%d (%s)", excluded.Channel, excluded.Reason))
		}
		fact("Channels left out", strings.Join(left, ", "))
		lines = append(lines, chart.Line{{Text: "Units", Style: l.Muted}}, append(chart.Line{{Text: "  "}}, w.labelCounts()...))
	}
	return lines
}
