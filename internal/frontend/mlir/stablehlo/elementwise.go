package stablehlo

import (
	"strings"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

func binary(f lower.Binary) lower.Rule { return f.Rule(plain) }

func primitive(op graph.Op) lower.Rule { return unary(lower.Primitive1(op)) }

func unary(f lower.Unary) lower.Rule {
	return lower.Unary(func(s *lower.Site, x *graph.Value) *graph.Value {
		checkAccuracy(s)
		return f(s, x)
	}).Rule(plain)
}

func checkAccuracy(s *lower.Site) {
	if s.Has("result_accuracy") && s.Fields("result_accuracy").Enum("mode", "DEFAULT", "HIGHEST", "TOLERANCE") == "TOLERANCE" {
		s.Unsupportedf("a tolerance in result_accuracy")
	}
}

func withBoolsAs(op, onBools graph.Op) lower.Binary {
	return func(s *lower.Site, x, y *graph.Value) *graph.Value {
		if x.DType == tensor.Bool {
			return s.Apply(onBools, x, y)
		}
		return s.Apply(op, x, y)
	}
}

func shiftRight(arithmetic bool) lower.Binary {
	return func(s *lower.Site, x, y *graph.Value) *graph.Value {
		s.Need(tensor.DType.IsInteger, x)
		return s.Bitcast(s.Apply(graph.OpShr, s.WithSign(x, arithmetic), s.WithSign(y, arithmetic)), x.DType)
	}
}

func sign(s *lower.Site, x *graph.Value) *graph.Value { return s.Sign(x) }

func convert(s *lower.Site, x *graph.Value) *graph.Value { return s.Convert(x, s.Result().DType()) }

func clamp(s *lower.Site) *graph.Value {
	x := s.Arg(1)
	args := s.SameShape(x, s.Spread(s.Arg(0), x), s.Spread(s.Arg(2), x))
	return s.Apply(graph.OpMin, s.Apply(graph.OpMax, args[0], args[1]), args[2])
}

func multiplyAdd(s *lower.Site) *graph.Value {
	args := s.SameShape(s.Args()...)
	if dtype := args[0].DType; !dtype.IsFloat() || args[1].DType != dtype || args[2].DType != dtype {
		s.Failf("%s takes floats of one type", s.Op.Name)
	}
	return s.MulAdd(args[0], args[1], args[2])
}

// compare takes the sign of integers from their type, which compare_type must agree with.
func compare(s *lower.Site, x, y *graph.Value) *graph.Value {
	if s.Has("compare_type") && s.Enum("compare_type", "NOTYPE", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED") == "TOTALORDER" {
		x, y = totalOrder(s, x), totalOrder(s, y)
	}
	return s.Compare(strings.ToLower(s.Enum("comparison_direction", "EQ", "NE", "GE", "GT", "LE", "LT")), x, y)
}

// totalOrder maps floats to integers in the order -NaN, -inf, ..., -0, +0, ..., +inf, +NaN.
func totalOrder(s *lower.Site, x *graph.Value) *graph.Value {
	s.Need(tensor.DType.IsFloat, x)
	bits := s.WithSign(x, true)
	magnitudeBits := s.Fill(s.Identity(graph.OpMin, bits.DType), x.Shape)
	return s.Apply(graph.OpSelect, s.WithNumber(graph.OpLt, bits, 0), s.Apply(graph.OpXor, bits, magnitudeBits), bits)
}
