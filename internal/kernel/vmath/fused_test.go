package vmath

import (
	"math"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/kernel"
	"github.com/eyrie-ml/eyrie/internal/kernel/kerneltest"
	"github.com/eyrie-ml/eyrie/tensor"
)

func TestOnePlusErf(t *testing.T) {
	for _, dtype := range types {
		for _, scale := range []float64{1, 1 / math.Sqrt2, 0.25, 3.9} {
			in := samples(dtype, 600)
			f := function{build: func(b *kernel.Builder, x value) value { return OnePlusErf(b, x, scale) }}
			out := kerneltest.Run(t, f.kernel(8, dtype), dtype, in)
			worst, at := 0.0, 0
			for row := range in.Bits {
				x, got := in.Float(row), out.Float(row)
				if !(math.Abs(x*scale) < 7) { // GELU multiplies by x, so the ends must be exact
					if want := 1 + math.Erf(x*scale); ulps(dtype, got, want, 0) != 0 {
						t.Fatalf("%s OnePlusErf(%v, %v) = %v, want %v", dtype, x, scale, got, want)
					}
					continue
				}
				want := 1 + math.Erf(x*scale)
				miss := got - want
				if dtype == tensor.F64 && x != 0 {
					miss, _ = sub(sub(exact(got), exact(1)), exactErf(mul(exact(x), exact(scale)))).Float64()
				}
				if e := math.Abs(math.Ldexp(miss, kernel.ElemOf(dtype).Precision()-1-math.Ilogb(max(want, 0.5)))); !(e <= worst) {
					worst, at = e, row
				}
			}
			report(t, worst, 3, "%s OnePlusErf(%v, %v) = %v", dtype, in.Float(at), scale, out.Float(at))
		}
	}
}

func TestExpOfNegativeIsExp(t *testing.T) {
	for _, dtype := range types {
		in := samples(dtype, 600)
		want := kerneltest.Run(t, function{build: Exp}.kernel(8, dtype), dtype, in)
		got := kerneltest.Run(t, function{build: ExpOfNegative}.kernel(8, dtype), dtype, in)
		for i := range in.Bits {
			if !(in.Float(i) > 0) && !got.SameAt(want, i) {
				t.Fatalf("%s ExpOfNegative(%v) = %v, want %v", dtype, in.Float(i), got.Float(i), want.Float(i))
			}
		}
	}
}
