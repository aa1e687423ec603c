package graph

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
)

// Reshape returns x's elements, in row-major order, in another shape.
func (b *Builder) Reshape(x *Value, shape dim.Shape) *Value {
	if x.Shape.Equal(shape) {
		return x
	}
	if err := checkType(Type{x.DType, shape}); err != nil {
		b.Failf("reshape: %w", err)
	}
	b.requireSizes(shape)
	b.RequireEqual(x.Shape.Count(), shape.Count(), "cannot reshape ", x.Shape, " to ", shape)
	return b.AssumeShape(x, shape)
}

// AssumeShape is Reshape where the element counts are already known to agree.
func (b *Builder) AssumeShape(x *Value, shape dim.Shape) *Value {
	if earlier := x.From(OpReshape); earlier != nil {
		x = earlier.Args[0]
	}
	if x.Shape.Equal(shape) {
		return x
	}
	return b.emit(OpReshape, Attrs{Shape: shape}, x)
}

// Transpose returns the view whose axis i is x's axis order[i].
func (b *Builder) Transpose(x *Value, order []int) *Value {
	if earlier := x.From(OpTranspose); earlier != nil && len(order) == x.Rank() && distinctAxes(order, x.Rank()) == nil {
		x, order = earlier.Args[0], Pick(earlier.Axes, order)
	}
	if slices.Equal(order, AxisRange(0, x.Rank())) {
		return x
	}
	return b.emit(OpTranspose, Attrs{Axes: order}, x)
}

// Broadcast repeats x to fill shape, with x's axis i as axis axes[i].
func (b *Builder) Broadcast(x *Value, shape dim.Shape, axes []int) *Value {
	if x.Shape.Equal(shape) && slices.Equal(axes, AxisRange(0, len(shape))) {
		return x
	}
	v := b.emit(OpBroadcast, Attrs{Shape: shape, Axes: axes}, x)
	b.requireSizes(shape)
	for i, axis := range axes {
		b.RequireBroadcast(x.Shape[i], shape[axis], "cannot broadcast ", x.Shape, " to ", shape)
	}
	return v
}

// Fill repeats a scalar to fill shape.
func (b *Builder) Fill(scalar *Value, shape dim.Shape) *Value { return b.Broadcast(scalar, shape, nil) }

// Slice takes sizes[a] elements along each axis a, from starts[a] in steps of steps[a].
func (b *Builder) Slice(x *Value, starts []dim.Expr, sizes dim.Shape, steps []int) *Value {
	v := b.emit(OpSlice, Attrs{Offsets: starts, Shape: sizes, Steps: steps}, x)
	b.requireSizes(sizes)
	whole := true
	for a, size := range sizes {
		first, last := starts[a], starts[a].Add(size.Plus(-1).Times(int64(steps[a])))
		if steps[a] < 0 {
			first, last = last, first
		}
		message := []any{"cannot take ", size, " elements from index ", starts[a], " along axis ", a, " of ", x.Shape}
		b.requireUnlessEmpty(size, first, message...)
		b.requireUnlessEmpty(size, x.Shape[a].Sub(last).Plus(-1), message...)
		whole = whole && starts[a].Is(0) && steps[a] == 1 && size.Equal(x.Shape[a])
	}
	if whole {
		return x
	}
	return v
}

func (b *Builder) requireUnlessEmpty(size, cond dim.Expr, message ...any) {
	if !cond.NonNegative() {
		b.Require(dim.Max(cond, size.Times(-1)), message...)
	}
}

// SliceAxis takes size neighbouring elements along one axis.
func (b *Builder) SliceAxis(x *Value, axis int, start, size dim.Expr) *Value {
	starts, sizes := make([]dim.Expr, x.Rank()), slices.Clone(x.Shape)
	starts[axis], sizes[axis] = start, size
	return b.Slice(x, starts, sizes, slices.Repeat([]int{1}, x.Rank()))
}

// Window replaces an axis by two: count windows, stride apart, and their taps, dilation apart.
func (b *Builder) Window(x *Value, axis int, count, taps dim.Expr, stride, dilation int) *Value {
	v := b.emit(OpWindow, Attrs{Axes: []int{axis}, Shape: dim.Shape{count, taps}, Steps: []int{stride, dilation}}, x)
	message := []any{"axis ", axis, " of ", x.Shape, " is too short for ", count, " windows of ", taps}
	b.Require(count, message...)
	b.Require(taps, message...)
	last := count.Plus(-1).Times(int64(stride)).Add(taps.Plus(-1).Times(int64(dilation)))
	b.requireUnlessEmpty(dim.Min(count, taps), x.Shape[axis].Sub(last).Plus(-1), message...)
	return v
}

// Pad adds low[a] and high[a] copies of a scalar at the ends of each axis a. No amount may be negative.
func (b *Builder) Pad(x, fill *Value, low, high []dim.Expr) *Value {
	if len(low) != x.Rank() || len(high) != x.Rank() {
		b.Failf("pad: needs padding for each axis of %s", x.Type)
	}
	shape := make(dim.Shape, x.Rank())
	for a, size := range x.Shape {
		b.Require(dim.Min(low[a], high[a]), "negative padding along axis ", a, ": ", low[a], " and ", high[a])
		shape[a] = size.Add(low[a]).Add(high[a])
	}
	if v := b.emit(OpPad, Attrs{Offsets: low, Shape: shape}, x, fill); !shape.Equal(x.Shape) {
		return v
	}
	return x
}

// Concat joins tensors along an axis. Their other sizes are checked at run time if need be.
func (b *Builder) Concat(axis int, parts ...*Value) *Value {
	parts = slices.Clone(parts)
	var first, shortest dim.Shape // of the ways to write each size
	for i, x := range parts {
		if x.Rank() != parts[0].Rank() || axis < 0 || axis >= x.Rank() {
			b.Failf("cannot join %s and %s along axis %d", parts[0].Type, x.Type, axis)
		}
		if i == 0 {
			first, shortest = x.Shape, slices.Clone(x.Shape)
		}
		for a, size := range x.Shape {
			if size.Weight() < shortest[a].Weight() && shortest[a].Name() == "" {
				shortest[a] = size
			}
		}
	}
	for i, x := range parts {
		want := slices.Clone(shortest)
		want[axis] = x.Shape[axis]
		for _, a := range OtherAxes(len(first), []int{axis}) {
			b.RequireEqual(first[a], x.Shape[a], "cannot join ", first, " and ", x.Shape, " along axis ", axis)
		}
		parts[i] = b.AssumeShape(x, want)
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return b.emit(OpConcat, Attrs{Axes: []int{axis}}, parts...)
}
