package nn

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Eye returns a bool matrix that is true on one diagonal, with 0 the main one and 1 the next above.
func (b Builder) Eye(rows, columns dim.Expr, diagonal int64) *graph.Value {
	index := b.iotas(dim.Shape{rows, columns}, 0, 2)
	return b.Elementwise(graph.OpEq, b.Apply(graph.OpSub, index[1], index[0]), b.Integer(tensor.I64, diagonal))
}

// OneHot gives i64 indices a new axis of the given size, and is true where the two agree.
func (b Builder) OneHot(indices *graph.Value, axis int, size dim.Expr) *graph.Value {
	shape := slices.Insert(slices.Clone(indices.Shape), axis, size)
	return b.withReduced(graph.OpEq, b.Iota(graph.Type{DType: tensor.I64, Shape: shape}, axis), indices, []int{axis})
}

// Determinant returns that of the matrices in the last two axes, by Gaussian elimination with partial pivoting.
func (b Builder) Determinant(x *graph.Value) *graph.Value {
	if x.Rank() < 2 {
		b.Failf("%s is not a matrix", x.Type)
	}
	batch, size := x.Shape[:x.Rank()-2], x.Shape[x.Rank()-1]
	b.RequireEqual(x.Shape[x.Rank()-2], size, "the matrices of ", x.Shape, " are not square")
	return b.inFloat(x, func(x *graph.Value) *graph.Value {
		start := []*graph.Value{b.AssumeShape(x, dim.Shape{batch.Count(), size, size}), b.Fill(b.Scalar(x.DType, 1), dim.Shape{batch.Count()})}
		last, _ := b.Loop(b.Size(tensor.I64, size), nil, start, func(k *graph.Value, carried []*graph.Value) graph.Step {
			rest, pivot := b.eliminate(carried[0], k)
			return graph.Step{Carried: []*graph.Value{rest, b.Apply(graph.OpMul, carried[1], pivot)}}
		})
		return b.AssumeShape(last[1], batch)
	})
}

// eliminate clears column k of [batch, n, n], whose rows before k are zero, and then zeroes
// row k too. It also returns each pivot, negated if rows had to be swapped.
func (b Builder) eliminate(x, k *graph.Value) (rest, pivot *graph.Value) {
	rows, columns := []int{1}, []int{2}
	line := b.iotas(x.Shape[:2], 0, 2)
	best := b.firstMaxAt(b.Apply(graph.OpAbs, b.Take(x, k, 2)), line[1], rows)
	pivotRow := b.Gather(x, line[0], b.BroadcastFrom(best, x.Shape[:2], 0), line[1])
	pivot = b.Take(pivotRow, k, 1)

	row := b.iotas(x.Shape, 1, 2)[0]
	isBest := b.ApplyFrom(graph.OpEq, row, best, 0)
	x = b.Apply(graph.OpSelect, isBest, b.Broadcast(b.Take(x, k, 1), x.Shape, []int{0, 2}), x)
	factors := b.withReduced(graph.OpDiv, b.Take(x, k, 2), b.nonZeroDivisor(pivot), rows)
	update := b.withReduced(graph.OpMul, b.Broadcast(pivotRow, x.Shape, []int{0, 2}), factors, columns)
	rest = b.Apply(graph.OpSelect, b.Elementwise(graph.OpLt, k, row), b.Apply(graph.OpSub, x, update), b.Like(x, 0))
	return rest, b.Apply(graph.OpSelect, b.Elementwise(graph.OpLt, k, best), b.Apply(graph.OpNeg, pivot), pivot)
}
