package stablehlo

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

// CHLO holds the ops of StableHLO's client dialect.
var CHLO = lower.Merge(clientOps, sharedFunctions)

var clientOps = lower.Dialect{
	Ops: map[string]lower.Rule{
		"chlo.constant":      lower.Constant,
		"chlo.constant_like": lower.Rule{Operands: 1, Lower: constantLike}.Whole(),

		"chlo.acos":       unary(ofFloats(nn.Builder.Acos)),
		"chlo.acosh":      unary(ofFloats(nn.Builder.Acosh)),
		"chlo.asin":       unary(ofFloats(nn.Builder.Asin)),
		"chlo.asinh":      unary(ofFloats(nn.Builder.Asinh)),
		"chlo.atan":       primitive(graph.OpAtan),
		"chlo.atanh":      unary(ofFloats(nn.Builder.Atanh)),
		"chlo.cosh":       unary(ofFloats(nn.Builder.Cosh)),
		"chlo.sinh":       unary(ofFloats(nn.Builder.Sinh)),
		"chlo.tan":        unary(lower.Tan),
		"chlo.erf":        primitive(graph.OpErf),
		"chlo.erfc":       unary(ofFloats(nn.Builder.Erfc)),
		"chlo.erf_inv":    unary(ofFloats(nn.Builder.ErfInv)),
		"chlo.bessel_i1e": unary(ofFloats(nn.Builder.BesselI1e)),
		"chlo.lgamma":     unary(ofFloats(nn.Builder.Lgamma)),
		"chlo.digamma":    unary(ofFloats(digamma)),
		"chlo.square":     unary(func(s *lower.Site, x *graph.Value) *graph.Value { return s.Square(x) }),
		"chlo.conj":       unary(func(_ *lower.Site, x *graph.Value) *graph.Value { return x }),
		"chlo.is_inf":     unary(ofFloats(func(b nn.Builder, x *graph.Value) *graph.Value { return isInf(1)(b, b.Apply(graph.OpAbs, x)) })),
		"chlo.is_pos_inf": unary(ofFloats(isInf(1))),
		"chlo.is_neg_inf": unary(ofFloats(isInf(-1))),

		"chlo._asin_acos_kernel": {Form: plain, Operands: 1, Lower: lower.ComplexUnary(nn.Builder.ComplexEllipse), Compounds: lower.AsTheyAre},

		"chlo.polygamma":  binary(ofTwoFloats(polygamma)),
		"chlo.zeta":       binary(ofTwoFloats(nn.Builder.Zeta)),
		"chlo.mulhi":      binary(multiplyHigh),
		"chlo.next_after": lower.Rule{Form: plain, Operands: 2, Lower: nextAfter}.Whole(),

		"chlo.broadcast_add":                    broadcasting("stablehlo.add"),
		"chlo.broadcast_subtract":               broadcasting("stablehlo.subtract"),
		"chlo.broadcast_multiply":               broadcasting("stablehlo.multiply"),
		"chlo.broadcast_divide":                 broadcasting("stablehlo.divide"),
		"chlo.broadcast_remainder":              broadcasting("stablehlo.remainder"),
		"chlo.broadcast_power":                  broadcasting("stablehlo.power"),
		"chlo.broadcast_atan2":                  broadcasting("stablehlo.atan2"),
		"chlo.broadcast_minimum":                broadcasting("stablehlo.minimum"),
		"chlo.broadcast_maximum":                broadcasting("stablehlo.maximum"),
		"chlo.broadcast_and":                    broadcasting("stablehlo.and"),
		"chlo.broadcast_or":                     broadcasting("stablehlo.or"),
		"chlo.broadcast_xor":                    broadcasting("stablehlo.xor"),
		"chlo.broadcast_shift_left":             broadcasting("stablehlo.shift_left"),
		"chlo.broadcast_shift_right_arithmetic": broadcasting("stablehlo.shift_right_arithmetic"),
		"chlo.broadcast_shift_right_logical":    broadcasting("stablehlo.shift_right_logical"),
		"chlo.broadcast_compare":                broadcasting("stablehlo.compare"),
		"chlo.broadcast_complex":                broadcasting("stablehlo.complex"),
		"chlo.broadcast_next_after":             broadcasting("chlo.next_after"),
		"chlo.broadcast_polygamma":              broadcasting("chlo.polygamma"),
		"chlo.broadcast_zeta":                   broadcasting("chlo.zeta"),
		"chlo.broadcast_select":                 lower.Rule{Form: plain, Operands: 3, Lower: broadcastFor("stablehlo.select")}.Whole(),

		"chlo.top_k":      lower.Rule{Form: topKForm, Operands: 1, Lower: fixedTopK}.Whole(),
		"chlo.ragged_dot": lower.Op(nil, 3, raggedDot),
		"chlo.scan":       lower.Rule{Form: scanForm, Operands: lower.Variadic, Lower: scan}.Whole(),
	},
	Complex: map[string]meaning{
		"chlo.acos":   lower.ComplexUnary(nn.Builder.ComplexAcos),
		"chlo.acosh":  lower.ComplexUnary(nn.Builder.ComplexAcosh),
		"chlo.asin":   lower.ComplexUnary(nn.Builder.ComplexAsin),
		"chlo.asinh":  lower.ComplexUnary(nn.Builder.ComplexAsinh),
		"chlo.atan":   lower.ComplexUnary(nn.Builder.ComplexAtan),
		"chlo.atanh":  lower.ComplexUnary(nn.Builder.ComplexAtanh),
		"chlo.cosh":   lower.ComplexUnary(nn.Builder.ComplexCosh),
		"chlo.sinh":   lower.ComplexUnary(nn.Builder.ComplexSinh),
		"chlo.tan":    lower.ComplexUnary(nn.Builder.ComplexTan),
		"chlo.square": lower.ComplexUnary(nn.Builder.ComplexSquare),
		"chlo.conj":   lower.ComplexUnary(nn.Builder.Conjugate),

		"chlo.ragged_dot": complexProduct,
	},
}

// sharedFunctions holds those of CHLO that MHLO has too. In StableHLO they travel as custom calls.
var sharedFunctions = func() lower.Dialect {
	ops := map[string]lower.Rule{}
	for _, name := range []string{"acos", "acosh", "asin", "asinh", "atanh", "cosh", "erf", "sinh", "tan"} {
		meaning := func(s *lower.Site) []lower.Value { return s.As("chlo."+name, s.Operands...) }
		ops["mhlo."+name] = lower.Rule{Form: plain, Operands: 1, Lower: meaning}.Whole()
	}
	return lower.Dialect{Ops: ops}
}()

func isInf(sign int) func(nn.Builder, *graph.Value) *graph.Value {
	return func(b nn.Builder, x *graph.Value) *graph.Value { return b.WithNumber(graph.OpEq, x, math.Inf(sign)) }
}

// digamma takes zero for a pole like the others.
func digamma(b nn.Builder, x *graph.Value) *graph.Value {
	return b.Apply(graph.OpSelect, b.WithNumber(graph.OpEq, x, 0), b.Like(x, math.NaN()), b.Digamma(x))
}

func polygamma(b nn.Builder, n, x *graph.Value) *graph.Value {
	atZero := b.Apply(graph.OpAnd, b.WithNumber(graph.OpEq, n, 0), b.WithNumber(graph.OpEq, x, 0))
	return b.Apply(graph.OpSelect, atZero, b.Like(x, math.NaN()), b.Polygamma(n, x))
}

func multiplyHigh(s *lower.Site, x, y *graph.Value) *graph.Value {
	s.Need(tensor.DType.IsInteger, x)
	return s.MulHigh(x, y, s.Bits(x))
}

// nextAfter refuses narrow floats, whose neighbours are not those of the type that they compute in.
func nextAfter(s *lower.Site) []lower.Value {
	return binary(ofTwoFloats(nn.Builder.NextAfter)).Lower(s)
}

func constantLike(s *lower.Site) []lower.Value {
	element, like := s.Result().Scalar(), s.Flatten(s.Operands)
	if !s.Has("value") || len(like) == 0 {
		s.Failf("%s needs a value and a tensor", s.Op.Name)
	}
	var scalar lower.Value
	if _, isPair := s.Op.Attrs["value"].(*syntax.Opaque); isPair && element.IsComplex() {
		scalar = s.ComplexLiteral(s.FieldsIn("value", complexNumber).Op.Attrs["parts"], element)
	} else {
		scalar = s.LiteralValue(s.Op.Attrs["value"], element)
	}
	return []lower.Value{lower.EachPart(scalar, func(part *graph.Value) *graph.Value { return s.Fill(part, like[0].Shape) })}
}

// complexNumber reads the contents of #complex.number<:f32 1.0, 2.0>.
func complexNumber(p *syntax.Parser) syntax.Dict {
	p.Expect(":")
	p.Type()
	re := p.BareAttr()
	p.Expect(",")
	return syntax.Dict{"parts": syntax.List{re, p.BareAttr()}}
}

func broadcasting(op string) lower.Rule {
	return lower.Rule{Form: plain, Operands: 2, Lower: broadcastFor(op)}.Whole()
}

// broadcastFor applies an op to the operands in their common shape. The axes of one of lower rank are the last, or broadcast_dimensions.
func broadcastFor(op string) meaning {
	return func(s *lower.Site) []lower.Value {
		rank := 0
		for _, part := range s.Flatten(s.Operands) {
			rank = max(rank, part.Rank())
		}
		var shapes []dim.Shape
		operands := slices.Clone(s.Operands)
		for i, operand := range operands {
			operands[i] = lower.EachPart(operand, func(x *graph.Value) *graph.Value {
				if s.Has("broadcast_dimensions") && x.Rank() > 0 && x.Rank() < rank {
					x = placeAxes(s, x, s.Ints("broadcast_dimensions"), rank)
				}
				shapes = append(shapes, x.Shape)
				return x
			})
		}
		common := nn.CommonShape(shapes...)
		for i, operand := range operands {
			operands[i] = lower.EachPart(operand, func(x *graph.Value) *graph.Value { return s.BroadcastTo(x, common) })
		}
		return s.As(op, operands...)
	}
}

// placeAxes gives x a higher rank, with its own axes as those given.
func placeAxes(s *lower.Site, x *graph.Value, axes []int, rank int) *graph.Value {
	if len(axes) != x.Rank() || slices.Min(axes) < 0 || slices.Max(axes) >= rank {
		s.Failf("%v are not %d of %d axes", axes, x.Rank(), rank)
	}
	shape := slices.Repeat(dim.Fixed(1), rank)
	for i, axis := range axes {
		shape[axis] = x.Shape[i]
	}
	return s.Broadcast(x, shape, axes)
}

var topKStart = syntax.Format("( operands , k = $k (? , is_stable = $is_stable ?) ) attrs : type ->")

func topKForm(p *syntax.Parser, op *syntax.Op) {
	topKStart(p, op)
	p.Expect("(")
	p.List(")", func() { op.ResultTypes = append(op.ResultTypes, p.Type()) })
}

func fixedTopK(s *lower.Site) []lower.Value { return assemble(s, topK(s, dim.Const(s.Int("k")))) }
