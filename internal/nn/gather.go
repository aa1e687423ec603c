package nn

import (
	"errors"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Take replaces an axis of x by the axes of indices, as NumPy's take does. Here
// and below a negative index counts from the end, and one out of range is an error.
func (b Builder) Take(x, indices *graph.Value, axis int) *graph.Value {
	if known, ok := indices.Ints(); ok && indices.Rank() == 0 && indices.DType.IsInteger() {
		return b.takeOne(x, known[0], axis)
	}
	return b.Gather(x, b.indicesOfRows(x, indices, axis)...)
}

func (b Builder) indicesOfRows(x, indices *graph.Value, axis int) []*graph.Value {
	shape := slices.Concat(x.Shape[:axis], indices.Shape, x.Shape[axis+1:])
	return slices.Concat(
		b.iotas(shape, 0, axis),
		[]*graph.Value{b.BroadcastFrom(indices, shape, axis)},
		b.iotas(shape, axis+indices.Rank(), len(shape)))
}

// takeOne is a view, which costs nothing.
func (b Builder) takeOne(x *graph.Value, index dim.Expr, axis int) *graph.Value {
	size := x.Shape[axis]
	start := FromEnd(index, size)
	for _, cond := range []dim.Expr{start, size.Sub(start).Plus(-1)} {
		b.Require(cond, "index ", index, " is out of range for axis ", axis, " of ", x.Shape)
	}
	return b.Squeeze(b.SliceAxis(x, axis, start, dim.Const(1)), []int{axis})
}

// TakeAlong has the shape of indices, which replace x's own index along one axis.
func (b Builder) TakeAlong(x, indices *graph.Value, axis int) *graph.Value {
	return b.Gather(x, b.indicesAlong(x, indices, axis)...)
}

func (b Builder) indicesAlong(x, indices *graph.Value, axis int) []*graph.Value {
	if indices.Rank() != x.Rank() {
		b.Failf("indices %s and data %s differ in rank", indices.Type, x.Type)
	}
	for _, other := range graph.OtherAxes(x.Rank(), []int{axis}) {
		b.Require(x.Shape[other].Sub(indices.Shape[other]), "indices ", indices.Shape, " are larger than data ", x.Shape)
	}
	all := b.iotas(indices.Shape, 0, x.Rank())
	all[axis] = indices
	return all
}

// TakeTuples reads the last axis of indices as an index into the axes of x that
// follow the first batch axes, which the two share.
func (b Builder) TakeTuples(x, indices *graph.Value, batch int) *graph.Value {
	return b.Gather(x, b.indicesOfTuples(x, indices, batch)...)
}

func (b Builder) indicesOfTuples(x, indices *graph.Value, batch int) []*graph.Value {
	last := indices.Rank() - 1
	if batch < 0 || batch > last || batch >= x.Rank() {
		b.Failf("indices %s and data %s cannot share %d axes", indices.Type, x.Type, batch)
	}
	length, fixed := indices.Shape[last].Const()
	if !fixed {
		b.Failf("index tuples of a dynamic length: %w", errors.ErrUnsupported)
	}
	if length > int64(x.Rank()-batch) {
		b.Failf("the last axis of indices %s does not suit data %s", indices.Type, x.Type)
	}
	for axis := range batch {
		b.RequireEqual(x.Shape[axis], indices.Shape[axis], "indices ", indices.Shape, " and data ", x.Shape, " differ in axis ", axis)
	}
	shape := slices.Concat(indices.Shape[:last], x.Shape[batch+int(length):])
	all := b.iotas(shape, 0, batch)
	for i := range length {
		all = append(all, b.BroadcastFrom(b.takeOne(indices, dim.Const(i), last), shape, 0))
	}
	return append(all, b.iotas(shape, last, len(shape))...)
}

// Triangle zeroes what lies below, or else above, a diagonal of the last two
// axes. The diagonal is an i64 scalar, with 0 the main one and 1 the next above.
func (b Builder) Triangle(x, diagonal *graph.Value, upper bool) *graph.Value {
	if x.Rank() < 2 {
		b.Failf("%s is not a matrix", x.Type)
	}
	index := b.iotas(x.Shape, x.Rank()-2, x.Rank())
	low, high := b.Apply(graph.OpSub, index[1], index[0]), b.Fill(diagonal, x.Shape)
	if upper {
		low, high = high, low
	}
	return b.Apply(graph.OpSelect, b.Apply(graph.OpLe, low, high), x, b.Like(x, 0))
}

// Within returns the integers x as i64, and fails the call with the given rule if one lies outside
// a range. It is a look-up in a table of that range, so the host need not read x back.
func (b Builder) Within(x *graph.Value, least, most dim.Expr, rule string) *graph.Value {
	if !x.DType.IsInteger() {
		b.Failf("%s, and be integers, not %s", rule, x.DType)
	}
	place := b.WithSize(graph.OpSub, b.Convert(x, tensor.I64), least)
	count := most.Sub(least).Plus(1)
	// A negative index would count from the end.
	place = b.Apply(graph.OpSelect, b.WithNumber(graph.OpLt, place, 0), b.WithSize(graph.OpSub, place, count), place)
	allowed := b.WithSize(graph.OpAdd, b.Count(tensor.I64, count), least)
	defer func(loc graph.Loc) { b.Loc = loc }(b.Loc)
	b.Loc.Node += ", where " + rule
	return b.Gather(allowed, place)
}

// WrapNegative adds size to the indices that are negative.
func (b Builder) WrapNegative(indices, size *graph.Value) *graph.Value {
	return b.Apply(graph.OpSelect, b.isNegative(indices), b.Elementwise(graph.OpAdd, indices, size), indices)
}

// TakeOrZero is Take where an index that is out of range gives zeros.
func (b Builder) TakeOrZero(x, indices *graph.Value, axis int) *graph.Value {
	if !indices.DType.IsSigned() {
		b.Failf("indices are %s, not signed integers", indices.DType)
	}
	indices = b.Convert(indices, tensor.I64)
	size := x.Shape[axis]
	inside := b.WithSize(graph.OpMax, b.WithSize(graph.OpMin, indices, size.Plus(-1)), size.Times(-1))
	taken := b.Take(x, inside, axis)
	return b.Apply(graph.OpSelect, b.BroadcastFrom(b.Apply(graph.OpEq, indices, inside), taken.Shape, axis), taken, b.Like(taken, 0))
}
