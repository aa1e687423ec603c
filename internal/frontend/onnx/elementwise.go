package onnx

import (
	"math"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

type unaryFunc func(b nn.Builder, x *graph.Value) *graph.Value

func primitive(op graph.Op) operator {
	return operator{op.Arity(), func(n *node) *graph.Value { return n.Elementwise(op, n.all()...) }}
}

func swapped(op graph.Op) operator {
	return operator{2, func(n *node) *graph.Value { return n.Elementwise(op, n.in(1), n.in(0)) }}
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

func variadic(op graph.Op) operator {
	return operator{many, func(n *node) *graph.Value {
		result := n.in(0)
		for _, x := range n.all()[1:] {
			result = n.Elementwise(op, result, x)
		}
		return result
	}}
}

func wideSum(n *node) *graph.Value {
	total := n.Widen(n.in(0))
	for _, x := range n.all()[1:] {
		total = n.Elementwise(graph.OpAdd, total, n.Widen(x))
	}
	return total
}

func sum(n *node) *graph.Value { return n.Convert(wideSum(n), n.in(0).DType) }

func mean(n *node) *graph.Value {
	return n.Convert(n.WithNumber(graph.OpDiv, wideSum(n), float64(len(n.inputs))), n.floatInput().DType)
}

func mod(n *node) *graph.Value {
	if n.flag("fmod") {
		return n.Elementwise(graph.OpRem, n.in(0), n.in(1))
	}
	return n.FloorMod(n.in(0), n.in(1))
}

func castTo(n *node, dtype tensor.DType) *graph.Value {
	directions := map[string]nn.PowerRounding{"up": nn.PowerAbove, "down": nn.PowerBelow, "nearest": nn.NearestPower}
	return n.Cast(n.in(0), dtype, nn.Rounding{Saturate: n.integer("saturate", 1) != 0, Power: choice(n, "round_mode", "up", directions)})
}

func cast(n *node) *graph.Value { return castTo(n, n.elementType(n.required("to", kindInt).integer)) }

func castLike(n *node) *graph.Value { return castTo(n, n.in(1).DType) }

func clip(n *node) *graph.Value {
	x := n.in(0)
	if n.opset < 11 && len(n.inputs) == 1 {
		return n.Clamp(x, n.float("min", -math.MaxFloat32), n.float("max", math.MaxFloat32))
	}
	for i, op := range []graph.Op{graph.OpMax, graph.OpMin} {
		if n.optional(1+i) != nil {
			x = n.Elementwise(op, x, n.scalar(1+i))
		}
	}
	return x
}

func isInf(n *node) *graph.Value {
	x := n.floatInput()
	negative, positive := n.integer("detect_negative", 1) != 0, n.integer("detect_positive", 1) != 0
	switch {
	case negative && positive:
		return n.WithNumber(graph.OpEq, n.Apply(graph.OpAbs, x), math.Inf(1))
	case negative:
		return n.WithNumber(graph.OpEq, x, math.Inf(-1))
	case positive:
		return n.WithNumber(graph.OpEq, x, math.Inf(1))
	}
	return n.Fill(n.Integer(tensor.Bool, 0), x.Shape)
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
