package pipeline_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

func TestSlidingWindows(t *testing.T) {
	for _, c := range []struct {
		height, width                    any
		channels, taps, stride, dilation int
	}{
		{5, 23, 19, 3, 1, 1},
		{9, 37, 11, 5, 2, 1},
		{3, 9, 150, 7, 1, 1},
		{6, "n", 9, 3, 1, 2},
		{"n", "n", 8, 2, 3, 1},
		{41, 43, 37, 3, 2, 1}, // large enough to be prefetched
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			at := each("n", 1, 7, 8, 19)
			if _, fixed := c.width.(int); fixed {
				at = nil
			}
			check(t, build(t, func(m model) values {
				x := m.Transpose(m.input(f32, 2, c.height, c.width, c.channels), []int{0, 3, 1, 2})
				w := nn.Window{Taps: dim.Const(c.taps), Stride: c.stride, Dilation: c.dilation, Padding: nn.SameUpper}
				windows := []nn.Window{w, w}
				depthwise := func() value {
					return m.Conv(x, m.weights(f32, c.channels, 1, c.taps, c.taps), m.weights(f32, c.channels), windows, c.channels)
				}
				chained := m.Dot(m.Transpose(depthwise(), []int{0, 2, 3, 1}), m.weights(f32, c.channels, 5), 0, 1)
				return values{m.Relu(depthwise()), chained, m.MaxPool(x, windows)}
			}), exactly, at...)
		})
	}
}

func TestNarrowGroupsSlide(t *testing.T) {
	for _, c := range []struct {
		pixels                        []any
		groups, in, out, taps, stride int
	}{
		{[]any{5, 23}, 3, 8, 8, 3, 1},
		{[]any{9, 25}, 5, 4, 4, 3, 2},
		{[]any{"n", "n"}, 2, 5, 3, 5, 2},
		{[]any{11}, 3, 2, 13, 7, 1},
		{[]any{3, 2, "n"}, 2, 3, 2, 2, 1},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			var at []sizes
			if slices.Contains(c.pixels, any("n")) {
				at = each("n", 1, 7, 19)
			}
			check(t, build(t, func(m model) values {
				axes := len(c.pixels)
				x := m.input(f32, slices.Concat([]any{2}, c.pixels, []any{c.groups * c.in})...)
				x = m.Transpose(x, slices.Concat([]int{0, axes + 1}, graph.AxisRange(1, axes+1)))
				filters := m.weights(f32, append([]int{c.groups * c.out, c.in}, slices.Repeat([]int{c.taps}, axes)...)...)
				windows := slices.Repeat([]nn.Window{{Taps: dim.Const(c.taps), Stride: c.stride, Dilation: 1, Padding: nn.SameUpper}}, axes)
				return values{m.Relu(m.Conv(x, filters, m.weights(f32, c.groups*c.out), windows, c.groups))}
			}), exactly, at...)
		})
	}
}

func TestFunctionsThatKnowTheirSurroundings(t *testing.T) {
	source := build(t, func(m model) values {
		x := m.input(f32, 3, 3)
		exported := m.WithNumber(graph.OpAdd, m.Apply(graph.OpErf, m.WithNumber(graph.OpDiv, x, math.Sqrt2)), 1)
		// Less the maximum of another row, an exponent may be large.
		crossed := m.Apply(graph.OpSub, x, m.Broadcast(m.Fold(graph.OpMax, x, []int{1}), x.Shape, []int{1}))
		return values{m.Gelu(x), exported, m.Softmax(x, []int{0}), m.Softmax(x, []int{1}), m.Apply(graph.OpExp, crossed)}
	})
	checkCalls(t, source, within(tensor.Tolerance{Abs: 1e-6, Rel: 1e-6}),
		literals("3x3xf32=0 -1 -2 80 0.3 -0.7 200 -1e9 2.5"), literals("3x3xf32=nan 1 2 inf 0 -3 -inf 4 -5"))
}

func TestGroupedConvolutionsWriteChannelsLast(t *testing.T) {
	for _, c := range [][3]int{{3, 8, 8}, {5, 3, 7}, {2, 20, 2}} {
		groups, in, out := c[0], c[1], c[2]
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			check(t, build(t, func(m model) values {
				w := nn.Window{Taps: dim.Const(3), Stride: 1, Dilation: 1, Padding: nn.SameUpper}
				conv := func(x value, in int) value {
					return m.Conv(x, m.weights(f32, groups*out, in, 3, 3), m.weights(f32, groups*out), []nn.Window{w, w}, groups)
				}
				first := conv(m.Transpose(m.input(f32, 2, 7, "n", groups*in), []int{0, 3, 1, 2}), in)
				clamped := m.Clamp(first, -2, 2)
				second := conv(clamped, out)
				return values{m.Apply(graph.OpAdd, second, clamped), m.Sum(first, []int{2, 3}), m.Apply(graph.OpMul, clamped, first)}
			}), exactly, each("n", 0, 1, 13)...)
		})
	}
}
