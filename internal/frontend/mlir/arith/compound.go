package arith

import (
	"math"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

// composite returns the rule for a function of one float that package nn has.
func composite(f func(nn.Builder, *graph.Value) *graph.Value) lower.Rule {
	return float(func(s *lower.Site, x *graph.Value) *graph.Value { return f(s.Builder, x) })
}

func atan2(s *lower.Site, y, x *graph.Value) *graph.Value { return s.Atan2(y, x) }

// test returns the rule for a question about one float.
func test(f lower.Unary) lower.Rule {
	rule := float(f)
	rule.Form = givesBools
	return rule
}

func givesBools(p *syntax.Parser, op *syntax.Op) {
	if form(p, op); len(op.ResultTypes) == 1 {
		op.ResultTypes = []*syntax.Type{op.ResultTypes[0].WithElement("i1")}
	}
}

func isNaN(s *lower.Site, x *graph.Value) *graph.Value { return s.IsNaN(x) }

func isInf(s *lower.Site, x *graph.Value) *graph.Value {
	return s.WithNumber(graph.OpEq, s.Apply(graph.OpAbs, x), math.Inf(1))
}

var leastNormal = map[tensor.DType]float64{tensor.F16: 0x1p-14, tensor.BF16: 0x1p-126, tensor.F32: 0x1p-126, tensor.F64: 0x1p-1022}

// isTiny holds for zeros and denormals.
func isTiny(s *lower.Site, x *graph.Value) *graph.Value {
	return s.WithNumber(graph.OpLt, s.Apply(graph.OpAbs, x), leastNormal[x.DType])
}

func isNormal(s *lower.Site, x *graph.Value) *graph.Value {
	return s.Apply(graph.OpAnd, lower.IsFinite(s, x), s.Apply(graph.OpNot, isTiny(s, x)))
}

func flushDenormals(s *lower.Site, x *graph.Value) *graph.Value {
	return s.Apply(graph.OpSelect, isTiny(s, x), lower.CopySign(s, s.Like(x, 0), x), x)
}

func trailingZeros(s *lower.Site, x *graph.Value) *graph.Value {
	s.Need(tensor.DType.IsInteger, x)
	return lower.PopCount(s, s.Apply(graph.OpAnd, s.Apply(graph.OpNot, x), s.WithNumber(graph.OpSub, x, 1)))
}

// floatArgs returns the operands, which must be floats of one shape.
func floatArgs(s *lower.Site) []*graph.Value {
	args := s.SameShape(s.Args()...)
	for _, x := range args {
		s.Need(tensor.DType.IsFloat, x)
	}
	return args
}

// multiplyAdd computes in f64, where the product of narrower floats is exact.
func multiplyAdd(s *lower.Site) *graph.Value {
	args := floatArgs(s)
	wide := func(i int) *graph.Value { return s.Convert(args[i], tensor.F64) }
	return s.Convert(s.Apply(graph.OpAdd, s.Apply(graph.OpMul, wide(0), wide(1)), wide(2)), args[0].DType)
}

var boundsForm = syntax.Format("operands to [ operands ]")

func clampForm(p *syntax.Parser, op *syntax.Op) {
	boundsForm(p, op)
	form(p, op)
}

func clamp(s *lower.Site) *graph.Value {
	args := floatArgs(s)
	return s.Apply(graph.OpMax, s.Apply(graph.OpMin, args[0], args[2]), args[1])
}

func powerForm(p *syntax.Parser, op *syntax.Op) {
	form(p, op)
	op.ResultTypes = op.OperandTypes[:min(1, len(op.OperandTypes))]
}

func wholePower(s *lower.Site) *graph.Value {
	args := s.SameShape(s.Args()...)
	return s.Pow(floating.read(s, args[0]), signed.read(s, args[1]))
}

// twoResults returns the rule for an op whose results have its operands' type, unless a second is written.
func twoResults(operands int, meaning func(s *lower.Site, args []*graph.Value) (first, second *graph.Value)) lower.Rule {
	return lower.Rule{Operands: operands, Form: func(p *syntax.Parser, op *syntax.Op) {
		if form(p, op); len(op.OperandTypes) == operands {
			op.ResultTypes = []*syntax.Type{op.OperandTypes[0], op.OperandTypes[operands-1]}
			op.OperandTypes[operands-1] = op.OperandTypes[0]
		}
	}, Lower: func(s *lower.Site) []lower.Value {
		first, second := meaning(s, s.SameShape(s.Args()...))
		return []lower.Value{first, second}
	}}
}

func sineAndCosine(s *lower.Site, args []*graph.Value) (sine, cosine *graph.Value) {
	return s.Apply(graph.OpSin, args[0]), s.Apply(graph.OpCos, args[0])
}

// carrying is an unsigned sum or difference, and whether it wraps.
func carrying(op graph.Op) lower.Rule {
	return twoResults(2, func(s *lower.Site, args []*graph.Value) (result, wraps *graph.Value) {
		x, y := unsigned.read(s, args[0]), unsigned.read(s, args[1])
		if result = s.Apply(op, x, y); op == graph.OpAdd {
			x, y = result, x
		}
		return s.Bitcast(result, args[0].DType), s.Apply(graph.OpLt, x, y)
	}).Whole()
}

// fullProduct gives a product's low and high halves. It multiplies halves of the operands, so no wider type is needed.
func fullProduct(as reading) lower.Rule {
	return twoResults(2, func(s *lower.Site, args []*graph.Value) (low, high *graph.Value) {
		x, y := unsigned.read(s, args[0]), unsigned.read(s, args[1])
		half := x.DType.Bits() / 2
		top := func(v *graph.Value) *graph.Value { return s.WithNumber(graph.OpShr, v, float64(half)) }
		bottom := func(v *graph.Value) *graph.Value { return s.WithNumber(graph.OpAnd, v, math.Ldexp(1, half)-1) }
		multiplyAdd := func(a, b, c *graph.Value) *graph.Value { return s.Apply(graph.OpAdd, s.Apply(graph.OpMul, a, b), c) }
		middle := multiplyAdd(top(x), bottom(y), top(s.Apply(graph.OpMul, bottom(x), bottom(y))))
		high = multiplyAdd(top(x), top(y), s.Apply(graph.OpAdd, top(middle), top(multiplyAdd(bottom(x), top(y), bottom(middle)))))
		if as == signed {
			for i, other := range []*graph.Value{y, x} {
				high = s.Apply(graph.OpSelect, s.WithNumber(graph.OpLt, signed.read(s, args[i]), 0), s.Apply(graph.OpSub, high, other), high)
			}
		}
		return s.Bitcast(s.Apply(graph.OpMul, x, y), args[0].DType), s.Bitcast(high, args[0].DType)
	}).Whole()
}

// scaling multiplies or divides by the power of two in a scale's exponent.
func scaling(op graph.Op) lower.Rule {
	return lower.Op(form, 2, func(s *lower.Site) *graph.Value {
		args := floatArgs(s)
		scale := s.Convert(args[1], tensor.F32)
		exponent := s.Bitcast(s.WithNumber(graph.OpAnd, s.Bitcast(scale, tensor.I32), 0x7F800000), tensor.F32)
		scale = s.Apply(graph.OpSelect, lower.IsFinite(s, scale), s.WithNumber(graph.OpMax, exponent, 0x1p-127), s.Like(scale, math.NaN()))
		x := s.Widen(floating.read(s, args[0]))
		if op == graph.OpMul && s.Result().DType() == tensor.F64 {
			x = s.Convert(x, tensor.F64)
		}
		return s.Convert(s.Apply(op, x, s.Convert(scale, x.DType)), s.Result().DType())
	})
}

// Bitcast is the rule for an op that reads the bits of each element as another type of that width.
var Bitcast = lower.Rule{Form: form, Operands: 1, Lower: func(s *lower.Site) []lower.Value {
	from, to, parts := s.Op.OperandTypes[0], s.Result(), s.Flatten(s.Operands)
	if from.Bits() != to.Bits() || len(parts) != 1 || to.IsComplex() || to.Held() == tensor.Invalid {
		s.Failf("%s cannot turn %s into %s", s.Op.Name, from, to)
	}
	return []lower.Value{lower.FromParts(to, s.FromBits(s.ToBits(parts[0], from), to))}
}}.Whole()
