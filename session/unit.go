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

// sameMembers tells whether two lists are one and the same, without reading them.
func sameMembers(a, b []int32) bool {
	return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0])
}
