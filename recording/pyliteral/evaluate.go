package pyliteral

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

type evaluator struct {
	names     map[string]any
	steps     int
	madeArray bool
}

func (e *evaluator) spend(steps int) {
	if steps < 0 || steps > maxSteps-e.steps {
		fail("the file makes more than %d values, the limit", maxSteps)
	}
	e.steps += steps
}

var constants = map[string]any{"True": true, "False": false, "None": nil, "nan": math.NaN(), "inf": math.Inf(1), "pi": math.Pi}

// bare drops the module from a name such as np.array.
func bare(name string) string {
	for _, module := range []string{"np.", "numpy.", "math.", "pathlib."} {
		name = strings.TrimPrefix(name, module)
	}
	return name
}

func isTypeName(name string) bool {
	kind := strings.TrimRight(name, "123468_")
	return kind == "int" || kind == "uint" || kind == "float"
}

func (e *evaluator) lookUp(name string) any {
	if value, found := e.names[name]; found {
		return value
	}
	if value, found := constants[bare(name)]; found {
		return value
	}
	if !isTypeName(bare(name)) {
		fail("%.40s is not defined", name)
	}
	return bare(name)
}

func truthy(value any) bool {
	if number, ok := Float(value); ok {
		return number != 0
	}
	truth, ok := value.(bool)
	if !ok {
		fail("a condition must be a comparison or a number")
	}
	return truth
}

func sequence(value any) []any {
	switch value := value.(type) {
	case []any:
		return value
	case *Dict:
		return value.Keys
	}
	fail("expected a list")
	return nil
}

func number(value any) float64 {
	result, ok := Float(value)
	if !ok {
		fail("expected a number")
	}
	return result
}

func element(container, key any) any {
	if dict, ok := container.(*Dict); ok {
		value, found := dict.Get(key)
		if !found {
			fail("a key is not in its dictionary")
		}
		return value
	}
	list := sequence(container)
	i, whole := Int(key)
	if !whole || i < -len(list) || i >= len(list) {
		fail("an index is outside its list")
	}
	return list[(i+len(list))%len(list)]
}

func (e *evaluator) loop(targets []string, values []any, body func()) {
	outer := map[string]any{}
	for _, target := range targets {
		if value, found := e.names[target]; found {
			outer[target] = value
		}
	}
	e.spend((len(values) + 1) * len(targets))
	for _, value := range values {
		unpacked := []any{value}
		if len(targets) > 1 {
			unpacked = sequence(value)
		}
		if len(unpacked) != len(targets) {
			fail("cannot unpack %d values into %d names", len(unpacked), len(targets))
		}
		for i, target := range targets {
			e.names[target] = unpacked[i]
		}
		body()
	}
	for _, target := range targets {
		delete(e.names, target)
	}
	maps.Copy(e.names, outer)
}

func (e *evaluator) makeDict(pairs []any) *Dict {
	e.spend(len(pairs))
	dict := &Dict{}
	for _, pair := range pairs {
		if len(sequence(pair)) != 2 {
			fail("a dictionary needs pairs of key and value")
		}
		dict.set(sequence(pair)[0], sequence(pair)[1])
	}
	return dict
}

func (e *evaluator) operate(operator string, left, right any) any {
	e.spend(1)
	if operator == "in" || operator == "not" {
		e.spend(len(sequence(right)))
		wanted := number(left)
		return slices.ContainsFunc(sequence(right), func(v any) bool { return hashKey(v) == wanted }) == (operator == "in")
	}
	if list, ok := left.([]any); ok {
		return e.operateOnList(operator, list, right)
	}
	a, b := number(left), number(right)
	var result float64
	switch operator {
	case "+":
		result = a + b
	case "-":
		result = a - b
	case "*":
		result = a * b
	case "/":
		return a / b
	case "//":
		result = math.Floor(a / b)
	case "%":
		result = a - b*math.Floor(a/b)
	case "**":
		result = math.Pow(a, b)
	default:
		return a < b && slices.Contains([]string{"<", "<=", "!="}, operator) ||
			a == b && slices.Contains([]string{"==", "<=", ">="}, operator) ||
			a > b && slices.Contains([]string{">", ">=", "!="}, operator)
	}
	return likeOperands(result, left, right)
}

// likeOperands keeps the result of integers an integer.
func likeOperands(result float64, operands ...any) any {
	whole, ok := Int(result)
	if !ok || slices.ContainsFunc(operands, func(v any) bool { _, isFloat := v.(float64); return isFloat }) {
		return result
	}
	return int64(whole)
}

func (e *evaluator) operateOnList(operator string, list []any, right any) any {
	other, isList := right.([]any)
	count, isCount := right.(int64)
	switch {
	case e.madeArray:
		// Arrays are held as lists, but their arithmetic is element by element.
		fail("arithmetic on numpy arrays is not understood")
	case operator == "+" && isList:
		e.spend(len(list) + len(other))
		return slices.Concat(list, other)
	case operator == "*" && isCount && count >= 0 && count <= maxSteps:
		e.spend(len(list) * int(count))
		return slices.Repeat(list, int(count))
	}
	fail("a list does not take %s", operator)
	return nil
}

// construct stands for the few calls that only build a value.
func (e *evaluator) construct(name string, all []any) any {
	var arguments, named []any
	for _, argument := range all {
		if pair, ok := argument.(keyword); ok {
			named = append(named, []any{pair.name, pair.value})
		} else {
			arguments = append(arguments, argument)
		}
	}
	function := bare(name)
	e.madeArray = e.madeArray || function == "arange" || function == "array" || function == "asarray"
	switch {
	case function == "dict" && len(arguments) == 0:
		return e.makeDict(named)
	case function == "list" && len(arguments) == 0:
		return []any{}
	case (function == "range" || function == "xrange" || function == "arange") && len(arguments) >= 1 && len(arguments) <= 3:
		return e.makeRange(arguments)
	case function == "zip" && len(arguments) > 0:
		return e.zip(arguments)
	case len(arguments) == 1 && (named == nil || function == "array" || function == "asarray"):
		if value := e.convert(function, arguments[0]); value != nil {
			return value
		}
	}
	fail("%.40s(...) is a call, and this file is read as data and never run", name)
	return nil
}

// convert applies a function of one argument, and gives nil if it is not one of them.
func (e *evaluator) convert(function string, argument any) any {
	text, isText := argument.(string)
	switch {
	case function == "list" || function == "tuple" || function == "array" || function == "asarray":
		return sequence(argument)
	case function == "dict":
		return e.makeDict(sequence(argument))
	case function == "len":
		return int64(len(sequence(argument)))
	case function == "enumerate":
		return e.zip([]any{e.makeRange([]any{int64(len(sequence(argument)))}), argument})
	case function == "reversed":
		e.spend(len(sequence(argument)))
		reversed := slices.Clone(sequence(argument))
		slices.Reverse(reversed)
		return reversed
	case isText && (function == "str" || function == "str_" || function == "dtype" || strings.HasSuffix(function, "Path")):
		return text
	case isText && function == "float":
		if parsed, err := strconv.ParseFloat(text, 64); err == nil {
			return parsed
		}
	case isTypeName(function) && strings.HasPrefix(function, "float"):
		return number(argument)
	case isTypeName(function):
		return likeOperands(math.Trunc(number(argument)))
	}
	return nil
}

func (e *evaluator) makeRange(arguments []any) []any {
	bounds := [3]float64{0, 0, 1}
	for i, argument := range arguments {
		bounds[i] = number(argument)
	}
	start, stop, step := bounds[0], bounds[1], bounds[2]
	if len(arguments) == 1 {
		start, stop = 0, start
	}
	count := math.Ceil((stop - start) / step)
	if step == 0 || math.IsNaN(count) {
		fail("a range has no step")
	}
	length := int(max(0, min(count, maxSteps+1)))
	e.spend(length)
	values := make([]any, length)
	for i := range values {
		values[i] = likeOperands(start+float64(i)*step, arguments...)
	}
	return values
}

func (e *evaluator) zip(lists []any) []any {
	length := maxSteps
	for _, list := range lists {
		length = min(length, len(sequence(list)))
	}
	e.spend(length * len(lists))
	rows := make([]any, length)
	for i := range rows {
		row := make([]any, len(lists))
		for j, list := range lists {
			row[j] = sequence(list)[i]
		}
		rows[i] = row
	}
	return rows
}
