package onnx

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

var reshapeOperators = table{
	"Flatten":   {1, flatten},
	"Reshape":   {2, reshape},
	"Squeeze":   {2, squeeze},
	"Unsqueeze": {2, unsqueeze},
}

func reshape(n *node) *graph.Value {
	x, shape, copies := n.in(0), n.sizes(1), !n.flag("allowzero")
	known, chosen := n.isKnown(1), choosesCode(n.in(1), map[*graph.Value]bool{})
	for axis, size := range shape {
		switch {
		case !size.IsConst() && (chosen || !known && !size.NonNegative()):
			n.Require(size.Plus(1), "shape ", dim.Shape(n.sizes(1)), " has a negative size")
			shape[axis] = n.Measure(n.SliceAxis(decodedShape(n, copies), 0, dim.Const(axis), dim.Const(1)))[0]
		case !copies:
		case size.Is(0) && axis >= x.Rank():
			n.Failf("%s has no axis %d to copy", x.Type, axis)
		case size.Is(0):
			shape[axis] = x.Shape[axis]
		case !size.IsConst() && axis < x.Rank() && !dim.Mod(x.Shape[axis], size).Is(0):
			// Following a dynamic 0 would put a choice into every later size, to serve only empty tensors.
			n.Require(size.Sub(dim.Min(x.Shape[axis], dim.Const(1))), "size ", size.String(), " cannot be ", size, " here")
		}
	}
	return n.ReshapeInferring(x, shape)
}

// choosesCode reports whether a part of a shape is picked by a dynamic condition that
// may give one of Reshape's codes: 0 for "as in the input", or -1 for "what is left".
func choosesCode(v *graph.Value, seen map[*graph.Value]bool) bool {
	if v = v.Base(); seen[v] || v.Node == nil {
		return false
	}
	seen[v] = true
	switch args := v.Node.Args; v.Node.Op {
	case graph.OpConcat, graph.OpConvert:
		return slices.ContainsFunc(args, func(arg *graph.Value) bool { return choosesCode(arg, seen) })
	case graph.OpSelect:
		conditions, _ := args[0].Ints()
		yes, _ := args[1].Ints()
		no, _ := args[2].Ints()
		_, fixed := dim.Shape(conditions).Ints()
		return !fixed && slices.ContainsFunc(slices.Concat(yes, no), func(e dim.Expr) bool { return e.Is(0) || e.Is(-1) })
	}
	return false
}

// decodedShape returns Reshape's shape with its codes replaced by sizes, as a tensor.
func decodedShape(n *node, copies bool) *graph.Value {
	x, shape := n.in(0), n.vector(1)
	if copies {
		original := make(dim.Shape, shape.Shape[0].Guess())
		copy(original, x.Shape)
		shape = n.Apply(graph.OpSelect, n.WithNumber(graph.OpEq, shape, 0), n.Sizes(original), shape)
	}
	rest := n.WithNumber(graph.OpEq, shape, -1)
	others := n.Fold(graph.OpMul, n.Apply(graph.OpSelect, rest, n.Like(shape, 1), shape), []int{0})
	return n.Elementwise(graph.OpSelect, rest, n.Apply(graph.OpDiv, n.Size(tensor.I64, x.Shape.Count()), others), shape)
}

func flatten(n *node) *graph.Value {
	x, axis := n.in(0), n.integer("axis", 1)
	if axis != x.Rank() {
		axis = n.axis(axis, x.Rank())
	}
	return n.Reshape(x, dim.Shape{x.Shape[:axis].Count(), x.Shape[axis:].Count()})
}

func squeeze(n *node) *graph.Value {
	x := n.in(0)
	if list := n.list("axes", 1, 13); list != nil {
		axes := n.axesOf(list, 1, x.Rank())
		if axes.moving != nil {
			return n.SqueezeMoving(x, axes.moving)
		}
		return n.Squeeze(x, axes.fixed)
	}
	var axes []int
	for axis, size := range x.Shape {
		if size.Is(1) {
			axes = append(axes, axis)
		} else {
			n.Require(dim.Differ(size, dim.Const(1)).Plus(-1),
				"Squeeze without axes would remove the dynamic axis ", axis, " of ", x.Shape, ": fix that size when compiling")
		}
	}
	return n.Squeeze(x, axes)
}

func unsqueeze(n *node) *graph.Value {
	x, list := n.in(0), n.requiredList("axes", 1, 13)
	axes := n.axesOf(list, 1, x.Rank()+len(list))
	if axes.moving != nil {
		return n.UnsqueezeMoving(x, axes.moving)
	}
	return n.Unsqueeze(x, axes.fixed)
}
