package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/charmbracelet/x/term"

	"winnow/session"
)

// say writes one line. Every message goes through here or writeTable, so no file name or note can steer the terminal.
func say(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, session.Printable(fmt.Sprintf(format, args...)))
}

func writeTable(w io.Writer, rows [][]string) error {
	_, err := io.WriteString(w, formatTable(rows))
	return err
}

// formatTable aligns rows in columns.
func formatTable(rows [][]string) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = session.Printable(cell)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	_ = table.Flush() // a Builder takes everything
	return text.String()
}

// rawInJSON matches what encoding/json leaves unescaped although a terminal acts on it: DEL, C1 and bidirectional controls.
var rawInJSON = regexp.MustCompile(`[\x{7f}-\x{9f}\x{202a}-\x{202e}\x{2066}-\x{2069}]`)

func writeJSON(w io.Writer, value any) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(w, rawInJSON.ReplaceAllStringFunc(string(text), func(control string) string {
		return fmt.Sprintf(`\u%04x`, []rune(control)[0])
	}))
	return err
}

// quote makes text one word for bash or zsh. The result holds no control character, so it is safe to show.
func quote(text string) string {
	plain := func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_-+=.,:/@", r)
	}
	switch {
	case text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !plain(r) }):
		return text
	case !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }):
		return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	}
	var escaped strings.Builder
	for _, b := range []byte(text) {
		if b < unicode.MaxASCII && plain(rune(b)) {
			escaped.WriteByte(b)
		} else {
			fmt.Fprintf(&escaped, `\x%02x`, b)
		}
	}
	return "$'" + escaped.String() + "'"
}

func quoteAll(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	return strings.Join(quoted, " ")
}

// formatTime shows a duration about as exactly as anyone reads it.
func formatTime(d time.Duration) string {
	if d < time.Minute {
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
	return d.Round(time.Second).String()
}

func formatSeconds(seconds float64) string {
	return formatTime(time.Duration(seconds * float64(time.Second)))
}

func isTerminal(file *os.File) bool {
	return term.IsTerminal(file.Fd()) && os.Getenv("TERM") != "dumb"
}
