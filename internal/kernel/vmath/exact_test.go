package vmath

import (
	"math"
	"math/big"
	"sync"
)

// The standard library is a good oracle for F32 only. For F64 these series are.

const precision = 192

func exact(x float64) *big.Float     { return big.NewFloat(x).SetPrec(precision) }
func add(x, y *big.Float) *big.Float { return new(big.Float).Add(x, y) }
func sub(x, y *big.Float) *big.Float { return new(big.Float).Sub(x, y) }
func mul(x, y *big.Float) *big.Float { return new(big.Float).Mul(x, y) }
func quo(x, y *big.Float) *big.Float { return new(big.Float).Quo(x, y) }

// series sums terms, of which the one after term k is that times x*ratio(k).
func series(term, x *big.Float, ratio func(k float64) (above, below float64)) *big.Float {
	sum := term
	for k := 0.0; term.Sign() != 0 && term.MantExp(nil) > sum.MantExp(nil)-int(sum.Prec()); k++ {
		above, below := ratio(k)
		term = quo(mul(mul(term, x), big.NewFloat(above)), big.NewFloat(below))
		sum = add(sum, term)
	}
	return sum
}

// pi has the bits to reduce the largest F64.
var pi = sync.OnceValue(func() *big.Float {
	return series(big.NewFloat(2).SetPrec(1024+precision), exact(1), func(k float64) (float64, float64) { return k + 1, 2*k + 3 })
})

func exactExp(x *big.Float) *big.Float {
	halvings := max(x.MantExp(nil)+2, 0)
	e := series(exact(1), new(big.Float).SetMantExp(x, -halvings), func(k float64) (float64, float64) { return 1, k + 1 })
	for range halvings {
		e = mul(e, e)
	}
	return e
}

func exactExpm1(x *big.Float) *big.Float {
	if x.MantExp(nil) > 0 {
		return sub(exactExp(x), exact(1))
	}
	return series(x, x, func(k float64) (float64, float64) { return 1, k + 2 })
}

func exactLogistic(x *big.Float) *big.Float {
	e := exactExp(x)
	return quo(e, add(e, exact(1)))
}

func exactTanh(x *big.Float) *big.Float {
	e := exactExpm1(add(x, x))
	return quo(e, add(e, exact(2)))
}

func exactErf(x *big.Float) *big.Float {
	z := mul(x, x)
	sum := series(add(x, x), z, func(k float64) (float64, float64) { return 2, 2*k + 3 })
	return quo(sum, mul(exactExp(z), exact(0).Sqrt(pi())))
}

func exactLog1p(x *big.Float) *big.Float {
	if x.MantExp(nil) > -1 {
		return exactLog(add(x, exact(1)))
	}
	s := quo(x, add(x, exact(2)))
	return series(add(s, s), mul(s, s), func(k float64) (float64, float64) { return 2*k + 1, 2*k + 3 })
}

// exactLog corrects an estimate.
func exactLog(x *big.Float) *big.Float {
	mantissa := new(big.Float)
	exponent := x.MantExp(mantissa)
	m, _ := mantissa.Float64()
	estimate := exact(math.Log(m) + float64(exponent)*math.Ln2)
	return add(estimate, exactLog1p(sub(quo(x, exactExp(estimate)), exact(1))))
}

func exactSin(x *big.Float) *big.Float {
	turn := add(pi(), pi())
	turns, _ := quo(x, turn).Int(nil)
	r := sub(x, mul(new(big.Float).SetInt(turns), turn)).SetPrec(precision)
	return series(r, mul(r, r), func(k float64) (float64, float64) { return -1, (2*k + 2) * (2*k + 3) })
}

func exactCos(x *big.Float) *big.Float { return exactSin(add(x, quo(pi(), exact(2)))) }

// exactAtan sums Euler's series, which is quick up to 1.
func exactAtan(x *big.Float) *big.Float {
	if x.MantExp(nil) > 1 {
		return sub(mul(pi(), exact(float64(x.Sign())/2)), exactAtan(quo(exact(1), x)))
	}
	first := quo(x, add(mul(x, x), exact(1)))
	return series(first, mul(first, x), func(k float64) (float64, float64) { return 2*k + 2, 2*k + 3 })
}
