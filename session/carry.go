package session

import (
	"fmt"
	"strings"

	"winnow/sorting/compare"
	"winnow/sorting/spikes"
)

// settlePreview carries the labels of provisional units over, if that is due and nobody holds the session.
// Otherwise the holder does, on opening it again.
func settlePreview(dir string) {
	if !preview(dir).whole() {
		return
	}
	if h, err := loadHeader(dir); err != nil || h.Outcome == nil {
		return
	}
	if s, err := openLocked(dir, 0); err == nil {
		_ = s.Close()
	}
}

// carryLabels gives the final units the labels and notes of the provisional ones, and removes those.
// The outcome is among the notices until the next edit.
func (s *Session) carryLabels() {
	if source := preview(s.dir); s.readOnly == nil && source.whole() {
		if err := s.carryFrom(source); err != nil {
			s.notices = append(s.notices, "Labels on provisional units were not carried over: "+Printable(err.Error()))
		} else {
			source.remove()
		}
	}
	if done := s.Snapshot().history.done; done != nil && done.top.carry {
		s.notices = append(s.notices, done.top.step.Summary)
	}
}

func (s *Session) carryFrom(source folder) error {
	final := s.Snapshot()
	for edit := range final.history.every.all {
		if edit.carry {
			return nil // by a process that was killed before it could remove them
		}
	}
	if !source.edited() {
		return nil
	}
	opened, provisional, err := load(source)
	if err != nil {
		return err
	}
	defer opened.close()
	var marked []*Unit
	for i, unit := range provisional.units { // marks leave the units in their places
		if given := &opened.manifest.Units[i]; unit.UserLabel != given.UserLabel || unit.Note != given.Note {
			marked = append(marked, unit)
		}
	}
	if len(marked) == 0 {
		return nil
	}

	partner := func(id int32) (int32, bool) { return id, final.Unit(id) != nil } // an import keeps its ids
	if s.header.Plan.Imported == "" {
		sample := provisional.Sorting.Set
		partner = compare.Sortings(provisional.within(sample.Spans), final.within(sample.Spans), sample.Space.SampleRate).Partner
	}
	e := &entry{Operation: opCarry, Command: "carry over the provisional labels"}
	var lost []string
	for _, unit := range marked {
		if id, found := partner(unit.ID); found {
			e.Marks = append(e.Marks, mark{id, unit.UserLabel, unit.Note})
		} else {
			lost = append(lost, describeMarked(unit))
		}
	}
	e.Summary = fmt.Sprintf("Carried over the labels of %d of %s.", len(e.Marks), Count(len(marked), "provisional unit"))
	if len(lost) > 0 {
		e.Summary += " No final unit matches " + strings.Join(lost, ", ") + "."
	}
	_, err = s.commit(func(*Snapshot) (effect, error) { return effect{entry: e}, nil })
	return err
}

func describeMarked(unit *Unit) string {
	facts := []string{unit.UserLabel.word()}
	if unit.Note != "" {
		facts = append(facts, fmt.Sprintf("%q", unit.Note))
	}
	return fmt.Sprintf("%d (%s, at %.0f µm)", unit.ID, strings.Join(facts, ", "), unit.DepthUM)
}

func (s *Snapshot) within(spans []spikes.Span) compare.Sorting {
	part := compare.Sorting{Spans: spans}
	for _, span := range spans {
		indices, units := s.Between(span.First, span.End)
		for _, i := range indices {
			part.Times = append(part.Times, s.Sorting.Set.Spikes[i].Time)
		}
		part.Units = append(part.Units, units...)
	}
	return part
}
