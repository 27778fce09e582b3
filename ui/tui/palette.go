package tui

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"winnow/session"
)

// command is something typed in the palette that is not an edit. The names are phy's where it has them.
type command struct {
	name, argument, help string
	run                  func(w *workbench, argument string) error
}

func (c command) usage() string { return c.name + " " + c.argument }

func commands() []command {
	number := func(least, most float64, use func(*workbench, float64) error) func(*workbench, string) error {
		return func(w *workbench, argument string) error {
			value, err := strconv.ParseFloat(argument, 64)
			if err != nil || !(value >= least && value <= most) {
				return fmt.Errorf("give a number from %g to %g", least, most)
			}
			return use(w, value)
		}
	}
	return []command{
		{"c", "ID...", "select units", (*workbench).selectIDs},
		{"f", "FILTER", "filter the table", func(w *workbench, filter string) error { return w.arrange(filter, w.order) }},
		{"s", "COLUMN", "sort the table; -COLUMN descends", func(w *workbench, order string) error { return w.arrange(w.filter, order) }},
		{"l", "LABEL", "label the selection", func(w *workbench, label string) error {
			return w.startTyped("label " + strings.ReplaceAll(join(w.selected()), ",", "") + " " + label)
		}},
		{"cw", "MS", "set the correlograms' window", number(2, 10000, func(w *workbench, ms float64) error {
			w.options.WindowMS, w.options.ExactWindow = ms, true
			return nil
		})},
		{"cb", "MS", "set the correlograms' bin; 0 fits it to the pane", number(0, 1000, func(w *workbench, ms float64) error {
			w.options.BinMS = ms
			return nil
		})},
		{"t", "SECONDS", "show the traces at a time", number(0, 1e7, (*workbench).goToTime)},
		{"export", "DIR", "write a phy folder", (*workbench).export},
	}
}

func (w *workbench) selectIDs(list string) error {
	var ids []int32
	for word := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		id, err := strconv.ParseInt(word, 10, 32)
		if err != nil || w.snapshot.Unit(int32(id)) == nil {
			return fmt.Errorf("there is no unit %s", word)
		}
		if !slices.Contains(ids, int32(id)) {
			ids = append(ids, int32(id))
		}
	}
	if len(ids) == 0 {
		return errors.New("give the ids of units")
	}
	if w.page == proposalsPage {
		w.turnTo(reviewPage)
	}
	if w.marked = nil; len(ids) > 1 {
		w.marked = ids
	}
	w.jumpTo(ids[0])
	return nil
}

func (w *workbench) startTyped(text string) error {
	edit, err := session.ParseEdit(text)
	if err != nil {
		return err
	}
	refusal := w.needsWriting()
	if w.snapshot.Provisional && reshapes(edit) && edit.Kind != session.Undo && edit.Kind != session.Redo {
		refusal = w.needsFinalUnits()
	}
	if refusal != "" {
		return errors.New(refusal)
	}
	w.start(edit)
	return nil
}

func (w *workbench) openPalette() {
	w.prompt = &prompt{bench: w, label: ":", field: newField(""), suggest: w.suggestActions, accept: w.runTyped}
}

// typedCommand recognises a command or an edit that has its arguments.
func typedCommand(text string) (run func(*workbench) error, ok bool) {
	name, argument, _ := strings.Cut(strings.TrimSpace(text), " ")
	argument = strings.TrimSpace(argument)
	if _, err := strconv.Atoi(name); err == nil {
		return func(w *workbench) error { return w.selectIDs(text) }, true
	}
	for _, command := range commands() {
		if command.name == name && argument != "" {
			return func(w *workbench) error { return command.run(w, argument) }, true
		}
	}
	_, err := session.ParseEdit(text)
	return func(w *workbench) error { return w.startTyped(text) }, err == nil || argument != "" && strings.ContainsAny(argument[:1], "0123456789") || strings.Contains(argument, "where ")
}

func (w *workbench) runTyped(text string, chosen *suggestion) error {
	run, isCommand := typedCommand(text)
	switch {
	case text == "q":
		w.app.quit()
	case !isCommand && chosen != nil && chosen.run != nil:
		chosen.run()
	case !isCommand && chosen != nil:
		return errors.New("type it out as shown: " + chosen.text)
	case !isCommand:
		return errors.New("no action or command matches")
	case w.snapshot == nil:
		return errors.New(w.needsUnits())
	default:
		return run(w)
	}
	return nil
}

// suggestActions offers the actions whose names hold every typed word, then the forms of commands.
func (w *workbench) suggestActions(text string) []suggestion {
	words := strings.Fields(strings.ToLower(text))
	_, isCommand := typedCommand(text)
	var found []suggestion
	offer := func(action action[*workbench], name, key, keys string) {
		if !isCommand && !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(strings.ToLower(name), word) }) {
			found = append(found, suggestion{text: name, detail: cmp.Or(action.refusal(w), keys), completion: name, run: func() {
				if refusal := action.do(w, key); refusal != "" {
					w.warn(refusal)
				}
			}})
		}
	}
	for _, action := range w.keys.offered(w) {
		if action.run != nil {
			offer(action, action.name, "", action.keyList())
		} else {
			offer(action, action.name, action.keys[1], action.keyList())
		}
	}
	if len(words) > 0 {
		slices.SortStableFunc(found, func(a, b suggestion) int {
			return cmp.Compare(strings.Index(strings.ToLower(a.text), words[0]), strings.Index(strings.ToLower(b.text), words[0]))
		})
	}
	if columns := suggestColumns(text); isCommand && len(words) > 1 && len(columns) > 0 && (words[0] == "f" || words[0] == "s" || slices.Contains(words, "where")) {
		return columns
	}
	for _, row := range commandSection().rows {
		if name, _, _ := strings.Cut(row[0], " "); len(words) == 0 || name == words[0] || len(words) == 1 && strings.HasPrefix(name, words[0]) {
			completion := name + " "
			if len(words) > 1 {
				completion = text
			}
			found = append(found, suggestion{text: row[0], detail: row[1], completion: completion})
		}
	}
	return found
}
