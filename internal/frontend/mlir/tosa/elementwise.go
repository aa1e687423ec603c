package tosa

import (
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

func primitive(p graph.Op) lower.Rule {
	return op(p.Arity(), func(s site) *graph.Value { return s.Elementwise(p, s.Args()...) })
}

func unary(f lower.Unary) lower.Rule {
	return op(1, func(s site) *graph.Value { return f(s.Site, s.Arg(0)) })
}

func binary(f lower.Binary) lower.Rule {
	return op(2, func(s site) *graph.Value {
		args := s.Align(s.Args()...)
		return f(s.Site, args[0], args[1])
	})
}

func comparison(relation string) lower.Binary {
	return func(s *lower.Site, x, y *graph.Value) *graph.Value { return s.Compare(relation, x, y) }
}

func extreme(op graph.Op) lower.Binary {
	return func(s *lower.Site, x, y *graph.Value) *graph.Value {
		if (site{s}).ignoresNaN(x) {
			x, y = s.Apply(graph.OpSelect, s.IsNaN(x), y, x), s.Apply(graph.OpSelect, s.IsNaN(y), x, y)
		}
		return s.Apply(op, x, y)
	}
}

func clamp(s site) *graph.Value {
	x := s.Arg(0)
	low, high := s.limit("min_val", x), s.limit("max_val", x)
	if s.ignoresNaN(x) {
		x = s.Elementwise(graph.OpSelect, s.IsNaN(x), low, x)
	}
	// Converters clamp every layer, often to the whole range of its type.
	apply := func(op graph.Op, limit *graph.Value) {
		if known := limit.Splat(); known == nil || known.Bits(0) != s.Identity(op, x.DType).Splat().Bits(0) {
			x = s.Elementwise(op, x, limit)
		}
	}
	apply(graph.OpMax, low)
	apply(graph.OpMin, high)
	return x
}

// limit returns a number among the attributes, in the type of x.
func (s site) limit(name string, x *graph.Value) *graph.Value {
	number, ok := s.Op.Attrs[name].(syntax.Number)
	if !ok {
		s.Failf("%s needs the number %s", s.Op.Name, name)
	}
	if number.Type == nil {
		number.Type = syntax.NamedType(x.DType.String())
	}
	return s.Convert(s.Literal(number, number.Type), x.DType)
}

func arithmeticShift(s *lower.Site, x, count *graph.Value) *graph.Value {
	s.Need(tensor.DType.IsSigned, x)
	shifted := s.Apply(graph.OpShr, x, count)
	if !(site{s}).flag("round") {
		return shifted
	}
	// Doubling first makes the last bit lost 0 for a count of 0.
	lost := s.Apply(graph.OpShr, s.Apply(graph.OpAdd, x, x), count)
	return s.Apply(graph.OpAdd, shifted, s.WithNumber(graph.OpAnd, lost, 1))
}

func logicalShift(s *lower.Site, x, count *graph.Value) *graph.Value {
	s.Need(tensor.DType.IsInteger, x)
	s.Need(tensor.DType.IsInteger, count)
	return s.Bitcast(s.Apply(graph.OpShr, s.WithSign(x, false), s.WithSign(count, false)), x.DType)
}

func multiply(s site) *graph.Value {
	x, y, shift, to := s.Arg(0), s.Arg(1), s.scalar(2), s.resultType()
	switch {
	case x.DType != y.DType || x.DType.IsFloat() != to.IsFloat():
		s.Failf("cannot multiply %s by %s to give %s", x.Type, y.Type, to)
	case x.DType == tensor.I32 && !isZero(shift):
		return s.Convert(s.ScaleIn64Bits(x, y, shift, false), to)
	case shift.Splat() != nil && !isZero(shift):
		s.Failf("only a product of i32 may be shifted, not one of %s", x.DType)
	}
	return s.Elementwise(graph.OpMul, s.Convert(x, to), s.Convert(y, to))
}

func negate(s site) *graph.Value {
	x := s.Arg(0)
	wide := x.DType
	if wide.IsInteger() && wide.Bits() < 32 {
		wide = tensor.I32
	}
	return s.saturate(s.offset(graph.OpAdd, s.Apply(graph.OpNeg, s.centred(x, 1, wide)), s.scalar(2), wide), x.DType)
}

func cast(s site) *graph.Value {
	x, to := s.Arg(0), s.resultType()
	if s.flag("input_unsigned") {
		s.Need(tensor.DType.IsInteger, x)
		if s.Op.OperandTypes[0].IsNarrow() {
			s.Unsupportedf("an unsigned cast from %s", s.Op.OperandTypes[0])
		}
		x = s.WithSign(x, false)
	}
	if x.DType.IsFloat() && to.IsInteger() {
		x = s.Apply(graph.OpRound, x)
	}
	return s.Convert(x, to)
}

func table(s site) *graph.Value {
	if s.Arg(0).DType == tensor.I16 {
		return s.LookUpBetween(s.Arg(0), s.Arg(1))
	}
	return s.LookUp(s.Arg(0), s.Arg(1))
}
