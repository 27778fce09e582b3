package tui

import (
	"fmt"
	"image"
	"math"
	"slices"
	"strconv"
	"strings"

	"winnow/session"
	"winnow/sorting/metrics"
	"winnow/ui/chart"
	"winnow/ui/tui/panes"
)

// column is a number in the unit table.
type column struct {
	name, head string // name is the session's, as filters and orders spell it
	format     func(float64) string
	value      func(*session.Unit) float64
}

func (c column) width() int { return max(len(c.head), 5) + 1 }

// columns lists the everyday numbers under short heads, and then all the others.
var columns = func() []column {
	short := []column{
		{name: "n_spikes", head: "spikes", format: panes.Number},
		{name: "snr", head: "snr", format: panes.Number},
		{name: "rp_contamination", head: "refr", format: percent},
		{name: "firing_rate", head: "Hz", format: panes.Number},
		{name: "amplitude_median", head: "amp", format: panes.Number},
		{name: "presence_ratio", head: "pres", format: percent},
		{name: "isolation_distance", head: "isol", format: panes.Number},
		{name: "depth_um", head: "depth", format: func(um float64) string { return panes.Number(math.Floor(um + 0.5)) }},
		{name: "doubt", head: "doubt", format: percent},
	}
	var others []column
	for _, source := range session.Columns {
		if at := slices.IndexFunc(short, func(c column) bool { return c.name == source.Name }); at >= 0 {
			short[at].value = source.Number
		} else if source.Number != nil && source.Name != "id" {
			others = append(others, column{source.Name, source.Name, panes.Number, source.Number})
		}
	}
	return slices.Concat(short, others)
}()

func percent(share float64) string {
	if math.IsNaN(share) {
		return panes.Number(share)
	}
	if share >= 0.0005 && share < 0.0095 {
		return fmt.Sprintf("%.1f%%", 100*share)
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

// sortedBy is the first key of the order.
func (w *workbench) sortedBy() (name string, descending bool) {
	name, _, _ = strings.Cut(w.order, ",")
	return strings.CutPrefix(strings.TrimSpace(name), "-")
}

// sortBy orders the table by a column, or reverses it if it already is.
func (w *workbench) sortBy(name string) {
	current, descending := w.sortedBy()
	if name == current && !descending || name != current && name != "id" && name != "label" {
		name = "-" + name
	}
	w.report(w.arrange(w.filter, name))
}

func (w *workbench) stepSort(by int) {
	names := []string{"id", "label"}
	for _, column := range columns {
		names = append(names, column.name)
	}
	current, _ := w.sortedBy()
	at := slices.Index(names, current)
	if w.order == queueOrder && by > 0 { // from the queue, start at the table's left edge
		at = -1
	}
	w.sortBy(names[(at+by+len(names))%len(names)])
}

// visibleColumns are the first that fit and that some unit has, with the one that orders the table among them.
func (w *workbench) visibleColumns(width int) []column {
	name, _ := w.sortedBy()
	at := slices.IndexFunc(columns, func(c column) bool { return c.name == name })
	reserved := at >= 0 && w.order != queueOrder && columns[at].width() <= width
	var visible []column
	if reserved {
		width -= columns[at].width()
	}
	for i, column := range columns {
		if reserved && i == at {
			visible = append(visible, column)
		} else if width > 0 && slices.ContainsFunc(w.snapshot.Units(), func(u *session.Unit) bool { return !math.IsNaN(column.value(u)) }) {
			if width -= column.width(); width >= 0 {
				visible = append(visible, column)
			}
		}
	}
	return visible
}

// labelSpan is the user's label with a tick, an imported one bare, or the automatic one with a question mark.
func (w *workbench) labelSpan(unit *session.Unit) chart.Span {
	label := string(unit.Label())
	style := w.app.look.Label(label)
	if unit.UserLabel != session.Unlabelled {
		return chart.Span{Text: label + "✓", Style: style.With(chart.Bold)}
	}
	if unit.SorterLabel != session.Unlabelled {
		return chart.Span{Text: label, Style: style}
	}
	if unit.Verdict.Class == metrics.TooFew {
		return chart.Span{Text: "few?", Style: w.app.look.Muted}
	}
	return chart.Span{Text: label + "?", Style: style}
}

// The columns at which a row's id ends and its label starts and ends.
const (
	idEnd      = 6
	labelStart = 7
	labelEnd   = 13
)

// drawName starts a unit's row: its colour if it is shown, its id, a sign for a note, and its label.
func (w *workbench) drawName(row chart.Canvas, unit *session.Unit, shown []int32) {
	l := w.app.look
	style := l.Text
	if place := slices.Index(shown, unit.ID); place >= 0 {
		style = l.Unit(place).With(chart.Bold)
		row.Text(0, 0, l.Bullet(place), style)
	}
	if slices.Contains(w.marked, unit.ID) {
		row.Text(1, 0, "▌", l.Accent)
	}
	row.TextRight(idEnd, 0, strconv.Itoa(int(unit.ID)), style)
	if unit.Note != "" {
		row.Text(idEnd, 0, "*", l.Accent)
	}
	row.Line(labelStart, 0, chart.Line{w.labelSpan(unit)})
}

func (w *workbench) drawUnits(c chart.Canvas) (caption string) {
	l, visible := w.app.look, w.visibleColumns(c.W-labelEnd)
	sorted, descending := w.sortedBy()
	sign := map[bool]string{true: "↓", false: "↑"}[descending]
	if l.ASCII { // as orders are typed
		sign = map[bool]string{true: "-", false: "+"}[descending]
	}
	head := func(name, text string, end int) {
		style := l.Muted
		if name == sorted {
			style, text = l.Accent, sign+text
		}
		start := c.TextRight(end, 0, text, style)
		w.app.on(c.Part(chart.Area(start, 0, end-start, 1)), click, func(image.Point) { w.clicked(func() { w.sortBy(name) }) })
	}
	head("id", "id", idEnd)
	head("label", "label", labelEnd-1)
	x := labelEnd
	for _, column := range visible {
		x += column.width()
		head(column.name, column.head, x)
	}
	_, shown := w.shown()
	w.table.draw(w.app, c.Rows(1, c.H-1), len(w.rows), func(row chart.Canvas, i int) {
		unit, x := w.rows[i], labelEnd
		w.drawName(row, unit, shown)
		for _, column := range visible {
			x += column.width()
			row.TextRight(x, 0, column.format(column.value(unit)), l.Text)
		}
		w.app.on(row, otherClick, func(image.Point) { w.clicked(func() { w.markWithMouse(unit.ID) }) })
	}, func(i int) { w.clicked(func() { w.moveTo(i) }) })

	if len(w.snapshot.Units()) == 0 {
		c.Centered("No units were found in this recording. The log (l) may say why.", l.Warning)
	} else if len(w.rows) == 0 {
		c.Centered("No unit passes the filter; / changes it.", l.Muted)
	}
	caption = fmt.Sprintf("%d/%d", min(w.table.cursor+1, len(w.rows)), len(w.rows))
	if len(w.marked) > 0 {
		caption += fmt.Sprintf(", %d selected", len(w.selected()))
	}
	if w.filter != "" {
		return caption + " where " + w.filter
	}
	if w.order == queueOrder {
		return caption + " doubtful first"
	}
	return caption + " by " + sorted
}

// markWithMouse adds a unit to the selection, or takes it out, as ctrl-click does elsewhere.
func (w *workbench) markWithMouse(id int32) {
	w.marked = w.selected()
	if w.toggleMark(id); len(w.marked) > 0 {
		w.jumpTo(w.marked[len(w.marked)-1])
	}
}
