package arith

import (
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// The predicates are in the order of their numbers, which the generic syntax uses.
var (
	integerPredicates = []string{"eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"}
	floatPredicates   = []string{
		"false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true",
	}
)

func compareIntegers(s *lower.Site, x, y *graph.Value) *graph.Value {
	predicate, as := s.Enum("predicate", integerPredicates...), signed
	if predicate[0] == 'u' {
		as = unsigned
	}
	return s.Compare(predicate[len(predicate)-2:], as.read(s, x), as.read(s, y))
}

// compareFloats gives, if an operand is NaN, false for an ordered predicate and true for an unordered one.
func compareFloats(s *lower.Site, x, y *graph.Value) *graph.Value {
	s.Need(tensor.DType.IsFloat, x)
	unordered := s.Apply(graph.OpOr, s.IsNaN(x), s.IsNaN(y))
	switch predicate := s.Enum("predicate", floatPredicates...); predicate {
	case "false":
		return s.Like(unordered, 0)
	case "true":
		return s.Like(unordered, 1)
	case "uno":
		return unordered
	case "ord":
		return s.Apply(graph.OpNot, unordered)
	case "one":
		return s.Apply(graph.OpOr, s.Compare("lt", x, y), s.Compare("gt", x, y))
	case "ueq", "ugt", "uge", "ult", "ule":
		return s.Apply(graph.OpOr, unordered, s.Compare(predicate[1:], x, y))
	default:
		return s.Compare(predicate[1:], x, y)
	}
}

// ignoringNaN is min or max where a number wins over NaN.
func ignoringNaN(op graph.Op) lower.Binary {
	return func(s *lower.Site, x, y *graph.Value) *graph.Value {
		return s.Apply(op, s.Apply(graph.OpSelect, s.IsNaN(x), y, x), s.Apply(graph.OpSelect, s.IsNaN(y), x, y))
	}
}

func floorDiv(s *lower.Site, x, y *graph.Value) *graph.Value { return s.FloorDiv(x, y) }

func ceilDiv(s *lower.Site, x, y *graph.Value) *graph.Value { return s.CeilDiv(x, y) }

func exp2(s *lower.Site, x *graph.Value) *graph.Value { return s.Pow(s.Like(x, 2), x) }

// logarithm computes in f64, so that in narrower types a power of the base gives a whole number.
func logarithm(logOfBase float64) lower.Unary {
	return func(s *lower.Site, x *graph.Value) *graph.Value {
		return s.Convert(s.WithNumber(graph.OpDiv, s.Apply(graph.OpLog, s.Convert(x, tensor.F64)), logOfBase), x.DType)
	}
}

func magnitude(s *lower.Site, x *graph.Value) *graph.Value {
	return truncate(s, s.Apply(graph.OpAbs, signed.read(s, x)), x.DType)
}
