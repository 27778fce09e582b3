// Package pyliteral reads the data in Python text, such as a .prb file or phy's params.py,
// without running it.
//
// It understands assignments to names, literals, arithmetic, comprehensions and a fixed list of
// constructors such as range and np.array. It skips imports and refuses every other statement.
// Values are nil, bool, int64, float64, string, []any (any sequence) and *Dict.
package pyliteral

import (
	"fmt"
	"math"

	"winnow/recording/internal/textfile"
)

// Limits that keep a hostile file from taking time or memory.
const (
	maxSteps = 4 << 20 // values made or visited
	maxDepth = 100     // of nested expressions
)

// Dict is a dictionary in the order written.
type Dict struct {
	Keys, Values []any
	index        map[any]int
}

// Get looks up a key. As in Python, 1 and 1.0 are the same key.
func (d *Dict) Get(key any) (any, bool) {
	if i, found := d.index[hashKey(key)]; found {
		return d.Values[i], true
	}
	return nil, false
}

func (d *Dict) set(key, value any) {
	hashed := hashKey(key)
	if hashed == nil {
		fail("a dictionary key must be a number or a string")
	}
	if i, found := d.index[hashed]; found {
		d.Values[i] = value
		return
	}
	if d.index == nil {
		d.index = map[any]int{}
	}
	d.index[hashed] = len(d.Keys)
	d.Keys, d.Values = append(d.Keys, key), append(d.Values, value)
}

func hashKey(key any) any {
	if number, ok := Float(key); ok {
		return number
	}
	if text, ok := key.(string); ok {
		return text
	}
	return nil
}

// Float gives the value of any number.
func Float(value any) (float64, bool) {
	switch number := value.(type) {
	case int:
		return float64(number), true
	case int64:
		return float64(number), true
	case float64:
		return number, true
	}
	return 0, false
}

// Int gives the value of a whole number, also one written as 385.0.
func Int(value any) (int, bool) {
	number, ok := Float(value)
	if !ok || number != math.Trunc(number) || math.Abs(number) > 1<<53 {
		return 0, false
	}
	return int(number), true
}

// refusal is panicked inside the package and recovered by Parse.
type refusal string

func fail(format string, args ...any) { panic(refusal(fmt.Sprintf(format, args...))) }

// Parse gives the names that the source assigns.
func Parse(source []byte) (names map[string]any, err error) {
	p := &parser{lexer: lexer{rest: string(textfile.Decode(source)), line: 1}}
	p.names = map[string]any{}
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case refusal:
			names, err = nil, fmt.Errorf("line %d: %s", p.line, cause)
		default:
			panic(cause)
		}
	}()
	for p.advance(); p.token.kind != endOfFile; {
		p.statement()
	}
	return p.names, nil
}
