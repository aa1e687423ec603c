package nn

import (
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Centre returns 8-bit codes less their zero point, which broadcasts to them and
// may be nil, in i32. [Builder.MatMul] and [Builder.Conv] of such values are exact,
// and the compiler computes them from the narrow codes.
func (b Builder) Centre(codes, zero *graph.Value) *graph.Value {
	if codes.DType != tensor.U8 && codes.DType != tensor.I8 {
		b.Failf("%s is not of 8-bit integers", codes.Type)
	}
	x := b.Convert(codes, tensor.I32)
	if zero == nil {
		return x
	}
	if zero.DType != codes.DType {
		b.Failf("%s is not a zero point for %s", zero.Type, codes.Type)
	}
	return b.Apply(graph.OpSub, x, b.BroadcastTo(b.Convert(zero, tensor.I32), x.Shape))
}

// Rescale returns in f32 the numbers that the sums of an integer product stand
// for, given the scales of its two operands, which broadcast to the sums.
func (b Builder) Rescale(sums, xScale, yScale *graph.Value) *graph.Value {
	if !xScale.DType.IsFloat() || !yScale.DType.IsFloat() {
		b.Failf("the scales %s and %s are not both floating-point", xScale.Type, yScale.Type)
	}
	scale := b.Elementwise(graph.OpMul, b.Convert(xScale, tensor.F32), b.Convert(yScale, tensor.F32))
	return b.Apply(graph.OpMul, b.Convert(sums, tensor.F32), b.BroadcastTo(scale, sums.Shape))
}

// DynamicMatMul quantises x to 8 bits over its own range, and multiplies it in
// integers by y, which is centred and has the given scale.
func (b Builder) DynamicMatMul(x, y, yScale *graph.Value) *graph.Value {
	q := b.QuantizationFor(x)
	return b.Rescale(b.MatMul(b.Centre(b.Quantize(x, q, tensor.U8), q.Zero), y), q.Scale, yScale)
}
