package tui

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"winnow/session"
	"winnow/sorting/metrics"
	"winnow/ui/chart"
	"winnow/ui/tui/panes"
)

func (w *workbench) verdictSpan(unit *session.Unit) chart.Span {
	class := string(unit.Verdict.Class)
	return chart.Span{Text: class, Style: w.app.look.Label(class).With(chart.Bold)}
}

// drawVerdict gives the automatic verdict on the current unit with its reason, and what might be done.
// Each statement gets a line, and lines that are left over go to those that need more.
func (w *workbench) drawVerdict(c chart.Canvas) (caption string) {
	l, unit := w.app.look, w.current()
	if unit == nil {
		return ""
	}
	_, shown := w.shown()
	name := func(id int32) chart.Span {
		if place := slices.Index(shown, id); place >= 0 {
			return chart.Span{Text: fmt.Sprintf("%s %d ", l.Bullet(place), id), Style: l.Unit(place).With(chart.Bold)}
		}
		return chart.Span{Text: fmt.Sprintf("%d ", id)}
	}
	verdict := chart.Line{name(unit.ID), w.verdictSpan(unit), {Text: ": " + unit.Verdict.Reason}}
	if unit.UserLabel != session.Unlabelled {
		verdict = slices.Insert(verdict, 1, w.labelSpan(unit), chart.Span{Text: " automatic: ", Style: l.Muted})
	} else if unit.SorterLabel != session.Unlabelled {
		verdict = slices.Insert(verdict, 1, chart.Span{Text: "imported: ", Style: l.Muted}, w.labelSpan(unit), chart.Span{Text: ", automatic: ", Style: l.Muted})
	}
	statements := []chart.Line{verdict}
	if unit.Note != "" {
		statements = append(statements, chart.Line{{Text: "note: ", Style: l.Accent}, {Text: unit.Note}})
	}
	if split := w.splitProposal(); split != nil {
		statements = append(statements, chart.Line{{Text: "split? (s) ", Style: l.Warning}, {Text: split.Reason}})
	}
	if partner, ok := w.candidate(); ok && partner.Proposed {
		statements = append(statements, chart.Line{name(partner.Other), {Text: "merge? (g) ", Style: l.Warning}, {Text: string(partner.Kind) + ": " + partner.Reason}})
	} else if ok && len(shown) > 1 {
		statements = append(statements, chart.Line{name(partner.Other), {Text: string(partner.Kind) + ": " + partner.Reason, Style: l.Muted}})
	} else if ok {
		text := fmt.Sprintf("Its nearest match, %d, is %s", partner.Other, partner.Kind)
		if whole := text + ": " + partner.Reason; chart.Width(whole) <= c.W {
			text = whole
		}
		statements = append(statements, chart.Line{{Text: text, Style: l.Muted}})
	} else if len(shown) > 1 {
		statements = append(statements, append(chart.Line{{Text: session.Count(len(w.selected()), "unit") + " selected:", Style: l.Muted}}, w.legend()...))
	}
	y := 0
	for i, statement := range statements {
		lines := statement.Wrap(c.W, max(c.H-y-(len(statements)-1-i), 1))
		for _, line := range lines {
			c.Line(0, y, line)
			y++
		}
	}
	if y < c.H {
		c.Line(0, c.H-1, w.figures(unit, c.W))
	}
	if len(w.marked) > 0 || w.page == proposalsPage || w.needsWriting() != "" {
		return ""
	}
	return "enter labels it " + unit.Verdict.Class.Label()
}

// figures are as many of a unit's everyday numbers as fit.
func (w *workbench) figures(unit *session.Unit, width int) (line chart.Line) {
	for _, figure := range []struct {
		metric     metrics.Metric
		name, unit string
		format     func(float64) string
	}{
		{metrics.FiringRate, "rate", " Hz", panes.Number}, {metrics.AmplitudeMedian, "amplitude", " " + w.voltUnit(), panes.Number},
		{metrics.SNR, "SNR", "", panes.Number}, {metrics.RPContamination, "refractory contamination", "", percent},
		{metrics.IsolationDistance, "isolation", "", panes.Number}, {metrics.PresenceRatio, "presence", "", percent},
		{metrics.AmplitudeCutoff, "cut off", "", percent}, {metrics.ISIViolationsRatio, "ISI ratio", "", panes.Number},
	} {
		value := unit.Values[figure.metric]
		next := append(slices.Clip(line), chart.Span{Text: figure.name + " ", Style: w.app.look.Muted}, chart.Span{Text: figure.format(value) + figure.unit + "  "})
		if !math.IsNaN(value) && next.Width() <= width+2 {
			line = next
		}
	}
	return line
}

// metricLines give the presets' verdicts on the current unit, and every metric of the shown ones.
func (w *workbench) metricLines(width int) []chart.Line {
	const valueWidth = 8
	nameWidth := max(min(32, width-valueWidth), 0)
	l := w.app.look
	snapshot, shown := w.shown()
	if w.current() == nil {
		return nil
	}
	var lines []chart.Line
	judged := func(name string, verdict metrics.Verdict) {
		line := chart.Line{{Text: string(verdict.Class), Style: l.Label(string(verdict.Class))}, {Text: ": " + verdict.Reason}}
		lines = append(lines, hanging(chart.Span{Text: fmt.Sprintf("%-9s ", name), Style: l.Muted}, line, width)...)
	}
	judged("winnow", w.current().Verdict)
	if partner, ok := w.candidate(); ok {
		judged(fmt.Sprint("with ", partner.Other), metrics.Verdict{Class: metrics.Class(partner.Kind), Reason: partner.Reason})
	}
	if split := w.splitProposal(); split != nil {
		judged("alone", metrics.Verdict{Class: "split?", Reason: split.Reason})
	}
	for _, preset := range metrics.Presets {
		judged(preset.Name, preset.Judge(w.current().Unit))
	}
	shown = shown[:min(len(shown), max((width-nameWidth)/valueWidth, 1))]
	heads := chart.Line{{Text: strings.Repeat(" ", nameWidth)}}
	for place, id := range shown {
		heads = append(heads, chart.Span{Text: fmt.Sprintf("%*s", valueWidth, fmt.Sprintf("%s %d", l.Bullet(place), id)), Style: l.Unit(place)})
	}
	lines = append(lines, nil, heads)
	for _, column := range session.Columns {
		if column.Number == nil || column.Name == "id" {
			continue
		}
		line := chart.Line{{Text: fmt.Sprintf("%-*.*s", nameWidth, nameWidth, column.Name)}}
		for _, id := range shown {
			line = append(line, chart.Span{Text: fmt.Sprintf("%*s", valueWidth, precise(column.Number(snapshot.Unit(id))))})
		}
		if room := width - line.Width(); room >= 6 {
			line = append(line, chart.Span{Text: fmt.Sprintf(" %-5s ", strings.ReplaceAll(column.Unit, "µV", w.voltUnit())), Style: l.Muted})
			if room >= 30 {
				line = append(line, chart.Span{Text: column.Help, Style: l.Muted})
			}
		}
		lines = append(lines, line)
	}
	return lines
}

// precise is panes.Number for values that may be tiny.
func precise(value float64) string {
	if size := math.Abs(value); size < 1e-5 {
		return "0"
	} else if size < 0.1 {
		return strconv.FormatFloat(value, 'f', min(1-int(math.Floor(math.Log10(size))), 5), 64)
	}
	return panes.Number(value)
}
