package onnx

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
)

var trainingOperators = table{
	"ai.onnx.preview.training.Adagrad":  optimizer(1, adagrad),
	"ai.onnx.preview.training.Adam":     optimizer(2, adam),
	"ai.onnx.preview.training.Momentum": optimizer(1, momentum),
}

// optimizer takes a rate and a step count, then all parameters, all gradients and all of each
// kind of accumulator. Its results are the new parameters and accumulators, in the same order.
func optimizer(accumulators int, update func(n *node, s nn.Descent, state []*graph.Value) []*graph.Value) operator {
	return operator{many, func(n *node) *graph.Value {
		rate, step, tensors := n.scalar(0), n.scalar(1), n.all()[2:]
		count := len(tensors) / (2 + accumulators)
		if count == 0 || count*(2+accumulators) != len(tensors) {
			n.Failf("%s takes its tensors in sets of %d, but has %d", n.proto.opType, 2+accumulators, len(tensors))
		}
		results := make([][]*graph.Value, 1+accumulators)
		for i := range count {
			var set []*graph.Value
			for at := i; at < len(tensors); at += count {
				set = append(set, tensors[at])
			}
			set = n.Align(set...)
			s := nn.Descent{Rate: rate, Step: step, X: set[0], Gradient: set[1], Decay: n.float("norm_coefficient", 0)}
			for kind, v := range update(n, s, set[2:]) {
				results[kind] = append(results[kind], v)
			}
		}
		n.laterResults = slices.Concat(results...)[1:]
		return results[0][0]
	}}
}

func adagrad(n *node, s nn.Descent, state []*graph.Value) []*graph.Value {
	x, squares := n.Adagrad(s, state[0], n.float("decay_factor", 0), n.float("epsilon", 1e-6))
	return []*graph.Value{x, squares}
}

func adam(n *node, s nn.Descent, state []*graph.Value) []*graph.Value {
	x, mean, squares := n.Adam(s, state[0], state[1], n.float("alpha", 0.9), n.float("beta", 0.999), n.float("epsilon", 1e-6))
	return []*graph.Value{n.Scale(x, 1-n.float("norm_coefficient_post", 0)), mean, squares}
}

func momentum(n *node, s nn.Descent, state []*graph.Value) []*graph.Value {
	n.required("alpha", kindFloat)
	n.required("beta", kindFloat)
	nesterov := choice(n, "mode", "", map[string]bool{"standard": false, "nesterov": true})
	x, velocity := n.Momentum(s, state[0], n.float("alpha", 0), n.float("beta", 0), nesterov)
	return []*graph.Value{x, velocity}
}
