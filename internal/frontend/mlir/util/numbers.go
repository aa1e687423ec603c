package util

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// hint returns the rule for an op that gives its operands, with a promise that we have no use for.
func hint(form syntax.Form) lower.Rule {
	return lower.Rule{Form: form, Operands: lower.Variadic, Lower: func(s *lower.Site) []lower.Value { return s.Operands }}.Whole()
}

var ending = syntax.Format("attrs : types attrs")

// assumeForm reads "%a<umin = 1>, %b[<udiv = 2>, <udiv = 4>] : index, index".
func assumeForm(p *syntax.Parser, op *syntax.Op) {
	for more := true; more; more = p.Accept(",") {
		p.Operand(op)
		p.SkipBrackets()
	}
	ending(p, op)
}

// narrowForm reads "%x : tensor<f32> as ui7".
func narrowForm(p *syntax.Parser, op *syntax.Op) {
	plain(p, op)
	p.Expect("as")
	p.Type()
	p.Dict(op.Attrs)
}

// align rounds x up to a multiple of a power of two.
func align(s *lower.Site, x, unit *graph.Value) *graph.Value {
	s.Need(tensor.DType.IsInteger, x)
	mask := s.WithNumber(graph.OpSub, unit, 1)
	return s.Apply(graph.OpAnd, s.Apply(graph.OpAdd, x, mask), s.Apply(graph.OpNot, mask))
}

func sizeofForm(p *syntax.Parser, op *syntax.Op) {
	op.Attrs["sizedType"], op.ResultTypes = p.Type(), []*syntax.Type{syntax.NamedType("index")}
	p.Dict(op.Attrs)
}

func sizeOf(s *lower.Site) *graph.Value {
	t, ok := s.Op.Attrs["sizedType"].(*syntax.Type)
	if !ok || t.Element != nil || t.Held() == tensor.Invalid {
		s.Unsupportedf("the size of anything but a number")
	}
	size := int64(t.Held().Size())
	if t.IsComplex() {
		size *= 2
	}
	return s.Integer(tensor.I64, size)
}

// switchForm reads "f32 from [%a, %b] at %i else %c : f32", and puts the index and the default first.
func switchForm(p *syntax.Parser, op *syntax.Op) {
	t, choices := p.Type(), &syntax.Op{}
	p.Expect("from", "[")
	p.List("]", func() { p.Operand(choices) })
	p.Expect("at")
	p.Operand(op)
	p.Expect("else")
	p.Operand(op)
	p.Dict(op.Attrs)
	if p.Accept(":") {
		p.Type()
	}
	op.Operands, op.ResultTypes = append(op.Operands, choices.Operands...), []*syntax.Type{t}
	op.OperandTypes = append([]*syntax.Type{syntax.NamedType("index")}, slices.Repeat(op.ResultTypes, len(op.Operands)-1)...)
}

func choose(s *lower.Site) *graph.Value {
	args := s.Args()
	if len(args) < 2 {
		s.Failf("%s needs an index and a default", s.Op.Name)
	}
	chosen := args[1]
	for i, choice := range args[2:] {
		isIt := s.Spread(s.WithNumber(graph.OpEq, args[0], float64(i)), choice)
		chosen = s.Apply(graph.OpSelect, s.SameShape(isIt, choice, chosen)...)
	}
	return chosen
}
