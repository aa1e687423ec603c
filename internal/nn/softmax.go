package nn

import (
	"math"

	"github.com/eyrie-ml/eyrie/internal/graph"
)

// Softmax normalises exp(x) to sum to 1 over axes. A row that is all -inf gives NaN.
func (b Builder) Softmax(x *graph.Value, axes []int) *graph.Value {
	return b.inFloat(x, func(x *graph.Value) *graph.Value {
		e := b.Apply(graph.OpExp, b.lessMax(x, axes))
		return b.withReduced(graph.OpMul, e, b.Reciprocal(b.Sum(e, axes)), axes)
	})
}

// SoftmaxInSteps is Softmax that rounds the difference, the exponential, the sum and the
// quotient to the type of x. A sum that would overflow in that type is not rounded.
func (b Builder) SoftmaxInSteps(x *graph.Value, axes []int) *graph.Value {
	e := b.Widen(b.Apply(graph.OpExp, b.lessMax(x, axes)))
	sum := b.Sum(e, axes)
	rounded := b.Widen(b.Convert(sum, x.DType))
	sum = b.Apply(graph.OpSelect, b.WithNumber(graph.OpLt, rounded, math.Inf(1)), rounded, sum)
	return b.Convert(b.withReduced(graph.OpDiv, e, sum, axes), x.DType)
}

// LogSoftmax returns the logarithm of Softmax.
func (b Builder) LogSoftmax(x *graph.Value, axes []int) *graph.Value {
	return b.inFloat(x, func(x *graph.Value) *graph.Value {
		// Adding the negated maximum gives the same differences anew, which is quicker than storing them.
		shifted := b.withReduced(graph.OpAdd, x, b.Apply(graph.OpNeg, b.Fold(graph.OpMax, x, axes)), axes)
		return b.withReduced(graph.OpSub, shifted, b.logSumExpOfShifted(b.lessMax(x, axes), axes), axes)
	})
}

// logSumExpOfShifted takes values whose maximum over axes is 0.
func (b Builder) logSumExpOfShifted(shifted *graph.Value, axes []int) *graph.Value {
	// A maximum's term is 1. It stays out of the sum, or a log near 0 would be rounded away.
	isMax := b.Apply(graph.OpEq, shifted, b.Like(shifted, 0))
	sums := []*graph.Value{b.Apply(graph.OpSelect, isMax, b.Like(shifted, 0), b.Apply(graph.OpExp, shifted)), b.Convert(isMax, shifted.DType)}
	if len(axes) > 0 {
		sums = b.ReduceEach([]graph.Op{graph.OpAdd, graph.OpAdd}, sums, axes)
	}
	below, ties := sums[0], b.WithNumber(graph.OpSub, sums[1], 1)
	return b.Apply(graph.OpLog1p, b.Apply(graph.OpAdd, below, ties))
}

// Log returns the natural logarithm. That of sum(exp(x - max(x))), which is how
// exporters spell LogSoftmax out, gets the accuracy that [Builder.LogSoftmax] has.
func (b Builder) Log(x *graph.Value) *graph.Value {
	shifted, axes := b.shiftedTerms(x)
	if shifted == nil {
		return b.Apply(graph.OpLog, x)
	}
	return b.AssumeShape(b.Convert(b.logSumExpOfShifted(b.Widen(shifted), axes), x.DType), x.Shape)
}

// shiftedTerms finds x - max(x) in a sum of its exponentials over the same axes, or returns nil.
func (b Builder) shiftedTerms(total *graph.Value) (shifted *graph.Value, axes []int) {
	through := func(v *graph.Value, op graph.Op) *graph.Value {
		if n := v.From(op); n != nil {
			return n.Args[0]
		}
		return v
	}
	total = through(total, graph.OpReshape)
	sum := through(total, graph.OpConvert).From(graph.OpReduce)
	if sum == nil {
		return nil, nil
	}
	exp := through(sum.Args[0], graph.OpConvert).From(graph.OpExp)
	if exp == nil || exp.Args[0].From(graph.OpSub) == nil {
		return nil, nil
	}
	// The builder shares equal nodes, so building the pattern again tests for it.
	x := exp.Args[0].Node.Args[0]
	shifted = b.Elementwise(graph.OpSub, x, b.Unsqueeze(b.Fold(graph.OpMax, x, sum.Axes), sum.Axes))
	if shifted != exp.Args[0] || b.Sum(exp.Results[0], sum.Axes) != total {
		return nil, nil
	}
	return shifted, sum.Axes
}

func (b Builder) lessMax(x *graph.Value, axes []int) *graph.Value {
	return b.withReduced(graph.OpSub, x, b.Fold(graph.OpMax, x, axes), axes)
}

// SoftmaxOfNonZero is a softmax that leaves out the scores which are zero, or nearly so.
func (b Builder) SoftmaxOfNonZero(x *graph.Value, axes []int) *graph.Value {
	const nearly = 1e-7
	absent := b.WithNumber(graph.OpLe, b.Apply(graph.OpAbs, x), nearly)
	return b.Softmax(b.Apply(graph.OpSelect, absent, b.Like(x, math.Inf(-1)), x), axes)
}
