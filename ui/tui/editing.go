package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"winnow/session"
	"winnow/session/phy"
	"winnow/sorting/propose"
)

// editing is the state of edits that are being shaped, previewed or saved.
type editing struct {
	tool    *tool
	preview *preview
	// queue holds edits in the order they were made; the first is being saved if committing is set.
	queue      []queuedEdit
	committing bool
	recovering []int32
	edited     bool // since the screen opened
	exporting  bool
}

type queuedEdit struct {
	edit     session.Edit
	prepared *session.Prepared // nil: not yet computed
}

// reshapes reports whether the edit can make or remove units or spikes.
func reshapes(edit session.Edit) bool {
	return edit.Kind != session.SetLabel && edit.Kind != session.Accept && edit.Kind != session.SetNote
}

func (w *workbench) reshaping() bool {
	return slices.ContainsFunc(w.queue, func(q queuedEdit) bool { return reshapes(q.edit) })
}

// start takes an edit the way that suits it: through a preview, in the background, or at once.
func (w *workbench) start(edit session.Edit) {
	switch {
	case edit.Kind == session.Recover:
		w.recover(edit)
	case edit.Kind == session.Undo || edit.Kind == session.Redo || edit.Kind == session.Refit || !reshapes(edit):
		w.queue = append(w.queue, queuedEdit{edit: edit})
	default:
		w.preview, w.zoomed = &preview{edit: edit}, false
	}
}

func (w *workbench) syncEdits() {
	w.syncPreview()
	w.syncTraces()
	if w.tool != nil {
		w.placePointer()
	}
	if w.committing || len(w.queue) == 0 {
		return
	}
	s, next := w.session, w.queue[0]
	w.committing = true
	background(w.crew, func(ctx context.Context) (session.Result, error) {
		if next.prepared != nil {
			return s.Commit(next.prepared)
		}
		return s.Do(ctx, next.edit)
	}, func(result session.Result, err error) {
		w.queue, w.committing = w.queue[1:], false
		if next.prepared != nil && next.edit.Kind != session.Recover {
			w.preview, w.tool = nil, nil
		}
		if err != nil {
			w.held = nil // they were typed expecting this edit to work
			w.report(fmt.Errorf("%s: %w", next.edit, err))
			return
		}
		if w.message.style != w.app.look.Error || w.message.text == "" {
			w.say(result.Summary)
		}
		w.edited = true
		w.follow(next.edit, result, s.Snapshot())
	})
}

// follow shows the snapshot after an edit, with the cursor on what the edit made.
func (w *workbench) follow(edit session.Edit, result session.Result, snapshot *session.Snapshot) {
	undoes := edit.Kind == session.Undo || edit.Kind == session.Redo
	switch {
	case edit.Kind == session.Recover && snapshot.Unit(w.unit) != nil:
	case len(result.Created) > 0:
		w.unit, w.marked, w.pairing = result.Created[0], nil, pairing{}
		if len(result.Created) > 1 {
			w.pairing.wanted = &result.Created[1]
		}
	case undoes && len(result.Changed) > 0 && !slices.Contains(result.Changed, w.unit):
		w.unit, w.pairing = result.Changed[0], pairing{}
	}
	w.show(snapshot)
	if !reshapes(edit) && edit.Kind != session.SetNote && w.reviewed() == len(snapshot.Units()) {
		w.say(result.Summary + ". Every unit now has your label; :export DIR writes a phy folder.")
	}
}

func (w *workbench) reviewed() (count int) {
	for _, unit := range w.snapshot.Units() {
		if unit.UserLabel != session.Unlabelled {
			count++
		}
	}
	return count
}

// judge labels the selection and moves on: through the queue if the unit was awaiting a label, and
// otherwise down the table.
func (w *workbench) judge(edit session.Edit) {
	edit.Units = w.selected()
	clears := edit.Kind == session.SetLabel && edit.Label == session.Unlabelled
	switch awaited := w.current().UserLabel == session.Unlabelled; {
	case clears || w.page == proposalsPage:
	case awaited || len(edit.Units) > 1:
		if row, ok := w.nextUnlabelled(edit.Units); ok {
			w.moveTo(row)
		}
	default:
		w.moveTo(w.table.cursor + 1)
	}
	w.marked = nil
	w.start(edit)
}

func labelling(label session.Label) func(*workbench) {
	return func(w *workbench) { w.judge(session.Edit{Kind: session.SetLabel, Label: label}) }
}

// onUnit makes an action that starts an edit of the unit under the cursor.
func onUnit(kind session.Kind) func(*workbench) {
	return func(w *workbench) { w.start(session.Edit{Kind: kind, Units: []int32{w.unit}}) }
}

func (w *workbench) merge() {
	edit := session.Edit{Kind: session.Merge, Units: w.selected()}
	if partner, ok := w.candidate(); ok {
		edit.Units, edit.DropDuplicates = []int32{w.unit, partner.Other}, partner.Kind == propose.DoubleCount
	}
	w.start(edit)
}

// recover searches the recording while the user carries on, and saves the result when it comes.
func (w *workbench) recover(edit session.Edit) {
	s, id := w.session, edit.Units[0]
	if slices.Contains(w.recovering, id) {
		return
	}
	w.recovering = append(w.recovering, id)
	w.say(fmt.Sprintf("Searching the recording for spikes that unit %d missed. Carry on meanwhile.", id))
	background(w.crew, func(ctx context.Context) (*session.Prepared, error) { return s.Prepare(ctx, edit) }, func(prepared *session.Prepared, err error) {
		w.recovering = slices.DeleteFunc(w.recovering, func(other int32) bool { return other == id })
		if err != nil {
			w.report(fmt.Errorf("%s: %w", edit, err))
			return
		}
		w.queue = append(w.queue, queuedEdit{edit, prepared})
	})
}

// export writes a phy folder while the user carries on.
func (w *workbench) export(typed string) error {
	dir, err := resolveTyped(typed, ".")
	switch {
	case err != nil:
		return err
	case w.exporting:
		return errors.New("an export is still being written")
	case len(w.queue) > 0:
		return errors.New("an edit is still being saved")
	}
	s := w.session
	w.exporting = true
	background(w.crew, func(ctx context.Context) (notices []string, err error) {
		err = phy.Export(ctx, s, dir, phy.ExportOptions{Notice: func(text string) { notices = append(notices, text) }})
		return notices, err
	}, func(notices []string, err error) {
		w.exporting = false
		w.say(strings.Join(append([]string{"Exported to " + dir + "."}, notices...), " "))
		w.report(err)
	})
	return nil
}

// The reasons for which an action is unavailable.

func (w *workbench) needsUnits() string {
	if w.snapshot == nil {
		return "There are no units yet."
	}
	return ""
}

func (w *workbench) needsUnit() string {
	if w.snapshot != nil && w.current() == nil {
		return "No unit is selected."
	}
	return w.needsUnits()
}

func (w *workbench) needsWriting() string {
	if w.session != nil && w.session.ReadOnly() != nil {
		return "Read-only: " + w.session.ReadOnly().Error()
	}
	return w.needsUnits()
}

func (w *workbench) needsLabelling() string {
	if w.justReplaced {
		return "The final units have just arrived, so that key was ignored."
	}
	return cmp.Or(w.needsWriting(), w.needsUnit())
}

func (w *workbench) needsUndone() string {
	if reason := w.needsWriting(); reason != "" || w.snapshot.CanRedo() {
		return reason
	}
	return "There is nothing to redo."
}

func (w *workbench) needsFinalUnits() string {
	if w.snapshot != nil && w.snapshot.Provisional {
		return fmt.Sprintf("These units are provisional. They can be labelled now, and edited once the %s is done.", w.job())
	}
	return w.needsLabelling()
}

func (w *workbench) needsFeatures() string {
	if reason := w.needsFinalUnits(); reason != "" || len(w.snapshot.Sorting.Set.Features) > 0 {
		return reason
	}
	return "This needs features, which come from the raw recording: open the folder with --recording. Cuts (c) work without."
}
