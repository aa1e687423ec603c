package optimize

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// A word is one lane's two or four narrow terms of a product. These lay out both operands in words.

// inWords makes the terms of each of a dot's words neighbours in x's memory, and one element of y.
func (l *layout) inWords(x, y *graph.Value, attrs *graph.Attrs) (_, _ *graph.Value) {
	if attrs.Batch == 0 && attrs.DType == tensor.I32 && 2*x.Rank() <= graph.MaxRank { // a float's spare terms could be infinite
		if runs, filters, ok := l.inRuns(x, y, attrs.WordTerms()); ok {
			x, y, attrs.Contract = runs, filters, filters.Rank()-1
		}
	}
	first, last := x.Rank()-attrs.Contract, y.Rank()-2
	x, axis := l.grouped(x, graph.AxisRange(first, x.Rank()), attrs.WordTerms())
	x = l.transpose(x, moveAxis(x.Rank(), axis, x.Rank()-1))
	y = l.transpose(y, moveAxis(y.Rank(), last-attrs.Contract+1+axis-first, last))
	return x, l.words(y, last, attrs.WordTerms())
}

func roundUp(shape dim.Shape, axis, terms int) dim.Shape {
	shape = slices.Clone(shape)
	shape[axis] = dim.CeilDiv(shape[axis], dim.Const(terms)).Times(int64(terms))
	return shape
}

// grouped returns x with one of the given axes contiguous and a multiple of some terms, and that axis.
// If none is so already, the tensor under x's windows is stored anew.
func (l *layout) grouped(x *graph.Value, summed []int, terms int) (*graph.Value, int) {
	for _, axis := range slices.Backward(summed) {
		if isMultiple(x.Shape[axis], terms) && isContiguous(x, axis) {
			return x, axis
		}
	}
	for _, axis := range slices.Backward(summed) {
		if v := l.storeInnermost(x, axis, terms); v != nil {
			return v, axis
		}
	}
	last := summed[len(summed)-1]
	return l.padInnermost(x, last, terms), last
}

// storeInnermost is padInnermost beneath x's transposes and windows. It returns nil if a window makes the axis.
func (l *layout) storeInnermost(x *graph.Value, axis, terms int) *graph.Value {
	if n := x.From(graph.OpTranspose); n != nil {
		if x = l.storeInnermost(n.Args[0], n.Axes[axis], terms); x == nil {
			return nil
		}
		return l.transpose(x, n.Axes)
	}
	n := x.From(graph.OpWindow)
	switch {
	case n == nil:
		return l.padInnermost(x, axis, terms)
	case axis == n.Axes[0] || axis == n.Axes[0]+1:
		return nil
	case axis > n.Axes[0]:
		axis--
	}
	if x = l.storeInnermost(n.Args[0], axis, terms); x == nil {
		return nil
	}
	return l.window(n, x)
}

// padInnermost stores x with an axis innermost, and padded to a multiple of some terms with anything that 0 times is 0.
func (l *layout) padInnermost(x *graph.Value, axis, terms int) *graph.Value {
	return l.storeAs(x, roundUp(x.Shape, axis, terms), moveAxis(x.Rank(), axis, x.Rank()-1))
}

// storeAs stores x with its axes in some order, and padded at their ends to a shape.
func (l *layout) storeAs(x *graph.Value, shape dim.Shape, order []int) *graph.Value {
	offsets, fill := make([]dim.Expr, x.Rank()), l.Integer(x.DType, 0)
	if n := x.From(graph.OpPad); n != nil && (x.DType != tensor.U16 || isZero(n.Args[1])) { // u16 holds bf16
		x, fill, offsets = n.Args[0], n.Args[1], n.Offsets
	}
	attrs := graph.Attrs{Shape: graph.Pick(shape, order), Offsets: graph.Pick(offsets, order)}
	return l.transpose(l.Emit(graph.OpPad, attrs, l.transpose(x, order), fill)[0], graph.Invert(order))
}

// words joins each few neighbours along an axis into one wider element. Zeros complete the last.
func (l *layout) words(y *graph.Value, axis, terms int) *graph.Value {
	unsigned := map[int]tensor.DType{8: tensor.U8, 16: tensor.U16, 32: tensor.U32}
	part, word := unsigned[y.DType.Bits()], unsigned[terms*y.DType.Bits()]
	shape, steps := roundUp(y.Shape, axis, terms), slices.Repeat([]int{1}, y.Rank())
	if !isMultiple(y.Shape[axis], terms) {
		y = l.padTo(y, shape)
	}
	shape[axis], steps[axis] = dim.Div(shape[axis], dim.Const(terms)), terms
	term := func(first int) *graph.Value {
		starts := make([]dim.Expr, y.Rank())
		starts[axis] = dim.Const(first)
		return l.Convert(l.Convert(l.Emit(graph.OpSlice, graph.Attrs{Shape: shape, Offsets: starts, Steps: steps}, y)[0], part), word)
	}
	joined := term(0)
	for i := 1; i < terms; i++ {
		shift := l.broadcast(l.Integer(word, int64(i*part.Bits())), shape, nil)
		joined = l.Apply(graph.OpOr, joined, l.Apply(graph.OpShl, term(i), shift))
	}
	return joined
}
