package stablehlo

import (
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

const maxFourierAxes = 3

func fft(s *lower.Site) []lower.Value {
	kind, lengths := s.Enum("fft_type", "FFT", "IFFT", "RFFT", "IRFFT"), dim.Fixed(s.Ints("fft_length")...)
	var x *graph.Value
	if kind == "RFFT" {
		s.Need(tensor.DType.IsFloat, s.Arg(0))
		x = s.Unsqueeze(s.Arg(0), []int{s.Arg(0).Rank()})
	} else {
		x = s.Interleave(s.ComplexArgs()[0])
	}
	rank := x.Rank() - 1
	if len(lengths) == 0 || len(lengths) > min(rank, maxFourierAxes) {
		s.Failf("%s cannot transform %d of %d axes", s.Op.Name, len(lengths), rank)
	}
	for i, length := range lengths {
		axis, want := rank-len(lengths)+i, length
		if kind == "IRFFT" && axis == rank-1 && !length.Is(0) {
			want = dim.Div(length, dim.Const(2)).Plus(1)
		}
		s.RequireEqual(x.Shape[axis], want, "axis ", axis, " has size ", x.Shape[axis], ", but a transform of length ", length, " needs ", want)
	}
	x = s.DFTOfLastAxes(x, lengths, kind[0] == 'I', kind == "RFFT" || kind == "IRFFT")
	if kind == "IRFFT" {
		return []lower.Value{s.Squeeze(x, []int{rank})}
	}
	return []lower.Value{lower.Complex(s.Deinterleave(x))}
}
