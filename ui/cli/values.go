package cli

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// secondsValue is a flag that takes seconds, or a duration such as 1m30s.
type secondsValue float64

func (v *secondsValue) Type() string   { return "TIME" }
func (v *secondsValue) String() string { return strconv.FormatFloat(float64(*v), 'f', -1, 64) }

func (v *secondsValue) Set(text string) error {
	seconds, err := strconv.ParseFloat(text, 64)
	if err != nil {
		var duration time.Duration
		duration, err = time.ParseDuration(text)
		seconds = duration.Seconds()
	}
	if err != nil || seconds < 0 || math.IsNaN(seconds) || math.IsInf(seconds, 0) {
		return errors.New("give seconds, such as 90, or a time such as 1m30s")
	}
	*v = secondsValue(seconds)
	return nil
}

// bytesValue is a flag that takes an amount of memory in powers of 1024. A bare number is gigabytes.
type bytesValue int64

var bytesPattern = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?(?:([KMG])(?:I?B)?)?$`)

func (v *bytesValue) Type() string { return "SIZE" }

func (v *bytesValue) String() string {
	if *v == 0 {
		return "0"
	}
	return fmt.Sprintf("%dK", *v>>10)
}

func (v *bytesValue) Set(text string) error {
	const largest = 1 << 39 // so that megabytes or bytes typed without their unit are refused
	if parts := bytesPattern.FindStringSubmatch(strings.ToUpper(text)); parts != nil {
		number, _ := strconv.ParseFloat(parts[1], 64)
		bytes := number * map[string]float64{"K": 1 << 10, "M": 1 << 20, "G": 1 << 30, "": 1 << 30}[parts[2]]
		if bytes < largest {
			*v = bytesValue(bytes) &^ (1<<10 - 1)
			return nil
		}
	}
	return errors.New("give a size under 512G with its unit, such as 4G or 1500M")
}

// channelsValue is a flag that takes channel numbers and inclusive ranges, such as 3,10-12. Repeats add up.
type channelsValue []int

func (v *channelsValue) Type() string   { return "LIST" }
func (v *channelsValue) String() string { return formatRanges(*v) }

func (v *channelsValue) Set(text string) error {
	for _, item := range strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ';' || r == ' ' }) {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.ParseUint(from, 10, 16)
		last, lastErr := strconv.ParseUint(to, 10, 16)
		if firstErr != nil || lastErr != nil || last < first {
			return errors.New("give channels counted from 0, such as 3,10-12")
		}
		for channel := first; channel <= last; channel++ {
			*v = append(*v, int(channel))
		}
		slices.Sort(*v)
		*v = slices.Compact(*v)
	}
	return nil
}

// formatRanges writes ascending numbers as channelsValue reads them.
func formatRanges(numbers []int) string {
	var items []string
	for first := 0; first < len(numbers); {
		last := first
		for last+1 < len(numbers) && numbers[last+1] == numbers[last]+1 {
			last++
		}
		item := strconv.Itoa(numbers[first])
		if last > first {
			item += "-" + strconv.Itoa(numbers[last])
		}
		items = append(items, item)
		first = last + 1
	}
	return strings.Join(items, ",")
}
