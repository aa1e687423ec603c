package stablehlo

import (
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Control holds the ops of control flow, and those on tuples and tokens.
var Control = lower.Dialect{Ops: map[string]lower.Rule{
	"stablehlo.if":        whole(nil, 1, ifElse),
	"stablehlo.case":      whole(nil, 1, choose),
	"stablehlo.while":     whole(whileForm, lower.Variadic, while),
	"stablehlo.composite": whole(syntax.Format("$name operands attrs : types"), lower.Variadic, composite),

	"stablehlo.optimization_barrier": whole(barrierForm, lower.Variadic, func(s *lower.Site) []lower.Value { return s.Operands }),

	"stablehlo.tuple":             whole(tupleForm, lower.Variadic, func(s *lower.Site) []lower.Value { return []lower.Value{lower.Tuple(s.Operands)} }),
	"stablehlo.get_tuple_element": whole(with("[ $index ]"), 1, member),
	"stablehlo.after_all":         whole(plain, lower.Variadic, token),
	"stablehlo.create_token":      whole(plain, 0, token),
}}

func whole(form syntax.Form, operands int, meaning func(s *lower.Site) []lower.Value) lower.Rule {
	return lower.Rule{Form: form, Operands: operands, Lower: meaning}.Whole()
}

func way(s *lower.Site, region int) func() []lower.Value {
	return func() []lower.Value { return s.Run(s.Region(region)).Operands }
}

func ifElse(s *lower.Site) []lower.Value {
	if len(s.Op.Regions) != 2 {
		s.Failf("%s needs 2 branches, not %d", s.Op.Name, len(s.Op.Regions))
	}
	return s.Branch(s.Arg(0), way(s, 0), way(s, 1))
}

// choose halves the branches. An index out of range, read as unsigned, leads to the last.
func choose(s *lower.Site) []lower.Value {
	if !s.Arg(0).Equal(graph.Type{DType: tensor.I32}) {
		s.Failf("the index of %s is %s, not an i32 scalar", s.Op.Name, s.Arg(0).Type)
	}
	index := s.Convert(s.Arg(0), tensor.U32)
	var among func(from, to int) func() []lower.Value
	among = func(from, to int) func() []lower.Value {
		if to-from <= 1 {
			return way(s, from)
		}
		middle := (from + to) / 2
		return func() []lower.Value {
			return s.Branch(s.WithNumber(graph.OpLt, index, float64(middle)), among(from, middle), among(middle, to))
		}
	}
	return among(0, len(s.Op.Regions))()
}

// whileForm reads "(%i = %first, ...) : types cond {...} do {...}".
func whileForm(p *syntax.Parser, op *syntax.Op) {
	names := &syntax.Op{}
	p.Expect("(")
	p.List(")", func() {
		p.Operand(names)
		p.Expect("=")
		p.Operand(op)
	})
	params := make([]syntax.Param, len(names.Operands))
	for i, name := range names.Operands {
		p.Expect([]string{":", ","}[min(i, 1)])
		params[i] = syntax.Param{Name: name.Name, Type: p.Type()}
		op.OperandTypes = append(op.OperandTypes, params[i].Type)
	}
	if op.ResultTypes = op.OperandTypes; p.Accept("attributes") {
		p.Dict(op.Attrs)
	}
	p.Expect("cond")
	p.Region(op, params)
	p.Expect("do")
	p.Region(op, params)
}

func while(s *lower.Site) []lower.Value {
	holds := func(carried []lower.Value) *graph.Value {
		end := s.Run(s.Region(0), carried...)
		if args := end.Args(); len(args) != 1 || !args[0].Equal(graph.Type{DType: tensor.Bool}) {
			s.Failf("the condition of %s must give one i1 scalar", s.Op.Name)
		}
		return end.Arg(0)
	}
	return s.Repeat(nil, holds(s.Operands), s.Operands, func(_ *graph.Value, carried []lower.Value) (*graph.Value, []lower.Value) {
		next := s.Conform("result", s.Run(s.Region(1), carried...).Operands, s.Op.ResultTypes)
		return holds(next), next
	})
}

func composite(s *lower.Site) []lower.Value {
	if len(s.Op.Regions) > 0 {
		s.Unsupportedf("a composite with regions")
	}
	return s.CallFunction(s.Symbol("decomposition", lower.Function))
}

var barrierEnding = syntax.Format("operands attrs : types")

func barrierForm(p *syntax.Parser, op *syntax.Op) {
	if p.Dict(op.Attrs); !p.Accept("(", ")") {
		barrierEnding(p, op)
		op.ResultTypes = op.OperandTypes
	}
}

func tupleForm(p *syntax.Parser, op *syntax.Op) {
	operands(p, op)
	p.Dict(op.Attrs)
	p.Expect(":")
	if t := p.Type(); t.Name == "" {
		op.OperandTypes, op.ResultTypes = t.Inputs, t.Results
	} else {
		op.OperandTypes, op.ResultTypes = t.Params, []*syntax.Type{t}
	}
}

func member(s *lower.Site) []lower.Value {
	members, _ := s.Operands[0].(lower.Tuple)
	i := s.Int("index")
	if i < 0 || i >= len(members) {
		s.Failf("%s has no member %d", s.Op.OperandTypes[0], i)
	}
	return []lower.Value{members[i]}
}

func token(*lower.Site) []lower.Value { return []lower.Value{lower.Tuple{}} }
