package nn

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// truePositions returns where a mask is true, as i64 positions in row-major order.
func (b Builder) truePositions(mask *graph.Value) *graph.Value {
	mask = b.Flat(mask)
	all := b.Count(tensor.I64, mask.Shape[0])
	ones := b.Convert(mask, tensor.I64)
	count := b.Measure(b.Sum(ones, []int{0}))[0]
	// The false ones all go to a first slot, which is cut off.
	slots := b.Apply(graph.OpSelect, mask, b.CumSum(ones, 0), b.Like(ones, 0))
	room := b.Fill(b.Integer(tensor.I64, 0), dim.Shape{count.Plus(1)})
	return b.SliceAxis(b.Scatter(room, all, []*graph.Value{slots}, nil), 0, dim.Const(1), count)
}

// NonZero returns the indices of the elements that are not zero, in row-major order, as i64 [rank, count].
func (b Builder) NonZero(x *graph.Value) *graph.Value {
	var positions *graph.Value
	if same := x.Splat(); same != nil && same.Float(0) != 0 { // how old exporters write a range
		positions = b.Count(tensor.I64, x.Shape.Count())
	} else {
		positions = b.truePositions(b.Convert(x, tensor.Bool))
	}
	if x.Rank() == 0 {
		return b.Fill(b.Integer(tensor.I64, 0), dim.Shape{dim.Const(0), positions.Shape[0]})
	}
	return b.Concat(0, b.unflatten(b.Unsqueeze(positions, []int{0}), x.Shape)...)
}

// unflatten returns the index along each axis of positions in row-major order.
func (b Builder) unflatten(positions *graph.Value, shape dim.Shape) []*graph.Value {
	index := make([]*graph.Value, len(shape))
	for axis := len(shape) - 1; axis > 0; axis-- {
		index[axis] = b.WithSize(graph.OpRem, positions, shape[axis])
		positions = b.WithSize(graph.OpDiv, positions, shape[axis])
	}
	index[0] = positions
	return index
}

// Compress keeps the parts of x along an axis at which a vector of bools is true. It may be shorter than the axis.
func (b Builder) Compress(x, mask *graph.Value, axis int) *graph.Value {
	if mask.DType != tensor.Bool || mask.Rank() != 1 {
		b.Failf("the condition is %s, not a vector of bools", mask.Type)
	}
	return b.Take(x, b.truePositions(mask), axis)
}

// Distinct describes the different parts of a tensor along an axis. Its vectors are of i64.
type Distinct struct {
	Parts   *graph.Value
	First   *graph.Value // where each is first found
	Inverse *graph.Value // which of them is at each index
	Counts  *graph.Value
}

// Unique finds the different parts of x along an axis. They are in rising
// order if sorted, and otherwise in the order of x. NaN equals NaN.
func (b Builder) Unique(x *graph.Value, axis int, sorted bool) Distinct {
	length, others := x.Shape[axis], graph.OtherAxes(x.Rank(), []int{axis})
	columns := b.AssumeShape(b.Transpose(x, append(slices.Clone(others), axis)), dim.Shape{graph.Pick(x.Shape, others).Count(), length})
	order := b.orderOfColumns(columns)
	columns = b.Take(columns, order, 1)
	repeats := b.ReduceWith(graph.OpAnd, b.sortsAlike(columns, b.previous(columns, b.Scalar(x.DType, 0), 1)), []int{0})
	isFirst := b.Apply(graph.OpOr, b.Apply(graph.OpNot, repeats), b.WithNumber(graph.OpEq, b.Count(tensor.I64, length), 0))
	starts := b.truePositions(isFirst)
	ends := b.SliceAxis(b.Concat(0, starts, b.Sizes([]dim.Expr{length})), 0, dim.Const(1), starts.Shape[0])
	d := Distinct{First: b.Gather(order, starts), Counts: b.Apply(graph.OpSub, ends, starts)}
	d.Inverse = b.unpermute(b.WithNumber(graph.OpSub, b.CumSum(b.Convert(isFirst, tensor.I64), 0), 1), order)
	if !sorted {
		d.First, order = b.Sort(d.First, 0, Ascending)
		d.Counts, d.Inverse = b.Gather(d.Counts, order), b.Gather(b.unpermute(b.Count(tensor.I64, order.Shape[0]), order), d.Inverse)
	}
	d.Parts = b.Take(x, d.First, axis)
	return d
}

// orderOfColumns sorts a matrix's columns as words are sorted: by each row in turn, from the last.
func (b Builder) orderOfColumns(x *graph.Value) *graph.Value {
	rows, length := x.Shape[0], x.Shape[1]
	steps := b.Size(tensor.I64, rows.Mul(dim.Min(length, dim.Const(1))))
	if rows.Is(1) {
		_, order := b.Sort(b.Flat(x), 0, Ascending)
		return order
	}
	last, _ := b.Loop(steps, nil, []*graph.Value{b.Count(tensor.I64, length)}, func(i *graph.Value, order []*graph.Value) graph.Step {
		row := b.Fill(b.Apply(graph.OpSub, b.Size(tensor.I64, rows.Plus(-1)), i), order[0].Shape)
		return graph.Step{Carried: b.sortByKeys([]*graph.Value{b.Gather(x, row, order[0]), order[0]}, 0, length, Ascending)[1:]}
	})
	return last[0]
}

// unpermute undoes gathering a vector in some order.
func (b Builder) unpermute(x, order *graph.Value) *graph.Value {
	return b.Scatter(b.Like(x, 0), x, []*graph.Value{order}, nil)
}
