package nn

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// CommonShape returns the shape that NumPy's rule broadcasts shapes to. It is
// for [Builder.BroadcastTo] to check that they fit it.
func CommonShape(shapes ...dim.Shape) dim.Shape {
	var common dim.Shape
	for _, shape := range shapes {
		common = slices.Concat(shape[:max(len(shape)-len(common), 0)], common)
		for i, size := range shape {
			axis := len(common) - len(shape) + i
			common[axis] = dim.Broadcast(common[axis], size)
		}
	}
	return common
}

// BroadcastTo repeats x to fill shape, lining up their last axes.
func (b Builder) BroadcastTo(x *graph.Value, shape dim.Shape) *graph.Value {
	return b.BroadcastFrom(x, shape, len(shape)-x.Rank())
}

// BroadcastFrom repeats x to fill shape, with its first axis as the given one.
func (b Builder) BroadcastFrom(x *graph.Value, shape dim.Shape, axis int) *graph.Value {
	if axis < 0 || axis+x.Rank() > len(shape) {
		b.Failf("cannot broadcast %s to %s", x.Shape, shape)
	}
	sizes := slices.Clone(x.Shape)
	for i, size := range sizes {
		// A table cut to the length of a sequence, as positions are, matches the
		// sequence unless that is too long. Saying so keeps min() out of indices.
		full := shape[axis+i]
		if least, limit := size.Bounds(); limit > max(least, 1) && size.Equal(dim.Min(full, dim.Const(limit))) {
			b.Require(dim.Const(limit).Sub(full),
				"size ", full.String(), " is ", full, ", but the model allows at most ", limit)
			sizes[i] = full
		}
	}
	return b.Broadcast(b.AssumeShape(x, sizes), shape, graph.AxisRange(axis, axis+x.Rank()))
}

// Expand broadcasts x and a shape against each other.
func (b Builder) Expand(x *graph.Value, shape dim.Shape) *graph.Value {
	common := CommonShape(x.Shape, shape)
	for i, size := range shape {
		b.RequireBroadcast(size, common[len(common)-len(shape)+i], "cannot expand ", x.Shape, " to ", shape)
	}
	return b.BroadcastTo(x, common)
}

// Align broadcasts values to their common shape.
func (b Builder) Align(values ...*graph.Value) []*graph.Value {
	var shape dim.Shape
	for _, v := range values {
		shape = CommonShape(shape, v.Shape)
		b.CheckType(graph.Type{DType: v.DType, Shape: shape})
	}
	aligned := make([]*graph.Value, len(values))
	for i, v := range values {
		aligned[i] = b.BroadcastTo(v, shape)
	}
	return aligned
}

// Elementwise applies op with NumPy's broadcasting.
func (b Builder) Elementwise(op graph.Op, args ...*graph.Value) *graph.Value {
	return b.Apply(op, b.Align(args...)...)
}

// ApplyFrom applies op to x and an operand that is converted to x's type and
// broadcast with its first axis as the given one. A nil operand leaves x as it is.
func (b Builder) ApplyFrom(op graph.Op, x, operand *graph.Value, axis int) *graph.Value {
	if operand == nil {
		return x
	}
	return b.Apply(op, x, b.BroadcastFrom(b.Convert(operand, x.DType), x.Shape, axis))
}
