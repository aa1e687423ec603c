package tflite

import (
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

func (n *node) resize(x *graph.Value, r nn.Resampling) *graph.Value {
	sizes := n.counted(n.sizes(1), 2)
	return n.ChannelsLast(n.Resize(n.image(x), []nn.Scaling{{Axis: 2, Size: sizes[0]}, {Axis: 3, Size: sizes[1]}}, r))
}

func resizeBilinear(n *node) *graph.Value {
	r, x := nn.Resampling{Interpolation: nn.Linear}, n.in(0)
	if corners, halves := n.options.flag(2), n.options.flag(3); corners {
		r.Alignment = nn.AlignCorners
	} else if halves {
		r.Alignment = nn.AlignEdges
	}
	switch {
	case x.DType.IsFloat():
		return n.resize(x, r)
	case x.DType.IsSigned():
		return resizeInFixedPoint(n, r.Alignment)
	}
	return n.asOutput(n.roundAway(n.resize(n.Convert(x, tensor.F32), r)))
}

// resizeInFixedPoint is a bilinear resize whose positions have 10 bits after the point.
func resizeInFixedPoint(n *node, alignment nn.Alignment) *graph.Value {
	const bits, one = 10, 1 << 10
	x := n.Convert(n.ranked(n.in(0), 4), tensor.I32)
	if n.in(0).DType != tensor.I8 {
		x = n.Convert(x, tensor.I64)
	}
	for i, size := range n.counted(n.sizes(1), 2) {
		axis, from := 1+i, x.Shape[1+i]
		before, after := lengths(from, size, alignment == nn.AlignCorners)
		step := n.Size(tensor.I32, dim.Div(before.Times(one).Add(dim.Div(after, dim.Const(2))), dim.Max(after, dim.Const(1))))
		positions := n.Elementwise(graph.OpMul, n.Count(tensor.I32, size), step)
		if alignment == nn.AlignEdges {
			positions = n.Relu(n.Elementwise(graph.OpAdd, positions, n.plus(n.WithNumber(graph.OpShr, step, 1), -one/2)))
		}
		at := func(offset int64) *graph.Value {
			return n.Take(x, n.WithSize(graph.OpMin, n.plus(n.WithNumber(graph.OpShr, positions, bits), offset), from.Plus(-1)), axis)
		}
		rise := n.ApplyFrom(graph.OpMul, n.Apply(graph.OpSub, at(1), at(0)), n.WithNumber(graph.OpAnd, positions, one-1), axis)
		x = n.Apply(graph.OpAdd, n.WithNumber(graph.OpShl, at(0), bits), rise)
	}
	return n.asOutput(n.halve(x, 2*bits))
}

// lengths returns those of an axis before and after resizing. With corners, they are between its end elements.
func lengths(from, size dim.Expr, corners bool) (before, after dim.Expr) {
	if corners {
		shorter := dim.Less(dim.Const(1), size)
		return from.Sub(shorter), size.Sub(shorter)
	}
	return from, size
}

// resizeNearest finds its positions in f32, whose rounding decides some of them.
func resizeNearest(n *node) *graph.Value {
	x, corners, halves := n.ranked(n.in(0), 4), n.options.flag(0), n.options.flag(1)
	for i, size := range n.counted(n.sizes(1), 2) {
		axis, from := 1+i, x.Shape[1+i]
		if factor, ok := dim.Div(size, dim.Max(from, dim.Const(1))).Const(); ok && !corners && factor&(factor-1) == 0 && from.Times(factor).Equal(size) {
			x = n.Resize(x, []nn.Scaling{{Axis: axis, Size: size}}, nn.Resampling{Snap: nn.SnapDown}) // which needs no gather
			continue
		}
		before, after := lengths(from, size, corners)
		positions := n.Count(tensor.F32, size)
		if halves {
			positions = n.WithNumber(graph.OpAdd, positions, 0.5)
		}
		positions = n.Elementwise(graph.OpMul, positions, n.WithSize(graph.OpDiv, n.Size(tensor.F32, before), after))
		if corners {
			positions = n.roundAway(positions)
		}
		x = n.Take(x, n.WithSize(graph.OpMin, n.Convert(positions, tensor.I32), from.Plus(-1)), axis)
	}
	return x
}
