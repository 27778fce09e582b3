// Package report writes a session as one HTML page that needs no other file and runs no script.
package report

import (
	"context"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"winnow/session"
	"winnow/sorting/metrics"
	"winnow/sorting/numeric"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	styleSource string
)

type page struct {
	Title, Source, Made string
	Style               template.CSS
	Facts               []figure
	Labels              []labelCount
	Notices             []string
	Map, Drift          template.HTML
	Methods             string
	Cards               []card
	Omitted             int
	History             []session.Step
	Glossary            []figure
}

// figure is a named value, with what it means.
type figure struct{ Name, Value, Help string }

type labelCount struct {
	Label session.Label
	Count int
}

type card struct {
	*session.Unit
	Place, Verdict                   string
	Waveform, Correlogram, Amplitude template.HTML
	Figures                          []figure
}

// shown are the metrics on a card.
var shown = []struct {
	name   string
	metric metrics.Metric
	format func(float64) string
}{
	{"rate", metrics.FiringRate, brief},
	{"amplitude", metrics.AmplitudeMedian, brief},
	{"SNR", metrics.SNR, brief},
	{"presence", metrics.PresenceRatio, metrics.Percent},
	{"false", metrics.FalseSpikes, metrics.Percent},
	{"missed", metrics.MissedSpikes, metrics.Percent},
	{"ISI ratio", metrics.ISIViolationsRatio, func(v float64) string { return strconv.FormatFloat(v, 'f', 2, 64) }},
	{"isolation", metrics.IsolationDistance, brief},
}

// Write writes the page, with a card for each of units, or for all if that is nil. version is Winnow's.
func Write(ctx context.Context, w io.Writer, s *session.Session, units []*session.Unit, version string) error {
	snapshot := s.Snapshot()
	if snapshot.Provisional {
		return session.ErrProvisional
	}
	if err := s.Verify(ctx); err != nil {
		return err
	}
	status, err := session.Inspect(s.Dir())
	if err != nil {
		return err
	}
	layout, err := template.New("page").Parse(pageSource)
	if err != nil {
		return err
	}
	if units == nil {
		units = snapshot.Units()
	}
	set, plan := snapshot.Sorting.Set, s.Plan()
	p := page{
		Title:   session.Printable(strings.TrimSuffix(filepath.Base(s.Dir()), session.Extension)),
		Source:  sourceOf(plan),
		Made:    fmt.Sprintf("Winnow %s, %s", version, time.Now().Format("2 January 2006")),
		Style:   template.CSS(styleSource),
		Facts:   facts(snapshot),
		Notices: s.Notices(),
		Map:     unitMap(set.Space, units),
		Drift:   driftChart(set),
		Methods: methods(snapshot, status),
		Cards:   make([]card, len(units)),
		Omitted: len(snapshot.Units()) - len(units),
		Labels:  countLabels(units),
		History: slices.DeleteFunc(snapshot.History(), func(step session.Step) bool { return step.Undone || len(step.Created) == 0 }),
	}
	for _, s := range shown {
		p.Glossary = append(p.Glossary, figure{s.name, metrics.Table[s.metric].Name, metrics.Table[s.metric].Help})
	}
	numeric.Parallel(len(units), func(i int) {
		if ctx.Err() == nil {
			p.Cards[i] = newCard(snapshot.Sorting, units[i])
		}
	})
	if err := ctx.Err(); err != nil {
		return err
	}
	return layout.Execute(w, p)
}

// sourceOf gives file names without their folders, since reports are passed around.
func sourceOf(plan session.Plan) string {
	var parts []string
	if paths := plan.Recording.Paths; len(paths) > 1 {
		parts = append(parts, fmt.Sprintf("%s and %d more", filepath.Base(paths[0]), len(paths)-1))
	} else if len(paths) == 1 {
		parts = append(parts, filepath.Base(paths[0]))
	}
	if plan.Imported != "" {
		parts = append(parts, "imported from "+filepath.Base(plan.Imported))
	}
	return session.Printable(strings.Join(parts, ", "))
}

func countLabels(units []*session.Unit) []labelCount {
	counts := []labelCount{{Label: session.Good}, {Label: session.MUA}, {Label: session.Noise}}
	for _, unit := range units {
		for i := range counts {
			if counts[i].Label == unit.Label() {
				counts[i].Count++
			}
		}
	}
	return counts
}

func facts(snapshot *session.Snapshot) []figure {
	set, spikes := snapshot.Sorting.Set, 0
	for _, unit := range snapshot.Units() {
		spikes += unit.Spikes
	}
	all := []figure{
		{Name: "units", Value: session.Grouped(len(snapshot.Units()))},
		{Name: "good", Value: session.Grouped(countLabels(snapshot.Units())[0].Count)},
		{Name: "spikes", Value: session.Grouped(spikes)},
		{Name: "sorted", Value: duration(set.Seconds())},
		{Name: "sampling", Value: brief(set.Space.SampleRate/1000) + " kHz"},
	}
	if sites := len(set.Space.Sites); sites > 0 {
		all = append(all, figure{Name: "sites", Value: session.Grouped(sites)})
	}
	return all
}

func newCard(sorting *metrics.Sorting, unit *session.Unit) card {
	space := sorting.Set.Space
	c := card{
		Unit:        unit,
		Place:       session.CountGrouped(unit.Spikes, "spike"),
		Verdict:     fmt.Sprintf("%s: %s", unit.Verdict.Class, unit.Verdict.Reason),
		Waveform:    waveformChart(space, sorting.Template(unit.ID)),
		Correlogram: correlogramChart(sorting.Times(unit.ID), space.SampleRate),
		Amplitude:   amplitudeChart(sorting.Set, sorting.Spikes(unit.ID)),
	}
	if !math.IsNaN(unit.DepthUM) {
		c.Place += fmt.Sprintf(" · %.0f µm", unit.DepthUM)
	}
	if unit.Site >= 0 && len(space.Sites) > 0 && space.Sites[len(space.Sites)-1].Group > 0 {
		c.Place += fmt.Sprintf(" · shank %d", space.Sites[unit.Site].Group)
	}
	for _, s := range shown {
		text := "–"
		if value := unit.Values[s.metric]; !math.IsNaN(value) {
			text = s.format(value)
			if name := metrics.Table[s.metric].Unit; name != "" && (name != "µV" || space.HasGain) {
				text += " " + name
			}
		}
		c.Figures = append(c.Figures, figure{Name: s.name, Value: text})
	}
	return c
}

// Origin says whose label the unit shows.
func (c card) Origin() string {
	switch {
	case c.UserLabel != session.Unlabelled:
		return "curated"
	case c.SorterLabel != session.Unlabelled:
		return "imported"
	}
	return "automatic"
}

// brief gives about three significant digits, with a true minus sign.
func brief(value float64) string {
	text := strconv.FormatFloat(value, 'g', 3, 64)
	if size := math.Abs(value); size >= 100 && size < 1e7 {
		text = strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strings.ReplaceAll(text, "-", "−")
}

func duration(seconds float64) string {
	switch {
	case seconds >= 2*3600:
		return brief(seconds/3600) + " h"
	case seconds >= 180:
		return brief(seconds/60) + " min"
	}
	return brief(seconds) + " s"
}

func amplitudeUnit(hasGain bool) string {
	if hasGain {
		return "µV"
	}
	return "a.u."
}
