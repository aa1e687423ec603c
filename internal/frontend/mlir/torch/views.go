package torch

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

var views = table{
	"view view_copy reshape _unsafe_view": op(2, func(c call) *graph.Value { return c.ReshapeInferring(c.Arg(0), c.sizes(1)) }),
	"view_as reshape_as":                  op(2, func(c call) *graph.Value { return c.Reshape(c.Arg(0), c.Arg(1).Shape) }),
	"view.dtype":                          op(2, viewAsType),
	"flatten.using_ints":                  op(3, flatten),
	"unflatten.int":                       op(3, unflatten),
	"unsqueeze unsqueeze_copy":            op(2, func(c call) *graph.Value { return c.Unsqueeze(c.Arg(0), []int{c.axis(1, c.Arg(0).Rank()+1)}) }),
	"squeeze squeeze_copy":                op(1, squeeze),
	"squeeze.dim squeeze.dims squeeze_copy.dim prims.squeeze": op(2, squeeze),

	"permute permute_copy":                      op(2, func(c call) *graph.Value { return c.Transpose(c.Arg(0), c.axes(1, c.Arg(0).Rank())) }),
	"transpose.int transpose_copy.int swapaxes": op(3, transpose),
	"t t_copy numpy_T":                          op(1, func(c call) *graph.Value { return c.reversedAxes(c.Arg(0)) }),
	"mT":                                        op(1, func(c call) *graph.Value { return c.swap(c.ranked(0, 2), c.Arg(0).Rank()-2, c.Arg(0).Rank()-1) }),
	"movedim.int movedim.intlist":               op(3, moveAxes),
	"flip":                                      op(2, flip),
	"roll":                                      op(3, roll),
	"diagonal diagonal_copy":                    op(4, func(c call) *graph.Value { return c.Gather(c.Arg(0), diagonalIndices(c, 1)...) }),
	"diagonal_scatter": op(5, func(c call) *graph.Value {
		return c.ScatterAt(c.Arg(0), c.own(1), diagonalIndices(c, 2), nn.MergeReplace)
	}),
	"unfold unfold_copy":         op(4, unfold),
	"as_strided as_strided_copy": op(4, asStrided),

	"expand expand_copy":         op(3, expand),
	"broadcast_to":               op(2, expand),
	"expand_as":                  op(2, func(c call) *graph.Value { return c.BroadcastTo(c.Arg(0), c.Arg(1).Shape) }),
	"broadcast_tensors":          op(1, func(c call) list { return listOf(c.Align(c.tensors(0)...)) }),
	"meshgrid":                   op(1, meshgrid),
	"meshgrid.indexing":          op(2, meshgrid),
	"repeat tile":                op(2, repeat),
	"repeat_interleave.self_int": op(4, repeatInterleave),

	"pixel_shuffle":   shuffling(nn.Builder.DepthToSpace),
	"pixel_unshuffle": shuffling(nn.Builder.SpaceToDepth),
	"channel_shuffle": op(2, shuffleChannels),
	"tril":            op(2, func(c call) *graph.Value { return c.Triangle(c.Arg(0), c.scalar(1), false) }),
	"triu":            op(2, func(c call) *graph.Value { return c.Triangle(c.Arg(0), c.scalar(1), true) }),
}

func viewAsType(c call) *graph.Value {
	if c.declared(0).Bits() != c.Arg(0).DType.Bits() {
		c.Unsupportedf("a view as a type of another width")
	}
	return c.Bitcast(c.Arg(0), c.declared(0))
}

// withSizes returns a shape in which the axes from first up to end are replaced.
func withSizes(shape dim.Shape, first, end int, sizes ...dim.Expr) dim.Shape {
	return slices.Concat(shape[:first], sizes, shape[end:])
}

func flatten(c call) *graph.Value {
	x, first := c.along(1)
	end := c.axis(2, x.Rank()) + 1
	if end <= first {
		c.bad(2, "no earlier than the first axis")
	}
	return c.AssumeShape(x, withSizes(x.Shape, first, end, x.Shape[first:end].Count()))
}

func unflatten(c call) *graph.Value {
	x, axis := c.along(1)
	return c.ReshapeInferring(x, withSizes(x.Shape, axis, axis+1, c.sizes(2)...))
}

// squeeze leaves the axes that are not declared to have size 1, as the exporter has assumed.
func squeeze(c call) *graph.Value {
	x, declared := c.Arg(0), c.Op.OperandTypes[0].Shape
	if x.Rank() == 0 || len(declared) != x.Rank() {
		return x
	}
	axes := graph.AxisRange(0, x.Rank())
	if c.given(1) {
		axes = c.axes(1, x.Rank())
	}
	if x.Rank()-len(axes) != len(c.Result().Shape) {
		axes = slices.DeleteFunc(axes, func(axis int) bool { return declared[axis] != 1 })
	}
	return c.Squeeze(x, axes)
}

func (c call) swap(x *graph.Value, i, j int) *graph.Value {
	order := graph.AxisRange(0, x.Rank())
	order[i], order[j] = j, i
	return c.Transpose(x, order)
}

func transpose(c call) *graph.Value {
	x, axis := c.along(1)
	return c.swap(x, axis, c.axis(2, x.Rank()))
}

func (c call) reversedAxes(x *graph.Value) *graph.Value {
	order := graph.AxisRange(0, x.Rank())
	slices.Reverse(order)
	return c.Transpose(x, order)
}

func moveAxes(c call) *graph.Value {
	x := c.atLeastVector(c.Arg(0))
	from, to := c.axes(1, x.Rank()), c.axes(2, x.Rank())
	if len(from) != len(to) {
		c.bad(2, "as long as the list before it")
	}
	from, to = append(from, graph.OtherAxes(x.Rank(), from)...), append(to, graph.OtherAxes(x.Rank(), to)...)
	return c.Transpose(x, graph.Pick(from, graph.Invert(to)))
}

func flip(c call) *graph.Value {
	x := c.atLeastVector(c.Arg(0))
	for _, axis := range c.axes(1, x.Rank()) {
		x = c.Reverse(x, axis)
	}
	return x
}

func roll(c call) *graph.Value {
	x, shifts := c.Arg(0), c.sizes(1)
	axes := each(c, 2, func(c call, i int) int { return c.axis(i, x.Rank()) })
	y := x
	if len(axes) == 0 {
		y, axes = c.Flat(x), []int{0}
	}
	if len(shifts) != len(axes) {
		c.bad(1, "a shift for each axis")
	}
	for i, axis := range axes {
		size := y.Shape[axis]
		moved := dim.Mod(shifts[i], dim.Max(size, dim.Const(1)))
		kept := size.Sub(moved)
		y = c.Concat(axis, c.SliceAxis(y, axis, kept, moved), c.SliceAxis(y, axis, dim.Const(0), kept))
	}
	return c.AssumeShape(y, x.Shape)
}

func (c call) iota(shape dim.Shape, axis int) *graph.Value {
	return c.Iota(graph.Type{DType: tensor.I64, Shape: shape}, axis)
}

// diagonalIndices reads an offset and two axes, from the given operand on.
func diagonalIndices(c call, first int) []*graph.Value {
	x, offset := c.Arg(0), c.integer(first)
	axes, starts := []int{c.axis(first+1, x.Rank()), c.axis(first+2, x.Rank())}, dim.Fixed(max(-offset, 0), max(offset, 0))
	if axes[0] == axes[1] {
		c.bad(first+2, "another axis")
	}
	others := graph.OtherAxes(x.Rank(), axes)
	length := dim.Min(x.Shape[axes[0]].Sub(starts[0]), x.Shape[axes[1]].Sub(starts[1]))
	shape := append(graph.Pick(x.Shape, others), dim.Max(length, dim.Const(0)))
	indices := make([]*graph.Value, x.Rank())
	for i, axis := range others {
		indices[axis] = c.iota(shape, i)
	}
	for i, axis := range axes {
		indices[axis] = c.WithSize(graph.OpAdd, c.iota(shape, len(others)), starts[i])
	}
	return indices
}

func (c call) positive(i int) int {
	if c.integer(i) < 1 {
		c.bad(i, "positive")
	}
	return c.integer(i)
}

func unfold(c call) *graph.Value {
	x, axis := c.along(1)
	frames := c.Frames(x, axis, c.size(2), dim.Const(c.positive(3)))
	return c.Transpose(frames, append(graph.OtherAxes(frames.Rank(), []int{axis + 1}), axis+1))
}

// asStrided counts in the memory of its operand, whose order is known only if that is no view.
func asStrided(c call) *graph.Value {
	x, shape, strides := c.Arg(0), c.shape(1), c.sizes(2)
	if x.BeforeReshape().Node != nil {
		c.Unsupportedf("strides into a tensor whose order in memory is not known")
	}
	if len(strides) != len(shape) {
		c.bad(2, "a stride for each size")
	}
	position := c.Fill(c.Size(tensor.I64, c.sizeOr(3, dim.Const(0))), shape)
	for axis, stride := range strides {
		position = add(c, position, c.WithSize(graph.OpMul, c.iota(shape, axis), stride))
	}
	return c.Gather(c.Flat(x), position)
}

func expand(c call) *graph.Value {
	shape := c.sizes(1)
	x := c.withRank(c.Arg(0), len(shape))
	for axis, size := range shape {
		if size.Is(-1) {
			shape[axis] = x.Shape[axis]
		}
	}
	return c.BroadcastTo(x, shape)
}

func meshgrid(c call) list {
	vectors := c.tensors(0)
	axes, shape := graph.AxisRange(0, len(vectors)), make(dim.Shape, len(vectors))
	if c.given(1) && choice(c, 1, map[string]bool{"ij": false, "xy": true}) && len(axes) > 1 {
		axes[0], axes[1] = 1, 0
	}
	for i, v := range vectors {
		shape[axes[i]] = v.Shape.Count()
	}
	for i, v := range vectors {
		vectors[i] = c.BroadcastFrom(c.Flat(v), shape, axes[i])
	}
	return listOf(vectors)
}

func repeat(c call) *graph.Value {
	counts := c.shape(1)
	x := c.withRank(c.Arg(0), len(counts))
	return c.Tile(x, slices.Concat(slices.Repeat(dim.Fixed(1), x.Rank()-len(counts)), counts))
}

// alongOrFlat is along, where None stands for all the elements in a row.
func (c call) alongOrFlat(i int) (*graph.Value, int) {
	if !c.given(i) {
		return c.Flat(c.Arg(0)), 0
	}
	return c.along(i)
}

func repeatInterleave(c call) *graph.Value {
	x, axis := c.alongOrFlat(2)
	copies := c.BroadcastTo(c.Unsqueeze(x, []int{axis + 1}), withSizes(x.Shape, axis+1, axis+1, c.size(1)))
	return c.AssumeShape(copies, withSizes(x.Shape, axis, axis+1, x.Shape[axis].Mul(c.size(1))))
}

func shuffling(f func(b nn.Builder, x *graph.Value, block int, channelMajor bool) *graph.Value) lower.Rule {
	return op(2, func(c call) *graph.Value {
		x := c.ranked(0, 3)
		batch := x.Shape[:x.Rank()-3]
		y := f(c.Builder, c.AssumeShape(x, withSizes(x.Shape, 0, len(batch), batch.Count())), c.positive(1), true)
		return c.AssumeShape(y, withSizes(y.Shape, 0, 1, batch...))
	})
}

func shuffleChannels(c call) *graph.Value {
	x := c.ranked(0, 2)
	return c.AssumeShape(c.swap(c.ReshapeInferring(x, withSizes(x.Shape, 1, 2, dim.Fixed(c.positive(1), -1)...)), 1, 2), x.Shape)
}
