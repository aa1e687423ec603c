package control

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
)

var boolType, indexType = syntax.NamedType("i1"), syntax.NamedType("index")

// region reads one whose last op may be left out if it hands nothing on.
func region(p *syntax.Parser, op *syntax.Op, params []syntax.Param, end string) {
	p.Region(op, params)
	r := &op.Regions[len(op.Regions)-1]
	if len(*r) == 0 {
		*r = syntax.Region{{Params: params}}
	}
	if block := (*r)[0]; len(*r) == 1 && (len(block.Ops) == 0 || block.Ops[len(block.Ops)-1].Name != end) {
		block.Ops = append(block.Ops, &syntax.Op{Name: end, Loc: op.Loc, Regions: []syntax.Region{nil}})
	}
}

func ifForm(p *syntax.Parser, op *syntax.Op) {
	p.OperandOf(op, boolType)
	p.ResultTypes(op)
	if region(p, op, nil, yield); p.Accept("else") {
		region(p, op, nil, yield)
	} else {
		op.Regions = append(op.Regions, nil)
	}
	p.Dict(op.Attrs)
}

func indexSwitchForm(p *syntax.Parser, op *syntax.Op) {
	p.OperandOf(op, indexType)
	p.Dict(op.Attrs)
	p.ResultTypes(op)
	cases := syntax.List{}
	for p.Accept("case") {
		cases = append(cases, p.BareAttr())
		region(p, op, nil, yield)
	}
	p.Expect("default")
	region(p, op, nil, yield)
	op.Attrs["cases"], op.Regions = cases, slices.Concat(op.Regions[len(cases):], op.Regions[:len(cases)])
}

func executeForm(p *syntax.Parser, op *syntax.Op) {
	p.Accept("no_inline")
	p.ResultTypes(op)
	p.Accept("no_inline")
	p.Region(op, nil)
	p.Dict(op.Attrs)
}

// assignments reads "%param = %operand, ...)", and returns the names of the parameters.
func assignments(p *syntax.Parser, op *syntax.Op) (names []string) {
	p.List(")", func() {
		names = append(names, p.ValueName())
		p.Expect("=")
		p.Operand(op)
	})
	return names
}

func typed(p *syntax.Parser, names []string, types []*syntax.Type) []syntax.Param {
	if len(names) != len(types) {
		p.Failf("there are %d types for %d values", len(types), len(names))
	}
	params := make([]syntax.Param, len(names))
	for i, name := range names {
		params[i] = syntax.Param{Name: name, Type: types[i]}
	}
	return params
}

func forForm(p *syntax.Parser, op *syntax.Op) {
	if p.Accept("unsigned") {
		op.Attrs["unsignedCmp"] = syntax.Unit
	}
	names, counter := []string{p.ValueName()}, indexType
	for _, word := range []string{"=", "to", "step"} {
		p.Expect(word)
		p.Operand(op)
	}
	if p.Accept("iter_args", "(") {
		names = append(names, assignments(p, op)...)
		p.ResultTypes(op)
	}
	if p.Accept(":") {
		counter = p.Type()
	}
	op.OperandTypes = append([]*syntax.Type{counter, counter, counter}, op.ResultTypes...)
	region(p, op, typed(p, names, op.OperandTypes[2:]), yield)
	p.Dict(op.Attrs)
}

var attributesForm = syntax.Format("(? attributes attrs ?)")

func whileForm(p *syntax.Parser, op *syntax.Op) {
	var names []string
	if p.Accept("(") {
		names = assignments(p, op)
	}
	p.Expect(":")
	signature := p.Type()
	op.OperandTypes, op.ResultTypes = signature.Inputs, signature.Results
	p.Region(op, typed(p, names, signature.Inputs))
	p.Expect("do")
	region(p, op, nil, yield)
	attributesForm(p, op)
}

func conditionForm(p *syntax.Parser, op *syntax.Op) {
	p.Expect("(")
	p.OperandOf(op, boolType)
	p.Expect(")")
	p.Dict(op.Attrs)
	p.TypedOperands(op)
}

func forallForm(p *syntax.Parser, op *syntax.Op) {
	var names []string
	p.Expect("(")
	p.List(")", func() { names = append(names, p.ValueName()) })
	types, short := slices.Repeat([]*syntax.Type{indexType}, len(names)), p.At("in")
	for i, word := range []string{"=", "to", "step"} {
		op.Segment(func() {
			switch {
			case !short:
				p.Expect(word)
			case word == "to":
				p.Expect("in")
			default: // from 0, in steps of 1
				op.Attrs[forallLists[i]] = slices.Repeat(syntax.List{syntax.IntAttr(i / 2)}, len(names))
				return
			}
			op.Attrs[forallLists[i]] = p.Mixed(op, "(", ")")
		})
	}
	op.Segment(func() {
		if p.Accept("shared_outs", "(") {
			names = append(names, assignments(p, op)...)
			p.ResultTypes(op)
		}
	})
	op.OperandTypes = append(op.OperandTypes, op.ResultTypes...)
	region(p, op, typed(p, names, append(types, op.ResultTypes...)), inParallel)
	p.Dict(op.Attrs)
}

func inParallelForm(p *syntax.Parser, op *syntax.Op) {
	p.Region(op, nil)
	p.Dict(op.Attrs)
}
