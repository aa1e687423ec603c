package vmath

import (
	"math"

	"github.com/eyrie-ml/eyrie/internal/kernel"
)

// Exp returns e^x.
// Greatest error found: 2 ULP in F32, 1 in F64.
func Exp(b *kernel.Builder, x *kernel.Value) *kernel.Value {
	c := newCalc(b, x)
	t, r := c.reduce(c.clampExponent(x), c.vanishing())
	return c.scaleTwice(c.expPoly(r, c.expRough, c.twiceScaled()), t)
}

// Logistic returns 1 / (1 + e^-x).
// Greatest error found: 2.5 ULP in F32, 1.8 in F64.
func Logistic(b *kernel.Builder, x *kernel.Value) *kernel.Value {
	c := newCalc(b, x)
	// It is 2^n / (2^n + e^-r). Both parts are scaled, so that the first is never denormal.
	t, r := c.reduce(c.clampUnderflow(c.atMost(x, saturated)), c.vanishing())
	scale, power := pow2(c.vanishing()-c.bias), c.fromBits(c.lowBitsAsExponent(t))
	tail := c.poly(r, stretched(append([]float64{1}, c.expTail...), -scale, -1))
	return c.div(power, c.fma(tail, r, c.Add(power, c.num(scale))))
}

// ExpOfNegative is Exp, with the same results, for an x that is not positive.
func ExpOfNegative(b *kernel.Builder, x *kernel.Value) *kernel.Value {
	c := newCalc(b, x)
	t, r := c.reduce(c.clampUnderflow(x), c.vanishing())
	return c.Mul(c.expPoly(r, c.expRough, pow2(c.bias-c.vanishing())), c.fromBits(c.lowBitsAsExponent(t)))
}

// Expm1 returns e^x - 1.
// Greatest error found: 1.6 ULP in F32, 1.8 in F64.
func Expm1(b *kernel.Builder, x *kernel.Value) *kernel.Value {
	c := newCalc(b, x)
	// The power of two may overflow when the result does not, so take half of it.
	half := c.halfExpm1(c.atMost(c.atLeast(x, -saturated), c.overflowing()))
	return c.pick(c.lt(c.abs(x), c.num(0x1p-60)), x, c.Add(half, half))
}

// Tanh returns the hyperbolic tangent of x.
// Greatest error found: 2.6 ULP in F32, 2.1 in F64.
func Tanh(b *kernel.Builder, x *kernel.Value) *kernel.Value {
	c := newCalc(b, x)
	// With e = (e^2a - 1) / 2 it is e / (e + 1). That damps the error of r as n grows, so one step reduces a.
	a, rounder := c.atMost(c.abs(x), saturated/2), c.num(c.rounder()+float64(c.bias))
	t := c.fma(a, c.num(2*math.Log2E), rounder)
	r, power := c.fma(c.Sub(t, rounder), c.num(-math.Ln2/2), a), c.fromBits(c.lowBitsAsExponent(t))
	q := c.fma(c.Mul(c.poly(r, stretched(c.expTail, 2, 2)), r), r, r)
	e := c.fma(power, q, c.fma(power, c.num(0.5), c.num(-0.5)))
	return c.or(c.div(e, c.Add(e, c.num(1))), c.sign(x))
}

// Erf returns the error function of x.
// Greatest error found: 2.6 ULP in F32, 2.1 in F64.
func Erf(b *kernel.Builder, x *kernel.Value) *kernel.Value {
	c := newCalc(b, x)
	// erf(a) = 1 - 2^(a*p) = 1 - 2^n + 2^n * (1 - 2^r), which does not cancel near 0.
	a := c.atMost(c.abs(x), c.byType(4, 6))
	power, r := c.splitProduct(a, c.poly(a, c.erfcExponent))
	return c.or(c.fma(c.poly(r, c.exp2Drop), c.Mul(power, r), c.Sub(c.num(1), power)), c.sign(x))
}

// OnePlusErf returns 1 + erf(scale*x), as GELU needs, for a scale between 1/4 and 4. The sum loses the
// last bits of a small erf, so they are not computed, and the error is in the last place of 1/2 at least.
// Greatest error found: 2.1 ULP in F32, 1.3 in F64.
func OnePlusErf(b *kernel.Builder, x *kernel.Value, scale float64) *kernel.Value {
	c := newCalc(b, x)
	a := c.atMost(c.abs(x), c.byType(4, 6)/scale)
	power, r := c.splitProduct(a, c.poly(a, stretched(c.erfcRough, scale, scale)))
	drop := c.poly(r, stretched(append([]float64{1}, c.expRough...), -1, math.Ln2))
	return c.Add(c.or(c.fma(drop, power, c.num(1)), c.sign(x)), c.num(1))
}

// splitProduct splits x*y into an integer n and the rest, and returns 2^n and that.
func (c calc) splitProduct(x, y value) (power, rest value) {
	rounder := c.num(c.rounder() + float64(c.bias))
	t := c.fma(x, y, rounder)
	rest = c.fma(x, y, c.Sub(rounder, t))
	return c.fromBits(c.lowBitsAsExponent(t)), rest
}

// stretched returns the coefficients of height * p(width*x).
func stretched(p []float64, height, width float64) []float64 {
	scaled := make([]float64, len(p))
	for i, k := range p {
		scaled[i], height = k*height, height*width
	}
	return scaled
}

// saturated is an x for which 1 is lost beside e^x, in either type.
const saturated = 40

// vanishing is an n for which even 2^(1.5-n) rounds to 0. As the offset of an exponent field it
// keeps that from being negative, so denormal results are rounded once. The field is 0 for a
// clamped x, which makes the power exactly 0 and spares the processor a slow underflow.
func (c calc) vanishing() int { return c.bias + c.fraction + 2 }

// overflowing is an x for which e^x overflows, though x/ln(2) rounds to the first power that does.
func (c calc) overflowing() float64 { return (float64(c.bias) + 1.25) * math.Ln2 }

func (c calc) clampUnderflow(x value) value { return c.atLeast(x, -float64(c.vanishing())*math.Ln2) }

func (c calc) clampExponent(x value) value { return c.atMost(c.clampUnderflow(x), c.overflowing()) }

// nearestPower returns the integer n nearest x/ln(2), and a t with n+offset in its low bits.
func (c calc) nearestPower(x value, offset int) (t, n value) {
	rounder := c.num(c.rounder() + float64(offset))
	t = c.fma(x, c.num(math.Log2E), rounder)
	return t, c.Sub(t, rounder)
}

// reduce splits x into n*ln(2) + r, and gives n as nearestPower does.
func (c calc) reduce(x value, offset int) (t, r value) {
	t, n := c.nearestPower(x, offset)
	return t, c.fma(n, c.num(-c.ln2[1]), c.fma(n, c.num(-c.ln2[0]), x))
}

// expPoly returns scale * (1 + r*tail(r)). Scaling the coefficients costs nothing.
func (c calc) expPoly(r value, tail []float64, scale float64) value {
	return c.poly(r, stretched(append([]float64{1}, tail...), scale, 1))
}

// scaleTwice returns p * 2^n / twiceScaled, in two steps as n needs more than one exponent field.
func (c calc) scaleTwice(p, t value) value {
	whole := c.lowBitsAsExponent(t)
	half := c.withInt(kernel.OpAnd, c.withInt(kernel.OpShrU, whole, 1), -1<<c.fraction)
	return c.Mul(c.Mul(p, c.fromBits(half)), c.fromBits(c.Sub(whole, half)))
}

func (c calc) twiceScaled() float64 { return pow2(2*c.bias - c.vanishing()) }

// halfExpm1 returns (e^x - 1) / 2, for an x whose power of two is then normal.
func (c calc) halfExpm1(x value) value {
	t, r := c.reduce(x, c.bias-1)
	q := c.fma(c.Mul(c.poly(r, c.expTail), r), r, r)
	power := c.fromBits(c.lowBitsAsExponent(t))
	return c.fma(power, q, c.Sub(power, c.num(0.5)))
}
