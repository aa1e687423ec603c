package graph

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
)

// SourceIndex returns the index into a view's operand that an index into its result reads.
func (n *Node) SourceIndex(index []dim.Expr) []dim.Expr {
	from := n.Args[0].Shape
	switch n.Op {
	case OpReshape:
		return reshapeIndex(index, n.Shape, from)
	case OpTranspose:
		return Pick(index, Invert(n.Axes))
	case OpWindow:
		axis := n.Axes[0]
		position := index[axis].Times(int64(n.Steps[0])).Add(index[axis+1].Times(int64(n.Steps[1])))
		return slices.Concat(index[:axis], []dim.Expr{position}, index[axis+2:])
	}
	source := make([]dim.Expr, len(from))
	for i, size := range from {
		switch {
		case n.Op == OpSlice:
			source[i] = n.Offsets[i].Add(index[i].Times(int64(n.Steps[i])))
		case size.Equal(n.Shape[n.Axes[i]]):
			source[i] = index[n.Axes[i]]
		default: // a broadcast from a size that may be 1
			source[i] = index[n.Axes[i]].Mul(dim.Less(dim.Const(1), size))
		}
	}
	return source
}

// ResultIndex returns where an element of the operand lands in the result of
// a reshape, a transpose or a pad.
func (n *Node) ResultIndex(index []dim.Expr) []dim.Expr {
	switch n.Op {
	case OpReshape:
		return reshapeIndex(index, n.Args[0].Shape, n.Shape)
	case OpTranspose:
		return Pick(index, n.Axes)
	}
	placed := slices.Clone(index)
	for i, offset := range n.Offsets {
		placed[i] = placed[i].Add(offset)
	}
	return placed
}

// reshapeIndex treats each run of axes that keeps its element count by itself,
// so that an axis which does not change keeps its index.
func reshapeIndex(index []dim.Expr, from, to dim.Shape) []dim.Expr {
	for i := 1; i < len(from); i++ {
		count := from[:i].Count()
		for j := 1; j < len(to); j++ {
			if to[:j].Count().Equal(count) {
				return append(to[:j].Unflatten(from[:i].Flatten(index[:i])), reshapeIndex(index[i:], from[i:], to[j:])...)
			}
		}
	}
	return to.Unflatten(from.Flatten(index))
}

// Divisions counts the quotients and remainders that a view brings to an index.
func (n *Node) Divisions() (count int) {
	if n.Op == OpReshape {
		for _, e := range n.SourceIndex(n.Shape.Vars("i")) {
			count += e.Divisions()
		}
	}
	return count
}
