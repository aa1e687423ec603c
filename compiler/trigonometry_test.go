package compiler_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/internal/frontend/onnx/onnxtest"
	"github.com/eyrie-ml/eyrie/tensor"
)

// The functions that are composed of primitives keep their accuracy over the whole domain.
func TestComposedFunctionsInF32(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	xs := []float32{0, 1, 89.4, 89.5, 80, 0x1p60, math.MaxFloat32, 1e-45, float32(math.Inf(1)), float32(math.NaN())}
	for range 20000 {
		xs = append(xs, math.Float32frombits(r.Uint32()), r.Float32(), 100*r.Float32(), float32(1+math.Ldexp(r.NormFloat64(), -r.IntN(24))))
	}
	for _, x := range xs {
		xs = append(xs, -x)
	}
	input, err := tensor.FromSlice(xs, len(xs))
	if err != nil {
		t.Fatal(err)
	}
	for operator, f := range map[string]func(float64) float64{
		"Tan": math.Tan, "Asin": math.Asin, "Acos": math.Acos, "Sinh": math.Sinh, "Cosh": math.Cosh,
		"Asinh": math.Asinh, "Acosh": math.Acosh, "Atanh": math.Atanh,
	} {
		ys := caller(t, onnxtest.New(22).Input("x", tensor.F32, "n").Node(operator, "x", "y", nil))(eyrie.Values{"x": input})
		worst, at := 0.0, 0
		for i, x := range xs {
			if e := ulpsOfF32(ys[i], f(float64(x))); e > worst {
				worst, at = e, i
			}
		}
		if t.Logf("%s(%v) = %v is off by %.2f ULP", operator, xs[at], ys[at], worst); worst > 3 {
			t.Errorf("%s is not accurate enough", operator)
		}
	}
}

// ulpsOfF32 is infinite unless signs, infinities and NaN match.
func ulpsOfF32(got, want float64) float64 {
	switch {
	case math.IsNaN(got) && math.IsNaN(want), math.IsInf(got, 0) && got == float64(float32(want)):
		return 0
	case math.IsNaN(got - want), math.Signbit(got) != math.Signbit(want):
		return math.Inf(1)
	}
	return math.Ldexp(math.Abs(got-want), 23-max(math.Ilogb(want), -126))
}
