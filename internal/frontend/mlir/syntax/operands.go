package syntax

import (
	"slices"
	"strconv"
)

// Segments names the attribute that says how many operands each of an op's groups has.
const Segments = "operandSegmentSizes"

const fromOperand = "-9223372036854775808"

// IsFromOperand reports whether an entry in a list of sizes or offsets stands for one that an operand gives.
func IsFromOperand(a Attr) bool {
	number, _ := a.(Number)
	return number.Text == fromOperand
}

// IntAttr returns an integer as an attribute.
func IntAttr(n int) Number { return Number{Text: strconv.Itoa(n)} }

// Segment runs read, and notes the operands that it adds as the op's next group.
func (op *Op) Segment(read func()) {
	before := len(op.Operands)
	read()
	sizes, _ := op.Attrs[Segments].(List)
	op.Attrs[Segments] = append(sizes, IntAttr(len(op.Operands)-before))
}

// TypedOperands reads "%a, %b : type, type", unless no value comes next.
func (p *Parser) TypedOperands(op *Op) {
	if p.At("%") {
		p.operands(op)
		p.Expect(":")
		op.OperandTypes = append(op.OperandTypes, p.Types()...)
	}
}

// Types reads one or more types, with commas between.
func (p *Parser) Types() []*Type {
	types := []*Type{p.Type()}
	for p.Accept(",") {
		types = append(types, p.Type())
	}
	return types
}

// ResultTypes reads the types after an arrow, if one comes next, with or without parentheses.
func (p *Parser) ResultTypes(op *Op) {
	switch {
	case !p.Accept("->"):
	case p.At("("):
		op.ResultTypes = p.typesInParentheses()
	default:
		op.ResultTypes = p.Types()
	}
}

// OperandOf reads an operand whose type the syntax implies.
func (p *Parser) OperandOf(op *Op, t *Type) {
	p.Operand(op)
	op.OperandTypes = append(op.OperandTypes, t)
}

// Indices reads operands of type index between brackets.
func (p *Parser) Indices(op *Op, open, closing string) {
	p.Expect(open)
	p.List(closing, func() { p.OperandOf(op, NamedType("index")) })
}

// Mixed reads, between brackets, numbers and operands of type index. For the latter, see [IsFromOperand].
func (p *Parser) Mixed(op *Op, open, closing string) List {
	list := List{}
	p.Expect(open)
	p.List(closing, func() {
		if p.At("%") {
			p.OperandOf(op, NamedType("index"))
			list = append(list, Number{Text: fromOperand})
		} else {
			list = append(list, p.BareAttr())
		}
	})
	return list
}

// LeadingTypes gives types to the first operands, when those of the later ones are there already.
func (op *Op) LeadingTypes(types ...*Type) { op.OperandTypes = slices.Concat(types, op.OperandTypes) }

// ValueName reads the name of a value that a custom form defines.
func (p *Parser) ValueName() string { return p.name("%") }
