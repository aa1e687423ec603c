package graph

import (
	"fmt"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/tensor"
)

// IsIntegerDot reports whether the node is a dot, packed or not, of narrow integers that are summed in i32.
func (n *Node) IsIntegerDot() bool {
	return (n.Op == OpDot || n.Op == OpPackedDot) && n.DType == tensor.I32
}

// WordTerms returns how many terms of the sum each element of a packed dot's second operand holds.
func (n *Node) WordTerms() int {
	if n.IsIntegerDot() && len(n.Steps) > 0 {
		return n.Steps[0]
	}
	return 1
}

// integerDotType is dotType for an integer dot.
func integerDotType(n *Node, y Type) ([]Type, error) {
	isFactor := func(t tensor.DType) bool { return t == tensor.I8 || t == tensor.I16 }
	x, suits := n.Args[0], isFactor(y.DType)
	if terms := n.WordTerms(); terms != 1 {
		last := n.Batch + n.Contract - 1
		if terms != 2 || n.Op != OpPackedDot || n.Contract < 1 {
			return nil, fmt.Errorf("cannot take %d terms from each element of %s", terms, y)
		}
		suits, y.Shape = y.DType == tensor.U16 || y.DType == tensor.U32, slices.Clone(y.Shape)
		y.Shape[last] = y.Shape[last].Mul(dim.Const(terms))
	}
	if !isFactor(x.DType) || !suits {
		return nil, fmt.Errorf("cannot multiply %s by %s in i32", x.Type, n.Args[1].Type)
	}
	types, err := dotType(n, Type{x.DType, y.Shape})
	if err != nil {
		return nil, err
	}
	return one(tensor.I32, types[0].Shape)
}
