package nn

import (
	"math"

	"github.com/eyrie-ml/eyrie/internal/graph"
)

// The functions here and in gamma.go compute in f64, so narrower results are all but correctly rounded.

// Erfc returns 1 - erf(x), also where that is tiny.
func (b Builder) Erfc(x *graph.Value) *graph.Value {
	return b.inF64(x, func(x term) term {
		a := x.with(graph.OpMin, 28) // beyond which the result is 0
		high, low := a.halves()
		tail := a.squeezed(4).polynomial(erfcFit).div(a.mul(2).add(1))
		tail = tail.mul(low.mul(a.add(high)).neg().exp()).mul(high.square().neg().exp())
		return tail.but(x.lt(0.5), x.apply(graph.OpErf).from(1))
	})
}

// squeezed maps the numbers from 0 to infinity to those from -1 to 1, and middle to 0.
func (x term) squeezed(middle float64) term { return x.sub(middle).div(x.add(middle)) }

// ErfInv returns the inverse of erf.
func (b Builder) ErfInv(x *graph.Value) *graph.Value {
	return b.inF64(x, func(x term) term {
		root := x.from(1).mul(x.add(1)).log().neg().with(graph.OpMax, 0).sqrt()
		ratio := root.sub(4.25).polynomial(erfInvTailFit).but(root.lt(2.5), root.square().sub(3.125).polynomial(erfInvFit))
		return ratio.but(x.abs().eq(1), inf).mul(x)
	})
}

// BesselI0e returns the modified Bessel function of order 0, times exp(-|x|).
func (b Builder) BesselI0e(x *graph.Value) *graph.Value {
	return b.inF64(x, func(x term) term {
		a := x.abs()
		return a.squeezed(8).polynomial(besselI0Fit).div(a.add(4).sqrt()).but(a.eq(inf), 0)
	})
}

// BesselI1e returns the modified Bessel function of order 1, times exp(-|x|).
func (b Builder) BesselI1e(x *graph.Value) *graph.Value {
	return b.inF64(x, func(x term) term {
		a := x.abs()
		y := a.squeezed(8).polynomial(besselI1Fit).div(a.add(4).sqrt()).mul(a.div(a.add(4)))
		return y.but(a.eq(inf), 0).signedAs(x)
	})
}

// Atan2 returns the angle of the point (x, y), with the special cases of C.
func (b Builder) Atan2(y, x *graph.Value) *graph.Value {
	return b.inFloat(y, func(y *graph.Value) *graph.Value { return atan2(b.term(y), b.term(b.Convert(x, y.DType))).v })
}

func atan2(y, x term) term {
	slope := y.div(x).abs().but(y.abs().eq(x.abs()), y.abs().with(graph.OpMin, 1).apply(graph.OpCeil))
	angle := slope.apply(graph.OpAtan)
	return angle.but(x.isMinus(), angle.from(math.Pi)).signedAs(y)
}

// NextAfter returns the float that follows x on the way to y.
func (b Builder) NextAfter(x, y *graph.Value) *graph.Value {
	from, to := b.term(x), b.term(y)
	bits := from.bits()
	next := bits.sub(1).but(from.lt(to).eq(from.gt(0)), bits.add(1)).as(x.DType)
	next = next.but(from.eq(0), bits.like(1).as(x.DType).signedAs(to))
	return next.but(from.eq(to), to).but(from.ne(from).or(to.ne(to)), nan).v
}
