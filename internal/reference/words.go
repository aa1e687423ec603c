package reference

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// splitWords gives each term of a dot's unpacked second operand an element of its own.
func (c *call) splitWords(n *graph.Node, y *tensor.Tensor) *tensor.Tensor {
	terms, shape := n.WordTerms(), slices.Clone(y.Shape())
	if terms == 1 {
		return y
	}
	columns, bits := shape[len(shape)-1], y.DType().Bits()/terms
	shape[len(shape)-2] *= terms
	out := c.zeros(tensor.I64, shape...)
	for i := range out.Len() {
		k, column := i/columns, i%columns
		field := y.Bits(k/terms*columns+column) >> (k % terms * bits)
		out.SetInt(i, int64(field<<(64-bits))>>(64-bits))
	}
	return out
}
