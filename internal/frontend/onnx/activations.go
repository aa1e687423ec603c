package onnx

import (
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

// pointwiseOperators are the rarer elementwise functions and activations.
var pointwiseOperators = table{
	"Acos":     floatUnary(nn.Builder.Acos),
	"Acosh":    floatUnary(nn.Builder.Acosh),
	"Asin":     floatUnary(nn.Builder.Asin),
	"Asinh":    floatUnary(nn.Builder.Asinh),
	"Atan":     primitive(graph.OpAtan),
	"Atanh":    floatUnary(nn.Builder.Atanh),
	"BitCast":  {1, bitCast},
	"BitShift": {2, bitShift},
	"Cosh":     floatUnary(nn.Builder.Cosh),
	"Expm1":    primitive(graph.OpExpm1),
	"Log1p":    primitive(graph.OpLog1p),
	"Sinh":     floatUnary(nn.Builder.Sinh),
	"Tan":      floatUnary(nn.Builder.Tan),

	"Celu":            withAlpha(nn.Builder.Celu),
	"GeGLU":           gatedBy(gelu),
	"Hardmax":         softmax(nn.Builder.Hardmax),
	"Mish":            floatUnary(nn.Builder.Mish),
	"Selu":            {1, selu},
	"Shrink":          {1, shrink},
	"Softsign":        floatUnary(nn.Builder.Softsign),
	"SwiGLU":          gatedBy(withAlpha(nn.Builder.Swish).build),
	"Swish":           withAlpha(nn.Builder.Swish),
	"ThresholdedRelu": withAlpha(nn.Builder.ThresholdedRelu),
}

func bitCast(n *node) *graph.Value {
	x, to := n.in(0), n.elementType(n.required("to", kindInt).integer)
	if x.DType == tensor.Bool {
		x = n.Convert(x, tensor.U8)
	}
	if to == tensor.Bool {
		return n.Convert(n.Bitcast(x, tensor.U8), to)
	}
	return n.Bitcast(x, to)
}

func bitShift(n *node) *graph.Value {
	op := choice(n, "direction", "", map[string]graph.Op{"LEFT": graph.OpShl, "RIGHT": graph.OpShr})
	return n.Elementwise(op, n.in(0), n.in(1))
}

func withAlpha(f func(b nn.Builder, x *graph.Value, alpha float64) *graph.Value) operator {
	return operator{1, func(n *node) *graph.Value { return f(n.Builder, n.floatInput(), n.float("alpha", 1)) }}
}

func selu(n *node) *graph.Value {
	return n.Selu(n.floatInput(), n.float("alpha", 1.6732632), n.float("gamma", 1.050701))
}

func shrink(n *node) *graph.Value {
	return n.Shrink(n.in(0), n.float("lambd", 0.5), n.float("bias", 0))
}

// gatedBy multiplies the second input by an activation of the first, and rounds once.
func gatedBy(activation func(n *node) *graph.Value) operator {
	return operator{2, func(n *node) *graph.Value {
		gate := n.floatInput()
		n.inputs[0] = n.Widen(gate)
		linear := n.Widen(n.Shaped(n.in(1), "input 2", gate.Shape...))
		return n.Convert(n.Apply(graph.OpMul, activation(n), linear), gate.DType)
	}}
}
