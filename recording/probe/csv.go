package probe

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// csvRoles gives the meaning of each heading that is understood, once stripped of case, units and punctuation.
var csvRoles = map[string][]string{
	"x":         {"x", "xc", "xcoord", "xcoords", "xpos", "xposition", "relx"},
	"y":         {"y", "yc", "ycoord", "ycoords", "ypos", "yposition", "rely", "depth"},
	"shank":     {"shank", "shanks", "shankid", "shankids", "group", "kcoords", "tetrode"},
	"channel":   {"channel", "channels", "chan", "ch", "channelid", "channelindex", "chanmap"},
	"column":    {"column", "devicechannelindices", "devicechannelindex"},
	"connected": {"connected", "enabled"},
}

var (
	headingUnit = regexp.MustCompile(`(?:[\s_(\[]+)(um|µm|μm|microns?|mm)[)\]]?$`)
	notLetters  = regexp.MustCompile(`[^a-z]`)
	numberLike  = regexp.MustCompile(`^[-+−]?[.,]?\d[\d.,eE+-]*$`)
	// 1,250 is 1.25 with a decimal comma, and 1250 with a thousands separator.
	grouped = regexp.MustCompile(`^[-+]?[1-9]\d{0,2},\d{3}$`)
	// With both a separator of thousands and another of decimals, or with spaces, there is no doubt.
	thousands        = regexp.MustCompile(`^[-+]?\d{1,3}(?:(,)\d{3}\.\d+|(\.)\d{3},\d+|([\p{Zs}'])\d{3}(?:[.,]\d+)?)$`)
	spreadsheetError = regexp.MustCompile(`^#([A-Z/0]+[!?]|N/A)$`)
)

type csvRow struct {
	line  int
	cells []string
}

// csvTable is the rows of numbers, and the place and scale of each role in them.
type csvTable struct {
	rows   []csvRow
	places map[string]int
	scales map[string]float64
}

// parseCSV reads one site a row: "x,y" without a heading, or columns named by one.
func parseCSV(text string) (*Probe, error) {
	rows, err := splitRows(text)
	if err != nil {
		return nil, err
	}
	table, err := findTable(rows)
	if err != nil {
		return nil, err
	}
	layout := &Probe{}
	var labels []string
	for i, row := range table.rows {
		site, err := table.site(row, i)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", row.line, err)
		}
		if site.Column != -1 {
			layout.Sites, labels = append(layout.Sites, site), append(labels, table.cell(row, "shank"))
		}
	}
	for i, shank := range NumberShanks(labels) {
		layout.Sites[i].Shank = shank
	}
	_, numbered := table.places["channel"]
	if numbered && layout.Sites != nil && !slices.ContainsFunc(layout.Sites, func(s Site) bool { return s.Column == 0 }) {
		return nil, errors.New(`it has no channel 0, so its channels may count from 1: number them from 0, ` +
			`or head them "column" if they already count from 0`)
	}
	return layout, nil
}

// splitRows drops comments and empty rows. The separator is the one that the last row of numbers uses.
func splitRows(text string) ([]csvRow, error) {
	trimmed := strings.TrimRight(text, " \t\n,;\x1a")
	last := ""
	for line := range strings.Lines(trimmed) {
		if strings.ContainsAny(line, "0123456789") && !strings.HasPrefix(line, "#") {
			last = line
		}
	}
	reader := csv.NewReader(strings.NewReader(trimmed))
	if i := slices.IndexFunc([]rune("\t;|,"), func(r rune) bool { return strings.ContainsRune(last, r) }); i >= 0 {
		reader.Comma = rune("\t;|,"[i])
	} else {
		reader.Comma, reader.TrimLeadingSpace = ' ', true
	}
	reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = -1, true, reader.Comma != '\t'
	var rows []csvRow
	for len(rows) <= 2*MaxSites {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		}
		if err != nil {
			return nil, err
		}
		for i, cell := range cells {
			cells[i] = strings.TrimSpace(cell)
		}
		for len(cells) > 0 && cells[len(cells)-1] == "" {
			cells = cells[:len(cells)-1]
		}
		if line, _ := reader.FieldPos(0); len(cells) > 0 {
			rows = append(rows, csvRow{line, cells})
		}
	}
	return nil, fmt.Errorf("it has more than %d sites, the limit", MaxSites)
}

// findTable takes the rows after the heading or, without one, from the first row of numbers on.
func findTable(rows []csvRow) (*csvTable, error) {
	isComment := func(row csvRow) bool {
		return strings.HasPrefix(row.cells[0], "#") && !spreadsheetError.MatchString(row.cells[0])
	}
	for i, row := range rows {
		table := &csvTable{places: map[string]int{}, scales: map[string]float64{}}
		if err := table.readHeading(row.cells); err != nil {
			return nil, fmt.Errorf("line %d: %w", row.line, err)
		}
		if _, found := table.places["y"]; found {
			table.rows = slices.DeleteFunc(rows[i+1:], isComment)
			return table, nil
		}
		if !slices.ContainsFunc(row.cells, numberLike.MatchString) || isComment(row) || isTitle(row, rows[i+1:]) {
			continue
		}
		table.rows = slices.DeleteFunc(rows[i:], isComment)
		table.places = map[string]int{"x": 0, "y": 1}
		for _, other := range table.rows {
			// A third column that never changes is the z of a flat probe.
			if len(other.cells) != len(row.cells) || len(row.cells) < 2 || !slices.Equal(other.cells[2:], row.cells[2:]) {
				return nil, fmt.Errorf("line %d is not just x and y: add a heading that names the columns, such as channel,x,y,shank", other.line)
			}
		}
		return table, nil
	}
	return nil, errors.New("it is not probeinterface or Kilosort JSON, a .prb, a Kilosort .mat or a CSV of positions")
}

// isTitle tells a line such as "Exported,2024" from a first site with a slip of the finger.
func isTitle(row csvRow, after []csvRow) bool {
	return !numberLike.MatchString(row.cells[0]) && slices.ContainsFunc(after, func(later csvRow) bool {
		return !slices.ContainsFunc(later.cells, numberLike.MatchString)
	})
}

func (t *csvTable) readHeading(cells []string) error {
	for place, cell := range cells {
		heading, scale := strings.ToLower(cell), 1.0
		if unit := headingUnit.FindStringSubmatch(heading); unit != nil {
			if heading = strings.TrimSuffix(heading, unit[0]); unit[1] == "mm" {
				scale = 1000
			}
		}
		for role, names := range csvRoles {
			if !slices.Contains(names, notLetters.ReplaceAllString(heading, "")) {
				continue
			}
			if _, twice := t.places[role]; twice {
				return fmt.Errorf("two columns give the %s", role)
			}
			t.places[role], t.scales[role] = place, scale
		}
	}
	return nil
}

func (t *csvTable) cell(row csvRow, role string) string {
	if place, found := t.places[role]; found && place < len(row.cells) {
		return row.cells[place]
	}
	return ""
}

// number gives the value of a role, or fallback if no column has that role.
func (t *csvTable) number(row csvRow, role string, fallback float64) (float64, error) {
	if _, found := t.places[role]; !found {
		return fallback, nil
	}
	cell := strings.Replace(t.cell(row, role), "−", "-", 1)
	if separators := thousands.FindStringSubmatch(cell); separators != nil {
		cell = strings.Replace(cell, strings.Join(separators[1:], ""), "", 1)
	} else if grouped.MatchString(cell) {
		return 0, fmt.Errorf("%s = %q is ambiguous: write it without a thousands separator, and with a decimal point", role, cell)
	}
	value, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
	if err != nil {
		return 0, fmt.Errorf("%s = %.40q is not a number", role, cell)
	}
	return value * max(1, t.scales[role]), nil
}

func (t *csvTable) site(row csvRow, index int) (site Site, err error) {
	if site.X, err = t.number(row, "x", 0); err != nil {
		return site, err
	}
	if site.Y, err = t.number(row, "y", 0); err != nil {
		return site, err
	}
	channel, err := t.number(row, "channel", float64(index))
	if err != nil {
		return site, err
	}
	if channel, err = t.number(row, "column", channel); err != nil {
		return site, err
	}
	switch connected := strings.ToLower(t.cell(row, "connected")); connected {
	case "0", "0.0", "false", "no":
		site.Disabled = true
	case "", "1", "1.0", "true", "yes":
	default:
		return site, fmt.Errorf("connected = %.40q is not 0 or 1", connected)
	}
	site.Column, err = channelNumber(channel)
	return site, err
}
