package torch

import (
	"github.com/eyrie-ml/eyrie/internal/graph"
)

var losses = table{
	"mse_loss":                        op(3, func(c call) *graph.Value { return c.total(c.Square(c.gap()), 2) }),
	"l1_loss":                         op(3, func(c call) *graph.Value { return c.total(c.gap(), 2) }),
	"huber_loss":                      op(4, func(c call) *graph.Value { return c.total(huber(c), 2) }),
	"smooth_l1_loss":                  op(4, smoothL1),
	"nll_loss nll_loss_nd nll_loss2d": op(5, func(c call) *graph.Value { return classLoss(c, c.real(0)) }),
	"cross_entropy_loss":              op(6, crossEntropy),

	"binary_cross_entropy_with_logits": op(5, binaryCrossEntropy),
}

// The numbers for what becomes of the losses of single elements.
const (
	keepLosses = iota
	meanOfLosses
	sumOfLosses
)

func (c call) total(losses *graph.Value, reduction int) *graph.Value {
	all := graph.AxisRange(0, losses.Rank())
	switch c.integer(reduction) {
	case keepLosses:
		return losses
	case meanOfLosses:
		return c.Mean(losses, all)
	case sumOfLosses:
		return c.Sum(losses, all)
	}
	c.bad(reduction, "0, 1 or 2")
	return nil
}

func (c call) gap() *graph.Value {
	return c.Apply(graph.OpAbs, c.Elementwise(graph.OpSub, c.real(0), c.real(1)))
}

func huber(c call) *graph.Value {
	near := c.WithNumber(graph.OpMin, c.gap(), c.float(3))
	return multiply(c, near, c.Apply(graph.OpSub, c.gap(), c.Scale(near, 0.5)))
}

func smoothL1(c call) *graph.Value {
	if c.float(3) == 0 {
		return c.total(c.gap(), 2)
	}
	return c.total(c.Scale(huber(c), 1/c.float(3)), 2)
}

func classLoss(c call, logs *graph.Value) *graph.Value {
	losses, weights := c.ClassLosses(c.withRank(logs, 2), c.atLeastVector(c.Arg(1)), c.optional(2), c.scalar(4))
	if all := graph.AxisRange(0, losses.Rank()); c.integer(3) == meanOfLosses {
		return c.Apply(graph.OpDiv, c.Sum(losses, all), c.Sum(weights, all))
	}
	return c.total(losses, 3)
}

func crossEntropy(c call) *graph.Value {
	if c.float(5) != 0 || c.Arg(1).DType.IsFloat() {
		c.Unsupportedf("label smoothing, or probabilities as targets")
	}
	return classLoss(c, c.LogSoftmax(c.withRank(c.real(0), 2), []int{1}))
}

func binaryCrossEntropy(c call) *graph.Value {
	x, target := c.real(0), c.real(1)
	positive := multiply(c, target, c.Softplus(c.Apply(graph.OpNeg, x)))
	if c.given(3) {
		positive = multiply(c, positive, c.real(3))
	}
	losses := add(c, positive, multiply(c, c.Apply(graph.OpSub, c.Like(target, 1), target), c.Softplus(x)))
	if c.given(2) {
		losses = multiply(c, losses, c.real(2))
	}
	return c.total(losses, 4)
}
