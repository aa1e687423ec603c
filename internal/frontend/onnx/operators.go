package onnx

import (
	"maps"
	"math"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
)

// operator builds every version of one ONNX operator, and returns its first result.
type operator struct {
	maxInputs int
	build     func(n *node) *graph.Value
}

const many = math.MaxInt

// A table holds operators by name, with the domain in front unless it is the standard one.
type table map[string]operator

// operators joins the tables. It is filled late because control flow refers back to it.
var operators = table{}

func init() {
	for _, t := range []table{
		activationOperators,
		algebraOperators,
		attentionOperators,
		controlOperators,
		convPoolOperators,
		elementwiseOperators,
		integerLayerOperators,
		integerOperators,
		lossOperators,
		microsoftAttentionOperators,
		microsoftLayerOperators,
		mlOperators,
		normOperators,
		optionalOperators,
		packedOperators,
		quantizeOperators,
		randomOperators,
		rearrangeOperators,
		recurrentOperators,
		reductionOperators,
		reshapeOperators,
		sequenceOperators,
		serialOperators,
		signalOperators,
		sourceOperators,
		trainingOperators,
		visionOperators,
	} {
		maps.Copy(operators, t)
	}
}

type unaryFunc func(b nn.Builder, x *graph.Value) *graph.Value

func primitive(op graph.Op) operator {
	return operator{op.Arity(), func(n *node) *graph.Value { return n.Elementwise(op, n.all()...) }}
}

func unary(f unaryFunc) operator {
	return operator{1, func(n *node) *graph.Value { return f(n.Builder, n.in(0)) }}
}

func floatUnary(f unaryFunc) operator {
	return operator{1, func(n *node) *graph.Value { return f(n.Builder, n.floatInput()) }}
}

func dyadic(f func(b nn.Builder, x, y *graph.Value) *graph.Value) operator {
	return operator{2, func(n *node) *graph.Value { return f(n.Builder, n.in(0), n.in(1)) }}
}
