package tosa

import (
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

// factors returns two operands less their zero points, which two other operands hold, in the type of their sums.
func (s site) factors(x, y *graph.Value, zeroOperand int) (_, _ *graph.Value) {
	to := s.resultType()
	if x.DType.IsFloat() != to.IsFloat() || y.DType.IsFloat() != to.IsFloat() {
		s.Failf("cannot multiply %s by %s to give %s", x.Type, y.Type, to)
	}
	if to.IsFloat() && (x.DType != to || y.DType != to) && to != tensor.F64 {
		to = tensor.F32
	}
	return s.centred(x, zeroOperand, to), s.centred(y, zeroOperand+1, to)
}

// matMul takes the axes of the second operand in some order.
func matMul(order ...int) func(site) *graph.Value {
	return func(s site) *graph.Value {
		x, y := s.factors(s.ranked(0, 3), s.Transpose(s.ranked(1, 3), order), 2)
		return s.Convert(s.MatMul(x, y), s.resultType())
	}
}

// windows returns those of a convolution with these filters [OC, C, taps...].
func (s site) windows(filters *graph.Value) []nn.Window {
	axes := filters.Rank() - 2
	pad, stride, dilation := s.list("pad", 2*axes), s.list("stride", axes), s.list("dilation", axes)
	windows := make([]nn.Window, axes)
	for i := range windows {
		windows[i] = nn.Window{Taps: filters.Shape[2+i], Stride: stride[i], Dilation: dilation[i], Low: pad[2*i], High: pad[2*i+1]}
	}
	return windows
}

// biased finishes a convolution's sums [N, OC, spatial...].
func (s site) biased(sums *graph.Value) *graph.Value {
	return s.Convert(s.ChannelsLast(s.ApplyFrom(graph.OpAdd, sums, s.ranked(2, 1), 1)), s.resultType())
}

func (s site) convolve(filters *graph.Value, groups int) *graph.Value {
	x, filters := s.factors(s.ranked(0, filters.Rank()), filters, 3)
	return s.biased(s.Conv(s.ChannelsFirst(x), filters, nil, s.windows(filters), groups))
}

func convolution(axes int) func(site) *graph.Value {
	return func(s site) *graph.Value { return s.convolve(s.ChannelsFirst(s.ranked(1, axes+2)), 1) }
}

func depthwiseConvolution(s site) *graph.Value {
	filters := s.Transpose(s.ranked(1, 4), []int{2, 3, 0, 1})
	channels, fixed := filters.Shape[0].Const()
	if !fixed {
		s.Unsupportedf("%s with a dynamic number of channels", s.Op.Name)
	}
	return s.convolve(s.Reshape(filters, dim.Shape{filters.Shape[1].Times(channels), dim.Const(1), filters.Shape[2], filters.Shape[3]}), int(channels))
}

func transposedConvolution(s site) *graph.Value {
	x, filters := s.factors(s.ranked(0, 4), s.Transpose(s.ranked(1, 4), []int{3, 0, 1, 2}), 3)
	pad, stride := s.list("out_pad", 4), s.list("stride", 2)
	spreads, low, high := make([]nn.Spread, 2), make([]dim.Expr, 4), make([]dim.Expr, 4)
	for i := range spreads {
		before, after := pad[2*i], pad[2*i+1]
		if min(before, after) < -dim.MaxSize || max(before, after, stride[i]) > dim.MaxSize || stride[i] < 1 {
			s.Failf("out of range: stride %d, padding %d and %d", stride[i], before, after)
		}
		full := x.Shape[1+i].Plus(-1).Times(int64(stride[i])).Add(filters.Shape[2+i])
		spreads[i] = nn.Spread{Stride: stride[i], Dilation: 1, Start: dim.Const(max(-before, 0)), Size: full.Plus(int64(min(before, 0) + min(after, 0)))}
		low[2+i], high[2+i] = dim.Const(max(before, 0)), dim.Const(max(after, 0))
	}
	sums := s.ConvTranspose(s.ChannelsFirst(x), filters, nil, spreads, 1)
	return s.biased(s.Pad(sums, s.Scalar(sums.DType, 0), low, high))
}

// fourier transforms the last two axes of [N, H, W], given as a real part and perhaps an imaginary one.
func (s site) fourier(parts ...*graph.Value) []*graph.Value {
	s.Need(tensor.DType.IsFloat, parts[0])
	shape := parts[0].Shape
	for i, part := range parts {
		parts[i] = s.Unsqueeze(part, []int{3})
	}
	x := s.DFT(s.Concat(3, parts...), 2, nn.Fourier{Length: shape[2], OneSided: len(parts) == 1})
	halves := s.EqualParts(s.DFT(x, 1, nn.Fourier{Length: shape[1]}), 3, 2)
	return []*graph.Value{s.Squeeze(halves[0], []int{3}), s.Squeeze(halves[1], []int{3})}
}

func realFFT(s site) []*graph.Value { return s.fourier(s.ranked(0, 3)) }

func fft(s site) []*graph.Value {
	parts := s.SameShape(s.ranked(0, 3), s.Arg(1))
	if !s.flag("inverse") {
		return s.fourier(parts...)
	}
	swapped := s.fourier(parts[1], parts[0]) // which inverts without dividing by the length, as TOSA wants
	return []*graph.Value{swapped[1], swapped[0]}
}
