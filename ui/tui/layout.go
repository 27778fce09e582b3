package tui

import (
	"image"
	"slices"

	"winnow/ui/chart"
	"winnow/ui/tui/panes"
)

type paneID int

const (
	unitsPane paneID = iota
	similarPane
	proposalsPane
	verdictPane
	previewPane
	metricsPane
	lineagePane
	historyPane
	jobPane
	logPane
	waveformsPane
	correlogramsPane
	amplitudesPane
	featuresPane
	ratePane
	intervalsPane
	probePane
	driftPane
	tracesPane
	toolPane
	paneCount
)

// paneSpecs gives each pane its title and, if it is a chart, the function that draws it.
var paneSpecs = [paneCount]struct {
	title string
	chart panes.Func
}{
	unitsPane: {title: "Units"}, similarPane: {title: "Similar"}, proposalsPane: {title: "Proposals"},
	verdictPane: {title: "Verdict"}, previewPane: {title: "Preview"}, metricsPane: {title: "Metrics"},
	lineagePane: {title: "Lineage"}, historyPane: {title: "History"}, jobPane: {title: "Progress"}, logPane: {title: "Log"},
	waveformsPane: {"Waveforms", panes.Waveforms}, correlogramsPane: {"Correlograms", panes.Correlograms},
	amplitudesPane: {"Amplitude", panes.Amplitudes}, featuresPane: {"Features", panes.Features},
	ratePane: {"Rate", panes.Rate}, intervalsPane: {"Intervals", panes.Intervals}, probePane: {"Probe", panes.Probe},
	driftPane: {"Drift map", panes.DriftMap}, tracesPane: {"Traces", panes.Traces}, toolPane: {"Edit", panes.Features},
}

type page int

const (
	reviewPage page = iota
	proposalsPage
	tracesPage
	driftPage
	inspectPage
	historyPage
	logPage
)

type pageSpec struct {
	name, key, about string
	ring             []paneID // that tab goes round; the first starts with the focus
}

var evidencePanes = []paneID{waveformsPane, correlogramsPane, amplitudesPane, featuresPane, ratePane, intervalsPane, probePane}

var pages = [...]pageSpec{
	reviewPage:    {"Review", "r", "the queue and the evidence", slices.Concat([]paneID{unitsPane}, evidencePanes)},
	proposalsPage: {"Proposals", "p", "merges and splits to consider", slices.Concat([]paneID{proposalsPane}, evidencePanes)},
	tracesPage:    {"Traces", "t", "the recording, with spikes marked", []paneID{tracesPane, unitsPane}},
	driftPage:     {"Drift", "d", "drift map, amplitude, rate and probe map", []paneID{driftPane, amplitudesPane, ratePane, probePane, unitsPane}},
	inspectPage:   {"Inspect", "i", "every metric, presets and intervals", []paneID{unitsPane, metricsPane, intervalsPane, waveformsPane}},
	historyPage:   {"History", "y", "every edit and the unit's lineage", []paneID{unitsPane, lineagePane, historyPane}},
	logPage:       {"Log", "l", "the sort's progress, notices and settings", []paneID{logPane, jobPane}},
}

func (w *workbench) turnTo(p page) {
	w.page, w.focus, w.spare, w.zoomed = p, pages[p].ring[0], amplitudesPane, false
	if p == logPage {
		w.news = ""
	}
}

// ring is the panes that the focus goes round.
func (w *workbench) ring() []paneID {
	switch {
	case w.preview != nil:
		return slices.Concat([]paneID{previewPane}, evidencePanes)
	case w.snapshot == nil && w.page != logPage:
		return []paneID{tracesPane, jobPane}
	}
	return pages[w.page].ring
}

func (w *workbench) focused() paneID {
	if ring := w.ring(); !slices.Contains(ring, w.focus) {
		return ring[0]
	}
	return w.focus
}

func (w *workbench) moveFocus(by int) {
	ring := w.ring()
	w.focusOn(ring[(slices.Index(ring, w.focused())+len(ring)+by)%len(ring)])
}

// focusOn brings a pane into view, at the cost of another if it has no place of its own.
func (w *workbench) focusOn(pane paneID) {
	w.focus = pane
	if !slices.ContainsFunc(w.tiling(), func(at placed) bool { return at.pane == pane }) {
		w.spare = pane
	}
}

// zoomTo fills the screen with a pane, on a page that has it.
func (w *workbench) zoomTo(pane paneID) {
	if !slices.Contains(w.ring(), pane) {
		w.turnTo(page(slices.IndexFunc(pages[:], func(p pageSpec) bool { return slices.Contains(p.ring, pane) })))
	}
	w.focus, w.zoomed = pane, true
}

// placed is a pane with its place on the screen, frame included.
type placed struct {
	pane  paneID
	area  image.Rectangle
	boxed bool // a full border, not just a line on top
}

func (p placed) inside() image.Rectangle {
	if p.boxed {
		return chart.Area(p.area.Min.X+2, p.area.Min.Y+1, p.area.Dx()-4, p.area.Dy()-2)
	}
	return chart.Area(p.area.Min.X, p.area.Min.Y+1, p.area.Dx()-1, p.area.Dy()-1)
}

// tiler cuts pieces off what is left of an area and gives them to panes.
type tiler struct {
	rest   image.Rectangle
	boxed  bool
	placed *[]placed
}

func (t *tiler) cut(piece image.Rectangle) *tiler { return &tiler{piece, t.boxed, t.placed} }

func (t *tiler) left(width int) *tiler {
	piece := t.rest
	piece.Max.X = min(piece.Min.X+width, piece.Max.X)
	t.rest.Min.X = piece.Max.X
	return t.cut(piece)
}

func (t *tiler) top(height int) *tiler {
	piece := t.rest
	piece.Max.Y = min(piece.Min.Y+height, piece.Max.Y)
	t.rest.Min.Y = piece.Max.Y
	return t.cut(piece)
}

// across and down are a percentage of what is left.
func (t *tiler) across(percent int) int { return t.rest.Dx() * percent / 100 }
func (t *tiler) down(percent int) int   { return t.rest.Dy() * percent / 100 }

// lines is the height of a pane with so many lines inside.
func (t *tiler) lines(count int) int {
	if t.boxed {
		return count + 2
	}
	return count + 1
}

func (t *tiler) give(pane paneID) { *t.placed = append(*t.placed, placed{pane, t.rest, t.boxed}) }

// body is the screen between the header and the status line.
func (w *workbench) body() *tiler {
	size, top := w.app.size, 1
	if w.hasBanner() {
		top++
	}
	return &tiler{rest: chart.Area(0, top, size.X, size.Y-top-2), boxed: size.X >= 140 && size.Y >= 40, placed: new([]placed)}
}

// layout places the panes that are to be seen.
func (w *workbench) layout() []placed {
	t := w.body()
	switch {
	case w.using():
		t.give(toolPane)
	case w.zoomed:
		t.give(w.focused())
	default:
		tiling := w.tiling()
		if slices.ContainsFunc(tiling, func(at placed) bool { return at.pane == w.focused() }) {
			return tiling
		}
		t.give(w.focused())
	}
	return *t.placed
}

func (w *workbench) tiling() []placed {
	t := w.body()
	wide := t.rest.Dx() >= 120
	listWidth := min(max(t.across(33), 33), 68, t.across(50))
	switch {
	case w.preview != nil:
		t.left(min(listWidth, 56)).give(previewPane)
		w.tileEvidence(t)
	case w.page == logPage:
		t.left(min(t.across(45), 50)).give(jobPane)
		t.give(logPane)
	case w.snapshot == nil:
		side := t.left(min(max(t.across(25), 26), t.across(50)))
		if side.rest.Dy() >= 30 {
			side.top(side.lines(16)).give(jobPane)
			side.give(logPane)
		} else {
			side.give(jobPane)
		}
		t.give(tracesPane)
	case w.page == reviewPage || w.page == proposalsPage:
		if lists := t.left(listWidth); w.page == proposalsPage {
			lists.give(proposalsPane)
		} else {
			lists.top(lists.rest.Dy() - lists.lines(min(lists.down(25), 9))).give(unitsPane)
			lists.give(similarPane)
		}
		t.top(t.lines(min(4, t.down(25)))).give(verdictPane)
		w.tileEvidence(t)
	case w.page == tracesPage:
		t.left(narrowTable(t)).give(unitsPane)
		t.give(tracesPane)
	case w.page == driftPage:
		t.left(narrowTable(t)).give(unitsPane)
		if wide {
			t.left(24).give(probePane)
		}
		t.top(t.down(60)).give(driftPane)
		switch {
		case t.boxed:
			t.top(t.down(55)).give(amplitudesPane)
			t.give(ratePane)
		case wide:
			t.give(w.inTurn(amplitudesPane, ratePane))
		default:
			t.give(w.inTurn(amplitudesPane, ratePane, probePane))
		}
	case w.page == inspectPage:
		t.left(narrowTable(t)).give(unitsPane)
		t.left(t.across(64)).give(metricsPane)
		t.top(t.down(45)).give(intervalsPane)
		t.give(waveformsPane)
	default:
		t.left(narrowTable(t)).give(unitsPane)
		t.top(t.down(40)).give(lineagePane)
		t.give(historyPane)
	}
	return *t.placed
}

// inTurn is the pane for a place that several share.
func (w *workbench) inTurn(usual paneID, others ...paneID) paneID {
	if slices.Contains(others, w.spare) {
		return w.spare
	}
	return usual
}

// narrowTable is the width of the unit table on pages where it only serves to choose.
func narrowTable(t *tiler) int { return min(max(t.across(17), 16), 36) }

// tileEvidence shows as many of the charts as stay legible.
func (w *workbench) tileEvidence(t *tiler) {
	width, height := t.rest.Dx(), t.rest.Dy()
	switch {
	case width >= 120 && height >= 34:
		upper := t.top(t.down(74))
		upper.left(upper.across(34)).give(waveformsPane)
		middle := upper.left(upper.rest.Dx() - 17)
		upper.give(probePane)
		middle.top(middle.down(50)).give(correlogramsPane)
		middle.give(featuresPane)
		t.left(t.across(62)).give(amplitudesPane)
		t.give(w.inTurn(ratePane, intervalsPane))
	case width >= 70 && height >= 22:
		t.left(t.across(38)).give(waveformsPane)
		t.top(t.down(42)).give(correlogramsPane)
		t.top(t.down(55)).give(featuresPane)
		t.give(w.inTurn(amplitudesPane, ratePane, intervalsPane, probePane))
	default:
		t.left(t.across(42)).give(waveformsPane)
		t.top(t.down(62)).give(correlogramsPane)
		t.give(w.inTurn(amplitudesPane, featuresPane, ratePane, intervalsPane, probePane))
	}
}
