package optimize

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// An unflattening cuts a shape's axes into finer ones.
type unflattening struct {
	shape  dim.Shape
	owners []int // for each of its axes, the one that it was cut from
}

// unflatten finds the finer axes for a reshape that joins the innermost stored axis with later
// ones, as a group norm does with channels last. Joined, each element's index takes divisions.
func (l *layout) unflatten(v *graph.Value) (u unflattening, ok bool) {
	if v == nil || v.From(graph.OpReshape) == nil || v.Node.Args[0].From(graph.OpTranspose) == nil {
		return u, false
	}
	if u, ok = commonCut(v.Node.Args[0].Shape, v.Shape); !ok {
		return u, false
	}
	_, order := l.stored(l.reshape(v, u.shape))
	inner := slices.Index(order, len(order)-1)
	return u, inner >= 0 && slices.Contains(u.owners[inner+1:], u.owners[inner])
}

// commonCut cuts the axes of to so that those of from are cut too, if sizes divide. It drops axes of size 1.
func commonCut(from, to dim.Shape) (u unflattening, ok bool) {
	if from.Count().Is(0) || !from.Count().Equal(to.Count()) {
		return u, false
	}
	left := graph.Pick(from, nonUnitAxes(from))
	for axis, size := range to {
		for !size.Is(1) {
			if len(left) == 0 {
				return u, false
			}
			piece := left[0]
			switch {
			case dim.Mod(size, piece).Is(0):
				left = left[1:]
			case dim.Mod(piece, size).Is(0):
				left[0], piece = dim.Div(piece, size), size
			default:
				return u, false
			}
			u.shape, u.owners, size = append(u.shape, piece), append(u.owners, axis), dim.Div(size, piece)
		}
	}
	return u, len(u.shape) < graph.MaxRank
}

// axes returns those that were cut from the given ones.
func (u unflattening) axes(coarse ...int) []int {
	return slices.DeleteFunc(graph.AxisRange(0, len(u.shape)), func(axis int) bool { return !slices.Contains(coarse, u.owners[axis]) })
}

// cut reshapes values to the finer axes. A broadcast stays one.
func (l *layout) cut(values []*graph.Value, u unflattening) []*graph.Value {
	return each(values, func(v *graph.Value) *graph.Value {
		n := v.From(graph.OpBroadcast)
		if n == nil {
			return l.reshape(v, u.shape)
		}
		var axes []int
		for _, i := range nonUnitAxes(n.Args[0].Shape) {
			if !n.Args[0].Shape[i].Equal(n.Shape[n.Axes[i]]) {
				return l.reshape(v, u.shape)
			}
			axes = append(axes, u.axes(n.Axes[i])...)
		}
		return l.broadcast(l.reshape(n.Args[0], graph.Pick(u.shape, axes)), u.shape, axes)
	})
}

// dotOperands returns the values whose rows products read. They must be stored as they are
// shaped, or the divisions would move into a product's inner loop.
func dotOperands(f *graph.Func) map[*graph.Value]bool {
	operands := map[*graph.Value]bool{}
	for _, n := range f.Nodes {
		for _, v := range n.Args {
			if n.Op == graph.OpDot && innermost(v.Shape).Equal(innermost(v.Base().Shape)) {
				operands[v.Base()] = true
			}
		}
	}
	return operands
}
