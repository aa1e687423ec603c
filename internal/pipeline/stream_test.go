package pipeline_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/graph/graphtest"
	"github.com/eyrie-ml/eyrie/internal/pipeline"
	"github.com/eyrie-ml/eyrie/tensor"
)

// The columns leave the last stream short, or empty, and the last panel part full.
func TestProductsOfFewRows(t *testing.T) {
	for _, size := range [][2]int{{3, 5}, {37, 16 * 5}, {130, 16*9 + 3}, {259, 16*37 + 1}} {
		terms, columns := size[0], size[1]
		for _, rows := range []any{1, 3, "n"} {
			t.Run(fmt.Sprint(rows, "x", terms, "x", columns), func(t *testing.T) {
				source := build(t, func(m model) values {
					y := m.MatMul(m.input(tensor.F32, rows, terms), m.weights(tensor.F32, terms, columns))
					return values{m.Relu(m.Apply(graph.OpAdd, y, m.Param(y.Type)))}
				})
				calls := []sizes{{}}
				if rows == "n" {
					calls = each("n", 0, 1, 2, 3, 4, 5, 13)
				}
				check(t, source, exactly, calls...)
			})
		}
	}
}

func TestExactWeightsAreStoredNarrow(t *testing.T) {
	const terms, columns = 257, 576
	target := must(pipeline.FindTarget("amd64", "avx2"))
	for name, c := range map[string]struct {
		odd   []float64 // among small integers
		rows  any
		bytes int
	}{
		"bf16":      {[]float64{0x1p-130, 0x1p100, math.Inf(-1), math.NaN()}, "n", 2},
		"f16":       {[]float64{2047, -0x1.8p-23, 65504, math.Inf(1), math.Copysign(0, -1)}, "n", 2},
		"neither":   {[]float64{2047, 0x1p16}, "n", 4},
		"too small": {[]float64{2047, 0x1p-25}, "n", 4},
		"too fine":  {[]float64{2049}, "n", 4},
		"many rows": {nil, 17, 4},
	} {
		t.Run(name, func(t *testing.T) {
			source := build(t, func(m model) values {
				data := graphtest.SmallNumbers(m.random, tensor.F32, columns, terms)
				for i, x := range c.odd { // each alone in its column, so that sums stay exact
					for j := range terms {
						data.SetFloat(i*terms+j, 0)
					}
					data.SetFloat(i*terms, x)
				}
				table := m.Constant(data)
				first := m.Iota(graph.Type{DType: tensor.I64, Shape: dim.Fixed(7)}, 0)
				picked := m.Take(table, m.Concat(0, first, m.input(tensor.I64, 2)), 0)
				return values{m.MatMul(m.input(tensor.F32, c.rows, terms), m.Transpose(table, []int{1, 0})), picked}
			})
			for _, widens := range []bool{false, true} {
				targets := pipeline.Targets()
				for i := range targets {
					targets[i].Machine.WidensFreely = widens && !targets[i].Machine.Interpreted
				}
				checker := newChecker(t, source, exactly, targets)
				for _, at := range each("n", 1, 4, 15) {
					checker.agree(graphtest.Inputs(source.Funcs[0], at)...)
				}
			}
			stored := 0
			for _, data := range compile(t, source, target).Module.Constants {
				stored += len(data)
			}
			if got := stored / (terms * columns); got != c.bytes {
				t.Errorf("the module stores %d bytes for each weight, want %d", got, c.bytes)
			}
		})
	}
}

func TestPairedProductsTakeNarrowWeights(t *testing.T) {
	const terms, columns = 384, 400
	source := build(t, func(m model) values {
		data := must(tensor.New(tensor.F32, terms, columns))
		for i := range data.Len() {
			data.SetFloat(i, float64(2*m.random.IntN(4)-3))
		}
		return values{m.MatMul(m.input(tensor.F32, "n", terms), m.Constant(data))}
	})
	targets := pipeline.Targets()
	for i := range targets {
		targets[i].Machine.PairedProducts = !targets[i].Machine.Interpreted
	}
	checker := newChecker(t, source, exactly, targets)
	for _, at := range each("n", 1, 3, 14) {
		checker.agree(graphtest.Inputs(source.Funcs[0], at)...)
	}
}
