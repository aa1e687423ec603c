package stablehlo

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Formats holds the ops that depend on how numbers are stored.
var Formats = lower.Dialect{Ops: map[string]lower.Rule{
	// Package lower does the work, as it does for any op on quantised values.
	"stablehlo.uniform_quantize":   lower.Unary(convert).Rule(plain),
	"stablehlo.uniform_dequantize": lower.Unary(convert).Rule(plain),

	"stablehlo.reduce_precision": lower.Unary(reducePrecision).Rule(reducePrecisionForm),
	"stablehlo.bitcast_convert":  whole(plain, 1, bitcastConvert),
}}

// reducePrecisionForm reads "%x, format = e5m10".
func reducePrecisionForm(p *syntax.Parser, op *syntax.Op) {
	operands(p, op)
	p.Expect(",", "format", "=")
	var exponent, mantissa int
	word := p.Word()
	if _, err := fmt.Sscanf(word, "e%dm%d", &exponent, &mantissa); err != nil || word != fmt.Sprintf("e%dm%d", exponent, mantissa) {
		p.Failf("expected a format such as e5m10 before this, not %.30q", word)
	}
	op.Attrs["exponent_bits"], op.Attrs["mantissa_bits"] = syntax.Number{Text: strconv.Itoa(exponent)}, syntax.Number{Text: strconv.Itoa(mantissa)}
	ending(p, op)
}

var fractionBits = map[tensor.DType]int{tensor.F16: 10, tensor.BF16: 7, tensor.F32: 23, tensor.F64: 52}

// reducePrecision rounds to nearest even. What would be a denormal in a smaller range becomes zero.
func reducePrecision(s *lower.Site, x *graph.Value) *graph.Value {
	s.Need(tensor.DType.IsFloat, x)
	exponent, mantissa := s.Int("exponent_bits"), s.Int("mantissa_bits")
	if exponent < 1 || mantissa < 0 {
		s.Failf("a float cannot have %d bits of exponent and %d of mantissa", exponent, mantissa)
	}
	fraction, bits := fractionBits[x.DType], s.WithSign(x, false)
	with := func(op graph.Op, v *graph.Value, n int64) *graph.Value {
		return s.Apply(op, v, s.Fill(s.Integer(v.DType, n), v.Shape))
	}
	if dropped := int64(fraction - mantissa); dropped > 0 {
		odd := with(graph.OpAnd, with(graph.OpShr, bits, dropped), 1)
		bits = s.Apply(graph.OpAdd, with(graph.OpAdd, bits, 1<<(dropped-1)-1), odd)
		bits = with(graph.OpShl, with(graph.OpShr, bits, dropped), dropped)
	}
	y := s.Bitcast(bits, x.DType)
	if exponent < x.DType.Bits()-1-fraction {
		bias, size := 1<<(exponent-1)-1, s.Apply(graph.OpAbs, y)
		signed := func(c float64) *graph.Value { return lower.CopySign(s, s.Like(x, c), x) }
		y = s.Apply(graph.OpSelect, s.WithNumber(graph.OpLt, size, math.Ldexp(1, 1-bias)), signed(0), y)
		y = s.Apply(graph.OpSelect, s.WithNumber(graph.OpLt, size, math.Ldexp(1, bias+1)), y, signed(math.Inf(1)))
	}
	if mantissa == 0 { // which leaves no room for a NaN
		return s.Apply(graph.OpSelect, s.IsNaN(x), s.Like(x, math.Inf(1)), y)
	}
	return s.Apply(graph.OpSelect, s.IsNaN(x), x, y)
}

// bitcastConvert splits wide elements along a new last axis, low bits first, or joins narrow ones along theirs.
func bitcastConvert(s *lower.Site) []lower.Value {
	from, to, parts := s.Op.OperandTypes[0], s.Result(), s.Flatten(s.Operands)
	if from.Held() == tensor.Invalid || to.Held() == tensor.Invalid || from.IsComplex() != to.IsComplex() {
		s.Failf("%s cannot turn %s into %s", s.Op.Name, from, to)
	}
	if from.Bits() == to.Bits() {
		for i, part := range parts {
			parts[i] = s.FromBits(s.ToBits(part, from), to)
		}
		return []lower.Value{lower.FromParts(to, parts...)}
	}
	if max(from.Bits(), to.Bits())%min(from.Bits(), to.Bits()) != 0 {
		s.Failf("%s cannot turn elements of %d bits into ones of %d", s.Op.Name, from.Bits(), to.Bits())
	}
	if from.IsComplex() {
		return []lower.Value{bitcastComplex(s, parts, from, to)}
	}
	return []lower.Value{lower.FromParts(to, regroup(s, parts[0], from, to))}
}

func regroup(s *lower.Site, x *graph.Value, from, to *syntax.Type) *graph.Value {
	bits := s.ToBits(x, from)
	if from.Bits() > to.Bits() {
		shape := slices.Concat(x.Shape, dim.Fixed(from.Bits()/to.Bits()))
		bits = s.Broadcast(bits, shape, graph.AxisRange(0, x.Rank()))
		return s.FromBits(s.Apply(graph.OpShr, bits, offsets(s, bits, to.Bits())), to)
	}
	last, count := x.Rank()-1, to.Bits()/from.Bits()
	if last < 0 {
		s.Failf("%s needs an axis along which to join %d elements", s.Op.Name, count)
	}
	s.RequireEqual(x.Shape[last], dim.Const(count), "the last axis of ", x.Shape, " must have ", count, " elements to join")
	bits = s.Convert(bits, lower.IntegerType(to.Held().Bits(), false))
	return s.FromBits(s.ReduceWith(graph.OpOr, s.Apply(graph.OpShl, bits, offsets(s, bits, from.Bits())), []int{last}), to)
}

// offsets returns where the fields along x's last axis lie in a word.
func offsets(s *lower.Site, x *graph.Value, width int) *graph.Value {
	return s.Scale(s.Iota(x.Type, x.Rank()-1), float64(width))
}

// bitcastComplex regroups the parts as they would lie in memory.
func bitcastComplex(s *lower.Site, parts []*graph.Value, from, to *syntax.Type) lower.Value {
	shape := parts[0].Shape
	last := []int{len(shape)}
	x := s.Concat(len(shape), s.Unsqueeze(parts[0], last), s.Unsqueeze(parts[1], last))
	if from.Bits() > to.Bits() {
		shape = slices.Concat(shape, dim.Fixed(from.Bits()/to.Bits()))
	} else if len(shape) > 0 {
		shape = shape[:len(shape)-1]
		x = s.Reshape(x, slices.Concat(shape, dim.Fixed(2, to.Bits()/from.Bits())))
	}
	x = s.Reshape(regroup(s, x, from, to), slices.Concat(shape, dim.Fixed(2)))
	part := func(i int) *graph.Value {
		return s.AssumeShape(s.SliceAxis(x, len(shape), dim.Const(i), dim.Const(1)), shape)
	}
	return lower.Complex{Re: part(0), Im: part(1)}
}
