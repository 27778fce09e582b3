package session

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"winnow/sorting/metrics"
)

// Kind is what an edit does.
type Kind int

// The kinds of edit, each with the fields of Edit that it reads beside Units.
const (
	Merge        Kind = iota + 1 // DropDuplicates
	SplitEM                      // Parts
	SplitDensity                 // MinSize
	SplitCut                     // Axis, At
	SplitLasso                   // Axis, AxisY, Polygon
	TrimOutliers                 // Sigmas
	TrimTime                     // From, To
	Refit
	Recover
	SetLabel // Label, Where
	Accept   // Where
	SetNote  // Note
	Undo
	Redo
)

// MaxNoteBytes limits a note.
const MaxNoteBytes = 4096

// Edit is a request to change a session. Zero numbers ask for an automatic choice.
type Edit struct {
	Kind           Kind
	Units          []int32
	Where          string // a filter, in place of Units
	Label          Label
	Note           string
	DropDuplicates bool
	Parts          int
	MinSize        int // spikes in a cluster
	Axis, AxisY    metrics.Axis
	At             float64
	Polygon        [][2]float64
	Sigmas         float64
	From, To       float64 // seconds; the stretch that is cut out

	axisWords [2]string // from ParseEdit, in place of Axis and AxisY: their meaning depends on the session
}

// EditForm documents one way to write an edit.
type EditForm struct{ Usage, Help string }

// EditForms lists what ParseEdit reads.
var EditForms = []EditForm{
	{"merge UNIT UNIT... [dedupe]", "Join units; dedupe drops spikes that were counted twice"},
	{"split UNIT [into N]", "Split by EM, into N parts or as many as fit"},
	{"split UNIT hdbscan [SIZE]", "Split by density, into clusters of at least SIZE spikes"},
	{"split UNIT cut AXIS VALUE", "Split at a value of " + axisHelp},
	{"split UNIT lasso AXIS AXIS X,Y X,Y X,Y...", "Split off the spikes inside a polygon"},
	{"trim UNIT [SIGMAS]", "Split off the outliers, by Mahalanobis distance"},
	{"trim UNIT time FROM TO", "Split off a stretch of time, in seconds"},
	{"refit UNIT...", "Run further EM steps"},
	{"recover UNIT", "Search the recording for spikes that the unit has missed"},
	{"label UNIT... good|mua|noise|none", "Label units"},
	{"label good|mua|noise|none where FILTER", "Label the units that pass a filter"},
	{"accept UNIT...", "Make the automatic verdict the label"},
	{"accept where FILTER", "Accept the verdict of the unlabelled units that pass a filter"},
	{"note UNIT [TEXT]", "Set a unit's note, or clear it"},
	{"undo", "Take back the last edit"},
	{"redo", "Make the last undone edit again"},
}

const axisHelp = "time, amplitude, depth, x, best1, best2 or feature:CHANNEL:COMPONENT"

// String writes the edit as ParseEdit reads it. An axis that was given as a value appears by its name.
func (e Edit) String() string {
	var words []string
	add := func(values ...any) {
		for _, value := range values {
			if text := fmt.Sprint(value); text != "" {
				words = append(words, text)
			}
		}
	}
	addIf := func(wanted bool, values ...any) {
		if wanted {
			add(values...)
		}
	}
	add(verbs[e.Kind])
	for _, id := range e.Units {
		add(id)
	}
	x, y := cmp.Or(e.axisWords[0], e.Axis.Name), cmp.Or(e.axisWords[1], e.AxisY.Name)
	switch e.Kind {
	case Merge:
		addIf(e.DropDuplicates, "dedupe")
	case SplitEM:
		addIf(e.Parts != 0, "into", e.Parts)
	case SplitDensity:
		add("hdbscan")
		addIf(e.MinSize != 0, e.MinSize)
	case SplitCut:
		add("cut", x, brief(e.At))
	case SplitLasso:
		add("lasso", x, y)
		for _, corner := range e.Polygon {
			add(brief(corner[0]) + "," + brief(corner[1]))
		}
	case TrimOutliers:
		addIf(e.Sigmas != 0, brief(e.Sigmas))
	case TrimTime:
		add("time", brief(e.From), brief(e.To))
	case SetLabel:
		add(e.Label.word())
	case SetNote:
		add(e.Note)
	}
	addIf(e.Where != "", "where", e.Where)
	return Printable(strings.Join(words, " "))
}

var verbs = map[Kind]string{
	Merge: "merge", SplitEM: "split", SplitDensity: "split", SplitCut: "split", SplitLasso: "split",
	TrimOutliers: "trim", TrimTime: "trim", Refit: "refit", Recover: "recover",
	SetLabel: "label", Accept: "accept", SetNote: "note", Undo: "undo", Redo: "redo",
}

// brief writes a number to the precision of a spike's measurements.
func brief(value float64) string { return strconv.FormatFloat(value, 'g', 7, 64) }

func idList(ids []int32) string {
	const shown = 8
	if len(ids) > shown {
		return Count(len(ids), "unit")
	}
	var list strings.Builder
	for i, id := range ids {
		switch {
		case i > 0 && i == len(ids)-1:
			list.WriteString(" and ")
		case i > 0:
			list.WriteString(", ")
		}
		fmt.Fprint(&list, id)
	}
	return list.String()
}
