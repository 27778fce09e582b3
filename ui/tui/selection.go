package tui

import (
	"cmp"
	"context"
	"math"
	"reflect"
	"slices"
	"time"

	"winnow/session"
	"winnow/sorting/metrics"
)

const (
	noUnit int32 = -1
	// mostShown units are drawn at once; a larger selection is still labelled or merged whole.
	mostShown = 6
	// queueOrder puts the most doubtful first.
	queueOrder = "-doubt"
)

// selection is the unit table's state. The selection proper is the marked units and the one under the
// cursor. With no marks, charts also show a partner: one of the units most like it.
type selection struct {
	filter, order string
	rows          []*session.Unit
	table         list
	// rank keeps the queue's order while units are edited: a new unit takes its parent's place.
	rank map[int32]float64

	unit   int32
	marked []int32

	pairing pairing

	saved  session.Selection
	saving bool
}

func newSelection() selection {
	return selection{order: queueOrder, unit: noUnit}
}

// show takes a newer snapshot of the same session.
func (w *workbench) show(snapshot *session.Snapshot) {
	if snapshot != w.snapshot {
		w.snapshot = snapshot
		w.marked = slices.DeleteFunc(w.marked, func(id int32) bool { return snapshot.Unit(id) == nil })
		w.relist()
	}
}

// relist rebuilds the rows. The unit under the cursor stays listed until the cursor leaves it and the
// rows are next rebuilt, even if the filter no longer holds for it.
func (w *workbench) relist() {
	rows, err := w.snapshot.Select(w.filter, w.order)
	if err != nil { // a filter or order saved by another version
		w.filter, w.order, rows = "", queueOrder, slices.Clone(w.snapshot.Units())
	}
	isCurrent := func(u *session.Unit) bool { return u.ID == w.unit }
	if unit := w.current(); unit != nil && !slices.ContainsFunc(rows, isCurrent) {
		rows = slices.Insert(rows, min(w.table.cursor, len(rows)), unit)
	}
	if w.order == queueOrder {
		for _, unit := range rows {
			w.rankUnit(unit)
		}
		slices.SortFunc(rows, func(a, b *session.Unit) int {
			return cmp.Or(cmp.Compare(w.rank[b.ID], w.rank[a.ID]), cmp.Compare(a.ID, b.ID))
		})
	}
	w.rows = rows
	if row := slices.IndexFunc(rows, isCurrent); row >= 0 {
		w.table.cursor = row
	} else {
		w.moveTo(w.table.cursor)
	}
}

func (w *workbench) rankUnit(unit *session.Unit) {
	if _, known := w.rank[unit.ID]; known {
		return
	}
	w.rank[unit.ID] = unit.Verdict.Doubt
	for _, parent := range slices.Backward(unit.Parents) {
		if rank, known := w.rank[parent]; known {
			w.rank[unit.ID] = rank
		}
	}
}

// arrange sets the filter and the order, unless either is wrong.
func (w *workbench) arrange(filter, order string) error {
	rows, err := w.snapshot.Select(filter, order)
	if err != nil {
		return err
	}
	if filter != w.filter {
		w.marked = slices.DeleteFunc(w.marked, func(id int32) bool { return !slices.Contains(rows, w.snapshot.Unit(id)) })
	}
	if !slices.Contains(rows, w.current()) {
		w.unit, w.table.cursor = noUnit, 0
	}
	w.filter, w.order = filter, order
	clear(w.rank)
	w.relist()
	return nil
}

func (w *workbench) moveTo(row int) {
	w.table.cursor = max(min(row, len(w.rows)-1), 0)
	id := noUnit
	if len(w.rows) > 0 {
		id = w.rows[w.table.cursor].ID
	}
	if id != w.unit {
		w.unit, w.pairing = id, pairing{}
	}
}

// jumpTo puts the cursor on a unit, listed or not.
func (w *workbench) jumpTo(id int32) {
	w.unit, w.pairing = id, pairing{}
	w.relist()
}

// nextUnlabelled finds the next row that awaits a label, apart from those about to get one.
func (w *workbench) nextUnlabelled(except []int32) (row int, ok bool) {
	for _, queued := range w.queue {
		except = slices.Concat(except, queued.edit.Units)
	}
	for i := range w.rows {
		row := (w.table.cursor + 1 + i) % len(w.rows)
		if unit := w.rows[row]; unit.UserLabel == session.Unlabelled && !slices.Contains(except, unit.ID) {
			return row, true
		}
	}
	return 0, false
}

func (w *workbench) toggleMark(id int32) {
	if at := slices.Index(w.marked, id); at >= 0 {
		w.marked = slices.Delete(w.marked, at, at+1)
	} else {
		w.marked = append(w.marked, id)
	}
}

// extendMarks marks the unit under the cursor and its neighbour, and moves there.
func (w *workbench) extendMarks(key string) {
	for _, by := range []int{0, direction(key)} {
		if w.moveTo(w.table.cursor + by); !slices.Contains(w.marked, w.unit) {
			w.marked = append(w.marked, w.unit)
		}
	}
}

func (w *workbench) markAll() {
	w.marked = idsOf(w.rows)
	w.say(session.Count(len(w.marked), "unit") + " marked. A label now applies to them all; esc unmarks them.")
}

func idsOf(units []*session.Unit) []int32 {
	ids := make([]int32, len(units))
	for i, unit := range units {
		ids[i] = unit.ID
	}
	return ids
}

// selected are the marked units, in the order of marking, and then the one under the cursor.
func (w *workbench) selected() []int32 {
	ids := slices.Clone(w.marked)
	if w.current() != nil && !slices.Contains(ids, w.unit) {
		ids = append(ids, w.unit)
	}
	return ids
}

// compared are the selected units with the partner.
func (w *workbench) compared() []int32 {
	if partner, ok := w.partner(); ok {
		return []int32{w.unit, partner.Other}
	}
	return w.selected()
}

// shown gives the units that charts draw, in the order of their colours, and the snapshot that has them.
func (w *workbench) shown() (*session.Snapshot, []int32) {
	snapshot, ids := w.snapshot, w.compared()
	if w.preview != nil {
		snapshot, ids = w.preview.shown(snapshot)
	} else if w.tool != nil {
		ids = slices.Concat([]int32{w.unit}, slices.DeleteFunc(w.selected(), func(id int32) bool { return id == w.unit }))
	}
	return snapshot, ids[:min(len(ids), mostShown)]
}

// likest finds the unit that is most like one of another sorting of the same recording.
func likest(snapshot *session.Snapshot, old *session.Unit) int32 {
	const umPerDoubling = 30
	best, least := noUnit, math.Inf(1)
	if old == nil {
		return best
	}
	for _, unit := range snapshot.Units() {
		ratio := unit.Values[metrics.AmplitudeMedian] / old.Values[metrics.AmplitudeMedian]
		if distance := math.Abs(unit.DepthUM-old.DepthUM) + umPerDoubling*(math.Abs(math.Log2(ratio))+min(math.Abs(float64(unit.Site-old.Site)), 8)/4); distance < least {
			best, least = unit.ID, distance
		}
	}
	return best
}

func (w *workbench) selectionToSave() session.Selection {
	view := map[string]string{"page": pages[w.page].name}
	if len(w.marked) > 0 && !slices.Contains(w.marked, w.unit) {
		view["cursor"] = "unmarked"
	}
	others := slices.DeleteFunc(slices.Clone(w.marked), func(id int32) bool { return id == w.unit })
	return session.Selection{Units: append([]int32{w.unit}, others...), Filter: w.filter, Sort: w.order, View: view}
}

// restore takes up a saved selection, whose first unit is the one under the cursor.
func (w *workbench) restore(saved session.Selection) {
	w.filter, w.order = saved.Filter, cmp.Or(saved.Sort, queueOrder)
	if ids := slices.DeleteFunc(slices.Clone(saved.Units), func(id int32) bool { return w.snapshot.Unit(id) == nil }); len(ids) > 0 {
		w.unit = ids[0]
		if saved.View["cursor"] == "unmarked" {
			w.marked = ids[1:]
		} else if len(ids) > 1 {
			w.marked = ids
		}
	}
	if at := slices.IndexFunc(pages[:], func(p pageSpec) bool { return p.name == saved.View["page"] }); at >= 0 {
		w.turnTo(page(at))
	}
}

func (w *workbench) savable() bool {
	return w.session != nil && w.session.ReadOnly() == nil && !w.snapshot.Provisional && w.current() != nil
}

// syncSaving saves a changed selection shortly after, so that a killed process loses little of it.
func (w *workbench) syncSaving() {
	if w.saving || !w.savable() || reflect.DeepEqual(w.saved, w.selectionToSave()) {
		return
	}
	w.saving = true
	w.app.after(300*time.Millisecond, func() {
		if w.saving = w.savable(); !w.saving {
			return
		}
		s, selection := w.session, w.selectionToSave()
		w.saved = selection
		chore(w.crew, func(context.Context) error { return s.SaveSelection(selection) }, func(err error) {
			w.saving = false
			w.report(err)
		})
	})
}

func (w *workbench) startQueue() {
	w.report(w.arrange(w.filter, queueOrder))
	w.turnTo(reviewPage)
	w.marked, w.table.cursor = nil, -1
	row, ok := w.nextUnlabelled(nil)
	if w.moveTo(row); !ok {
		w.say("Every listed unit has your label.")
	}
}
