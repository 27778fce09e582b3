package tui

import (
	"fmt"
	"image"
	"slices"
	"strings"

	"winnow/session"
	"winnow/sorting/refit"
	"winnow/ui/chart"
	"winnow/ui/tui/panes"
)

// tool shapes a split by hand on a scatter of the unit's spikes: a cut, a lasso or a stretch of time.
type tool struct {
	kind session.Kind // SplitCut, SplitLasso or TrimTime
	view int          // in toolViews
	// pointer and points are values on the plot's axes, so that they keep their meaning on a resize.
	pointer [2]float64
	placed  bool         // the pointer has been put in the middle
	points  [][2]float64 // the lasso's corners, or the other end of the stretch
}

type toolView struct {
	projection panes.Projection
	axis       int // that a cut divides: 0 is horizontal
}

var toolViews = map[session.Kind][]toolView{
	session.SplitCut: {{panes.AmplitudeOverTime, 1}, {panes.AmplitudeOverTime, 0}, {panes.MostSeparating, 0}, {panes.MostSeparating, 1},
		{panes.AcrossSites, 0}, {panes.AcrossSites, 1}, {panes.DepthOverTime, 1}},
	session.SplitLasso: {{panes.MostSeparating, 0}, {panes.AcrossSites, 0}, {panes.WithinSite, 0}, {panes.Position, 0},
		{panes.AmplitudeOverTime, 0}, {panes.DepthOverTime, 0}},
	session.TrimTime: {{panes.AmplitudeOverTime, 0}, {panes.DepthOverTime, 0}},
}

func (t *tool) current() toolView { return toolViews[t.kind][t.view] }

func takeUp(kind session.Kind) func(*workbench) {
	return func(w *workbench) {
		w.tool, w.zoomed = &tool{kind: kind}, false
		if kind == session.SplitLasso { // start on what the feature pane shows
			start := w.options.Projection
			if w.needsFeatures() != "" {
				start = panes.AmplitudeOverTime
			}
			w.tool.view = slices.IndexFunc(toolViews[kind], func(v toolView) bool { return v.projection == start })
		}
	}
}

func (w *workbench) using(kinds ...session.Kind) bool {
	return w.tool != nil && w.preview == nil && (len(kinds) == 0 || slices.Contains(kinds, w.tool.kind))
}

func (w *workbench) nextToolView(by int) {
	t, views := w.tool, len(toolViews[w.tool.kind])
	t.view = (t.view + views + by) % views
	if t.kind != session.TrimTime {
		t.placed, t.points = false, nil
	}
}

// toolTile is the tool's scatter, if it is up to date.
func (w *workbench) toolTile() *latest[tileKey, tile] {
	slot := w.tiles[toolPane]
	for _, at := range w.layout() {
		if at.pane == toolPane && slot != nil && slot.ready && slot.held == w.tileKey(at) {
			return slot
		}
	}
	return nil
}

func (w *workbench) toolFailed() bool {
	slot := w.toolTile()
	return slot != nil && (slot.err != nil || slot.value.Plot.W == 0)
}

// toolPlot is what the tool works on, or nil while that is not drawn.
func (w *workbench) toolPlot() *panes.Drawn {
	slot := w.toolTile()
	if slot == nil || w.toolFailed() {
		return nil
	}
	return &slot.value.Drawn
}

// placePointer starts the pointer amid the unit's spikes, and a stretch over the last tenth of the time.
func (w *workbench) placePointer() {
	t, drawn := w.tool, w.toolPlot()
	if t.placed || drawn == nil {
		return
	}
	t.placed, t.pointer = true, [2]float64{drawn.Plot.X.At(0.5), drawn.Plot.Y.At(0.5)}
	switch t.kind {
	case session.TrimTime:
		t.pointer[0], t.points = drawn.Plot.X.At(0.9), [][2]float64{{drawn.Plot.X.Max}}
	case session.SplitCut:
		axis := t.current().axis
		values := slices.Sorted(slices.Values(drawn.Points[axis]))
		t.pointer[axis] = values[len(values)/2]
	}
}

func (w *workbench) needsPlot() string {
	if w.toolPlot() == nil {
		return "There is nothing to draw on here; tab tries other axes."
	}
	return ""
}

func (w *workbench) movePointer(key string) {
	t, plot := w.tool, w.toolPlot().Plot
	step := image.Pt(2*direction(key), 0)
	if strings.HasSuffix(key, "up") || strings.HasSuffix(key, "down") {
		step = image.Pt(0, direction(key))
	}
	if t.kind != session.SplitLasso { // a line moves finely, and by either pair of arrows
		step = [2]image.Point{{direction(key), 0}, {0, step.Y - step.X/2}}[t.current().axis]
	}
	if strings.HasPrefix(key, "shift+") {
		step = step.Mul(5)
	}
	w.pointAt(plot.Cell(t.pointer[0], t.pointer[1]).Add(step))
}

func (w *workbench) pointAt(cell image.Point) {
	t, plot := w.tool, w.toolPlot().Plot
	t.pointer[0], t.pointer[1] = plot.Values(image.Pt(max(min(cell.X, plot.W-1), 0), max(min(cell.Y, plot.H-1), 0)))
	if t.kind == session.TrimTime && cell.X <= 0 { // the edge columns mean the very ends
		t.pointer[0] = plot.X.Min
	} else if t.kind == session.TrimTime && cell.X >= plot.W-1 {
		t.pointer[0] = plot.X.Max
	}
}

func (t *tool) addCorner() {
	if len(t.points) == 0 || t.points[len(t.points)-1] != t.pointer {
		t.points = append(t.points, t.pointer)
	}
}

// outline is the lasso, closed through the pointer.
func (t *tool) outline() [][2]float64 {
	return slices.Compact(append(slices.Clone(t.points), t.pointer))
}

func (t *tool) stretch() (from, to float64) {
	return min(t.pointer[0], t.points[0][0]), max(t.pointer[0], t.points[0][0])
}

// region tells whether a spike at some values would be split off.
func (t *tool) region() func(x, y float64) bool {
	switch axis := t.current().axis; t.kind {
	case session.SplitCut:
		return func(x, y float64) bool { return [2]float64{x, y}[axis] > t.pointer[axis] }
	case session.TrimTime:
		from, to := t.stretch()
		return func(x, _ float64) bool { return x >= from && x <= to }
	}
	outline := t.outline()
	return func(x, y float64) bool { return refit.Encloses(outline, x, y) }
}

func (w *workbench) previewTool() {
	t, drawn := w.tool, w.toolPlot()
	edit := session.Edit{Kind: t.kind, Units: []int32{w.unit}}
	switch t.kind {
	case session.SplitCut:
		edit.Axis, edit.At = drawn.Axes[t.current().axis], t.pointer[t.current().axis]
	case session.SplitLasso:
		if edit.Axis, edit.AxisY, edit.Polygon = drawn.Axes[0], drawn.Axes[1], t.outline(); len(edit.Polygon) < 3 {
			w.warn("A lasso needs three corners: move with the arrows and press space at each.")
			return
		}
	default:
		edit.From, edit.To = t.stretch()
	}
	w.start(edit)
}

// drawGuide fills a row or column with a line that leaves the spikes on it visible.
func (w *workbench) drawGuide(c chart.Canvas, char rune) {
	c.Tint(w.app.look.Warning)
	c.Fill(char, w.app.look.Warning)
}

// drawTool draws the tool over its scatter on c, and says what it would do.
func (w *workbench) drawTool(c chart.Canvas) (caption string) {
	t, drawn, style := w.tool, w.toolPlot(), w.app.look.Warning
	if drawn == nil || !t.placed {
		return ""
	}
	plot := drawn.Plot.On(c)
	at := plot.Cell(t.pointer[0], t.pointer[1])
	point := func(cell image.Point) {
		if w.using() && w.toolPlot() != nil {
			if w.pointAt(cell); t.kind == session.SplitLasso {
				t.addCorner()
			}
		}
	}
	w.app.on(plot.Canvas, click, point)
	w.app.on(plot.Canvas, drag, point)
	_, shown := w.shown()
	takes := t.region()
	for i := range plot.W * plot.H {
		if cell := image.Pt(i%plot.W, i/plot.W); takes(plot.Values(cell)) {
			w.app.look.Recolor(plot.Part(chart.Area(cell.X, cell.Y, 1, 1)), len(shown))
		}
	}
	taken := 0
	for i, x := range drawn.Points[0] {
		if takes(x, drawn.Points[1][i]) {
			taken++
		}
	}
	share := percent(float64(taken) / float64(len(drawn.Points[0])))
	switch axis := t.current().axis; t.kind {
	case session.SplitCut:
		if axis == 0 {
			w.drawGuide(plot.Columns(at.X, 1), '│')
		} else {
			w.drawGuide(plot.Rows(at.Y, 1), '─')
		}
		unit := [2]string{plot.X.Unit, plot.Y.Unit}[axis]
		return fmt.Sprintf("cut %s at %s %s: about %s above", drawn.Axes[axis].Name, panes.Number(t.pointer[axis]), unit, share)
	case session.TrimTime:
		from, to := t.stretch()
		first, last := plot.Cell(from, 0).X, plot.Cell(to, 0).X
		w.drawGuide(plot.Columns(at.X, 1), '│')
		w.drawGuide(plot.Columns(first+last-at.X, 1), '┊')
		w.app.look.Shade(plot.Columns(first, last-first+1))
		return fmt.Sprintf("trim %s to %s s: about %s", panes.Number(from), panes.Number(to), share)
	}
	dots := plot.Dots()
	series, outline := dots.Series(chart.Ink{Shades: []chart.Style{style}}), t.outline()
	for i, corner := range outline {
		next := outline[(i+1)%len(outline)]
		series.Line(plot.Dot(corner[0], corner[1]), plot.Dot(next[0], next[1]))
	}
	dots.Draw()
	plot.Set(at.X, at.Y, '┼', style.With(chart.Reverse))
	return fmt.Sprintf("lasso with %s around %s; %s", session.Count(len(t.points), "corner"), share, drawn.Caption)
}
