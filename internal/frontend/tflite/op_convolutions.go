package tflite

import (
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
)

// windows pairs taps with the options that hold their strides and dilations. The padding is always the first option.
func (n *node) windows(taps dim.Shape, strideSlots, dilationSlots []int) []nn.Window {
	windows := make([]nn.Window, len(taps))
	for i := range windows {
		windows[i] = nn.Window{Taps: taps[i], Stride: n.options.int(strideSlots[i]), Dilation: 1, Padding: nn.SameUpper}
		if dilationSlots != nil {
			windows[i].Dilation = n.options.intOr(dilationSlots[i], 1)
		}
		if isValid := n.options.flag(0); isValid {
			windows[i].Padding = nn.Explicit
		}
	}
	return windows
}

// The options that hold strides, in the order of the axes.
var (
	strides2D = []int{2, 1}
	strides3D = []int{1, 3, 2}
)

// convolve takes filters whose axes, in the given order, are [OC, C/groups, taps...].
func (n *node) convolve(order, strideSlots, dilationSlots []int) func(x, filters *graph.Value) *graph.Value {
	return func(x, filters *graph.Value) *graph.Value {
		x, filters = n.ChannelsFirst(n.ranked(x, len(order))), n.Transpose(n.ranked(filters, len(order)), order)
		groups := int64(1)
		if channels, fixed := x.Shape[1].Const(); fixed && filters.Shape[1].IsConst() {
			each, _ := filters.Shape[1].Const()
			groups = channels / max(each, 1)
		}
		return n.ChannelsLast(n.Conv(x, filters, nil, n.windows(filters.Shape[2:], strideSlots, dilationSlots), int(groups)))
	}
}

func conv2D(n *node) *graph.Value {
	return n.layer(layer{
		data: 0, weights: 1, bias: 2, limits: n.fused(3), product: n.convolve([]int{0, 3, 1, 2}, strides2D, []int{5, 4}),
		coarse: n.coarsen(3, len(n.operand(1).scales) > 1),
	})
}

func depthwiseConv2D(n *node) *graph.Value {
	return n.layer(layer{
		data: 0, weights: 1, bias: 2, channelAxis: 3, limits: n.fused(4), product: n.convolve([]int{3, 0, 1, 2}, strides2D, []int{6, 5}),
		coarse: n.coarsen(3, true),
	})
}

func conv3D(n *node) *graph.Value {
	return n.layer(layer{data: 0, weights: 1, bias: 2, channelAxis: 4, limits: n.fused(4), product: n.convolve([]int{4, 3, 0, 1, 2}, strides3D, []int{5, 7, 6})})
}

// spread takes filters whose axes, in the given order, are [C, OC, taps...]. The first input is the result's shape.
func (n *node) spread(order, strideSlots, dilationSlots []int) func(x, filters *graph.Value) *graph.Value {
	return func(x, filters *graph.Value) *graph.Value {
		x, filters = n.ChannelsFirst(n.ranked(x, len(order))), n.Transpose(n.ranked(filters, len(order)), order)
		sizes := n.counted(n.sizes(0), len(order))
		var spreads []nn.Spread
		for i, w := range n.windows(filters.Shape[2:], strideSlots, dilationSlots) {
			s := nn.Spread{Stride: w.Stride, Dilation: w.Dilation, Size: sizes[1+i]}
			if w.Padding == nn.SameUpper && w.Stride > 0 { // what the convolution the other way would pad
				w.Padding = nn.Explicit
				s.Start = dim.Div(dim.Max(n.Covered(w, dim.CeilDiv(s.Size, dim.Const(w.Stride))).Sub(s.Size), dim.Const(0)), dim.Const(2))
			}
			spreads = append(spreads, s)
		}
		y := n.ChannelsLast(n.ConvTranspose(x, filters, nil, spreads, 1))
		n.Shaped(y, "the result", sizes...) // only checks, since y's own sizes are better known
		return y
	}
}

func transposeConv(n *node) *graph.Value {
	return n.layer(layer{
		data: 2, weights: 1, bias: 3, limits: n.fused(3), product: n.spread([]int{3, 0, 1, 2}, strides2D, nil), coarse: n.coarsen(3, true),
	})
}

func conv3DTranspose(n *node) *graph.Value {
	return n.layer(layer{data: 2, weights: 1, bias: 3, channelAxis: 3, limits: n.fused(4), product: n.spread([]int{4, 3, 0, 1, 2}, strides3D, []int{5, 7, 6})})
}
