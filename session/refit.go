package session

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"winnow/compute"
	"winnow/sorting/metrics"
	"winnow/sorting/refit"
)

// refitting computes a merge, a split, a trim or further EM steps.
func (s *Session) refitting(ctx context.Context, before *Snapshot, edit Edit) (effectOn, error) {
	editor := refit.Editor{
		Sorting: before.Sorting, Known: before.measured, NextID: before.nextID,
		Labelled: map[int32]bool{}, Pins: map[int32]refit.Pin{},
	}
	for _, unit := range before.units {
		if protected(unit, edit) {
			editor.Labelled[unit.ID] = true
		}
		if unit.pin != "" {
			editor.Pins[unit.ID] = unit.pin
		}
	}
	var outcome *refit.Outcome
	aside, err := s.onDevice(func(device compute.Device) (err error) {
		editor.Device = device
		outcome, err = edit.run(ctx, editor)
		return err
	})
	if err != nil {
		return nil, err
	}
	touched := slices.Concat(outcome.Removed, outcome.Changed)
	summary := edit.outline(outcome) + outcome.Summary + aside

	return func(now *Snapshot) (effect, error) {
		if now.shaped != before.shaped || slices.ContainsFunc(touched, func(id int32) bool { return protected(now.Unit(id), edit) }) {
			return effect{}, ErrStale
		}
		if len(touched) == 0 {
			return effect{unchanged: summary}, nil
		}
		e := &entry{Operation: opEdit, Command: edit.String(), Summary: summary, Units: now.remeasured(outcome.After, outcome.Units)}
		e.Removed = slices.DeleteFunc(slices.Clone(touched), outcome.After.Has)
		var parents []*Unit
		for _, id := range edit.Units {
			parents = append(parents, now.Unit(id))
		}
		for i := range e.Units {
			unit := &e.Units[i]
			if place := slices.Index(outcome.Created, unit.ID); place >= 0 {
				trimmed := edit.Kind == TrimOutliers || edit.Kind == TrimTime
				unit.UserLabel, unit.Note = inherited(parents, edit.Kind == Merge || trimmed && place == 0)
				unit.Parents, unit.pin = slices.Clone(edit.Units), outcome.Pins[unit.ID]
			}
		}
		return effect{entry: e, sorting: outcome.After}, nil
	}, nil
}

// protected tells whether an edit must leave a unit's spikes alone.
func protected(unit *Unit, edit Edit) bool {
	return unit.UserLabel != Unlabelled && !slices.Contains(edit.Units, unit.ID)
}

func (s *Snapshot) measured(id int32) metrics.Unit { return s.Unit(id).Unit }

// remeasured gives units their new metrics and members. Those that s has keep all else.
func (s *Snapshot) remeasured(after *metrics.Sorting, measured []metrics.Unit) unitTable {
	units := make(unitTable, len(measured))
	for i, fresh := range measured {
		unit := &units[i]
		if old := s.Unit(fresh.ID); old != nil {
			*unit = *old
		}
		unit.Unit = fresh
		if members := after.Spikes(fresh.ID); !sameMembers(members, unit.members) {
			unit.members, unit.list = members, list{}
		}
	}
	return units
}

func (e *Edit) run(ctx context.Context, editor refit.Editor) (*refit.Outcome, error) {
	axes, err := e.axes(editor.Sorting)
	if err != nil {
		return nil, err
	}
	id := e.Units[0]
	switch e.Kind {
	case Merge:
		return editor.Merge(ctx, e.Units, e.DropDuplicates)
	case SplitEM:
		return editor.SplitEM(ctx, id, e.Parts)
	case SplitDensity:
		return editor.SplitHDBSCAN(ctx, id, e.MinSize)
	case SplitCut:
		return editor.SplitCut(ctx, id, axes[0], e.At)
	case SplitLasso:
		return editor.SplitLasso(ctx, id, axes[0], axes[1], e.Polygon)
	case TrimOutliers:
		return editor.TrimOutliers(ctx, id, e.Sigmas)
	case TrimTime:
		return editor.TrimTime(ctx, id, e.From, e.To)
	}
	return editor.Refit(ctx, e.Units)
}

// outline begins an edit's summary.
func (e *Edit) outline(outcome *refit.Outcome) string {
	verb := "split"
	switch e.Kind {
	case Refit:
		return fmt.Sprintf("refitted %s: ", idList(e.Units))
	case TrimOutliers, TrimTime:
		return fmt.Sprintf("trimmed %d to %d, the rest in %s: ", e.Units[0], outcome.Created[0], idList(outcome.Created[1:]))
	case Merge:
		verb = "merged"
	}
	return fmt.Sprintf("%s %s into %s: ", verb, idList(e.Units), idList(outcome.Created))
}

// onDevice runs work on the session's device. If that fails, this and all later work runs on the CPU,
// and aside says so.
func (s *Session) onDevice(work func(compute.Device) error) (aside string, err error) {
	device, err := (*s.device.Load())()
	if err == nil {
		_, err = awaitDevice(device)
	}
	if err == nil {
		if err = work(device); !errors.Is(err, compute.ErrDeviceLost) && !errors.Is(err, compute.ErrOutOfMemory) {
			return "", err
		}
	}
	s.UseDevice(nil)
	return fmt.Sprintf(" (on the CPU from now on: %v)", err), work(compute.CPU())
}
