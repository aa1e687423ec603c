package nn

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// PadOrCrop is Pad where a negative amount removes elements, padding included.
func (b Builder) PadOrCrop(x, fill *graph.Value, low, high []dim.Expr) *graph.Value {
	y := b.Pad(x, fill, positiveParts(low), positiveParts(high))
	for axis, size := range x.Shape {
		// As a plain sum, a size that is padded to match another comes out as that one.
		y = b.SliceAxis(y, axis, dim.Max(low[axis].Times(-1), dim.Const(0)), size.Add(low[axis]).Add(high[axis]))
	}
	return y
}

func positiveParts(amounts []dim.Expr) []dim.Expr {
	parts := make([]dim.Expr, len(amounts))
	for i, amount := range amounts {
		parts[i] = dim.Max(amount, dim.Const(0))
	}
	return parts
}

// crop carries out the negative amounts of a padding.
func (b Builder) crop(x *graph.Value, low, high []dim.Expr) *graph.Value {
	for axis, size := range x.Shape {
		before, after := dim.Min(low[axis], dim.Const(0)), dim.Min(high[axis], dim.Const(0))
		x = b.SliceAxis(x, axis, before.Times(-1), size.Add(before).Add(after))
	}
	return x
}

// Dilate spreads the elements along an axis step apart, with a scalar between them.
func (b Builder) Dilate(x, fill *graph.Value, axis, step int) *graph.Value {
	if step < 1 || step >= dim.MaxSize {
		b.Failf("out of range: dilation %d", step)
	}
	return b.spreadOut(x, fill, axis, dim.Const(step-1))
}

func (b Builder) spreadOut(x, fill *graph.Value, axis int, gap dim.Expr) *graph.Value {
	if gap.Is(0) {
		return x
	}
	low, high := make([]dim.Expr, x.Rank()+1), make([]dim.Expr, x.Rank()+1)
	high[axis+1] = gap
	shape := slices.Clone(x.Shape)
	shape[axis] = shape[axis].Mul(gap.Plus(1))
	x = b.AssumeShape(b.Pad(b.Unsqueeze(x, []int{axis + 1}), fill, low, high), shape)
	return b.SliceAxis(x, axis, dim.Const(0), dim.Max(shape[axis].Sub(gap), dim.Const(0)))
}

// Reverse returns x with the elements along an axis in the opposite order.
func (b Builder) Reverse(x *graph.Value, axis int) *graph.Value {
	return b.strip(x, axis, x.Shape[axis].Plus(-1), x.Shape[axis], -1)
}

// Border says what lies beyond the ends of an axis.
type Border uint8

// The borders, with what each puts before a b c.
const (
	Edge    Border = iota // a a
	Reflect               // c b
	Wrap                  // b c
)

// Extend pads each axis a of x with low[a] and high[a] of its own elements.
// Negative amounts remove elements first.
func (b Builder) Extend(x *graph.Value, low, high []dim.Expr, border Border) *graph.Value {
	x, low, high = b.crop(x, low, high), positiveParts(low), positiveParts(high)
	for axis := range x.Rank() {
		parts := []*graph.Value{x}
		if !low[axis].Is(0) {
			parts = slices.Insert(parts, 0, b.beyond(x, axis, low[axis], border, false))
		}
		if !high[axis].Is(0) {
			parts = append(parts, b.beyond(x, axis, high[axis], border, true))
		}
		if len(parts) > 1 {
			x = b.Concat(axis, parts...)
		}
	}
	return x
}

// slices reports whether one view of an axis is sure to give that much padding.
func (border Border) slices(size, amount dim.Expr) bool {
	switch border {
	case Edge:
		return dim.Const(1).AtMost(size) || dim.Const(1).AtMost(amount)
	case Reflect:
		return amount.Plus(1).AtMost(size)
	}
	return amount.AtMost(size)
}

// beyond returns count elements of the border before an axis, or after it. They are
// a view if they can be. That is much faster than a gather, which reads element by element.
func (b Builder) beyond(x *graph.Value, axis int, count dim.Expr, border Border, after bool) *graph.Value {
	size := x.Shape[axis]
	from, edge, wrapped := count.Times(-1), dim.Const(0), size.Sub(count)
	if after {
		from, edge, wrapped = size, size.Plus(-1), dim.Const(0)
	}
	switch {
	case !border.slices(size, count):
		return b.Take(x, b.borderIndex(size, from, count, border), axis)
	case border == Reflect:
		return b.strip(x, axis, edge.Times(2).Sub(from), count, -1)
	case border == Wrap:
		return b.strip(x, axis, wrapped, count, 1)
	}
	return b.strip(x, axis, edge, count, 0)
}

// strip takes count elements along an axis. A step of 0 repeats the first.
func (b Builder) strip(x *graph.Value, axis int, start, count dim.Expr, step int) *graph.Value {
	starts, shape, steps := make([]dim.Expr, x.Rank()), slices.Clone(x.Shape), slices.Repeat([]int{1}, x.Rank())
	starts[axis], shape[axis], steps[axis] = start, count, step
	if step == 0 {
		return b.Broadcast(b.SliceAxis(x, axis, start, dim.Const(1)), shape, graph.AxisRange(0, x.Rank()))
	}
	return b.Slice(x, starts, shape, steps)
}

// borderIndex says where some elements beyond the ends of an axis come from.
func (b Builder) borderIndex(size, first, count dim.Expr, border Border) *graph.Value {
	index := b.WithSize(graph.OpAdd, b.Count(tensor.I64, count), first)
	switch border {
	case Edge:
		return b.WithSize(graph.OpMin, b.Relu(index), size.Plus(-1))
	case Wrap:
		return b.FloorMod(index, b.Size(tensor.I64, size))
	}
	period := b.Size(tensor.I64, dim.Max(size.Plus(-1).Times(2), dim.Const(1)))
	index = b.FloorMod(index, period)
	return b.Apply(graph.OpMin, index, b.Elementwise(graph.OpSub, period, index))
}

// ZeroExtend adds zeros until an axis has a size, which is not less than it has.
func (b Builder) ZeroExtend(x *graph.Value, axis int, size dim.Expr) *graph.Value {
	low, high := make([]dim.Expr, x.Rank()), make([]dim.Expr, x.Rank())
	high[axis] = size.Sub(x.Shape[axis])
	return b.Pad(x, b.Scalar(x.DType, 0), low, high)
}
