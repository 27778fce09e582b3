package tui

import (
	"context"
	"fmt"
	"slices"

	"winnow/session"
	"winnow/sorting/propose"
	"winnow/ui/chart"
)

// proposal is a merge, or a split if Other is noUnit.
type proposal struct{ propose.Partner }

func (w *workbench) syncProposals() {
	sorting := w.snapshot.Sorting
	w.proposals.want(w.crew, sorting, func(ctx context.Context) ([]proposal, error) {
		merges, err := propose.Merges(ctx, sorting)
		if err != nil {
			return nil, err
		}
		var all []proposal
		for _, merge := range merges {
			all = append(all, proposal{merge})
		}
		splits, err := propose.Splits(ctx, sorting)
		for _, split := range splits {
			all = append(all, proposal{propose.Partner{Unit: split.Unit, Other: noUnit, Score: split.Score, Reason: split.Reason}})
		}
		return all, err
	})
	w.moveProposal(0)
}

// standing are the proposals whose units still exist; they serve while new ones are being found.
func (w *workbench) standing() []proposal {
	if w.snapshot == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(w.proposals.value), func(p proposal) bool {
		return w.snapshot.Unit(p.Unit) == nil || p.Other != noUnit && w.snapshot.Unit(p.Other) == nil
	})
}

func (w *workbench) proposal() (proposal, bool) {
	if standing := w.standing(); w.proposalList.cursor < len(standing) && standing[w.proposalList.cursor].Unit == w.unit {
		return standing[w.proposalList.cursor], true
	}
	return proposal{}, false
}

// moveProposal also keeps the unit table's cursor on the proposal's unit.
func (w *workbench) moveProposal(by int) {
	standing := w.standing()
	w.proposalList.move(by, len(standing))
	if len(standing) > 0 && w.tool == nil && w.preview == nil && w.prompt == nil && standing[w.proposalList.cursor].Unit != w.unit {
		w.marked = nil
		w.jumpTo(standing[w.proposalList.cursor].Unit)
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
	l, standing := w.app.look, w.standing()
	w.proposalList.draw(w.app, c, len(standing), func(row chart.Canvas, i int) {
		p := standing[i]
		text := fmt.Sprintf("split %d", p.Unit)
		if p.Other != noUnit {
			text = fmt.Sprintf("merge %d %d", p.Unit, p.Other)
			p.Reason = string(p.Kind)
		}
		row.Line(1, 0, chart.Line{{Text: fmt.Sprintf("%-16s", text)}, {Text: p.Reason, Style: l.Muted}})
	}, func(i int) { w.clicked(func() { w.moveProposal(i - w.proposalList.cursor) }) })
	switch {
	case !w.proposals.fresh():
		return "searching…"
	case w.proposals.err != nil:
		c.Centered(w.proposals.err.Error(), l.Error)
	case len(standing) == 0:
		c.Centered("No unit looks like part of another, or like two.", l.Muted)
	}
	return fmt.Sprint(len(standing))
}
