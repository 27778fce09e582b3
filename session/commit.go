package session

import (
	"context"
	"fmt"
	"time"

	"winnow/sorting/metrics"
)

// Result says what an edit did. After an undo, Created are the units that came back.
type Result struct {
	Summary                   string // one line for the user
	Removed, Created, Changed []int32
}

// Prepared is an edit that has been computed but not made: its preview.
type Prepared struct {
	Edit          Edit
	Before, After *Snapshot
	Result

	session *Session
	effect  effectOn
}

// effect is what an edit does to a snapshot.
type effect struct {
	entry     *entry           // nil if nothing changes
	unchanged string           // why not
	sorting   *metrics.Sorting // the units' spikes afterwards, if that is at hand
	recovered bool             // the entry uses spikes that were added to the arrays
}

// effectOn is quick: it is run for the preview and again, on what is then the latest snapshot, to commit.
type effectOn func(*Snapshot) (effect, error)

// Do prepares and commits an edit.
func (s *Session) Do(ctx context.Context, edit Edit) (Result, error) {
	if err := s.writable(); err != nil {
		return Result{}, err
	}
	prepared, err := s.Prepare(ctx, edit)
	if err != nil {
		return Result{}, err
	}
	return s.Commit(prepared)
}

func (s *Session) writable() error {
	if s.readOnly != nil {
		return fmt.Errorf("cannot edit: %w", s.readOnly)
	}
	return nil
}

// Prepare computes an edit and changes nothing. Others may be prepared and committed meanwhile.
func (s *Session) Prepare(ctx context.Context, edit Edit) (*Prepared, error) {
	if err := edit.validate(); err != nil {
		return nil, err
	}
	p := &Prepared{Edit: edit, Before: s.Snapshot(), session: s}
	if err := p.Before.require(edit.Units); err != nil {
		return nil, err
	}
	err := s.using(ctx, func(ctx context.Context) (err error) {
		if p.effect, err = s.work(ctx, p.Before, edit); err != nil {
			return err
		}
		does, err := p.effect(p.Before)
		if err == nil {
			p.After, p.Result, err = does.on(p.Before)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return p, nil
}

// work does the slow part of an edit.
func (s *Session) work(ctx context.Context, before *Snapshot, edit Edit) (effectOn, error) {
	switch {
	case edit.Kind == Undo:
		return func(*Snapshot) (effect, error) { return effect{entry: &entry{Operation: opUndo}}, nil }, nil
	case edit.Kind == Redo:
		return func(*Snapshot) (effect, error) { return effect{entry: &entry{Operation: opRedo}}, nil }, nil
	case edit.Kind == SetLabel, edit.Kind == Accept, edit.Kind == SetNote:
		return marking(before, edit)
	case before.Provisional:
		return nil, ErrProvisional
	case edit.Kind == Recover:
		return s.recovering(ctx, before, edit)
	}
	return s.refitting(ctx, before, edit)
}

func (e effect) on(before *Snapshot) (*Snapshot, Result, error) {
	if e.entry == nil {
		return before, Result{Summary: e.unchanged}, nil
	}
	return before.after(e.entry, e.sorting)
}

// Commit makes a prepared edit. It is on disk before any snapshot shows it, and on failure nothing
// has changed. Labels and notes may have been given since it was prepared; if spikes have moved,
// or a unit that it takes spikes from has been labelled, the error is ErrStale.
func (s *Session) Commit(p *Prepared) (result Result, err error) {
	if err := s.writable(); err != nil {
		return Result{}, err
	}
	if p.session != s {
		return Result{}, ErrStale
	}
	err = s.using(context.Background(), func(context.Context) error {
		result, err = s.commit(p.effect)
		return err
	})
	return result, err
}

func (s *Session) commit(effect effectOn) (Result, error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	before := s.Snapshot()
	does, err := effect(before)
	if err != nil {
		return Result{}, err
	}
	if does.entry == nil {
		return Result{Summary: does.unchanged}, nil
	}
	does.entry.Time = time.Now().UTC().Truncate(time.Millisecond)
	lists := s.stored.place(does.entry)
	after, result, err := does.on(before)
	if err != nil {
		return Result{}, err
	}
	if err := s.stored.record(does.entry, lists, does.recovered); err != nil {
		return Result{}, fmt.Errorf("the edit was not made: %w", err)
	}
	s.snapshot.Store(after)
	return result, nil
}
