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
		shifted := b.lessMax(x, axes)
		return b.withReduced(graph.OpSub, shifted, b.logSumExpOfShifted(shifted, axes), axes)
	})
}

// logSumExpOfShifted takes values whose maximum over axes is 0.
func (b Builder) logSumExpOfShifted(shifted *graph.Value, axes []int) *graph.Value {
	// A maximum's term is 1. It stays out of the sum, or a log near 0 would be rounded away.
	isMax := b.Apply(graph.OpEq, shifted, b.Like(shifted, 0))
	below := b.Sum(b.Apply(graph.OpSelect, isMax, b.Like(shifted, 0), b.Apply(graph.OpExp, shifted)), axes)
	ties := b.WithNumber(graph.OpSub, b.Sum(b.Convert(isMax, shifted.DType), axes), 1)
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

// Standardize gives x mean 0 and variance 1 over axes, as layer and instance
// norms do. The results are widened, and the statistics lack those axes.
func (b Builder) Standardize(x *graph.Value, axes []int, epsilon float64) (y, mean, invStdDev *graph.Value) {
	x = b.Widen(x)
	mean = b.Mean(x, axes)
	// The variance is taken of centred values: E[x²] - E[x]² would cancel.
	y, invStdDev = b.DivideByRMS(b.withReduced(graph.OpSub, x, mean, axes), axes, epsilon)
	return y, mean, invStdDev
}

// DivideByRMS divides x by its root mean square over axes. The results are widened.
func (b Builder) DivideByRMS(x *graph.Value, axes []int, epsilon float64) (y, factor *graph.Value) {
	x = b.Widen(x)
	factor = b.inverseRoot(b.Mean(b.Square(x), axes), epsilon)
	return b.withReduced(graph.OpMul, x, factor, axes), factor
}

func (b Builder) inverseRoot(x *graph.Value, epsilon float64) *graph.Value {
	return b.Reciprocal(b.Apply(graph.OpSqrt, b.WithNumber(graph.OpAdd, x, epsilon)))
}

// ApplyFrom applies op to x and an operand that is converted to x's type and
// broadcast with its first axis as the given one. A nil operand leaves x as it is.
func (b Builder) ApplyFrom(op graph.Op, x, operand *graph.Value, axis int) *graph.Value {
	if operand == nil {
		return x
	}
	return b.Apply(op, x, b.BroadcastFrom(b.Convert(operand, x.DType), x.Shape, axis))
}

// BatchNorm normalises x by fixed statistics. They, the scale and the bias start at the given axis of x.
func (b Builder) BatchNorm(x, scale, bias, mean, variance *graph.Value, axis int, epsilon float64) *graph.Value {
	return b.inFloat(x, func(x *graph.Value) *graph.Value {
		factor := b.ApplyFrom(graph.OpMul, b.inverseRoot(b.Convert(variance, x.DType), epsilon), scale, 0)
		scaled := b.ApplyFrom(graph.OpMul, b.ApplyFrom(graph.OpSub, x, mean, axis), factor, axis)
		return b.ApplyFrom(graph.OpAdd, scaled, bias, axis)
	})
}
