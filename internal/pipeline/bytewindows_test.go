package pipeline_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Few channels are taken in runs of pixels. Many, with codes from 0, are copied for short sums.
func TestWindowsOfBytes(t *testing.T) {
	for _, c := range []struct {
		channels, filters, taps, stride, dilation, padding int
		zero                                               int64
		image                                              []int
		declared                                           []any
	}{
		{3, 9, 7, 2, 1, 3, 101, []int{9, 12}, []any{9, 12}},
		{3, 17, 3, 1, 1, 0, 255, []int{5, 7}, []any{"h", "w"}},
		{1, 8, 5, 3, 1, 1, 7, []int{23}, []any{"w"}},
		{5, 8, 2, 1, 2, 1, 0, []int{4, 5}, []any{"h", "w"}},
		{16, 65, 3, 2, 1, 1, 0, []int{7, 9}, []any{7, 9}},
		{48, 64, 3, 3, 2, 2, 0, []int{23}, []any{"w"}},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			r := rand.New(rand.NewPCG(9, 10))
			filters := must(tensor.New(tensor.I8, slices.Concat([]int{c.filters, c.channels}, slices.Repeat([]int{c.taps}, len(c.image)))...))
			for i := range filters.Len() {
				if filters.SetInt(i, r.Int64N(81)-40); i < filters.Len()/c.filters {
					filters.SetInt(i, math.MinInt8)
				}
			}
			window := nn.Window{Taps: dim.Const(c.taps), Stride: c.stride, Dilation: c.dilation, Low: c.padding, High: c.padding}
			source := build(t, func(m model) values {
				x := m.Centre(m.input(tensor.U8, slices.Concat([]any{"n", c.channels}, c.declared)...), m.Integer(tensor.U8, c.zero))
				return values{m.Conv(x, m.Centre(m.Constant(filters), nil), nil, slices.Repeat([]nn.Window{window}, len(c.image)), 1)}
			})
			shape := slices.Concat([]int{2, c.channels}, c.image)
			large, small := anyBytes(r, tensor.U8, shape...), must(tensor.New(tensor.U8, shape...))
			for i := range small.Len() {
				small.SetInt(i, r.Int64N(48))
			}
			checkWithWords(t, source, []*tensor.Tensor{large}, []*tensor.Tensor{small})
		})
	}
}
