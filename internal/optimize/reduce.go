package optimize

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

func (l *layout) reduce(inputs, identities []*graph.Value, axes []int, body *graph.Block) []*graph.Value {
	if u, ok := l.unflatten(l.leader(inputs)); ok && len(u.axes(axes...)) > 0 {
		shape := graph.Pick(inputs[0].Shape, graph.OtherAxes(inputs[0].Rank(), axes))
		results := l.reduceAsStored(l.cut(inputs, u), identities, u.axes(axes...), body)
		return each(results, func(v *graph.Value) *graph.Value { return l.reshape(v, shape) })
	}
	return l.reduceAsStored(inputs, identities, axes, body)
}

func (l *layout) reduceAsStored(inputs, identities []*graph.Value, axes []int, body *graph.Block) []*graph.Value {
	kept := graph.OtherAxes(inputs[0].Rank(), axes)
	inputs, order := l.untranspose(inputs)
	axes = slices.Sorted(slices.Values(graph.Pick(order, axes)))
	stored := graph.OtherAxes(len(order), axes)
	shape := graph.Pick(inputs[0].Shape, stored)
	if n := inputs[0].From(graph.OpReshape); n != nil && len(inputs) == 1 {
		if earlier, ok := axesBeforeReshape(n, axes); ok {
			inputs, axes = n.Args, earlier
		}
	}
	restore := make([]int, len(kept))
	for i, axis := range kept {
		restore[i] = slices.Index(stored, order[axis])
	}
	return each(l.reduceInChunks(inputs, identities, axes, body), func(v *graph.Value) *graph.Value {
		return l.transpose(l.reshape(v, shape), restore)
	})
}

// axesBeforeReshape returns the axes of a reshape's operand that hold the same
// elements as the given axes of its result.
func axesBeforeReshape(reshape *graph.Node, axes []int) (earlier []int, ok bool) {
	for _, r := range runs(reshape.Args[0].Shape, reshape.Shape) {
		reduced, kept := false, false
		for _, axis := range r.to {
			if !reshape.Shape[axis].Is(1) {
				reduced, kept = reduced || slices.Contains(axes, axis), kept || !slices.Contains(axes, axis)
			}
		}
		if reduced && kept {
			return nil, false
		}
		if reduced {
			earlier = append(earlier, r.from...)
		}
	}
	// Two empty shapes may differ in the axes that are kept.
	return earlier, keptCount(reshape.Args[0].Shape, earlier).Equal(keptCount(reshape.Shape, axes))
}

func keptCount(shape dim.Shape, reduced []int) dim.Expr {
	return graph.Pick(shape, graph.OtherAxes(len(shape), reduced)).Count()
}

const (
	// A float sum drifts with the number of terms in each accumulator, and one
	// workgroup would run for too long. Past longRun terms, runs of chunkRun are reduced first.
	longRun  = 1 << 11
	chunkRun = 1 << 8
	// rowAccumulators share the terms of a reduction along the innermost axis.
	rowAccumulators = 32
)

// reduceInChunks reduces pieces of a long reduction side by side, and then their results.
func (l *layout) reduceInChunks(inputs, identities []*graph.Value, axes []int, body *graph.Block) []*graph.Value {
	shape := inputs[0].Shape
	if !isLong(shape, axes) {
		return l.Reduce(inputs, identities, axes, body)
	}
	if last := len(axes) - 1; last > 0 && axes[last-1]+1 == axes[last] && !shape[axes[last]].IsConst() && len(inputs) == 1 && isStored(inputs[0]) {
		// Chunks of the inner axis alone would reduce nothing if it turns out short.
		joined := slices.Replace(slices.Clone(shape), axes[last-1], axes[last]+1, shape[axes[last-1]].Mul(shape[axes[last]]))
		return l.reduceInChunks([]*graph.Value{l.AssumeShape(inputs[0], joined)}, identities, axes[:last], body)
	}
	chunkElements := chunkRun * accumulators(shape, axes)
	// Cut the outermost axis that, with those inside it, holds more than a chunk.
	at := len(axes) - 1
	for at > 0 && graph.Pick(shape, axes[at:]).Count().Guess() < chunkElements && shape[axes[at]].IsConst() {
		at--
	}
	axis, inner := axes[at], axes[at:]
	step := max(chunkElements/max(graph.Pick(shape, axes[at+1:]).Count().Guess(), 1), 1)
	chunks := dim.Div(shape[axis], dim.Const(step))
	shifted := slices.Clone(inner)
	for i := range shifted {
		shifted[i]++
	}
	partial := l.Reduce(l.partsOf(inputs, func(x *graph.Value) *graph.Value {
		return l.Window(x, axis, chunks, dim.Const(step), int(step), 1)
	}), identities, shifted, body)
	if rest := shape[axis].Sub(chunks.Times(step)); !rest.Is(0) {
		tail := l.Reduce(l.partsOf(inputs, func(x *graph.Value) *graph.Value {
			return l.SliceAxis(x, axis, chunks.Times(step), rest)
		}), identities, inner, body)
		for i, v := range tail {
			partial[i] = l.Concat(axis, partial[i], l.AssumeShape(v, slices.Insert(slices.Clone(v.Shape), axis, dim.Const(1))))
		}
	}
	if graph.Pick(shape, axes).Count().IsConst() {
		return l.reduceInChunks(partial, identities, axes[:at+1], body)
	}
	return l.Reduce(partial, identities, axes[:at+1], body)
}

// partsOf takes a view of each input, under the elementwise work that nothing else needs.
// With a reader for each part, that work would otherwise be stored.
func (l *layout) partsOf(inputs []*graph.Value, view func(*graph.Value) *graph.Value) []*graph.Value {
	reads := map[*graph.Value]int{}
	var read func(v *graph.Value)
	own := func(v *graph.Value) bool {
		return v.Node != nil && v.Node.Op.IsElementwise() && !l.isConstant(v) && reads[v] >= l.uses[v]
	}
	read = func(v *graph.Value) {
		const maxValues = 32
		was := reads[v] > 0 && own(v)
		if reads[v]++; own(v) && !was {
			if len(reads) > maxValues {
				reads[v] = math.MinInt
				return
			}
			for _, arg := range v.Node.Args {
				read(arg)
			}
		}
	}
	for _, v := range inputs {
		read(v)
	}
	parts := map[*graph.Value]*graph.Value{}
	var part func(v *graph.Value) *graph.Value
	part = func(v *graph.Value) *graph.Value {
		if parts[v] == nil && own(v) {
			parts[v] = l.Copy(v.Node, each(v.Node.Args, part))[0]
		} else if parts[v] == nil {
			parts[v] = view(v)
		}
		return parts[v]
	}
	return each(inputs, part)
}

// isStored reports whether v lies in memory in the order of its axes, as a parameter does.
func isStored(v *graph.Value) bool { return v.BeforeReshape().Node == nil }

func accumulators(shape dim.Shape, axes []int) int64 {
	if moving := nonUnitAxes(shape); len(moving) > 0 && slices.Contains(axes, moving[len(moving)-1]) {
		return rowAccumulators
	}
	return 1
}

// isLong reports whether a reduction is known to be long. One of dynamic length
// is taken to be, unless it runs along rows that workers can share instead.
func isLong(shape dim.Shape, axes []int) bool {
	const leastSharedRows = 4
	if count, fixed := graph.Pick(shape, axes).Count().Const(); fixed {
		return count > longRun*accumulators(shape, axes)
	}
	rows, fixed := keptCount(shape, axes).Const()
	return fixed && rows < leastSharedRows || accumulators(shape, axes) == 1
}
