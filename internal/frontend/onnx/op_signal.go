package onnx

import (
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

var signalOperators = table{
	"BlackmanWindow":  {1, func(n *node) *graph.Value { return cosineWindow(n, 0.42, -0.5, 0.08) }},
	"DFT":             {3, dft},
	"HammingWindow":   {1, hammingWindow},
	"HannWindow":      {1, func(n *node) *graph.Value { return cosineWindow(n, 0.5, -0.5) }},
	"MelWeightMatrix": {5, melWeightMatrix},
	"STFT":            {4, stft},
}

func dft(n *node) *graph.Value {
	x, f := n.floatInput(), nn.Fourier{Inverse: n.flag("inverse"), OneSided: n.flag("onesided")}
	axis := dim.Const(-2)
	if n.opset < 20 {
		axis = dim.Const(n.integer("axis", 1))
	} else if n.optional(2) != nil {
		axis = oneSize(n, 2, "axis")
	}
	if n.optional(1) != nil {
		f.Length = oneSize(n, 1, "dft_length")
	}
	index := nn.FromEnd(axis, dim.Const(x.Rank()))
	n.Require(dim.Min(index, dim.Const(x.Rank()-2).Sub(index)), "axis ", axis, " is not a signal's axis in ", x.Shape)
	along := func(axis int) []*graph.Value {
		f := f
		if n.optional(1) == nil {
			if f.Length = x.Shape[axis]; f.Inverse && f.OneSided {
				f.Length = f.Length.Plus(-1).Times(2)
			}
		}
		return []*graph.Value{n.DFT(x, axis, f)}
	}
	if known, ok := index.Const(); ok {
		return along(int(known))[0]
	}
	var upTo func(axis int) []*graph.Value
	upTo = func(axis int) []*graph.Value {
		if axis <= 0 {
			return along(0)
		}
		chosen := n.WithNumber(graph.OpEq, n.Size(tensor.I64, index), float64(axis))
		return n.If(chosen, func() []*graph.Value { return along(axis) }, func() []*graph.Value { return upTo(axis - 1) })
	}
	return upTo(x.Rank() - 2)[0]
}

func stft(n *node) *graph.Value {
	x, window := n.floatInput(), n.optional(2)
	if x.Rank() == 2 { // PyTorch leaves out the axis for the real part
		x = n.Unsqueeze(x, []int{2})
	}
	if x.Rank() != 3 || window != nil && window.Rank() != 1 {
		n.Failf("STFT takes a signal of rank 3 and a window of rank 1")
	}
	length := x.Shape[1]
	if n.optional(3) != nil {
		length = oneSize(n, 3, "frame_length")
	}
	if window != nil {
		if n.optional(3) != nil {
			n.RequireEqual(length, window.Shape[0], "a window of ", window.Shape[0], " does not suit frames of ", length)
		}
		if !length.IsConst() || n.optional(3) == nil {
			length = window.Shape[0]
		}
	}
	frames := n.ApplyFrom(graph.OpMul, n.Frames(n.Widen(x), 1, length, oneSize(n, 1, "frame_step")), window, 2)
	return n.Convert(n.DFT(frames, 2, nn.Fourier{Length: length, OneSided: n.integer("onesided", 1) != 0}), x.DType)
}

func asOutputType(n *node, v *graph.Value) *graph.Value {
	return n.Convert(v, n.elementType(int64(n.integer("output_datatype", 1))))
}

func cosineWindow(n *node, weights ...float64) *graph.Value {
	size := oneSize(n, 0, "size")
	period := size
	if n.integer("periodic", 1) == 0 {
		period = size.Plus(-1)
	}
	return asOutputType(n, n.CosineWindow(size, period, weights...))
}

func hammingWindow(n *node) *graph.Value {
	if n.opset < 29 {
		return cosineWindow(n, 25.0/46, -21.0/46)
	}
	return cosineWindow(n, n.float("alpha", 0.54), -n.float("beta", 0.46))
}

func melWeightMatrix(n *node) *graph.Value {
	filters, length := oneSize(n, 0, "num_mel_bins"), oneSize(n, 1, "dft_length")
	n.Require(dim.Min(filters, length), "out of range: ", filters, " mel bins for a transform of length ", length)
	hertz := func(i int) *graph.Value { return n.Convert(n.scalar(i), tensor.F64) }
	points := n.WithSize(graph.OpMul, n.MelPoints(hertz(3), hertz(4), filters.Plus(2)), length.Plus(1))
	points = n.Apply(graph.OpFloor, n.Elementwise(graph.OpDiv, points, hertz(2)))
	return asOutputType(n, n.TriangularFilters(points, dim.Div(length, dim.Const(2)).Plus(1)))
}
