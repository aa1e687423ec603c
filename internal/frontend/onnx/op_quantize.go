package onnx

import (
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

var quantizeOperators = table{
	"DequantizeLinear":               {3, dequantizeLinear},
	"DynamicQuantizeLinear":          {1, dynamicQuantizeLinear},
	"QuantizeLinear":                 {3, quantizeLinear},
	"com.microsoft.DequantizeLinear": {3, dequantizeLinear},
	"com.microsoft.QuantizeLinear":   {3, quantizeLinear},
}

// linearQuantization reads the scale and zero point that follow the first input.
func (n *node) linearQuantization() nn.Quantization {
	q := nn.Quantization{Scale: n.in(1), Zero: n.optional(2), Block: n.integer("block_size", 0)}
	// Exporters leave any axis on a tensor with one scale.
	if axis := n.integer("axis", 1); q.Scale.Rank() > 1 || !q.Scale.Shape.Count().Is(1) {
		q.Axis = n.axis(axis, n.in(0).Rank())
	}
	return q
}

func dequantizeLinear(n *node) *graph.Value {
	x, q := n.in(0), n.linearQuantization()
	to := n.typeAttribute("output_dtype", q.Scale.DType)
	if !to.IsFloat() || x.DType.Bits() > 32 || q.Zero != nil && q.Zero.DType != x.DType {
		n.Failf("DequantizeLinear needs codes and a zero point of one narrow type, and a floating-point result")
	}
	return n.Dequantize(x, q, to)
}

func quantizeLinear(n *node) *graph.Value {
	q, to := n.linearQuantization(), tensor.U8
	if q.Zero != nil {
		to = q.Zero.DType
	}
	if to = n.typeAttribute("output_dtype", to); q.Zero != nil && q.Zero.DType != to {
		n.Failf("the zero point is %s, but the result is %s", q.Zero.DType, to)
	}
	if !to.IsInteger() && !to.IsStorage() {
		n.Failf("QuantizeLinear does not give %s", to)
	}
	q.Overflow = n.integer("saturate", 1) == 0
	precision := n.typeAttribute("precision", q.Scale.DType)
	if !precision.IsFloat() {
		precision = tensor.F64
	}
	q.Scale = n.Cast(q.Scale, precision, nn.Rounding{})
	return n.Quantize(n.in(0), q, to)
}

func dynamicQuantizeLinear(n *node) *graph.Value {
	x := n.Widen(n.floatInput())
	q := n.QuantizationFor(x)
	n.laterResults = []*graph.Value{q.Scale, q.Zero}
	return n.Quantize(x, q, tensor.U8)
}
