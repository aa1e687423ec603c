package onnx

import (
	"cmp"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

// integerOperators take 8-bit codes with their scales and zero points.
var integerOperators = table{
	"ConvInteger":   {4, convInteger},
	"MatMulInteger": {4, matMulInteger},
	"QLinearConv":   {9, qLinearConv},
	"QLinearMatMul": {8, qLinearMatMul},

	"com.microsoft.DynamicQuantizeMatMul":    {5, dynamicQuantizeMatMul},
	"com.microsoft.MatMulIntegerToFloat":     {7, matMulIntegerToFloat},
	"com.microsoft.QGemm":                    {9, qGemm},
	"com.microsoft.QLinearAdd":               qLinearBinary(graph.OpAdd),
	"com.microsoft.QLinearAveragePool":       qLinearUnary(qLinearAveragePool),
	"com.microsoft.QLinearConcat":            {many, qLinearConcat},
	"com.microsoft.QLinearGlobalAveragePool": qLinearUnary(qLinearGlobalAveragePool),
	"com.microsoft.QLinearLeakyRelu":         qLinearUnary(qLinearLeakyRelu),
	"com.microsoft.QLinearMul":               qLinearBinary(graph.OpMul),
	"com.microsoft.QLinearSigmoid":           qLinearUnary(qLinearSigmoid),
	"com.microsoft.QLinearSoftmax":           qLinearUnary(qLinearSoftmax),
	"com.microsoft.QLinearWhere":             {9, qLinearWhere},
}

// lineUp shapes a scale or zero point for broadcasting: one element becomes a
// scalar, and a vector lies along the axis that has some more after it. Nil stays nil.
func (n *node) lineUp(v *graph.Value, after int) *graph.Value {
	switch {
	case v == nil:
		return nil
	case v.Shape.Count().Is(1):
		return n.Reshape(v, nil)
	case v.Rank() == 1:
		return n.Unsqueeze(v, graph.AxisRange(1, 1+after))
	}
	return v
}

func (n *node) perRow(v *graph.Value) *graph.Value    { return n.lineUp(v, 1) }
func (n *node) perColumn(v *graph.Value) *graph.Value { return n.lineUp(v, 0) }

// perTensor returns an input of one element as a scalar, or nil if it is left out.
func (n *node) perTensor(i int) *graph.Value {
	if n.optional(i) == nil {
		return nil
	}
	return n.scalar(i)
}

// dequantized returns the numbers for input i, whose scale and zero point follow it.
func (n *node) dequantized(i int) *graph.Value {
	return n.decoded(n.in(i), n.scalar(i+1), n.perTensor(i+2))
}

// decoded returns the numbers for 8-bit codes, to which the scale and the zero point broadcast.
func (n *node) decoded(codes, scale, zero *graph.Value) *graph.Value {
	return n.Apply(graph.OpMul, n.Convert(n.Centre(codes, zero), tensor.F32), n.BroadcastTo(n.Convert(scale, tensor.F32), codes.Shape))
}

// requantized returns the codes for x by the scale that is input i and the
// zero point that follows. Without one, they have the type of another input.
func (n *node) requantized(x *graph.Value, i int, like *graph.Value) *graph.Value {
	q := nn.Quantization{Scale: n.Convert(n.scalar(i), tensor.F32), Zero: n.perTensor(i + 1)}
	to := cmp.Or(q.Zero, like).DType
	if to != tensor.U8 && to != tensor.I8 {
		n.Failf("%s cannot give %s", n.proto.opType, to)
	}
	return n.Quantize(x, q, to)
}

// integerProduct multiplies the first input by input y, less their zero points.
func (n *node) integerProduct(xZero, y, yZero int) *graph.Value {
	return n.MatMul(n.Centre(n.in(0), n.perRow(n.optional(xZero))), n.Centre(n.in(y), n.perColumn(n.optional(yZero))))
}

func matMulInteger(n *node) *graph.Value { return n.integerProduct(2, 1, 3) }

func qLinearMatMul(n *node) *graph.Value {
	return n.requantized(n.Rescale(n.integerProduct(2, 3, 5), n.perRow(n.in(1)), n.perColumn(n.in(4))), 6, n.in(7))
}

func matMulIntegerToFloat(n *node) *graph.Value {
	y := n.Rescale(n.integerProduct(4, 1, 5), n.perColumn(n.in(2)), n.perColumn(n.in(3)))
	return n.Convert(trailing(n, graph.OpAdd, y, n.optional(6)), n.in(2).DType)
}

func dynamicQuantizeMatMul(n *node) *graph.Value {
	y := n.DynamicMatMul(n.floatInput(), n.Centre(n.in(1), n.perColumn(n.optional(3))), n.perColumn(n.in(2)))
	return trailing(n, graph.OpAdd, y, n.optional(4))
}

func qGemm(n *node) *graph.Value {
	matrix := func(i int, transposed string) *graph.Value {
		if n.in(i).Rank() != 2 {
			n.Failf("%s is not a matrix", n.in(i).Type)
		}
		if n.flag(transposed) {
			return n.Transpose(n.in(i), []int{1, 0})
		}
		return n.in(i)
	}
	sums := n.MatMul(n.Centre(matrix(0, "transA"), n.perTensor(2)), n.Centre(matrix(3, "transB"), n.perColumn(n.optional(5))))
	y := n.Rescale(trailing(n, graph.OpAdd, sums, n.optional(6)), n.Scale(n.scalar(1), n.float("alpha", 1)), n.perColumn(n.in(4)))
	if n.optional(7) == nil {
		return y
	}
	return n.requantized(y, 7, n.in(0))
}

// integerConv convolves the first input, less the zero point that is the third.
func (n *node) integerConv(filters, zero, bias *graph.Value) *graph.Value {
	filters = n.Centre(filters, n.lineUp(zero, filters.Rank()-1))
	return convolve(n, n.Centre(n.in(0), n.perTensor(2)), filters, bias)
}

func convInteger(n *node) *graph.Value { return n.integerConv(n.in(1), n.optional(3), nil) }

func qLinearConv(n *node) *graph.Value {
	sums := n.integerConv(n.in(3), n.in(5), n.optional(8))
	return n.requantized(n.Rescale(sums, n.scalar(1), n.lineUp(n.in(4), sums.Rank()-2)), 6, n.in(7))
}

func qLinearBinary(op graph.Op) operator {
	return operator{8, func(n *node) *graph.Value {
		return n.requantized(n.Elementwise(op, n.dequantized(0), n.dequantized(3)), 6, n.in(0))
	}}
}

func qLinearUnary(apply func(n *node, x *graph.Value) *graph.Value) operator {
	return operator{5, func(n *node) *graph.Value { return n.requantized(apply(n, n.dequantized(0)), 3, n.in(0)) }}
}

func qLinearSigmoid(n *node, x *graph.Value) *graph.Value { return n.Apply(graph.OpLogistic, x) }

func qLinearLeakyRelu(n *node, x *graph.Value) *graph.Value {
	return n.LeakyRelu(x, n.float("alpha", 0.01))
}

func qLinearSoftmax(n *node, x *graph.Value) *graph.Value {
	axes := axesFrom(n, -1)
	if n.required("opset", kindInt).integer >= 13 {
		axes = axes[:1]
	}
	return n.Softmax(x, axes)
}

// pooled applies a pool to x, whose channels come last if an attribute says so.
func (n *node) pooled(x *graph.Value, pool func(x *graph.Value, spatial []int) *graph.Value) *graph.Value {
	spatial := spatialAxes(n)
	if !n.flag("channels_last") {
		return pool(x, spatial)
	}
	return n.ChannelsLast(pool(n.ChannelsFirst(x), spatial))
}

func qLinearAveragePool(n *node, x *graph.Value) *graph.Value {
	return n.pooled(x, func(x *graph.Value, _ []int) *graph.Value {
		return n.AveragePool(x, poolWindows(n), n.flag("count_include_pad"))
	})
}

func qLinearGlobalAveragePool(n *node, x *graph.Value) *graph.Value {
	return n.pooled(x, func(x *graph.Value, spatial []int) *graph.Value { return n.Unsqueeze(n.Mean(x, spatial), spatial) })
}

func qLinearConcat(n *node) *graph.Value {
	var parts []*graph.Value
	for i := 2; i < max(len(n.inputs), 3); i += 3 {
		parts = append(parts, n.requantized(n.dequantized(i), 0, n.in(i)))
	}
	return n.Concat(n.axis(int(n.required("axis", kindInt).integer), parts[0].Rank()), parts...)
}

func qLinearWhere(n *node) *graph.Value {
	return n.requantized(n.Elementwise(graph.OpSelect, n.in(0), n.dequantized(1), n.dequantized(4)), 7, n.in(1))
}
