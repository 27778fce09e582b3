package tui

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"winnow/session"
	"winnow/sorting/metrics"
	"winnow/sorting/propose"
	"winnow/ui/chart"
	"winnow/ui/tui/panes"
)

// partnerWait is how long the charts wait for a unit's partner, so as not to be drawn twice.
const partnerWait = 40 * time.Millisecond

// likenesses remembers the similar units of each unit that has been, or may soon be, under the cursor.
type likenesses struct {
	sorting *metrics.Sorting
	known   map[int32][]propose.Partner
	pending map[int32]bool
	overdue map[int32]bool // false from when the cursor reaches a unit, true after partnerWait
}

// pairing says which of the similar units, if any, is drawn beside the unit under the cursor.
type pairing struct {
	list
	mode   pairingMode
	wanted *int32 // to be chosen once the similar units are known
}

type pairingMode int

const (
	ifAlike pairingMode = iota // an unlike neighbour would only crowd the unit's own evidence
	paired
	alone
)

func alike(p propose.Partner) bool { return p.Score > 0.02 }

// similarTo gives a unit's neighbours, the likeliest partner first, and whether they are known yet.
func (w *workbench) similarTo(id int32) (similar []propose.Partner, known bool) {
	if w.snapshot != nil && w.likenesses.sorting == w.snapshot.Sorting {
		similar, known = w.likenesses.known[id]
	}
	return similar, known
}

// findSimilar starts on a unit's neighbours, unless as many searches as most are running.
func (w *workbench) findSimilar(id int32, most int) {
	if w.likenesses.sorting != w.snapshot.Sorting {
		w.likenesses = likenesses{w.snapshot.Sorting, map[int32][]propose.Partner{}, map[int32]bool{}, map[int32]bool{}}
	}
	l := w.likenesses
	if _, known := l.known[id]; known || l.pending[id] || len(l.pending) >= most {
		return
	}
	l.pending[id] = true
	background(w.crew, func(context.Context) ([]propose.Partner, error) { return propose.Similar(l.sorting, id), nil }, func(similar []propose.Partner, _ error) {
		l.known[id] = similar
		delete(l.pending, id)
	})
}

func (w *workbench) syncSimilar() {
	if w.current() == nil {
		return
	}
	w.findSimilar(w.unit, 2)
	similar, known := w.similarTo(w.unit)
	if id, overdue := w.unit, w.likenesses.overdue; !known {
		if _, timed := overdue[id]; !timed {
			overdue[id] = false
			w.app.after(partnerWait, func() { overdue[id] = true })
		}
	}
	if wanted := w.pairing.wanted; known && wanted != nil {
		w.pairing = pairing{}
		if at := slices.IndexFunc(similar, func(p propose.Partner) bool { return p.Other == *wanted }); at >= 0 {
			w.pairing.cursor, w.pairing.mode = at, paired
		}
	}
}

// awaitsPartner reports whether the charts are held back until the similar units are known.
func (w *workbench) awaitsPartner() bool {
	if _, known := w.similarTo(w.unit); known || w.current() == nil || !w.browsing() || w.page == proposalsPage {
		return false
	}
	return w.pairing.wanted != nil || !w.likenesses.overdue[w.unit]
}

// lookAhead finds the similar units of the rows that the cursor is likely to reach next.
func (w *workbench) lookAhead() {
	if row, ok := w.nextUnlabelled([]int32{w.unit}); ok {
		w.findSimilar(w.rows[row].ID, 1)
	}
	for _, by := range []int{1, 2, -1, 3, 4} {
		if row := w.table.cursor + by; row >= 0 && row < len(w.rows) {
			w.findSimilar(w.rows[row].ID, 1)
		}
	}
}

// candidate is the unit that is, or would next be, shown beside a single selected one.
func (w *workbench) candidate() (propose.Partner, bool) {
	if w.page == proposalsPage {
		proposal, ok := w.proposal()
		return proposal.Partner, ok && proposal.Other != noUnit
	}
	similar, _ := w.similarTo(w.unit)
	if len(w.marked) > 0 || w.pairing.cursor >= len(similar) {
		return propose.Partner{}, false
	}
	return similar[w.pairing.cursor], true
}

// partner is the candidate, if it is shown.
func (w *workbench) partner() (propose.Partner, bool) {
	candidate, ok := w.candidate()
	return candidate, ok && (w.page == proposalsPage || w.pairing.mode == paired || w.pairing.mode == ifAlike && alike(candidate))
}

func (w *workbench) nextPartner(by int) {
	if _, shown := w.partner(); shown {
		similar, _ := w.similarTo(w.unit)
		w.pairing.move(by, len(similar))
	}
	w.marked, w.pairing.mode = nil, paired
}

func (w *workbench) swapWithPartner() {
	partner, _ := w.partner()
	back := w.unit
	w.jumpTo(partner.Other)
	w.pairing.wanted = &back
}

func labellingPartner(label session.Label) func(*workbench) {
	return func(w *workbench) {
		partner, _ := w.partner()
		w.start(session.Edit{Kind: session.SetLabel, Units: []int32{partner.Other}, Label: label})
	}
}

func (w *workbench) needsPartner() string {
	if _, ok := w.partner(); !ok || w.page == proposalsPage {
		return cmp.Or(w.needsUnit(), "No similar unit is shown; space shows one.")
	}
	return ""
}

func (w *workbench) needsSeveral() string {
	_, known := w.similarTo(w.unit)
	if _, ok := w.candidate(); !ok && len(w.selected()) < 2 && (known || len(w.marked) > 0) {
		return "A merge needs two units: x marks one, and the other is under the cursor."
	}
	return ""
}

func (w *workbench) drawSimilar(c chart.Canvas) (caption string) {
	l := w.app.look
	similar, known := w.similarTo(w.unit)
	_, shown := w.shown()
	rows := w.pairing.list
	if _, ok := w.partner(); !ok {
		rows.cursor = -1
	}
	rows.draw(w.app, c, len(similar), func(row chart.Canvas, i int) {
		partner, unit, style := similar[i], w.snapshot.Unit(similar[i].Other), l.Muted
		if partner.Proposed {
			style = l.Warning
		}
		w.drawName(row, unit, shown)
		line := chart.Line{{Text: fmt.Sprintf("%5s ", similarity(partner.Similarity))}, {Text: string(partner.Kind), Style: style}}
		if c.W >= 50 {
			line = slices.Insert(line, 0, chart.Span{Text: fmt.Sprintf("%7s ", panes.Number(float64(unit.Spikes)))})
			if apart := math.Abs(unit.DepthUM - w.current().DepthUM); !math.IsNaN(apart) {
				row.TextRight(row.W, 0, fmt.Sprintf("%.0f µm away", apart), l.Muted)
			}
		}
		row.Line(labelEnd, 0, line)
	}, func(i int) { w.clicked(func() { w.pairing.cursor, w.pairing.mode, w.marked = i, paired, nil }) })
	w.pairing.top = rows.top
	if w.current() == nil {
		return ""
	}
	if known && len(similar) == 0 {
		c.Centered("No other unit is near.", l.Muted)
	}
	return fmt.Sprintf("to %d: space, b", w.unit)
}

func similarity(value float64) string {
	if math.IsNaN(value) {
		return panes.Number(value)
	}
	return fmt.Sprintf("%.2f", value)
}
