package nn

import "github.com/eyrie-ml/eyrie/internal/graph"

// ComplexExp returns the exponential.
func (b Builder) ComplexExp(z Complex) Complex { return b.inPlane(z, point.exp) }

func (z point) exp() point {
	w := z.direction().timesExp(z.x)
	return point{w.x, w.y.but(z.y.eq(0), z.y)}
}

// direction returns exp(iy).
func (z point) direction() point { return point{z.y.cos(), z.y.sin()} }

// maxExponent is a little below where exp overflows.
const maxExponent = 700

// timesExp returns z * exp(t), even if exp(t) alone would overflow.
func (z point) timesExp(t term) point {
	large := t.gt(maxExponent)
	factor := t.but(large, t.mul(0.5)).exp()
	return z.times(factor).times(t.like(1).but(large, factor))
}

// ComplexExpm1 returns exp(z) - 1, also where that is tiny.
func (b Builder) ComplexExpm1(z Complex) Complex {
	return b.inPlane(z, func(z point) point {
		w := z.exp()
		near := z.x.apply(graph.OpExpm1).mul(z.y.cos()).sub(z.y.mul(0.5).sin().square().mul(2))
		return point{w.x.sub(1).but(z.x.abs().lt(1), near), w.y}
	})
}

// ComplexLogistic returns 1 / (1 + exp(-z)).
func (b Builder) ComplexLogistic(z Complex) Complex {
	return b.inPlane(z, func(z point) point {
		left := z.x.lt(0)
		w := point{z.x.neg(), z.y.neg()}.but(left, z).exp()
		return z.like(1).but(left, w).div(point{w.x.add(1), w.y})
	})
}

// ComplexLog returns the natural logarithm.
func (b Builder) ComplexLog(z Complex) Complex { return b.inPlane(z, point.log) }

func (z point) log() point {
	return point{z.logAbs(z.x.like(-1).plusSquares(z.x, z.y)), atan2(z.y, z.x)}
}

// ComplexLog1p returns log(1 + z), also where that is tiny.
func (b Builder) ComplexLog1p(z Complex) Complex {
	return b.inPlane(z, func(z point) point {
		w := point{z.x.add(1), z.y}
		return point{w.logAbs(z.x.mul(2).plusSquares(z.x, z.y)), atan2(w.y, w.x)}
	})
}

// ComplexSqrt returns the square root whose real part is not negative.
func (b Builder) ComplexSqrt(z Complex) Complex { return b.inPlane(z, point.sqrt) }

func (z point) sqrt() point {
	scaled, root := z.tamed()
	long := scaled.norm().sqrt().add(scaled.x.abs()).mul(0.5).sqrt().div(root)
	short := z.y.abs().div(long.mul(2)).but(long.eq(0), 0).but(z.y.isInf(), inf)
	w := point{long, short}.but(z.x.lt(0), point{short, long})
	return point{w.x, w.y.signedAs(z.y)}
}

// ComplexRsqrt returns 1 / sqrt(z).
func (b Builder) ComplexRsqrt(z Complex) Complex {
	return b.inPlane(z, func(z point) point { return z.like(1).div(z.sqrt()) })
}

// ComplexCbrt returns the cube root that is nearest to the positive real axis.
func (b Builder) ComplexCbrt(z Complex) Complex {
	return b.inPlane(z, func(z point) point {
		scaled, _ := z.tamed()
		length := scaled.norm().sqrt()
		root := length.with(graph.OpPow, 1.0/3)
		root = root.add(length.div(root.square()).sub(root).div(3)) // a step of Newton's, since 1/3 is rounded
		root = root.mul(z.byRange(0x1p-200, 1, 0x1p200)).but(length.eq(0), 0).but(z.isInf(), inf)
		w := point{root, atan2(z.y, z.x).div(3)}.direction()
		return point{w.x.mul(root), w.y.mul(root).but(w.y.eq(0), w.y)}
	})
}

// ComplexPow returns exp(w * log(z)). It is 1 if w is 0 or z is 1, and 0 if z is 0 and the real part of w is positive.
func (b Builder) ComplexPow(z, w Complex) Complex {
	return b.inPlane(z, func(z point) point {
		w, log := b.point(w), z.log()
		exponent := log.mul(w).but(w.y.eq(0), log.times(w.x))
		return exponent.exp().but(z.is(0).and(w.x.gt(0)), z.like(0)).but(w.is(0).or(z.is(1)), z.like(1))
	})
}

// ComplexAtan2 returns -i log((x + iy) / sqrt(x² + y²)).
func (b Builder) ComplexAtan2(y, x Complex) Complex {
	return b.inPlane(y, func(y point) point {
		x := b.point(x)
		sum, difference := point{x.x.sub(y.y), x.y.add(y.x)}, point{x.x.add(y.y), x.y.sub(y.x)}
		square := sum.mul(difference)
		log := sum.div(point{square.x, square.y.add(0)}.sqrt()).log()
		return point{log.y, log.x.neg()}
	})
}
