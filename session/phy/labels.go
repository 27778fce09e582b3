package phy

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"winnow/session"
	"winnow/session/table"
)

var (
	noteFields   = []string{"note", "notes", "comment", "comments"}
	wantedFields = append([]string{"group", "kslabel"}, noteFields...)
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
		if f.exported != nil && slices.Contains(f.exported.Automatic[unit.Label], unit.ID) {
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
	label, _ := session.ParseLabel(strings.TrimRight(norm.NFKC.String(text), ".")) // any other word is no label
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
	var infoErr error
	for _, name := range names {
		found, err := f.readTable(name)
		column := strings.ToLower(strings.TrimPrefix(strings.TrimSuffix(name, filepath.Ext(name)), "cluster_"))
		switch {
		case err == nil:
		case rank(name) >= 0 || slices.Contains(noteFields, column): // other tables may be anything, but curation must not get lost
			return nil, fmt.Errorf("%s: %w", name, err)
		case name == infoFile && !errors.Is(err, errNoHeader):
			infoErr = fmt.Errorf("%s: %w", name, err)
		}
		for column, values := range found {
			all[column] = values
		}
	}
	if all["group"] == nil && infoErr != nil {
		return nil, infoErr
	}
	return all, nil
}

func (f *folder) readTable(name string) (fields, error) {
	text, err := readText(filepath.Join(f.dir, name))
	if err != nil {
		return nil, err
	}
	return parseFields(string(text))
}
