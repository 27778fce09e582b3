package tui

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"winnow/session"
	"winnow/ui/chart"
	"winnow/ui/tui/panes"
)

// workbench is the screen of an open session, from the start of its sort to the end of curation.
type workbench struct {
	app  *app
	keys keymap[*workbench]

	source    // the session, its sort and its recording
	selection // which units are listed and which are shown
	editing   // edits on their way
	evidence  // charts and proposals

	page    page
	focus   paneID
	spare   paneID // shown in place of a page's last chart when it has no place of its own
	zoomed  bool
	scroll  [paneCount]int // of panes of text
	options panes.Options

	// At most one of these has the keys.
	prompt *prompt
	help   *help

	message message
	held    []tea.Msg // typed while it was not yet known what it would apply to
	touched bool      // a key has been pressed, so the user is not to be moved about
	leaving bool
}

// message is the status line. The next key clears it.
type message struct {
	text   string
	style  chart.Style
	logged bool // the log has it whole
}

func newWorkbench(a *app, o opened) *workbench {
	w := &workbench{app: a, keys: workbenchKeys(), options: panes.DefaultOptions(), selection: newSelection(), evidence: newEvidence()}
	w.turnTo(tracesPage)
	w.attach(o)
	return w
}

func (w *workbench) say(text string)  { w.message = message{text: text, style: w.app.look.Text} }
func (w *workbench) warn(text string) { w.message = message{text: text, style: w.app.look.Warning} }

// report shows an error, if there is one.
func (w *workbench) report(err error) {
	if err != nil {
		w.message = message{text: err.Error(), style: w.app.look.Error}
	}
}

// settled reports whether the screen shows the outcome of all earlier keys. Until then, further
// keys are held, so that typing ahead does just what typing slowly does. Esc gets through.
func (w *workbench) settled(key string) bool {
	switch {
	case w.opening || w.reshaping() || w.seeking:
		return false
	case key == "esc":
		return true
	case w.preview != nil:
		return !w.preview.confirmed
	case w.tool != nil:
		return w.toolPlot() != nil || w.toolFailed()
	case w.prompt == nil && w.current() != nil && slices.Contains(partnerKeys, key):
		_, known := w.similarTo(w.unit)
		return known && w.pairing.wanted == nil
	}
	return true
}

func (w *workbench) input(msg tea.Msg) {
	if keyOf(msg) == "esc" && w.preview != nil && !w.reshaping() {
		w.held = nil
	}
	w.held = append(w.held, msg)
}

func (w *workbench) handle(msg tea.Msg) {
	w.message, w.touched = message{}, true
	switch key := keyOf(msg); {
	case w.prompt != nil:
		if bound, _ := promptKeys.press(w.prompt, key); !bound {
			w.prompt.edit(msg)
		}
	case w.help != nil:
		helpKeys.press(w.help, key)
	default:
		if _, refusal := w.keys.press(w, key); refusal != "" {
			w.warn(refusal)
		}
	}
}

func (w *workbench) sync() {
	w.syncState()
	for len(w.held) > 0 && w.settled(keyOf(w.held[0])) {
		msg := w.held[0]
		w.held = w.held[1:]
		w.handle(msg)
		w.syncState()
	}
	if w.leaving && !w.writing() {
		w.app.quit()
	}
	w.syncSource()
	if !w.opening {
		w.syncEvidence()
		w.syncSaving()
	}
}

// syncState brings up to date whatever the meaning of the next key depends on.
func (w *workbench) syncState() {
	w.syncEdits()
	if !w.opening {
		w.listProposals()
		w.syncSimilar()
	}
}

// writing reports whether an edit or an export is on its way to the disk.
func (w *workbench) writing() bool {
	return len(w.queue) > 0 || w.exporting && !w.app.outcome.Interrupted
}

// current is the unit under the cursor, or nil.
func (w *workbench) current() *session.Unit {
	if w.snapshot == nil {
		return nil
	}
	return w.snapshot.Unit(w.unit)
}

func (w *workbench) stepBack() {
	switch {
	case w.news != "":
		w.news = ""
	case w.zoomed:
		w.zoomed = false
	case len(w.marked) > 0:
		w.marked = nil
	case w.page == reviewPage && w.filter != "":
		w.report(w.arrange("", w.order))
	case w.snapshot != nil:
		w.turnTo(reviewPage)
	default:
		w.turnTo(tracesPage)
	}
}
