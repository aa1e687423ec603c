package torch

import (
	"math"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

var logic = table{
	"eq.Tensor eq.Scalar eq.int eq.float eq.bool eq": comparison("eq"),
	"ne.Tensor ne.Scalar ne.int ne.float ne.bool ne": comparison("ne"),
	"lt.Tensor lt.Scalar lt.int lt.float lt":         comparison("lt"),
	"le.Tensor le.Scalar le.int le.float le":         comparison("le"),
	"gt.Tensor gt.Scalar gt.int gt.float gt":         comparison("gt"),
	"ge.Tensor ge.Scalar ge.int ge.float ge":         comparison("ge"),

	"logical_not": unary(primitive(graph.OpNot)),
	"logical_and bitwise_and.Tensor bitwise_and.Scalar __and__.Tensor __and__.Scalar __and__.bool":     binary(apply(graph.OpAnd)),
	"logical_or bitwise_or.Tensor bitwise_or.Scalar __or__.Tensor __or__.Scalar __or__.bool":           binary(apply(graph.OpOr)),
	"logical_xor bitwise_xor.Tensor bitwise_xor.Scalar __xor__.Tensor __xor__.Scalar":                  binary(apply(graph.OpXor)),
	"bitwise_left_shift.Tensor bitwise_left_shift.Tensor_Scalar __lshift__.Tensor __lshift__.Scalar":   binary(apply(graph.OpShl)),
	"bitwise_right_shift.Tensor bitwise_right_shift.Tensor_Scalar __rshift__.Tensor __rshift__.Scalar": binary(apply(graph.OpShr)),

	"isnan":    floatTest(nn.Builder.IsNaN),
	"isposinf": floatTest(equals(math.Inf(1))),
	"isneginf": floatTest(equals(math.Inf(-1))),
	"isinf": floatTest(func(b nn.Builder, x *graph.Value) *graph.Value {
		return equals(math.Inf(1))(b, b.Apply(graph.OpAbs, x))
	}),
	"isfinite": op(1, func(c call) *graph.Value { return lower.IsFinite(c.Site, c.anyFloat(0)) }),
	"signbit":  op(1, func(c call) *graph.Value { return c.WithNumber(graph.OpLt, c.WithSign(c.anyFloat(0), true), 0) }),
	"isclose":  op(5, isClose),
}

func comparison(relation string) lower.Rule {
	return op(2, func(c call) *graph.Value {
		x, y := c.compared()
		return c.Compare(relation, x, y)
	})
}

// anyFloat returns an operand as floats, of its own type if it has them.
func (c call) anyFloat(i int) *graph.Value {
	if c.Arg(i).DType.IsFloat() {
		return c.Arg(i)
	}
	return c.Convert(c.Arg(i), tensor.F32)
}

func floatTest(f unaryFunc) lower.Rule {
	return op(1, func(c call) *graph.Value { return f(c.Builder, c.anyFloat(0)) })
}

func equals(number float64) unaryFunc {
	return func(b nn.Builder, x *graph.Value) *graph.Value { return b.WithNumber(graph.OpEq, x, number) }
}

func isClose(c call) *graph.Value {
	both := c.Align(c.anyFloat(0), c.anyFloat(1))
	x, y := both[0], both[1]
	gap := c.Apply(graph.OpAbs, c.Apply(graph.OpSub, x, y))
	limit := c.WithNumber(graph.OpAdd, c.Scale(c.Apply(graph.OpAbs, y), c.float(2)), c.float(3))
	near := c.Apply(graph.OpOr, c.Apply(graph.OpEq, x, y), c.Apply(graph.OpAnd, lower.IsFinite(c.Site, gap), c.Apply(graph.OpLe, gap, limit)))
	if c.flag(4) {
		return c.Apply(graph.OpOr, near, c.Apply(graph.OpAnd, c.IsNaN(x), c.IsNaN(y)))
	}
	return near
}
