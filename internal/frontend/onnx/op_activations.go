package onnx

import (
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

var activationOperators = table{
	"Celu":            withAlpha(nn.Builder.Celu),
	"Elu":             {1, elu},
	"GeGLU":           gatedBy(gelu),
	"Gelu":            {1, gelu},
	"HardSigmoid":     {1, hardSigmoid},
	"HardSwish":       floatUnary(nn.Builder.HardSwish),
	"Hardmax":         softmax(nn.Builder.Hardmax),
	"LeakyRelu":       {1, leakyRelu},
	"LogSoftmax":      softmax(nn.Builder.LogSoftmax),
	"Mish":            floatUnary(nn.Builder.Mish),
	"PRelu":           dyadic(nn.Builder.PRelu),
	"Relu":            unary(nn.Builder.Relu),
	"Selu":            {1, selu},
	"Shrink":          {1, shrink},
	"Sigmoid":         primitive(graph.OpLogistic),
	"Softmax":         softmax(plainSoftmax),
	"Softplus":        floatUnary(nn.Builder.Softplus),
	"Softsign":        floatUnary(nn.Builder.Softsign),
	"SwiGLU":          gatedBy(withAlpha(nn.Builder.Swish).build),
	"Swish":           withAlpha(nn.Builder.Swish),
	"Tanh":            primitive(graph.OpTanh),
	"ThresholdedRelu": withAlpha(nn.Builder.ThresholdedRelu),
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

func elu(n *node) *graph.Value { return n.Elu(n.floatInput(), n.float("alpha", 1)) }

func leakyRelu(n *node) *graph.Value { return n.LeakyRelu(n.floatInput(), n.float("alpha", 0.01)) }

func hardSigmoid(n *node) *graph.Value {
	return n.HardSigmoid(n.floatInput(), n.float("alpha", 0.2), n.float("beta", 0.5))
}

func gelu(n *node) *graph.Value {
	forms := map[string]unaryFunc{"none": nn.Builder.Gelu, "tanh": nn.Builder.GeluTanh}
	return choice(n, "approximate", "none", forms)(n.Builder, n.floatInput())
}

func softmax(f axesFunc) operator {
	return operator{1, func(n *node) *graph.Value {
		x := n.floatInput()
		if n.opset < 13 {
			return f(n.Builder, x, axesFrom(n, 1))
		}
		return f(n.Builder, x, axesFrom(n, -1)[:1])
	}}
}

// plainSoftmax rounds float16 where the function that defines Softmax does. ONNX's expected
// values do so too, and allow about one unit in the last place.
func plainSoftmax(b nn.Builder, x *graph.Value, axes []int) *graph.Value {
	if x.DType == tensor.F16 {
		return b.SoftmaxInSteps(x, axes)
	}
	return b.Softmax(x, axes)
}
