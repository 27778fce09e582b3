package pyliteral

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind int

const (
	endOfFile tokenKind = iota
	endOfLine
	word     // a name, dotted or not, or a keyword
	symbol   // an operator or bracket
	constant // a number or string
)

type token struct {
	kind  tokenKind
	text  string
	value any
}

type lexer struct {
	rest     string
	line     int
	brackets int // open ones; line ends inside them do not count
	token    token
}

var (
	numberPattern = regexp.MustCompile(`^(0[xX][0-9a-fA-F]+|(\d[\d_]*\.?\d*|\.\d+)([eE][-+]?\d+)?)`)
	quotePattern  = regexp.MustCompile(`^([rRuUbB]{0,2})('''|"""|'|")`)
	// MATLAB writers put Windows paths between quotes without doubling the backslashes.
	windowsPath = regexp.MustCompile(`^([A-Za-z]:|\\\\[^\\]+)\\[^\\]`)
)

func (l *lexer) advance() {
	if l.token.kind == endOfLine {
		l.line++
	}
	l.skipSpace()
	first, size := utf8.DecodeRuneInString(l.rest)
	switch {
	case l.rest == "":
		l.token = token{kind: endOfFile, text: "the end of the file"}
	case first == '\n':
		l.take(endOfLine, 1)
		l.token.text = "the end of the line"
	case strings.ContainsRune(`rRuUbB'"`, first) && quotePattern.MatchString(l.rest):
		l.quoted()
	case (first == '.' || unicode.IsDigit(first)) && numberPattern.MatchString(l.rest):
		l.number()
	case first == '_' || unicode.IsLetter(first):
		after := strings.TrimLeftFunc(l.rest, func(r rune) bool {
			return r == '_' || r == '.' || unicode.IsLetter(r) || unicode.IsDigit(r)
		})
		l.take(word, len(l.rest)-len(after))
	default:
		for _, pair := range []string{"**", "//", "==", "!=", "<=", ">="} {
			if strings.HasPrefix(l.rest, pair) {
				size = 2
			}
		}
		if strings.ContainsRune("([{", first) {
			l.brackets++
		} else if strings.ContainsRune(")]}", first) {
			l.brackets--
		}
		l.take(symbol, size)
	}
}

func (l *lexer) take(kind tokenKind, size int) {
	l.token, l.rest = token{kind: kind, text: l.rest[:size]}, l.rest[size:]
}

func (l *lexer) skipSpace() {
	for {
		l.rest = strings.TrimLeftFunc(l.rest, func(r rune) bool { return r != '\n' && unicode.IsSpace(r) })
		switch {
		case strings.HasPrefix(l.rest, "#"):
			l.rest = strings.TrimLeftFunc(l.rest, func(r rune) bool { return r != '\n' })
		case strings.HasPrefix(l.rest, "\\\n"):
			l.rest, l.line = l.rest[2:], l.line+1
		case strings.HasPrefix(l.rest, "\n") && l.brackets > 0:
			l.rest, l.line = l.rest[1:], l.line+1
		default:
			return
		}
	}
}

func (l *lexer) number() {
	l.take(constant, len(numberPattern.FindString(l.rest)))
	l.rest = strings.TrimPrefix(l.rest, "L") // Python 2's long integers
	digits, base := strings.ReplaceAll(l.token.text, "_", ""), 10
	if strings.ContainsAny(digits, "xX") {
		base = 0
	}
	if whole, err := strconv.ParseInt(digits, base, 64); err == nil {
		l.token.value = whole
		return
	}
	number, err := strconv.ParseFloat(digits, 64)
	if err != nil {
		fail("the number %.40s is out of range", l.token.text)
	}
	l.token.value = number
}

func (l *lexer) quoted() {
	opening := quotePattern.FindStringSubmatch(l.rest)
	body, quote := l.rest[len(opening[0]):], opening[2]
	end := 0
	for ; !strings.HasPrefix(body[min(end, len(body)):], quote); end++ {
		if end >= len(body) || body[end] == '\n' && len(quote) == 1 {
			fail("a string is not closed")
		}
		if body[end] == '\\' {
			end++
		}
	}
	body = body[:end]
	l.take(constant, len(opening[0])+end+len(quote))
	l.line += strings.Count(body, "\n")
	if !strings.ContainsAny(opening[1], "rR") && !windowsPath.MatchString(body) {
		body = unescape(body)
	}
	l.token.value = body
}

// unescape follows Python, where an unknown escape keeps its backslash.
func unescape(body string) string {
	var text strings.Builder
	for {
		before, after, found := strings.Cut(body, `\`)
		text.WriteString(before)
		if !found || after == "" {
			return text.String()
		}
		switch r, _, tail, err := strconv.UnquoteChar(body[len(before):], after[0]); {
		case after[0] == '\n':
			body = after[1:]
		case err != nil:
			text.WriteByte('\\')
			body = after
		default:
			text.WriteRune(r)
			body = tail
		}
	}
}
