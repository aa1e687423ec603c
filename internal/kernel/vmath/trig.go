package vmath

import (
	"math"

	"github.com/eyrie-ml/eyrie/internal/kernel"
)

// Sin returns the sine of x. Vectors with a huge lane take a slower path.
// Greatest error found: 1.6 ULP in F32, 1.5 in F64.
func Sin(b *kernel.Builder, x *kernel.Value) *kernel.Value {
	c := newCalc(b, x)
	return c.xor(c.sine(c.abs(x), 0), c.sign(x))
}

// Cos returns the cosine of x. Vectors with a huge lane take a slower path.
// Greatest error found: 1.6 ULP in F32, 1.4 in F64.
func Cos(b *kernel.Builder, x *kernel.Value) *kernel.Value {
	c := newCalc(b, x)
	return c.sine(c.abs(x), 1)
}

// Atan returns the inverse tangent of x.
// Greatest error found: 1.3 ULP in F32, 1.4 in F64.
func Atan(b *kernel.Builder, x *kernel.Value) *kernel.Value {
	c := newCalc(b, x)
	a := c.abs(x)
	steep := c.lt(c.num(1), a) // then atan(a) = pi/2 - atan(1/a)
	r := c.pick(steep, c.div(c.num(1), a), a)
	z := c.Mul(r, r)
	tail := c.Mul(c.poly(z, c.atanTail), z)
	complement := c.Add(c.Sub(c.num(c.halfPi[0]), r), c.fma(c.neg(tail), r, c.num(c.halfPi[1])))
	return c.or(c.pick(steep, complement, c.fma(tail, r, r)), c.sign(x))
}

// sine returns sin(a + quarters*pi/2) for an a that is not negative.
func (c calc) sine(a value, quarters float64) value {
	rounder := c.num(c.rounder() + quarters)
	t := c.fma(a, c.num(2/math.Pi), rounder)
	n, r := c.Sub(t, rounder), a
	for _, part := range c.halfPi {
		r = c.fma(n, c.num(-part), r)
	}
	reduced := c.mend(c.lt(c.num(c.byType(0x1p16, 0x1p40)), a), []value{t, r}, func() []value {
		n, r := c.reduceHuge(a)
		return []value{c.Add(n, rounder), r}
	})
	quadrant, r := c.bits(reduced[0]), reduced[1]
	z := c.Mul(r, r)
	sin := c.fma(c.Mul(c.poly(z, c.sinTail), z), r, r)
	cos := c.fma(c.poly(z, c.cosTail), z, c.num(1))
	even := c.eq(c.withInt(kernel.OpAnd, quadrant, 1), c.Const(quadrant.Type, 0))
	sign := c.sign(c.fromBits(c.withInt(kernel.OpShl, quadrant, int64(c.typ.Elem.Bits()-2))))
	return c.xor(c.pick(even, sin, cos), sign)
}

// reduceHuge returns n and r with a = n*pi/2 + r, but for whole turns. This is
// Payne and Hanek's method: a*2/pi is summed modulo 4 from exact products, in
// three bins of which the first two are on grids coarse enough never to round.
func (c calc) reduceHuge(a value) (n, r value) {
	a, digits := c.digitsThatMatter(a)
	precision := c.fraction + 1
	grids := []float64{pow2(6 - precision), pow2(9 - 2*precision)}
	bins := []value{c.num(0), c.num(0), c.num(0)}
	for _, digit := range digits {
		product := c.exactProduct(a, digit)
		for _, term := range []value{product.hi, product.lo} {
			term = c.fma(c.Do(kernel.OpRoundEven, c.Mul(term, c.num(0.25))), c.num(-4), term)
			for i, grid := range grids {
				rounder := c.num(c.rounder() * grid)
				onGrid := c.Sub(c.Add(term, rounder), rounder)
				bins[i], term = c.Add(bins[i], onGrid), c.Sub(term, onGrid)
			}
			bins[2] = c.Add(bins[2], term)
		}
	}
	n = c.Do(kernel.OpRoundEven, bins[0])
	rest := c.exactSum(c.Sub(bins[0], n), bins[1])
	angle := c.mulPairs(pair{rest.hi, c.Add(rest.lo, bins[2])}, c.constantPair(c.halfPi))
	return n, c.Add(angle.hi, angle.lo)
}

// digitsThatMatter skips the leading digits of 2/pi whose products with a are
// multiples of 4, and scales a and the following digits to stay in range.
func (c calc) digitsThatMatter(a value) (scaled value, digits []value) {
	const window = 5
	width := c.fraction + 1
	digit := func(skipped, i int) value { return c.num(math.Ldexp(c.twoOverPi[skipped+i], -width*(i+1))) }
	for i := range window {
		digits = append(digits, digit(0, i))
	}
	for skipped := 1; skipped+window <= len(c.twoOverPi); skipped++ {
		skip := c.le(c.num(pow2(2*width+1)), a)
		a = c.pick(skip, c.Mul(a, c.num(pow2(-width))), a)
		for i := range digits {
			digits[i] = c.pick(skip, digit(skipped, i), digits[i])
		}
	}
	return a, digits
}
