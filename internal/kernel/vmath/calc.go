package vmath

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/kernel"
)

type value = *kernel.Value

// tables holds the constants of one float type. Polynomials start at their constant term.
type tables struct {
	expRough, expTail, exp2Drop, erfcExponent []float64
	logTail, logFineTail, sinTail, cosTail    []float64
	atanTail, erfcRough                       []float64
	ln2, twoThirds, halfPi, twoOverPi         []float64
}

// calc writes arithmetic on one type of float vector.
type calc struct {
	*kernel.Builder
	*tables
	typ      kernel.Type
	fraction int // bits below the exponent field
	bias     int // of the exponent field
}

func newCalc(b *kernel.Builder, x value) calc {
	if x.Type.Elem == kernel.F64 {
		return calc{b, &double, x.Type, 52, 1023}
	}
	return calc{b, &single, x.Type, 23, 127}
}

// byType returns the constant meant for the type at hand.
func (c calc) byType(f32, f64 float64) float64 {
	if c.typ.Elem == kernel.F64 {
		return f64
	}
	return f32
}

func pow2(n int) float64 { return math.Ldexp(1, n) }

// rounder is a number whose last bit counts ones, as does that of its sum with
// anything small. So adding it rounds, and leaves an integer in the low bits.
func (c calc) rounder() float64 { return 1.5 * pow2(c.fraction) }

func (c calc) num(x float64) value       { return c.Float(c.typ, x) }
func (c calc) fma(x, y, z value) value   { return c.Do(kernel.OpFMA, x, y, z) }
func (c calc) div(x, y value) value      { return c.Do(kernel.OpDiv, x, y) }
func (c calc) neg(x value) value         { return c.Do(kernel.OpNeg, x) }
func (c calc) abs(x value) value         { return c.Do(kernel.OpAbs, x) }
func (c calc) and(x, y value) value      { return c.Do(kernel.OpAnd, x, y) }
func (c calc) or(x, y value) value       { return c.Do(kernel.OpOr, x, y) }
func (c calc) xor(x, y value) value      { return c.Do(kernel.OpXor, x, y) }
func (c calc) eq(x, y value) value       { return c.Do(kernel.OpEq, x, y) }
func (c calc) lt(x, y value) value       { return c.Do(kernel.OpLt, x, y) }
func (c calc) le(x, y value) value       { return c.Do(kernel.OpLe, x, y) }
func (c calc) pick(m, x, y value) value  { return c.Do(kernel.OpSelect, m, x, y) }
func (c calc) sign(x value) value        { return c.and(x, c.Const(c.typ, c.typ.Elem.SignBit())) }
func (c calc) bits(x value) value        { return c.Convert(kernel.OpBitcast, x, c.typ.Elem.AsInteger()) }
func (c calc) fromBits(bits value) value { return c.Convert(kernel.OpBitcast, bits, c.typ.Elem) }

// atLeast and atMost pass NaN on.
func (c calc) atLeast(x value, bound float64) value { return c.Do(kernel.OpLarger, c.num(bound), x) }
func (c calc) atMost(x value, bound float64) value  { return c.Do(kernel.OpSmaller, c.num(bound), x) }

// withInt applies op to integer lanes and a constant.
func (c calc) withInt(op kernel.Op, x value, n int64) value { return c.Do(op, x, c.Const(x.Type, n)) }

// lowBitsAsExponent moves the integer that a rounder left in t to the exponent field.
func (c calc) lowBitsAsExponent(t value) value {
	return c.withInt(kernel.OpShl, c.bits(t), int64(c.fraction))
}

// poly evaluates a polynomial by Horner's rule.
func (c calc) poly(x value, coefficients []float64) value {
	last := len(coefficients) - 1
	sum := c.num(coefficients[last])
	for _, k := range slices.Backward(coefficients[:last]) {
		sum = c.fma(sum, x, c.num(k))
	}
	return sum
}

// mend returns usual, but what rare gives in the lanes of mask. It runs rare
// only when there are such lanes.
func (c calc) mend(mask value, usual []value, rare func() []value) []value {
	return c.If(c.Emit(kernel.OpAnyLane, kernel.Type{}, 0, mask), func() []value {
		mended := rare()
		for i, v := range mended {
			mended[i] = c.pick(mask, v, usual[i])
		}
		return mended
	}, func() []value { return usual })
}

// pair is a number held to twice the precision, as a sum with a small second part.
type pair struct{ hi, lo value }

func (c calc) constantPair(parts []float64) pair { return pair{c.num(parts[0]), c.num(parts[1])} }

// exactSum needs an x that is a multiple of y's last place, as a larger number is.
func (c calc) exactSum(x, y value) pair {
	hi := c.Add(x, y)
	return pair{hi, c.Sub(y, c.Sub(hi, x))}
}

func (c calc) exactProduct(x, y value) pair {
	hi := c.Mul(x, y)
	return pair{hi, c.fma(x, y, c.neg(hi))}
}

// addPairs needs of the first parts what exactSum does.
func (c calc) addPairs(x, y pair) pair {
	sum := c.exactSum(x.hi, y.hi)
	return pair{sum.hi, c.Add(sum.lo, c.Add(x.lo, y.lo))}
}

func (c calc) mulPairs(x, y pair) pair {
	product := c.exactProduct(x.hi, y.hi)
	return pair{product.hi, c.fma(x.hi, y.lo, c.fma(x.lo, y.hi, product.lo))}
}
