package optimize

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// withPhasesAsChannels returns the same convolution without strides: the pixels that one step passes are
// one pixel of more channels. That gives a picture's three channels sums long enough to repay the transforms.
func (w winograd) withPhasesAsChannels() winograd {
	last := len(w.axes)
	joined := winograd{layout: w.layout, convolution: convolution{low: make([]dim.Expr, last), high: make([]dim.Expr, last)}}
	for i, a := range w.axes {
		joined.axes = append(joined.axes, imageAxis{a.outputs, (a.taps + a.stride - 1) / a.stride, 1, a.dilation})
		// Each result needs a joined pixel that the guard counts, and for all of whose phases it has taps.
		if half, stride := dim.Const(a.taps/2), dim.Const(a.stride); a.taps >= a.stride && w.low[i].AtMost(half) && w.high[i].AtMost(half) {
			size := w.image.Shape[i]
			joined.low[i], joined.high[i] = dim.Div(w.low[i], stride), dim.CeilDiv(size, stride).Sub(dim.CeilDiv(size.Sub(w.high[i]), stride))
		}
	}
	joined.image, joined.filters = w.joinPhases(w.image), w.joinPhases(w.filters)
	return joined
}

// joinPhases takes [axes..., channels, rest...] to [steps along each axis..., channels and phases, rest...].
func (w winograd) joinPhases(v *graph.Value) *graph.Value {
	last := len(w.axes)
	whole, steps, channels := slices.Clone(v.Shape), make(dim.Shape, last), v.Shape[last]
	var apart dim.Shape
	var outer, phases []int
	for i, a := range w.axes {
		stride := dim.Const(a.stride)
		steps[i] = dim.CeilDiv(v.Shape[i], stride)
		whole[i], channels = steps[i].Mul(stride), channels.Mul(stride)
		apart, outer, phases = append(apart, steps[i], stride), append(outer, 2*i), append(phases, 2*i+1)
	}
	if !whole.Equal(v.Shape) {
		v = w.padTo(v, whole)
	}
	apart = append(apart, whole[last:]...)
	v = w.Transpose(w.AssumeShape(v, apart), slices.Concat(outer, []int{2 * last}, phases, graph.AxisRange(2*last+1, len(apart))))
	return w.AssumeShape(w.copied(v), slices.Concat(steps, dim.Shape{channels}, whole[last+1:]))
}

// mayJoinPhases reports whether a convolution has strides, and too few channels to be tiled as it is.
func (w winograd) mayJoinPhases() bool {
	return !w.isInteger() && w.channels().Guess() < leastChannels &&
		slices.ContainsFunc(w.axes, func(a imageAxis) bool { return a.stride > 1 }) &&
		!slices.ContainsFunc(w.axes, func(a imageAxis) bool { return a.dilation > 1 || a.stride > max(a.taps, 1) })
}
