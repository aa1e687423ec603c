package nn

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/graph"
)

func complexResults(t *testing.T, f func(Builder, Complex) Complex, zs ...complex128) (results []complex128) {
	t.Helper()
	var re, im []float64
	for _, z := range zs {
		re, im = append(re, real(z)), append(im, imag(z))
	}
	parts := evaluated(t, func(b Builder) *graph.Value { return b.Interleave(f(b, Complex{vectorOf(b, re), vectorOf(b, im)})) })
	for i := range zs {
		results = append(results, complex(parts[2*i], parts[2*i+1]))
	}
	return results
}

func withSecond(f func(Builder, Complex, Complex) Complex, w complex128) func(Builder, Complex) Complex {
	return func(b Builder, z Complex) Complex {
		return f(b, z, Complex{b.Like(z.Re, real(w)), b.Like(z.Re, imag(w))})
	}
}

func TestComplexFunctionsMatchGo(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 7))
	zs := make([]complex128, 200)
	for i := range zs {
		zs[i] = complex(2*r.NormFloat64(), 2*r.NormFloat64())
	}
	const w = 1.5 - 0.75i
	for name, c := range map[string]struct {
		got  func(Builder, Complex) Complex
		want func(complex128) complex128
	}{
		"exp": {Builder.ComplexExp, cmplx.Exp}, "log": {Builder.ComplexLog, cmplx.Log}, "sqrt": {Builder.ComplexSqrt, cmplx.Sqrt},
		"sin": {Builder.ComplexSin, cmplx.Sin}, "cos": {Builder.ComplexCos, cmplx.Cos}, "tan": {Builder.ComplexTan, cmplx.Tan},
		"sinh": {Builder.ComplexSinh, cmplx.Sinh}, "cosh": {Builder.ComplexCosh, cmplx.Cosh}, "tanh": {Builder.ComplexTanh, cmplx.Tanh},
		"asin": {Builder.ComplexAsin, cmplx.Asin}, "acos": {Builder.ComplexAcos, cmplx.Acos}, "atan": {Builder.ComplexAtan, cmplx.Atan},
		"asinh": {Builder.ComplexAsinh, cmplx.Asinh}, "acosh": {Builder.ComplexAcosh, func(z complex128) complex128 {
			return cmplx.Log(z + cmplx.Sqrt(z+1)*cmplx.Sqrt(z-1))
		}},
		"atanh":    {Builder.ComplexAtanh, cmplx.Atanh},
		"expm1":    {Builder.ComplexExpm1, func(z complex128) complex128 { return cmplx.Exp(z) - 1 }},
		"log1p":    {Builder.ComplexLog1p, func(z complex128) complex128 { return cmplx.Log(z + 1) }},
		"logistic": {Builder.ComplexLogistic, func(z complex128) complex128 { return 1 / (1 + cmplx.Exp(-z)) }},
		"rsqrt":    {Builder.ComplexRsqrt, func(z complex128) complex128 { return 1 / cmplx.Sqrt(z) }},
		"cbrt":     {Builder.ComplexCbrt, func(z complex128) complex128 { return cmplx.Pow(z, 1.0/3) }},
		"square":   {Builder.ComplexSquare, func(z complex128) complex128 { return z * z }},
		"sign":     {Builder.ComplexSign, func(z complex128) complex128 { return z / complex(cmplx.Abs(z), 0) }},
		"mul":      {withSecond(Builder.ComplexMul, w), func(z complex128) complex128 { return z * w }},
		"div":      {withSecond(Builder.ComplexDiv, w), func(z complex128) complex128 { return z / w }},
		"pow":      {withSecond(Builder.ComplexPow, w), func(z complex128) complex128 { return cmplx.Pow(z, w) }},
		"atan2": {withSecond(Builder.ComplexAtan2, w), func(z complex128) complex128 {
			return -1i * cmplx.Log((w+1i*z)/cmplx.Sqrt(w*w+z*z))
		}},
	} {
		for i, got := range complexResults(t, c.got, zs...) {
			if want := c.want(zs[i]); !(cmplx.Abs(got-want) <= 1e-13*cmplx.Abs(want)) {
				t.Errorf("%s%g is %g, want %g", name, zs[i], got, want)
				break
			}
		}
	}
}

func TestComplexFunctionsAtTheEdges(t *testing.T) {
	minusZero := math.Copysign(0, -1)
	for name, c := range map[string]struct {
		f       func(Builder, Complex) Complex
		z, want complex128
	}{
		"below the cut of sqrt":  {Builder.ComplexSqrt, complex(-4, minusZero), -2i},
		"below the cut of log":   {Builder.ComplexLog, complex(-1, minusZero), -math.Pi * 1i},
		"below the cut of acos":  {Builder.ComplexAcos, complex(1.25, minusZero), math.Ln2 * 1i},
		"sqrt of a denormal":     {Builder.ComplexSqrt, 0x1p-1073i, 0x1p-537 + 0x1p-537i},
		"sqrt of infinity":       {Builder.ComplexSqrt, complex(nan, inf), complex(inf, inf)},
		"log on the circle":      {Builder.ComplexLog, 1 + 0x1p-40i, 0x1p-81 + 0x1p-40i},
		"log1p that cancels":     {Builder.ComplexLog1p, -0x1p-61 + 0x1p-30i, 0x1p-123 + 0x1p-30i},
		"exp that just fits":     {Builder.ComplexExp, 710 + 0x1p-1000i, complex(inf, math.Exp(355)*0x1p-1000*math.Exp(355))},
		"exp of infinity":        {Builder.ComplexExp, complex(inf, 0), complex(inf, 0)},
		"cos up the axis":        {Builder.ComplexCos, 2000i, complex(inf, minusZero)},
		"tanh far out":           {Builder.ComplexTanh, -1000 + 1i, -1},
		"logistic far out":       {Builder.ComplexLogistic, -1000 + 1i, 0},
		"asin at a branch point": {Builder.ComplexAsin, 1 + 0x1p-1000i, math.Pi/2 + 0x1p-500i},
		"atanh at a pole":        {Builder.ComplexAtanh, 1, complex(inf, 0)},
		"atanh far out":          {Builder.ComplexAtanh, 0x1p1000 + 1i, 0x1p-1000 + math.Pi/2*1i},
		"huge over huge":         {withSecond(Builder.ComplexDiv, 0x1p1023+0x1p1023i), 0x1p1023, 0.5 - 0.5i},
		"over zero":              {withSecond(Builder.ComplexDiv, 0), 1 - 1i, complex(inf, -inf)},
		"over infinity":          {withSecond(Builder.ComplexDiv, complex(inf, nan)), 1 + 1i, complex(0, 0)},
		"zero to a power":        {withSecond(Builder.ComplexPow, 2+1i), 0, 0},
		"zero to zero":           {withSecond(Builder.ComplexPow, 0), 0, 1},
	} {
		got := complexResults(t, c.f, c.z)[0]
		if !isNear(real(got), real(c.want), 5e-16) || !isNear(imag(got), imag(c.want), 5e-16) {
			t.Errorf("%s: got %g, want %g", name, got, c.want)
		}
	}
}
