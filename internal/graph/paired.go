package graph

import (
	"errors"
	"slices"

	"github.com/eyrie-ml/eyrie/tensor"
)

// PairedTerms is the size of a paired dot's last axis K.
const PairedTerms = 4

func checkPaired(n *Node) error {
	x, y := n.Args[0], n.Args[1]
	if n.Contract < 1 || x.Rank() < n.Contract || y.DType != tensor.F32 || !x.Shape[x.Rank()-1].Is(PairedTerms) ||
		!n.Args[2].Equal(Type{tensor.F32, x.Shape[:x.Rank()-n.Contract]}) ||
		!n.Args[3].Equal(Type{tensor.F32, slices.Concat(y.Shape[:n.Batch+1], y.Shape[y.Rank()-1:])}) {
		return errors.New("the sums of pairs do not fit the operands")
	}
	return nil
}
