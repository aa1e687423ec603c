package onnx

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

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
