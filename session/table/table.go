// Package table writes units as delimited text that is safe to open in a spreadsheet.
package table

import (
	"encoding/csv"
	"io"
	"math"
	"strconv"
	"strings"

	"winnow/session"
)

// formulaStarts are the characters from which a spreadsheet takes a cell for a formula.
const formulaStarts = "=+-@\t\r＝＋－＠"

// Write writes a header and a row for each unit. An undefined number is an empty cell.
func Write(w io.Writer, separator rune, columns []session.Column, units []*session.Unit) error {
	rows := make([][]string, 1+len(units))
	for _, column := range columns {
		rows[0] = append(rows[0], column.Name)
		for i, unit := range units {
			rows[1+i] = append(rows[1+i], cell(column, unit))
		}
	}
	writer := csv.NewWriter(w)
	writer.Comma = separator
	return writer.WriteAll(rows)
}

func cell(column session.Column, unit *session.Unit) string {
	if column.Text != nil {
		return Guard(column.Text(unit))
	}
	switch value := column.Number(unit); {
	case math.IsNaN(value) || math.IsInf(value, 0):
		return ""
	case value == math.Trunc(value) && math.Abs(value) < 1e15:
		return strconv.FormatInt(int64(value), 10)
	default:
		return strconv.FormatFloat(value, 'g', -1, 64)
	}
}

func startsFormula(text string) bool {
	return strings.IndexAny(strings.TrimLeft(text, ` '"`), formulaStarts) == 0
}

// Guard puts an apostrophe before text that would be run as a formula. It does so after each semicolon too,
// since spreadsheets in much of Europe start a new cell there.
func Guard(text string) string {
	parts := strings.Split(text, ";")
	for i, part := range parts {
		if startsFormula(part) {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}

// Unguard undoes Guard.
func Unguard(text string) string {
	parts := strings.Split(text, ";")
	for i, part := range parts {
		if startsFormula(part) {
			parts[i] = strings.TrimPrefix(part, "'")
		}
	}
	return strings.Join(parts, ";")
}
