// Package refit merges, splits and trims units, and follows each edit with steps of EM on its
// neighbourhood. An edit leaves its input as it was and returns the outcome, so it is also its own preview.
//
// EM never reverses a decision. Labelled units, and units that an earlier edit made, take no part
// unless the edit is about them; the rest of the rules are with Pin.
package refit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"winnow/compute"
	"winnow/sorting/metrics"
)

// ErrNoFeatures is returned by the edits that need each spike's features.
var ErrNoFeatures = errors.New("this edit needs spike features, which this sorting lacks: import it with its recording")

// Pin records what kind of decision made a unit.
type Pin string

const (
	// Merged units keep a mixture component for each part, and EM takes no part out of them.
	Merged Pin = "merged"
	// Fitted units come from a split by EM, so EM may go on moving the border between them.
	Fitted Pin = "fitted"
	// Drawn units have a border that the user chose. They never gain spikes, which could cross it.
	Drawn Pin = "drawn"
)

// Editor is a sorting and the decisions made on it so far.
type Editor struct {
	Sorting  *metrics.Sorting
	Known    func(id int32) metrics.Unit // gives Sorting's metrics
	Device   compute.Device
	NextID   int32          // the first id that was never used
	Labelled map[int32]bool // by the user
	Pins     map[int32]Pin  // Outcome.Pins of all edits in force

	thorough bool // EM scores every spike
}

// Outcome is the result of an edit.
type Outcome struct {
	After            *metrics.Sorting
	Removed, Created []int32
	Changed          []int32       // units that kept their id and gained or lost spikes
	Pins             map[int32]Pin // of Created
	// Units has fresh metrics of every unit that the edit makes or affects, by id.
	Units []metrics.Unit

	Steps   int // of EM
	Moved   int // spikes that EM moved
	Dropped int // double counts
	Summary string
}

// decision is an edit before EM.
type decision struct {
	removed []int32
	parts   [][]int32 // the new units' spikes
	pin     Pin
	merged  [][]int32 // the spikes of each unit that a merge joins
	trim    bool      // only the first part is wanted
	dropped int
}

func (e Editor) check(ids ...int32) error {
	for i, id := range ids {
		if !e.Sorting.Has(id) {
			return fmt.Errorf("there is no unit %d", id)
		}
		if slices.Contains(ids[:i], id) {
			return fmt.Errorf("unit %d is named twice", id)
		}
	}
	return nil
}

func (e Editor) checkFeatures(ids ...int32) error {
	if !e.Sorting.HasFeatures() {
		return ErrNoFeatures
	}
	return e.check(ids...)
}

// Refit runs further EM steps on the given units and their free rivals. The units keep their ids.
func (e Editor) Refit(ctx context.Context, ids []int32) (*Outcome, error) {
	if len(ids) == 0 {
		return nil, errors.New("name a unit to refit")
	}
	if err := e.checkFeatures(ids...); err != nil {
		return nil, err
	}
	out := &Outcome{After: e.Sorting}
	e.thorough = true
	if err := e.settle(ctx, out, ids, nil); err != nil {
		return nil, err
	}
	return e.report(ctx, out, ids, ids)
}

func (e Editor) apply(ctx context.Context, d decision) (*Outcome, error) {
	out := &Outcome{Removed: slices.Sorted(slices.Values(d.removed)), Pins: map[int32]Pin{}, Dropped: d.dropped}
	units := map[int32][]int32{}
	for _, id := range d.removed {
		units[id] = nil
		if e.Pins[id] == Drawn && d.pin == Merged {
			d.pin = Drawn
		}
	}
	for i, part := range d.parts {
		id := e.NextID + int32(i)
		if id < 0 || e.Sorting.Has(id) {
			return nil, fmt.Errorf("unit id %d is not free", id)
		}
		units[id], out.Pins[id], out.Created = part, d.pin, append(out.Created, id)
	}
	out.After = e.Sorting.With(units)
	if e.Sorting.HasFeatures() {
		pins := maps.Clone(out.Pins)
		maps.Copy(pins, e.Pins)
		e.Pins = pins
		if err := e.settle(ctx, out, out.Created, d.merged); err != nil {
			return nil, err
		}
	}
	if d.trim {
		return e.report(ctx, out, d.removed, out.Created[:1])
	}
	return e.report(ctx, out, d.removed, out.Created)
}

// report measures what the edit affects, and compares the false share of its units before and after.
func (e Editor) report(ctx context.Context, out *Outcome, before, after []int32) (*Outcome, error) {
	var err error
	if out.Units, err = out.After.Remeasure(ctx, e.Sorting, slices.Concat(out.Removed, out.Created, out.Changed), e.Known); err != nil {
		return nil, err
	}
	fresh := func(id int32) metrics.Unit {
		if i := slices.IndexFunc(out.Units, func(u metrics.Unit) bool { return u.ID == id }); i >= 0 {
			return out.Units[i]
		}
		return e.Known(id)
	}

	switch {
	case !e.Sorting.HasFeatures():
		out.Summary = "no features for EM"
	case out.Steps == 0:
		out.Summary = "no EM, as no neighbour is free to trade spikes"
	default:
		out.Summary = fmt.Sprintf("%d EM steps, %s moved", out.Steps, counted(out.Moved, "spike"))
	}
	if out.Dropped > 0 {
		out.Summary += fmt.Sprintf(", %s dropped", counted(out.Dropped, "double count"))
	}
	out.Summary += fmt.Sprintf(", contamination %s to %s", contamination(e.Known, before), contamination(fresh, after))
	return out, nil
}

func contamination(measured func(int32) metrics.Unit, ids []int32) string {
	var foreign, all float64
	for _, id := range ids {
		u := measured(id)
		foreign, all = foreign+u.Values[metrics.FalseSpikes]*float64(u.Spikes), all+float64(u.Spikes)
	}
	return metrics.Percent(foreign / all)
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
