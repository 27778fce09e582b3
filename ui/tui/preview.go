package tui

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"winnow/session"
	"winnow/sorting/metrics"
	"winnow/sorting/propose"
	"winnow/ui/chart"
	"winnow/ui/tui/panes"
)

// preview is an edit whose outcome is shown before it is made.
type preview struct {
	edit       session.Edit
	outcome    latest[previewKey, *session.Prepared]
	showBefore bool
	confirmed  bool // to be saved as soon as it is computed
	queued     bool
}

type previewKey struct {
	edit     string
	snapshot *session.Snapshot
}

// prepared is the outcome of the edit as it now stands, or nil.
func (p *preview) prepared() *session.Prepared {
	if !p.outcome.fresh() {
		return nil
	}
	return p.outcome.value
}

func (p *preview) shown(before *session.Snapshot) (*session.Snapshot, []int32) {
	if prepared := p.prepared(); prepared != nil && !p.showBefore {
		return prepared.After, prepared.Created
	}
	return before, slices.DeleteFunc(slices.Clone(p.edit.Units), func(id int32) bool { return before.Unit(id) == nil })
}

func (w *workbench) syncPreview() {
	p := w.preview
	if p == nil || p.queued || len(w.queue) > 0 { // labels given just before bind the refit
		return
	}
	s, edit := w.session, p.edit
	p.outcome.want(w.crew, previewKey{edit.String(), w.snapshot}, func(ctx context.Context) (*session.Prepared, error) { return s.Prepare(ctx, edit) })
	switch {
	case !p.confirmed || !p.outcome.fresh():
	case p.outcome.err != nil:
		p.confirmed, w.held = false, nil
	default:
		p.queued = true
		w.queue = append(w.queue, queuedEdit{edit, p.outcome.value})
	}
}

func (w *workbench) cancelPreview() {
	w.preview.outcome.stop()
	w.preview = nil
}

func (w *workbench) previewing(kinds ...session.Kind) bool {
	return w.preview != nil && (len(kinds) == 0 || slices.Contains(kinds, w.preview.edit.Kind))
}

func (w *workbench) setParts(key string) {
	parts, _ := strconv.Atoi(key) // 0, for automatic, unless the key is a digit
	w.preview.edit = session.Edit{Kind: session.SplitEM, Units: w.preview.edit.Units, Parts: parts}
}

// tunePreview changes the one number that the previewed edit has.
func (w *workbench) tunePreview(key string) {
	edit, by := &w.preview.edit, direction(key)
	switch {
	case edit.Kind == session.TrimOutliers && edit.Sigmas == 0:
		edit.Sigmas = 4
	case edit.Kind == session.TrimOutliers:
		edit.Sigmas = max(edit.Sigmas+0.5*float64(by), 1)
	case edit.MinSize == 0:
		edit.MinSize = 50
	case by > 0:
		edit.MinSize = min(2*edit.MinSize, 1<<20)
	default:
		edit.MinSize = max(edit.MinSize/2, 5)
	}
}

func (w *workbench) previewLines(width int) []chart.Line {
	l, p := w.app.look, w.preview
	var lines []chart.Line
	prepared := p.prepared()
	switch {
	case prepared != nil:
		lines = chart.Line{{Text: "If you confirm: ", Style: l.Accent}, {Text: prepared.Summary}}.Wrap(width, math.MaxInt)
	case p.outcome.fresh():
		lines = append(lines, wrapped(p.outcome.err.Error(), width, 0, l.Error)...)
	default:
		lines = append(lines, chart.Line{{Text: "Fitting…", Style: l.Muted}})
	}
	showsAfter := prepared != nil && !p.showBefore
	lines = append(lines, w.outcomeLines("Before", w.snapshot, p.edit.Units, !showsAfter, width)...)
	lines = append(lines, w.mergeEvidence(width)...)
	if prepared != nil {
		lines = append(lines, w.outcomeLines("After", prepared.After, prepared.Created, showsAfter, width)...)
		lines = append(lines, w.neighbourLines(prepared, width)...)
	}
	return lines
}

// mergeEvidence says how the two units of a merge relate.
func (w *workbench) mergeEvidence(width int) []chart.Line {
	edit := w.preview.edit
	if edit.Kind != session.Merge || len(edit.Units) != 2 {
		return nil
	}
	similar, _ := w.similarTo(edit.Units[0])
	at := slices.IndexFunc(similar, func(p propose.Partner) bool { return p.Other == edit.Units[1] })
	if at < 0 {
		return nil
	}
	style := w.app.look.Muted
	if !similar[at].Proposed {
		style = w.app.look.Warning
	}
	return wrapped(string(similar[at].Kind)+": "+similar[at].Reason, width, 2, style)
}

// neighbourLines list the other units that the refit gives spikes to or takes them from.
func (w *workbench) neighbourLines(prepared *session.Prepared, width int) []chart.Line {
	var moves []string
	for _, id := range prepared.Changed {
		if before, after := prepared.Before.Unit(id), prepared.After.Unit(id); before != nil && after != nil && after.Spikes != before.Spikes {
			moves = append(moves, fmt.Sprintf("%d (%+d)", id, after.Spikes-before.Spikes))
		}
	}
	if len(moves) == 0 {
		return nil
	}
	return append([]chart.Line{nil}, wrapped("Neighbours that gain or lose spikes: "+strings.Join(moves, ", "), width, 0, w.app.look.Muted)...)
}

// outcomeLines describe one side of a preview.
func (w *workbench) outcomeLines(title string, snapshot *session.Snapshot, ids []int32, shown bool, width int) []chart.Line {
	l := w.app.look
	numbers := func(spikes, contamination, snr, isolation string) string {
		if width < 48 {
			return fmt.Sprintf("%7s%7s  ", spikes, contamination)
		}
		return fmt.Sprintf("%7s%7s%6s%6s  ", spikes, contamination, snr, isolation)
	}
	heading := chart.Line{{Text: fmt.Sprintf("%-8s", title), Style: l.Strong}, {Text: numbers("spikes", "contam", "snr", "isol") + "verdict", Style: l.Muted}}
	lines := []chart.Line{nil, heading}
	for place, id := range ids {
		unit := snapshot.Unit(id)
		if unit == nil {
			continue
		}
		name := chart.Span{Text: fmt.Sprintf("  %-6d", id)}
		if shown && place < mostShown {
			name = chart.Span{Text: fmt.Sprintf("%s %-6d", l.Bullet(place), id), Style: l.Unit(place)}
		}
		v, verdict := unit.Values, w.verdictSpan(unit)
		verdict.Text = strings.TrimSuffix(verdict.Text, " spikes")
		row := numbers(panes.Number(float64(unit.Spikes)), percent(v[metrics.FalseSpikes]), panes.Number(v[metrics.SNR]), panes.Number(v[metrics.IsolationDistance]))
		lines = append(lines, chart.Line{name, {Text: row}, verdict})
		if title == "After" {
			lines = append(lines, wrapped(unit.Verdict.Reason, width, 2, l.Muted)...)
		}
	}
	return lines
}
