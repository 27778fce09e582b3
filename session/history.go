package session

import (
	"errors"
	"slices"
	"time"

	"winnow/sorting/metrics"
)

// An undo or redo is one more entry of the journal, which is never rewritten. After
//
//	merge 3 7, label 21 good, undo, undo, redo, split 5
//
// the merge and the split are in force, and the label stays in the history as undone.

type operation string

const (
	opEdit  operation = "edit"
	opCarry operation = "carry" // an edit that brings over the labels of the provisional units
	opUndo  operation = "undo"
	opRedo  operation = "redo"
)

// entry is a line of the journal. It holds an edit's outcome, so that replaying it computes nothing.
type entry struct {
	Operation operation `json:"operation"`
	Time      time.Time `json:"time"`
	Command   string    `json:"command,omitempty"`
	Summary   string    `json:"summary,omitempty"`
	Removed   []int32   `json:"removed,omitempty"`
	Units     unitTable `json:"units,omitempty"` // new, changed or measured again
	Marks     []mark    `json:"marks,omitempty"`
	Arrays    extents   `json:"arrays,omitempty"` // those that have grown
}

// mark is a unit's label and note after an edit.
type mark struct {
	ID    int32  `json:"id"`
	Label Label  `json:"label"`
	Note  string `json:"note"`
}

// Step is an edit in a session's history.
type Step struct {
	Number  int       `json:"number"` // from 1
	Time    time.Time `json:"time"`
	Command string    `json:"command"`
	Summary string    `json:"summary"`
	Removed []int32   `json:"removed"`
	Created []int32   `json:"created"`
	Changed []int32   `json:"changed"` // kept their id, with other spikes, label or note
	Undone  bool      `json:"undone"`
}

// change is an edit as the units that it replaced and those that replaced them.
type change struct {
	step          Step
	carry         bool
	before, after []*Unit
}

// stack is an immutable list of changes, newest first, so that snapshots share their past.
type stack struct {
	top  *change
	rest *stack
}

func (s *stack) all(yield func(*change) bool) {
	for ; s != nil && yield(s.top); s = s.rest {
	}
}

type history struct{ every, done, undone *stack }

var (
	errNothingToUndo = errors.New("there is nothing to undo")
	errNothingToRedo = errors.New("there is nothing to redo")
)

// CanUndo tells whether any edit is in force.
func (s *Snapshot) CanUndo() bool { return s.history.done != nil }

// CanRedo tells whether an edit was undone since the last one was made.
func (s *Snapshot) CanRedo() bool { return s.history.undone != nil }

// History lists every edit that was made, oldest first.
func (s *Snapshot) History() []Step {
	steps := []Step{}
	done := s.history.done
	for edit := range s.history.every.all {
		step := edit.step
		if step.Undone = done == nil || done.top != edit; !step.Undone {
			done = done.rest
		}
		steps = append(steps, step)
	}
	slices.Reverse(steps)
	return steps
}

// Lineage lists the edits in force that made or changed a unit or its ancestors, oldest first.
func (s *Snapshot) Lineage(id int32) (steps []Step) {
	family := []int32{id}
	inFamily := func(id int32) bool { return slices.Contains(family, id) }
	for edit := range s.history.done.all {
		made := slices.ContainsFunc(edit.step.Created, inFamily)
		if made || slices.ContainsFunc(edit.step.Changed, inFamily) {
			steps = append(steps, edit.step)
		}
		for _, unit := range edit.after {
			if made && inFamily(unit.ID) {
				family = append(family, unit.Parents...)
			}
		}
	}
	slices.Reverse(steps)
	return steps
}

// after gives the snapshot that follows an entry. sorting holds the units' spikes after it, or is nil
// to have that worked out.
func (s *Snapshot) after(e *entry, sorting *metrics.Sorting) (*Snapshot, Result, error) {
	next := *s
	next.units = slices.Clone(s.units)
	result, lists, err := next.apply(e)
	if err != nil {
		return nil, Result{}, err
	}
	if sorting != nil {
		next.Sorting = sorting
	} else if len(lists) > 0 {
		next.Sorting = s.Sorting.With(lists)
	}
	return &next, result, nil
}

// apply changes all but the Sorting of a snapshot that nobody reads yet. It returns the members of
// the units whose spikes changed, empty for those that went.
func (s *Snapshot) apply(e *entry) (Result, map[int32][]int32, error) {
	past := &s.history
	var out, in []*Unit
	var summary string
	var made *change
	switch e.Operation {
	case opUndo:
		if past.done == nil {
			return Result{}, nil, errNothingToUndo
		}
		edit := past.done.top
		past.done, past.undone = past.done.rest, &stack{edit, past.undone}
		out, in, summary = edit.after, edit.before, "undid "+edit.step.Command
	case opRedo:
		if past.undone == nil {
			return Result{}, nil, errNothingToRedo
		}
		edit := past.undone.top
		past.done, past.undone = &stack{edit, past.done}, past.undone.rest
		out, in, summary = edit.before, edit.after, "redid "+edit.step.Command
	case opEdit, opCarry:
		var err error
		if made, err = s.changeOf(e); err != nil {
			return Result{}, nil, err
		}
		past.every, past.done, past.undone = &stack{made, past.every}, &stack{made, past.done}, nil
		out, in, summary = made.before, made.after, made.step.Summary
	default:
		return Result{}, nil, errors.New("its operation is unknown")
	}
	s.Revision++
	result, lists := s.replace(out, in)
	result.Summary = summary
	if made != nil {
		made.step.Removed, made.step.Created, made.step.Changed = result.Removed, result.Created, result.Changed
	}
	return result, lists, nil
}

func (s *Snapshot) changeOf(e *entry) (*change, error) {
	made := &change{
		step:  Step{Number: 1, Time: e.Time, Command: Printable(e.Command), Summary: Printable(e.Summary)},
		carry: e.Operation == opCarry,
	}
	if every := s.history.every; every != nil {
		made.step.Number = every.top.step.Number + 1
	}
	if err := s.require(e.Removed); err != nil {
		return nil, err
	}
	for _, id := range e.Removed {
		made.before = append(made.before, s.Unit(id))
	}
	for i := range e.Units {
		if old := s.Unit(e.Units[i].ID); old != nil {
			made.before = append(made.before, old)
		}
		made.after = append(made.after, &e.Units[i])
	}
	for _, mark := range e.Marks {
		old := s.Unit(mark.ID)
		if old == nil {
			return nil, s.require([]int32{mark.ID})
		}
		marked := *old
		marked.UserLabel, marked.Note = printable(mark.Label), Printable(mark.Note)
		made.before, made.after = append(made.before, old), append(made.after, &marked)
	}
	return made, nil
}

func (s *Snapshot) replace(out, in []*Unit) (Result, map[int32][]int32) {
	result := Result{Removed: []int32{}, Created: []int32{}, Changed: []int32{}}
	lists := map[int32][]int32{}
	staying := make(map[int32]bool, len(in))
	for _, unit := range in {
		staying[unit.ID] = true
		i, found := s.find(unit.ID)
		if !found {
			s.units, s.nextID = slices.Insert(s.units, i, unit), max(s.nextID, unit.ID+1)
			result.Created, lists[unit.ID] = append(result.Created, unit.ID), unit.members
			continue
		}
		old := s.units[i]
		s.units[i] = unit
		moved := !sameMembers(old.members, unit.members)
		if moved {
			lists[unit.ID] = unit.members
		}
		if moved || old.UserLabel != unit.UserLabel || old.Note != unit.Note {
			result.Changed = append(result.Changed, unit.ID)
		}
	}
	for _, unit := range out {
		if i, found := s.find(unit.ID); found && !staying[unit.ID] {
			s.units = slices.Delete(s.units, i, i+1)
			result.Removed, lists[unit.ID] = append(result.Removed, unit.ID), nil
		}
	}
	if len(lists) > 0 {
		s.shaped = s.Revision
	}
	return result, lists
}
