package onnx

import (
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

// statisticOperators are the rarer norms, and the losses.
var statisticOperators = table{
	"GroupNormalization":        {3, groupNorm},
	"LpNormalization":           {1, lpNormalization},
	"MeanVarianceNormalization": {1, meanVarianceNorm},
	"NegativeLogLikelihoodLoss": {3, func(n *node) *graph.Value { return classLoss(n, n.floatInput()) }},
	"SoftmaxCrossEntropyLoss":   {3, crossEntropy},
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

func crossEntropy(n *node) *graph.Value {
	scores := n.floatInput()
	logs := n.LogSoftmax(n.Widen(scores), []int{n.axis(1, scores.Rank())})
	n.laterResults = []*graph.Value{n.Convert(logs, scores.DType)}
	return classLoss(n, logs)
}

func classLoss(n *node, logs *graph.Value) *graph.Value {
	var ignored *graph.Value
	if a := n.attribute("ignore_index", kindInt); a != nil {
		ignored = n.Integer(tensor.I64, a.integer)
	}
	loss, weight := n.ClassLosses(logs, n.in(1), n.optional(2), ignored)
	all := graph.AxisRange(0, loss.Rank())
	loss = choice(n, "reduction", "mean", map[string]func() *graph.Value{
		"none": func() *graph.Value { return loss },
		"sum":  func() *graph.Value { return n.Sum(loss, all) },
		"mean": func() *graph.Value { return n.Apply(graph.OpDiv, n.Sum(loss, all), n.Sum(weight, all)) },
	})()
	return n.Convert(loss, n.in(0).DType)
}
