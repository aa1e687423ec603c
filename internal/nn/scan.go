package nn

import (
	"math"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Running says which elements a running total holds.
type Running struct {
	Exclusive bool // it leaves the element itself out
	Reverse   bool // it holds the later elements, not the earlier ones
}

// Accumulate gives the running totals along an axis by add, mul, min or max.
func (b Builder) Accumulate(op graph.Op, x *graph.Value, axis int, how Running) *graph.Value {
	if how.Reverse {
		return b.Reverse(b.Accumulate(op, b.Reverse(x, axis), axis, Running{Exclusive: how.Exclusive}), axis)
	}
	totals := b.Convert(b.ScanWith(op, b.Widen(x), axis), x.DType)
	if how.Exclusive {
		return b.previous(totals, b.Identity(op, x.DType), axis)
	}
	return totals
}

// CumSum gives the sum of each element and those before it along an axis.
func (b Builder) CumSum(x *graph.Value, axis int) *graph.Value {
	return b.Accumulate(graph.OpAdd, x, axis, Running{})
}

// previous gives the element before each along an axis, and a scalar for the first.
func (b Builder) previous(x, first *graph.Value, axis int) *graph.Value {
	low := make([]dim.Expr, x.Rank())
	low[axis] = dim.Const(1)
	return b.SliceAxis(b.Pad(x, first, low, make([]dim.Expr, x.Rank())), axis, dim.Const(0), x.Shape[axis])
}

// LogCumSumExp gives log(CumSum(exp(x))) without overflow. It carries the
// largest element so far, and the sum of the exponentials relative to that.
func (b Builder) LogCumSumExp(x *graph.Value, axis int) *graph.Value {
	return b.inFloat(x, func(x *graph.Value) *graph.Value {
		body, params := b.scalarBody(x, x, x, x)
		top := body.Apply(graph.OpMax, params[0], params[2])
		rescaled := func(own, sum *graph.Value) *graph.Value {
			smaller := body.Apply(graph.OpMul, sum, body.Apply(graph.OpExp, body.Apply(graph.OpSub, own, top)))
			return body.Apply(graph.OpSelect, body.Apply(graph.OpEq, own, top), sum, smaller) // infinities do not subtract
		}
		combine := body.Finish(top, body.Apply(graph.OpAdd, rescaled(params[0], params[1]), rescaled(params[2], params[3])))
		identities := []*graph.Value{b.Scalar(x.DType, math.Inf(-1)), b.Scalar(x.DType, 0)}
		totals := b.Scan([]*graph.Value{x, b.Like(x, 1)}, identities, axis, combine)
		return b.Apply(graph.OpAdd, totals[0], b.Apply(graph.OpLog, totals[1]))
	})
}

// scalarBody starts a body whose parameters are an element of each of some tensors.
func (b Builder) scalarBody(of ...*graph.Value) (body Builder, params []*graph.Value) {
	body = Builder{graph.NewBuilder()}
	body.Loc = b.Loc
	for _, v := range of {
		params = append(params, body.Param(graph.Type{DType: v.DType}))
	}
	return body, params
}

// ReversePrefixes reverses the first elements along one axis of x. How many is
// given by an i64 for each index along another axis, and must fit.
func (b Builder) ReversePrefixes(x, lengths *graph.Value, axis, batchAxis int) *graph.Value {
	plane := dim.Shape{x.Shape[batchAxis], x.Shape[axis]}
	length := b.BroadcastFrom(b.Reshape(lengths, plane[:1]), plane, 0)
	step := b.Iota(graph.Type{DType: tensor.I64, Shape: plane}, 1)
	mirrored := b.WithNumber(graph.OpSub, b.Apply(graph.OpSub, length, step), 1)
	source := b.Apply(graph.OpSelect, b.Apply(graph.OpLt, step, length), mirrored, step)
	source = b.Apply(graph.OpSelect, b.isNegative(length), b.notFromEnd(length, plane[1]), source)
	indices := b.iotas(x.Shape, 0, x.Rank())
	indices[axis] = b.Broadcast(source, x.Shape, []int{batchAxis, axis})
	return b.Gather(x, indices...)
}
