package reference

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// firstFactors returns the numbers that a packed dot's first operand stands for.
func (c *call) firstFactors(n *graph.Node, args []*tensor.Tensor) *tensor.Tensor {
	x := args[0]
	switch {
	case n.IsBFloatDot():
		x = c.zeros(tensor.BF16, x.Shape()...)
		copy(x.Bytes(), args[0].Bytes())
	case n.HasZeroPoint():
		x = c.zeros(tensor.I16, x.Shape()...)
		for i := range x.Len() {
			x.SetInt(i, args[0].Int(i)-args[4].Int(0))
		}
	}
	return x
}

// splitWords gives each term of a dot's unpacked second operand an element of its own.
func (c *call) splitWords(n *graph.Node, y *tensor.Tensor) *tensor.Tensor {
	terms, shape := n.WordTerms(), slices.Clone(y.Shape())
	if terms == 1 {
		return y
	}
	columns, bits, dtype := shape[len(shape)-1], y.DType().Bits()/terms, tensor.I16
	if n.IsBFloatDot() {
		dtype = tensor.BF16
	} else if bits == 8 {
		dtype = tensor.I8
	}
	shape[len(shape)-2] *= terms
	out := c.zeros(dtype, shape...)
	for i := range out.Len() {
		k, column := i/columns, i%columns
		out.SetBits(i, y.Bits(k/terms*columns+column)>>(k%terms*bits)&(1<<bits-1))
	}
	return out
}
