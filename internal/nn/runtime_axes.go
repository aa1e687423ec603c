package nn

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// The functions here take axes, steps or shapes that are known only at run time, as i64 tensors of
// fixed shape. A vector of axes must hold distinct ones that are in range and count from the start.

// Place returns a vector of the given length that holds values[i] at places[i], and a scalar elsewhere.
func (b Builder) Place(values, places *graph.Value, length int, otherwise *graph.Value) *graph.Value {
	hot := b.OneHot(places, 1, dim.Const(length))
	placed := b.Apply(graph.OpSelect, hot, b.BroadcastFrom(values, hot.Shape, 0), b.Fill(b.Scalar(values.DType, 0), hot.Shape))
	return b.Elementwise(graph.OpSelect, b.isListed(places, length), b.Sum(placed, []int{0}), otherwise)
}

// isListed tells, for each number below length, whether a vector holds it.
func (b Builder) isListed(list *graph.Value, length int) *graph.Value {
	return b.Fold(graph.OpMax, b.OneHot(list, 1, dim.Const(length)), []int{0})
}

// placesWithout returns where each axis lands when the listed ones are removed, and -1 for those.
func (b Builder) placesWithout(axes *graph.Value, rank int) *graph.Value {
	each := b.Count(tensor.I64, dim.Const(rank))
	earlier := b.Sum(b.Convert(b.Elementwise(graph.OpLt, b.Unsqueeze(axes, []int{1}), each), tensor.I64), []int{0})
	return b.Apply(graph.OpSelect, b.isListed(axes, rank), b.Like(each, -1), b.Apply(graph.OpSub, each, earlier))
}

func lengthOf(list *graph.Value) int { return int(list.Shape[0].Guess()) }

// SqueezeMoving is [Builder.Squeeze] along axes that come at run time.
func (b Builder) SqueezeMoving(x, axes *graph.Value) *graph.Value {
	sizes := b.Place(b.Sizes(x.Shape), b.placesWithout(axes, x.Rank()), x.Rank()-lengthOf(axes), b.Integer(tensor.I64, 1))
	for _, size := range b.Measure(b.Take(b.Sizes(x.Shape), axes, 0)) {
		b.RequireEqual(size, dim.Const(1), "cannot remove an axis of size ", size, " from ", x.Shape)
	}
	return b.AssumeShape(x, b.Measure(sizes))
}

// UnsqueezeMoving is [Builder.Unsqueeze] along axes that come at run time.
func (b Builder) UnsqueezeMoving(x, axes *graph.Value) *graph.Value {
	sizesThenOne := b.Sizes(slices.Concat(x.Shape, dim.Fixed(1)))
	return b.AssumeShape(x, b.Measure(b.Take(sizesThenOne, b.placesWithout(axes, x.Rank()+lengthOf(axes)), 0)))
}

// ReduceMoving reduces along axes that come at run time, and leaves them with size 1.
// It splits every axis into a part that is kept and one that is reduced, of which one has size 1.
func (b Builder) ReduceMoving(x, axes *graph.Value, reduce func(Builder, *graph.Value, []int) *graph.Value) *graph.Value {
	listed, sizes, one := b.isListed(axes, x.Rank()), b.Sizes(x.Shape), b.Integer(tensor.I64, 1)
	kept, reduced := b.Measure(b.Elementwise(graph.OpSelect, listed, one, sizes)), b.Measure(b.Elementwise(graph.OpSelect, listed, sizes, one))
	var view dim.Shape
	var parts []int
	for axis, size := range x.Shape {
		if size.Is(1) {
			kept[axis] = size
			continue
		}
		view, parts = append(view, kept[axis], reduced[axis]), append(parts, len(view)+1)
	}
	return b.AssumeShape(reduce(b, b.AssumeShape(x, view), parts), kept)
}

// Steps returns how many of start, start+step, ... come before end. The three have
// one shape, and are i64 or f64. The step may not be 0.
func (b Builder) Steps(start, end, step *graph.Value) *graph.Value {
	distance := b.Apply(graph.OpSub, end, start)
	if distance.DType.IsFloat() {
		return b.Relu(b.Convert(b.Apply(graph.OpCeil, b.Apply(graph.OpDiv, distance, step)), tensor.I64))
	}
	// Magnitudes are unsigned, so that the longest distance does not wrap.
	back := b.isNegative(step)
	magnitude := func(v *graph.Value) *graph.Value {
		return b.Bitcast(b.Apply(graph.OpSelect, back, b.Apply(graph.OpNeg, v), v), tensor.U64)
	}
	later := b.Apply(graph.OpDiv, b.WithNumber(graph.OpSub, magnitude(distance), 1), magnitude(step))
	count := b.WithNumber(graph.OpAdd, b.Convert(b.WithNumber(graph.OpMin, later, graph.MaxElements), tensor.I64), 1)
	some := b.Apply(graph.OpSelect, back, b.Apply(graph.OpLt, end, start), b.Apply(graph.OpLt, start, end))
	return b.Apply(graph.OpSelect, some, count, b.Like(count, 0))
}

// SliceMoving is [Builder.SliceClamped] with vectors that have an element for each axis of x,
// of which it reads those at the given axes. No step may be 0.
func (b Builder) SliceMoving(x *graph.Value, axes []int, starts, ends, steps *graph.Value) *graph.Value {
	sizes := b.Sizes(x.Shape)
	back := b.Convert(b.isNegative(steps), tensor.I64)
	clamp := func(index, least *graph.Value) *graph.Value {
		return b.Apply(graph.OpMin, b.Apply(graph.OpMax, b.WrapNegative(index, sizes), least), b.Apply(graph.OpSub, sizes, back))
	}
	starts = clamp(starts, b.Like(starts, 0))
	lengths := b.Steps(starts, clamp(ends, b.Apply(graph.OpNeg, back)), steps)
	shape := slices.Clone(x.Shape)
	for _, axis := range axes {
		shape[axis] = b.Measure(b.element(lengths, axis))[0]
	}
	index := b.iotas(shape, 0, len(shape))
	for _, axis := range axes {
		index[axis] = b.Elementwise(graph.OpAdd, b.Elementwise(graph.OpMul, index[axis], b.element(steps, axis)), b.element(starts, axis))
	}
	return b.Gather(x, index...)
}

func (b Builder) element(vector *graph.Value, i int) *graph.Value {
	return b.takeOne(vector, dim.Const(i), 0)
}
