package nn

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// ScatterToChosen merges each element of source, by a body, into the element that is chosen in its window of x.
// All start as a scalar. Keep tells whether an element is preferred to a later one. The sweeps have no dilation of either kind.
func (b Builder) ScatterToChosen(x, source, initial *graph.Value, sweeps []Sweep, keep, merge *graph.Block) *graph.Value {
	chosen := b.chooseTaps(x, sweeps, keep)
	source = b.Shaped(source, "the source", chosen.Shape...)
	var y *graph.Value
	if overlaps, few := overlapsOf(sweeps); few {
		y = b.collectFromWindows(source, chosen, initial, sweeps, overlaps, merge)
	} else {
		y = b.scatterToTaps(source, chosen, initial, sweeps, merge)
	}
	undo := make([]Margin, x.Rank())
	for axis, s := range sweeps {
		undo[axis] = Margin{Low: s.Low.Times(-1), High: x.Shape[axis].Add(s.Low).Sub(y.Shape[axis])}
	}
	return b.AddMargins(y, initial, undo)
}

// chooseTaps returns the row-major number of a tap in each window. That is one of padding only if all are.
func (b Builder) chooseTaps(x *graph.Value, sweeps []Sweep, keep *graph.Block) *graph.Value {
	zero := b.Integer(tensor.I32, 0)
	body, p := b.scalarBody(x, zero, zero, x, zero, zero) // an element, 1 unless it is padding, and its tap
	isPadding := func(v *graph.Value) *graph.Value { return body.WithNumber(graph.OpEq, v, 0) }
	preferred := body.Apply(graph.OpAnd, body.Apply(graph.OpNot, isPadding(p[1])), body.ApplyBody(keep, p[0], p[3])[0])
	stays := body.Apply(graph.OpOr, isPadding(p[4]), preferred)
	choose := body.Finish(body.Apply(graph.OpSelect, stays, p[0], p[3]), body.Apply(graph.OpOr, p[1], p[4]), body.Apply(graph.OpSelect, stays, p[2], p[5]))
	inputs, fills := []*graph.Value{x, b.Fill(b.Integer(tensor.I32, 1), x.Shape)}, []*graph.Value{b.Scalar(x.DType, 0), zero}
	return b.ReduceWindows(inputs, fills, sweeps, func(windows []*graph.Value, axes []int) []*graph.Value {
		taps := graph.Pick(windows[0].Shape, axes)
		b.Require(dim.Const(dim.MaxSize).Sub(taps.Count()), "a window cannot have shape ", taps)
		numbers := b.Broadcast(b.AssumeShape(b.Count(tensor.I32, taps.Count()), taps), windows[0].Shape, axes)
		return b.FoldInOrder(append(windows, numbers), append(fills, zero), axes, choose)[2:]
	})[0]
}

// overlapsOf returns how many windows along each axis may hold one element, if they are few in all.
func overlapsOf(sweeps []Sweep) (overlaps dim.Shape, few bool) {
	for _, s := range sweeps {
		if overlaps = append(overlaps, dim.CeilDiv(s.Taps, dim.Const(s.Stride))); !overlaps.Count().AtMost(dim.Const(MostUnrolled)) {
			return nil, false
		}
	}
	return overlaps, overlaps.Count().IsConst()
}

// collectFromWindows has each element ask the windows that hold it, in order, so it is elementwise.
// An axis with a stride is split in two: the window that starts last at or before an element, and how far before.
func (b Builder) collectFromWindows(source, chosen, initial *graph.Value, sweeps []Sweep, overlaps dim.Shape, merge *graph.Block) *graph.Value {
	var outer, inner []int
	var split, joined, reach, blocks, strides dim.Shape
	for axis, s := range sweeps {
		reach = append(reach, overlaps[axis].Plus(-1))
		blocks = append(blocks, source.Shape[axis].Add(reach[axis]))
		outer, split, joined = append(outer, len(split)), append(split, blocks[axis]), append(joined, blocks[axis].Times(int64(s.Stride)))
		if s.Stride > 1 {
			inner, split, strides = append(inner, len(split)), append(split, dim.Const(s.Stride)), append(strides, dim.Const(s.Stride))
		}
	}
	source, chosen = b.Pad(source, initial, reach, reach), b.Pad(chosen, b.Integer(tensor.I32, -1), reach, reach)
	total := b.Fill(initial, split)
	for i := range overlaps.Count().Guess() {
		offsets := overlaps.Unflatten(dim.Const(i))
		spread := func(v *graph.Value) *graph.Value {
			return b.Broadcast(b.Slice(v, offsets, blocks, slices.Repeat([]int{1}, len(blocks))), split, outer)
		}
		isChosen := b.Apply(graph.OpEq, spread(chosen), b.Broadcast(b.tapsAt(sweeps, strides, reach, offsets), split, inner))
		total = b.Apply(graph.OpSelect, isChosen, b.ApplyBody(merge, total, spread(source))[0], total)
	}
	return b.AssumeShape(total, joined)
}

// tapsAt returns which tap each element of a block of strides is in one of the windows that reach it, or else -2.
func (b Builder) tapsAt(sweeps []Sweep, strides, reach, offsets dim.Shape) *graph.Value {
	number, within := b.Fill(b.Integer(tensor.I64, 0), strides), b.iotas(strides, 0, len(strides))
	inside := b.Fill(b.Integer(tensor.Bool, 1), strides)
	for axis, s := range sweeps {
		tap := b.Fill(b.Size(tensor.I64, reach[axis].Sub(offsets[axis]).Times(int64(s.Stride))), strides)
		if s.Stride > 1 {
			tap, within = b.Apply(graph.OpAdd, tap, within[0]), within[1:]
		}
		number = b.Apply(graph.OpAdd, b.WithSize(graph.OpMul, number, s.Taps), tap)
		inside = b.Apply(graph.OpAnd, inside, b.WithSize(graph.OpLt, tap, s.Taps))
	}
	return b.Convert(b.Apply(graph.OpSelect, inside, number, b.Like(number, -2)), tensor.I32)
}

func (b Builder) scatterToTaps(source, chosen, initial *graph.Value, sweeps []Sweep, merge *graph.Block) *graph.Value {
	index, covered := b.iotas(source.Shape, 0, source.Rank()), slices.Clone(source.Shape)
	chosen = b.Convert(chosen, tensor.I64)
	for axis, s := range slices.Backward(sweeps) {
		if !s.Taps.Is(1) || s.Stride > 1 {
			index[axis] = b.Apply(graph.OpAdd, b.withInteger(graph.OpMul, index[axis], int64(s.Stride)), b.WithSize(graph.OpRem, chosen, s.Taps))
			chosen, covered[axis] = b.WithSize(graph.OpDiv, chosen, s.Taps), source.Shape[axis].Times(int64(s.Stride)).Add(s.Taps)
		}
	}
	return b.Scatter(b.Fill(initial, covered), source, index, merge)
}
