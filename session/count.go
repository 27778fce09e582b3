package session

import (
	"fmt"
	"strconv"
)

// Count is "1 unit" or "12345 units".
func Count(n int, noun string) string { return strconv.Itoa(n) + " " + plural(n, noun) }

// CountGrouped is "1 unit" or "12,345 units".
func CountGrouped(n int, noun string) string { return Grouped(n) + " " + plural(n, noun) }

// Grouped writes a count with commas between its thousands.
func Grouped(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", Grouped(n/1000), n%1000)
}

func plural(n int, noun string) string {
	if n == 1 {
		return noun
	}
	return noun + "s"
}
