package nn

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// A term is a tensor in a long elementwise formula, which then reads from left to right.
type term struct {
	b Builder
	v *graph.Value
}

// An operand is a term of the same shape, or a number.
type operand interface{ term | int | float64 }

var inf, nan = math.Inf(1), math.NaN()

func (b Builder) term(x *graph.Value) term { return term{b, x} }

// wide returns x in f64.
func (b Builder) wide(x *graph.Value) term { return term{b, b.Convert(x, tensor.F64)} }

// inF64 computes f in f64, and converts back.
func (b Builder) inF64(x *graph.Value, f func(x term) term) *graph.Value {
	return b.Convert(f(b.wide(x)).v, x.DType)
}

// like returns y, and makes of a number a term of x's type.
func (x term) like[T operand](y T) term {
	switch y := any(y).(type) {
	case int:
		return x.like(float64(y))
	case float64:
		return term{x.b, x.b.Like(x.v, y)}
	}
	return any(y).(term)
}

func (x term) apply(op graph.Op) term { return term{x.b, x.b.Apply(op, x.v)} }

func (x term) with[T operand](op graph.Op, y T) term {
	return term{x.b, x.b.Apply(op, x.v, x.like(y).v)}
}

func (x term) through(f func(Builder, *graph.Value) *graph.Value) term { return term{x.b, f(x.b, x.v)} }

func (x term) add[T operand](y T) term { return x.with(graph.OpAdd, y) }
func (x term) sub[T operand](y T) term { return x.with(graph.OpSub, y) }
func (x term) mul[T operand](y T) term { return x.with(graph.OpMul, y) }
func (x term) div[T operand](y T) term { return x.with(graph.OpDiv, y) }
func (x term) eq[T operand](y T) term  { return x.with(graph.OpEq, y) }
func (x term) ne[T operand](y T) term  { return x.with(graph.OpNe, y) }
func (x term) lt[T operand](y T) term  { return x.with(graph.OpLt, y) }
func (x term) le[T operand](y T) term  { return x.with(graph.OpLe, y) }
func (x term) gt[T operand](y T) term  { return x.like(y).lt(x) }
func (x term) ge[T operand](y T) term  { return x.like(y).le(x) }
func (x term) and(y term) term         { return x.with(graph.OpAnd, y) }
func (x term) or(y term) term          { return x.with(graph.OpOr, y) }
func (x term) neg() term               { return x.apply(graph.OpNeg) }
func (x term) abs() term               { return x.apply(graph.OpAbs) }
func (x term) sqrt() term              { return x.apply(graph.OpSqrt) }
func (x term) exp() term               { return x.apply(graph.OpExp) }
func (x term) log() term               { return x.apply(graph.OpLog) }
func (x term) log1p() term             { return x.apply(graph.OpLog1p) }
func (x term) sin() term               { return x.apply(graph.OpSin) }
func (x term) cos() term               { return x.apply(graph.OpCos) }
func (x term) floor() term             { return x.apply(graph.OpFloor) }
func (x term) square() term            { return x.mul(x) }
func (x term) isInf() term             { return x.abs().eq(inf) }
func (x term) isWhole() term           { return x.eq(x.floor()) }
func (x term) isOdd() term             { return x.mul(0.5).floor().ne(x.mul(0.5)) }

// from returns c - x.
func (x term) from(c float64) term { return x.like(c).sub(x) }

// under returns c / x.
func (x term) under(c float64) term { return x.like(c).div(x) }

// but returns y where a condition holds, and x elsewhere.
func (x term) but[T operand](where term, y T) term {
	return term{x.b, x.b.Apply(graph.OpSelect, where.v, x.like(y).v, x.v)}
}

// bits returns those of a float as a signed integer.
func (x term) bits() term {
	signed := map[int]tensor.DType{16: tensor.I16, 32: tensor.I32, 64: tensor.I64}
	return x.as(signed[x.v.DType.Bits()])
}

func (x term) as(dtype tensor.DType) term { return term{x.b, x.b.Bitcast(x.v, dtype)} }

// isMinus reports where the sign bit is set.
func (x term) isMinus() term { return x.bits().lt(0) }

// signedAs returns x with the sign of y.
func (x term) signedAs(y term) term { return x.abs().but(y.isMinus(), x.abs().neg()) }

// polynomial takes its coefficients from the constant one up.
func (x term) polynomial(coefficients []float64) term {
	last := len(coefficients) - 1
	sum := x.like(coefficients[last])
	for _, c := range slices.Backward(coefficients[:last]) {
		sum = sum.mul(x).add(c)
	}
	return sum
}

// halves cuts an f64 in two, so that their products do not round.
func (x term) halves() (high, low term) {
	high = x.bits().add(1<<26).with(graph.OpAnd, -1<<27).as(tensor.F64)
	return high, x.sub(high)
}

// addExactly returns the rounded sum, and what rounding lost.
func (x term) addExactly(y term) (sum, lost term) {
	sum = x.add(y)
	added := sum.sub(x)
	return sum, x.sub(sum.sub(added)).add(y.sub(added))
}

// plusSquares returns x + y² + z² as if it were summed in twice the precision of f64.
func (x term) plusSquares(y, z term) term {
	yHigh, yLow := y.halves()
	zHigh, zLow := z.halves()
	sum, lost := x, x.like(0)
	for _, t := range []term{yHigh.square(), zHigh.square(), yHigh.mul(yLow).mul(2), zHigh.mul(zLow).mul(2), yLow.square(), zLow.square()} {
		next, more := sum.addExactly(t)
		sum, lost = next, lost.add(more)
	}
	return sum.add(lost)
}
