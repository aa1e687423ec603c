package tflite

import (
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

var signalRules = map[string]rule{
	"COMPLEX_ABS": single(complexAbs),
	"IMAG":        single(func(n *node) *graph.Value { return n.complexPart(1) }),
	"REAL":        single(func(n *node) *graph.Value { return n.complexPart(0) }),
	"RFFT2D":      single(rfft2D),
}

// complexPart returns the real part of the first input for 0, and the imaginary one for 1.
func (n *node) complexPart(part float64) *graph.Value {
	if n.operand(0).kind != kindComplex64 {
		n.Failf("%s is not complex64", n.operand(0).kind)
	}
	return n.Bitcast(n.Convert(n.WithNumber(graph.OpShr, n.in(0), 32*part), tensor.U32), tensor.F32)
}

func (n *node) complexOf(re, im *graph.Value) *graph.Value {
	bits := func(part *graph.Value) *graph.Value { return n.Convert(n.Bitcast(part, tensor.U32), tensor.U64) }
	return n.Apply(graph.OpOr, bits(re), n.WithNumber(graph.OpShl, bits(im), 32))
}

func complexAbs(n *node) *graph.Value {
	square := func(part float64) *graph.Value { return n.Square(n.Convert(n.complexPart(part), tensor.F64)) }
	return n.Convert(n.Apply(graph.OpSqrt, n.Apply(graph.OpAdd, square(0), square(1))), tensor.F32)
}

func rfft2D(n *node) *graph.Value {
	x, lengths := n.Convert(n.atLeast(n.real(0), 2), tensor.F32), n.counted(n.sizes(1), 2)
	rank := x.Rank()
	y := n.DFT(n.Unsqueeze(x, []int{rank}), rank-1, nn.Fourier{Length: lengths[1], OneSided: true})
	parts := n.EqualParts(n.DFT(y, rank-2, nn.Fourier{Length: lengths[0]}), rank, 2)
	return n.Squeeze(n.complexOf(parts[0], parts[1]), []int{rank})
}
