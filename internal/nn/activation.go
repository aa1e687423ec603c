package nn

import (
	"math"

	"github.com/eyrie-ml/eyrie/internal/graph"
)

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
	return b.zeroUnless(b.Apply(graph.OpLt, b.Like(x, limit), x), y)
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
	first := b.firstMaxAt(x, position, axes)
	return b.Convert(b.withReduced(graph.OpEq, position, first, axes), x.DType)
}

// SplitGelu multiplies the first half of the last axis by the Gelu of the second.
func (b Builder) SplitGelu(x *graph.Value) *graph.Value {
	if x.Rank() == 0 {
		b.Failf("cannot split a scalar")
	}
	halves := b.EqualParts(x, x.Rank()-1, 2)
	return b.Apply(graph.OpMul, halves[0], b.Gelu(halves[1]))
}

// Relu returns max(x, 0).
func (b Builder) Relu(x *graph.Value) *graph.Value { return b.WithNumber(graph.OpMax, x, 0) }

// PRelu multiplies the negative elements of x by a slope that broadcasts to it.
func (b Builder) PRelu(x, slope *graph.Value) *graph.Value {
	wide := b.Widen(x)
	scaled := b.Apply(graph.OpMul, wide, b.BroadcastTo(b.Widen(slope), x.Shape))
	return b.Convert(b.Apply(graph.OpSelect, b.isNegative(wide), scaled, wide), x.DType)
}

// LeakyRelu multiplies the negative elements of x by alpha.
func (b Builder) LeakyRelu(x *graph.Value, alpha float64) *graph.Value {
	return b.inFloat(x, func(x *graph.Value) *graph.Value { return b.PRelu(x, b.Scalar(x.DType, alpha)) })
}

// Elu replaces the negative elements of x by alpha * (exp(x) - 1).
func (b Builder) Elu(x *graph.Value, alpha float64) *graph.Value {
	return b.inFloat(x, func(x *graph.Value) *graph.Value {
		return b.Apply(graph.OpSelect, b.isNegative(x), b.Scale(b.Apply(graph.OpExpm1, x), alpha), x)
	})
}

// HardSigmoid clamps alpha*x + beta between 0 and 1.
func (b Builder) HardSigmoid(x *graph.Value, alpha, beta float64) *graph.Value {
	return b.inFloat(x, func(x *graph.Value) *graph.Value {
		return b.Clamp(b.WithNumber(graph.OpAdd, b.Scale(x, alpha), beta), 0, 1)
	})
}

// HardSwish returns x * HardSigmoid(x, 1/6, 1/2).
func (b Builder) HardSwish(x *graph.Value) *graph.Value {
	return b.inFloat(x, func(x *graph.Value) *graph.Value {
		return b.Apply(graph.OpMul, x, b.HardSigmoid(x, 1.0/6, 0.5))
	})
}

// Softplus returns log(1 + exp(x)), in a form that does not overflow.
func (b Builder) Softplus(x *graph.Value) *graph.Value {
	return b.inFloat(x, func(x *graph.Value) *graph.Value {
		small := b.Apply(graph.OpExp, b.Apply(graph.OpNeg, b.Apply(graph.OpAbs, x)))
		return b.Apply(graph.OpAdd, b.Relu(x), b.Apply(graph.OpLog1p, small))
	})
}

// Gelu returns x times the normal distribution function of x.
func (b Builder) Gelu(x *graph.Value) *graph.Value {
	return b.inFloat(x, func(x *graph.Value) *graph.Value {
		return b.gate(x, b.Apply(graph.OpErf, b.Scale(x, 1/math.Sqrt2)))
	})
}

// GeluTanh is the usual approximation of Gelu.
func (b Builder) GeluTanh(x *graph.Value) *graph.Value {
	return b.inFloat(x, func(x *graph.Value) *graph.Value {
		cubic := b.Apply(graph.OpAdd, x, b.Scale(b.Apply(graph.OpMul, b.Square(x), x), 0.044715))
		return b.gate(x, b.Apply(graph.OpTanh, b.Scale(cubic, math.Sqrt(2/math.Pi))))
	})
}

// gate returns x * (1 + s) / 2.
func (b Builder) gate(x, s *graph.Value) *graph.Value {
	return b.Apply(graph.OpMul, b.Scale(x, 0.5), b.WithNumber(graph.OpAdd, s, 1))
}
