package nn

import (
	"math"

	"github.com/eyrie-ml/eyrie/internal/graph"
)

// Swapping the parts before and after turns an odd hyperbolic function into its circular one, and back.
func circular(f func(point) point) func(point) point {
	return func(z point) point { return f(z.swapped()).swapped() }
}

// ComplexSinh returns the hyperbolic sine.
func (b Builder) ComplexSinh(z Complex) Complex { return b.inPlane(z, point.sinh) }

// ComplexSin returns the sine.
func (b Builder) ComplexSin(z Complex) Complex { return b.inPlane(z, circular(point.sinh)) }

// ComplexCosh returns the hyperbolic cosine.
func (b Builder) ComplexCosh(z Complex) Complex { return b.inPlane(z, point.cosh) }

// ComplexCos returns the cosine.
func (b Builder) ComplexCos(z Complex) Complex {
	return b.inPlane(z, func(z point) point { return z.timesI().cosh() })
}

// ComplexTanh returns the hyperbolic tangent.
func (b Builder) ComplexTanh(z Complex) Complex { return b.inPlane(z, point.tanh) }

// ComplexTan returns the tangent.
func (b Builder) ComplexTan(z Complex) Complex { return b.inPlane(z, circular(point.tanh)) }

func (z point) sinh() point {
	w := z.direction()
	return point{w.x.timesSinh(z.x), w.y.timesCosh(z.x)}
}

func (z point) cosh() point {
	w := z.direction()
	return point{w.x.timesCosh(z.x), w.y.timesSinh(z.x)}
}

func (x term) timesCosh(t term) term { return x.timesHyperbolic(t, t.through(Builder.Cosh)) }

func (x term) timesSinh(t term) term {
	return x.timesHyperbolic(t, t.through(Builder.Sinh)).but(t.eq(0).and(x.ne(x)), t)
}

// timesHyperbolic multiplies by f, the sinh or cosh of t, even if that has overflowed.
func (x term) timesHyperbolic(t, f term) term {
	root := t.abs().mul(0.5).exp()
	large := x.mul(root.mul(0.5).signedAs(f)).mul(root)
	return x.mul(f).but(t.abs().gt(maxExponent), large).but(x.eq(0), x.mul(x.like(1).signedAs(f)))
}

func (z point) tanh() point {
	sinh, w := z.x.through(Builder.Sinh), z.direction()
	divisor := sinh.square().add(w.x.square())
	near := point{sinh.mul(z.x.through(Builder.Cosh)).div(divisor), w.x.mul(w.y).div(divisor)}
	far := point{z.x.like(1).signedAs(z.x), w.x.mul(w.y).mul(4).mul(z.x.abs().mul(-2).exp()).but(z.x.isInf().and(w.x.ne(w.x)), 0)}
	w = near.but(z.x.abs().gt(22), far)
	return point{w.x.but(z.x.eq(0), z.x), w.y.but(z.y.eq(0), z.y)}
}

// ComplexAsin returns the inverse sine.
func (b Builder) ComplexAsin(z Complex) Complex { return b.inPlane(z, point.asin) }

// ComplexAsinh returns the inverse hyperbolic sine.
func (b Builder) ComplexAsinh(z Complex) Complex { return b.inPlane(z, circular(point.asin)) }

func (z point) asin() point {
	e := z.ellipse()
	return point{atan2(z.x, e.x), e.y.signedAs(z.y)}
}

// ComplexAcos returns the inverse cosine.
func (b Builder) ComplexAcos(z Complex) Complex {
	return b.inPlane(z, func(z point) point {
		e := z.ellipse()
		return point{atan2(e.x, z.x), e.y.signedAs(z.y).neg()}
	})
}

// ComplexAcosh returns the inverse hyperbolic cosine.
func (b Builder) ComplexAcosh(z Complex) Complex {
	return b.inPlane(z, func(z point) point {
		e := z.ellipse()
		return point{e.y, atan2(e.x, z.x).signedAs(z.y)}
	})
}

// ComplexEllipse returns sqrt(a² - x²) + i acosh(a), where a is the mean distance
// of x + iy from -1 and 1. The inverse sines and cosines are made of it.
func (b Builder) ComplexEllipse(z Complex) Complex { return b.inPlane(z, point.ellipse) }

// remote is a size from which 1 is nothing beside a number.
const remote = 0x1p60

// ellipse follows Hull, Fairgrieve and Tang, who write a - x and a - 1 as sums of positive terms.
func (z point) ellipse() point {
	x, y := z.x.abs(), z.y.abs()
	r, s := point{x.add(1), y}.abs(), point{x.sub(1), y}.abs()
	a, far, near := r.add(s).mul(0.5), r.add(x.add(1)), s.add(x.sub(1).abs())
	// Twice the larger of the two differences, and twice the smaller over y². They are equal if x is 1.
	larger, smaller := y.square().div(far).add(near), far.under(1).add(near.under(1))
	root := func(isLarger, factor term) term {
		return smaller.but(isLarger, larger).mul(factor.mul(0.5)).sqrt().mul(y.but(isLarger, 1))
	}
	aLessOne := smaller.mul(y.square()).but(x.ge(1), larger).mul(0.5)
	isRemote := x.gt(remote).or(y.gt(remote))
	log := aLessOne.add(root(x.ge(1), a.add(1))).but(isRemote, z.times(x.like(0.5)).abs()).log1p()
	return point{root(x.le(1), a.add(x)), log}.but(isRemote, point{y, log.add(2 * math.Ln2)})
}

// ComplexAtanh returns the inverse hyperbolic tangent.
func (b Builder) ComplexAtanh(z Complex) Complex { return b.inPlane(z, point.atanh) }

// ComplexAtan returns the inverse tangent.
func (b Builder) ComplexAtan(z Complex) Complex { return b.inPlane(z, circular(point.atanh)) }

func (z point) atanh() point {
	x, y := z.x.abs(), z.y.abs()
	re := x.mul(4).div(point{x.from(1), y}.norm()).log1p().mul(0.25)
	re = re.but(x.eq(1).and(y.lt(1/remote)), y.log().from(math.Ln2).mul(0.5))
	im := atan2(y.mul(2), x.like(-1).plusSquares(x, y).from(0)).mul(0.5)
	w := point{re, im}.but(x.gt(remote).or(y.gt(remote)), point{z.like(1).div(z).x.but(z.isInf(), 0), y.with(graph.OpMin, 0).add(math.Pi / 2)})
	return point{w.x.signedAs(z.x), w.y.signedAs(z.y)}
}
