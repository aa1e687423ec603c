package nn

import (
	"math"

	"github.com/eyrie-ml/eyrie/internal/graph"
)

// Tan returns the tangent.
func (b Builder) Tan(x *graph.Value) *graph.Value {
	return b.inFloat(x, func(x *graph.Value) *graph.Value {
		return b.Apply(graph.OpDiv, b.Apply(graph.OpSin, x), b.Apply(graph.OpCos, x))
	})
}

// Asin returns the inverse sine.
func (b Builder) Asin(x *graph.Value) *graph.Value {
	return b.inFloat(x, func(x *graph.Value) *graph.Value {
		// The square of the cosine is 1 - x², which cancels near 1 unless it is factored.
		direct := b.oneMinus(b.Square(x))
		factored := b.Apply(graph.OpMul, b.oneMinus(x), b.WithNumber(graph.OpAdd, x, 1))
		square := b.Apply(graph.OpSelect, b.WithNumber(graph.OpLt, direct, 0.5), factored, direct)
		return b.Apply(graph.OpAtan, b.Apply(graph.OpDiv, x, b.Apply(graph.OpSqrt, square)))
	})
}

// Acos returns the inverse cosine.
func (b Builder) Acos(x *graph.Value) *graph.Value {
	return b.inFloat(x, func(x *graph.Value) *graph.Value {
		ratio := b.Apply(graph.OpDiv, b.oneMinus(x), b.WithNumber(graph.OpAdd, x, 1))
		return b.Scale(b.Apply(graph.OpAtan, b.Apply(graph.OpSqrt, ratio)), 2)
	})
}

// Sinh returns the hyperbolic sine.
func (b Builder) Sinh(x *graph.Value) *graph.Value {
	return b.odd(x, func(a *graph.Value) *graph.Value {
		return b.hyperbolic(a, func(expm1, exp *graph.Value) *graph.Value {
			return b.Apply(graph.OpAdd, expm1, b.Apply(graph.OpDiv, expm1, exp))
		})
	})
}

// Cosh returns the hyperbolic cosine.
func (b Builder) Cosh(x *graph.Value) *graph.Value {
	return b.inFloat(x, func(x *graph.Value) *graph.Value {
		return b.hyperbolic(b.Apply(graph.OpAbs, x), func(_, exp *graph.Value) *graph.Value {
			return b.Apply(graph.OpAdd, exp, b.Reciprocal(exp))
		})
	})
}

// hyperbolic returns half of what twice makes of exp(a) - 1 and exp(a). For a
// large a that is exp(a-1) * e/2, which stays finite a little longer than exp(a).
func (b Builder) hyperbolic(a *graph.Value, twice func(expm1, exp *graph.Value) *graph.Value) *graph.Value {
	moderate := b.WithNumber(graph.OpLt, a, 80)
	expm1 := b.Apply(graph.OpExpm1, b.Apply(graph.OpSelect, moderate, a, b.WithNumber(graph.OpSub, a, 1)))
	usual := b.Scale(twice(expm1, b.WithNumber(graph.OpAdd, expm1, 1)), 0.5)
	return b.Apply(graph.OpSelect, moderate, usual, b.Scale(expm1, math.E/2))
}

// Asinh returns the inverse hyperbolic sine.
func (b Builder) Asinh(x *graph.Value) *graph.Value {
	return b.odd(x, func(a *graph.Value) *graph.Value {
		root := b.Apply(graph.OpSqrt, b.WithNumber(graph.OpAdd, b.Square(a), 1))
		return b.logOfAboutTwice(a, b.Apply(graph.OpDiv, b.Square(a), b.WithNumber(graph.OpAdd, root, 1)))
	})
}

// Acosh returns the inverse hyperbolic cosine.
func (b Builder) Acosh(x *graph.Value) *graph.Value {
	return b.inFloat(x, func(x *graph.Value) *graph.Value {
		a := b.WithNumber(graph.OpSub, x, 1)
		y := b.logOfAboutTwice(a, b.Apply(graph.OpSqrt, b.Apply(graph.OpAdd, b.Square(a), b.Scale(a, 2))))
		return b.Apply(graph.OpSelect, b.isNegative(a), b.Like(x, math.NaN()), y)
	})
}

// logOfAboutTwice returns log(1 + a + rest), for a rest that approaches a as that
// grows. It does not read rest where the square of a would overflow.
func (b Builder) logOfAboutTwice(a, rest *graph.Value) *graph.Value {
	moderate := b.WithNumber(graph.OpLt, a, 0x1p60)
	log := b.Apply(graph.OpLog1p, b.Apply(graph.OpSelect, moderate, b.Apply(graph.OpAdd, a, rest), a))
	return b.Apply(graph.OpSelect, moderate, log, b.WithNumber(graph.OpAdd, log, math.Ln2))
}

// Atanh returns the inverse hyperbolic tangent.
func (b Builder) Atanh(x *graph.Value) *graph.Value {
	return b.odd(x, func(a *graph.Value) *graph.Value {
		return b.Scale(b.Apply(graph.OpLog1p, b.Scale(b.Apply(graph.OpDiv, a, b.oneMinus(a)), 2)), 0.5)
	})
}

// odd extends a function of magnitudes to negative numbers and to -0.
func (b Builder) odd(x *graph.Value, f func(magnitude *graph.Value) *graph.Value) *graph.Value {
	return b.inFloat(x, func(x *graph.Value) *graph.Value {
		return b.Apply(graph.OpMul, f(b.Apply(graph.OpAbs, x)), b.Sign(x))
	})
}
