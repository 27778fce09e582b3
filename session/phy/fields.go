package phy

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

// fields is what the tables say of the units: by lower-case column name, then by id.
type fields map[string]map[int]string

var errNoHeader = errors.New("a line at the top must name the columns, such as cluster_id and group")

// header is the line of a table that names its columns.
type header struct {
	line, offset int // from 1; bytes up to the next line
	separator    rune
	names        []string
	id           int // column
}

func newCSVReader(text string, separator rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = separator, -1, true, separator != '\t'
	return reader
}

// findHeader passes over titles and the like, to the first line that names an id and a wanted column.
func findHeader(text string) (h header, found bool) {
	const mostLines = 50
	for line := range strings.Lines(text) {
		if h.line, h.offset = h.line+1, h.offset+len(line); h.line > mostLines {
			break
		}
		for _, h.separator = range "\t;,| " {
			h.names, _ = newCSVReader(line, h.separator).Read()
			for i, name := range h.names {
				h.names[i] = strings.Join(strings.Fields(strings.ToLower(name)), "_")
			}
			if h.id = slices.Index(h.names, "cluster_id"); h.id < 0 {
				h.id = slices.Index(h.names, "id")
			}
			if h.id >= 0 && slices.ContainsFunc(h.names, func(name string) bool { return slices.Contains(wantedFields, name) }) {
				return h, true
			}
		}
	}
	return h, false
}

// parseFields reads the wanted columns of a table, however a spreadsheet or an editor has saved it.
func parseFields(text string) (fields, error) {
	h, hasHeader := findHeader(text)
	if !hasHeader {
		if strings.TrimSpace(text) == "" {
			return nil, nil
		}
		return nil, errNoHeader
	}
	found := fields{}
	for _, name := range h.names {
		if slices.Contains(wantedFields, name) {
			found[name] = map[int]string{}
		}
	}
	for reader := newCSVReader(text[h.offset:], h.separator); ; {
		row, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return found, nil
		} else if err != nil {
			return nil, err
		}
		if err := found.add(h, row); err != nil {
			line, _ := reader.FieldPos(0)
			return nil, fmt.Errorf("line %d: %w", h.line+line, err)
		}
	}
}

func (f fields) add(h header, row []string) error {
	for i := range row {
		row[i] = strings.TrimSpace(row[i])
	}
	if cmp.Or(row...) == "" {
		return nil
	}
	var idText string
	if h.id < len(row) {
		idText = row[h.id]
	}
	id, err := strconv.ParseFloat(idText, 64)
	if err != nil || id != math.Trunc(id) || math.Abs(id) > math.MaxInt32 {
		return fmt.Errorf("%q is not a cluster id", idText)
	}
	for i, name := range h.names[:min(len(h.names), len(row))] {
		if values := f[name]; values != nil {
			if was, twice := values[int(id)]; twice && !strings.EqualFold(was, row[i]) {
				return fmt.Errorf("cluster %.0f is listed twice, as %q and as %q", id, was, row[i])
			}
			values[int(id)] = row[i]
		}
	}
	return nil
}
