package pipeline_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/internal/optimize"
	"github.com/eyrie-ml/eyrie/internal/pipeline"
	"github.com/eyrie-ml/eyrie/tensor"
)

// The first filter and one image are as large as can be, and so give the greatest sums. Another
// image alternates as the transforms' signs do, which gives the greatest transformed codes.
func TestIntegerWinograd(t *testing.T) {
	for _, c := range []struct {
		channels, filters, stride, dilation int
		taps, image                         []int
		declared                            []any
	}{
		{112, 33, 1, 1, []int{3, 3}, []int{11, 12}, []any{11, 12}},
		{32, 33, 1, 1, []int{3, 3}, []int{29, 30}, []any{29, 30}}, // enough tiles for stacks
		{128, 24, 1, 1, []int{3, 3}, []int{7, 9}, []any{"h", "w"}},
		{64, 48, 1, 2, []int{3, 3}, []int{17, 18}, []any{17, 18}},
		{64, 48, 2, 1, []int{5, 5}, []int{7, 8}, []any{"h", "w"}},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			if testing.Short() && c.channels != 112 {
				t.Skip("slow in the reference evaluator")
			}
			r := rand.New(rand.NewPCG(7, 8))
			filters := anyBytes(r, tensor.I8, slices.Concat([]int{c.filters, c.channels}, c.taps)...)
			for i := range filters.Len() / c.filters {
				filters.SetInt(i, math.MinInt8)
			}
			var windows []nn.Window
			for _, taps := range c.taps {
				windows = append(windows, nn.Window{Taps: dim.Const(taps), Stride: c.stride, Dilation: c.dilation, Low: 1, High: 2})
			}
			source := build(t, func(m model) values {
				x := m.Centre(m.input(tensor.U8, slices.Concat([]any{1, c.channels}, c.declared)...), m.input(tensor.U8))
				return values{m.Conv(x, m.Centre(m.Constant(filters), nil), nil, windows, 1)}
			})
			bytes := func(p optimize.Precision) int64 {
				return compileWith(t, source, pipeline.Options{Target: must(pipeline.FindTarget("amd64", "avx2")), Precision: p}).Public().WeightBytes()
			}
			if bytes(optimize.Model) <= bytes(optimize.Strict) {
				t.Fatal("the filters were not transformed")
			}
			checker := newChecker(t, source, exactly, pipeline.Targets())
			for kind, level := range []int64{0, 255, 101} {
				x, zero := anyBytes(r, tensor.U8, slices.Concat([]int{1, c.channels}, c.image)...), must(tensor.New(tensor.U8))
				zero.SetInt(0, level)
				for i := 0; i < x.Len() && kind < 2; i++ {
					x.SetInt(i, []int64{math.MaxUint8, int64(i / 2 % 2 * math.MaxUint8)}[kind])
				}
				checker.agree(x, zero)
			}
		})
	}
}
