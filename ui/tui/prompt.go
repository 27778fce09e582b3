package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"winnow/session"
	"winnow/ui/chart"
)

// prompt is a line being typed, under a list of suggestions.
type prompt struct {
	bench *workbench
	label string
	field *field
	list  list
	hint  message

	suggest func(text string) []suggestion // may be nil, as may changed and cancelled
	changed func(text string)
	// accept closes the prompt unless it fails. The suggestion is the highlighted one, if any.
	accept    func(text string, chosen *suggestion) error
	cancelled func()
}

type suggestion struct {
	text, detail string
	completion   string // the whole line after tab
	run          func() // nil for one that only completes
}

var promptKeys = keymap[*prompt]{{title: "While typing", actions: []action[*prompt]{
	{name: "Choose a suggestion", keys: []string{"up", "down"}, footer: "choose", unavailable: (*prompt).needsSuggestion,
		byKey: func(p *prompt, key string) { p.list.move(direction(key), len(p.suggestions())) }},
	{name: "Complete", keys: []string{"tab"}, footer: "complete", unavailable: (*prompt).needsSuggestion, run: (*prompt).complete},
	{name: "Apply", keys: []string{"enter"}, footer: "apply", run: (*prompt).apply},
	{name: "Cancel", keys: []string{"esc"}, footer: "cancel", run: func(p *prompt) {
		if p.bench.prompt = nil; p.cancelled != nil {
			p.cancelled()
		}
	}},
}}}

func (p *prompt) suggestions() []suggestion {
	if p.suggest == nil {
		return nil
	}
	return p.suggest(p.field.editor.Value())
}

func (p *prompt) needsSuggestion() string {
	if p.list.cursor >= len(p.suggestions()) {
		return "There is no suggestion."
	}
	return ""
}

func (p *prompt) edit(msg tea.Msg) {
	p.field.input(msg)
	p.afterChange()
}

func (p *prompt) complete() {
	p.field.set(p.suggestions()[p.list.cursor].completion)
	p.afterChange()
}

func (p *prompt) afterChange() {
	if p.list, p.hint = (list{}), (message{}); p.changed != nil {
		p.changed(p.field.text())
	}
}

func (p *prompt) apply() {
	var chosen *suggestion
	if suggestions := p.suggestions(); p.list.cursor < len(suggestions) {
		chosen = &suggestions[p.list.cursor]
	}
	p.bench.prompt = nil // accept may open another
	if err := p.accept(p.field.text(), chosen); err != nil {
		p.bench.prompt, p.hint = p, message{text: err.Error(), style: p.bench.app.look.Error}
	}
}

func (p *prompt) draw(c chart.Canvas) {
	a, l := p.bench.app, p.bench.app.look
	suggestions, hint := p.suggestions(), wrapped(p.hint.text, c.W-1, 1, p.hint.style)
	rows, hintRows := min(len(suggestions), c.H/3), min(len(hint), 3)
	panel := c.Rows(c.H-3-rows-hintRows, rows+hintRows+2)
	panel.Clear()
	panel.Rule(0, l.Accent)
	widest := 0
	for _, s := range suggestions {
		widest = max(widest, chart.Width(s.text))
	}
	p.list.draw(a, panel.Rows(1, rows), len(suggestions), func(row chart.Canvas, i int) {
		row.Text(max(row.Text(1, 0, suggestions[i].text, l.Text), min(widest+1, c.W*2/3))+2, 0, suggestions[i].detail, l.Muted)
	}, func(i int) {
		if p.list.cursor = i; suggestions[i].run != nil {
			p.apply()
		} else {
			p.complete()
		}
	})
	for y, line := range hint[:hintRows] {
		panel.Line(0, 1+rows+y, line)
	}
	p.field.draw(panel.Part(chart.Area(panel.Text(1, panel.H-1, p.label, l.Accent.With(chart.Bold)), panel.H-1, c.W, 1)), true)
	drawFooter(a, c.Rows(c.H-1, 1), promptKeys, p)
}

func (w *workbench) askNote() {
	id := w.unit
	w.prompt = &prompt{bench: w, label: fmt.Sprintf("note on %d: ", id), field: newField(w.current().Note), accept: func(text string, _ *suggestion) error {
		w.start(session.Edit{Kind: session.SetNote, Units: []int32{id}, Note: text})
		return nil
	}}
}

// askFilter applies the filter as it is typed, whenever it is whole.
func (w *workbench) askFilter() {
	filter, unit, marked := w.filter, w.unit, slices.Clone(w.marked)
	p := &prompt{bench: w, label: "filter: ", field: newField(filter), suggest: suggestColumns}
	p.changed = func(text string) {
		if w.unit, w.marked = unit, slices.Clone(marked); text == "" {
			p.hint = message{text: "For example: snr > 5 and label == good. Empty shows every unit.", style: w.app.look.Muted}
		}
		if err := w.arrange(text, w.order); err != nil {
			p.hint = message{text: err.Error(), style: w.app.look.Muted}
			w.relist()
		} else if text != "" {
			p.hint = message{text: fmt.Sprintf("%d of %d units; afterwards A marks them all for a label.", len(w.rows), len(w.snapshot.Units())), style: w.app.look.Muted}
		}
	}
	p.accept = func(text string, _ *suggestion) error { return w.arrange(text, w.order) }
	p.cancelled = func() { p.changed(filter) }
	p.changed(filter)
	w.prompt = p
}

// suggestColumns completes the word being typed to the name of a column.
func suggestColumns(text string) []suggestion {
	start := strings.LastIndexAny(text, " (,-") + 1
	word := strings.ToLower(text[start:])
	var found []suggestion
	for _, column := range session.Columns {
		if word != "" && word != column.Name && strings.Contains(column.Name, word) {
			found = append(found, suggestion{text: column.Name, detail: column.Help, completion: text[:start] + column.Name + " "})
		}
	}
	slices.SortStableFunc(found, func(a, b suggestion) int {
		return cmp.Compare(strings.Index(a.text, word), strings.Index(b.text, word))
	})
	return found
}
