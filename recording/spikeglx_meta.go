package recording

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// meta is a SpikeGLX header. Its getters keep the first fault in err and then give zeros.
type meta struct {
	values map[string]string // without the ~ of table keys
	err    error
}

func parseMeta(text string) *meta {
	m := &meta{values: map[string]string{}}
	for line := range strings.Lines(text) {
		if key, value, found := strings.Cut(line, "="); found {
			m.values[strings.TrimPrefix(strings.TrimSpace(key), "~")] = strings.TrimSpace(value)
		}
	}
	return m
}

func (m *meta) fail(format string, args ...any) {
	if m.err == nil {
		m.err = fmt.Errorf(format, args...)
	}
}

func (m *meta) has(key string) bool { return m.values[key] != "" }

func (m *meta) parse(key, text string) float64 {
	value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	switch {
	case !m.has(key):
		m.fail("it has no %s", key)
	case err != nil || !(math.Abs(value) < 1<<53):
		m.fail("%s holds %.40q, which is not a number", key, text)
	default:
		return value
	}
	return 0
}

func (m *meta) number(key string) float64 { return m.parse(key, m.values[key]) }

func (m *meta) numberOr(key string, fallback float64) float64 {
	if !m.has(key) {
		return fallback
	}
	return m.number(key)
}

// counts reads a list of at least that many channel counts.
func (m *meta) counts(key string, least int) []int {
	fields := strings.Split(m.values[key], ",")
	counts := make([]int, least)
	if len(fields) < least && m.has(key) {
		m.fail("%s has %d numbers, not %d", key, len(fields), least)
	}
	for i, field := range fields[:min(least, len(fields))] {
		if count := m.parse(key, field); count < 0 || count > MaxColumns || count != math.Trunc(count) {
			m.fail("%s claims %g channels; the limit is %d", key, count, MaxColumns)
		} else {
			counts[i] = int(count)
		}
	}
	return counts
}

// table reads "(header)(entry)(entry)". Entries are numbers, at least width of them.
func (m *meta) table(key string, width int) (header []string, entries [][]float64) {
	if !m.has(key) {
		return nil, nil
	}
	text := m.values[key]
	if !strings.HasPrefix(text, "(") || !strings.HasSuffix(text, ")") || strings.Count(text, "(") > MaxColumns+1 {
		m.fail("~%s is cut short, or is not a table of at most %d entries", key, MaxColumns)
		return nil, nil
	}
	rows := strings.Split(text[1:len(text)-1], ")(")
	for _, row := range rows[1:] {
		var entry []float64
		for field := range strings.FieldsFuncSeq(row, func(r rune) bool { return r == ' ' || r == ':' || r == ',' }) {
			entry = append(entry, m.parse(key, field))
		}
		if len(entry) < width {
			m.fail("~%s has the entry (%.40s), which lacks a field", key, row)
			return nil, nil
		}
		entries = append(entries, entry)
	}
	return strings.Split(rows[0], ","), entries
}

// field is a number in a table's header.
func (m *meta) field(key string, header []string, i int) float64 {
	if i >= len(header) {
		m.fail("the header of ~%s lacks a field", key)
		return 0
	}
	return m.parse(key, header[i])
}

// savedChannels gives the acquired channel of each of the file's columns, or nil if all were saved.
func (m *meta) savedChannels(columns int) []int {
	key := "snsSaveChanSubset"
	if m.has(key + "_orig") { // one shank, split off by ibl-neuropixel
		key += "_orig"
	}
	if text := m.values[key]; text == "" || text == "*" || strings.EqualFold(text, "all") {
		return nil
	}
	var saved [2 * MaxColumns]bool
	for span := range strings.SplitSeq(m.values[key], ",") {
		from, to, isRange := strings.Cut(strings.ReplaceAll(span, "-", ":"), ":")
		if !isRange {
			to = from
		}
		first, last := int(m.parse(key, from)), int(m.parse(key, to))
		if first > last || last >= len(saved) || m.err != nil {
			m.fail("%s holds the range %.40q", key, span)
			return nil
		}
		for channel := first; channel <= last; channel++ {
			saved[channel] = true
		}
	}
	var channels []int
	for channel, isSaved := range saved {
		if isSaved {
			channels = append(channels, channel)
		}
	}
	if len(channels) != columns {
		m.fail("%s lists %d channels, but nSavedChans is %d", key, len(channels), columns)
		return nil
	}
	return channels
}
