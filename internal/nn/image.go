package nn

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// LpPool takes the p-norm of each window of [N, C, spatial...].
func (b Builder) LpPool(x *graph.Value, windows []Window, p float64) *graph.Value {
	return b.NormLp(b.slide(x, b.Scalar(x.DType, 0), b.placeWindows(x, windows)), everyOther(3, len(windows)), p)
}

// LocalResponseNorm divides x by (bias + scale*s)^power, where s sums the squares
// of an element and of those before and after it along an axis.
func (b Builder) LocalResponseNorm(x *graph.Value, axis, before, after int, bias, scale, power float64) *graph.Value {
	size, low, high := x.Shape[axis], make([]dim.Expr, x.Rank()), make([]dim.Expr, x.Rank())
	if _, longest := size.Bounds(); longest < dim.MaxSize {
		before, after = min(before, int(longest)), min(after, int(longest))
	}
	low[axis], high[axis] = dim.Const(before), dim.Const(after)
	return b.inFloat(x, func(x *graph.Value) *graph.Value {
		near := b.Window(b.Pad(b.Square(x), b.Scalar(x.DType, 0), low, high), axis, size, dim.Const(before+1+after), 1, 1)
		base := b.WithNumber(graph.OpAdd, b.Scale(b.Sum(near, []int{axis + 1}), scale), bias)
		return b.Apply(graph.OpDiv, x, b.Pow(base, b.Scalar(x.DType, power)))
	})
}

// blockOrder returns the order that takes [N, C, H, block, W, block] to the channels' three axes, H and W.
func (b Builder) blockOrder(x *graph.Value, block int, channelMajor bool) []int {
	if x.Rank() != 4 || block < 1 || block > 1<<15 {
		b.Failf("cannot rearrange %s in blocks of %d", x.Type, block)
	}
	if channelMajor {
		return []int{0, 1, 3, 5, 2, 4}
	}
	return []int{0, 3, 5, 1, 2, 4}
}

// wholeParts divides an axis of x.
func (b Builder) wholeParts(x *graph.Value, axis, parts int) dim.Expr {
	b.RequireEqual(dim.Mod(x.Shape[axis], dim.Const(parts)), dim.Const(0), "axis ", axis, " of ", x.Shape, " is not a multiple of ", parts)
	return dim.Div(x.Shape[axis], dim.Const(parts))
}

// SpaceToDepth moves each square block of [N, C, H, W] into the channels. With
// channelMajor, a block of one channel stays together; otherwise a pixel's channels do.
func (b Builder) SpaceToDepth(x *graph.Value, block int, channelMajor bool) *graph.Value {
	order, side := b.blockOrder(x, block, channelMajor), dim.Const(block)
	height, width := b.wholeParts(x, 2, block), b.wholeParts(x, 3, block)
	blocks := b.Transpose(b.AssumeShape(x, dim.Shape{x.Shape[0], x.Shape[1], height, side, width, side}), order)
	return b.AssumeShape(blocks, dim.Shape{x.Shape[0], blocks.Shape[1:4].Count(), height, width})
}

// DepthToSpace undoes [Builder.SpaceToDepth].
func (b Builder) DepthToSpace(x *graph.Value, block int, channelMajor bool) *graph.Value {
	order, side := b.blockOrder(x, block, channelMajor), dim.Const(block)
	shape := dim.Shape{x.Shape[0], b.wholeParts(x, 1, block*block), x.Shape[2], side, x.Shape[3], side}
	blocks := b.Transpose(b.AssumeShape(x, graph.Pick(shape, order)), graph.Invert(order))
	return b.AssumeShape(blocks, dim.Shape{shape[0], shape[1], shape[2:4].Count(), shape[4:].Count()})
}

// CenterCropPad crops or pads with zeros at both ends of each axis. The far end gets an odd element.
func (b Builder) CenterCropPad(x *graph.Value, shape dim.Shape) *graph.Value {
	low, high, two := make([]dim.Expr, x.Rank()), make([]dim.Expr, x.Rank()), dim.Const(2)
	for axis, old := range slices.Clone(x.Shape) {
		b.Require(shape[axis], "shape ", shape, " has a negative size")
		kept := dim.Min(old, shape[axis])
		x = b.SliceAxis(x, axis, dim.Div(old.Sub(kept), two), kept)
		low[axis] = dim.Div(shape[axis].Sub(kept), two)
		high[axis] = shape[axis].Sub(kept).Sub(low[axis])
	}
	return b.Pad(x, b.Scalar(x.DType, 0), low, high)
}
