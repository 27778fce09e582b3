package tui

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"winnow/session"
	"winnow/sorting/propose"
	"winnow/ui/chart"
)

// proposal is a merge, or a split if Other is noUnit.
type proposal struct{ propose.Partner }

// syncProposals looks for merges and then for splits. Earlier ones whose units still exist serve meanwhile.
func (w *workbench) syncProposals() {
	sorting := w.snapshot.Sorting
	w.merges.want(w.crew, sorting, func(ctx context.Context) ([]propose.Partner, error) { return propose.Merges(ctx, sorting) })
	if w.merges.fresh() {
		w.splits.want(w.crew, sorting, func(ctx context.Context) ([]propose.SplitProposal, error) { return propose.Splits(ctx, sorting) })
	}
}

// listProposals keeps the cursor on its proposal as others come and go. Noise is not worth mending.
func (w *workbench) listProposals() {
	if w.page != proposalsPage || w.snapshot == nil {
		return
	}
	current, _ := w.proposal()
	w.proposals = nil
	for _, merge := range w.merges.value {
		w.proposals = append(w.proposals, proposal{merge})
	}
	for _, split := range w.splits.value {
		w.proposals = append(w.proposals, proposal{propose.Partner{Unit: split.Unit, Other: noUnit, Score: split.Score, Reason: split.Reason}})
	}
	moot := func(id int32) bool {
		return w.snapshot.Unit(id) == nil || w.snapshot.Unit(id).UserLabel == session.Noise
	}
	w.proposals = slices.DeleteFunc(w.proposals, func(p proposal) bool { return moot(p.Unit) || p.Other != noUnit && moot(p.Other) })
	if at := slices.IndexFunc(w.proposals, func(p proposal) bool { return p.Unit == current.Unit && p.Other == current.Other }); at >= 0 {
		w.proposalList.cursor = at
	}
	w.moveProposal(0)
}

// proposal is the one under the cursor.
func (w *workbench) proposal() (proposal, bool) {
	if w.proposalList.cursor >= len(w.proposals) {
		return proposal{}, false
	}
	p := w.proposals[w.proposalList.cursor]
	return p, p.Unit == w.unit && w.current() != nil && (p.Other == noUnit || w.snapshot.Unit(p.Other) != nil)
}

// moveProposal also keeps the unit table's cursor on the proposal's unit.
func (w *workbench) moveProposal(by int) {
	w.proposalList.move(by, len(w.proposals))
	if len(w.proposals) > 0 && w.tool == nil && w.preview == nil && w.prompt == nil && w.proposals[w.proposalList.cursor].Unit != w.unit {
		w.marked = nil
		w.jumpTo(w.proposals[w.proposalList.cursor].Unit)
	}
}

func (w *workbench) needsProposal() string {
	if _, ok := w.proposal(); !ok {
		return "There is no proposal."
	}
	return w.needsFinalUnits()
}

func (w *workbench) previewProposal() {
	if p, _ := w.proposal(); p.Other == noUnit {
		onUnit(session.SplitEM)(w)
	} else {
		w.merge()
	}
}

func (w *workbench) drawProposals(c chart.Canvas) (caption string) {
	l := w.app.look
	w.proposalList.draw(w.app, c, len(w.proposals), func(row chart.Canvas, i int) {
		p := w.proposals[i]
		text, kind := fmt.Sprintf("split %d", p.Unit), "two clusters"
		if p.Other != noUnit {
			text, kind = fmt.Sprintf("merge %d %d", p.Unit, p.Other), string(p.Kind)
		}
		row.Line(1, 0, chart.Line{{Text: fmt.Sprintf("%-16s", text)}, {Text: kind, Style: l.Muted}})
		if row.W >= 44 {
			row.TextRight(row.W, 0, percent(p.Score)+" likely", l.Muted)
		}
	}, func(i int) { w.clicked(func() { w.moveProposal(i - w.proposalList.cursor) }) })
	switch {
	case !w.merges.fresh() || w.splits.held != w.merges.held:
		if len(w.proposals) == 0 {
			c.Centered("Comparing each unit with its neighbours…", l.Muted)
		}
		return "searching…"
	case cmp.Or(w.merges.err, w.splits.err) != nil:
		c.Centered(cmp.Or(w.merges.err, w.splits.err).Error(), l.Error)
	case len(w.proposals) == 0:
		c.Centered("No unit looks like part of another, or like two.", l.Muted)
	}
	return fmt.Sprintf("%d/%d", min(w.proposalList.cursor+1, len(w.proposals)), len(w.proposals))
}
