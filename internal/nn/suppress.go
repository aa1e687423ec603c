package nn

import (
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Suppression is the settings of [Builder.Suppress]. Its values are scalars.
type Suppression struct {
	Centred    bool         // a box is its centre and its sides, not two opposite corners
	Limit      *graph.Value // the most boxes to choose for one class of one image, an i64
	MaxOverlap *graph.Value // the intersection over union above which the worse box goes
	MinScore   *graph.Value // a box must score above it; may be nil
}

// Suppress is non-maximum suppression of boxes [images, count, 4] with scores
// [images, classes, count]. For each class of each image it goes through the
// boxes from the best, and chooses those that overlap none chosen so far. It
// returns the image, the class and the box of each, as i64 [chosen, 3].
func (b Builder) Suppress(boxes, scores *graph.Value, s Suppression) *graph.Value {
	if boxes.Rank() != 3 || scores.Rank() != 3 || boxes.DType != scores.DType || !boxes.DType.IsFloat() {
		b.Failf("%s and %s are not boxes and their scores", boxes.Type, scores.Type)
	}
	want := dim.Shape{scores.Shape[0], scores.Shape[2], dim.Const(4)}
	for axis, size := range want {
		b.RequireEqual(boxes.Shape[axis], size, "boxes ", boxes.Shape, " do not suit scores ", scores.Shape)
	}
	positions := b.candidates(scores, s.MinScore)
	index := b.unflatten(positions, scores.Shape)
	corners := b.corners(b.Widen(b.AssumeShape(boxes, want)), index[0], index[2], s.Centred)
	chosen := b.Gather(positions, b.chooseBoxes(corners, b.rowsOf(positions, scores), s))
	return b.Concat(1, b.unflatten(b.Unsqueeze(chosen, []int{1}), scores.Shape)...)
}

// candidates returns the positions of the scores that are high enough, by row and then from the best.
func (b Builder) candidates(scores, minScore *graph.Value) *graph.Value {
	positions, flat := b.Count(tensor.I64, scores.Shape.Count()), b.Flat(scores)
	if minScore != nil {
		positions = b.positionsAbove(flat, minScore)
		flat = b.Gather(flat, positions)
	}
	if scores.Shape[:2].Count().Is(1) {
		return b.sortByKeys([]*graph.Value{flat, positions}, 0, flat.Shape[0], Descending)[1]
	}
	return b.sortByKeys([]*graph.Value{b.rowsOf(positions, scores), flat, positions}, 0, flat.Shape[0], Ascending, Descending)[2]
}

// rowsOf numbers the image and class of positions among the scores, as i32 because twice as many fit in a vector.
func (b Builder) rowsOf(positions, scores *graph.Value) *graph.Value {
	b.Require(dim.Const(dim.MaxSize).Sub(scores.Shape[:2].Count()), "scores ", scores.Shape, " have too many images and classes")
	return b.Convert(b.WithSize(graph.OpDiv, positions, scores.Shape[2]), tensor.I32)
}

// positionsAbove finds the elements of a vector that exceed a scalar. Few do,
// so it looks one by one only at the groups that have any, and at what is left over.
func (b Builder) positionsAbove(x, threshold *graph.Value) *graph.Value {
	const group = 32
	size := dim.Const(group)
	groups := dim.Div(x.Shape[0], size)
	above := b.Elementwise(graph.OpLt, threshold, b.Window(x, 0, groups, size, group, 1))
	starts := b.Scale(b.truePositions(b.ReduceWith(graph.OpOr, above, []int{1})), group)
	near := b.Concat(0,
		b.Flat(b.Elementwise(graph.OpAdd, b.Unsqueeze(starts, []int{1}), b.Count(tensor.I64, size))),
		b.WithSize(graph.OpAdd, b.Count(tensor.I64, dim.Mod(x.Shape[0], size)), groups.Times(group)))
	return b.Compress(near, b.Elementwise(graph.OpLt, threshold, b.Gather(x, near)), 0)
}

// corners returns five vectors that describe some of the boxes: their low ends along two axes, their high ends, and their areas.
func (b Builder) corners(boxes, image, box *graph.Value, centred bool) []*graph.Value {
	parts, sides := make([]*graph.Value, 4), make([]*graph.Value, 2)
	for axis := range 2 {
		x, y := b.Gather(boxes, image, box, b.Like(box, float64(axis))), b.Gather(boxes, image, box, b.Like(box, float64(2+axis)))
		if centred {
			parts[axis], parts[2+axis] = b.Apply(graph.OpSub, x, b.Scale(y, 0.5)), b.Apply(graph.OpAdd, x, b.Scale(y, 0.5))
		} else {
			parts[axis], parts[2+axis] = b.Apply(graph.OpMin, x, y), b.Apply(graph.OpMax, x, y)
		}
		sides[axis] = b.Relu(b.Apply(graph.OpSub, parts[2+axis], parts[axis]))
	}
	return append(parts, b.Apply(graph.OpMul, sides...))
}

// suppressedAtOnce is how many candidates one step decides on.
const suppressedAtOnce = 128

// chooseBoxes returns which of the candidates are chosen, given their corners and
// rows. A step holds a block of them to the boxes already chosen in the row that
// it continues, and then to each other. It skips the rest of a row that is full.
func (b Builder) chooseBoxes(corners []*graph.Value, rows *graph.Value, s Suppression) *graph.Value {
	count, zero := rows.Shape[0], b.Integer(tensor.I64, 0)
	padded := func(x *graph.Value, fill float64) *graph.Value {
		return b.Pad(x, b.Scalar(x.DType, fill), dim.Fixed(0), dim.Fixed(suppressedAtOnce))
	}
	for i, x := range corners {
		corners[i] = b.Unsqueeze(padded(x, 0), []int{0})
	}
	table, rows := b.Concat(0, corners...), padded(rows, -1)
	rowEnds, maxOverlap := b.endsOfRuns(rows), b.Relu(b.Convert(s.MaxOverlap, table.DType))
	goesOn := func(next *graph.Value) *graph.Value {
		return b.Apply(graph.OpAnd, b.WithSize(graph.OpLt, next, count), b.Apply(graph.OpLt, zero, s.Limit))
	}
	start := []*graph.Value{zero, b.Integer(rows.DType, 0), b.SliceAxis(table, 1, dim.Const(0), dim.Const(0))}
	_, blocks := b.Loop(nil, goesOn(zero), start, func(_ *graph.Value, state []*graph.Value) graph.Step {
		first, openRow, earlier := state[0], state[1], state[2]
		at := b.Elementwise(graph.OpAdd, first, b.Count(tensor.I64, dim.Const(suppressedAtOnce)))
		block, row := b.Take(table, at, 1), b.Gather(rows, at)
		continues := b.Elementwise(graph.OpEq, row, openRow)
		beaten := b.Apply(graph.OpAnd, continues, b.ReduceWith(graph.OpOr, b.overlaps(block, earlier, maxOverlap), []int{1}))
		chosen := b.chooseWithin(block, row, b.Apply(graph.OpNot, b.Apply(graph.OpOr, beaten, b.isNegative(row))), maxOverlap)
		rank := b.Apply(graph.OpAdd, b.countWithinRuns(chosen, row), b.WithSize(graph.OpMul, b.Convert(continues, tensor.I64), earlier.Shape[1]))
		chosen = b.Apply(graph.OpAnd, chosen, b.Elementwise(graph.OpLe, rank, s.Limit))

		last := func(x *graph.Value) *graph.Value { return b.takeOne(x, dim.Const(-1), 0) }
		added := b.Compress(block, b.Apply(graph.OpAnd, chosen, b.Elementwise(graph.OpEq, row, last(row))), 1)
		earlier = b.SliceAxis(earlier, 1, dim.Const(0), dim.Min(b.Measure(last(continues))[0], dim.Const(1)).Mul(earlier.Shape[1]))
		next := b.Apply(graph.OpSelect, b.Apply(graph.OpLt, last(rank), s.Limit), b.WithNumber(graph.OpAdd, last(at), 1), b.Gather(rowEnds, last(at)))
		return graph.Step{
			Continue: goesOn(next),
			Carried:  []*graph.Value{next, last(row), b.Concat(1, earlier, added)},
			Stacked:  []*graph.Value{at, chosen},
		}
	})
	return b.Compress(b.Flat(blocks[0]), b.Flat(blocks[1]), 0)
}

// overlaps reports whether each box of one table of corners overlaps each of another by more than a threshold that is not negative.
func (b Builder) overlaps(x, y, threshold *graph.Value) *graph.Value {
	pairs := dim.Shape{x.Shape[1], y.Shape[1]}
	part := func(i int) (u, v *graph.Value) {
		return b.BroadcastFrom(b.takeOne(x, dim.Const(i), 0), pairs, 0), b.BroadcastFrom(b.takeOne(y, dim.Const(i), 0), pairs, 1)
	}
	// These are faster than min and max, which look for NaN. A box with one has no area to compare.
	lower := func(u, v *graph.Value) *graph.Value { return b.Apply(graph.OpSelect, b.Apply(graph.OpLt, u, v), u, v) }
	higher := func(u, v *graph.Value) *graph.Value { return b.Apply(graph.OpSelect, b.Apply(graph.OpLt, v, u), u, v) }
	side := func(axis int) *graph.Value { return b.Apply(graph.OpSub, lower(part(2+axis)), higher(part(axis))) }
	// If only the second side is negative, so is the quotient.
	shared := b.Apply(graph.OpMul, higher(side(0), b.Like(side(0), 0)), side(1))
	u, v := part(4)
	union := b.Apply(graph.OpSub, b.Apply(graph.OpAdd, u, v), shared)
	return b.Elementwise(graph.OpLt, threshold, b.Apply(graph.OpDiv, shared, union))
}

// chooseWithin chooses the open boxes of a block that no earlier chosen one of their
// row overlaps. Each round settles at least one more, and a few usually settle all.
func (b Builder) chooseWithin(block, row, open, maxOverlap *graph.Value) *graph.Value {
	overlaps := b.overlaps(block, block, maxOverlap)
	pairs := overlaps.Shape
	index := graph.Type{DType: tensor.I32, Shape: pairs}
	rivals := b.Apply(graph.OpAnd, b.Apply(graph.OpLt, b.Iota(index, 0), b.Iota(index, 1)),
		b.Apply(graph.OpEq, b.BroadcastFrom(row, pairs, 0), b.BroadcastFrom(row, pairs, 1)))
	beats := b.Apply(graph.OpAnd, overlaps, rivals)
	last, _ := b.Loop(nil, nil, []*graph.Value{open}, func(_ *graph.Value, chosen []*graph.Value) graph.Step {
		beaten := b.ReduceWith(graph.OpOr, b.Apply(graph.OpAnd, beats, b.BroadcastFrom(chosen[0], pairs, 0)), []int{0})
		next := b.Apply(graph.OpAnd, open, b.Apply(graph.OpNot, beaten))
		return graph.Step{Continue: b.ReduceWith(graph.OpOr, b.Apply(graph.OpXor, next, chosen[0]), []int{0}), Carried: []*graph.Value{next}}
	})
	return last[0]
}

// startsRun reports where a vector of integers differs from the element before.
func (b Builder) startsRun(x *graph.Value) *graph.Value {
	return b.Apply(graph.OpNe, x, b.previous(x, b.Identity(graph.OpMax, x.DType), 0))
}

// endsOfRuns gives each element of a vector the position after its run of equal elements.
func (b Builder) endsOfRuns(x *graph.Value) *graph.Value {
	end := b.Fill(b.Size(tensor.I64, x.Shape[0]), x.Shape)
	starts := b.Apply(graph.OpSelect, b.startsRun(x), b.Count(tensor.I64, x.Shape[0]), end)
	return b.Apply(graph.OpMin, b.Accumulate(graph.OpMin, starts, 0, Running{Exclusive: true, Reverse: true}), end)
}

// countWithinRuns counts the true elements of a mask up to each, from the start of its run of equal elements in x.
func (b Builder) countWithinRuns(mask, x *graph.Value) *graph.Value {
	ones := b.Convert(mask, tensor.I64)
	counts := b.CumSum(ones, 0)
	before := b.Apply(graph.OpSelect, b.startsRun(x), b.Apply(graph.OpSub, counts, ones), b.Like(ones, 0))
	return b.Apply(graph.OpSub, counts, b.ScanWith(graph.OpMax, before, 0))
}
