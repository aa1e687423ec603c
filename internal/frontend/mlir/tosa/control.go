package tosa

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

const yield = "tosa.yield"

// ifForm reads: %cond (%a = %x) : type (types) -> results {...} else {...}, where all but the first region may be left out.
func ifForm(p *syntax.Parser, op *syntax.Op) {
	p.Operand(op)
	names := assignments(p, op)
	op.OperandTypes = []*syntax.Type{{Name: "tensor", Text: "tensor<i1>", Element: syntax.NamedType("i1")}}
	if p.Accept(":") {
		op.OperandTypes[0] = p.Type()
	}
	switch {
	case p.At("("):
		regionTypes(p, op)
	case p.Accept("->", "("):
		p.List(")", func() { op.ResultTypes = append(op.ResultTypes, p.Type()) })
	case p.Accept("->"):
		op.ResultTypes = []*syntax.Type{p.Type()}
	}
	if region(p, op, names); p.Accept("else") {
		region(p, op, names)
	}
	p.Dict(op.Attrs)
}

// whileForm reads: (%a = %x) : (types) -> results {...} do {...}.
func whileForm(p *syntax.Parser, op *syntax.Op) {
	names := assignments(p, op)
	p.Expect(":")
	regionTypes(p, op)
	region(p, op, names)
	p.Expect("do")
	if region(p, op, nil); p.Accept("attributes") {
		p.Dict(op.Attrs)
	}
}

// assignments reads operands, and returns their names in a region.
func assignments(p *syntax.Parser, op *syntax.Op) (names []syntax.Use) {
	if !p.Accept("(") {
		return nil
	}
	var inner syntax.Op
	p.List(")", func() {
		p.Operand(&inner)
		p.Expect("=")
		p.Operand(op)
	})
	return inner.Operands
}

func regionTypes(p *syntax.Parser, op *syntax.Op) {
	t := p.Type()
	op.OperandTypes, op.ResultTypes = append(op.OperandTypes, t.Inputs...), t.Results
}

// region reads one whose parameters may be the last operands under some names, and whose empty yield may be left out.
func region(p *syntax.Parser, op *syntax.Op, names []syntax.Use) {
	if len(op.Operands) != len(op.OperandTypes) {
		p.Failf("%s has %d operands, but types for %d", op.Name, len(op.Operands), len(op.OperandTypes))
	}
	p.Region(op, nil)
	read := &op.Regions[len(op.Regions)-1]
	if len(*read) == 0 {
		*read = syntax.Region{{}}
	}
	block := (*read)[0]
	if len(block.Params) == 0 {
		for i, t := range op.OperandTypes[len(op.Operands)-len(names):] {
			block.Params = append(block.Params, syntax.Param{Name: names[i].Name, Type: t})
		}
	}
	if len(block.Ops) == 0 || block.Ops[len(block.Ops)-1].Name != yield {
		block.Ops = append(block.Ops, &syntax.Op{Name: yield, Loc: op.Loc})
	}
}

// condition returns the first operand as a scalar.
func (s site) condition() *graph.Value {
	if len(s.Operands) == 0 || s.Arg(0).DType != tensor.Bool {
		s.Failf("%s needs a condition of type i1", s.Op.Name)
	}
	return s.scalar(0)
}

func branch(s site) []lower.Value {
	way := func(i int) func() []lower.Value {
		return func() []lower.Value {
			switch {
			case i == 1 && len(slices.Concat(s.Op.Regions...)) == 1:
				return nil
			case len(s.Region(i).Params) == 0:
				return s.Run(s.Region(i)).Operands
			}
			return s.Run(s.Region(i), s.Operands[1:]...).Operands
		}
	}
	return s.Branch(s.condition(), way(0), way(1))
}

func loop(s site) []lower.Value {
	test := func(carried []lower.Value) *graph.Value { return site{s.Run(s.Region(0), carried...)}.condition() }
	return s.Repeat(nil, test(s.Operands), s.Operands, func(_ *graph.Value, carried []lower.Value) (*graph.Value, []lower.Value) {
		next := s.Conform("result", s.Run(s.Region(1), carried...).Operands, s.Op.ResultTypes)
		return test(next), next
	})
}
