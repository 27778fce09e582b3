package tui

import (
	"fmt"
	"slices"

	"winnow/session"
	"winnow/ui/chart"
)

// help fills the screen with every key and command.
type help struct {
	bench  *workbench
	scroll int
}

var helpKeys = keymap[*help]{{title: "Help", actions: []action[*help]{
	{name: "Scroll", keys: listKeys, footer: "scroll", byKey: func(h *help, key string) {
		h.scroll = max(h.scroll+(&list{height: h.bench.app.size.Y - 3}).stride(key, 1000), 0)
	}},
	{name: "Next page", keys: []string{"space"}, footer: "page", run: func(h *help) { h.scroll += h.bench.app.size.Y - 4 }},
	{name: "Close", keys: []string{"esc", "q", "h", "?", "enter"}, footer: "close", run: func(h *help) { h.bench.help = nil }},
}}}

// workbenchSections are the keys in the order of teaching, which is not that of precedence.
func workbenchSections() []section {
	sections := workbenchKeys().sections()
	start := slices.IndexFunc(sections, func(s section) bool { return s.title == choosingTitle })
	return slices.Concat(sections[start:], sections[:start])
}

// commandSection lists what can be typed in the palette, besides the names of actions.
func commandSection() section {
	s := section{title: "Commands, typed after :"}
	for _, command := range commands() {
		s.rows = append(s.rows, [2]string{command.usage(), command.help})
	}
	for _, form := range session.EditForms {
		s.rows = append(s.rows, [2]string{form.Usage, form.Help})
	}
	return s
}

var signSection = section{"Signs in the unit table", [][2]string{
	{"good✓  good  good?", "Your label, an imported one, the automatic one"},
	{"few?", "Too few spikes to judge"},
	{"●  ▌  *", "Drawn in that colour, marked, has a note"},
	{"refr  pres  isol", "Refractory contamination, presence ratio, isolation distance"},
}}

// sections start with the keys of what the user is doing.
func (h *help) sections() []section {
	w, sections := h.bench, append(workbenchSections(), commandSection(), signSection)
	now := w.keys[slices.IndexFunc(w.keys, func(g benchGroup) bool { return g.active == nil || g.active(w) })]
	at := slices.IndexFunc(sections, func(s section) bool { return s.title == now.title })
	return slices.Concat(sections[at:at+1], sections[:at], sections[at+1:])
}

func (h *help) draw(c chart.Canvas) {
	const leastColumn, keyWidth = 64, 24
	a, l := h.bench.app, h.bench.app.look
	a.drawTitle(c, "Keys")
	body := c.Part(chart.Area(1, 2, c.W-1, c.H-3))
	across := max(body.W/leastColumn, 1)
	width := body.W / across
	var lines []chart.Line
	for _, section := range h.sections() {
		lines = append(lines, chart.Line{{Text: section.title, Style: l.Strong}})
		for _, row := range section.rows {
			if row[0] == "" {
				continue
			}
			names := wrapped(row[1], width-2, keyWidth, l.Text)
			keys := chart.Span{Text: row[0], Style: l.Accent}
			if used := chart.Width(row[0]); used < keyWidth {
				names[0] = chart.Line{keys, {Text: names[0][0].Text[used:]}}
			} else {
				lines = append(lines, chart.Line{keys})
			}
			lines = append(lines, names...)
		}
		lines = append(lines, nil)
	}
	height := max((len(lines)+across-1)/across, body.H)
	h.scroll = min(h.scroll, height-body.H)
	for i, line := range lines {
		body.Columns(i/height*width, width-1).Line(0, i%height-h.scroll, line)
	}
	if below := height - body.H - h.scroll; below > 0 {
		c.TextRight(c.W-1, c.H-1, fmt.Sprintf("↓ %d more lines", below), l.Muted)
	}
	a.onWheel(c, func(by int) { h.scroll = max(h.scroll+3*by, 0) })
	drawFooter(a, c.Rows(c.H-1, 1), helpKeys, h)
}
