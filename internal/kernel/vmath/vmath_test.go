package vmath

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/kernel"
	"github.com/eyrie-ml/eyrie/internal/kernel/kerneltest"
	"github.com/eyrie-ml/eyrie/tensor"
)

var types = []tensor.DType{tensor.F32, tensor.F64}

type function struct {
	name      string
	build     func(*kernel.Builder, value) value
	plain     func(float64) float64
	exact     func(*big.Float) *big.Float
	low, high float64    // between these, and away from 0, F64 is compared with exact
	bounds    [2]float64 // in ULP, for each of types
}

var inf = math.Inf(1)

func logistic(x float64) float64 { return math.Exp(min(x, 0)) / (1 + math.Exp(-math.Abs(x))) }

var functions = []function{
	{"Exp", Exp, math.Exp, exactExp, -800, 800, [2]float64{2, 1}},
	{"Logistic", Logistic, logistic, exactLogistic, -800, 800, [2]float64{2.5, 1.8}},
	{"Expm1", Expm1, math.Expm1, exactExpm1, -800, 800, [2]float64{1.6, 1.8}},
	{"Tanh", Tanh, math.Tanh, exactTanh, -50, 50, [2]float64{2.6, 2.1}},
	{"Erf", Erf, math.Erf, exactErf, -7, 7, [2]float64{2.6, 2.1}},
	{"Log", Log, math.Log, exactLog, 0, inf, [2]float64{0.9, 0.8}},
	{"Log1p", Log1p, math.Log1p, exactLog1p, -1, inf, [2]float64{0.9, 0.8}},
	{"Sin", Sin, math.Sin, exactSin, -inf, inf, [2]float64{1.6, 1.5}},
	{"Cos", Cos, math.Cos, exactCos, -inf, inf, [2]float64{1.6, 1.4}},
	{"Atan", Atan, math.Atan, exactAtan, -inf, inf, [2]float64{1.3, 1.4}},
}

func (f function) kernel(lanes int, t tensor.DType) *kernel.Kernel {
	return kerneltest.Lanewise(lanes, []tensor.DType{t}, t, func(b *kernel.Builder, args []value) value { return f.build(b, args[0]) })
}

// ulps returns how far got is from want+rest. Signs, infinities and NaN must match.
func ulps(t tensor.DType, got, want, rest float64) float64 {
	rounded, fraction, lowest := want, 52, -1022
	if t == tensor.F32 {
		rounded, fraction, lowest = float64(float32(want)), 23, -126
	}
	switch {
	case math.IsNaN(got) && math.IsNaN(want), math.IsInf(got, 0) && got == rounded:
		return 0
	case math.IsNaN(got - want), math.Signbit(got) != math.Signbit(want):
		return inf
	}
	return math.Ldexp(math.Abs(got-want-rest), fraction-max(math.Ilogb(want), lowest))
}

func exactULPs(got float64, want *big.Float) float64 {
	rounded, _ := want.Float64()
	if math.IsInf(rounded, 0) {
		return ulps(tensor.F64, got, rounded, 0)
	}
	rest, _ := sub(want, exact(rounded)).Float64()
	return ulps(tensor.F64, got, rounded, rest)
}

// samples returns edges, the arguments that are hard for some function, and n each of three kinds of random ones.
func samples(t tensor.DType, n int) kerneltest.Column {
	r := rand.New(rand.NewPCG(1, 2))
	values := []float64{4, 6, 40, 87.4, 88.72283, 88.72284, 103.97, 103.98, 104.5, 708.4, 709.78, 709.79, 745.13, 745.14, 1e4,
		math.Pi / 2, math.Pi, 161 * math.Pi / 2, 16367173 * 0x1p72, 6381956970095103 * 0x1p797}
	for range n / 2 {
		values = append(values, r.Float64()*pow2(r.IntN(17)-6), float64(r.Int64N(1<<r.IntN(45)))*math.Pi/2)
	}
	for _, x := range values {
		values = append(values, -x)
	}
	bits := slices.Concat(kerneltest.Edges(t).Bits, kerneltest.Floats(t, values...).Bits, kerneltest.Random(r, t, n).Bits)
	return kerneltest.Column{DType: t, Bits: bits}
}

func TestErrorBounds(t *testing.T) {
	for i, dtype := range types {
		in := samples(dtype, []int{3000, 600}[i])
		for _, f := range functions {
			out := kerneltest.Run(t, f.kernel(8, dtype), dtype, in)
			worst, at := 0.0, 0
			for row := range in.Bits {
				x, got := in.Float(row), out.Float(row)
				e := ulps(dtype, got, f.plain(x), 0)
				if dtype == tensor.F64 && f.low < x && x < f.high && x != 0 && (x != 1 || f.name != "Log") {
					e = exactULPs(got, f.exact(exact(x)))
				}
				if e > worst {
					worst, at = e, row
				}
			}
			report(t, worst, f.bounds[i], "%s %s(%v) = %v", dtype, f.name, in.Float(at), out.Float(at))
		}
	}
}

func report(t *testing.T, worst, bound float64, format string, args ...any) {
	t.Helper()
	t.Logf(format+": %.3f ULP", append(args, worst)...)
	if worst > bound {
		t.Errorf("that is more than %v ULP", bound)
	}
}

func TestLanesAreIndependent(t *testing.T) {
	for _, dtype := range types {
		in := samples(dtype, 100)
		for _, f := range functions {
			alone, together := kerneltest.Run(t, f.kernel(1, dtype), dtype, in), kerneltest.Run(t, f.kernel(16, dtype), dtype, in)
			for i := range in.Bits {
				if !alone.SameAt(together, i) {
					t.Fatalf("%s %s(%v) is %v alone, but %v in a vector", dtype, f.name, in.Float(i), alone.Float(i), together.Float(i))
				}
			}
		}
	}
}

func runBinary(t *testing.T, f func(*kernel.Builder, value, value) value, in []kerneltest.Column) kerneltest.Column {
	t.Helper()
	dtype := in[0].DType
	body := func(b *kernel.Builder, args []value) value { return f(b, args[0], args[1]) }
	return kerneltest.Run(t, kerneltest.Lanewise(8, []tensor.DType{dtype, dtype}, dtype, body), dtype, in...)
}

func powULPs(t tensor.DType, x, y, got float64) float64 {
	want := math.Pow(x, y)
	log := y * math.Log2(math.Abs(x))
	switch {
	case x == 0 || log == 0 || !(math.Abs(log) < 1100) || math.IsNaN(want):
		return ulps(t, got, want, 0)
	case t == tensor.F32:
		return ulps(t, got, math.Copysign(math.Exp2(log), want), 0)
	}
	return exactULPs(got, mul(exact(math.Copysign(1, want)), exactExp(mul(exact(y), exactLog(exact(math.Abs(x)))))))
}

func TestPow(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for i, dtype := range types {
		in := kerneltest.Cross(kerneltest.Edges(dtype), kerneltest.Edges(dtype))
		for range 2000 {
			// Results over the whole range, from bases near 1 too, where the exponent magnifies every error.
			x := math.Exp2(r.NormFloat64() * pow2(r.IntN(16)-10))
			y := (2*r.Float64() - 1) * []float64{152, 1080}[i] / math.Log2(x)
			in[0].Bits = append(in[0].Bits, kerneltest.Floats(dtype, x, -x).Bits...)
			in[1].Bits = append(in[1].Bits, kerneltest.Floats(dtype, y, math.Round(y)).Bits...)
		}
		out := runBinary(t, Pow, in)
		worst, at := 0.0, 0
		for row := range out.Bits {
			if e := powULPs(dtype, in[0].Float(row), in[1].Float(row), out.Float(row)); e > worst {
				worst, at = e, row
			}
		}
		report(t, worst, 1, "%s Pow(%v, %v) = %v", dtype, in[0].Float(at), in[1].Float(at), out.Float(at))
	}
}

func TestPowWithAConstantExponent(t *testing.T) {
	for _, dtype := range types {
		in := samples(dtype, 200)
		for _, y := range []float64{2, 3} {
			out := runBinary(t, func(b *kernel.Builder, x, _ value) value { return Pow(b, x, b.Float(x.Type, y)) }, []kerneltest.Column{in, in})
			for i := range in.Bits {
				if e := powULPs(dtype, in.Float(i), y, out.Float(i)); e > 1.5 {
					t.Errorf("%s Pow(%v, %v) = %v: %v ULP", dtype, in.Float(i), y, out.Float(i), e)
				}
			}
		}
	}
}

func TestExactPowersAreExact(t *testing.T) {
	xs, ys, wants := []float64{-2, 10000, 4}, []float64{3, 0.5, -1.5}, []float64{-8, 100, 0.125}
	for x := 2.0; x < 4096; x++ {
		xs, ys, wants = append(xs, x*x), append(ys, 0.5), append(wants, x)
		for y, power := 1.0, x; power < 1<<24; y, power = y+1, power*x {
			xs, ys, wants = append(xs, x), append(ys, y), append(wants, power)
		}
	}
	for _, dtype := range types {
		out := runBinary(t, Pow, []kerneltest.Column{kerneltest.Floats(dtype, xs...), kerneltest.Floats(dtype, ys...)})
		for i, want := range wants {
			if out.Float(i) != want {
				t.Fatalf("%s Pow(%v, %v) = %v, want %v", dtype, xs[i], ys[i], out.Float(i), want)
			}
		}
	}
}

func TestRemIsExact(t *testing.T) {
	for _, dtype := range types {
		some := samples(dtype, 10)
		in := kerneltest.Cross(some, kerneltest.Edges(dtype))
		out := runBinary(t, Rem, in)
		for i := range out.Bits {
			x, y := in[0].Float(i), in[1].Float(i)
			if want := math.Mod(x, y); ulps(dtype, out.Float(i), want, 0) != 0 {
				t.Fatalf("%s Rem(%v, %v) = %v, want %v", dtype, x, y, out.Float(i), want)
			}
		}
	}
}
