package session

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"winnow/sorting/metrics"
)

// Column is something that every unit has. It has either Number, NaN where undefined, or Text.
type Column struct {
	Name, Unit, Help string
	Number           func(*Unit) float64
	Text             func(*Unit) string
}

// Columns lists what units can be filtered and ordered by.
var Columns = append([]Column{
	{Name: "id", Help: "The unit's number, never used for another", Number: func(u *Unit) float64 { return float64(u.ID) }},
	{Name: "n_spikes", Help: "Spikes", Number: func(u *Unit) float64 { return float64(u.Spikes) }},
	{Name: "label", Help: "The user's label, or else an imported one, or else the automatic one", Text: func(u *Unit) string { return string(u.Label()) }},
	{Name: "user_label", Help: "The user's label, if any", Text: func(u *Unit) string { return string(u.UserLabel) }},
	{Name: "sorter_label", Help: "The label given by the sorter that the unit was imported from", Text: func(u *Unit) string { return string(u.SorterLabel) }},
	{Name: "auto_label", Help: "The automatic verdict", Text: func(u *Unit) string { return string(u.Verdict.Class) }},
	{Name: "reason", Help: "Why the verdict is what it is", Text: func(u *Unit) string { return u.Verdict.Reason }},
	{Name: "doubt", Help: "How near the verdict is to another, 0 to 1", Number: func(u *Unit) float64 { return u.Verdict.Doubt }},
	{Name: "depth_um", Unit: "µm", Help: "Position along the shank", Number: func(u *Unit) float64 { return u.DepthUM }},
	{Name: "note", Help: "The user's note", Text: func(u *Unit) string { return u.Note }},
}, metricColumns()...)

func metricColumns() (columns []Column) {
	for metric, d := range metrics.Table {
		columns = append(columns, Column{Name: d.Name, Unit: d.Unit, Help: d.Help, Number: func(u *Unit) float64 { return u.Values[metric] }})
	}
	return columns
}

// aliases are phy's names for columns, and the short ones that people type.
var aliases = map[string]string{
	"cluster_id": "id", "spikes": "n_spikes", "num_spikes": "n_spikes", "group": "label", "kslabel": "sorter_label", "verdict": "auto_label",
	"depth": "depth_um", "fr": "firing_rate", "rate": "firing_rate",
}

// sizeColumn is not listed, since it repeats a metric, but it is what "amplitude > 50" means.
var sizeColumn = Column{Name: "amplitude", Number: func(u *Unit) float64 { return math.Abs(u.Values[metrics.AmplitudeMedian]) }}

// findColumn finds a column by its name, an alias, or a beginning that no other name has.
func findColumn(word string) (Column, error) {
	name := strings.ToLower(word)
	if name == "amp" || name == sizeColumn.Name {
		return sizeColumn, nil
	}
	name = cmp.Or(aliases[name], name)
	var begun []Column
	var similar []string
	for _, column := range Columns {
		if column.Name == name {
			return column, nil
		}
		if strings.HasPrefix(column.Name, name) {
			begun = append(begun, column)
		}
		if strings.Contains(column.Name, name) {
			similar = append(similar, column.Name)
		}
	}
	switch {
	case len(begun) == 1:
		return begun[0], nil
	case len(similar) > 0 && name != "":
		return Column{}, fmt.Errorf("there is no column %q: did you mean %s?", word, strings.Join(similar[:min(len(similar), 4)], " or "))
	}
	return Column{}, fmt.Errorf("there is no column %q", word)
}

// Select lists the units that pass a filter, such as "snr > 5 and label == good", in an order, such as
// "label,-snr" (a minus sign reverses). Either may be empty. Undefined values come last, and ties go by id.
func (s *Snapshot) Select(filter, order string) ([]*Unit, error) {
	passes, err := parseFilter(filter)
	if err != nil {
		return nil, err
	}
	units := slices.DeleteFunc(slices.Clone(s.units), func(u *Unit) bool { return !passes(u) })
	for _, key := range slices.Backward(strings.Fields(strings.ReplaceAll(order, ",", " "))) {
		name, descending := strings.CutPrefix(key, "-")
		column, err := findColumn(name)
		if err != nil {
			return nil, err
		}
		slices.SortStableFunc(units, func(a, b *Unit) int {
			if descending {
				return cmp.Or(column.undefined(a)-column.undefined(b), column.compare(b, a))
			}
			return cmp.Or(column.undefined(a)-column.undefined(b), column.compare(a, b))
		})
	}
	return units, nil
}

func (c *Column) compare(a, b *Unit) int {
	if c.Text != nil {
		return strings.Compare(c.Text(a), c.Text(b))
	}
	return cmp.Compare(c.Number(a), c.Number(b))
}

// undefined is 1 if the unit has no value, else 0.
func (c *Column) undefined(u *Unit) int {
	if c.Text != nil && c.Text(u) == "" || c.Number != nil && math.IsNaN(c.Number(u)) {
		return 1
	}
	return 0
}
