package nn

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Moments returns the mean and the variance over axes, widened.
func (b Builder) Moments(x *graph.Value, axes []int) (mean, variance *graph.Value) {
	x = b.Widen(x)
	mean = b.Mean(x, axes)
	return mean, b.Mean(b.Square(b.withReduced(graph.OpSub, x, mean, axes)), axes)
}

// StandardScore returns (x - mean) / (deviation + epsilon) over axes.
func (b Builder) StandardScore(x *graph.Value, axes []int, epsilon float64) *graph.Value {
	return b.inFloat(x, func(x *graph.Value) *graph.Value {
		mean, variance := b.Moments(x, axes)
		deviation := b.WithNumber(graph.OpAdd, b.Apply(graph.OpSqrt, variance), epsilon)
		return b.withReduced(graph.OpDiv, b.withReduced(graph.OpSub, x, mean, axes), deviation, axes)
	})
}

// DivideByNorm divides x by a norm over axes, such as [Builder.NormL2]. Where that is 0, so is the result.
func (b Builder) DivideByNorm(x *graph.Value, axes []int, norm func(Builder, *graph.Value, []int) *graph.Value) *graph.Value {
	return b.inFloat(x, func(x *graph.Value) *graph.Value {
		length := norm(b, x, axes)
		return b.withReduced(graph.OpDiv, x, b.nonZeroDivisor(length), axes)
	})
}

// StandardizeGroups splits the channels of [batch, channels, ...] into groups, and
// standardises each. The result is widened, and is [batch, groups, channels/groups, ...].
func (b Builder) StandardizeGroups(x *graph.Value, groups int, epsilon float64) *graph.Value {
	if x.Rank() < 2 || groups < 1 || groups > dim.MaxSize {
		b.Failf("cannot split the channels of %s into %d groups", x.Type, groups)
	}
	count := dim.Const(groups)
	b.Require(dim.Mod(x.Shape[1], count).Times(-1), "cannot split ", x.Shape[1], " channels into ", groups, " groups")
	x = b.AssumeShape(x, slices.Concat(dim.Shape{x.Shape[0], count, dim.Div(x.Shape[1], count)}, x.Shape[2:]))
	y, _, _ := b.Standardize(x, graph.AxisRange(2, x.Rank()), epsilon)
	return y
}

// ClassLosses picks, for each target, the negated score of its class from
// [batch, classes, ...], and weights it. It returns those and their weights,
// widened. Weights may be nil, and so may ignored, a scalar target that weighs 0.
func (b Builder) ClassLosses(scores, targets, weights, ignored *graph.Value) (losses, weight *graph.Value) {
	if scores.Rank() < 2 || targets.Rank() != scores.Rank()-1 || !targets.DType.IsInteger() {
		b.Failf("targets %s do not suit scores %s", targets.Type, scores.Type)
	}
	shape := slices.Delete(slices.Clone(scores.Shape), 1, 2)
	targets = b.Convert(b.Conform(targets, shape, "the targets"), tensor.I64)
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
		weight = b.Widen(b.Gather(b.Conform(weights, scores.Shape[1:2], "the weights"), classes))
	}
	return unlessIgnored(b.Apply(graph.OpMul, b.Apply(graph.OpNeg, losses), weight)), unlessIgnored(weight)
}

// Conform requires that x has the given shape, and returns it with those very sizes.
func (b Builder) Conform(x *graph.Value, shape dim.Shape, what string) *graph.Value {
	if x.Rank() != len(shape) {
		b.Failf("%s must have shape %s, not %s", what, shape, x.Shape)
	}
	for axis, size := range shape {
		b.RequireEqual(x.Shape[axis], size, what, " must have shape ", shape, ", not ", x.Shape)
	}
	return b.AssumeShape(x, shape)
}

// nonZeroDivisor replaces 0 by infinity, so that finite numbers divided by it give 0.
func (b Builder) nonZeroDivisor(x *graph.Value) *graph.Value {
	return b.Apply(graph.OpSelect, b.WithNumber(graph.OpEq, x, 0), b.Like(x, math.Inf(1)), x)
}
