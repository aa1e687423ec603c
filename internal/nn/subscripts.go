package nn

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/graph"
)

// Subscripts returns an index for each axis of x, for [graph.Builder.Gather] or [Builder.ScatterAt], by NumPy's
// advanced indexing. A nil or missing index takes the whole axis. The others broadcast together, and their
// axes stand where they do if they are neighbours, and otherwise first.
func (b Builder) Subscripts(x *graph.Value, indices []*graph.Value) []*graph.Value {
	var axes []int
	for axis, index := range indices {
		if index != nil {
			axes = append(axes, axis)
		}
	}
	if len(axes) == 0 || len(indices) > x.Rank() {
		b.Failf("cannot index %s along %d of %d axes", x.Type, len(axes), len(indices))
	}
	aligned, whole, first := b.Align(graph.Pick(indices, axes)...), graph.OtherAxes(x.Rank(), axes), axes[0]
	if axes[len(axes)-1]-first >= len(axes) {
		first = 0
	}
	shape := slices.Insert(graph.Pick(x.Shape, whole), first, aligned[0].Shape...)
	all, counts := make([]*graph.Value, x.Rank()), slices.Concat(b.iotas(shape, 0, first), b.iotas(shape, first+aligned[0].Rank(), len(shape)))
	for i, axis := range whole {
		all[axis] = counts[i]
	}
	for i, axis := range axes {
		all[axis] = b.BroadcastFrom(aligned[i], shape, first)
	}
	return all
}
