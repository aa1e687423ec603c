package nn

import (
	"math"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Fold removes axes by add, mul, min or max. With no axes it returns x.
func (b Builder) Fold(op graph.Op, x *graph.Value, axes []int) *graph.Value {
	switch {
	case len(axes) == 0:
		return x
	case op == graph.OpAdd, op == graph.OpMul:
		return b.Convert(b.ReduceWith(op, b.Widen(x), axes), x.DType)
	}
	return b.ReduceWith(op, x, axes)
}

// Sum adds along axes.
func (b Builder) Sum(x *graph.Value, axes []int) *graph.Value { return b.Fold(graph.OpAdd, x, axes) }

// Mean averages along axes. Integers round toward zero.
func (b Builder) Mean(x *graph.Value, axes []int) *graph.Value {
	sum := b.Sum(b.Widen(x), axes)
	return b.Convert(b.WithSize(graph.OpDiv, sum, graph.Pick(x.Shape, axes).Count()), x.DType)
}

// NormL1 adds magnitudes along axes.
func (b Builder) NormL1(x *graph.Value, axes []int) *graph.Value {
	return b.Sum(b.Apply(graph.OpAbs, x), axes)
}

// SumSquares adds squares along axes.
func (b Builder) SumSquares(x *graph.Value, axes []int) *graph.Value {
	return b.Convert(b.Sum(b.Square(b.Widen(x)), axes), x.DType)
}

// NormL2 returns the Euclidean length along axes.
func (b Builder) NormL2(x *graph.Value, axes []int) *graph.Value {
	return b.inFloat(x, func(x *graph.Value) *graph.Value { return b.Apply(graph.OpSqrt, b.SumSquares(x, axes)) })
}

// NormLp returns the p-th root of the sum of the magnitudes' p-th powers.
func (b Builder) NormLp(x *graph.Value, axes []int, p float64) *graph.Value {
	return b.inFloat(x, func(x *graph.Value) *graph.Value {
		powers := b.Pow(b.Apply(graph.OpAbs, x), b.Scalar(x.DType, p))
		return b.Pow(b.Sum(powers, axes), b.Scalar(x.DType, 1/p))
	})
}

// LogSum returns the logarithm of the sum along axes.
func (b Builder) LogSum(x *graph.Value, axes []int) *graph.Value {
	return b.inFloat(x, func(x *graph.Value) *graph.Value { return b.Apply(graph.OpLog, b.Sum(x, axes)) })
}

// LogSumExp returns log(sum(exp(x))) along axes, without overflow.
func (b Builder) LogSumExp(x *graph.Value, axes []int) *graph.Value {
	return b.inFloat(x, func(x *graph.Value) *graph.Value {
		top := b.Fold(graph.OpMax, x, axes)
		finite := b.WithNumber(graph.OpLt, b.Apply(graph.OpAbs, top), math.Inf(1))
		top = b.Apply(graph.OpSelect, finite, top, b.Like(top, 0))
		shifted := b.withReduced(graph.OpSub, x, top, axes)
		return b.Apply(graph.OpAdd, b.LogSum(b.Apply(graph.OpExp, shifted), axes), top)
	})
}

// withReduced applies op to x and a value that lacks the given axes of x.
func (b Builder) withReduced(op graph.Op, x, reduced *graph.Value, axes []int) *graph.Value {
	return b.Apply(op, x, b.Broadcast(reduced, x.Shape, graph.OtherAxes(x.Rank(), axes)))
}

// ArgExtreme returns the i64 index along an axis of the min or max, which op
// chooses. NaN wins. Of equal elements it takes the first, or else the last.
func (b Builder) ArgExtreme(op graph.Op, x *graph.Value, axis int, last bool) *graph.Value {
	index := b.Iota(graph.Type{DType: tensor.I64, Shape: x.Shape}, axis)
	if _, most := x.Shape[axis].Bounds(); most <= math.MaxInt32 { // narrow lanes are more
		index = b.Iota(graph.Type{DType: tensor.I32, Shape: x.Shape}, axis)
	}
	rows := graph.Pick(x.Shape, graph.OtherAxes(x.Rank(), []int{axis})).Count()
	b.Require(x.Shape[axis].Sub(dim.Min(rows, dim.Const(1))), "axis ", axis, " of ", x.Shape, " has no element to choose")
	tie := graph.OpMin
	if last {
		tie = graph.OpMax
	}
	// Two plain reductions are quicker than one of pairs, each of whose steps waits long for the last.
	axes := []int{axis}
	wins := b.Apply(graph.OpOr, b.withReduced(graph.OpEq, x, b.ReduceWith(op, x, axes), axes), b.IsNaN(x))
	loses := b.Broadcast(b.Identity(tie, index.DType), x.Shape, nil)
	return b.Convert(b.ReduceWith(tie, b.Apply(graph.OpSelect, wins, index, loses), axes), tensor.I64)
}

// firstMaxAt returns the least index that goes with the maximum of x.
func (b Builder) firstMaxAt(x, index *graph.Value, axes []int) *graph.Value {
	const op, tie = graph.OpMax, graph.OpMin
	body, params := b.scalarBody(x, index, x, index)
	u, i, v, j := params[0], params[1], params[2], params[3]
	best := body.Apply(op, u, v)
	candidate := func(value, at *graph.Value) *graph.Value {
		wins := body.Apply(graph.OpOr, body.Apply(graph.OpEq, value, best), body.IsNaN(value))
		return body.Apply(graph.OpSelect, wins, at, body.Identity(tie, index.DType))
	}
	combine := body.Finish(best, body.Apply(tie, candidate(u, i), candidate(v, j)))
	identities := []*graph.Value{b.Identity(op, x.DType), b.Identity(tie, index.DType)}
	return b.Reduce([]*graph.Value{x, index}, identities, axes, combine)[1]
}
