package phy

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"winnow/session"
	"winnow/session/table"
)

// fields is what the tables say of the units: by lower-case column name, then by id.
type fields map[string]map[int]string

var (
	noteFields   = []string{"note", "notes", "comment", "comments"}
	wantedFields = append([]string{"group", "kslabel", "user_label"}, noteFields...)
)

// readUnits lists the units that have spikes, with their labels and notes.
func (f *folder) readUnits(counts []int) ([]session.Given, error) {
	all, err := f.readFields()
	if err != nil {
		return nil, err
	}
	var units []session.Given
	for id, count := range counts {
		if count == 0 {
			continue
		}
		group := all["group"][id]
		unit := session.Given{ID: int32(id), Spikes: count, Label: labelOf(group), SorterLabel: labelOf(all["kslabel"][id])}
		// An export has to put automatic labels where phy puts the user's.
		if user, exported := all["user_label"][id]; exported && user == "" && group == all["exported group"][id] {
			unit.Label, unit.SorterLabel = session.Unlabelled, unit.Label
		}
		var notes []string
		if labelOf(group) == session.Unlabelled && group != "" && !strings.EqualFold(group, "unsorted") {
			notes = append(notes, "phy group: "+group)
		}
		for _, name := range noteFields {
			if note := all[name][id]; note != "" {
				notes = append(notes, table.Unguard(note))
			}
		}
		unit.Note = strings.Join(notes, "; ")
		units = append(units, unit)
	}
	return units, nil
}

func labelOf(text string) session.Label {
	label, _ := session.ParseLabel(text) // any other word is no label
	return label
}

// readFields reads the tables. Of two with the same column the later counts: cluster_info.tsv is a
// mere copy that phy never reads, and cluster_groups.csv is what phy 1 wrote.
func (f *folder) readFields() (fields, error) {
	entries, err := os.ReadDir(f.dir)
	if err != nil {
		return nil, err
	}
	labelFiles := []string{"cluster_KSLabel.tsv", "cluster_groups.csv", "cluster_group.csv", groupsFile}
	var names []string
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, "cluster_") && slices.Contains([]string{".tsv", ".csv"}, filepath.Ext(name)) {
			names = append(names, name)
		}
	}
	rank := func(name string) int {
		if name == infoFile {
			return -2
		}
		return slices.Index(labelFiles, name)
	}
	slices.SortStableFunc(names, func(a, b string) int { return rank(a) - rank(b) })
	all := fields{}
	for _, name := range names {
		text, err := readText(filepath.Join(f.dir, name))
		var found fields
		if err == nil {
			found, err = parseFields(text)
		}
		if rank(name) >= 0 {
			if err == nil && len(found) == 0 && len(bytes.TrimSpace(text)) > 0 {
				err = errors.New("the first line must name the columns cluster_id and group")
			}
			if err != nil { // other tables may be anything, but labels must not get lost
				return nil, fmt.Errorf("%s: %w", name, err)
			}
		}
		for column, values := range found {
			all[column] = values
		}
		if name == infoFile {
			all["exported group"] = found["group"]
		}
	}
	// Once phy has saved, its cluster_info.tsv no longer shows what was exported.
	if f.exported == nil || !f.exported.holds(f.dir, infoFile) {
		delete(all, "user_label")
	}
	return all, nil
}

// parseFields reads the wanted columns of a table, however a spreadsheet or an editor has saved it.
func parseFields(text []byte) (fields, error) {
	text = bytes.TrimLeft(text, "\n")
	separator := ' '
	if rest, ok := bytes.CutPrefix(text, []byte("sep=")); ok {
		_, text, _ = bytes.Cut(rest, []byte("\n"))
	}
	head, _, _ := bytes.Cut(text, []byte("\n"))
	for _, candidate := range "|,;\t" {
		if bytes.ContainsRune(head, candidate) {
			separator = candidate
		}
	}
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = separator, -1, true, separator != '\t'
	found, idColumn := fields{}, -1
	var names []string
	for {
		row, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return found, nil
		} else if err != nil {
			return nil, err
		}
		for i := range row {
			row[i] = strings.TrimSpace(row[i])
		}
		if cmp.Or(row...) == "" {
			continue
		}
		if names == nil {
			for _, name := range row {
				if names = append(names, strings.ToLower(name)); slices.Contains(wantedFields, names[len(names)-1]) {
					found[names[len(names)-1]] = map[int]string{}
				}
			}
			if idColumn = slices.Index(names, "cluster_id"); idColumn < 0 {
				idColumn = slices.Index(names, "id")
			}
			if idColumn < 0 || len(found) == 0 {
				return nil, nil
			}
			continue
		}
		row = append(row, make([]string, max(len(names)-len(row), 0))...)
		line, _ := reader.FieldPos(0)
		id, err := strconv.ParseFloat(row[idColumn], 64)
		if err != nil || id != math.Trunc(id) || math.Abs(id) > math.MaxInt32 {
			return nil, fmt.Errorf("line %d: %q is not a cluster id", line, row[idColumn])
		}
		for i, name := range names {
			if values := found[name]; values != nil {
				if was, twice := values[int(id)]; twice && !strings.EqualFold(was, row[i]) {
					return nil, fmt.Errorf("line %d: cluster %.0f is listed twice, as %q and as %q", line, id, was, row[i])
				}
				values[int(id)] = row[i]
			}
		}
	}
}
