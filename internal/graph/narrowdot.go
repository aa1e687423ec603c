package graph

import (
	"errors"
	"fmt"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/tensor"
)

// SmallWeight is the greatest weight of which two, each times a u8, cannot overflow an i16.
const SmallWeight = 64

// IsIntegerDot reports whether the node is a dot, packed or not, of narrow integers that are summed in i32.
func (n *Node) IsIntegerDot() bool {
	return (n.Op == OpDot || n.Op == OpPackedDot) && n.DType == tensor.I32
}

// narrowDotType is dotType for a dot whose DType is that of its sums.
func narrowDotType(n *Node, y Type) ([]Type, error) {
	isFactor := func(t tensor.DType) bool { return t == tensor.I8 || t == tensor.I16 }
	x, terms := n.Args[0], n.WordTerms()
	var suits bool
	switch {
	case n.IsBFloatDot():
		suits = n.DType == tensor.F32 && x.DType == tensor.U16 && y.DType == tensor.U32
	case !n.IsIntegerDot():
	case terms == 1:
		suits = isFactor(x.DType) && isFactor(y.DType)
	case terms == 2:
		suits = isFactor(x.DType) && (y.DType == tensor.U16 || y.DType == tensor.U32)
	case terms == 4:
		suits = x.DType == tensor.U8 && y.DType == tensor.U32
	}
	if !suits || terms > 1 && (n.Op != OpPackedDot || n.Contract < 1) {
		return nil, fmt.Errorf("cannot multiply %s by %s in %s, with %d terms in each element", x.Type, n.Args[1].Type, n.DType, terms)
	}
	if terms > 1 {
		last := n.Batch + n.Contract - 1
		y.Shape = slices.Clone(y.Shape)
		y.Shape[last] = y.Shape[last].Mul(dim.Const(terms))
	}
	types, err := dotType(n, Type{x.DType, y.Shape})
	if err != nil {
		return nil, err
	}
	if n.HasShortSums() && !fitsShortSums(n) {
		return nil, errors.New("the operands for short sums do not fit the others")
	}
	return one(n.DType, types[0].Shape)
}

func fitsShortSums(n *Node) bool {
	x, y := n.Args[0], n.Args[1]
	if n.Batch > 0 || n.Contract != 2 {
		return false
	}
	want := []Type{{tensor.I32, x.Shape[:x.Rank()-1]}, {tensor.I32, y.Shape[:2]}}
	if n.Form == ZeroPointDot {
		want = append(want, Type{DType: tensor.U8}, Type{tensor.U32, Pick(y.Shape, []int{0, 1, 3})})
	}
	return slices.EqualFunc(n.Args[2:], want, func(v *Value, t Type) bool { return v.Equal(t) })
}
