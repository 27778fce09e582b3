package session

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"winnow/sorting/metrics"
)

// The grammar of a filter:
//
//	filter     = both {"or" both}
//	both       = single {"and" single}
//	single     = "not" single | "(" filter ")" | shorthand | TEXT_COLUMN textTest | number numberTest {numberTest}
//	textTest   = ("==" | "!=" | "~") WORD | "in" "(" WORD {"," WORD} ")"
//	numberTest = ("==" | "!=" | "<" | "<=" | ">" | ">=") (number | "none") | "in" "(" number {"," number} ")"
//	number     = NUMBER ["%"] | NUMBER_COLUMN | "abs" "(" number ")"

// MaxFilterBytes limits a filter.
const MaxFilterBytes = 4096

var (
	filterToken = regexp.MustCompile(`"[^"]*"|'[^']*'|[<>=!]=|&&|\|\||[-+.\pL\pN_]+%?|\S`)
	// Word processors and chat programs curl quotes and lengthen minus signs.
	typography = strings.NewReplacer("“", `"`, "”", `"`, "‘", "'", "’", "'", "−", "-", "≤", "<=", "≥", ">=", "≠", "!=")
)

type (
	condition = func(*Unit) bool
	quantity  = func(*Unit) float64
)

// filterParser takes tokens from the front, and keeps the first error.
type filterParser struct {
	tokens []string
	err    error
}

func parseFilter(text string) (condition, error) {
	if len(text) > MaxFilterBytes {
		return nil, fmt.Errorf("a filter has at most %d bytes", MaxFilterBytes)
	}
	p := filterParser{tokens: filterToken.FindAllString(typography.Replace(text), -1)}
	if len(p.tokens) == 0 {
		return shorthand("all"), nil
	}
	passes := p.either()
	if len(p.tokens) > 0 {
		p.fail(fmt.Errorf("%q is out of place in the filter: join tests with `and` or `or`", p.tokens[0]))
	}
	return passes, p.err
}

func (p *filterParser) fail(err error) { p.err, p.tokens = cmp.Or(p.err, err), nil }

func (p *filterParser) peek() string {
	if len(p.tokens) == 0 {
		return ""
	}
	return strings.ToLower(p.tokens[0])
}

func (p *filterParser) next() string {
	token := p.peek()
	if token == "" {
		p.fail(errors.New("the filter ends too soon"))
	} else {
		p.tokens = p.tokens[1:]
	}
	return token
}

func (p *filterParser) accept(tokens ...string) bool {
	return slices.Contains(tokens, p.peek()) && p.next() != ""
}

func (p *filterParser) expect(token string) {
	if !p.accept(token) {
		p.fail(fmt.Errorf("the filter lacks a %q", token))
	}
}

func anyOf(conditions []condition) condition {
	return func(u *Unit) bool { return slices.ContainsFunc(conditions, func(c condition) bool { return c(u) }) }
}

func allOf(conditions []condition) condition {
	return func(u *Unit) bool { return !slices.ContainsFunc(conditions, func(c condition) bool { return !c(u) }) }
}

// series reads one or more conditions with separators between them.
func (p *filterParser) series(read func() condition, separators ...string) []condition {
	conditions := []condition{read()}
	for p.accept(separators...) {
		conditions = append(conditions, read())
	}
	return conditions
}

func (p *filterParser) either() condition {
	return anyOf(p.series(func() condition { return allOf(p.series(p.single, "and", "&&", "&")) }, "or", "||", "|"))
}

func (p *filterParser) single() condition {
	if p.accept("not", "!") {
		inner := p.single()
		return func(u *Unit) bool { return !inner(u) }
	}
	if p.accept("(") {
		defer p.expect(")")
		return p.either()
	}
	if short := shorthand(p.peek()); short != nil {
		p.next()
		return short
	}
	if column, err := findColumn(p.peek()); err == nil && column.Text != nil {
		p.next()
		return p.textTest(column)
	}
	return p.numberTests(p.number())
}

// shorthand gives the condition that a single word stands for, or nil.
func shorthand(word string) condition {
	switch word {
	case "all":
		return func(*Unit) bool { return true }
	case string(Good), string(MUA), string(Noise):
		return func(u *Unit) bool { return u.Label() == Label(word) }
	case "labelled", "labeled":
		return func(u *Unit) bool { return u.UserLabel != Unlabelled }
	case "unlabelled", "unlabeled", "unsorted":
		return func(u *Unit) bool { return u.UserLabel == Unlabelled }
	}
	for _, preset := range metrics.Presets {
		if preset.Name == word {
			return func(u *Unit) bool { return preset.Judge(u.Unit).Class == metrics.Good }
		}
	}
	return nil
}

// oneOf reads the list after "in".
func (p *filterParser) oneOf(equal func() condition) condition {
	closing := "]"
	if !p.accept("[") {
		p.expect("(")
		closing = ")"
	}
	defer p.expect(closing)
	return anyOf(p.series(equal, ","))
}

func (p *filterParser) textTest(column Column) condition {
	equal := func() condition {
		word := p.word(column)
		return func(u *Unit) bool { return strings.EqualFold(column.Text(u), word) }
	}
	switch {
	case p.accept("==", "="):
		return equal()
	case p.accept("!="):
		same := equal()
		return func(u *Unit) bool { return !same(u) }
	case p.accept("in"):
		return p.oneOf(equal)
	case p.accept("~"):
		part := strings.Trim(p.next(), `"'`)
		return func(u *Unit) bool { return strings.Contains(strings.ToLower(column.Text(u)), part) }
	}
	p.fail(fmt.Errorf("%s is text: test it with ==, !=, ~ (contains) or in", column.Name))
	return nil
}

// word reads a value of a text column. A mistyped label is an error, since "!=" would pass every unit.
func (p *filterParser) word(column Column) string {
	token := p.next()
	word := strings.Trim(token, `"'`)
	switch {
	case token == `"` || token == "'":
		p.fail(errors.New("a quotation in the filter is not closed"))
	case column.Name == "label" && (word == "none" || word == "unsorted"):
		p.fail(errors.New("every unit has a label: write `unlabelled` for those without one of yours"))
	case strings.HasSuffix(column.Name, "label") && word != "" && word != string(metrics.TooFew):
		label, err := ParseLabel(word)
		if err != nil {
			p.fail(err)
		}
		return string(label)
	case token == "none":
		return ""
	}
	return word
}

// comparisons are all false for an undefined value.
var comparisons = map[string]func(a, b float64) bool{
	"==": func(a, b float64) bool { return a == b },
	"=":  func(a, b float64) bool { return a == b },
	"!=": func(a, b float64) bool { return a < b || a > b },
	"<":  func(a, b float64) bool { return a < b },
	"<=": func(a, b float64) bool { return a <= b },
	">":  func(a, b float64) bool { return a > b },
	">=": func(a, b float64) bool { return a >= b },
}

func (p *filterParser) numberTests(first quantity) condition {
	compare := func(left quantity, operator string, right quantity) condition {
		holds := comparisons[operator]
		return func(u *Unit) bool { return holds(left(u), right(u)) }
	}
	if p.accept("in") {
		return p.oneOf(func() condition { return compare(first, "==", p.number()) })
	}
	var chain []condition
	for left := first; comparisons[p.peek()] != nil; {
		operator := p.next()
		if strings.Trim(operator, "!=") == "" && p.accept("none", "nan", "null") {
			return allOf(append(chain, func(u *Unit) bool { return math.IsNaN(left(u)) == (operator != "!=") }))
		}
		right := p.number()
		chain, left = append(chain, compare(left, operator, right)), right
	}
	if len(chain) == 0 {
		p.fail(errors.New("the filter lacks a comparison, as in `snr > 5`"))
	}
	return allOf(chain)
}

func (p *filterParser) number() quantity {
	if p.accept("abs") {
		p.expect("(")
		inner := p.number()
		p.expect(")")
		return func(u *Unit) float64 { return math.Abs(inner(u)) }
	}
	token := p.next()
	digits, percent := strings.CutSuffix(token, "%")
	if value, err := strconv.ParseFloat(digits, 64); err == nil {
		if percent {
			value /= 100
		}
		return func(*Unit) float64 { return value }
	}
	column, err := findColumn(token)
	if err == nil && column.Number == nil {
		err = fmt.Errorf("%s is text, not a number", column.Name)
	}
	if err != nil {
		p.fail(err)
	}
	return column.Number
}
