package pipeline_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
)

func TestPatches(t *testing.T) {
	for _, c := range []struct {
		image                            []int
		channels, taps, stride, dilation int
		padding                          nn.Padding
	}{
		{[]int{7, 5}, 571, 3, 1, 1, nn.SameUpper},  // whole images
		{[]int{23, 9}, 37, 5, 2, 1, nn.SameUpper},  // bands
		{[]int{19, 6}, 19, 3, 1, 2, nn.SameUpper},  // with a wide halo
		{[]int{14, 9}, 45, 2, 3, 1, nn.Explicit},   // lines that no window reads
		{[]int{131}, 70, 3, 2, 1, nn.SameUpper},    // a band is part of a line
		{[]int{50, 48}, 17, 3, 1, 1, nn.SameUpper}, // the pool takes chunks
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			const inputs = 3
			source := build(t, func(m model) values {
				axes, filter, windows := []any{"n"}, []int{c.channels, 1}, []nn.Window{}
				for _, size := range c.image {
					axes, filter = append(axes, size), append(filter, c.taps)
					windows = append(windows, nn.Window{Taps: dim.Const(c.taps), Stride: c.stride, Dilation: c.dilation, Padding: c.padding})
				}
				last := len(axes)
				x := m.input(f32, append(axes, inputs)...)
				widened := func() value {
					return m.Transpose(m.Clamp(m.Dot(x, m.weights(f32, inputs, c.channels), 0, 1), -3, 2), append([]int{0, last}, graph.AxisRange(1, last)...))
				}
				depthwise := m.Clamp(m.Conv(widened(), m.weights(f32, filter...), m.weights(f32, c.channels), windows, c.channels), -4, 4)
				channelsLast := slices.Concat([]int{0}, graph.AxisRange(2, last+1), []int{1})
				return values{m.Sum(depthwise, graph.AxisRange(2, last+1)), m.Transpose(depthwise, channelsLast), m.Transpose(m.MaxPool(widened(), windows), channelsLast)}
			})
			check(t, source, exactly, each("n", 0, 1, 2)...)
		})
	}
}
