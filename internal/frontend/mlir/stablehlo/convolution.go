package stablehlo

import (
	"cmp"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
)

// convolution ignores the precision, since it always computes at the highest.
func convolution(s *lower.Site) *graph.Value {
	numbers := dimensionNumbers(s)
	x, kernel := s.Transpose(s.Arg(0), inputLayout.axes(numbers)), s.Transpose(s.Arg(1), kernelLayout.axes(numbers))
	output := outputLayout.axes(numbers)
	if kernel.Rank() != x.Rank() || !slices.Equal(slices.Sorted(slices.Values(output)), graph.AxisRange(0, x.Rank())) {
		s.Failf("the input, the kernel and the output of %s must each name %d axes once", s.Op.Name, x.Rank())
	}
	y := inSumType(s, x, kernel, func(x, kernel *graph.Value) *graph.Value { return convolve(s, x, kernel) })
	return s.Transpose(y, graph.Invert(output))
}

// convolve takes [N, C, spatial...] and [OC, C/groups, taps...].
func convolve(s *lower.Site, x, kernel *graph.Value) *graph.Value {
	x, groups := batchGroupsAsChannels(s, x)
	if x.Rank() == 2 {
		last, oneTap := []int{2}, []nn.Window{{Taps: dim.Const(1), Stride: 1, Dilation: 1}}
		return s.Squeeze(s.Conv(s.Unsqueeze(x, last), s.Unsqueeze(kernel, last), nil, oneTap, groups), last)
	}
	sweeps := kernelSweeps(s, kernel)
	if slices.ContainsFunc(sweeps, func(w nn.Sweep) bool { return w.Taps.Is(0) }) {
		return s.Fill(s.Scalar(x.DType, 0), slices.Concat(x.Shape[:1], kernel.Shape[:1], nn.SweptShape(x.Shape[2:], sweeps)))
	}
	for i, reversed := range windowValues(s, "window_reversal", len(sweeps), 0) {
		if reversed != 0 {
			kernel = s.Reverse(kernel, 2+i)
		}
	}
	if spreads := asSpreads(x, sweeps); spreads != nil {
		return s.ConvTranspose(x, transposedKernel(s, kernel, groups), nil, spreads, groups)
	}
	margins, windows := make([]nn.Margin, x.Rank()), make([]nn.Window, len(sweeps))
	for i, w := range sweeps {
		windows[i], margins[2+i] = nn.Window{Taps: w.Taps, Stride: w.Stride, Dilation: w.Dilation, Padding: nn.MaybeNone}, w.Margin
		if ends, fixed := (dim.Shape{w.Low, w.High}).Ints(); fixed && slices.Min(ends) >= 0 {
			windows[i].Low, windows[i].High, margins[2+i] = ends[0], ends[1], nn.Margin{Between: w.Between}
		}
	}
	return s.Conv(s.AddMargins(x, s.Scalar(x.DType, 0), margins), kernel, nil, windows, groups)
}

// batchGroupsAsChannels moves each group of the batch beside the others' channels, and returns the count of groups of either kind.
func batchGroupsAsChannels(s *lower.Site, x *graph.Value) (*graph.Value, int) {
	ofFeatures, ofBatch := s.Int("feature_group_count"), s.Int("batch_group_count")
	if min(ofFeatures, ofBatch) != 1 || max(ofFeatures, ofBatch) > dim.MaxSize {
		s.Failf("%s cannot have %d feature groups and %d batch groups", s.Op.Name, ofFeatures, ofBatch)
	}
	if ofBatch == 1 {
		return x, ofFeatures
	}
	groups := dim.Const(ofBatch)
	s.RequireEqual(dim.Mod(x.Shape[0], groups), dim.Const(0), "cannot split a batch of ", x.Shape[0], " into ", ofBatch, " groups")
	batch := dim.Div(x.Shape[0], groups)
	split := s.AssumeShape(x, slices.Concat(dim.Shape{groups, batch}, x.Shape[1:]))
	split = s.Transpose(split, append([]int{1, 0}, graph.AxisRange(2, split.Rank())...))
	return s.AssumeShape(split, slices.Concat(dim.Shape{batch, x.Shape[1].Mul(groups)}, x.Shape[2:])), ofBatch
}

// kernelSweeps returns the windows along the spatial axes. The padding of dynamic_conv is its third operand.
func kernelSweeps(s *lower.Site, kernel *graph.Value) []nn.Sweep {
	renamed := map[string]string{"base_dilations": "lhs_dilation", "window_dilations": "rhs_dilation"}
	return sweeps(s, kernel.Rank()-2, func(name string, count, byDefault int) []dim.Expr {
		switch {
		case name == "window_dimensions":
			return kernel.Shape[2:]
		case name == "padding" && len(s.Operands) == 3:
			return amounts(s, 2, count)
		}
		return windowSizes(s, cmp.Or(renamed[name], name), count, byDefault)
	})
}

// asSpreads describes a convolution of a dilated input as a transposed one, which skips the gaps. It returns nil for any other.
func asSpreads(x *graph.Value, sweeps []nn.Sweep) (spreads []nn.Spread) {
	if !slices.ContainsFunc(sweeps, func(w nn.Sweep) bool { return !w.Between.Is(0) }) {
		return nil
	}
	for i, size := range nn.SweptShape(x.Shape[2:], sweeps) {
		w := sweeps[i]
		gap, _ := w.Between.Const()
		start := w.Taps.Plus(-1).Times(int64(w.Dilation)).Sub(w.Low)
		if w.Stride != 1 || !start.NonNegative() || size.Is(0) {
			return nil
		}
		spreads = append(spreads, nn.Spread{Stride: int(gap) + 1, Dilation: w.Dilation, Start: start, Size: size})
	}
	return spreads
}

// transposedKernel returns [C, OC/groups, taps...], with the taps reversed.
func transposedKernel(s *lower.Site, kernel *graph.Value, groups int) *graph.Value {
	for axis := 2; axis < kernel.Rank(); axis++ {
		kernel = s.Reverse(kernel, axis)
	}
	count, shape := dim.Const(groups), kernel.Shape
	outputs := dim.Div(shape[0], count)
	kernel = s.Reshape(kernel, slices.Concat(dim.Shape{count, outputs}, shape[1:]))
	kernel = s.Transpose(kernel, append([]int{0, 2, 1}, graph.AxisRange(3, kernel.Rank())...))
	return s.AssumeShape(kernel, slices.Concat(dim.Shape{shape[1].Mul(count), outputs}, shape[2:]))
}
