package optimize

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// These are short forms for the f32 arithmetic that fast algorithms add to a graph.

func (l *layout) vector(elements []float32) *graph.Value {
	t, _ := tensor.FromSlice(elements, len(elements))
	return l.Constant(t)
}

// times multiplies x by factors that lie along some of its axes.
func (l *layout) times(x, factors *graph.Value, axes ...int) *graph.Value {
	return l.Apply(graph.OpMul, x, l.Emit(graph.OpBroadcast, graph.Attrs{Shape: x.Shape, Axes: axes}, factors)[0])
}

// at takes one index along an axis, and drops the axis.
func (l *layout) at(x *graph.Value, axis, index int) *graph.Value {
	return l.AssumeShape(l.SliceAxis(x, axis, dim.Const(index), dim.Const(1)), slices.Delete(slices.Clone(x.Shape), axis, axis+1))
}

func (l *layout) sum(x *graph.Value, axes []int) *graph.Value {
	return l.sums([]*graph.Value{x}, axes)[0]
}

func (l *layout) sums(values []*graph.Value, axes []int) []*graph.Value {
	return l.ReduceEach(slices.Repeat([]graph.Op{graph.OpAdd}, len(values)), values, axes)
}
