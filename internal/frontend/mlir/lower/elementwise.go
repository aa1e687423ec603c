package lower

import (
	"math"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// The meanings of elementwise ops, which several dialects share.
type (
	// Unary computes on one operand.
	Unary func(s *Site, x *graph.Value) *graph.Value
	// Binary computes on two operands of one type.
	Binary func(s *Site, x, y *graph.Value) *graph.Value
)

// Rule returns the rule for an op with this meaning.
func (f Unary) Rule(form syntax.Form) Rule {
	return Op(form, 1, func(s *Site) *graph.Value { return f(s, s.Arg(0)) })
}

// Rule returns the rule for an op with this meaning.
func (f Binary) Rule(form syntax.Form) Rule {
	return Op(form, 2, func(s *Site) *graph.Value {
		args := s.SameShape(s.Args()...)
		if args[0].DType != args[1].DType {
			s.Failf("the operands of %s differ in element type: %s and %s", s.Op.Name, args[0].Type, args[1].Type)
		}
		return f(s, args[0], args[1])
	})
}

// Primitive1 is the meaning of a primitive.
func Primitive1(op graph.Op) Unary {
	return func(s *Site, x *graph.Value) *graph.Value { return s.Apply(op, x) }
}

// Primitive2 is the meaning of a primitive.
func Primitive2(op graph.Op) Binary {
	return func(s *Site, x, y *graph.Value) *graph.Value { return s.Apply(op, x, y) }
}

// Need gives up unless x is of the kind that an op takes, such as [tensor.DType.IsFloat].
func (s *Site) Need(kind func(tensor.DType) bool, x *graph.Value) {
	if !kind(x.DType) {
		s.Failf("%s does not take %s", s.Op.Name, x.DType)
	}
}

// IntegerType returns the integer type of a width.
func IntegerType(bits int, signed bool) tensor.DType {
	for _, t := range tensor.DTypes() {
		if t.IsInteger() && t.IsSigned() == signed && t.Bits() == bits {
			return t
		}
	}
	return tensor.Invalid
}

// WithSign reads the bits of x as a signed or an unsigned integer.
func (s *Site) WithSign(x *graph.Value, signed bool) *graph.Value {
	return s.Wrap(s.Bitcast(x, IntegerType(x.DType.Bits(), signed)), s.Bits(x))
}

// Spread repeats x, if it is a scalar, to the shape of like.
func (s *Site) Spread(x, like *graph.Value) *graph.Value {
	if x.Rank() > 0 {
		return x
	}
	return s.Fill(x, like.Shape)
}

// Select is the meaning of an op whose condition is a scalar or has the shape of the choices.
func Select(s *Site) *graph.Value {
	return s.Apply(graph.OpSelect, s.SameShape(s.Spread(s.Arg(0), s.Arg(1)), s.Arg(1), s.Arg(2))...)
}

// Compare applies one of eq, ne, lt, le, gt, ge.
func (s *Site) Compare(relation string, x, y *graph.Value) *graph.Value {
	if relation[0] == 'g' {
		relation, x, y = "l"+relation[1:], y, x
	}
	return s.Apply(relations[relation], x, y)
}

var relations = map[string]graph.Op{"eq": graph.OpEq, "ne": graph.OpNe, "lt": graph.OpLt, "le": graph.OpLe}

// widened computes f in f32 at least, and rounds once.
func widened(s *Site, x *graph.Value, f func(x *graph.Value) *graph.Value) *graph.Value {
	s.Need(tensor.DType.IsFloat, x)
	return s.Convert(f(s.Widen(x)), x.DType)
}

// Power returns x to the power of y.
func Power(s *Site, x, y *graph.Value) *graph.Value {
	s.Need(graph.OpMul.Takes, x)
	return s.Pow(x, y)
}

// Rsqrt returns 1 / sqrt(x).
func Rsqrt(s *Site, x *graph.Value) *graph.Value {
	return widened(s, x, func(x *graph.Value) *graph.Value { return s.Reciprocal(s.Apply(graph.OpSqrt, x)) })
}

// Tan returns the tangent.
func Tan(s *Site, x *graph.Value) *graph.Value {
	s.Need(tensor.DType.IsFloat, x)
	return s.Tan(x)
}

// Cbrt returns the cube root. It computes in f64, where the error in 1/3 matters less.
func Cbrt(s *Site, x *graph.Value) *graph.Value {
	s.Need(tensor.DType.IsFloat, x)
	root := s.WithNumber(graph.OpPow, s.Apply(graph.OpAbs, s.Convert(x, tensor.F64)), 1.0/3)
	return CopySign(s, s.Convert(root, x.DType), x)
}

// CopySign returns x with the sign of y.
func CopySign(s *Site, x, y *graph.Value) *graph.Value {
	magnitude := s.Apply(graph.OpAbs, x)
	return s.Apply(graph.OpSelect, s.WithNumber(graph.OpLt, s.WithSign(y, true), 0), s.Apply(graph.OpNeg, magnitude), magnitude)
}

// RoundAway rounds to the nearest whole number, and halves away from zero.
func RoundAway(s *Site, x *graph.Value) *graph.Value {
	whole := s.Apply(graph.OpTrunc, x)
	isHalf := s.WithNumber(graph.OpEq, s.Apply(graph.OpAbs, s.Apply(graph.OpSub, x, whole)), 0.5)
	return s.Apply(graph.OpSelect, isHalf, s.Apply(graph.OpAdd, whole, s.Sign(x)), s.Apply(graph.OpRound, x))
}

// IsFinite reports where x is neither infinite nor NaN.
func IsFinite(s *Site, x *graph.Value) *graph.Value {
	s.Need(tensor.DType.IsFloat, x)
	return s.WithNumber(graph.OpLt, s.Apply(graph.OpAbs, x), math.Inf(1))
}

// PopCount counts the bits that are set, by adding neighbouring fields of doubling width.
func PopCount(s *Site, x *graph.Value) *graph.Value {
	s.Need(tensor.DType.IsInteger, x)
	bits := s.WithSign(x, false)
	for width := 1; width < x.DType.Bits(); width *= 2 {
		lowFields := s.Fill(s.Integer(bits.DType, int64(math.MaxUint64/(uint64(1)<<width+1))), x.Shape)
		high := s.WithNumber(graph.OpShr, bits, float64(width))
		bits = s.Apply(graph.OpAdd, s.Apply(graph.OpAnd, bits, lowFields), s.Apply(graph.OpAnd, high, lowFields))
	}
	return s.Bitcast(bits, x.DType)
}

// LeadingZeros counts the clear bits above the highest that is set.
func LeadingZeros(s *Site, x *graph.Value) *graph.Value {
	s.Need(tensor.DType.IsInteger, x)
	bits := s.WithSign(x, false)
	for width := 1; width < s.Bits(x); width *= 2 {
		bits = s.Apply(graph.OpOr, bits, s.WithNumber(graph.OpShr, bits, float64(width)))
	}
	return s.Bitcast(PopCount(s, s.Wrap(s.Apply(graph.OpNot, bits), s.Bits(x))), x.DType)
}
