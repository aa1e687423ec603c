package onnx

import (
	"math"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

var algebraOperators = table{
	"Det":     floatUnary(nn.Builder.Determinant),
	"Einsum":  {many, einsum},
	"EyeLike": {1, eyeLike},
	"Gemm":    {3, gemm},
	"MatMul":  dyadic(nn.Builder.MatMul),
	"OneHot":  {3, oneHot},
}

func eyeLike(n *node) *graph.Value {
	x := n.in(0)
	if x.Rank() != 2 {
		n.Failf("%s is not a matrix", x.Type)
	}
	return n.Convert(n.Eye(x.Shape[0], x.Shape[1], int64(n.integer("k", 0))), n.typeAttribute("dtype", x.DType))
}

func oneHot(n *node) *graph.Value {
	indices, depth := n.Convert(n.in(0), tensor.I64), n.folder.Sizes(n.Convert(n.scalar(1), tensor.I64))[0]
	if n.opset >= 11 {
		indices = n.WrapNegative(indices, n.Size(tensor.I64, depth))
	}
	hot := n.OneHot(indices, n.axis(n.integer("axis", -1), indices.Rank()+1), depth)
	values := n.Shaped(n.in(2), "the values", dim.Fixed(2)...)
	value := func(i int64) *graph.Value { return n.Take(values, n.Integer(tensor.I64, i), 0) }
	return n.Elementwise(graph.OpSelect, hot, value(1), value(0))
}

func einsum(n *node) *graph.Value {
	return n.EinsumOf(n.required("equation", kindString).text, n.all()...)
}

func gemm(n *node) *graph.Value {
	if n.in(1).Rank() != 2 || n.in(0).Rank() != 2 && n.opset < 29 {
		n.Failf("%s and %s are not both matrices", n.in(0).Type, n.in(1).Type)
	}
	matrix := func(i int, transposed string) *graph.Value {
		if rank := n.in(i).Rank(); n.flag(transposed) && rank >= 2 {
			return n.Transpose(n.in(i), append(graph.AxisRange(0, rank-2), rank-1, rank-2))
		}
		return n.in(i)
	}
	product := n.MatMul(matrix(0, "transA"), matrix(1, "transB"))
	alpha, beta := n.float("alpha", 1), n.float("beta", 1)
	widen := n.Widen
	if product.DType.IsInteger() && (alpha != math.Trunc(alpha) || beta != math.Trunc(beta)) {
		widen = func(x *graph.Value) *graph.Value { return n.Convert(x, tensor.F64) }
	}
	y := n.Scale(widen(product), alpha)
	if c := n.optional(2); c != nil && beta != 0 {
		y = n.Apply(graph.OpAdd, y, n.BroadcastTo(n.Scale(widen(c), beta), y.Shape))
	}
	return n.Convert(y, product.DType)
}
