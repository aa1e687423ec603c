package torch

import (
	"cmp"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

var indexing = table{
	"embedding":      op(5, func(c call) *graph.Value { return c.Take(c.ranked(0, 1), c.Arg(1), 0) }),
	"index_select":   op(3, indexSelect),
	"gather":         op(4, gather),
	"take":           op(2, func(c call) *graph.Value { return c.Take(c.Flat(c.Arg(0)), c.Arg(1), 0) }),
	"take_along_dim": op(3, takeAlong),
	"nonzero":        op(1, func(c call) *graph.Value { return c.reversedAxes(c.NonZero(c.Arg(0))) }),
	"masked_select":  op(2, maskedSelect),
	"masked_scatter": op(3, maskedScatter),

	"index.Tensor index.Tensor_hacked_twin _unsafe_index.Tensor": op(2, func(c call) *graph.Value { return c.Gather(c.Arg(0), subscripts(c)...) }),
	"index_put index_put.hacked_twin _unsafe_index_put":          op(4, indexPut),

	"index_add": op(5, func(c call) *graph.Value { return scatterRows(c, c.scaled(c.own(3), 4), nn.MergeAdd) }),
	"index_copy index_fill.int_Scalar index_fill.int_Tensor": op(4, func(c call) *graph.Value { return scatterRows(c, c.own(3), nn.MergeReplace) }),
	"scatter.src scatter.value":                              op(4, func(c call) *graph.Value { return scatter(c, c.Arg(0), c.own(3), nn.MergeReplace) }),
	"scatter_add":                                            op(4, func(c call) *graph.Value { return scatter(c, c.Arg(0), c.own(3), nn.MergeAdd) }),
	"scatter.reduce scatter.value_reduce":                    op(5, func(c call) *graph.Value { return scatter(c, c.Arg(0), c.own(3), choice(c, 4, merges)) }),
	"scatter_reduce.two":                                     op(6, scatterReduce),

	"bucketize.Tensor":    op(4, func(c call) *graph.Value { return search(c, c.Arg(1), c.Arg(0), c.flag(3)) }),
	"searchsorted.Tensor": op(6, searchSorted),
}

var merges = map[string]nn.Merge{
	"add": nn.MergeAdd, "sum": nn.MergeAdd, "multiply": nn.MergeMul, "prod": nn.MergeMul,
	"amin": nn.MergeMin, "amax": nn.MergeMax, "mean": nn.MergeMean,
}

func indexSelect(c call) *graph.Value {
	x, axis := c.along(1)
	return c.Take(x, c.Flat(c.Arg(2)), axis)
}

func gather(c call) *graph.Value {
	x, axis := c.along(1)
	return c.TakeAlong(x, c.atLeastVector(c.Arg(2)), axis)
}

func takeAlong(c call) *graph.Value {
	x, axis := c.alongOrFlat(2)
	indices := c.Arg(1)
	if !c.given(2) {
		indices = c.Flat(indices)
	}
	if indices.Rank() != x.Rank() {
		c.bad(1, "of the same rank as the data")
	}
	shape := nn.CommonShape(withSizes(x.Shape, axis, axis+1, dim.Const(1)), indices.Shape)
	return c.TakeAlong(c.BroadcastTo(x, withSizes(shape, axis, axis+1, x.Shape[axis])), c.BroadcastTo(indices, shape), axis)
}

func maskedSelect(c call) *graph.Value {
	both := c.Align(c.Arg(0), c.Arg(1))
	return c.Compress(c.Flat(both[0]), c.Flat(both[1]), 0)
}

func maskedScatter(c call) *graph.Value {
	both := c.Align(c.Arg(0), c.Arg(1))
	chosen := c.Convert(c.Flat(both[1]), tensor.I64)
	// Place 0 is for the elements that are not chosen, since the source may be empty.
	source := c.Concat(0, c.atLeastVector(constant(0)(c)), c.Flat(c.own(2)))
	fresh := c.Take(source, multiply(c, c.CumSum(chosen, 0), chosen), 0)
	return c.Apply(graph.OpSelect, both[1], c.AssumeShape(fresh, both[0].Shape), both[0])
}

func isMask(x *graph.Value) bool { return x != nil && (x.DType == tensor.Bool || x.DType == tensor.U8) }

// subscripts turns a list of optional indices and masks into an index for each axis of the first operand.
func subscripts(c call) []*graph.Value {
	x := c.Arg(0)
	var indices []*graph.Value
	for _, index := range each(c, 1, call.optional) {
		if !isMask(index) {
			indices = append(indices, index)
			continue
		}
		if index.Rank() == 0 || len(indices)+index.Rank() > x.Rank() {
			c.Unsupportedf("the mask %s for %s", index.Type, x.Type)
		}
		places := c.NonZero(c.Shaped(index, "the mask", x.Shape[len(indices):][:index.Rank()]...))
		for axis := range index.Rank() {
			indices = append(indices, c.Take(places, c.Integer(tensor.I64, int64(axis)), 0))
		}
	}
	return c.Subscripts(x, indices)
}

func indexPut(c call) *graph.Value {
	x, values, indices := c.Arg(0), c.own(2), each(c, 1, call.optional)
	if len(indices) == 1 && isMask(indices[0]) && values.Rank() == 0 && !c.flag(3) {
		return c.Elementwise(graph.OpSelect, c.BroadcastFrom(c.Convert(indices[0], tensor.Bool), x.Shape, 0), values, x)
	}
	merge, places := nn.MergeReplace, subscripts(c)
	if c.flag(3) {
		merge = nn.MergeAdd
	}
	surplus := graph.AxisRange(0, max(values.Rank()-places[0].Rank(), 0))
	return c.ScatterAt(x, c.BroadcastTo(c.Squeeze(values, surplus), places[0].Shape), places, merge)
}

func scatterRows(c call, rows *graph.Value, merge nn.Merge) *graph.Value {
	x, axis := c.along(1)
	indices := c.Flat(c.Arg(2))
	return c.ScatterRows(x, indices, c.BroadcastTo(rows, withSizes(x.Shape, axis, axis+1, indices.Shape[0])), axis, merge)
}

// scatter merges into x as many of the updates as there are indices. A scalar serves them all.
func scatter(c call, x, updates *graph.Value, merge nn.Merge) *graph.Value {
	_, axis := c.along(1)
	indices := c.atLeastVector(c.Arg(2))
	if updates.Rank() == indices.Rank() {
		for axis, size := range indices.Shape {
			c.Require(updates.Shape[axis].Sub(size), "there are indices ", indices.Shape, " for updates ", updates.Shape)
			updates = c.SliceAxis(updates, axis, dim.Const(0), size)
		}
	}
	return c.ScatterAlong(c.atLeastVector(x), indices, c.BroadcastTo(updates, indices.Shape), axis, merge)
}

func scatterReduce(c call) *graph.Value {
	x, updates, merge := c.Arg(0), c.own(3), choice(c, 4, merges)
	if c.flag(5) {
		return scatter(c, x, updates, merge)
	}
	combiner := map[nn.Merge]graph.Op{nn.MergeMul: graph.OpMul, nn.MergeMin: graph.OpMin, nn.MergeMax: graph.OpMax}[merge]
	x = scatter(c, x, c.Identity(cmp.Or(combiner, graph.OpAdd), x.DType), nn.MergeReplace)
	if merge != nn.MergeMean {
		return scatter(c, x, updates, merge)
	}
	count := c.WithNumber(graph.OpMax, scatter(c, c.Like(x, 0), c.Scalar(x.DType, 1), nn.MergeAdd), 1)
	sum := scatter(c, x, updates, nn.MergeAdd)
	if x.DType.IsFloat() {
		return c.Apply(graph.OpDiv, sum, count)
	}
	return floorDivide(c, sum, count)
}

func searchSorted(c call) *graph.Value {
	sorted := c.ranked(0, 1)
	if c.given(5) {
		sorted = c.TakeAlong(sorted, c.Arg(5), sorted.Rank()-1)
	}
	return search(c, sorted, c.Arg(1), c.flag(3) || c.given(4) && c.text(4) == "right")
}

// search counts the elements along the last axis of sorted that come before each of x. NaN comes after all.
func search(c call, sorted, x *graph.Value, afterEqual bool) *graph.Value {
	common, after := promote(sorted.DType, x.DType), graph.OpLe
	if afterEqual {
		after = graph.OpLt
	}
	if sorted.Rank() > 1 {
		sorted = c.Unsqueeze(sorted, []int{sorted.Rank() - 1})
	}
	later := c.Elementwise(after, c.Unsqueeze(c.Convert(x, common), []int{x.Rank()}), c.Convert(sorted, common))
	return c.Sum(c.Convert(c.Apply(graph.OpNot, later), tensor.I64), []int{later.Rank() - 1})
}
