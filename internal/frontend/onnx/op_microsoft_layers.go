package onnx

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

// ONNX Runtime's optimiser writes these for runs of standard operators.
var microsoftLayerOperators = table{
	"SimplifiedLayerNormalization": {2, simplifiedLayerNorm},

	"com.microsoft.BiasAdd":                          {3, sum},
	"com.microsoft.BiasGelu":                         afterBias(nn.Builder.Gelu),
	"com.microsoft.BiasSoftmax":                      {2, biasSoftmax},
	"com.microsoft.BiasSplitGelu":                    afterBias(nn.Builder.SplitGelu),
	"com.microsoft.EmbedLayerNormalization":          {9, embedLayerNorm},
	"com.microsoft.FastGelu":                         afterBias(nn.Builder.GeluTanh),
	"com.microsoft.FusedConv":                        {4, fusedConv},
	"com.microsoft.FusedGemm":                        {3, fusedGemm},
	"com.microsoft.FusedMatMul":                      {2, fusedMatMul},
	"com.microsoft.Gelu":                             floatUnary(nn.Builder.Gelu),
	"com.microsoft.GroupNorm":                        {3, microsoftGroupNorm},
	"com.microsoft.NhwcConv":                         {3, nhwcConv},
	"com.microsoft.QuickGelu":                        {1, quickGelu},
	"com.microsoft.SkipLayerNormalization":           {5, skipLayerNorm},
	"com.microsoft.SkipSimplifiedLayerNormalization": {4, skipSimplifiedLayerNorm},
}

func afterBias(f unaryFunc) operator {
	return operator{2, func(n *node) *graph.Value {
		return n.Convert(f(n.Builder, trailing(n, graph.OpAdd, n.Widen(n.floatInput()), n.optional(1))), n.in(0).DType)
	}}
}

func quickGelu(n *node) *graph.Value { return n.Swish(n.floatInput(), n.float("alpha", 1.702)) }

// biasSoftmax treats both inputs as lists of rows. Those of the bias repeat in turn, or each in a run.
func biasSoftmax(n *node) *graph.Value {
	x, axis := n.floatInput(), axesFrom(n, 1)[0]
	rows, length := x.Shape[:axis].Count(), x.Shape[axis:].Count()
	distinct := dim.Div(n.in(1).Shape.Count(), dim.Max(length, dim.Const(1)))
	shape, biasAxis := dim.Shape{dim.Div(rows, dim.Max(distinct, dim.Const(1))), distinct, length}, 1
	if n.required("is_inner_broadcast", kindInt).integer != 0 {
		shape[0], shape[1], biasAxis = shape[1], shape[0], 0
	}
	bias := n.Broadcast(n.Reshape(n.Widen(n.in(1)), dim.Shape{distinct, length}), shape, []int{biasAxis, 2})
	y := n.Softmax(n.Apply(graph.OpAdd, n.Reshape(n.Widen(x), shape), bias), []int{2})
	return n.AssumeShape(n.Convert(y, x.DType), x.Shape)
}

func simplifiedLayerNorm(n *node) *graph.Value {
	axes := axesFrom(n, -1)
	_, factor := n.DivideByRMS(n.floatInput(), axes, epsilon(n))
	n.laterResults = []*graph.Value{n.Unsqueeze(n.Convert(factor, n.elementType(int64(n.integer("stash_type", 1)))), axes)}
	return rmsNorm(n)
}

func lastAxisOf(n *node, x *graph.Value) []int { return []int{n.axis(-1, x.Rank())} }

func fusedEpsilon(n *node) float64 { return n.float("epsilon", 1e-12) }

// skipSum adds the input, the skip connection and the bias in input i.
func skipSum(n *node, i int) *graph.Value {
	x, skip := n.Widen(n.floatInput()), n.in(1)
	if skip.Rank() == x.Rank() && x.Rank() == 3 { // only the batch may be 1
		skip = n.Shaped(skip, "skip", skip.Shape[0], x.Shape[1], x.Shape[2])
	}
	return trailing(n, graph.OpAdd, trailing(n, graph.OpAdd, x, skip), n.optional(i))
}

// finishSkipNorm gives the results of the two norms with a skip connection.
func finishSkipNorm(n *node, y, mean, invStdDev, total *graph.Value) *graph.Value {
	for _, statistic := range []*graph.Value{mean, invStdDev} {
		n.laterResults = append(n.laterResults, n.Unsqueeze(n.Convert(statistic, tensor.F32), lastAxisOf(n, y)))
	}
	n.laterResults = append(n.laterResults, n.Convert(total, n.in(0).DType))
	return n.Convert(y, n.in(0).DType)
}

func skipLayerNorm(n *node) *graph.Value {
	total := skipSum(n, 4)
	y, mean, invStdDev := n.Standardize(total, lastAxisOf(n, total), fusedEpsilon(n))
	return finishSkipNorm(n, trailing(n, graph.OpAdd, trailing(n, graph.OpMul, y, n.in(2)), n.optional(3)), mean, invStdDev, total)
}

func skipSimplifiedLayerNorm(n *node) *graph.Value {
	total := skipSum(n, 3)
	y, factor := n.DivideByRMS(total, lastAxisOf(n, total), fusedEpsilon(n))
	return finishSkipNorm(n, trailing(n, graph.OpMul, y, n.in(2)), n.Like(factor, 0), factor, total)
}

func embedLayerNorm(n *node) *graph.Value {
	n.ignore("mask_index_type") // it says whether the second output is wanted
	return embedAndNormalize(n, n.optional(8), func(_ int, x *graph.Value) *graph.Value { return x })
}

// embedAndNormalize takes a function that gives the numbers for what was read from an input.
func embedAndNormalize(n *node, positions *graph.Value, decode func(input int, x *graph.Value) *graph.Value) *graph.Value {
	rows := func(i int, at *graph.Value) *graph.Value { return decode(i, rowsAt(n, n.in(i), at)) }
	ids, words := n.in(0), rows(2, n.in(0))
	if ids.Rank() != 2 || !words.DType.IsFloat() {
		n.Failf("cannot look %s up in %s", ids.Type, n.in(2).Type)
	}
	if positions == nil {
		positions = n.Count(tensor.I64, ids.Shape[1])
	}
	total := trailing(n, graph.OpAdd, n.Widen(words), rows(3, positions))
	if n.optional(1) != nil || n.optional(4) != nil {
		total = trailing(n, graph.OpAdd, total, rows(4, n.Shaped(n.in(1), "segment_ids", ids.Shape...)))
	}
	lengths := n.Fill(n.Integer(tensor.I32, 0), ids.Shape[:1])
	if mask := n.Shaped(n.optional(7), "mask", ids.Shape...); mask != nil {
		lengths = n.Sum(n.Convert(n.WithNumber(graph.OpEq, mask, 1), tensor.I32), []int{1})
	}
	n.laterResults = []*graph.Value{lengths, n.Convert(total, words.DType)}
	y, _, _ := n.Standardize(total, []int{2}, fusedEpsilon(n))
	return n.Convert(trailing(n, graph.OpAdd, trailing(n, graph.OpMul, y, decode(5, n.in(5))), decode(6, n.in(6))), words.DType)
}

func fusedMatMul(n *node) *graph.Value {
	operand := func(i int, name string) *graph.Value {
		x, moved, transposed := n.in(i), n.flag("transBatch"+name), n.flag("trans"+name)
		last := x.Rank() - 1
		if moved && last >= 2 {
			x = n.Transpose(x, append(graph.AxisRange(1, last), 0, last))
		}
		if transposed && last >= 1 {
			x = n.Transpose(x, append(graph.AxisRange(0, last-1), last, last-1))
		}
		return x
	}
	return n.Convert(n.Scale(n.Widen(n.MatMul(operand(0, "A"), operand(1, "B"))), n.float("alpha", 1)), n.floatInput().DType)
}

// fusedActivation applies the function that the node names, if any.
func fusedActivation(n *node, x *graph.Value, parameter func(i int, otherwise float64) float64) *graph.Value {
	if name := n.text("activation", ""); name != "" {
		return n.Convert(activationNamed(n, name, parameter)(n.Widen(x)), x.DType)
	}
	return x
}

func fusedGemm(n *node) *graph.Value {
	names := []string{"activation_alpha", "activation_beta"}
	if n.text("activation", "") == "Selu" {
		names[1] = "activation_gamma"
	}
	return fusedActivation(n, gemm(n), func(i int, otherwise float64) float64 { return n.float(names[i], float32(otherwise)) })
}

func fusedConv(n *node) *graph.Value {
	given := n.floats("activation_params")
	return fusedActivation(n, trailing(n, graph.OpAdd, conv(n), n.optional(3)), func(i int, _ float64) float64 {
		if i >= len(given) {
			n.Failf("activation_params has only %d numbers", len(given))
		}
		return float64(given[i])
	})
}

// channelsLastOrder is the order of axes that moves the channels of x from second to last.
func channelsLastOrder(n *node, x *graph.Value) []int {
	if x.Rank() < 3 {
		n.Failf("%s has no batch, channel and spatial axes", x.Type)
	}
	return slices.Concat([]int{0}, graph.AxisRange(2, x.Rank()), []int{1})
}

func nhwcConv(n *node) *graph.Value {
	order := channelsLastOrder(n, n.in(0))
	n.inputs[0], n.inputs[1] = n.Transpose(n.in(0), graph.Invert(order)), n.Transpose(n.in(1), graph.Invert(order))
	return n.Transpose(conv(n), order)
}

func microsoftGroupNorm(n *node) *graph.Value {
	x := n.floatInput()
	order := channelsLastOrder(n, x)
	if n.integer("channels_last", 1) == 0 {
		order = graph.AxisRange(0, x.Rank())
	}
	y := n.Transpose(x, graph.Invert(order))
	y = n.AssumeShape(n.StandardizeGroups(y, int(n.extent("groups", 1).Guess()), epsilon(n)), y.Shape)
	y = n.ApplyFrom(graph.OpAdd, n.ApplyFrom(graph.OpMul, y, n.in(1), 1), n.in(2), 1)
	if n.required("activation", kindInt).integer != 0 {
		y = n.Swish(y, 1)
	}
	return n.Transpose(n.Convert(y, x.DType), order)
}
