package torch

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

// maxPieces bounds the lists that cutting a tensor gives.
const maxPieces = 1 << 16

var pieces = table{
	"slice.Tensor slice_copy.Tensor": op(5, slice),
	"select.int select_copy.int":     op(3, func(c call) *graph.Value { return c.Take(c.Arg(0), c.scalar(2), c.axis(1, c.Arg(0).Rank())) }),
	"narrow narrow_copy":             op(4, narrow),
	"slice_scatter":                  op(6, sliceScatter),
	"select_scatter":                 op(4, selectScatter),
	"cat concat concatenate":         op(2, concatenate),
	"stack":                          op(2, stack),

	"split.Tensor split_copy.Tensor unsafe_split.Tensor": op(3, func(c call) list { return splitEvery(c, c.size(1)) }),
	"split_with_sizes split_with_sizes_copy split.sizes": op(3, splitWithSizes),
	"chunk unsafe_chunk":         op(3, chunk),
	"tensor_split.sections":      op(3, splitInSections),
	"unbind.int unbind_copy.int": op(2, unbind),

	"constant_pad_nd": op(3, func(c call) *graph.Value { return padWithNumber(c, 2) }),
	"pad":             op(4, pad),
	"reflection_pad1d reflection_pad2d reflection_pad3d":    op(2, func(c call) *graph.Value { return extend(c, nn.Reflect) }),
	"replication_pad1d replication_pad2d replication_pad3d": op(2, func(c call) *graph.Value { return extend(c, nn.Edge) }),
}

// span reads an axis, a start, an end and a step, from the given operand on.
func (c call) span(first int) (axis int, span nn.Span) {
	x := c.Arg(0)
	axis = c.axis(first, x.Rank())
	return axis, nn.Span{Start: c.sizeOr(first+1, dim.Const(0)), End: c.sizeOr(first+2, x.Shape[axis]), Step: c.positive(first + 3)}
}

func slice(c call) *graph.Value {
	axis, span := c.span(1)
	return c.SliceClamped(c.Arg(0), []int{axis}, []nn.Span{span})
}

func narrow(c call) *graph.Value {
	x, axis := c.along(1)
	start, length := nn.FromEnd(c.size(2), x.Shape[axis]), c.size(3)
	c.Require(dim.Min(dim.Min(start, length), x.Shape[axis].Sub(start).Sub(length)), "cannot take ", length, " elements from ", start, " on in ", x.Shape)
	return c.SliceAxis(x, axis, start, length)
}

func sliceScatter(c call) *graph.Value {
	x := c.Arg(0)
	axis, span := c.span(2)
	places := c.SliceClamped(c.Count(tensor.I64, x.Shape[axis]), []int{0}, []nn.Span{span})
	if span.Step != 1 {
		return c.ScatterRows(x, places, c.own(1), axis, nn.MergeReplace)
	}
	size := x.Shape[axis]
	start := dim.Min(dim.Max(nn.FromEnd(span.Start, size), dim.Const(0)), size)
	end := start.Add(places.Shape[0])
	fresh := c.Shaped(c.own(1), "the slice", withSizes(x.Shape, axis, axis+1, places.Shape[0])...)
	return c.AssumeShape(c.Concat(axis, c.SliceAxis(x, axis, dim.Const(0), start), fresh, c.SliceAxis(x, axis, end, size.Sub(end))), x.Shape)
}

func selectScatter(c call) *graph.Value {
	return c.ScatterRows(c.Arg(0), c.scalar(3), c.own(1), c.axis(2, c.Arg(0).Rank()), nn.MergeReplace)
}

func concatenate(c call) *graph.Value {
	var parts []*graph.Value
	for _, x := range c.tensors(0) {
		if !x.Shape.Equal(dim.Fixed(0)) { // which PyTorch lets go with any shape
			parts = append(parts, c.Convert(x, c.declared(0)))
		}
	}
	if parts == nil {
		return c.tensors(0)[0]
	}
	return c.Concat(c.axis(1, parts[0].Rank()), parts...)
}

func stack(c call) *graph.Value {
	parts := c.SameShape(c.tensors(0)...)
	axis := c.axis(1, parts[0].Rank()+1)
	for i, x := range parts {
		parts[i] = c.Unsqueeze(c.Convert(x, c.declared(0)), []int{axis})
	}
	return c.Concat(axis, parts...)
}

func (c call) pieceCount(count dim.Expr) int {
	n, known := count.Const()
	if !known || n > maxPieces {
		c.Unsupportedf("a number of pieces that is not fixed, or is over %d", maxPieces)
	}
	return int(n)
}

func splitEvery(c call, length dim.Expr) list {
	x, axis := c.along(2)
	c.Require(length.Plus(-1), "pieces cannot have length ", length)
	return cut(c, length, c.pieceCount(dim.Max(dim.CeilDiv(x.Shape[axis], length), dim.Const(1))))
}

// cut gives pieces of one length, but for the last, which has the rest.
func cut(c call, length dim.Expr, count int) list {
	x, axis := c.along(2)
	rest := x.Shape[axis].Sub(length.Times(int64(count - 1)))
	c.Require(rest, "cannot cut ", x.Shape, " into ", count, " pieces")
	return listOf(c.Parts(x, axis, append(slices.Repeat([]dim.Expr{length}, count-1), rest)...))
}

func chunk(c call) list {
	x, axis := c.along(2)
	count := dim.Const(c.positive(1))
	length := dim.CeilDiv(x.Shape[axis], count)
	if !length.IsConst() || length.Is(0) {
		return cut(c, length, c.pieceCount(count))
	}
	return splitEvery(c, length)
}

func splitWithSizes(c call) list {
	x, axis := c.along(2)
	lengths, total := each(c, 1, call.size), dim.Const(0)
	for _, length := range lengths {
		total = total.Add(length)
	}
	c.RequireEqual(total, x.Shape[axis], "pieces of ", total, " elements in all do not make up axis ", axis, " of ", x.Shape)
	return listOf(c.Parts(x, axis, lengths...))
}

func splitInSections(c call) list {
	x, axis := c.along(2)
	count := dim.Const(c.positive(1))
	lengths := make([]dim.Expr, c.pieceCount(count))
	for i := range lengths {
		lengths[i] = dim.CeilDiv(x.Shape[axis].Plus(int64(-i)), count)
	}
	return listOf(c.Parts(x, axis, lengths...))
}

func unbind(c call) list {
	x, axis := c.along(1)
	parts := make(list, c.pieceCount(x.Shape[axis]))
	for i := range parts {
		parts[i] = c.Take(x, c.Integer(tensor.I64, int64(i)), axis)
	}
	return parts
}

// padding reads pairs of amounts, of which the first is for the last axis.
func (c call) padding() (low, high []dim.Expr) {
	rank, amounts := c.Arg(0).Rank(), c.sizes(1)
	if len(amounts)%2 != 0 || len(amounts) > 2*rank {
		c.bad(1, "two amounts for some of the axes")
	}
	low, high = make([]dim.Expr, rank), make([]dim.Expr, rank)
	for i := range len(amounts) / 2 {
		low[rank-1-i], high[rank-1-i] = amounts[2*i], amounts[2*i+1]
	}
	return low, high
}

func padWithNumber(c call, number int) *graph.Value {
	low, high := c.padding()
	fill := constant(0)
	if c.given(number) {
		fill = numberAt(number)
	}
	return c.PadOrCrop(c.Arg(0), fill(c), low, high)
}

func extend(c call, border nn.Border) *graph.Value {
	low, high := c.padding()
	if border == nn.Wrap {
		return c.Extend(c.Arg(0), low, high, border)
	}
	// PyTorch crops after it has extended.
	crops := [2][]dim.Expr{slices.Clone(low), slices.Clone(high)}
	for side, amounts := range [][]dim.Expr{low, high} {
		for axis, amount := range amounts {
			amounts[axis], crops[side][axis] = dim.Max(amount, dim.Const(0)), dim.Min(amount, dim.Const(0))
		}
	}
	return c.PadOrCrop(c.Extend(c.Arg(0), low, high, border), constant(0)(c), crops[0], crops[1])
}

func pad(c call) *graph.Value {
	if c.text(2) == "constant" {
		return padWithNumber(c, 3)
	}
	return extend(c, choice(c, 2, map[string]nn.Border{"reflect": nn.Reflect, "replicate": nn.Edge, "circular": nn.Wrap}))
}
