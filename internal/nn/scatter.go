package nn

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Merge says how an update meets the element that is there already.
type Merge uint8

// The ways to merge. On bools, a sum is or and a product is and.
const (
	MergeReplace Merge = iota // the last update wins
	MergeAdd
	MergeMul
	MergeMin
	MergeMax
	MergeMean // of the element and all its updates; integers round down
)

// ScatterAt merges each update into x at an index for each axis. The indices have the updates' shape.
func (b Builder) ScatterAt(x, updates *graph.Value, indices []*graph.Value, merge Merge) *graph.Value {
	switch merge {
	case MergeReplace:
		return b.Scatter(x, updates, indices, nil)
	case MergeMean:
		return b.scatterMean(x, updates, indices)
	}
	op := map[Merge]graph.Op{MergeAdd: graph.OpAdd, MergeMul: graph.OpMul, MergeMin: graph.OpMin, MergeMax: graph.OpMax}[merge]
	if x.DType == tensor.Bool && merge == MergeAdd {
		op = graph.OpOr
	} else if x.DType == tensor.Bool && merge == MergeMul {
		op = graph.OpAnd
	}
	return b.Scatter(x, updates, indices, graph.CombinerBody(op, x.DType))
}

func (b Builder) scatterMean(x, updates *graph.Value, indices []*graph.Value) *graph.Value {
	if x.DType == tensor.Bool || updates.DType != x.DType {
		b.Failf("cannot average %s with %s", x.DType, updates.DType)
	}
	sum := func(term func(*graph.Value) *graph.Value) *graph.Value {
		return b.ScatterAt(term(x), term(updates), indices, MergeAdd)
	}
	count := sum(func(v *graph.Value) *graph.Value { return b.Fill(b.Integer(tensor.I64, 1), v.Shape) })
	if x.DType.IsFloat() {
		total := sum(func(v *graph.Value) *graph.Value { return b.Convert(v, tensor.F64) })
		return b.Convert(b.Apply(graph.OpDiv, total, b.Convert(count, tensor.F64)), x.DType)
	}
	// A long division of the sums of the high and the low halves, neither of which overflows.
	wide := tensor.I64
	if x.DType == tensor.U64 {
		wide = tensor.U64
	}
	half := func(op graph.Op, by float64) *graph.Value {
		return sum(func(v *graph.Value) *graph.Value {
			return b.Convert(b.WithNumber(op, b.Convert(v, wide), by), tensor.I64)
		})
	}
	high, low := half(graph.OpShr, 32), half(graph.OpAnd, math.MaxUint32)
	rest := b.FloorMod(high, count)
	high = b.WithNumber(graph.OpShl, b.Apply(graph.OpDiv, b.Apply(graph.OpSub, high, rest), count), 32)
	low = b.Apply(graph.OpDiv, b.Apply(graph.OpAdd, b.WithNumber(graph.OpShl, rest, 32), low), count)
	return b.Convert(b.Apply(graph.OpAdd, high, low), x.DType)
}

// ScatterRows is the reverse of [Builder.Take]: it merges updates into the elements that Take reads.
func (b Builder) ScatterRows(x, indices, updates *graph.Value, axis int, merge Merge) *graph.Value {
	return b.scatterFitting(x, updates, b.indicesOfRows(x, indices, axis), merge)
}

// ScatterAlong is the reverse of [Builder.TakeAlong].
func (b Builder) ScatterAlong(x, indices, updates *graph.Value, axis int, merge Merge) *graph.Value {
	return b.scatterFitting(x, updates, b.indicesAlong(x, indices, axis), merge)
}

// ScatterTuples is the reverse of [Builder.TakeTuples].
func (b Builder) ScatterTuples(x, indices, updates *graph.Value, batch int, merge Merge) *graph.Value {
	// The ranks tell how long a tuple is, even where its size is dynamic.
	if last := indices.Rank() - 1; last >= 0 {
		length := dim.Const(last + x.Rank() - batch - updates.Rank())
		b.RequireEqual(indices.Shape[last], length, "updates ", updates.Shape, " do not suit indices ", indices.Shape, " into ", x.Shape)
		indices = b.Reshape(indices, append(slices.Clone(indices.Shape[:last]), length))
	}
	return b.scatterFitting(x, updates, b.indicesOfTuples(x, indices, batch), merge)
}

// scatterFitting is ScatterAt where the updates' sizes may have to be checked at run time.
func (b Builder) scatterFitting(x, updates *graph.Value, indices []*graph.Value, merge Merge) *graph.Value {
	shape := indices[0].Shape
	message := []any{"the updates are ", updates.Shape, ", but the indices choose ", shape}
	if updates.Rank() != len(shape) {
		b.Require(dim.Const(-1), message...)
	}
	for axis, size := range shape {
		b.RequireEqual(updates.Shape[axis], size, message...)
	}
	return b.ScatterAt(x, b.AssumeShape(updates, shape), indices, merge)
}

// ScatterRuns writes updates over a run of x along an axis, which is not the
// first. Each item of the first axis has its own start, an i64. A run that
// leaves the axis is an error, unless it wraps.
func (b Builder) ScatterRuns(x, starts, updates *graph.Value, axis int, wraps bool) *graph.Value {
	if updates.Rank() != x.Rank() || axis == 0 {
		b.Failf("cannot write %s into %s along axis %d", updates.Type, x.Type, axis)
	}
	size, run := x.Shape[axis], updates.Shape[axis]
	b.Require(size.Sub(run), "updates ", updates.Shape, " are longer than data ", x.Shape)
	starts = b.Reshape(starts, x.Shape[:1])
	if wraps {
		starts = b.FloorMod(starts, b.Size(tensor.I64, size))
	}
	places := b.Elementwise(graph.OpAdd, b.Unsqueeze(starts, []int{1}), b.Count(tensor.I64, run))
	if wraps {
		places = b.WithSize(graph.OpRem, places, size)
	} else {
		places = b.notFromEnd(places, size)
	}
	shape := slices.Replace(slices.Clone(x.Shape), axis, axis+1, run)
	indices := b.iotas(shape, 0, len(shape))
	indices[axis] = b.Broadcast(places, shape, []int{0, axis})
	return b.scatterFitting(x, updates, indices, MergeReplace)
}

// notFromEnd puts negative indices into an axis of some size out of its range.
func (b Builder) notFromEnd(indices *graph.Value, size dim.Expr) *graph.Value {
	return b.Apply(graph.OpSelect, b.isNegative(indices), b.WithSize(graph.OpMin, indices, size.Times(-1).Plus(-1)), indices)
}

// Covered returns the shortest axis along which there are count windows.
func (b Builder) Covered(w Window, count dim.Expr) dim.Expr {
	b.checkWindow(w)
	return count.Plus(-1).Times(int64(w.Stride)).Add(w.Taps.Plus(-1).Times(int64(w.Dilation))).Plus(int64(1 - w.Low - w.High))
}

// Unpool returns zeros of some shape, with each element of x at its position in row-major order.
func (b Builder) Unpool(x, positions *graph.Value, shape dim.Shape) *graph.Value {
	flat := b.Flat(b.Fill(b.Scalar(x.DType, 0), shape))
	return b.AssumeShape(b.ScatterRows(flat, b.notFromEnd(positions, shape.Count()), x, 0, MergeReplace), shape)
}

// AddWindows is the reverse of cutting an image into windows: it adds columns
// [N, C*taps..., windows...] into the image [N, C, spatial...] that they overlap in.
func (b Builder) AddWindows(columns *graph.Value, spatial dim.Shape, windows []Window) *graph.Value {
	if columns.Rank() != 3 {
		b.Failf("%s does not have a batch axis, an axis of taps and one of windows", columns.Type)
	}
	zero := b.Scalar(columns.DType, 0)
	placed := b.placeWindows(b.Fill(zero, slices.Concat(dim.Fixed(1, 1), spatial)), windows)
	var taps, counts, padded dim.Shape
	starts := make([]dim.Expr, 2)
	for i, p := range placed {
		taps, counts = append(taps, p.Taps), append(counts, p.count)
		padded, starts = append(padded, spatial[i].Add(p.low).Add(p.high)), append(starts, p.low)
	}
	b.CheckType(graph.Type{DType: columns.DType, Shape: slices.Concat(taps, counts)})
	message := []any{"columns ", columns.Shape, " do not hold ", counts, " windows of ", taps}
	b.RequireEqual(columns.Shape[2], counts.Count(), message...)
	b.RequireEqual(dim.Mod(columns.Shape[1], taps.Count()), dim.Const(0), message...)
	planes := dim.Shape{columns.Shape[0], dim.Div(columns.Shape[1], taps.Count())}
	shape := slices.Concat(planes, taps, counts)
	index := b.iotas(shape, 0, len(shape))
	for i, p := range placed {
		index[2+i] = b.Apply(graph.OpAdd,
			b.WithSize(graph.OpMul, index[2+i], dim.Const(p.Dilation)), b.WithSize(graph.OpMul, index[2+len(placed)+i], dim.Const(p.Stride)))
	}
	image := b.Widen(b.Fill(zero, slices.Concat(planes, padded)))
	image = b.ScatterAt(image, b.Widen(b.AssumeShape(columns, shape)), index[:2+len(placed)], MergeAdd)
	return b.Convert(b.Slice(image, starts, slices.Concat(planes, spatial), slices.Repeat([]int{1}, len(starts))), columns.DType)
}
