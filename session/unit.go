package session

import (
	"cmp"
	"fmt"
	"strings"

	"winnow/sorting/metrics"
	"winnow/sorting/refit"
)

// Label is a judgement of a unit.
type Label string

// The labels.
const (
	Unlabelled Label = ""
	Good       Label = "good"
	MUA        Label = "mua"
	Noise      Label = "noise"
)

// ParseLabel reads a label in any case; "none" and phy's "unsorted" take one away.
func ParseLabel(text string) (Label, error) {
	switch label := Label(strings.ToLower(text)); label {
	case Good, MUA, Noise:
		return label, nil
	case "none", "unsorted":
		return Unlabelled, nil
	}
	return Unlabelled, fmt.Errorf("%q is not a label: use good, mua, noise or none", text)
}

func (l Label) word() string {
	if l == Unlabelled {
		return "none"
	}
	return string(l)
}

// Unit is a unit at one moment of a session. It is never changed.
type Unit struct {
	metrics.Unit
	UserLabel   Label
	SorterLabel Label // from the sorter that the unit was imported from
	Note        string
	Parents     []int32 // the units that it was merged or split from

	pin     refit.Pin
	list    list
	members []int32 // indices in Set.Spikes, by time
}

// Label is the user's label, or else the imported sorter's, or else the automatic one.
func (u *Unit) Label() Label {
	return cmp.Or(u.UserLabel, u.SorterLabel, Label(u.Verdict.Class.Label()))
}

// list is where a unit's members are stored, counted in indices. File is empty until they are.
type list struct {
	File   string `json:"file"`
	Offset int    `json:"offset"`
	Count  int    `json:"count"`
}

// storedUnit is a Unit in the manifest or the journal.
type storedUnit struct {
	Measured    metrics.Unit `json:"measured"`
	Label       Label        `json:"label,omitempty"`
	SorterLabel Label        `json:"sorter_label,omitempty"`
	Note        string       `json:"note,omitempty"`
	Parents     []int32      `json:"parents,omitempty"`
	Pin         refit.Pin    `json:"pin,omitempty"`
	List        list         `json:"list"`

	members []int32
}

func (u *Unit) stored() storedUnit {
	return storedUnit{u.Unit, u.UserLabel, u.SorterLabel, u.Note, u.Parents, u.pin, u.list, u.members}
}

func (u *storedUnit) unit() *Unit {
	unit := &Unit{u.Measured, printable(u.Label), printable(u.SorterLabel), Printable(u.Note), u.Parents, u.Pin, u.List, u.members}
	unit.Verdict.Class = printable(unit.Verdict.Class)
	unit.Verdict.Reason = Printable(unit.Verdict.Reason)
	return unit
}

func printable[T ~string](text T) T { return T(Printable(string(text))) }

// sameMembers tells whether two lists are one and the same, without reading them.
func sameMembers(a, b []int32) bool {
	return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0])
}
