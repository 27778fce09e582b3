package tui

import (
	"context"
	"errors"
	"fmt"
	"image"
	"runtime"
	"slices"

	"golang.org/x/sync/semaphore"

	"winnow/recording"
	"winnow/sorting/metrics"
	"winnow/sorting/propose"
	"winnow/ui/chart"
	"winnow/ui/tui/look"
	"winnow/ui/tui/panes"
)

// evidence is everything about the selection that is computed in the background.
type evidence struct {
	tiles      map[paneID]*latest[tileKey, tile]
	easels     *semaphore.Weighted // for drawing tiles; they leave a core to the keys and the renderer
	likenesses likenesses
	split      latest[unitKey, *propose.SplitProposal]

	merges       latest[*metrics.Sorting, []propose.Partner]
	splits       latest[*metrics.Sorting, []propose.SplitProposal]
	proposals    []proposal // as listed
	proposalList list

	traceUnit int32 // the unit that the traces were last moved to
	seeking   bool
}

func newEvidence() evidence {
	easels := semaphore.NewWeighted(int64(max(runtime.GOMAXPROCS(0)-1, 1)))
	return evidence{tiles: map[paneID]*latest[tileKey, tile]{}, easels: easels, traceUnit: noUnit}
}

// unitKey is a unit as it is in one state of the sorting. Labels and notes do not change it.
type unitKey struct {
	sorting *metrics.Sorting
	id      int32
}

func (w *workbench) unitKey(id int32) unitKey { return unitKey{w.snapshot.Sorting, id} }

// tile is a chart, drawn and ready to paste.
type tile struct {
	panes.Drawn
	canvas chart.Canvas
}

// tileKey is everything that a tile depends on.
type tileKey struct {
	sorting   *metrics.Sorting
	revision  int // only where labels show
	units     string
	size      image.Point
	options   panes.Options
	look      *look.Look
	recording recording.Recording
}

func (w *workbench) tileKey(at placed) tileKey {
	key := tileKey{size: at.inside().Size(), options: w.options, look: w.app.look}
	if snapshot, ids := w.shown(); len(ids) > 0 {
		key.sorting, key.units = snapshot.Sorting, fmt.Sprint(ids)
		if at.pane == probePane {
			key.revision = snapshot.Revision
		}
	}
	if at.pane == tracesPane {
		key.recording = w.recording
	} else {
		key.options.Trace = panes.TraceView{}
	}
	if at.pane == toolPane {
		key.options.Projection = w.tool.current().projection
	}
	return key
}

func (w *workbench) syncEvidence() {
	known := !w.awaitsPartner()
	if w.page == proposalsPage && w.snapshot != nil && w.browsing() && !w.reshaping() { // an edit has the processor first
		w.syncProposals()
	} else {
		w.merges.stop()
		w.splits.stop()
	}
	layout := w.layout()
	for pane, slot := range w.tiles {
		if !slices.ContainsFunc(layout, func(at placed) bool { return at.pane == pane }) {
			slot.stop()
			delete(w.tiles, pane)
		}
	}
	busy := !known
	for _, at := range layout {
		if paneSpecs[at.pane].chart != nil && known && !w.seeking {
			w.syncTile(at)
			busy = busy || !w.tiles[at.pane].fresh()
		}
	}
	if busy || w.current() == nil || !w.browsing() || len(w.queue) > 0 {
		return
	}
	sorting, id := w.snapshot.Sorting, w.unit
	w.split.want(w.crew, w.unitKey(id), func(context.Context) (*propose.SplitProposal, error) {
		if proposal, ok := propose.Split(sorting, id); ok {
			return &proposal, nil
		}
		return nil, nil //nolint:nilnil // most units have none
	})
	if w.split.fresh() {
		w.lookAhead()
	}
}

// splitProposal is that of the unit under the cursor, if it has one and that is known.
func (w *workbench) splitProposal() *propose.SplitProposal {
	if w.split.held != w.unitKey(w.unit) {
		return nil
	}
	return w.split.value
}

func (w *workbench) syncTile(at placed) {
	if w.tiles[at.pane] == nil {
		w.tiles[at.pane] = &latest[tileKey, tile]{}
	}
	key, draw := w.tileKey(at), paneSpecs[at.pane].chart
	scene := panes.Scene{Options: key.options, Look: key.look, Recording: key.recording}
	scene.Snapshot, scene.Units = w.shown()
	easels := w.easels
	var obstacle error
	switch {
	case at.pane == tracesPane && w.recording == nil && w.recordingErr == nil:
		return
	case at.pane == tracesPane && w.recording == nil:
		obstacle = fmt.Errorf("no traces: %w", w.recordingErr)
	case at.pane != tracesPane && len(scene.Units) == 0:
		obstacle = errors.New("no unit is selected")
	}
	w.tiles[at.pane].want(w.crew, key, func(ctx context.Context) (t tile, err error) {
		if err := easels.Acquire(ctx, 1); err != nil {
			return t, err
		}
		defer easels.Release(1)
		t.canvas = chart.New(key.size.X, key.size.Y)
		if err = obstacle; err == nil && t.canvas.W > 0 && t.canvas.H > 0 {
			t.Drawn, err = draw(ctx, scene, t.canvas)
		}
		return t, err
	})
}

// drawTile pastes a pane's latest tile. One that is about to be replaced says so in its caption.
func (w *workbench) drawTile(pane paneID, c chart.Canvas) (caption string) {
	slot := w.tiles[pane]
	switch {
	case slot == nil || !slot.ready:
		return "…"
	case slot.err != nil:
		c.Centered(slot.err.Error(), w.app.look.Muted)
		return ""
	}
	c.Paste(slot.value.canvas)
	if pane == toolPane {
		return w.drawTool(c)
	}
	if !slot.fresh() || w.awaitsPartner() {
		return slot.value.Caption + " …"
	}
	return slot.value.Caption
}
