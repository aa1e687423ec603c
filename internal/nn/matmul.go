package nn

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// MatMul multiplies as NumPy's matmul does. A batch axis that only one side
// has becomes a free axis of that side, so that nothing is repeated.
func (b Builder) MatMul(x, y *graph.Value) *graph.Value {
	switch {
	case x.Rank() == 0 || y.Rank() == 0:
		b.Failf("cannot multiply %s by %s as matrices", x.Type, y.Type)
	case y.Rank() <= 2:
		return b.Dot(x, y, 0, 1)
	case x.Rank() == 1:
		product := b.MatMul(b.Unsqueeze(x, []int{0}), y)
		return b.Squeeze(product, []int{product.Rank() - 2})
	}
	rank := max(x.Rank(), y.Rank())
	x, y = b.Unsqueeze(x, graph.AxisRange(0, rank-x.Rank())), b.Unsqueeze(y, graph.AxisRange(0, rank-y.Rank()))
	var shared, onlyX, onlyY []int
	for axis := range rank - 2 {
		switch oneX, oneY := x.Shape[axis].Is(1), y.Shape[axis].Is(1); {
		case oneX == oneY:
			shared = append(shared, axis)
		case oneY:
			onlyX = append(onlyX, axis)
		default:
			onlyY = append(onlyY, axis)
		}
	}
	batch := CommonShape(graph.Pick(x.Shape, shared), graph.Pick(y.Shape, shared))
	rows, columns := []int{rank - 2}, []int{rank - 1}
	x = b.matrixOperand(x, batch, slices.Concat(shared, onlyX, rows, columns))
	y = b.matrixOperand(y, batch, slices.Concat(shared, rows, onlyY, columns))
	return b.Transpose(b.Dot(x, y, len(shared), 1), graph.Invert(slices.Concat(shared, onlyX, rows, onlyY, columns)))
}

// matrixOperand keeps the given axes of x, in that order, and broadcasts the first to batch.
func (b Builder) matrixOperand(x *graph.Value, batch dim.Shape, order []int) *graph.Value {
	dropped := graph.OtherAxes(x.Rank(), order)
	x = b.Squeeze(b.Transpose(x, slices.Concat(dropped, order)), graph.AxisRange(0, len(dropped)))
	return b.BroadcastTo(x, slices.Concat(batch, x.Shape[len(batch):]))
}

// GroupedMatMul multiplies each row of x [rows, K] by those of the weights [count, K, N] that its row of
// groups [rows, picks] names, and adds their biases [count, N], unless nil. It gives [rows, picks, N].
func (b Builder) GroupedMatMul(x, weights, bias, groups *graph.Value) *graph.Value {
	rows := b.Broadcast(b.Widen(x), dim.Shape{x.Shape[0], groups.Shape[1], x.Shape[1]}, []int{0, 2})
	y := b.Dot(rows, b.Widen(b.Take(weights, groups, 0)), 2, 1)
	if bias != nil {
		y = b.ApplyFrom(graph.OpAdd, y, b.Take(bias, groups, 0), 0)
	}
	return b.Convert(y, x.DType)
}

// DotByGroups multiplies [B..., M..., K...] by [B..., G, K..., N...], with so many batch axes B. Each
// row takes the matrix that groups, an i64 [B..., M...], names for it. For G or more the result is zero.
func (b Builder) DotByGroups(x, y, groups *graph.Value, batch int) *graph.Value {
	outer := groups.Rank()
	firstColumn, count := batch+1+x.Rank()-outer, y.Shape[batch]
	y = b.Shaped(y, "the matrices", slices.Concat(x.Shape[:batch], dim.Shape{count}, x.Shape[outer:], y.Shape[firstColumn:])...)
	shape := slices.Concat(groups.Shape, y.Shape[firstColumn:])
	if count.Is(0) {
		return b.Fill(b.Scalar(x.DType, 0), shape)
	}
	batches, rows, inner := x.Shape[:batch].Count(), x.Shape[batch:outer].Count(), x.Shape[outer:].Count()
	groups = b.AssumeShape(groups, dim.Shape{batches, rows})
	picks := b.Apply(graph.OpAdd, b.WithSize(graph.OpMul, b.Iota(groups.Type, 0), count), b.WithSize(graph.OpMin, groups, count.Plus(-1)))
	product := b.GroupedMatMul(
		b.AssumeShape(x, dim.Shape{batches.Mul(rows), inner}),
		b.AssumeShape(y, dim.Shape{batches.Mul(count), inner, y.Shape[firstColumn:].Count()}),
		nil, b.AssumeShape(picks, dim.Shape{batches.Mul(rows), dim.Const(1)}))
	inGroup := b.AssumeShape(b.WithSize(graph.OpLt, groups, count), product.Shape[:2])
	return b.AssumeShape(b.zeroUnless(b.Unsqueeze(inGroup, []int{2}), product), shape)
}
