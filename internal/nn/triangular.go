package nn

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Flip transposes the matrices in the last two axes.
func (b Builder) Flip(x *graph.Value) *graph.Value {
	b.needMatrices(x)
	return b.Transpose(x, append(graph.AxisRange(0, x.Rank()-2), x.Rank()-1, x.Rank()-2))
}

func (b Builder) needMatrices(x *graph.Value) {
	if x.Rank() < 2 || !x.DType.IsFloat() {
		b.Failf("%s is not a matrix of floats", x.Type)
	}
}

// stackOf returns matrices as [batch, rows, columns], widened.
func (b Builder) stackOf(x *graph.Value) *graph.Value {
	b.needMatrices(x)
	last := x.Rank() - 2
	return b.AssumeShape(b.Widen(x), slices.Concat(dim.Shape{x.Shape[:last].Count()}, x.Shape[last:]))
}

// repeat applies step to x for k from 0 to count-1.
func (b Builder) repeat(count dim.Expr, x *graph.Value, step func(k, x *graph.Value) *graph.Value) *graph.Value {
	last, _ := b.Loop(b.Size(tensor.I64, count), nil, []*graph.Value{x}, func(k *graph.Value, carried []*graph.Value) graph.Step {
		return graph.Step{Carried: []*graph.Value{step(k, carried[0])}}
	})
	return last[0]
}

// byPlace chooses between three values by whether the index along an axis is before, at or after the scalar k.
func (b Builder) byPlace(axis int, k, before, at, after *graph.Value) *graph.Value {
	index := b.iotas(at.Shape, axis, axis+1)[0]
	return b.Apply(graph.OpSelect, b.Elementwise(graph.OpLt, index, k), before, b.Apply(graph.OpSelect, b.Elementwise(graph.OpEq, index, k), at, after))
}

// outer multiplies [batch, rows] by [batch, columns].
func (b Builder) outer(column, row *graph.Value) *graph.Value {
	shape := append(slices.Clone(column.Shape), row.Shape[1])
	return b.Apply(graph.OpMul, b.Broadcast(column, shape, []int{0, 1}), b.Broadcast(row, shape, []int{0, 2}))
}

// Cholesky returns the lower triangular L for which L Lᵀ is x. It reads only the lower triangles.
// A matrix that is not positive definite gives a triangle of NaN.
func (b Builder) Cholesky(x *graph.Value) *graph.Value {
	stack := b.stackOf(x)
	size := stack.Shape[1]
	b.RequireEqual(size, stack.Shape[2], "the matrices of ", x.Shape, " are not square")
	factor := b.repeat(size, b.AssumeShape(stack, dim.Shape{stack.Shape[0], size, size}), func(k, rest *graph.Value) *graph.Value {
		column := b.Take(rest, k, 2)
		column = b.withReduced(graph.OpDiv, column, b.Apply(graph.OpSqrt, b.Take(column, k, 1)), []int{1})
		return b.byPlace(2, k, rest, b.Broadcast(column, rest.Shape, []int{0, 1}), b.Apply(graph.OpSub, rest, b.outer(column, column)))
	})
	factor = b.Triangle(factor, b.Integer(tensor.I64, 0), false)
	failed := b.Broadcast(b.ReduceWith(graph.OpOr, b.IsNaN(factor), []int{1, 2}), factor.Shape, []int{0})
	factor = b.Apply(graph.OpSelect, failed, b.Triangle(b.Like(factor, math.NaN()), b.Integer(tensor.I64, 0), false), factor)
	return b.Convert(b.AssumeShape(factor, x.Shape), x.DType)
}

// SolveLower returns the x for which a x is y. It reads only the lower triangles of a, and with unit takes their diagonals to be 1.
func (b Builder) SolveLower(a, y *graph.Value, unit bool) *graph.Value {
	b.needMatrices(y)
	if a.DType != y.DType {
		b.Failf("cannot solve %s for %s", a.Type, y.Type)
	}
	rows := y.Shape[:y.Rank()-1]
	a = b.stackOf(b.Shaped(a, "the matrix", append(slices.Clone(rows), rows[len(rows)-1])...))
	x := b.repeat(a.Shape[1], b.stackOf(y), func(k, rest *graph.Value) *graph.Value {
		column, row := b.Take(a, k, 2), b.Take(rest, k, 1)
		if !unit {
			row = b.withReduced(graph.OpDiv, row, b.Take(column, k, 1), []int{1})
		}
		return b.byPlace(1, k, rest, b.Broadcast(row, rest.Shape, []int{0, 2}), b.Apply(graph.OpSub, rest, b.outer(column, row)))
	})
	return b.Convert(b.AssumeShape(x, y.Shape), y.DType)
}

// ReflectorProduct returns the first columns of the product of the reflectors I - scale v vᵀ.
// Each v is 1 on the diagonal of x and then what lies below it, as a QR factorisation leaves them.
func (b Builder) ReflectorProduct(x, scales *graph.Value) *graph.Value {
	vectors := b.stackOf(x)
	if scales.Rank() != x.Rank()-1 || scales.DType != x.DType {
		b.Failf("%s are not the scales of reflectors %s", scales.Type, x.Type)
	}
	count := scales.Shape[scales.Rank()-1]
	b.Require(dim.Min(vectors.Shape[1], vectors.Shape[2]).Sub(count), x.Shape, " does not hold ", count, " reflectors")
	scales = b.Widen(b.Reshape(scales, dim.Shape{vectors.Shape[0], count}))
	identity := b.BroadcastTo(b.Convert(b.Eye(vectors.Shape[1], vectors.Shape[2], 0), vectors.DType), vectors.Shape)
	product := b.repeat(count, identity, func(i, q *graph.Value) *graph.Value {
		k := b.Apply(graph.OpSub, b.Size(tensor.I64, count.Plus(-1)), i)
		v := b.Take(vectors, k, 2)
		v = b.byPlace(1, k, b.Like(v, 0), b.Like(v, 1), v)
		along := b.Sum(b.withReduced(graph.OpMul, q, v, []int{2}), []int{1})
		return b.Apply(graph.OpSub, q, b.outer(v, b.withReduced(graph.OpMul, along, b.Take(scales, k, 1), []int{1})))
	})
	return b.Convert(b.AssumeShape(product, x.Shape), x.DType)
}

// asReal writes each element of complex matrices as a real 2 by 2 block, which multiplies as it does.
func (b Builder) asReal(re, im *graph.Value) *graph.Value {
	b.needMatrices(re)
	rows, columns := re.Rank()-2, re.Rank()-1
	return b.weave(rows, b.weave(columns, re, b.Apply(graph.OpNeg, im)), b.weave(columns, im, re))
}

// weave takes elements along an axis from each of some tensors in turn.
func (b Builder) weave(axis int, parts ...*graph.Value) *graph.Value {
	shape := slices.Clone(parts[0].Shape)
	shape[axis] = shape[axis].Times(int64(len(parts)))
	return b.AssumeShape(b.Concat(axis+1, each(parts, func(v *graph.Value) *graph.Value { return b.Unsqueeze(v, []int{axis + 1}) })...), shape)
}

// unweave is the reverse of weave, for two tensors.
func (b Builder) unweave(x *graph.Value, axis int) (even, odd *graph.Value) {
	half := dim.Div(x.Shape[axis], dim.Const(2))
	return b.strip(x, axis, dim.Const(0), half, 2), b.strip(x, axis, dim.Const(1), half, 2)
}

// CholeskyOfComplex is [Builder.Cholesky] for the two parts of Hermitian matrices.
func (b Builder) CholeskyOfComplex(re, im *graph.Value) (*graph.Value, *graph.Value) {
	firstColumns, _ := b.unweave(b.Cholesky(b.asReal(re, b.Triangle(im, b.Integer(tensor.I64, -1), false))), re.Rank()-1)
	return b.unweave(firstColumns, re.Rank()-2)
}

// SolveLowerOfComplex is [Builder.SolveLower] for real and imaginary parts.
func (b Builder) SolveLowerOfComplex(a, y [2]*graph.Value, unit bool) (re, im *graph.Value) {
	b.needMatrices(y[0])
	rows := y[0].Rank() - 2
	for i := range a {
		a[i] = b.Shaped(a[i], "the matrix", append(slices.Clone(y[0].Shape[:rows+1]), y[0].Shape[rows])...)
	}
	if !unit { // Dividing each row by its diagonal element makes the real form triangular too.
		index := b.iotas(a[0].Shape[:rows+1], 0, rows+1)
		c, d := b.Gather(a[0], append(index, index[rows])...), b.Gather(a[1], append(index, index[rows])...)
		size := b.Apply(graph.OpMax, b.Apply(graph.OpAbs, c), b.Apply(graph.OpAbs, d))
		c, d = b.Apply(graph.OpDiv, c, size), b.Apply(graph.OpDiv, d, size)
		size = b.Apply(graph.OpMul, size, b.Apply(graph.OpAdd, b.Square(c), b.Square(d)))
		for _, z := range []*[2]*graph.Value{&a, &y} {
			times := func(part int, by *graph.Value) *graph.Value { return b.ApplyFrom(graph.OpMul, z[part], by, 0) }
			z[0], z[1] = b.ApplyFrom(graph.OpDiv, b.Apply(graph.OpAdd, times(0, c), times(1, d)), size, 0),
				b.ApplyFrom(graph.OpDiv, b.Apply(graph.OpSub, times(1, c), times(0, d)), size, 0)
		}
	}
	matrix := b.asReal(a[0], b.Triangle(a[1], b.Integer(tensor.I64, -1), false))
	return b.unweave(b.SolveLower(matrix, b.weave(rows, y[0], y[1]), true), rows)
}
