package onnx

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// vector returns an input that is a list of integers, as i64.
func (n *node) vector(i int) *graph.Value {
	v := n.listInput(i)
	return n.Convert(n.Reshape(v, dim.Shape{v.Shape.Count()}), tensor.I64)
}

func (n *node) listInput(i int) *graph.Value {
	v := n.in(i)
	if !v.DType.IsInteger() || v.Rank() > 1 {
		n.Failf("input %d of %s is %s, not a list of integers", i+1, n.proto.opType, v.Type)
	}
	if _, ok := v.Ints(); !ok && v.From(graph.OpConstant) != nil {
		n.check(unsupported("a list of sizes as long as %s", v.Shape.Count()))
	}
	return v
}

// sizes returns an input that decides a shape. What depends on data is read back at run time.
func (n *node) sizes(i int) []dim.Expr { return slices.Clone(n.folder.Ints(n.listInput(i))) }

// counts is sizes for a list in which nothing may be negative.
func (n *node) counts(i int) []dim.Expr { return slices.Clone(n.folder.Sizes(n.listInput(i))) }

// isKnown reports whether a list follows from constants and sizes.
func (n *node) isKnown(i int) bool {
	_, known := n.folder.Known(n.in(i))
	return known
}

// fixLength gives a list of dynamic length the one length that it may have.
func (n *node) fixLength(i, length int) {
	if v := n.optional(i); v != nil && v.Rank() == 1 {
		if _, fixed := v.Shape.Ints(); !fixed {
			n.inputs[i] = n.Shaped(v, "the list", dim.Fixed(length)...)
		}
	}
}

// list returns a list that was an attribute until the given opset and has been
// input i since, or nil if it is left out.
func (n *node) list(name string, i int, since int64) []dim.Expr {
	if n.opset >= since {
		if n.optional(i) == nil {
			return nil
		}
		return n.sizes(i)
	}
	if n.optional(i) != nil {
		n.Failf("%s takes %q as an attribute before opset %d", n.proto.opType, name, since)
	}
	if ints := n.ints(name, nil); ints != nil {
		return dim.Fixed(ints...)
	}
	return nil
}

func (n *node) requiredList(name string, i int, since int64) []dim.Expr {
	list := n.list(name, i, since)
	if list == nil {
		n.Failf("%s lacks %q", n.proto.opType, name)
	}
	return list
}

// numbers returns a list, such as of axes, that must not depend on dynamic sizes.
func (n *node) numbers(list []dim.Expr) []int {
	numbers, ok := dim.Shape(list).Ints()
	if !ok {
		n.check(unsupported("axes or steps that depend on a dynamic size"))
	}
	return numbers
}

// axis resolves an axis that may count from the end.
func (n *node) axis(axis, rank int) int {
	if axis < -rank || axis >= rank {
		n.Failf("axis %d is out of range for rank %d", axis, rank)
	}
	return (axis + rank) % rank
}

func (n *node) axes(list []dim.Expr, rank int) []int {
	if rank > graph.MaxRank {
		n.Failf("%d axes are more than the limit of %d", rank, graph.MaxRank)
	}
	axes := n.numbers(list)
	for i, axis := range axes {
		if axes[i] = n.axis(axis, rank); slices.Contains(axes[:i], axes[i]) {
			n.Failf("axis %d is given twice", axis)
		}
	}
	return axes
}

// vectorOf returns a vector that must have count elements.
func vectorOf(n *node, v *graph.Value, name string, count int) *graph.Value {
	n.RequireEqual(v.Shape.Count(), dim.Const(count), name, " must have ", count, " elements, not ", v.Shape.Count())
	return n.AssumeShape(v, dim.Fixed(count))
}

// sizeList returns an input that holds a known number of sizes.
func sizeList(n *node, i int, name string, count int) []dim.Expr {
	n.inputs[i] = vectorOf(n, n.in(i), name, count)
	return n.sizes(i)
}

// oneSize returns an input that is one integer.
func oneSize(n *node, i int, name string) dim.Expr { return sizeList(n, i, name, 1)[0] }

// axisList is a list of axes that is either fixed or comes at run time.
type axisList struct {
	fixed  []int
	moving *graph.Value // i64, counted from the start; nil if the list is fixed
}

// axesOf resolves a list that was read from input i, or from an attribute.
func (n *node) axesOf(list []dim.Expr, i, rank int) axisList {
	if _, fixed := dim.Shape(list).Ints(); fixed {
		return axisList{fixed: n.axes(list, rank)}
	}
	if len(list) > rank || rank > graph.MaxRank {
		n.Failf("%d axes do not suit a rank of %d", len(list), rank)
	}
	for j, axis := range list {
		n.Require(dim.Min(axis.Plus(int64(rank)), dim.Const(rank-1).Sub(axis)), "axis ", axis, " is out of range for rank ", rank)
		for _, earlier := range list[:j] {
			n.Require(dim.Mod(axis.Sub(earlier), dim.Const(rank)).Plus(-1), "axis ", axis, " is given twice")
		}
	}
	return axisList{moving: n.FloorMod(n.vector(i), n.Integer(tensor.I64, int64(rank)))}
}

// alongAxis applies f along the axis of x that input i names, which must be among the first
// count. The result of f may differ from x in that axis, and in the axes from count on. If the
// axis comes at run time, f sees those first axes as [before, axis, after].
func (n *node) alongAxis(x *graph.Value, i, count int, f func(x *graph.Value, axis int) *graph.Value) *graph.Value {
	list := n.sizes(i)
	if len(list) != 1 {
		n.Failf("input %d of %s is %s, not one axis", i+1, n.proto.opType, n.in(i).Type)
	}
	axes := n.axesOf(list, i, x.Rank())
	n.Require(dim.Const(count-1).Sub(dim.Mod(list[0], dim.Const(x.Rank()))), "axis ", list[0], " of ", x.Shape, " cannot be used here")
	if axes.moving == nil {
		return f(x, axes.fixed[0])
	}
	sizes, each := n.Sizes(x.Shape[:count]), n.Count(tensor.I64, dim.Const(count))
	chosen := n.Elementwise(graph.OpEq, each, axes.moving)
	product := func(where *graph.Value) dim.Expr {
		return n.Measure(n.Fold(graph.OpMul, n.Apply(graph.OpSelect, where, sizes, n.Like(sizes, 1)), []int{0}))[0]
	}
	view := dim.Shape{product(n.Elementwise(graph.OpLt, each, axes.moving)), product(chosen), product(n.Elementwise(graph.OpLt, axes.moving, each))}
	y := f(n.AssumeShape(x, slices.Concat(view, x.Shape[count:])), 1)
	shape := x.Shape[:count]
	if !y.Shape[1].Equal(view[1]) {
		shape = n.Measure(n.Elementwise(graph.OpSelect, chosen, n.Size(tensor.I64, y.Shape[1]), sizes))
	}
	return n.AssumeShape(y, slices.Concat(shape, y.Shape[len(view):]))
}

// spread returns a vector with an element for each axis: that of values which goes with the axis, or else otherwise.
func (n *node) spread(axes axisList, rank int, values *graph.Value, otherwise int64) *graph.Value {
	filler := n.Integer(tensor.I64, otherwise)
	if axes.moving != nil {
		return n.Place(values, axes.moving, rank, filler)
	}
	parts := slices.Repeat([]*graph.Value{n.Unsqueeze(filler, []int{0})}, rank)
	for i, axis := range axes.fixed {
		parts[axis] = n.SliceAxis(values, 0, dim.Const(i), dim.Const(1))
	}
	return n.Concat(0, parts...)
}
