package tosa

import (
	"math"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

// folding applies what combines some elements of x with op, and heeds the op's NaN mode.
func (s site) folding(op graph.Op, x *graph.Value, fold func(*graph.Value) *graph.Value) *graph.Value {
	if !s.ignoresNaN(x) {
		return fold(x)
	}
	isNaN, loser := s.IsNaN(x), s.Identity(op, x.DType)
	best := fold(s.Elementwise(graph.OpSelect, isNaN, loser, x))
	anyNumber := s.WithNumber(graph.OpEq, fold(s.Elementwise(graph.OpSelect, isNaN, loser, s.Scalar(x.DType, 0))), 0)
	return s.Apply(graph.OpSelect, anyNumber, best, s.Like(best, math.NaN()))
}

// along reduces the op's axis to size 1.
func (s site) along(op graph.Op) *graph.Value {
	axes := []int{s.axis()}
	return s.Unsqueeze(s.folding(op, s.Arg(0), func(x *graph.Value) *graph.Value { return s.Fold(op, x, axes) }), axes)
}

func reduction(op graph.Op) func(site) *graph.Value {
	return func(s site) *graph.Value { return s.along(op) }
}

func argExtreme(op graph.Op) func(site) *graph.Value {
	return func(s site) *graph.Value {
		if x := s.Arg(0); s.ignoresNaN(x) {
			wins := s.Convert(s.Elementwise(graph.OpEq, x, s.along(op)), tensor.I32)
			return s.Convert(s.ArgExtreme(graph.OpMax, wins, s.axis(), false), s.resultType())
		}
		return s.Convert(s.ArgExtreme(op, s.Arg(0), s.axis(), false), s.resultType())
	}
}

// poolWindows reads attributes, or else the shapes that are the last three operands.
func (s site) poolWindows() []nn.Window {
	var kernel, stride, pad []int
	if first := len(s.Operands) - 3; first > 0 {
		kernel, stride, pad = s.fixedShape(first, 2), s.fixedShape(first+1, 2), s.fixedShape(first+2, 4)
	} else {
		kernel, stride, pad = s.list("kernel", 2), s.list("stride", 2), s.list("pad", 4)
	}
	windows := make([]nn.Window, 2)
	for i := range windows {
		windows[i] = nn.Window{Taps: dim.Const(kernel[i]), Stride: stride[i], Dilation: 1, Low: pad[2*i], High: pad[2*i+1]}
		if max(pad[2*i], pad[2*i+1]) >= kernel[i] {
			s.Failf("the padding %v of %s must be less than its kernel %v", pad, s.Op.Name, kernel)
		}
	}
	return windows
}

func maxPool(s site) *graph.Value {
	windows := s.poolWindows()
	return s.ChannelsLast(s.folding(graph.OpMax, s.ChannelsFirst(s.ranked(0, 4)), func(x *graph.Value) *graph.Value { return s.MaxPool(x, windows) }))
}

func averagePool(s site) *graph.Value {
	x, windows := s.ChannelsFirst(s.ranked(0, 4)), s.poolWindows()
	if x.DType.IsFloat() {
		return s.ChannelsLast(s.offset(graph.OpAdd, s.AveragePool(s.centred(x, 1, x.DType), windows, false), s.scalar(2), x.DType))
	}
	s.Need(tensor.DType.IsSigned, x)
	sums, counts := s.SumPool(s.centred(x, 1, tensor.I32), windows)
	multiplier, shift := s.reciprocalScale(counts)
	return s.ChannelsLast(s.saturate(s.offset(graph.OpAdd, s.ScaleIn64Bits(sums, multiplier, shift, false), s.scalar(2), tensor.I64), x.DType))
}

// reciprocalScale returns the fixed-point numbers by which TOSA divides by some i32.
func (s site) reciprocalScale(counts *graph.Value) (multiplier, shift *graph.Value) {
	bits := s.Apply(graph.OpSub, s.Like(counts, 32), lower.LeadingZeros(s.Site, s.WithNumber(graph.OpSub, counts, 1)))
	bits, counts = s.Convert(bits, tensor.I64), s.Convert(counts, tensor.I64)
	return s.Apply(graph.OpDiv, s.Apply(graph.OpShl, s.Like(bits, 1<<30+1), bits), counts), s.WithNumber(graph.OpAdd, bits, 30)
}
