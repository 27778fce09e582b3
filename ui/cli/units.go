package cli

import (
	"bytes"
	"encoding/json"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"winnow/session"
	"winnow/session/export"
)

// briefColumns fit a terminal.
var briefColumns = []string{"id", "label", "n_spikes", "depth_um", "firing_rate", "amplitude_median", "snr", "rp_contamination"}

// selection picks and orders units.
type selection struct{ where, order string }

func (c *selection) addFlags(command *cobra.Command) {
	command.Flags().StringVar(&c.where, "where", "", "only units that pass this `FILTER`, such as \"snr > 5 and label == good\"")
	command.Flags().StringVar(&c.order, "sort", "", "`COLUMNS` to order by; a leading - reverses, as in label,-snr")
}

func (c *selection) units(opened *session.Session) ([]*session.Unit, error) {
	units, err := opened.Snapshot().Select(c.where, c.order)
	if err != nil {
		return nil, usageError{err}
	}
	return orEmpty(units), nil // never nil, which would stand for all
}

func newUnits(s *settings) *cobra.Command {
	var asJSON, asCSV bool
	var names []string
	var chosen selection
	command := &cobra.Command{
		Use:   "units X.winnow [--json|--csv]",
		Short: "List the units and their metrics",
		Long:  "List the units, one a row. JSON and CSV have every column; the table has those of --columns.\n\n" + describeColumns(),
		Args:  arguments(1, 1),
		RunE: s.onSession(func(command *cobra.Command, opened *session.Session) error {
			units, err := chosen.units(opened)
			switch {
			case err != nil:
				return err
			case asJSON && asCSV, (asJSON || asCSV) && command.Flags().Changed("columns"):
				return usagef("give only one of --json, --csv and --columns")
			case asJSON:
				rows := make([]unitJSON, len(units))
				for i, unit := range units {
					rows[i] = unitJSON{unit}
				}
				return writeJSON(command.OutOrStdout(), rows)
			case asCSV:
				return export.UnitsCSV(command.OutOrStdout(), units)
			}
			columns, err := findColumns(names)
			if err != nil {
				return err
			}
			return writeUnitsTable(command.OutOrStdout(), units, columns)
		}),
	}
	command.Flags().BoolVar(&asJSON, "json", false, "write an array of objects, with null for what is undefined")
	command.Flags().BoolVar(&asCSV, "csv", false, "write CSV")
	command.Flags().StringSliceVar(&names, "columns", briefColumns, "`COLUMNS` of the table")
	chosen.addFlags(command)
	return command
}

func describeColumns() string {
	rows := [][]string{}
	for _, column := range session.Columns {
		help := column.Help
		if column.Unit != "" {
			help += " (" + column.Unit + ")"
		}
		rows = append(rows, []string{"  " + column.Name, help})
	}
	return "Columns:\n" + formatTable(rows)
}

func findColumns(names []string) ([]session.Column, error) {
	columns := make([]session.Column, len(names))
	for i, name := range names {
		at := slices.IndexFunc(session.Columns, func(column session.Column) bool { return strings.EqualFold(column.Name, strings.TrimSpace(name)) })
		if at < 0 {
			return nil, usagef("there is no column %q: `winnow units --help` lists them", name)
		}
		columns[i] = session.Columns[at]
	}
	return columns, nil
}

func writeUnitsTable(w io.Writer, units []*session.Unit, columns []session.Column) error {
	rows := make([][]string, 1+len(units))
	for _, column := range columns {
		rows[0] = append(rows[0], column.Name)
		for i, unit := range units {
			if column.Text != nil {
				rows[1+i] = append(rows[1+i], column.Text(unit))
			} else {
				rows[1+i] = append(rows[1+i], formatMetric(column.Number(unit)))
			}
		}
	}
	return writeTable(w, rows)
}

func formatMetric(value float64) string {
	switch {
	case math.IsNaN(value):
		return "-"
	case math.Abs(value) >= 100:
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', 3, 64)
}

// unitJSON is an object with the columns in their order.
type unitJSON struct{ unit *session.Unit }

func (u unitJSON) MarshalJSON() ([]byte, error) {
	members := make([][]byte, len(session.Columns))
	for i, column := range session.Columns {
		var value any
		if column.Text != nil {
			value = column.Text(u.unit)
		} else if number := column.Number(u.unit); !math.IsNaN(number) && !math.IsInf(number, 0) {
			value = number
		}
		text, err := json.Marshal(value)
		if err != nil {
			return nil, err
		}
		members[i] = append([]byte(`"`+column.Name+`":`), text...)
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}")), nil
}
