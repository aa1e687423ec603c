package nn

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// ClassLosses picks, for each target, the negated score of its class from
// [batch, classes, ...], and weights it. It returns those and their weights,
// widened. Weights may be nil, and so may ignored, a scalar target that weighs 0.
func (b Builder) ClassLosses(scores, targets, weights, ignored *graph.Value) (losses, weight *graph.Value) {
	if scores.Rank() < 2 || targets.Rank() != scores.Rank()-1 || !targets.DType.IsInteger() {
		b.Failf("targets %s do not suit scores %s", targets.Type, scores.Type)
	}
	shape := slices.Delete(slices.Clone(scores.Shape), 1, 2)
	targets = b.Convert(b.Shaped(targets, "the targets", shape...), tensor.I64)
	unlessIgnored := func(x *graph.Value) *graph.Value {
		if ignored == nil {
			return x
		}
		return b.Apply(graph.OpSelect, b.Elementwise(graph.OpEq, targets, ignored), b.Like(x, 0), x)
	}
	classes := unlessIgnored(targets)
	losses = b.Widen(b.Gather(scores, slices.Insert(b.iotas(shape, 0, len(shape)), 1, classes)...))
	weight = b.Like(losses, 1)
	if weights != nil {
		weight = b.Widen(b.Gather(b.Shaped(weights, "the weights", scores.Shape[1:2]...), classes))
	}
	return unlessIgnored(b.Apply(graph.OpMul, b.Apply(graph.OpNeg, losses), weight)), unlessIgnored(weight)
}
