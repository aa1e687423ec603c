package optimize

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// The compact form of a value has size 1 along each axis on which the value
// only repeats, and elsewhere the value's size. It shows what a scale varies with.

// noteRepeats follows the compact form of a view or a conversion.
func (q *quantizer) noteRepeats(n *graph.Node, args []*graph.Value) {
	switch {
	case n.Op.IsView():
		q.compact[n.Results[0]] = q.compactView(n, q.compactOf(n, args, 0))
	case n.Op == graph.OpConvert:
		q.compact[n.Results[0]] = q.Convert(q.compactOf(n, args, 0), n.DType)
	}
}

func (q *quantizer) compactOf(n *graph.Node, args []*graph.Value, i int) *graph.Value {
	if v := q.compact[n.Args[i]]; v != nil {
		return v
	}
	return args[i]
}

// compactView returns the compact form of a view's result, given that of its operand.
func (q *quantizer) compactView(n *graph.Node, x *graph.Value) *graph.Value {
	result := n.Results[0].Shape
	shape := slices.Repeat(dim.Fixed(1), len(result))
	if x.Shape.Count().Is(1) {
		return q.AssumeShape(x, shape)
	}
	switch n.Op {
	case graph.OpBroadcast:
		for _, axis := range graph.Pick(n.Axes, nonUnitAxes(x.Shape)) {
			shape[axis] = result[axis]
		}
		return q.repeat(x, shape, n.Axes)
	case graph.OpSlice:
		starts := make([]dim.Expr, len(shape))
		for _, axis := range nonUnitAxes(x.Shape) {
			starts[axis], shape[axis] = n.Offsets[axis], result[axis]
		}
		return q.Emit(n.Op, graph.Attrs{Shape: shape, Offsets: starts, Steps: n.Steps}, x)[0]
	case graph.OpWindow:
		if axis := n.Axes[0]; x.Shape[axis].Is(1) {
			return q.AssumeShape(x, slices.Insert(slices.Clone(x.Shape), axis, dim.Const(1)))
		}
	case graph.OpReshape:
		return q.compactReshape(n, x, shape)
	}
	return q.Copy(n, []*graph.Value{x})[0]
}

// compactReshape spells out each run of axes along which anything varies. Shape starts as all ones.
func (q *quantizer) compactReshape(n *graph.Node, x *graph.Value, shape dim.Shape) *graph.Value {
	from, spelt := n.Args[0].Shape, slices.Clone(x.Shape)
	for _, r := range runs(from, n.Shape) {
		if graph.Pick(x.Shape, r.from).Count().Is(1) {
			continue
		}
		for _, axis := range r.from {
			spelt[axis] = from[axis]
		}
		for _, axis := range r.to {
			shape[axis] = n.Shape[axis]
		}
	}
	if !spelt.Count().Equal(shape.Count()) { // they agree only at run time
		spelt, shape = from, n.Shape
	}
	return q.AssumeShape(q.repeat(x, spelt, graph.AxisRange(0, len(spelt))), shape)
}

// repeat is a broadcast whose sizes are known to fit.
func (q *quantizer) repeat(x *graph.Value, shape dim.Shape, axes []int) *graph.Value {
	if x.Shape.Equal(shape) && slices.IsSorted(axes) {
		return x
	}
	return q.Emit(graph.OpBroadcast, graph.Attrs{Shape: shape, Axes: axes}, x)[0]
}
