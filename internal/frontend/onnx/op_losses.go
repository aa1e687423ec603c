package onnx

import (
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

var lossOperators = table{
	"NegativeLogLikelihoodLoss": {3, func(n *node) *graph.Value { return classLoss(n, n.floatInput()) }},
	"SoftmaxCrossEntropyLoss":   {3, crossEntropy},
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
