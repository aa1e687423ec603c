package pipeline_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/cpu"
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/internal/optimize"
	"github.com/eyrie-ml/eyrie/internal/pipeline"
	"github.com/eyrie-ml/eyrie/internal/reference"
	"github.com/eyrie-ml/eyrie/tensor"
)

const allExtensions = ",+avxvnni,+avx512vnni,+avx512bf16"

// wordTargets multiply quads and pairs of bf16: with the instructions for that if they run here, and else with plainer ones.
func wordTargets() (targets []pipeline.Target) {
	for _, target := range pipeline.Targets() {
		if extended, err := pipeline.FindTarget(target.Arch, target.Level+allExtensions); err == nil && extended.RunsHere() {
			target = extended
		}
		if target.Machine.ByteQuads, target.Machine.BFloatPairs = true, true; target.Kind == pipeline.CPU && target.RunsHere() {
			targets = append(targets, target)
		}
	}
	return targets
}

func checkWithWords(t *testing.T, source *graph.Module, calls ...[]*tensor.Tensor) {
	t.Helper()
	for _, targets := range [][]pipeline.Target{pipeline.Targets(), wordTargets()} {
		c := newChecker(t, source, exactly, targets)
		for _, inputs := range calls {
			c.agree(inputs...)
		}
	}
}

// Weights within ±64 have their pairs, or whole blocks, summed in 16 bits. Column 0 and
// some rows are as large as can be, and others lie on either side of what a block holds.
func TestSmallWeights(t *testing.T) {
	for _, c := range []struct {
		terms, columns int
		dtype          tensor.DType
		greatest       int64
	}{{64, 130, tensor.U8, 64}, {96, 128, tensor.I8, 64}, {67, 19, tensor.U8, 64}, {64, 128, tensor.U8, 65}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			r, weights := rand.New(rand.NewPCG(3, 4)), must(tensor.New(tensor.I8, c.terms, c.columns))
			for i := range weights.Len() {
				weights.SetInt(i, []int64{c.greatest, -c.greatest, r.Int64N(129) - 64}[min(i%c.columns, 2)])
			}
			source := build(t, func(m model) values {
				return values{m.MatMul(m.Centre(m.input(c.dtype, "m", c.terms), m.input(c.dtype)), m.Centre(m.Constant(weights), nil))}
			})
			var calls [][]*tensor.Tensor
			for i, distance := range []int64{3, 15, 16, 23, 32, 33, 255} {
				for _, level := range []int64{0, 101, 255} {
					x, zero := must(tensor.New(c.dtype, 1+3*i, c.terms)), must(tensor.New(c.dtype))
					set := func(v *tensor.Tensor, at int, code int64) {
						v.SetInt(at, min(max(code, 0), math.MaxUint8)-map[tensor.DType]int64{tensor.I8: 128}[c.dtype])
					}
					set(zero, 0, level)
					for at := range x.Len() {
						if set(x, at, level+r.Int64N(21)-10); at/c.terms == i && at%c.terms >= 32 {
							set(x, at, level+distance*int64(1-2*(i%2)))
						}
					}
					calls = append(calls, []*tensor.Tensor{x, zero})
				}
			}
			checkWithWords(t, source, calls...)
		})
	}
}

// These weights are too many for a chain, so a few rows read them as streams.
func TestShortSumsOfFewRows(t *testing.T) {
	const terms, columns = 512, 530
	r, small, large := rand.New(rand.NewPCG(3, 4)), must(tensor.New(tensor.I8, terms, columns)), must(tensor.New(tensor.I8, terms, columns))
	for i := range small.Len() {
		small.SetInt(i, r.Int64N(129)-64)
		large.SetInt(i, []int64{math.MaxInt8, math.MinInt8, small.Int(i) / 2}[min(i%columns, 2)])
	}
	source := build(t, func(m model) values {
		x, zero := m.input(tensor.U8, "m", terms), m.input(tensor.U8)
		return values{m.MatMul(m.Centre(x, zero), m.Centre(m.Constant(small), nil)), m.MatMul(m.Centre(x, nil), m.Centre(m.Constant(large), nil))}
	})
	zero := must(tensor.New(tensor.U8))
	zero.SetInt(0, 101)
	checkWithWords(t, source, []*tensor.Tensor{anyBytes(r, tensor.U8, 1, terms), zero}, []*tensor.Tensor{anyBytes(r, tensor.U8, 3, terms), zero})
}

// Codes from 0 have short sums with weights of the full range too. In each call one block of one row lies along
// the largest weights, where the bound is tight: 8 × 32 × 127 fits 16 bits, and 8 × 33 × 127 does not.
func TestShortSumsOfAnyWeights(t *testing.T) {
	const terms, columns, block = 144, 70, 16
	r, weights := rand.New(rand.NewPCG(3, 4)), must(tensor.New(tensor.I8, terms, columns))
	for i := range weights.Len() {
		weight, ok := map[int]int64{0: math.MaxInt8, columns - 1: math.MinInt8}[i%columns]
		if !ok {
			weight = r.Int64N(81) - 40
		}
		weights.SetInt(i, weight)
	}
	source := build(t, func(m model) values {
		return values{m.MatMul(m.Centre(m.input(tensor.U8, "m", terms), nil), m.Centre(m.Constant(weights), nil))}
	})
	calls := [][]*tensor.Tensor{{anyBytes(r, tensor.U8, 13, terms)}, {anyBytes(r, tensor.U8, 0, terms)}}
	for i, code := range []int64{31, 32, 33, 33, 33, 130, 255, 33, 33} {
		x := must(tensor.New(tensor.U8, 1+2*i, terms))
		for at := range x.Len() {
			if x.SetInt(at, r.Int64N(20)); at/terms == i && at%terms/block == i {
				x.SetInt(at, code*int64((at/2+i)%2))
			}
		}
		calls = append(calls, []*tensor.Tensor{x})
	}
	checkWithWords(t, source, calls...)
}

func TestBFloatProducts(t *testing.T) {
	const hair = 1.0 / 1024 // which rounding takes off a small whole number
	window := nn.Window{Taps: dim.Const(3), Stride: 2, Dilation: 1, Low: 1, High: 1}
	for name, c := range map[string]struct {
		declared []any
		x, y     []int
		multiply func(m model, x, y value) value
	}{
		"even": {[]any{"m", 18}, []int{13, 18}, []int{18, 50}, func(m model, x, y value) value { return m.MatMul(x, y) }},
		"odd":  {[]any{1, 7}, []int{1, 7}, []int{7, 33}, func(m model, x, y value) value { return m.MatMul(x, y) }},
		"convolution": {[]any{"n", 3, 7, 9}, []int{2, 3, 7, 9}, []int{5, 3, 3, 3},
			func(m model, x, y value) value { return m.Conv(x, y, nil, []nn.Window{window, window}, 1) }},
	} {
		t.Run(name, func(t *testing.T) {
			operands := func(scale float64) (x *tensor.Tensor, source *graph.Module) {
				r, x, y := rand.New(rand.NewPCG(5, 6)), must(tensor.New(f32, c.x...)), must(tensor.New(f32, c.y...))
				for _, v := range []*tensor.Tensor{x, y} {
					for i := range v.Len() {
						v.SetFloat(i, float64(r.IntN(15)-7)*scale)
					}
				}
				x.SetFloat(1, math.Inf(1))
				return x, build(t, func(m model) values { return values{c.multiply(m, m.input(f32, c.declared...), m.Constant(y))} })
			}
			x, source := operands(1)
			want := must(reference.NewEvaluator(source).Run(source.Funcs[0], []*tensor.Tensor{x}))
			x, source = operands(1 - hair)
			for _, target := range wordTargets() {
				sess := session(t, compileWith(t, source, pipeline.Options{Target: target, Precision: optimize.BFloat}))
				if err := exactly(must(call(t, sess, []*tensor.Tensor{x}, true))[0], want[0]); err != nil {
					t.Errorf("%s: %v", target.Level, err)
				}
			}
		})
	}
}

func TestModulesRequireOnlyTheExtensionsTheyUse(t *testing.T) {
	floats := build(t, func(m model) values {
		return values{m.MatMul(m.input(f32, "m", 8), m.Constant(must(tensor.New(f32, 8, 8))))}
	})
	bytes := build(t, func(m model) values {
		return values{m.MatMul(m.Centre(m.input(tensor.U8, "m", 8), nil), m.Centre(m.Constant(must(tensor.New(tensor.I8, 8, 8))), nil))}
	})
	for _, c := range []struct {
		source    *graph.Module
		features  string
		precision optimize.Precision
		want      []string
	}{
		{bytes, "avx512", optimize.Model, nil},
		{bytes, "avx512" + allExtensions, optimize.BFloat, []string{cpu.AVX512VNNI}},
		{bytes, "avx2" + allExtensions, optimize.Model, []string{cpu.AVXVNNI}},
		{floats, "avx512" + allExtensions, optimize.Model, nil},
		{floats, "avx512" + allExtensions, optimize.BFloat, []string{cpu.AVX512BF16}},
		{floats, "avx2" + allExtensions, optimize.BFloat, nil},
	} {
		target := must(pipeline.FindTarget("amd64", c.features))
		required := compileWith(t, c.source, pipeline.Options{Target: target, Precision: c.precision}).Module.Variants[0].Features
		if got := cpu.Missing(required, must(pipeline.FindTarget("amd64", "avx512")).Features()); !slices.Equal(got, c.want) {
			t.Errorf("%s, precision %d: got %v, want %v", c.features, c.precision, got, c.want)
		}
	}
}
