package nn

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Direction is which way a sort goes. NaN is the largest number either way, and the zeros are equal.
type Direction bool

// The directions.
const (
	Ascending  Direction = false
	Descending Direction = true
)

// Sort orders x along an axis, and gives the i64 index that each element had. Equal elements keep their order.
func (b Builder) Sort(x *graph.Value, axis int, direction Direction) (sorted, indices *graph.Value) {
	return b.TopK(x, axis, x.Shape[axis], direction)
}

// TopK gives the first k elements of [Builder.Sort].
func (b Builder) TopK(x *graph.Value, axis int, k dim.Expr, direction Direction) (sorted, indices *graph.Value) {
	both := b.sortByKeys([]*graph.Value{x, b.Iota(graph.Type{DType: tensor.I64, Shape: x.Shape}, axis)}, axis, k, direction)
	return both[0], both[1]
}

// sortByKeys sorts by as many of the inputs as there are directions. A key only breaks the ties of those before it.
func (b Builder) sortByKeys(inputs []*graph.Value, axis int, keep dim.Expr, directions ...Direction) []*graph.Value {
	body, params := b.scalarBody(slices.Repeat(inputs, 2)...)
	var before *graph.Value
	for i, direction := range slices.Backward(directions) {
		x, y := params[i], params[len(inputs)+i]
		if direction == Descending {
			x, y = y, x
		}
		if before == nil {
			before = body.sortsBelow(x, y)
		} else {
			before = body.Apply(graph.OpOr, body.sortsBelow(x, y), body.Apply(graph.OpAnd, before, body.sortsAlike(x, y)))
		}
	}
	return b.SortBy(inputs, axis, keep, body.Finish(before))
}

// sortsBelow is x < y, where NaN is the largest.
func (b Builder) sortsBelow(x, y *graph.Value) *graph.Value {
	if !x.DType.IsFloat() {
		return b.Apply(graph.OpLt, x, y)
	}
	return b.Apply(graph.OpAnd, b.Apply(graph.OpNot, b.Apply(graph.OpLe, y, x)), b.Apply(graph.OpEq, x, x))
}

// sortsAlike is x == y, where NaN equals NaN.
func (b Builder) sortsAlike(x, y *graph.Value) *graph.Value {
	equal := b.Apply(graph.OpEq, x, y)
	if !x.DType.IsFloat() {
		return equal
	}
	return b.Apply(graph.OpOr, equal, b.Apply(graph.OpAnd, b.IsNaN(x), b.IsNaN(y)))
}
