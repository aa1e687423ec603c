package nn

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Sizes returns a list of sizes as a vector of i64.
func (b Builder) Sizes(sizes []dim.Expr) *graph.Value {
	if len(sizes) == 0 {
		return b.Count(tensor.I64, dim.Const(0))
	}
	parts := make([]*graph.Value, len(sizes))
	for i, size := range sizes {
		parts[i] = b.Unsqueeze(b.Size(tensor.I64, size), []int{0})
	}
	return b.Concat(0, parts...)
}

// Squeeze removes axes of size 1.
func (b Builder) Squeeze(x *graph.Value, axes []int) *graph.Value {
	for _, axis := range axes {
		b.RequireEqual(x.Shape[axis], dim.Const(1), "cannot remove axis ", axis, " of ", x.Shape)
	}
	return b.AssumeShape(x, graph.Pick(x.Shape, graph.OtherAxes(x.Rank(), axes)))
}

// Unsqueeze adds axes of size 1, which are numbered as in the result.
func (b Builder) Unsqueeze(x *graph.Value, axes []int) *graph.Value {
	shape := slices.Clone(x.Shape)
	for _, axis := range slices.Sorted(slices.Values(axes)) {
		shape = slices.Insert(shape, axis, dim.Const(1))
	}
	return b.AssumeShape(x, shape)
}

// ReshapeInferring is Reshape where one size may be -1, for whatever is left.
func (b Builder) ReshapeInferring(x *graph.Value, shape dim.Shape) *graph.Value {
	axis := slices.IndexFunc(shape, func(size dim.Expr) bool { return size.Is(-1) })
	if axis < 0 {
		return b.Reshape(x, shape)
	}
	others := slices.Concat(shape[:axis], shape[axis+1:])
	b.CheckType(graph.Type{DType: x.DType, Shape: others})
	if others.Count().Is(0) {
		b.Failf("cannot reshape %s to %s: any size would do for -1", x.Shape, shape)
	}
	return b.Reshape(x, slices.Insert(others, axis, dim.Div(x.Shape.Count(), others.Count())))
}

// Tile repeats the whole of x along each axis.
func (b Builder) Tile(x *graph.Value, repeats []dim.Expr) *graph.Value {
	if len(repeats) != x.Rank() {
		b.Failf("%d repeats for %s", len(repeats), x.Type)
	}
	for axis, count := range repeats {
		if count.Is(1) {
			continue
		}
		copies := slices.Insert(slices.Clone(x.Shape), axis, count)
		repeated := b.Broadcast(x, copies, graph.OtherAxes(len(copies), []int{axis}))
		x = b.AssumeShape(repeated, slices.Replace(slices.Clone(copies), axis, axis+2, count.Mul(x.Shape[axis])))
	}
	return x
}

// FromEnd adds size to an index that is negative. The huge numbers that models
// write for "to the end" give size, or -1.
func FromEnd(index, size dim.Expr) dim.Expr {
	switch lo, hi := index.Bounds(); {
	case lo >= graph.MaxElements:
		return size
	case hi < -graph.MaxElements:
		return dim.Const(-1)
	}
	return index.Add(dim.Less(index, dim.Const(0)).Mul(size))
}

// Span is a start, an end that is left out, and a step that is not 0.
type Span struct {
	Start, End dim.Expr
	Step       int
}

// Length returns how many numbers the span holds.
func (s Span) Length() dim.Expr {
	if s.Step < 0 {
		return Span{s.End, s.Start, -s.Step}.Length()
	}
	return dim.CeilDiv(dim.Max(s.End.Sub(s.Start), dim.Const(0)), dim.Const(s.Step))
}

// clamp returns the first index and the length of the span's part within an axis.
func (s Span) clamp(size dim.Expr) (start, length dim.Expr) {
	zero := dim.Const(0)
	start, end := FromEnd(s.Start, size), FromEnd(s.End, size)
	if s.Step < 0 {
		start = dim.Min(dim.Max(start, zero), size.Plus(-1))
		return start, Span{start, dim.Max(end, dim.Const(-1)), s.Step}.Length()
	}
	// Written so that with constant bounds the size occurs once, or slices of
	// slices would give ever larger expressions.
	end = dim.Min(end, size)
	return dim.Max(start, zero), Span{zero, dim.Min(end.Sub(start), end), s.Step}.Length()
}

// SliceClamped takes a span along each of the given axes. Negative bounds count
// from the end, and all are then clamped to the axis.
func (b Builder) SliceClamped(x *graph.Value, axes []int, spans []Span) *graph.Value {
	starts, sizes, steps := make([]dim.Expr, x.Rank()), slices.Clone(x.Shape), slices.Repeat([]int{1}, x.Rank())
	for i, axis := range axes {
		s, size := spans[i], x.Shape[axis]
		if s.Step == 0 {
			b.Failf("the step along axis %d is 0", axis)
		}
		_, longest := size.Bounds()
		limit := min(max(longest, 1), graph.MaxElements)
		s.Step = int(min(max(int64(s.Step), -limit), limit))
		start, length := Span{b.Abridge(s.Start), b.Abridge(s.End), s.Step}.clamp(size)
		starts[axis], sizes[axis], steps[axis] = start, b.Abridge(length), s.Step
	}
	return b.Slice(x, starts, sizes, steps)
}

// Shaped returns x, which must have the given sizes, with those sizes as its shape. Nil stays nil.
func (b Builder) Shaped(x *graph.Value, name string, sizes ...dim.Expr) *graph.Value {
	if x == nil {
		return nil
	}
	if x.Rank() != len(sizes) {
		b.Failf("%s must have shape %s, not %s", name, dim.Shape(sizes), x.Shape)
	}
	for axis, size := range sizes {
		b.RequireEqual(x.Shape[axis], size, name, " must have shape ", dim.Shape(sizes), ", not ", x.Shape)
	}
	return b.AssumeShape(x, sizes)
}

// Flat returns the elements of x as a vector.
func (b Builder) Flat(x *graph.Value) *graph.Value {
	return b.AssumeShape(x, dim.Shape{x.Shape.Count()})
}

// EqualParts cuts an axis of x, whose size count must divide.
func (b Builder) EqualParts(x *graph.Value, axis, count int) []*graph.Value {
	size := dim.Div(x.Shape[axis], dim.Const(count))
	b.RequireEqual(size.Times(int64(count)), x.Shape[axis], "cannot cut axis ", axis, " of ", x.Shape, " into ", count, " equal parts")
	return b.Parts(x, axis, slices.Repeat([]dim.Expr{size}, count)...)
}

// Parts cuts pieces of the given sizes from the start of an axis.
func (b Builder) Parts(x *graph.Value, axis int, sizes ...dim.Expr) []*graph.Value {
	parts, start := make([]*graph.Value, len(sizes)), dim.Const(0)
	for i, size := range sizes {
		parts[i], start = b.SliceAxis(x, axis, start, size), start.Add(size)
	}
	return parts
}

func (b Builder) splitAxis(x *graph.Value, axis, parts int) *graph.Value {
	split := dim.Shape{dim.Const(parts), dim.Div(x.Shape[axis], dim.Const(parts))}
	return b.AssumeShape(x, slices.Concat(x.Shape[:axis], split, x.Shape[axis+1:]))
}

// repeatAlong adds an axis along which x repeats.
func (b Builder) repeatAlong(x *graph.Value, axis, count int) *graph.Value {
	shape := slices.Insert(slices.Clone(x.Shape), axis, dim.Const(count))
	return b.Broadcast(x, shape, graph.OtherAxes(len(shape), []int{axis}))
}

// ChannelsLast moves axis 1 to the end.
func (b Builder) ChannelsLast(x *graph.Value) *graph.Value {
	return b.Transpose(x, append(graph.OtherAxes(x.Rank(), []int{1}), 1))
}

// ChannelsFirst undoes ChannelsLast.
func (b Builder) ChannelsFirst(x *graph.Value) *graph.Value {
	return b.Transpose(x, graph.Invert(append(graph.OtherAxes(x.Rank(), []int{1}), 1)))
}
