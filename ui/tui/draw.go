package tui

import (
	"fmt"
	"image"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"winnow/session"
	"winnow/ui/chart"
)

func (w *workbench) draw(c chart.Canvas) {
	if w.opening && w.snapshot == nil && w.status.State == session.Ready {
		c.Centered("Opening "+filepath.Base(w.dir)+"…", w.app.look.Muted)
		return
	}
	if w.help != nil {
		w.help.draw(c)
		return
	}
	w.drawHeader(c.Rows(0, 1))
	if w.hasBanner() {
		w.drawBanner(c.Rows(1, 1))
	}
	for _, at := range w.layout() {
		w.drawPane(c, at)
	}
	if w.prompt != nil {
		w.app.targets = nil
		w.prompt.draw(c)
		return
	}
	w.drawMessage(c.Rows(0, c.H-1))
	drawFooter(w.app, c.Rows(c.H-1, 1), w.keys, w)
}

// clicked does what the mouse asks, unless something else has the user's attention.
func (w *workbench) clicked(do func()) {
	if w.prompt == nil && w.help == nil && w.preview == nil && w.tool == nil && len(w.held) == 0 && w.settled("") {
		w.message, w.touched = message{}, true
		do()
	}
}

func (w *workbench) drawHeader(c chart.Canvas) {
	l := w.app.look
	end := c.W
	if w.snapshot != nil && c.W >= 70 {
		tally := fmt.Sprintf("%d/%d", w.reviewed(), len(w.snapshot.Units()))
		if c.W >= 110 {
			tally += " labelled"
		}
		line := chart.Line{{Text: tally, Style: l.Muted}}
		if c.W >= 150 {
			line = append(w.labelCounts(), line...)
		}
		end = c.W - 2 - line.Width()
		c.Line(end+1, 0, line)
	}
	pad := " "
	if c.W < 110 {
		pad = ""
	}
	tabs := 0
	for _, spec := range pages {
		tabs += len(spec.name) + 2*len(pad) + 1
	}
	name := sessionName(w.dir)
	x := min(w.app.drawTitle(c.Columns(0, end-tabs-1), name)+2, max(end-tabs, 0))
	for p, spec := range pages {
		style := l.Muted
		if page(p) == w.page {
			style = l.Strong
		}
		tab := c.Columns(x, len(spec.name)+2*len(pad))
		tab.Text(len(pad), 0, spec.name, style)
		at := strings.Index(strings.ToLower(spec.name), spec.key)
		tab.Text(len(pad)+at, 0, spec.name[at:at+1], l.Accent.With(chart.Underline|style.Attr&chart.Bold))
		if page(p) == w.page {
			tab.Highlight(l.Selection)
		}
		w.app.on(tab, click, func(image.Point) { w.clicked(func() { w.turnTo(page(p)) }) })
		x += len(spec.name) + 2*len(pad) + 1
	}
}

// labelCounts says how many units have each label, whoever gave it.
func (w *workbench) labelCounts() (line chart.Line) {
	counts := map[session.Label]int{}
	for _, unit := range w.snapshot.Units() {
		counts[unit.Label()]++
	}
	for _, label := range []session.Label{session.Good, session.MUA, session.Noise} {
		line = append(line, chart.Span{Text: fmt.Sprintf("%d %s  ", counts[label], label), Style: w.app.look.Label(string(label))})
	}
	return line
}

// sessionSuffix includes the digest that tells sessions apart in the user's data folder.
var sessionSuffix = regexp.MustCompile(`(-[0-9a-f]{12})?\.winnow$`)

func sessionName(dir string) string { return sessionSuffix.ReplaceAllString(filepath.Base(dir), "") }

func (w *workbench) hasBanner() bool {
	return w.news != "" || w.status.State != session.Ready || w.snapshot != nil && w.snapshot.Provisional || w.session != nil && w.session.ReadOnly() != nil
}

// drawBanner says what keeps the session from being an ordinary one.
func (w *workbench) drawBanner(c chart.Canvas) {
	l, x := w.app.look, 1
	badge := func(text string) { x = c.Text(x, 0, " "+text+" ", l.Warning.With(chart.Reverse)) + 1 }
	if w.snapshot != nil && w.snapshot.Provisional {
		badge("PROVISIONAL")
	}
	if w.session != nil && w.session.ReadOnly() != nil {
		badge("READ-ONLY")
		if w.status.State == session.Ready {
			c.Text(x, 0, w.session.ReadOnly().Error(), l.Warning)
			return
		}
	}
	switch progress := w.status.Progress; {
	case w.news != "":
		c.Columns(0, c.TextRight(c.W-1, 0, "l log  esc close", l.Muted)-1).Text(x, 0, w.news, l.Warning)
	case w.status.State == session.Ready:
	case w.sorting():
		left := ""
		if progress.Left > 0 {
			left = clock(max(progress.Left, time.Second)) + " left"
		}
		x = c.Text(x, 0, fmt.Sprintf("%sing: %-8s", w.job(), progress.Stage), l.Text) + 1
		meter := c.Columns(x, min(c.W-x-20, 60))
		meter.Meter(progress.Overall, l.Accent, l.Border)
		c.Text(x+meter.W, 0, fmt.Sprintf(" %3.0f%%  %s", 100*progress.Overall, left), l.Text)
	case w.status.State == session.Failed:
		c.Text(x, 0, fmt.Sprintf("The %s failed (ctrl+r tries again): %s", w.job(), w.status.Failure), l.Error)
	default:
		c.Text(x, 0, fmt.Sprintf("The %s is stopped; ctrl+r resumes it.", w.job()), l.Warning)
	}
}

// drawMessage writes the status on the last rows of c, over the panes if it is long.
func (w *workbench) drawMessage(c chart.Canvas) {
	shown, most := w.message, 4
	switch {
	case shown.logged && w.sorting():
		most = 1
	case shown.logged:
		most = 2
	case shown.text != "":
	case w.exporting:
		shown = message{text: "Exporting…", style: w.app.look.Muted}
	case len(w.recovering) > 0:
		shown = message{text: fmt.Sprintf("Searching for missed spikes of unit %s…", join(w.recovering)), style: w.app.look.Muted}
	}
	lines := chart.Line{{Text: shown.text, Style: shown.style}}.Wrap(c.W-2, most)
	c.Rows(c.H-len(lines), len(lines)).Clear()
	for i, line := range lines {
		y, end := c.H-len(lines)+i, c.W
		if shown.logged && i == most-1 && line.Width() >= c.W {
			end = c.TextRight(c.W-1, y, " l: all", w.app.look.Accent)
		}
		c.Columns(0, end).Line(1, y, line)
	}
}

func (w *workbench) drawPane(screen chart.Canvas, at placed) {
	l, frame, inside := w.app.look, screen.Part(at.area), screen.Part(at.inside())
	border, title := l.Border, l.Strong
	if at.pane == w.focused() || at.pane == toolPane {
		title = l.Accent.With(chart.Bold)
		if border = l.Accent; !l.Colored {
			title = title.With(chart.Reverse)
		}
	}
	if at.boxed {
		frame.Box(border)
	} else {
		frame.Columns(0, frame.W-1).Rule(0, border)
	}
	if slices.Contains(w.ring(), at.pane) && at.pane != toolPane {
		w.app.on(frame, click, func(image.Point) { w.focus = at.pane })
		w.app.on(frame.Rows(0, 1), click, func(image.Point) { w.focus, w.zoomed = at.pane, !w.zoomed })
	}
	w.app.onWheel(frame, func(by int) { w.wheel(at.pane, by) })
	caption := w.drawContent(at.pane, inside)

	heading := frame.Part(chart.Area(1, 0, frame.W-2, 1))
	if w.zoomed || at.pane == toolPane {
		if legend := w.legend(); paneSpecs[at.pane].chart != nil && legend.Width() < heading.W/3 {
			heading.Line(heading.W-legend.Width()-1, 0, legend)
			heading = heading.Columns(0, heading.W-legend.Width()-1)
		}
	}
	x := heading.Text(0, 0, " "+paneSpecs[at.pane].title+" ", title)
	if caption = strings.TrimSpace(caption); caption != "" && heading.W-x >= min(chart.Width(caption), 8) {
		heading.Text(x, 0, caption+" ", l.Muted)
	}
}

func (w *workbench) drawContent(pane paneID, c chart.Canvas) (caption string) {
	switch pane {
	case unitsPane:
		return w.drawUnits(c)
	case similarPane:
		return w.drawSimilar(c)
	case proposalsPane:
		return w.drawProposals(c)
	case verdictPane:
		return w.drawVerdict(c)
	case jobPane:
		w.drawJob(c)
		return ""
	}
	if paneSpecs[pane].chart != nil {
		return w.drawTile(pane, c)
	}
	lines := w.textOf(pane, c.W)
	w.scroll[pane] = max(min(w.scroll[pane], len(lines)-c.H), 0)
	for y, line := range lines[w.scroll[pane]:min(w.scroll[pane]+c.H, len(lines))] {
		c.Line(0, y, line)
	}
	if pane == previewPane {
		return w.preview.edit.String()
	}
	if hidden := len(lines) - c.H - w.scroll[pane]; hidden > 0 && pane == w.focused() {
		return fmt.Sprintf("↓ %d more", hidden)
	} else if hidden > 0 {
		return fmt.Sprintf("%d more: tab, ↓", hidden)
	}
	return ""
}

var textPanes = []paneID{previewPane, metricsPane, lineagePane, historyPane, logPane}

func (w *workbench) textOf(pane paneID, width int) []chart.Line {
	switch pane {
	case previewPane:
		return w.previewLines(width)
	case metricsPane:
		return w.metricLines(width)
	case lineagePane:
		return w.lineageLines(width)
	case historyPane:
		return w.historyLines(width)
	}
	return w.logLines(width)
}

// legend names the shown units in their colours.
func (w *workbench) legend() (line chart.Line) {
	_, ids := w.shown()
	for place, id := range ids {
		line = append(line, chart.Span{Text: fmt.Sprintf(" %s %d ", w.app.look.Bullet(place), id), Style: w.app.look.Unit(place)})
	}
	return line
}

// move answers the keys of lists: they scroll a pane of text that has the focus, and otherwise choose.
func (w *workbench) move(key string) {
	const anyLength = 1 << 20
	switch pane := w.focused(); {
	case slices.Contains(textPanes, pane):
		w.wheel(pane, (&list{height: w.app.size.Y / 2}).stride(key, anyLength))
	case w.snapshot == nil:
		w.wheel(tracesPane, direction(key))
	case w.page == proposalsPage:
		w.wheel(proposalsPane, w.proposalList.stride(key, anyLength))
	default:
		w.wheel(unitsPane, w.table.stride(key, anyLength))
	}
}

func (w *workbench) wheel(pane paneID, by int) {
	switch {
	case slices.Contains(textPanes, pane):
		w.scroll[pane] = max(w.scroll[pane]+by, 0)
	case pane == tracesPane && w.showsTraces():
		w.scrollChannels(-by)
	case w.snapshot == nil || w.preview != nil || w.tool != nil || w.reshaping():
	case pane == similarPane:
		w.nextPartner(by)
	case w.page == proposalsPage:
		w.moveProposal(by)
	default:
		w.moveTo(w.table.cursor + by)
	}
}
