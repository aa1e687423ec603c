package onnx

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

func gemm(n *node) *graph.Value {
	if n.in(1).Rank() != 2 || n.in(0).Rank() != 2 && n.opset < 29 {
		n.Failf("%s and %s are not both matrices", n.in(0).Type, n.in(1).Type)
	}
	matrix := func(i int, transposed string) *graph.Value {
		if rank := n.in(i).Rank(); n.flag(transposed) && rank >= 2 {
			return n.Transpose(n.in(i), append(graph.AxisRange(0, rank-2), rank-1, rank-2))
		}
		return n.in(i)
	}
	product := n.MatMul(matrix(0, "transA"), matrix(1, "transB"))
	alpha, beta := n.float("alpha", 1), n.float("beta", 1)
	widen := n.Widen
	if product.DType.IsInteger() && (alpha != math.Trunc(alpha) || beta != math.Trunc(beta)) {
		widen = func(x *graph.Value) *graph.Value { return n.Convert(x, tensor.F64) }
	}
	y := n.Scale(widen(product), alpha)
	if c := n.optional(2); c != nil && beta != 0 {
		y = n.Apply(graph.OpAdd, y, n.BroadcastTo(n.Scale(widen(c), beta), y.Shape))
	}
	return n.Convert(y, product.DType)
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

func epsilon(n *node) float64 { return n.float("epsilon", 1e-5) }

// trailing applies op to x and an operand, if there is one, that broadcasts to it.
func trailing(n *node, op graph.Op, x, operand *graph.Value) *graph.Value {
	if operand == nil {
		return x
	}
	return n.ApplyFrom(op, x, operand, x.Rank()-operand.Rank())
}

func layerNorm(n *node) *graph.Value {
	x, axes, stash := n.floatInput(), axesFrom(n, -1), n.elementType(int64(n.integer("stash_type", 1)))
	y, mean, invStdDev := n.Standardize(x, axes, epsilon(n))
	for _, statistic := range []*graph.Value{mean, invStdDev} {
		n.laterResults = append(n.laterResults, n.Unsqueeze(n.Convert(statistic, stash), axes))
	}
	return n.Convert(trailing(n, graph.OpAdd, trailing(n, graph.OpMul, y, n.in(1)), n.optional(2)), x.DType)
}

// stashed returns the first input, as doubles if "stash_type" asks for them.
func stashed(n *node) *graph.Value {
	if n.elementType(int64(n.integer("stash_type", 1))) == tensor.F64 {
		return n.Convert(n.floatInput(), tensor.F64)
	}
	return n.floatInput()
}

func rmsNorm(n *node) *graph.Value {
	y, _ := n.DivideByRMS(stashed(n), axesFrom(n, -1), epsilon(n))
	return n.Convert(trailing(n, graph.OpMul, y, n.in(1)), n.in(1).DType)
}

// scaleAndShift applies the second and third inputs along axis 1.
func scaleAndShift(n *node, x *graph.Value) *graph.Value {
	return n.ApplyFrom(graph.OpAdd, n.ApplyFrom(graph.OpMul, x, n.in(1), 1), n.in(2), 1)
}

func instanceNorm(n *node) *graph.Value {
	y, _, _ := n.Standardize(n.floatInput(), spatialAxes(n), epsilon(n))
	return n.Convert(scaleAndShift(n, y), n.in(0).DType)
}

func batchNorm(n *node) *graph.Value {
	n.ignore("spatial") // the shapes of the statistics say whether they are spatial
	x, mean, variance, keep := n.floatInput(), n.in(3), n.in(4), n.float("momentum", 0.9)
	axis := min(1, x.Rank()-1)
	if n.flag("training_mode") || n.opset < 14 && slices.ContainsFunc([]int{1, 2, 3, 4}, n.wantsOutput) {
		mean, variance = n.Moments(x, graph.OtherAxes(x.Rank(), graph.AxisRange(axis, axis+mean.Rank())))
		n.laterResults = []*graph.Value{n.Blend(n.in(3), mean, keep), n.Blend(n.in(4), variance, keep)}
		if n.opset < 14 {
			n.laterResults = append(n.laterResults, n.Convert(mean, x.DType), n.Convert(variance, x.DType))
		}
	}
	return n.BatchNorm(x, n.in(1), n.in(2), mean, variance, axis, epsilon(n))
}
