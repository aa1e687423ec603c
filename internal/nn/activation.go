package nn

import "github.com/eyrie-ml/eyrie/internal/graph"

// Celu replaces the negative elements of x by alpha * (exp(x/alpha) - 1).
func (b Builder) Celu(x *graph.Value, alpha float64) *graph.Value {
	return b.inFloat(x, func(x *graph.Value) *graph.Value {
		curve := b.Scale(b.Apply(graph.OpExpm1, b.WithNumber(graph.OpDiv, x, alpha)), alpha)
		return b.Apply(graph.OpSelect, b.isNegative(x), curve, x)
	})
}

// Selu returns gamma * Elu(x, alpha).
func (b Builder) Selu(x *graph.Value, alpha, gamma float64) *graph.Value {
	return b.inFloat(x, func(x *graph.Value) *graph.Value { return b.Scale(b.Elu(x, alpha), gamma) })
}

// Shrink zeroes the elements within limit of 0, and moves the others toward 0 by bias.
func (b Builder) Shrink(x *graph.Value, limit, bias float64) *graph.Value {
	return b.inFloat(x, func(x *graph.Value) *graph.Value {
		above := b.keepAbove(x, limit, b.WithNumber(graph.OpSub, x, bias))
		return b.Apply(graph.OpSelect, b.WithNumber(graph.OpLt, x, -limit), b.WithNumber(graph.OpAdd, x, bias), above)
	})
}

// ThresholdedRelu zeroes the elements that are not above limit.
func (b Builder) ThresholdedRelu(x *graph.Value, limit float64) *graph.Value {
	return b.inFloat(x, func(x *graph.Value) *graph.Value { return b.keepAbove(x, limit, x) })
}

// keepAbove returns y where x is above limit, and 0 elsewhere.
func (b Builder) keepAbove(x *graph.Value, limit float64, y *graph.Value) *graph.Value {
	return b.Apply(graph.OpSelect, b.Apply(graph.OpLt, b.Like(x, limit), x), y, b.Like(y, 0))
}

// Softsign returns x / (1 + |x|).
func (b Builder) Softsign(x *graph.Value) *graph.Value {
	return b.inFloat(x, func(x *graph.Value) *graph.Value {
		return b.Apply(graph.OpDiv, x, b.WithNumber(graph.OpAdd, b.Apply(graph.OpAbs, x), 1))
	})
}

// Swish returns x * logistic(alpha * x).
func (b Builder) Swish(x *graph.Value, alpha float64) *graph.Value {
	return b.inFloat(x, func(x *graph.Value) *graph.Value {
		return b.Apply(graph.OpMul, x, b.Apply(graph.OpLogistic, b.Scale(x, alpha)))
	})
}

// Mish returns x * tanh(Softplus(x)).
func (b Builder) Mish(x *graph.Value) *graph.Value {
	return b.inFloat(x, func(x *graph.Value) *graph.Value {
		return b.Apply(graph.OpMul, x, b.Apply(graph.OpTanh, b.Softplus(x)))
	})
}

// Hardmax is 1 at the first maximum over axes, and 0 elsewhere.
func (b Builder) Hardmax(x *graph.Value, axes []int) *graph.Value {
	position := b.Broadcast(b.flatPositions(graph.Pick(x.Shape, axes)), x.Shape, axes)
	first := b.extremeAt(graph.OpMax, graph.OpMin, x, position, axes)
	return b.Convert(b.withReduced(graph.OpEq, position, first, axes), x.DType)
}
