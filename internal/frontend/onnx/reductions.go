package onnx

import (
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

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

// axesFrom returns the axes of the first input from the attribute "axis" on.
func axesFrom(n *node, otherwise int) []int {
	rank := n.in(0).Rank()
	return graph.AxisRange(n.axis(n.integer("axis", otherwise), rank), rank)
}

func spatialAxes(n *node) []int {
	x := n.in(0)
	if x.Rank() < 2 {
		n.Failf("%s has no batch and channel axes", x.Type)
	}
	return graph.AxisRange(2, x.Rank())
}

func globalPool(f axesFunc) operator {
	return operator{1, func(n *node) *graph.Value {
		axes := spatialAxes(n)
		return n.Unsqueeze(f(n.Builder, n.floatInput(), axes), axes)
	}}
}

func globalLpPool(n *node) *graph.Value {
	p, axes := n.integer("p", 2), spatialAxes(n)
	if p < 1 {
		n.Failf("p cannot be %d", p)
	}
	return n.Unsqueeze(n.NormLp(n.floatInput(), axes, float64(p)), axes)
}
