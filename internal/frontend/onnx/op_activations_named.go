package onnx

import (
	"math"
	"strings"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
)

// namedActivation is a function that an attribute may name.
type namedActivation struct {
	defaults []float64 // of its parameters
	apply    func(b nn.Builder, x *graph.Value, p []float64) *graph.Value
}

func withoutParameters(f unaryFunc) namedActivation {
	return namedActivation{nil, func(b nn.Builder, x *graph.Value, _ []float64) *graph.Value { return f(b, x) }}
}

func primitiveActivation(op graph.Op) namedActivation {
	return withoutParameters(func(b nn.Builder, x *graph.Value) *graph.Value { return b.Apply(op, x) })
}

// Exporters disagree on the case of these names.
var namedActivations = map[string]namedActivation{
	"hardswish": withoutParameters(nn.Builder.HardSwish),
	"relu":      withoutParameters(nn.Builder.Relu),
	"sigmoid":   primitiveActivation(graph.OpLogistic),
	"softplus":  withoutParameters(nn.Builder.Softplus),
	"softsign":  withoutParameters(nn.Builder.Softsign),
	"tanh":      primitiveActivation(graph.OpTanh),
	"affine": {[]float64{1, 0}, func(b nn.Builder, x *graph.Value, p []float64) *graph.Value {
		return b.WithNumber(graph.OpAdd, b.Scale(x, p[0]), p[1])
	}},
	"clip": {[]float64{math.Inf(-1), math.Inf(1)}, func(b nn.Builder, x *graph.Value, p []float64) *graph.Value {
		return b.Clamp(x, p[0], p[1])
	}},
	"elu": {[]float64{1}, func(b nn.Builder, x *graph.Value, p []float64) *graph.Value { return b.Elu(x, p[0]) }},
	"hardsigmoid": {[]float64{0.2, 0.5}, func(b nn.Builder, x *graph.Value, p []float64) *graph.Value {
		return b.HardSigmoid(x, p[0], p[1])
	}},
	"leakyrelu": {[]float64{0.01}, func(b nn.Builder, x *graph.Value, p []float64) *graph.Value { return b.LeakyRelu(x, p[0]) }},
	"scaledtanh": {[]float64{1, 1}, func(b nn.Builder, x *graph.Value, p []float64) *graph.Value {
		return b.Scale(b.Apply(graph.OpTanh, b.Scale(x, p[1])), p[0])
	}},
	"selu": {[]float64{1.6732632423543772, 1.0507009873554805}, func(b nn.Builder, x *graph.Value, p []float64) *graph.Value {
		return b.Selu(x, p[0], p[1])
	}},
	"thresholdedrelu": {[]float64{1}, func(b nn.Builder, x *graph.Value, p []float64) *graph.Value {
		return b.ThresholdedRelu(x, p[0])
	}},
}

// activationNamed asks parameter for each one that the function takes, in order.
func activationNamed(n *node, name string, parameter func(i int, otherwise float64) float64) nn.Activation {
	f, known := namedActivations[strings.ToLower(name)]
	if !known {
		n.check(unsupported("the activation %q", name))
	}
	parameters := make([]float64, len(f.defaults))
	for i, otherwise := range f.defaults {
		parameters[i] = parameter(i, otherwise)
	}
	return func(x *graph.Value) *graph.Value { return f.apply(n.Builder, x, parameters) }
}
