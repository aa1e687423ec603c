package onnx

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

var normOperators = table{
	"BatchNormalization":        {5, batchNorm},
	"GroupNormalization":        {3, groupNorm},
	"InstanceNormalization":     {3, instanceNorm},
	"LayerNormalization":        {3, layerNorm},
	"LpNormalization":           {1, lpNormalization},
	"MeanVarianceNormalization": {1, meanVarianceNorm},
	"RMSNormalization":          {2, rmsNorm},
}

func epsilon(n *node) float64 { return n.float("epsilon", 1e-5) }

func layerNorm(n *node) *graph.Value {
	x, axes, stash := n.floatInput(), axesFrom(n, -1), n.elementType(int64(n.integer("stash_type", 1)))
	y, mean, invStdDev := n.Standardize(x, axes, epsilon(n))
	for _, statistic := range []*graph.Value{mean, invStdDev} {
		n.laterResults = append(n.laterResults, n.Unsqueeze(n.Convert(statistic, stash), axes))
	}
	return n.Convert(trailing(n, graph.OpAdd, trailing(n, graph.OpMul, y, n.in(1)), n.optional(2)), x.DType)
}

// stashed returns the first input, as doubles if "stash_type" asks for them.
func stashed(n *node) *graph.Value {
	if n.elementType(int64(n.integer("stash_type", 1))) == tensor.F64 {
		return n.Convert(n.floatInput(), tensor.F64)
	}
	return n.floatInput()
}

func rmsNorm(n *node) *graph.Value {
	y, _ := n.DivideByRMS(stashed(n), axesFrom(n, -1), epsilon(n))
	return n.Convert(trailing(n, graph.OpMul, y, n.in(1)), n.in(1).DType)
}

// scaleAndShift applies the second and third inputs along axis 1.
func scaleAndShift(n *node, x *graph.Value) *graph.Value {
	return n.ApplyFrom(graph.OpAdd, n.ApplyFrom(graph.OpMul, x, n.in(1), 1), n.in(2), 1)
}

func instanceNorm(n *node) *graph.Value {
	y, _, _ := n.Standardize(n.floatInput(), spatialAxes(n), epsilon(n))
	return n.Convert(scaleAndShift(n, y), n.in(0).DType)
}

func batchNorm(n *node) *graph.Value {
	n.ignore("spatial") // the shapes of the statistics say whether they are spatial
	x, mean, variance, keep := n.floatInput(), n.in(3), n.in(4), n.float("momentum", 0.9)
	axis := min(1, x.Rank()-1)
	if n.flag("training_mode") || n.opset < 14 && slices.ContainsFunc([]int{1, 2, 3, 4}, n.wantsOutput) {
		mean, variance = n.Moments(x, graph.OtherAxes(x.Rank(), graph.AxisRange(axis, axis+mean.Rank())))
		n.laterResults = []*graph.Value{n.Blend(n.in(3), mean, keep), n.Blend(n.in(4), variance, keep)}
		if n.opset < 14 {
			n.laterResults = append(n.laterResults, n.Convert(mean, x.DType), n.Convert(variance, x.DType))
		}
	}
	return n.BatchNorm(x, n.in(1), n.in(2), mean, variance, axis, epsilon(n))
}

func groupNorm(n *node) *graph.Value {
	x := stashed(n)
	y := n.StandardizeGroups(x, int(n.required("num_groups", kindInt).integer), epsilon(n))
	if n.opset >= 21 { // the scale and the bias were per group, and are now per channel
		y = n.AssumeShape(y, x.Shape)
	}
	return n.Convert(n.AssumeShape(scaleAndShift(n, y), x.Shape), n.in(0).DType)
}

func lpNormalization(n *node) *graph.Value {
	x, p := n.floatInput(), n.integer("p", 2)
	norm := map[int]axesFunc{1: nn.Builder.NormL1, 2: nn.Builder.NormL2}[p]
	if norm == nil {
		n.Failf("p cannot be %d", p)
	}
	return n.DivideByNorm(x, axesFrom(n, -1)[:1], norm)
}

func meanVarianceNorm(n *node) *graph.Value {
	x := n.floatInput()
	axes := n.axes(dim.Fixed(n.ints("axes", []int{0, 2, 3})...), x.Rank())
	if len(axes) == 0 {
		axes = graph.AxisRange(0, x.Rank())
	}
	return n.StandardScore(x, axes, n.float("epsilon", 1e-9))
}
