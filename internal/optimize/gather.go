package optimize

import "github.com/eyrie-ml/eyrie/internal/graph"

// gatherAsStored gives a gather's result its data's order of axes, if it takes the innermost
// of them as it is. Resampling an image with its channels last then reads whole vectors.
func (l *layout) gatherAsStored(data *graph.Value, indices []*graph.Value) *graph.Value {
	stored, order := l.stored(data)
	undo := graph.Invert(order)
	moving := nonUnitAxes(stored.Shape)
	if stored == data || indices[0].Rank() != data.Rank() || len(moving) == 0 {
		return l.Gather(data, indices...)
	}
	inner := undo[moving[len(moving)-1]]
	if n := indices[inner].From(graph.OpIota); n == nil || n.Axes[0] != inner {
		return l.Gather(data, indices...)
	}
	indices = each(graph.Pick(indices, undo), func(v *graph.Value) *graph.Value { return l.transpose(v, undo) })
	return l.transpose(l.Gather(stored, indices...), order)
}
