package pipeline_test

import (
	"math"
	"slices"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/graph/graphtest"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/internal/optimize"
	"github.com/eyrie-ml/eyrie/internal/pipeline"
	"github.com/eyrie-ml/eyrie/internal/target"
	"github.com/eyrie-ml/eyrie/tensor"
)

func sparseTargets() []pipeline.Target {
	targets := pipeline.Targets()
	for i := range targets {
		targets[i].Machine.SparseProducts = !targets[i].Machine.Interpreted
	}
	return targets
}

// These give small whole numbers, whose sums are exact.
var sparsePatterns = []pattern{
	func(x float64, _, _ int) float64 { return math.Round(x + 0.3) },
	func(x float64, _, _ int) float64 { return math.Round(x - 2) },
	func(x float64, _, row int) float64 { return math.Round(x) + float64(row/40%2*5) }, // some blocks of rows have no zeros
	func(_ float64, channel, row int) float64 { return []float64{1, 0, float64(channel % 32 / 31)}[row%3] },
	func(x float64, channel, row int) float64 {
		return where(someElements, become([]float64{math.NaN(), math.Inf(1)}[row%2]))(math.Round(x), channel, row)
	},
}

// wideWeights have one that 16 bits cannot hold, so they stay f32.
func (m model) wideWeights(axes ...int) value {
	weights := graphtest.SmallNumbers(m.random, f32, axes...)
	weights.SetFloat(0, 2049)
	return m.Constant(weights)
}

func TestSparseProducts(t *testing.T) {
	layer := func(m model, x value, columns int) value {
		return m.Dot(m.Relu(x), m.weights(f32, int(x.Shape[1].Guess()), columns), 0, 1)
	}
	for _, c := range []struct {
		name   string
		input  []any
		inputs [][]int
		apply  func(m model, x value) value
	}{
		{"odd columns", []any{83, 192}, [][]int{{83, 192}}, func(m model, x value) value { return m.Relu(layer(m, x, 125)) }},
		{"many columns", []any{"n", 256}, [][]int{{0, 256}, {1, 256}, {11, 256}, {13, 256}, {67, 256}}, func(m model, x value) value {
			return m.Dot(m.Relu(x), m.wideWeights(256, 768), 0, 1)
		}},
		{"chained", []any{"n", 64}, [][]int{{5, 64}, {403, 64}}, func(m model, x value) value {
			return m.Apply(graph.OpAdd, layer(m, layer(m, x, 128), 64), x)
		}},
		{"windows", []any{2, "h", 11, 64}, [][]int{{2, 9, 11, 64}}, func(m model, x value) value {
			w := nn.Window{Taps: dim.Const(3), Stride: 2, Dilation: 1, Low: 1, High: 1}
			return m.Conv(m.Transpose(m.Relu(x), []int{0, 3, 1, 2}), m.wideWeights(160, 64, 3, 3), m.weights(f32, 160), []nn.Window{w, w}, 1)
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			checker := newChecker(t, build(t, func(m model) values { return values{c.apply(m, m.input(f32, c.input...))} }), exactly, sparseTargets())
			for i, p := range sparsePatterns {
				for _, sizes := range c.inputs[min(i, 1)*(len(c.inputs)-1):] {
					checker.agree(p.fill(1, sizes, len(sizes)-1, true))
				}
			}
		})
	}
}

// A zero times a weight that is not finite is NaN, and cannot be skipped.
func TestWhereZerosAreSkipped(t *testing.T) {
	for weight, want := range map[float64]bool{2: true, math.Inf(-1): false, math.NaN(): false} {
		weights := must(tensor.New(tensor.F32, 64, 64))
		weights.SetFloat(77, weight)
		f := build(t, func(m model) values { return values{m.Dot(m.Relu(m.input(f32, 50, 64)), m.Constant(weights), 0, 1)} }).Funcs[0]
		must(0, optimize.Layout(f, target.AVX2, optimize.Strict))
		if got := slices.ContainsFunc(f.Nodes, func(n *graph.Node) bool { return n.Form == graph.SparseDot }); got != want {
			t.Errorf("with a weight of %g zeros are skipped: %v", weight, got)
		}
	}
}
