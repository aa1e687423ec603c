package optimize

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// isInteger reports whether the product is best taken as an integer dot.
func (p product) isInteger() bool { return p.x.DType == tensor.I8 || p.x.DType == tensor.I16 }

// integerOperands prepares x [B..., M..., K...] and y [B..., K..., N] for a
// packed integer dot, whose attributes it completes. If a lane can take a pair
// of terms, they become neighbours in x's memory, and one element of y.
func (l *layout) integerOperands(x, y *graph.Value, attrs *graph.Attrs) (_, _ *graph.Value) {
	attrs.DType, x = tensor.I32, l.convertBase(x, tensor.I16)
	if l.machine.LaneTerms != 2 || attrs.Contract == 0 {
		return x, y
	}
	attrs.Steps = []int{2}
	first, last := x.Rank()-attrs.Contract, y.Rank()-2
	x, axis := l.paired(x, graph.AxisRange(first, x.Rank()))
	x = l.transpose(x, moveAxis(x.Rank(), axis, x.Rank()-1))
	y = l.transpose(y, moveAxis(y.Rank(), axis-first+attrs.Batch, last))
	return x, l.words(y, last)
}

// moveAxis returns the order that takes one axis to another place.
func moveAxis(rank, from, to int) []int {
	return slices.Insert(graph.OtherAxes(rank, []int{from}), to, from)
}

func isEven(size dim.Expr) bool { return dim.Mod(size, dim.Const(2)).Is(0) }

func roundUpToEven(shape dim.Shape, axis int) dim.Shape {
	shape = slices.Clone(shape)
	shape[axis] = dim.CeilDiv(shape[axis], dim.Const(2)).Times(2)
	return shape
}

// paired returns x with one of the given axes even and contiguous, and that axis.
// If none is so already, the tensor under x's windows is stored anew.
func (l *layout) paired(x *graph.Value, summed []int) (*graph.Value, int) {
	for _, axis := range slices.Backward(summed) {
		if isEven(x.Shape[axis]) && isContiguous(x, axis) {
			return x, axis
		}
	}
	for _, axis := range slices.Backward(summed) {
		if v := l.storeInnermost(x, axis); v != nil {
			return v, axis
		}
	}
	last := summed[len(summed)-1]
	return l.padInnermost(x, last), last
}

// isContiguous reports whether neighbours along an axis of x are neighbours in its base.
func isContiguous(x *graph.Value, axis int) bool {
	const maxReshapes = 2 // each may double the size of the index
	vars := x.Shape.Vars("i")
	index := dim.Index(vars)
	for reshapes := 0; x != x.Base(); x = x.Node.Args[0] {
		if x.Node.Op == graph.OpReshape {
			if reshapes++; reshapes > maxReshapes {
				return false
			}
		}
		index = x.Node.SourceIndex(index)
	}
	stride, ok := x.Shape.Flatten(index).Stride(vars[axis])
	return ok && stride.Is(1)
}

// storeInnermost is padInnermost beneath x's transposes and windows. It returns nil if a window makes the axis.
func (l *layout) storeInnermost(x *graph.Value, axis int) *graph.Value {
	if n := x.From(graph.OpTranspose); n != nil {
		if x = l.storeInnermost(n.Args[0], n.Axes[axis]); x == nil {
			return nil
		}
		return l.transpose(x, n.Axes)
	}
	n := x.From(graph.OpWindow)
	switch {
	case n == nil:
		return l.padInnermost(x, axis)
	case axis == n.Axes[0] || axis == n.Axes[0]+1:
		return nil
	case axis > n.Axes[0]:
		axis--
	}
	if x = l.storeInnermost(n.Args[0], axis); x == nil {
		return nil
	}
	return l.window(n, x)
}

// padInnermost stores x with an axis innermost, and padded to an even size with anything.
func (l *layout) padInnermost(x *graph.Value, axis int) *graph.Value {
	order, shape := moveAxis(x.Rank(), axis, x.Rank()-1), roundUpToEven(x.Shape, axis)
	offsets, fill := make([]dim.Expr, x.Rank()), l.Integer(x.DType, 0)
	if n := x.From(graph.OpPad); n != nil {
		x, fill, offsets = n.Args[0], n.Args[1], n.Offsets
	}
	attrs := graph.Attrs{Shape: graph.Pick(shape, order), Offsets: graph.Pick(offsets, order)}
	return l.transpose(l.Emit(graph.OpPad, attrs, l.transpose(x, order), fill)[0], graph.Invert(order))
}

// words joins each two neighbours along an axis into one element of twice the width. Zeros complete the last.
func (l *layout) words(y *graph.Value, axis int) *graph.Value {
	half, word := tensor.U8, tensor.U16
	if y.DType == tensor.I16 {
		half, word = tensor.U16, tensor.U32
	}
	shape, steps := roundUpToEven(y.Shape, axis), slices.Repeat([]int{1}, y.Rank())
	if !isEven(y.Shape[axis]) {
		y = l.Emit(graph.OpPad, graph.Attrs{Shape: slices.Clone(shape), Offsets: make([]dim.Expr, y.Rank())}, y, l.Integer(y.DType, 0))[0]
	}
	shape[axis], steps[axis] = dim.Div(shape[axis], dim.Const(2)), 2
	everyOther := func(first int) *graph.Value {
		starts := make([]dim.Expr, y.Rank())
		starts[axis] = dim.Const(first)
		return l.Convert(l.Convert(l.Emit(graph.OpSlice, graph.Attrs{Shape: shape, Offsets: starts, Steps: steps}, y)[0], half), word)
	}
	shift := l.broadcast(l.Integer(word, int64(half.Bits())), shape, nil)
	return l.Apply(graph.OpOr, everyOther(0), l.Apply(graph.OpShl, everyOther(1), shift))
}
