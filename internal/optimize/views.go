package optimize

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// These build views in a normal form: a transpose comes last where it can, and
// a broadcast absorbs the transposes and broadcasts next to it.

func (l *layout) transpose(x *graph.Value, order []int) *graph.Value {
	if n := x.From(graph.OpBroadcast); n != nil {
		return l.broadcast(n.Args[0], graph.Pick(n.Shape, order), graph.Pick(graph.Invert(order), n.Axes))
	}
	return l.Transpose(x, order)
}

func (l *layout) broadcast(x *graph.Value, shape dim.Shape, axes []int) *graph.Value {
	if n := x.From(graph.OpBroadcast); n != nil {
		return l.broadcast(n.Args[0], shape, graph.Pick(axes, n.Axes))
	}
	// Without its axes of size 1, a constant shows whether it is a scalar.
	if l.isConstant(x) {
		kept := sortedBy(nonUnitAxes(x.Shape), axes)
		x = l.Transpose(x, append(kept, graph.OtherAxes(x.Rank(), kept)...))
		x, axes = l.AssumeShape(x, x.Shape[:len(kept)]), graph.Pick(axes, kept)
	} else if n := x.From(graph.OpTranspose); n != nil {
		x, axes = n.Args[0], graph.Pick(axes, graph.Invert(n.Axes))
	}
	repeats := !graph.Pick(shape, axes).Equal(x.Shape) ||
		slices.ContainsFunc(graph.OtherAxes(len(shape), axes), func(axis int) bool { return !shape[axis].Is(1) })
	if !repeats && x.Splat() == nil || len(shape) == 0 {
		return l.reshape(l.Transpose(x, sortedBy(graph.AxisRange(0, x.Rank()), axes)), shape)
	}
	return l.Emit(graph.OpBroadcast, graph.Attrs{Shape: shape, Axes: axes}, x)[0]
}

func (l *layout) reshape(x *graph.Value, shape dim.Shape) *graph.Value {
	if n := x.From(graph.OpReshape); n != nil {
		x = n.Args[0]
	}
	if x.Shape.Equal(shape) {
		return x
	}
	if n := x.From(graph.OpBroadcast); n != nil && len(n.Axes) == 0 {
		return l.broadcast(n.Args[0], shape, nil)
	}
	if n := x.From(graph.OpTranspose); n != nil {
		if stored, ok := storedOrder(n, shape); ok {
			return l.Transpose(l.reshape(n.Args[0], graph.Pick(shape, stored)), graph.Invert(stored))
		}
	}
	return l.AssumeShape(x, shape)
}

// storedOrder returns the axes of shape in the order in which they lie in a
// transpose's operand, if reshaping its result only joins axes that are neighbours there.
func storedOrder(transpose *graph.Node, shape dim.Shape) ([]int, bool) {
	from := transpose.Results[0].Shape
	source := nonUnitAxes(transpose.Args[0].Shape)
	position := make([]int, len(shape))
	for _, r := range runs(from, shape) {
		axes := slices.DeleteFunc(graph.Pick(transpose.Axes, r.from), func(axis int) bool { return !slices.Contains(source, axis) })
		start := -1
		if len(axes) > 0 {
			start = slices.Index(source, axes[0])
			if !slices.Equal(axes, source[start:min(start+len(axes), len(source))]) {
				return nil, false
			}
		}
		for _, axis := range r.to {
			position[axis] = start
		}
	}
	// An axis of size 1 could go anywhere, and stays beside the one before it.
	for axis := 1; axis < len(shape); axis++ {
		if shape[axis].Is(1) {
			position[axis] = position[axis-1]
		}
	}
	return sortedBy(graph.AxisRange(0, len(shape)), position), true
}

// run is some axes before a reshape, and those that hold the same elements after it.
type run struct{ from, to []int }

// runs cuts a reshape into as many independent parts as it can.
func runs(from, to dim.Shape) []run {
	var all []run
	i0, j0 := 0, 0
	for i := 1; i < len(from); i++ {
		count := from[i0:i].Count()
		for j := j0; j < len(to); j++ {
			if !count.Is(0) && to[j0:j].Count().Equal(count) {
				all = append(all, run{graph.AxisRange(i0, i), graph.AxisRange(j0, j)})
				i0, j0 = i, j
				break
			}
		}
	}
	return append(all, run{graph.AxisRange(i0, len(from)), graph.AxisRange(j0, len(to))})
}

func nonUnitAxes(shape dim.Shape) []int {
	return slices.DeleteFunc(graph.AxisRange(0, len(shape)), func(axis int) bool { return shape[axis].Is(1) })
}

// sortedBy returns the axes in rising order of their keys.
func sortedBy(axes, keys []int) []int {
	axes = slices.Clone(axes)
	slices.SortStableFunc(axes, func(a, b int) int { return keys[a] - keys[b] })
	return axes
}

// copied returns x, stored in the order of its axes. A pad always is, even one that adds nothing.
func (l *layout) copied(x *graph.Value) *graph.Value { return l.padTo(x, x.Shape) }

// padTo adds zeros at the end of each axis.
func (l *layout) padTo(x *graph.Value, shape dim.Shape) *graph.Value {
	return l.Emit(graph.OpPad, graph.Attrs{Shape: slices.Clone(shape), Offsets: make([]dim.Expr, len(shape))}, x, l.Scalar(x.DType, 0))[0]
}

// moveAxis returns the order that takes one axis to another place.
func moveAxis(rank, from, to int) []int {
	return slices.Insert(graph.OtherAxes(rank, []int{from}), to, from)
}

func isMultiple(size dim.Expr, of int) bool { return dim.Mod(size, dim.Const(of)).Is(0) }

// isContiguous reports whether neighbours along an axis of x are neighbours in its base.
func isContiguous(x *graph.Value, axis int) bool {
	const maxReshapes = 2 // each may double the size of the index
	vars := x.Shape.Vars("i")
	index := dim.Index(vars)
	for reshapes := 0; x != x.Base(); x = x.Node.Args[0] {
		if x.Node.Op == graph.OpReshape {
			if reshapes++; reshapes > maxReshapes {
				return false
			}
		}
		index = x.Node.SourceIndex(index)
	}
	stride, ok := x.Shape.Flatten(index).Stride(vars[axis])
	return ok && stride.Is(1)
}
