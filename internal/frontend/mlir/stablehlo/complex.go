package stablehlo

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

type meaning = func(s *lower.Site) []lower.Value

// Complex holds the ops that make and part complex numbers, and what the arithmetic ones mean for them.
var Complex = lower.Dialect{
	Ops: map[string]lower.Rule{
		"stablehlo.complex": lower.Rule{Form: joinForm, Operands: 2, Lower: join}.Whole(),
		"stablehlo.real":    unary(ofFloats(func(_ nn.Builder, x *graph.Value) *graph.Value { return x })),
		"stablehlo.imag":    unary(ofFloats(func(b nn.Builder, x *graph.Value) *graph.Value { return b.Like(x, 0) })),
		"stablehlo.atan2":   binary(ofTwoFloats(nn.Builder.Atan2)),
		"stablehlo.fft":     lower.Rule{Form: with(", type = $fft_type , length = $fft_length"), Operands: 1, Lower: fft}.Whole(),
	},
	Complex: map[string]meaning{
		"stablehlo.add":      lower.ComplexBinary(nn.Builder.ComplexAdd),
		"stablehlo.subtract": lower.ComplexBinary(nn.Builder.ComplexSub),
		"stablehlo.multiply": lower.ComplexBinary(nn.Builder.ComplexMul),
		"stablehlo.divide":   lower.ComplexBinary(nn.Builder.ComplexDiv),
		"stablehlo.power":    lower.ComplexBinary(nn.Builder.ComplexPow),
		"stablehlo.atan2":    lower.ComplexBinary(nn.Builder.ComplexAtan2),
		"stablehlo.minimum":  lower.ComplexBinary(nn.Builder.ComplexMin),
		"stablehlo.maximum":  lower.ComplexBinary(nn.Builder.ComplexMax),

		"stablehlo.negate":                complexFunction(nn.Builder.ComplexNeg),
		"stablehlo.sign":                  complexFunction(nn.Builder.ComplexSign),
		"stablehlo.sqrt":                  complexFunction(nn.Builder.ComplexSqrt),
		"stablehlo.rsqrt":                 complexFunction(nn.Builder.ComplexRsqrt),
		"stablehlo.cbrt":                  complexFunction(nn.Builder.ComplexCbrt),
		"stablehlo.exponential":           complexFunction(nn.Builder.ComplexExp),
		"stablehlo.exponential_minus_one": complexFunction(nn.Builder.ComplexExpm1),
		"stablehlo.log":                   complexFunction(nn.Builder.ComplexLog),
		"stablehlo.log_plus_one":          complexFunction(nn.Builder.ComplexLog1p),
		"stablehlo.logistic":              complexFunction(nn.Builder.ComplexLogistic),
		"stablehlo.sine":                  complexFunction(nn.Builder.ComplexSin),
		"stablehlo.cosine":                complexFunction(nn.Builder.ComplexCos),
		"stablehlo.tan":                   complexFunction(nn.Builder.ComplexTan),
		"stablehlo.tanh":                  complexFunction(nn.Builder.ComplexTanh),

		"stablehlo.real": func(s *lower.Site) []lower.Value { return []lower.Value{s.ComplexArgs()[0].Re} },
		"stablehlo.imag": func(s *lower.Site) []lower.Value { return []lower.Value{s.ComplexArgs()[0].Im} },
		"stablehlo.abs":  func(s *lower.Site) []lower.Value { return []lower.Value{s.ComplexAbs(s.ComplexArgs()[0])} },

		"stablehlo.compare":      compareComplex,
		"stablehlo.clamp":        clampComplex,
		"stablehlo.convert":      convertComplex,
		"stablehlo.iota":         withNoImaginaryPart,
		"stablehlo.dynamic_iota": withNoImaginaryPart,

		"stablehlo.get_dimension_size": func(s *lower.Site) []lower.Value { return []lower.Value{s.AsReal(lower.RealPart(s.Operands[0]))} },

		"stablehlo.dot":          complexProduct,
		"stablehlo.dot_general":  complexDot,
		"stablehlo.convolution":  complexProduct,
		"stablehlo.dynamic_conv": complexProduct,
		"stablehlo.einsum":       complexProduct,

		"stablehlo.unary_einsum": eachPartAlone,
	},
}

func ofFloats(f func(nn.Builder, *graph.Value) *graph.Value) lower.Unary {
	return func(s *lower.Site, x *graph.Value) *graph.Value {
		s.Need(tensor.DType.IsFloat, x)
		return f(s.Builder, x)
	}
}

func ofTwoFloats(f func(b nn.Builder, x, y *graph.Value) *graph.Value) lower.Binary {
	return func(s *lower.Site, x, y *graph.Value) *graph.Value {
		s.Need(tensor.DType.IsFloat, x)
		return f(s.Builder, x, y)
	}
}

func complexFunction(f func(nn.Builder, nn.Complex) nn.Complex) meaning {
	return func(s *lower.Site) []lower.Value {
		checkAccuracy(s)
		return lower.ComplexUnary(f)(s)
	}
}

// joinForm lets the result's type stand for all.
func joinForm(p *syntax.Parser, op *syntax.Op) {
	plain(p, op)
	for i, t := range op.OperandTypes {
		if t.IsComplex() {
			op.OperandTypes[i] = t.WithScalar(t.Scalar().Params[0])
		}
	}
}

func join(s *lower.Site) []lower.Value {
	parts := s.SameShape(s.Args()...)
	return []lower.Value{lower.Complex{Re: parts[0], Im: parts[1]}}
}

// compareComplex orders by the real parts, and then by the imaginary ones.
func compareComplex(s *lower.Site) []lower.Value {
	if s.Has("compare_type") {
		s.Enum("compare_type", "NOTYPE", "FLOAT")
	}
	args := s.ComplexArgs()
	z, w := args[0], args[1]
	direction := s.Enum("comparison_direction", "EQ", "NE", "GE", "GT", "LE", "LT")
	if direction[0] == 'G' {
		z, w = w, z
	}
	holds := s.ComplexEqual(z, w)
	switch direction {
	case "NE":
		holds = s.Apply(graph.OpNot, holds)
	case "LT", "GT":
		holds = s.ComplexBelow(z, w)
	case "LE", "GE":
		holds = s.Apply(graph.OpOr, holds, s.ComplexBelow(z, w))
	}
	return []lower.Value{holds}
}

func clampComplex(s *lower.Site) []lower.Value {
	if z, ok := s.Operands[1].(lower.Complex); ok {
		for i, operand := range s.Operands {
			s.Operands[i] = lower.EachPart(operand, func(part *graph.Value) *graph.Value { return s.Spread(part, z.Re) })
		}
	}
	args := s.ComplexArgs()
	return []lower.Value{lower.Complex(s.ComplexMin(s.ComplexMax(args[1], args[0]), args[2]))}
}

// convertComplex drops the imaginary part for a real type, bool included.
func convertComplex(s *lower.Site) []lower.Value {
	z, isComplex := s.Operands[0].(lower.Complex)
	switch {
	case !isComplex:
		return withNoImaginaryPart(s)
	case !s.Result().IsComplex():
		return []lower.Value{s.AsReal(z.Re)}
	}
	return eachPartAlone(s)
}

func eachPartAlone(s *lower.Site) []lower.Value {
	return []lower.Value{lower.Complex(s.ComplexArgs()[0].Map(func(part *graph.Value) *graph.Value { return s.Decode(s.AsReal(part)) }))}
}

func withNoImaginaryPart(s *lower.Site) []lower.Value {
	return []lower.Value{lower.Complex(s.AsComplex(s.Decode(s.AsReal(s.Operands...))))}
}

func complexDot(s *lower.Site) []lower.Value {
	z, _ := s.Operands[0].(lower.Complex)
	w, _ := s.Operands[1].(lower.Complex)
	if z.Re == nil || w.Re == nil || z.Re.DType != w.Re.DType || z.Re.DType != s.Result().Held() || s.Has("algorithm") {
		return complexProduct(s)
	}
	var batch, contract int
	z.Re, w.Re, batch, contract = dotOperands(s, z.Re, w.Re)
	z.Im, w.Im, _, _ = dotOperands(s, z.Im, w.Im)
	return []lower.Value{lower.Complex(s.ComplexDot(nn.Complex(z), nn.Complex(w), batch, contract))}
}

// complexProduct serves any op that is linear in each of its first two operands. One of those may be real.
func complexProduct(s *lower.Site) []lower.Value {
	if !s.Result().IsComplex() {
		s.Unsupportedf("a real product of complex numbers")
	}
	product := func(x, y lower.Value) *graph.Value {
		return s.Decode(s.AsReal(slices.Concat([]lower.Value{x, y}, s.Operands[2:])...))
	}
	x, y := s.Operands[0], s.Operands[1]
	z, xIsComplex := x.(lower.Complex)
	w, yIsComplex := y.(lower.Complex)
	switch {
	case xIsComplex && yIsComplex:
		return []lower.Value{lower.Complex(s.ComplexProduct(nn.Complex(z), nn.Complex(w), func(x, y *graph.Value) *graph.Value { return product(x, y) }))}
	case xIsComplex:
		return []lower.Value{lower.Complex{Re: product(z.Re, y), Im: product(z.Im, y)}}
	case yIsComplex:
		return []lower.Value{lower.Complex{Re: product(x, w.Re), Im: product(x, w.Im)}}
	}
	return withNoImaginaryPart(s)
}
