package onnx

import (
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
)

// A reduction names the opset in which its axes became an input.
var reductionOperators = table{
	"ArgMax":          argExtreme(graph.OpMax),
	"ArgMin":          argExtreme(graph.OpMin),
	"ReduceL1":        reduce(18, nn.Builder.NormL1),
	"ReduceL2":        reduce(18, nn.Builder.NormL2),
	"ReduceLogSum":    reduce(18, nn.Builder.LogSum),
	"ReduceLogSumExp": reduce(18, nn.Builder.LogSumExp),
	"ReduceMax":       reduce(18, folding(graph.OpMax)),
	"ReduceMean":      reduce(18, nn.Builder.Mean),
	"ReduceMin":       reduce(18, folding(graph.OpMin)),
	"ReduceProd":      reduce(18, folding(graph.OpMul)),
	"ReduceSum":       reduce(13, nn.Builder.Sum),
	"ReduceSumSquare": reduce(18, nn.Builder.SumSquares),
}

type axesFunc func(b nn.Builder, x *graph.Value, axes []int) *graph.Value

func folding(op graph.Op) axesFunc {
	return func(b nn.Builder, x *graph.Value, axes []int) *graph.Value { return b.Fold(op, x, axes) }
}

func reduce(axesInputSince int64, f axesFunc) operator {
	return operator{2, func(n *node) *graph.Value {
		x, noop := n.in(0), n.flag("noop_with_empty_axes")
		axes := n.axesOf(n.list("axes", 1, axesInputSince), 1, x.Rank())
		switch {
		case axes.moving != nil && n.integer("keepdims", 1) == 0:
			return n.SqueezeMoving(n.ReduceMoving(x, axes.moving, f), axes.moving)
		case axes.moving != nil:
			return n.ReduceMoving(x, axes.moving, f)
		case len(axes.fixed) == 0 && !noop:
			axes.fixed = graph.AxisRange(0, x.Rank())
		}
		return keepDims(n, f(n.Builder, x, axes.fixed), axes.fixed)
	}}
}

func keepDims(n *node, reduced *graph.Value, axes []int) *graph.Value {
	if n.integer("keepdims", 1) == 0 {
		return reduced
	}
	return n.Unsqueeze(reduced, axes)
}

func argExtreme(op graph.Op) operator {
	return operator{1, func(n *node) *graph.Value {
		axis := n.axis(n.integer("axis", 0), n.in(0).Rank())
		return keepDims(n, n.ArgExtreme(op, n.in(0), axis, n.flag("select_last_index")), []int{axis})
	}}
}
