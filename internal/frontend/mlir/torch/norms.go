package torch

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

var norms = table{
	"layer_norm":        op(6, func(c call) *graph.Value { return layerNorm(c)[0] }),
	"native_layer_norm": op(5, layerNorm),
	"rms_norm":          op(4, rmsNorm),
	"group_norm":        op(6, func(c call) *graph.Value { return groupNorm(c, c.positive(1), 2, c.float(4)) }),
	"native_group_norm": op(8, nativeGroupNorm),
	"batch_norm":        op(9, func(c call) *graph.Value { return batchNorm(c, c.flag(5), c.float(7), 0) }),
	"instance_norm":     op(9, func(c call) *graph.Value { return batchNorm(c, c.flag(5), c.float(7), 2) }),

	"_native_batch_norm_legit.no_stats": op(6, func(c call) []*graph.Value { return standardizeChannels(c, 0, c.float(5)) }),
	"_native_batch_norm_legit_no_training": op(7, func(c call) []*graph.Value {
		nothing := c.Fill(constant(0)(c), dim.Fixed(0))
		return several(batchNorm(c, false, c.float(6), 0), nothing, nothing)
	}),
}

// affine multiplies by an optional operand and adds the next, both starting at an axis.
func (c call) affine(x *graph.Value, scale, axis int) *graph.Value {
	return c.ApplyFrom(graph.OpAdd, c.ApplyFrom(graph.OpMul, x, c.optional(scale), axis), c.optional(scale+1), axis)
}

// normalizedAxes returns the last axes, whose sizes the second operand lists.
func (c call) normalizedAxes() []int {
	count := len(c.sizes(1))
	if count == 0 {
		c.bad(1, "a list of sizes")
	}
	return graph.AxisRange(c.ranked(0, count).Rank()-count, c.Arg(0).Rank())
}

func layerNorm(c call) []*graph.Value {
	axes := c.normalizedAxes()
	y, mean, factor := c.Standardize(c.real(0), axes, c.float(4))
	return several(c.affine(y, 2, axes[0]), c.Unsqueeze(mean, axes), c.Unsqueeze(factor, axes))
}

func rmsNorm(c call) *graph.Value {
	x, axes, epsilon := c.real(0), c.normalizedAxes(), 0x1p-23
	if x.DType == tensor.F64 {
		epsilon = 0x1p-52
	}
	y, _ := c.DivideByRMS(x, axes, c.floatOr(3, epsilon))
	return c.ApplyFrom(graph.OpMul, y, c.optional(2), axes[0])
}

func groupNorm(c call, groups, scale int, epsilon float64) *graph.Value {
	return c.affine(c.AssumeShape(c.StandardizeGroups(c.real(0), groups, epsilon), ownShape(c)), scale, 1)
}

func nativeGroupNorm(c call) []*graph.Value {
	groups := c.positive(6)
	rows := c.ReshapeInferring(c.real(0), dim.Shape{c.size(3), dim.Const(groups), dim.Const(-1)})
	_, mean, factor := c.Standardize(rows, []int{2}, c.float(7))
	return several(groupNorm(c, groups, 1, c.float(7)), mean, factor)
}

// batchNorm takes its own statistics over the axes from first on, but for the channels, or else uses the running ones.
func batchNorm(c call, ownStatistics bool, epsilon float64, first int) *graph.Value {
	if !ownStatistics {
		return c.BatchNorm(c.real(0), c.optional(1), c.optional(2), c.Arg(3), c.Arg(4), 1, epsilon)
	}
	if c.given(3) {
		c.Unsupportedf("a norm that updates its running statistics; call eval() before exporting")
	}
	return standardizeChannels(c, first, epsilon)[0]
}

func standardizeChannels(c call, first int, epsilon float64) []*graph.Value {
	axes := slices.DeleteFunc(graph.AxisRange(first, c.ranked(0, 2).Rank()), func(axis int) bool { return axis == 1 })
	y, mean, factor := c.Standardize(c.real(0), axes, epsilon)
	return several(c.affine(y, 1, 1), mean, factor)
}
