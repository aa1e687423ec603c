package nn

import (
	"math"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Reciprocal returns 1 / x.
func (b Builder) Reciprocal(x *graph.Value) *graph.Value {
	return b.Apply(graph.OpDiv, b.Like(x, 1), x)
}

// Square returns x * x.
func (b Builder) Square(x *graph.Value) *graph.Value { return b.Apply(graph.OpMul, x, x) }

// Scale returns c * x.
func (b Builder) Scale(x *graph.Value, c float64) *graph.Value {
	if c == 1 {
		return x
	}
	return b.WithNumber(graph.OpMul, x, c)
}

// IsNaN reports where x is not a number.
func (b Builder) IsNaN(x *graph.Value) *graph.Value { return b.Apply(graph.OpNe, x, x) }

func (b Builder) isNegative(x *graph.Value) *graph.Value { return b.WithNumber(graph.OpLt, x, 0) }

// Sign returns -1, 0 or 1, and NaN for NaN.
func (b Builder) Sign(x *graph.Value) *graph.Value {
	positive := b.Apply(graph.OpSelect, b.Apply(graph.OpLt, b.Like(x, 0), x), b.Like(x, 1), x)
	return b.Apply(graph.OpSelect, b.isNegative(x), b.Like(x, -1), positive)
}

// FloorMod returns the remainder that has the divisor's sign, as Python's %.
func (b Builder) FloorMod(x, y *graph.Value) *graph.Value {
	aligned := b.Align(x, y)
	x, y = aligned[0], aligned[1]
	r := b.Apply(graph.OpRem, x, y)
	signsDiffer := b.Apply(graph.OpNe, b.isNegative(r), b.isNegative(y))
	wraps := b.Apply(graph.OpAnd, signsDiffer, b.WithNumber(graph.OpNe, r, 0))
	r = b.Apply(graph.OpSelect, wraps, b.Apply(graph.OpAdd, r, y), r)
	if !r.DType.IsFloat() {
		return r
	}
	magnitude := b.Apply(graph.OpAbs, r) // so that zero takes the sign too
	return b.Apply(graph.OpSelect, b.isNegative(y), b.Apply(graph.OpNeg, magnitude), magnitude)
}

// Pow raises x to a power of any numeric type. The result has x's type.
func (b Builder) Pow(x, y *graph.Value) *graph.Value {
	aligned := b.Align(x, y)
	x, y = aligned[0], aligned[1]
	if exponent := y.Splat(); exponent != nil {
		switch c := exponent.Float(0); {
		case c == 1:
			return x
		case c == 2:
			return b.Square(x)
		case c == 3:
			wide := b.Widen(x)
			return b.Convert(b.Apply(graph.OpMul, b.Square(wide), wide), x.DType)
		case c == -1 && x.DType.IsFloat():
			return b.Reciprocal(x)
		}
	}
	if x.DType.IsInteger() && y.DType.IsInteger() {
		return b.integerPow(x, y)
	}
	wide := tensor.F64
	if x.DType.IsFloat() && x.DType != tensor.F64 && fitsF32(y) {
		wide = tensor.F32
	}
	y = b.Convert(y, wide)
	power := b.Apply(graph.OpPow, b.Convert(x, wide), y)
	if x.DType.IsInteger() {
		// A whole power that comes out an ulp short must not be truncated.
		whole := b.Apply(graph.OpEq, y, b.Apply(graph.OpFloor, b.Apply(graph.OpAbs, y)))
		power = b.Apply(graph.OpSelect, whole, b.Apply(graph.OpRound, power), power)
	}
	return b.Convert(power, x.DType)
}

func fitsF32(x *graph.Value) bool {
	if c := x.Splat(); c != nil {
		return float64(float32(c.Float(0))) == c.Float(0)
	}
	return x.DType == tensor.F32 || x.DType.Bits() <= 16
}

// integerPow squares and multiplies, which is exact where f64 is not.
func (b Builder) integerPow(x, y *graph.Value) *graph.Value {
	power, square, bits := b.Like(x, 1), x, y
	for range y.DType.Bits() {
		odd := b.Convert(b.WithNumber(graph.OpAnd, bits, 1), tensor.Bool)
		power = b.Apply(graph.OpSelect, odd, b.Apply(graph.OpMul, power, square), power)
		square, bits = b.Square(square), b.WithNumber(graph.OpShr, bits, 1)
	}
	fraction := b.Apply(graph.OpAnd, b.isNegative(y), b.WithNumber(graph.OpNe, b.Apply(graph.OpAbs, x), 1))
	return b.Apply(graph.OpSelect, fraction, b.Like(x, 0), power)
}

// Clamp limits x to a range. If low is above high, high wins.
func (b Builder) Clamp(x *graph.Value, low, high float64) *graph.Value {
	return b.WithNumber(graph.OpMin, b.WithNumber(graph.OpMax, x, low), high)
}

func (b Builder) oneMinus(x *graph.Value) *graph.Value { return b.Apply(graph.OpSub, b.Like(x, 1), x) }

// zeroUnless returns x where cond holds.
func (b Builder) zeroUnless(cond, x *graph.Value) *graph.Value {
	return b.Elementwise(graph.OpSelect, cond, x, b.Scalar(x.DType, 0))
}

// replace returns x with a number wherever a condition holds.
func (b Builder) replace(x, where *graph.Value, number float64) *graph.Value {
	return b.Apply(graph.OpSelect, where, b.Like(x, number), x)
}

// nonZeroDivisor replaces 0 by infinity, so that finite numbers divided by it give 0.
func (b Builder) nonZeroDivisor(x *graph.Value) *graph.Value {
	return b.Apply(graph.OpSelect, b.WithNumber(graph.OpEq, x, 0), b.Like(x, math.Inf(1)), x)
}
