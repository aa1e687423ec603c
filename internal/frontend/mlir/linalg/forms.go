package linalg

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
)

// Form returns the syntax of an op with ins(...) and outs(...). Before and after them it may have the named clauses,
// written as name(value), name = value or just name, and attributes. A region and the results' types may follow.
func Form(clauses ...string) syntax.Form {
	return func(p *syntax.Parser, op *syntax.Op) {
		readClauses(p, op, clauses)
		operandList(p, op, "ins")
		inputs := len(op.Operands)
		operandList(p, op, "outs")
		op.ResultTypes = slices.Clone(op.OperandTypes[min(inputs, len(op.OperandTypes)):])
		readClauses(p, op, clauses)
		operandList(p, op, "index_base")
		var params []syntax.Param
		if p.Accept("(") {
			p.List(")", func() { params = append(params, p.Param()) })
			p.Region(op, params)
		} else if p.At("{") {
			p.Region(op, nil)
		}
		p.ResultTypes(op)
	}
}

func operandList(p *syntax.Parser, op *syntax.Op, name string) {
	if p.Accept(name, "(") {
		p.TypedOperands(op)
		p.Expect(")")
	}
}

func readClauses(p *syntax.Parser, op *syntax.Op, clauses []string) {
	for {
		p.Accept("attrs", "=")
		if p.Accept("<") { // properties
			p.List(">", func() {
				name := p.Word()
				if op.Attrs[name] = syntax.Unit; p.Accept("=") {
					op.Attrs[name] = p.Attr()
				}
			})
		}
		if ahead := *p; !p.At("{-#") && ahead.Accept("{") && !ahead.At("^") {
			p.Dict(op.Attrs)
			continue
		}
		if !slices.ContainsFunc(clauses, p.At) {
			return
		}
		switch name := p.Word(); {
		case p.Accept("="):
			op.Attrs[name] = p.BareAttr()
		case p.Accept("("):
			op.Attrs[name] = p.BareAttr()
			p.Expect(")")
		default:
			op.Attrs[name] = syntax.Unit
		}
	}
}

// withPayload returns the form of an op whose body may be given as the name of its one op.
// That takes the elements of the operands in the order that order returns for their number.
func withPayload(form syntax.Form, order func(operands int) []int) syntax.Form {
	return func(p *syntax.Parser, op *syntax.Op) {
		if !p.Accept("{") {
			form(p, op)
			return
		}
		name, attrs := p.Word(), syntax.Dict{}
		p.Dict(attrs)
		p.Expect("}")
		form(p, op)
		setBody(p, op, func(b *body, params []scalar) scalar {
			var args []scalar
			for _, i := range order(len(params)) {
				args = append(args, params[i])
			}
			result := b.op(name, b.element, args...)
			b.Ops[len(b.Ops)-1].Attrs = attrs
			return result
		})
	}
}

var (
	permutationForm = syntax.Format("(? outer_dims_perm = $outer_dims_perm ?) inner_dims_pos = $inner_dims_pos inner_tiles =")
	packTypesForm   = syntax.Format("attrs : type -> type")
)

// packForm serves unpack too.
func packForm(p *syntax.Parser, op *syntax.Op) {
	var padding, tiles syntax.Op
	p.Operand(op)
	operandList(p, &padding, "padding_value")
	permutationForm(p, op)
	op.Attrs["static_inner_tiles"] = p.Mixed(&tiles, "[", "]")
	p.Expect("into")
	p.Operand(op)
	packTypesForm(p, op)
	op.ResultTypes = []*syntax.Type{op.OperandTypes[1]}
	op.Operands, op.OperandTypes = slices.Concat(op.Operands, padding.Operands, tiles.Operands), slices.Concat(op.OperandTypes, padding.OperandTypes, tiles.OperandTypes)
}
