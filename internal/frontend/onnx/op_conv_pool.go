package onnx

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
)

var convPoolOperators = table{
	"AveragePool":       {1, averagePool},
	"Conv":              {3, conv},
	"GlobalAveragePool": globalPool(nn.Builder.Mean),
	"GlobalLpPool":      {1, globalLpPool},
	"GlobalMaxPool":     globalPool(folding(graph.OpMax)),
	"MaxPool":           {1, maxPool},
}

// windows reads the attributes that convolutions and pools share. Without
// auto_pad, the pads apply in the way that explicit says.
func windows(n *node, taps dim.Shape, explicit nn.Padding) []nn.Window {
	return windowsOfRank(n, len(spatialAxes(n)), taps, explicit)
}

func windowsOfRank(n *node, rank int, taps dim.Shape, explicit nn.Padding) []nn.Window {
	perAxis := func(name string, count, otherwise int) []int {
		list := n.ints(name, slices.Repeat([]int{otherwise}, count))
		if len(list) != count {
			n.Failf("attribute %q has %d values, but %s needs %d", name, len(list), n.in(0).Type, count)
		}
		return list
	}
	if len(taps) != rank {
		n.Failf("a kernel of rank %d does not suit %s", len(taps), n.in(0).Type)
	}
	strides, dilations, pads := perAxis("strides", rank, 1), perAxis("dilations", rank, 1), perAxis("pads", 2*rank, 0)
	padding := choice(n, "auto_pad", "NOTSET", map[string]nn.Padding{
		"NOTSET": explicit, "VALID": nn.Explicit, "SAME_UPPER": nn.SameUpper, "SAME_LOWER": nn.SameLower,
	})
	if a := n.attribute("auto_pad", kindString); a != nil && a.text == "VALID" {
		clear(pads)
	}
	all := make([]nn.Window, rank)
	for i := range all {
		all[i] = nn.Window{
			Taps: taps[i], Stride: strides[i], Dilation: dilations[i],
			Padding: padding, Low: pads[i], High: pads[rank+i],
		}
	}
	return all
}

func conv(n *node) *graph.Value { return convolve(n, n.floatInput(), n.in(1), n.optional(2)) }

func convolve(n *node, x, filters, bias *graph.Value) *graph.Value {
	return n.Conv(x, filters, bias, convWindows(n, filters), n.integer("group", 1))
}

func convWindows(n *node, filters *graph.Value) []nn.Window {
	taps := filters.Shape[min(2, filters.Rank()):]
	if given := n.ints("kernel_shape", nil); given != nil {
		taps = dim.Fixed(given...)
	}
	return windows(n, taps, nn.Explicit)
}

func poolWindows(n *node) []nn.Window {
	n.required("kernel_shape", kindInts)
	padding := nn.Explicit
	if n.flag("ceil_mode") {
		padding = nn.Overhang
	}
	return windows(n, dim.Fixed(n.ints("kernel_shape", nil)...), padding)
}

func averagePool(n *node) *graph.Value {
	return n.AveragePool(n.floatInput(), poolWindows(n), n.flag("count_include_pad"))
}

func maxPool(n *node) *graph.Value {
	x, all, columnMajor := n.in(0), poolWindows(n), n.flag("storage_order")
	if n.wantsOutput(1) {
		indices := n.MaxPoolIndices(x, all)
		if columnMajor {
			indices = toColumnMajor(n, indices, x.Shape[2:])
		}
		n.laterResults = []*graph.Value{indices}
	}
	return n.MaxPool(x, all)
}

// toColumnMajor reverses the order of the spatial axes within each channel.
func toColumnMajor(n *node, position *graph.Value, spatial dim.Shape) *graph.Value {
	result := n.WithSize(graph.OpDiv, position, spatial.Count())
	for _, size := range slices.Backward(spatial) {
		result = n.Apply(graph.OpAdd, n.WithSize(graph.OpMul, result, size), n.WithSize(graph.OpRem, position, size))
		position = n.WithSize(graph.OpDiv, position, size)
	}
	return result
}

func globalPool(f axesFunc) operator {
	return operator{1, func(n *node) *graph.Value {
		axes := spatialAxes(n)
		return n.Unsqueeze(f(n.Builder, n.floatInput(), axes), axes)
	}}
}

func globalLpPool(n *node) *graph.Value {
	p, axes := n.integer("p", 2), spatialAxes(n)
	if p < 1 {
		n.Failf("p cannot be %d", p)
	}
	return n.Unsqueeze(n.NormLp(n.floatInput(), axes, float64(p)), axes)
}
