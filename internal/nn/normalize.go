package nn

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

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

// BatchNorm normalises x by fixed statistics. They, the scale and the bias start at the given axis of x.
func (b Builder) BatchNorm(x, scale, bias, mean, variance *graph.Value, axis int, epsilon float64) *graph.Value {
	return b.inFloat(x, func(x *graph.Value) *graph.Value {
		factor := b.ApplyFrom(graph.OpMul, b.inverseRoot(b.Convert(variance, x.DType), epsilon), scale, 0)
		scaled := b.ApplyFrom(graph.OpMul, b.ApplyFrom(graph.OpSub, x, mean, axis), factor, axis)
		return b.ApplyFrom(graph.OpAdd, scaled, bias, axis)
	})
}

// Moments returns the mean and the variance over axes, widened.
func (b Builder) Moments(x *graph.Value, axes []int) (mean, variance *graph.Value) {
	x = b.Widen(x)
	mean = b.Mean(x, axes)
	return mean, b.Mean(b.Square(b.withReduced(graph.OpSub, x, mean, axes)), axes)
}

// StandardScore returns (x - mean) / (deviation + epsilon) over axes.
func (b Builder) StandardScore(x *graph.Value, axes []int, epsilon float64) *graph.Value {
	return b.inFloat(x, func(x *graph.Value) *graph.Value {
		mean, variance := b.Moments(x, axes)
		deviation := b.WithNumber(graph.OpAdd, b.Apply(graph.OpSqrt, variance), epsilon)
		return b.withReduced(graph.OpDiv, b.withReduced(graph.OpSub, x, mean, axes), deviation, axes)
	})
}

// DivideByNorm divides x by a norm over axes, such as [Builder.NormL2]. Where that is 0, so is the result.
func (b Builder) DivideByNorm(x *graph.Value, axes []int, norm func(Builder, *graph.Value, []int) *graph.Value) *graph.Value {
	return b.inFloat(x, func(x *graph.Value) *graph.Value {
		length := norm(b, x, axes)
		return b.withReduced(graph.OpDiv, x, b.nonZeroDivisor(length), axes)
	})
}

// StandardizeGroups splits the channels of [batch, channels, ...] into groups, and
// standardises each. The result is widened, and is [batch, groups, channels/groups, ...].
func (b Builder) StandardizeGroups(x *graph.Value, groups int, epsilon float64) *graph.Value {
	if x.Rank() < 2 || groups < 1 || groups > dim.MaxSize {
		b.Failf("cannot split the channels of %s into %d groups", x.Type, groups)
	}
	count := dim.Const(groups)
	b.Require(dim.Mod(x.Shape[1], count).Times(-1), "cannot split ", x.Shape[1], " channels into ", groups, " groups")
	x = b.AssumeShape(x, slices.Concat(dim.Shape{x.Shape[0], count, dim.Div(x.Shape[1], count)}, x.Shape[2:]))
	y, _, _ := b.Standardize(x, graph.AxisRange(2, x.Rank()), epsilon)
	return y
}

// BatchNormGradient takes the gradient of the result of a batch norm whose statistics are those of x back to its operands.
func (b Builder) BatchNormGradient(x, scale, mean, variance, gradient *graph.Value, axis int, epsilon float64) (ofX, ofScale, ofBias *graph.Value) {
	others, factor := graph.OtherAxes(x.Rank(), []int{axis}), b.inverseRoot(variance, epsilon)
	standard := b.ApplyFrom(graph.OpMul, b.ApplyFrom(graph.OpSub, x, mean, axis), factor, axis)
	ofScale, ofBias = b.Sum(b.Apply(graph.OpMul, gradient, standard), others), b.Sum(gradient, others)
	shared := b.ApplyFrom(graph.OpAdd, b.ApplyFrom(graph.OpMul, standard, ofScale, axis), ofBias, axis)
	centred := b.Apply(graph.OpSub, gradient, b.WithSize(graph.OpDiv, shared, graph.Pick(x.Shape, others).Count()))
	return b.ApplyFrom(graph.OpMul, centred, b.Apply(graph.OpMul, scale, factor), axis), ofScale, ofBias
}
