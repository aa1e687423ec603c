package nn

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/reference"
	"github.com/eyrie-ml/eyrie/tensor"
)

// evaluated returns the elements of a value that is made of constants.
func evaluated(t *testing.T, build func(b Builder) *graph.Value) []float64 {
	t.Helper()
	b := Builder{graph.NewBuilder()}
	fn := &graph.Func{Name: "main", Outputs: []string{"y"}, Block: b.Finish(build(b))}
	got, err := reference.Run(&graph.Module{Funcs: []*graph.Func{fn}}, fn, nil)
	if err != nil {
		t.Fatal(err)
	}
	elements, err := tensor.Data[float64](got[0])
	if err != nil {
		t.Fatal(err)
	}
	return elements
}

func isNear(got, want, tolerance float64) bool {
	return tensor.Compare(tensor.Scalar(got), tensor.Scalar(want), tensor.Tolerance{Rel: tolerance}) == nil
}

func TestSpecialFunctionsMatchGo(t *testing.T) {
	xs := []float64{0, 1, -1, 2, 3, -3, 1e-20, -1e-300, -1e-9, 1 - 1e-9, 1 + 1e-9, 2 - 1e-9, 1e300, inf, nan}
	for x := -1.93; x < 26; x += 0.0731 {
		xs = append(xs, x)
	}
	for name, c := range map[string]struct {
		got  func(Builder, *graph.Value) *graph.Value
		want func(float64) float64
	}{
		"erfc":   {Builder.Erfc, math.Erfc},
		"lgamma": {Builder.Lgamma, func(x float64) float64 { y, _ := math.Lgamma(x); return y }},
	} {
		for i, got := range evaluated(t, func(b Builder) *graph.Value { return c.got(b, vectorOf(b, xs)) }) {
			if !isNear(got, c.want(xs[i]), 5e-15) { // which Go's own errors need
				t.Errorf("%s(%g) is %g, want %g", name, xs[i], got, c.want(xs[i]))
			}
		}
	}
}

func TestBinaryFunctionsHaveTheSpecialCasesOfC(t *testing.T) {
	var xs, ys []float64
	numbers := []float64{0, math.Copysign(0, -1), 5e-324, -5e-324, 0.25, -0.25, 3, -math.MaxFloat64, inf, -inf, nan}
	for _, x := range numbers {
		for _, y := range numbers {
			xs, ys = append(xs, x), append(ys, y)
		}
	}
	angles := evaluated(t, func(b Builder) *graph.Value { return b.Atan2(vectorOf(b, xs), vectorOf(b, ys)) })
	next := evaluated(t, func(b Builder) *graph.Value { return b.NextAfter(vectorOf(b, xs), vectorOf(b, ys)) })
	for i, x := range xs {
		if want := math.Copysign(math.Atan2(x, ys[i]), x); !isNear(angles[i], want, 3e-16) || math.Signbit(angles[i]) != math.Signbit(want) {
			t.Errorf("atan2(%g, %g) is %g, want %g", x, ys[i], angles[i], want)
		}
		if want := math.Nextafter(x, ys[i]); !isNear(next[i], want, 0) {
			t.Errorf("nextafter(%g, %g) is %g, want %g", x, ys[i], next[i], want)
		}
	}
}

// The expected values are mpmath's.
func TestSpecialFunctionsAtKnownPoints(t *testing.T) {
	type binary = func(b Builder, x, y *graph.Value) *graph.Value
	unary := func(f func(Builder, *graph.Value) *graph.Value) binary {
		return func(b Builder, _, x *graph.Value) *graph.Value { return f(b, x) }
	}
	functions := map[string]binary{
		"erfinv": unary(Builder.ErfInv), "i0e": unary(Builder.BesselI0e), "i1e": unary(Builder.BesselI1e),
		"digamma": unary(Builder.Digamma), "polygamma": Builder.Polygamma, "zeta": Builder.Zeta,
	}
	for _, c := range []struct {
		name       string
		n, x, want float64
	}{
		{"erfinv", 0, 1e-30, 8.862269254527581e-31}, {"erfinv", 0, -0.6, -0.5951160814499948},
		{"erfinv", 0, 0.997, 2.0985076117936705}, {"erfinv", 0, 0.9999, 2.75106390571208},
		{"erfinv", 0, 0.9999999999999999, 5.8635847487551676},
		{"i0e", 0, 0, 1.0}, {"i0e", 0, -2.5, 0.27004644161220276},
		{"i0e", 0, 30, 0.0731459464822373}, {"i0e", 0, 1000000000.0, 1.2615662611677758e-05},
		{"i1e", 0, 1e-09, 4.999999995000001e-10}, {"i1e", 0, -2.5, -0.20658464953126657},
		{"i1e", 0, 30, 0.07191633059864755}, {"i1e", 0, 1000000000.0, 1.2615662605369927e-05},
		{"digamma", 0, 1e-09, -1000000000.5772156}, {"digamma", 0, 1, -0.5772156649015329},
		{"digamma", 0, 70, 4.241335378450825}, {"digamma", 0, -3.25, 4.46627587235028},
		{"polygamma", 0, 5, 1.5061176684318005}, {"polygamma", 1, 0.5, 4.934802200544679},
		{"polygamma", 2, -1.25, 123.72136678366236}, {"polygamma", 7, 3, 0.8623752376394704},
		{"zeta", 1.25, 0.125, 17.843951959328802}, {"zeta", 40, 20, 1.0629472527408625e-52},
		{"zeta", 2, -100.5, 9.859703491870086}, {"zeta", 3, -7.75, 62.01987279411388},
		{"erfinv", 0, -1, -inf}, {"erfinv", 0, 1.5, nan}, {"i0e", 0, -inf, 0}, {"i1e", 0, inf, 0},
		{"digamma", 0, 0, -inf}, {"digamma", 0, -2, nan}, {"polygamma", 1.5, 1, nan}, {"polygamma", -1, 1, nan},
		{"zeta", 1, 2, inf}, {"zeta", 0.5, 2, nan}, {"zeta", 2, -3, inf}, {"zeta", 3, -3, nan}, {"zeta", 2.5, -0.5, nan}, {"zeta", 1e300, 1, 1},
	} {
		got := evaluated(t, func(b Builder) *graph.Value {
			return functions[c.name](b, b.Scalar(tensor.F64, c.n), b.Scalar(tensor.F64, c.x))
		})[0]
		if !isNear(got, c.want, 2e-15) {
			t.Errorf("%s(%g, %g) is %g, want %g", c.name, c.n, c.x, got, c.want)
		}
	}
}

func TestMulAddRoundsOnce(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	var xs, ys, zs []float64
	edges := []float64{0, math.Copysign(0, -1), 5e-324, 2, -math.MaxFloat64, math.MaxFloat64, inf, -inf, nan}
	for _, x := range edges {
		for _, y := range edges {
			for _, z := range edges {
				xs, ys, zs = append(xs, x), append(ys, y), append(zs, z)
			}
		}
	}
	for range 2000 {
		exponent := r.IntN(2000) - 1000
		x, y := math.Ldexp(r.NormFloat64(), exponent), math.Ldexp(r.NormFloat64(), min(max(r.IntN(1800)-900-exponent, -1000), 1000))
		xs, ys, zs = append(xs, x), append(ys, y), append(zs, math.Ldexp(-x*y, r.IntN(2)*(r.IntN(120)-60)))
	}
	for i, got := range evaluated(t, func(b Builder) *graph.Value { return b.MulAdd(vectorOf(b, xs), vectorOf(b, ys), vectorOf(b, zs)) }) {
		if want := math.FMA(xs[i], ys[i], zs[i]); !isNear(got, want, 0) || want == 0 && math.Signbit(got) != math.Signbit(want) {
			t.Errorf("%g * %g + %g is %g, want %g", xs[i], ys[i], zs[i], got, want)
		}
	}
}
