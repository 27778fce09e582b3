package session

import (
	"fmt"
	"slices"
	"strings"
)

// marking is the effect of a label, an acceptance or a note.
func marking(before *Snapshot, edit Edit) (effectOn, error) {
	ids := edit.Units
	if edit.Where != "" {
		passed, err := before.Select(edit.Where, "")
		if err != nil {
			return nil, err
		}
		for _, unit := range passed {
			ids = append(ids, unit.ID)
		}
	}
	return func(now *Snapshot) (effect, error) {
		if err := now.require(ids); err != nil {
			return effect{}, err
		}
		var marks []mark
		for _, id := range ids {
			unit := now.Unit(id)
			if marked := edit.mark(unit); marked != (mark{id, unit.UserLabel, unit.Note}) {
				marks = append(marks, marked)
			}
		}
		switch {
		case len(ids) == 0:
			return effect{unchanged: "no unit passes the filter"}, nil
		case len(marks) == 0:
			return effect{unchanged: "nothing to change in " + idList(ids)}, nil
		}
		return effect{entry: &entry{Operation: opEdit, Command: edit.String(), Summary: edit.describe(marks), Marks: marks}}, nil
	}, nil
}

func (e *Edit) mark(unit *Unit) mark {
	marked := mark{unit.ID, unit.UserLabel, unit.Note}
	switch {
	case e.Kind == SetNote:
		marked.Note = strings.TrimSpace(Printable(e.Note))
	case e.Kind == SetLabel:
		marked.Label = e.Label
	case e.Where == "" || unit.UserLabel == Unlabelled: // accepting in bulk overrules no decision
		marked.Label = Label(unit.Verdict.Class.Label())
	}
	return marked
}

func (e *Edit) describe(marks []mark) string {
	having := func(wanted func(mark) bool) (ids []int32) {
		for _, marked := range marks {
			if wanted(marked) {
				ids = append(ids, marked.ID)
			}
		}
		return ids
	}
	all := idList(having(func(mark) bool { return true }))
	switch {
	case e.Kind == SetNote && marks[0].Note == "":
		return "cleared the note of " + all
	case e.Kind == SetNote:
		return "noted on " + all
	case marks[0].Label == Unlabelled:
		return "cleared the label of " + all
	}
	var parts []string
	for _, label := range []Label{Good, MUA, Noise} {
		if ids := having(func(m mark) bool { return m.Label == label }); len(ids) > 0 {
			parts = append(parts, fmt.Sprintf("%s %s", idList(ids), label))
		}
	}
	return "labelled " + strings.Join(parts, "; ")
}

// inherited gives a new unit its parents' notes, and their label if they agree and keepsLabel.
func inherited(parents []*Unit, keepsLabel bool) (label Label, note string) {
	const separator = "; "
	var notes []string
	for _, parent := range parents {
		keepsLabel = keepsLabel && parent.UserLabel == parents[0].UserLabel
		for note := range strings.SplitSeq(parent.Note, separator) {
			if note != "" && !slices.Contains(notes, note) {
				notes = append(notes, note)
			}
		}
	}
	if keepsLabel {
		label = parents[0].UserLabel
	}
	return label, strings.Join(notes, separator)
}
