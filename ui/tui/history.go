package tui

import (
	"fmt"
	"slices"
	"strings"

	"winnow/session"
	"winnow/ui/chart"
)

func join(ids []int32) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(ids), "[]"), " ", ", ")
}

// historyLines list the edits, newest first. Those out of view each get an empty line.
func (w *workbench) historyLines(width int) []chart.Line {
	l, steps := w.app.look, w.snapshot.History()
	if len(steps) == 0 {
		return wrapped("No edits yet. Each is saved as it is made, and can be undone at any time, even after a restart.", width, 0, l.Muted)
	}
	first := max(min(w.scroll[historyPane], len(steps)-w.app.size.Y), 0)
	var lines []chart.Line
	end := min(first+w.app.size.Y, len(steps))
	for i := first; i < end; i++ {
		step, style := steps[len(steps)-1-i], l.Text
		if step.Undone {
			step.Summary, style = "(undone) "+step.Summary, l.Muted
		}
		when := fmt.Sprintf("%4d  %s  ", step.Number, step.Time.Local().Format("2 Jan 15:04"))
		lines = append(lines, hanging(chart.Span{Text: when, Style: l.Muted}, chart.Line{{Text: step.Summary, Style: style}}, width)...)
	}
	return slices.Concat(make([]chart.Line, first), lines, make([]chart.Line, len(steps)-end))
}

// lineageLines draw the current unit's ancestors as a tree, each with the edit that made it.
func (w *workbench) lineageLines(width int) []chart.Line {
	if w.current() == nil {
		return nil
	}
	l, steps := w.app.look, w.snapshot.Lineage(w.unit)
	var lines []chart.Line
	told := map[int]bool{}
	var tell func(id int32, branch, stem string)
	tell = func(id int32, branch, stem string) {
		line := chart.Line{{Text: branch, Style: l.Border}, {Text: fmt.Sprint(id, "  "), Style: l.Strong}}
		at := slices.IndexFunc(steps, func(step session.Step) bool { return slices.Contains(step.Created, id) })
		if at < 0 {
			lines = append(lines, append(line, chart.Span{Text: "from the " + w.job(), Style: l.Muted}))
			return
		}
		step := steps[at]
		line = append(line, chart.Span{Text: fmt.Sprintf("step %d: ", step.Number), Style: l.Muted})
		if line.Width()+chart.Width(step.Summary) > width {
			step.Summary, _, _ = strings.Cut(step.Summary, ":")
		}
		lines = append(lines, append(line, chart.Span{Text: step.Summary}))
		if told[at] { // parts of one split that were merged again share their ancestors
			return
		}
		told[at] = true
		for i, parent := range step.Removed {
			if i < len(step.Removed)-1 {
				tell(parent, stem+"├─", stem+"│ ")
			} else {
				tell(parent, stem+"└─", stem+"  ")
			}
		}
	}
	tell(w.unit, "", "")
	return lines
}
