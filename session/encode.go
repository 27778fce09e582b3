package session

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"
	"slices"

	"winnow/sorting/metrics"
	"winnow/sorting/refit"
)

// list is where a unit's members are stored, counted in indices. File is empty until they are.
type list struct {
	File   string `json:"file"`
	Offset int    `json:"offset"`
	Count  int    `json:"count"`
}

// unitTable is units in the manifest or the journal. Their measurements are stored as bits, which
// keeps NaN exact and reads ten times faster than text, under names, so that metrics may come and go.
type unitTable []Unit

type storedTable struct {
	Columns []string     `json:"columns"`
	Rows    []storedUnit `json:"rows"`
}

type storedUnit struct {
	ID          int32         `json:"id"`
	Spikes      int           `json:"spikes"`
	Site        int           `json:"site"`
	Verdict     metrics.Class `json:"verdict"`
	Reason      string        `json:"reason"`
	Numbers     []byte        `json:"numbers"` // a little-endian float64 for each column
	Label       Label         `json:"label,omitempty"`
	SorterLabel Label         `json:"sorter_label,omitempty"`
	Note        string        `json:"note,omitempty"`
	Parents     []int32       `json:"parents,omitempty"`
	Pin         refit.Pin     `json:"pin,omitempty"`
	List        list          `json:"list"`
}

const numberBytes = 8

// numberNames names what numbers gives.
func numberNames() []string {
	names := []string{"depth_um", "doubt"}
	for _, metric := range metrics.Table {
		names = append(names, metric.Name)
	}
	return names
}

func (u *Unit) numbers() []*float64 {
	numbers := append(make([]*float64, 0, 2+len(u.Values)), &u.DepthUM, &u.Verdict.Doubt)
	for i := range u.Values {
		numbers = append(numbers, &u.Values[i])
	}
	return numbers
}

func (t unitTable) MarshalJSON() ([]byte, error) {
	table := storedTable{Columns: numberNames(), Rows: make([]storedUnit, len(t))}
	for i := range t {
		u := &t[i]
		var bits []byte
		for _, number := range u.numbers() {
			bits = binary.LittleEndian.AppendUint64(bits, math.Float64bits(*number))
		}
		table.Rows[i] = storedUnit{
			u.ID, u.Spikes, u.Site, u.Verdict.Class, u.Verdict.Reason, bits,
			u.UserLabel, u.SorterLabel, u.Note, u.Parents, u.pin, u.list,
		}
	}
	return json.Marshal(table)
}

func (t *unitTable) UnmarshalJSON(data []byte) error {
	var table storedTable
	if err := json.Unmarshal(data, &table); err != nil {
		return err
	}
	var columns []int
	for _, name := range numberNames() {
		columns = append(columns, slices.Index(table.Columns, name))
	}
	*t = make(unitTable, len(table.Rows))
	for i, row := range table.Rows {
		if len(row.Numbers) != len(table.Columns)*numberBytes {
			return errors.New("a unit's numbers do not match the columns")
		}
		u := &(*t)[i]
		*u = Unit{
			Unit:      metrics.Unit{ID: row.ID, Spikes: row.Spikes, Site: row.Site},
			UserLabel: printable(row.Label), SorterLabel: printable(row.SorterLabel), Note: Printable(row.Note),
			Parents: row.Parents, pin: row.Pin, list: row.List,
		}
		u.Verdict = metrics.Verdict{Class: printable(row.Verdict), Reason: Printable(row.Reason)}
		for j, number := range u.numbers() {
			if *number = math.NaN(); columns[j] >= 0 {
				*number = math.Float64frombits(binary.LittleEndian.Uint64(row.Numbers[columns[j]*numberBytes:]))
			}
		}
	}
	return nil
}

func printable[T ~string](text T) T { return T(Printable(string(text))) }
