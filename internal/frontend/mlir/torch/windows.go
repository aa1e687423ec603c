package torch

import (
	"fmt"
	"slices"
	"strings"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
)

var windows = table{
	"conv1d conv2d conv3d conv1d.padding conv2d.padding conv3d.padding": op(7, func(c call) *graph.Value { return convolve(c, 6) }),
	"conv_transpose1d conv_transpose2d.input conv_transpose3d.input":    op(8, func(c call) *graph.Value { return convolveTransposed(c, 7, 5, 6) }),
	"convolution":  op(9, convolution),
	"_convolution": op(13, convolution),
	"col2im":       op(6, columnsToImage),
}

// spatial holds the operators that come in one, two and three dimensions, which # stands for.
func spatial(rank int) table {
	name := strings.NewReplacer("#", fmt.Sprint(rank)).Replace
	on := func(operands int, f func(images) *graph.Value) lower.Rule {
		return op(operands, func(c call) *graph.Value { return c.images(rank).run(f) })
	}
	withIndices := func(operands int, values, indices func(images) *graph.Value) lower.Rule {
		return op(operands, func(c call) []*graph.Value { return several(c.images(rank).run(values), c.images(rank).run(indices)) })
	}
	return table{
		name("max_pool#d"):                               on(6, maxPool),
		name("max_pool#d_with_indices"):                  withIndices(6, maxPool, maxPoolIndices),
		name("avg_pool#d"):                               on(5+min(rank, 2), averagePool),
		name("adaptive_avg_pool#d _adaptive_avg_pool#d"): on(2, func(m images) *graph.Value { return m.AdaptiveAveragePool(m.x, m.targetSizes()) }),
		name("adaptive_max_pool#d"): withIndices(2,
			func(m images) *graph.Value { return m.AdaptiveMaxPool(m.x, m.targetSizes()) },
			func(m images) *graph.Value { return m.withinPlane(m.AdaptiveMaxPoolIndices(m.x, m.targetSizes())) }),
	}
}

// images is a call on x, [N, C, spatial...], whose batch axis the model may have left out.
type images struct {
	call
	x    *graph.Value
	rank int // of the spatial axes
}

func (c call) images(rank int) images {
	if extra := c.Arg(0).Rank() - rank; rank < 1 || extra != 1 && extra != 2 {
		c.bad(0, fmt.Sprintf("of rank %d or %d", rank+1, rank+2))
	}
	return images{c, c.withRank(c.Arg(0), rank+2), rank}
}

func (m images) run(f func(images) *graph.Value) *graph.Value {
	return m.Squeeze(f(m), graph.AxisRange(0, m.x.Rank()-m.Arg(0).Rank()))
}

// perAxis repeats a list of one item for each spatial axis.
func perAxis[T any](m images, i int, read func(call, int) T) []T {
	items := each(m.call, i, read)
	if len(items) == 1 {
		return slices.Repeat(items, m.rank)
	}
	if len(items) != m.rank {
		m.bad(i, fmt.Sprintf("a list of 1 or %d", m.rank))
	}
	return items
}

func (m images) targetSizes() dim.Shape { return perAxis(m, 1, call.size) }

// windows reads the operands at the given places. The dilation may be absent, and the padding a name.
func (m images) windows(taps dim.Shape, stride, padding, dilation int) []nn.Window {
	all := make([]nn.Window, m.rank)
	for i := range all {
		all[i] = nn.Window{Taps: taps[i], Stride: perAxis(m, stride, call.integer)[i], Dilation: 1}
		if m.given(dilation) {
			all[i].Dilation = perAxis(m, dilation, call.integer)[i]
		}
		if _, named := m.Operands[padding].(string); named {
			all[i].Padding = choice(m.call, padding, map[string]nn.Padding{"valid": nn.Explicit, "same": nn.SameUpper})
		} else {
			all[i].Low = perAxis(m, padding, call.integer)[i]
			all[i].High = all[i].Low
		}
	}
	return all
}

func convolution(c call) *graph.Value {
	if c.flag(6) {
		return convolveTransposed(c, 5, 7, 8)
	}
	return convolve(c, 8)
}

func convolve(c call, groups int) *graph.Value {
	filters := c.ranked(1, 3)
	return c.images(filters.Rank() - 2).run(func(m images) *graph.Value {
		return c.Conv(m.x, filters, c.optional(2), m.windows(filters.Shape[2:], 3, 4, 5), c.integer(groups))
	})
}

func convolveTransposed(c call, dilation, outputPadding, groups int) *graph.Value {
	filters := c.ranked(1, 3)
	return c.images(filters.Rank() - 2).run(func(m images) *graph.Value {
		var spreads []nn.Spread
		for i, w := range m.windows(filters.Shape[2:], 3, 4, dilation) {
			size := c.Covered(w, m.x.Shape[2+i]).Plus(int64(perAxis(m, outputPadding, call.integer)[i]))
			spreads = append(spreads, nn.Spread{Stride: w.Stride, Dilation: w.Dilation, Start: dim.Const(w.Low), Size: size})
		}
		return c.ConvTranspose(m.x, filters, c.optional(2), spreads, c.integer(groups))
	})
}

func columnsToImage(c call) *graph.Value {
	m := images{c, c.withRank(c.Arg(0), 3), 2}
	return m.run(func(m images) *graph.Value {
		return c.AddWindows(m.x, m.targetSizes(), m.windows(perAxis(m, 2, call.size), 5, 4, 3))
	})
}

func (m images) poolWindows(dilation, ceil int) []nn.Window {
	stride := 2
	if len(m.integers(stride)) == 0 {
		stride = 1 // that of the window's size
	}
	all := m.windows(perAxis(m, 1, call.size), stride, 3, dilation)
	for i := range all {
		if m.flag(ceil) {
			all[i].Padding = nn.Overhang
		}
	}
	return all
}

func maxPool(m images) *graph.Value { return m.MaxPool(m.x, m.poolWindows(4, 5)) }

func maxPoolIndices(m images) *graph.Value {
	return m.withinPlane(m.MaxPoolIndices(m.x, m.poolWindows(4, 5)))
}

func (m images) withinPlane(positions *graph.Value) *graph.Value {
	return m.WithSize(graph.OpRem, positions, m.x.Shape[2:].Count())
}

func averagePool(m images) *graph.Value {
	all := m.poolWindows(absent, 4)
	if m.given(6) {
		sums, _ := m.SumPool(m.Widen(m.x), all)
		return m.WithNumber(graph.OpDiv, sums, m.float(6))
	}
	return m.AveragePool(m.x, all, m.flag(5))
}
