package tui

import (
	"cmp"
	"slices"
	"strings"

	"winnow/session"
	"winnow/ui/tui/panes"
)

type (
	benchAction = action[*workbench]
	benchGroup  = group[*workbench]
)

const choosingTitle = "Choose"

// partnerKeys need to know the similar units.
var partnerKeys = []string{"space", "shift+space", "b", "g", "j", "ctrl+g", "ctrl+m", "ctrl+n"}

func keys(names string) []string { return strings.Fields(names) }

// workbenchKeys declares every action of the workbench.
func workbenchKeys() keymap[*workbench] {
	return slices.Concat(previewKeys(), toolKeys(), pageKeys(), curationKeys(), viewKeys(), generalKeys())
}

func (w *workbench) browsing() bool { return w.preview == nil && w.tool == nil }

func previewKeys() keymap[*workbench] {
	const title = "In a preview"
	of := func(kinds ...session.Kind) func(*workbench) bool {
		return func(w *workbench) bool { return w.previewing(kinds...) }
	}
	return []benchGroup{
		{title, of(), []benchAction{
			{name: "Make the edit", keys: keys("enter"), footer: "confirm", run: func(w *workbench) { w.preview.confirmed = true }},
			{name: "Cancel the edit", keys: keys("esc q"), footer: "cancel", run: (*workbench).cancelPreview},
			{name: "Show before or after", keys: keys("b"), footer: "before/after", run: func(w *workbench) { w.preview.showBefore = !w.preview.showBefore }},
			{name: "Scroll the summary", keys: listKeys[:2], byKey: func(w *workbench, key string) { w.wheel(previewPane, direction(key)) }},
		}},
		{title, of(session.Merge), []benchAction{
			{name: "Merge: drop or keep spikes counted twice", keys: keys("d"), footer: "drop doubles", run: func(w *workbench) {
				w.preview.edit.DropDuplicates = !w.preview.edit.DropDuplicates
			}},
		}},
		{title, of(session.SplitEM, session.SplitDensity), []benchAction{
			{name: "Split: by EM into so many parts, or automatically", keys: keys("2 3 4 5 6 7 8 9 a"), label: "2-9 a", footer: "parts", byKey: (*workbench).setParts},
			{name: "Split: by density (HDBSCAN)", keys: keys("d"), footer: "density", run: func(w *workbench) {
				w.preview.edit = session.Edit{Kind: session.SplitDensity, Units: w.preview.edit.Units}
			}},
		}},
		{title, of(session.SplitDensity, session.TrimOutliers), []benchAction{
			{name: "Change the least cluster size, or the outlier distance", keys: keys("- + ="), footer: "adjust", byKey: (*workbench).tunePreview},
		}},
	}
}

func toolKeys() keymap[*workbench] {
	const title = "With the cut, lasso or time trim"
	of := func(kinds ...session.Kind) func(*workbench) bool {
		return func(w *workbench) bool { return w.using(kinds...) }
	}
	needsPlot := (*workbench).needsPlot
	return []benchGroup{
		{title, of(), []benchAction{
			{name: "Preview the edit", keys: keys("enter"), footer: "preview", unavailable: needsPlot, run: (*workbench).previewTool},
			{name: "Cancel", keys: keys("esc q"), footer: "cancel", run: func(w *workbench) { w.tool = nil }},
			{name: "Move the line or the pointer; with shift, faster", keys: keys("left right up down shift+left shift+right shift+up shift+down"),
				label: "←→↑↓", footer: "move", unavailable: needsPlot, byKey: (*workbench).movePointer},
			{name: "Other axes", keys: keys("shift+tab tab"), label: "tab", footer: "axes", byKey: func(w *workbench, key string) { w.nextToolView(tabDirection(key)) }},
		}},
		{title, of(session.SplitLasso), []benchAction{
			{name: "Lasso: add a corner", keys: keys("space"), footer: "corner", unavailable: needsPlot, run: func(w *workbench) { w.tool.addCorner() }},
			{name: "Lasso: remove the last corner", keys: keys("backspace"), run: func(w *workbench) {
				w.tool.points = w.tool.points[:max(len(w.tool.points)-1, 0)]
			}},
		}},
		{title, of(session.TrimTime), []benchAction{
			{name: "Time trim: move the other end", keys: keys("space"), footer: "other end", unavailable: needsPlot, run: func(w *workbench) {
				w.tool.pointer, w.tool.points[0] = w.tool.points[0], w.tool.pointer
			}},
		}},
	}
}

// pageKeys are the keys that only one page has.
func pageKeys() keymap[*workbench] {
	on := func(p page) func(*workbench) bool {
		return func(w *workbench) bool { return w.page == p && w.browsing() }
	}
	return []benchGroup{
		{"On the proposals page", on(proposalsPage), []benchAction{
			{name: "Preview the proposal", keys: keys("enter"), footer: "preview", unavailable: (*workbench).needsProposal, run: (*workbench).previewProposal},
		}},
		{"On the traces page", (*workbench).showsTraces, []benchAction{
			{name: "Earlier or later; with shift, far", keys: keys("left right shift+left shift+right"), label: "←→", footer: "time", byKey: (*workbench).scrollTraces},
			{name: "Previous or next spike of the unit", keys: keys(", ."), footer: "spike", unavailable: (*workbench).needsUnit,
				byKey: func(w *workbench, key string) { w.seekSpike(direction(key)) }},
			{name: "Channels above or below", keys: keys("K J shift+up shift+down"), footer: "channels", byKey: func(w *workbench, key string) { w.scrollChannels(-direction(key)) }},
			{name: "Zoom out or in, in time", keys: keys("- + ="), footer: "zoom", byKey: func(w *workbench, key string) {
				w.options.Trace.Seconds = stepRound(w.options.Trace.Seconds, -direction(key), leastTrace, mostTrace)
			}},
			{name: "Smaller or larger voltages", keys: keys("v V"), footer: "gain", byKey: func(w *workbench, key string) {
				w.options.Trace.Gain = stepRound(w.options.Trace.Gain, direction(key), 0.01, 20)
			}},
			{name: "Signal or residual", keys: keys("w"), footer: "residual", unavailable: (*workbench).needsUnits,
				run: func(w *workbench) { w.options.Trace.Residual = !w.options.Trace.Residual }},
		}},
		{"On the drift page", on(driftPage), []benchAction{
			{name: "Zoom out or in, in depth", keys: keys("- + ="), footer: "depth", byKey: func(w *workbench, key string) {
				w.options.DepthSpanUM = stepRound(w.options.DepthSpanUM, -direction(key), 50, 20000)
			}},
		}},
	}
}

func curationKeys() keymap[*workbench] {
	browsing := (*workbench).browsing
	units, unit := (*workbench).needsUnits, (*workbench).needsUnit
	writing, labels := (*workbench).needsWriting, (*workbench).needsLabelling
	final, features := (*workbench).needsFinalUnits, (*workbench).needsFeatures
	similar := func(w *workbench) string {
		if w.page == proposalsPage {
			return "The review page (r) has the similar units."
		}
		return w.needsUnit()
	}
	partner := func(w *workbench) string { return cmp.Or(w.needsLabelling(), w.needsPartner()) }
	at := func(edit session.Edit) func(*workbench) { return func(w *workbench) { w.start(edit) } }
	return []benchGroup{
		{choosingTitle, browsing, []benchAction{
			{name: "Previous or next unit; scroll text", keys: listKeys, byKey: (*workbench).move},
			{name: "Next similar unit", keys: keys("space"), footer: "similar", minor: true, unavailable: similar, run: func(w *workbench) { w.nextPartner(1) }},
			{name: "Previous similar unit", keys: keys("b shift+space"), unavailable: similar, run: func(w *workbench) { w.nextPartner(-1) }},
			{name: "Show the unit alone", keys: keys("backspace"), unavailable: unit, run: func(w *workbench) { w.marked, w.pairing = nil, pairing{mode: alone} }},
			{name: "Jump to the similar unit", keys: keys("j"), unavailable: (*workbench).needsPartner, run: (*workbench).swapWithPartner},
			{name: "Mark or unmark the unit", keys: keys("x"), unavailable: unit, run: func(w *workbench) { w.toggleMark(w.unit) }},
			{name: "Mark a run of units", keys: keys("shift+up shift+down"), unavailable: unit, byKey: (*workbench).extendMarks},
			{name: "Mark all listed units", keys: keys("A ctrl+a"), unavailable: unit, run: (*workbench).markAll},
			{name: "Filter the table", keys: keys("/"), footer: "filter", minor: true, unavailable: units, run: (*workbench).askFilter},
			{name: "Sort by the previous or next column", keys: keys("< >"), unavailable: units, byKey: func(w *workbench, key string) { w.stepSort(direction(key)) }},
			{name: "Reverse the order", keys: keys("S"), unavailable: units, run: func(w *workbench) {
				name, _ := w.sortedBy()
				w.sortBy(name)
			}},
			{name: "Review queue: go to the most doubtful unlabelled unit", keys: keys("Q"), unavailable: units, run: (*workbench).startQueue},
		}},
		{"Label", browsing, []benchAction{
			{name: "Accept the verdict and move on", keys: keys("enter"), footer: "accept", unavailable: labels, run: func(w *workbench) { w.judge(session.Edit{Kind: session.Accept}) }},
			{name: "Label good", keys: keys("1 alt+g"), footer: "good", unavailable: labels, run: labelling(session.Good)},
			{name: "Label mua", keys: keys("2 alt+m"), footer: "mua", unavailable: labels, run: labelling(session.MUA)},
			{name: "Label noise", keys: keys("3 alt+n"), footer: "noise", unavailable: labels, run: labelling(session.Noise)},
			{name: "Remove your label", keys: keys("0 alt+u"), unavailable: labels, run: labelling(session.Unlabelled)},
			{name: "Label the similar unit good", keys: keys("ctrl+g"), unavailable: partner, run: labellingPartner(session.Good)},
			{name: "Label the similar unit mua (where ctrl+m is not enter)", keys: keys("ctrl+m"), unavailable: partner, run: labellingPartner(session.MUA)},
			{name: "Label the similar unit noise", keys: keys("ctrl+n"), unavailable: partner, run: labellingPartner(session.Noise)},
			{name: "Write a note", keys: keys("n"), unavailable: labels, run: (*workbench).askNote},
		}},
		{"Edit", browsing, []benchAction{
			{name: "Merge the marked units, or with the similar one", keys: keys("g"), footer: "merge", run: (*workbench).merge,
				unavailable: func(w *workbench) string { return cmp.Or(w.needsFinalUnits(), w.needsSeveral()) }},
			{name: "Split by EM", keys: keys("s"), footer: "split", unavailable: features, run: onUnit(session.SplitEM)},
			{name: "Split by density (HDBSCAN)", keys: keys("D"), unavailable: features, run: onUnit(session.SplitDensity)},
			{name: "Split by a cut in amplitude, time or a feature", keys: keys("c"), footer: "cut", minor: true, unavailable: final, run: takeUp(session.SplitCut)},
			{name: "Split by lasso", keys: keys("k"), footer: "lasso", minor: true, unavailable: final, run: takeUp(session.SplitLasso)},
			{name: "Trim outliers", keys: keys("O"), unavailable: features, run: onUnit(session.TrimOutliers)},
			{name: "Trim a stretch of time", keys: keys("T"), unavailable: final, run: takeUp(session.TrimTime)},
			{name: "Refit: run further EM steps", keys: keys("e"), unavailable: features, run: func(w *workbench) {
				w.start(session.Edit{Kind: session.Refit, Units: w.selected()})
			}},
			{name: "Recover missed spikes, in the background", keys: keys("R"), unavailable: features, run: onUnit(session.Recover)},
			{name: "Undo", keys: keys("u ctrl+z"), footer: "undo", unavailable: writing, run: at(session.Edit{Kind: session.Undo})},
			{name: "Redo", keys: keys("U ctrl+y"), footer: "redo", minor: true, unavailable: (*workbench).needsUndone, run: at(session.Edit{Kind: session.Redo})},
		}},
	}
}

func viewKeys() keymap[*workbench] {
	units := (*workbench).needsUnits
	var turns, zooms []benchAction
	for p, spec := range pages {
		turn := benchAction{name: spec.name + " page: " + spec.about, keys: []string{spec.key}, run: func(w *workbench) { w.turnTo(page(p)) }}
		if page(p) != tracesPage && page(p) != logPage {
			turn.unavailable = units
		}
		turns = append(turns, turn)
	}
	for _, pane := range slices.Concat([]paneID{unitsPane, driftPane, tracesPane}, evidencePanes) {
		zooms = append(zooms, benchAction{name: "Zoom to: " + strings.ToLower(paneSpecs[pane].title), unavailable: units, run: func(w *workbench) { w.zoomTo(pane) }})
	}
	toggle := func(style, otherwise panes.WaveformStyle) func(*workbench) {
		return func(w *workbench) {
			if w.options.Waveform == style {
				w.options.Waveform = otherwise
			} else {
				w.options.Waveform = style
			}
		}
	}
	return []benchGroup{
		{"Pages", (*workbench).browsing, turns},
		{"View", func(w *workbench) bool { return !w.using() }, []benchAction{
			{name: "Previous or next pane; hidden ones take turns", keys: keys("shift+tab tab"), label: "tab", footer: "pane", byKey: func(w *workbench, key string) { w.moveFocus(tabDirection(key)) }},
			{name: "Zoom the pane, or back", keys: keys("z"), footer: "zoom", run: func(w *workbench) { w.zoomed = !w.zoomed }},
			{name: "Waveforms: single spikes", keys: keys("w"), run: toggle(panes.SingleSpikes, panes.MeanOnly)},
			{name: "Waveforms: mean with its spread", keys: keys("m"), run: toggle(panes.MeanAndSpread, panes.MeanOnly)},
			{name: "Waveforms: overlaid or side by side", keys: keys("o"), run: func(w *workbench) { w.options.SideBySide = !w.options.SideBySide }},
			{name: "Waveforms: smaller or larger", keys: keys("v V"), byKey: func(w *workbench, key string) {
				w.options.WaveformGain = stepRound(w.options.WaveformGain, direction(key), 0.2, 10)
			}},
			{name: "Features: other axes", keys: keys("f"), run: func(w *workbench) {
				w.options.Projection = (w.options.Projection + 1) % panes.AmplitudeOverTime
			}},
			{name: "Correlograms: longer or shorter lags", keys: keys("- + ="), byKey: func(w *workbench, key string) {
				w.options.WindowMS, w.options.ExactWindow = stepRound(w.options.WindowMS, -direction(key), 5, 5000), false
			}},
		}},
		{"View", (*workbench).browsing, zooms},
	}
}

func generalKeys() keymap[*workbench] {
	const title = "General"
	return []benchGroup{
		{title, (*workbench).browsing, []benchAction{
			{name: "Go back: unzoom, unmark, return to the review, unfilter", keys: keys("esc"), run: (*workbench).stepBack},
			{name: "Resume a stopped sort, or take over a read-only session", keys: keys("ctrl+r"), footer: "resume", unavailable: (*workbench).needsSomethingToResume, run: (*workbench).resume},
			{name: "Stop the sort and stay", unavailable: (*workbench).needsRunningJob, run: (*workbench).stopJob},
			{name: "Save: nothing to do, as every edit is saved at once", keys: keys("ctrl+s"), run: func(w *workbench) { w.say("Every edit is saved as it is made. :export DIR writes a phy folder.") }},
			{name: "Next theme", run: func(w *workbench) { w.say("Theme " + w.app.nextTheme() + "; --theme sets it from the start.") }},
			{name: "Command palette: find an action or type a command", keys: keys(": ctrl+p"), footer: "commands", run: (*workbench).openPalette},
		}},
		{title, nil, []benchAction{
			{name: "Help", keys: keys("? h"), footer: "help", run: func(w *workbench) { w.help = &help{bench: w} }},
		}},
		{title, (*workbench).browsing, []benchAction{
			{name: "Quit, or detach: a running sort goes on", keys: keys("q ctrl+d"), footer: "quit", run: func(w *workbench) { w.app.quit() }},
			{name: "Quit and stop a running sort, which resumes next time", keys: keys(interruptKey), run: func(w *workbench) { w.app.interrupt() }},
		}},
	}
}
