package pyliteral

import "slices"

// expression gives a value when asked. Comprehensions ask many times.
type expression func() any

type parser struct {
	lexer
	evaluator
	depth int
}

func (p *parser) at(text string) bool { return p.token.kind != constant && p.token.text == text }

func (p *parser) accept(text string) bool {
	if !p.at(text) {
		return false
	}
	p.advance()
	return true
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		fail("expected %s, found %.40q", text, p.token.text)
	}
}

func (p *parser) atStatementEnd() bool {
	return p.token.kind == endOfFile || p.token.kind == endOfLine || p.at(";")
}

func (p *parser) statement() {
	switch first := p.token; {
	case p.atStatementEnd():
		p.advance()
		return
	case first.kind == constant: // a docstring
		p.advance()
	case p.at("import") || p.at("from"):
		for !p.atStatementEnd() {
			p.advance()
		}
	default:
		if p.advance(); first.kind != word || !p.accept("=") {
			fail("%.40q starts a statement that is not a plain NAME = VALUE; this file is read as data and never run", first.text)
		}
		p.names[first.text] = p.expression()()
	}
	if !p.atStatementEnd() {
		fail("unexpected %.40q", p.token.text)
	}
}

// nest counts one level of recursion, in parsing now and in evaluating later.
func (p *parser) nest() {
	if p.depth++; p.depth > maxDepth {
		fail("values are nested more than %d deep", maxDepth)
	}
	p.spend(1)
}

func (p *parser) expression() expression {
	p.nest()
	defer func() { p.depth-- }()
	value := p.binary(0)
	if !p.accept("if") {
		return value
	}
	condition := p.binary(0)
	p.expect("else")
	otherwise := p.expression()
	return func() any {
		if truthy(condition()) {
			return value()
		}
		return otherwise()
	}
}

// operators are by rising precedence.
var operators = [][]string{{"==", "!=", "<", "<=", ">", ">=", "in", "not"}, {"+", "-"}, {"*", "/", "//", "%"}}

func (p *parser) binary(level int) expression {
	if level == len(operators) {
		return p.unary()
	}
	first := p.binary(level + 1)
	var symbols []string
	var operands []expression
	for slices.ContainsFunc(operators[level], p.at) {
		symbols = append(symbols, p.token.text)
		if p.advance(); symbols[len(symbols)-1] == "not" {
			p.expect("in")
		}
		operands = append(operands, p.binary(level+1))
	}
	if symbols == nil {
		return first
	}
	if level == 0 && len(symbols) > 1 {
		fail("chained comparisons are not understood")
	}
	return func() any {
		value := first()
		for i, operand := range operands {
			value = p.operate(symbols[i], value, operand())
		}
		return value
	}
}

func (p *parser) unary() expression {
	p.nest()
	defer func() { p.depth-- }()
	if sign := p.token.text; p.accept("-") || p.accept("+") {
		operand := p.unary()
		return func() any { return p.operate(sign, int64(0), operand()) }
	}
	value := p.atom()
	for p.accept("[") {
		p.nest()
		defer func() { p.depth-- }()
		container, key := value, p.expression()
		p.expect("]")
		value = func() any { p.spend(1); return element(container(), key()) }
	}
	if !p.accept("**") {
		return value
	}
	exponent := p.unary()
	return func() any { return p.operate("**", value(), exponent()) }
}

func (p *parser) atom() expression {
	first := p.token
	if first.kind != constant && first.kind != word && !p.at("(") && !p.at("[") && !p.at("{") {
		fail("expected a value, found %.40q", first.text)
	}
	p.advance()
	switch {
	case first.kind == constant:
		return func() any { return first.value }
	case first.kind == word && p.accept("("):
		return p.call(first.text)
	case first.kind == word:
		return func() any { return p.lookUp(first.text) }
	case first.text == "{":
		pairs, _ := p.items("}", p.pair)
		return func() any { return p.makeDict(pairs()) }
	case first.text == "[":
		list, _ := p.items("]", p.expression)
		return func() any { return list() }
	}
	tuple, lone := p.items(")", p.expression)
	if lone {
		return func() any { return tuple()[0] }
	}
	return func() any { return tuple() }
}

func (p *parser) pair() expression {
	key := p.expression()
	p.expect(":")
	value := p.expression()
	return func() any { return []any{key(), value()} }
}

// items parses a comma-separated list or a comprehension, and its closing bracket.
// lone says that there was one item and no comma.
func (p *parser) items(closing string, item func() expression) (values func() []any, lone bool) {
	var items []expression
	for !p.accept(closing) {
		items = append(items, item())
		if len(items) == 1 && p.at("for") {
			var collected []any
			run := p.clauses(func() { collected = append(collected, items[0]()) })
			p.expect(closing)
			return func() []any { collected = []any{}; run(); return collected }, false
		}
		if !p.accept(",") {
			p.expect(closing)
			lone = len(items) == 1
			break
		}
	}
	return func() []any {
		p.spend(len(items))
		values := make([]any, len(items))
		for i, item := range items {
			values[i] = item()
		}
		return values
	}, lone
}

// clauses parses the for and if clauses of a comprehension into loops around emit.
func (p *parser) clauses(emit func()) func() {
	p.nest()
	defer func() { p.depth-- }()
	if p.accept("if") {
		condition, inner := p.binary(0), p.clauses(emit)
		return func() {
			if truthy(condition()) {
				inner()
			}
		}
	}
	if !p.accept("for") {
		return emit
	}
	var targets []string
	bracketed := p.accept("(")
	for more := true; more; more = p.accept(",") {
		targets = append(targets, p.token.text)
		p.advance()
	}
	if bracketed {
		p.expect(")")
	}
	p.expect("in")
	source, inner := p.binary(1), p.clauses(emit)
	return func() { p.loop(targets, sequence(source()), inner) }
}

// keyword is a named argument, while a call is being evaluated.
type keyword struct {
	name  string
	value any
}

func (p *parser) call(name string) expression {
	generator := false
	arguments, _ := p.items(")", func() expression {
		first := p.token
		value := p.expression()
		if generator = p.at("for"); first.kind != word || !p.accept("=") {
			return value
		}
		value = p.expression()
		if p.at("for") {
			fail("unexpected for")
		}
		return func() any { return keyword{first.text, value()} }
	})
	return func() any {
		if generator {
			return p.construct(name, []any{arguments()})
		}
		return p.construct(name, arguments())
	}
}
