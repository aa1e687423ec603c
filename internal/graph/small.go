package graph

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/tensor"
)

// smallTensor is the most elements that a list of sizes, pads or axes has.
const smallTensor = 8 * MaxRank

// Ints returns the elements of a small integer or bool tensor, in row-major
// order, if they follow from constants and sizes alone. Models compute shapes so.
func (v *Value) Ints() ([]dim.Expr, bool) { return v.elements, v.elements != nil }

func evaluateSmall(n *Node) []dim.Expr {
	v := n.Results[0]
	if v.DType.IsFloat() || slices.ContainsFunc(n.Args, func(arg *Value) bool { return arg.elements == nil }) {
		return nil
	}
	count, ok := v.Shape.Count().Const()
	if _, fixed := v.Shape.Ints(); !ok || !fixed || count > smallTensor {
		return nil
	}
	elements := make([]dim.Expr, count)
	for i := range elements {
		e, ok := smallElement(n, i)
		if !ok || !fits(e, v.DType) || e.Weight() > maxSizeWeight {
			return nil
		}
		elements[i] = e
	}
	return elements
}

// fits reports whether e needs no wrapping. Sizes are taken to fit in 32 bits.
func fits(e dim.Expr, dtype tensor.DType) bool {
	n, isConst := e.Const()
	switch spare := 64 - dtype.Bits(); {
	case dtype == tensor.Bool:
		return true
	case dtype.IsUnsigned() && !e.NonNegative():
		return false
	case !isConst:
		return spare <= 32
	case dtype.IsUnsigned():
		return uint64(n)<<spare>>spare == uint64(n)
	default:
		return n<<spare>>spare == n
	}
}

func smallElement(n *Node, position int) (dim.Expr, bool) {
	switch {
	case n.Op == OpConstant:
		return dim.Const(n.Tensor.Int(position)), true
	case n.Op == OpSize:
		return n.Offsets[0], n.DType != tensor.Bool
	case n.Op.IsElementwise():
		return smallArithmetic(n, operandsAt(n.Args, position))
	}
	index := n.Results[0].Shape.Unflatten(dim.Const(position))
	switch {
	case n.Op == OpIota:
		return index[n.Axes[0]], n.DType != tensor.Bool
	case n.Op.IsView():
		return n.Args[0].elementAt(n.SourceIndex(index))
	case n.Op == OpGather:
		index = operandsAt(n.Args[1:], position)
		for axis, e := range index {
			index[axis] = e.Add(dim.Less(e, dim.Const(0)).Mul(n.Args[0].Shape[axis]))
		}
		return n.Args[0].elementAt(index)
	case n.Op == OpConcat:
		for _, part := range n.Args {
			if e, ok := part.elementAt(index); ok {
				return e, true
			}
			index[n.Axes[0]] = index[n.Axes[0]].Sub(part.Shape[n.Axes[0]])
		}
	case n.Op == OpReduce && n.Results[0].Rank() == 0:
		return smallTotal(n)
	}
	return dim.Expr{}, false
}

func operandsAt(args []*Value, position int) []dim.Expr {
	operands := make([]dim.Expr, len(args))
	for i, arg := range args {
		operands[i] = arg.elements[position]
	}
	return operands
}

func (v *Value) elementAt(index []dim.Expr) (dim.Expr, bool) {
	position, ok := v.positionOf(index)
	if !ok {
		return dim.Expr{}, false
	}
	return v.elements[position], true
}

// positionOf returns an index's place in row-major order, if that is a number and in range.
func (v *Value) positionOf(index []dim.Expr) (int, bool) {
	for axis, e := range index {
		if !e.NonNegative() || !e.Plus(1).AtMost(v.Shape[axis]) {
			return 0, false
		}
	}
	position, ok := v.Shape.Flatten(index).Const()
	return int(position), ok
}

func smallTotal(n *Node) (dim.Expr, bool) {
	_, ok := n.Body.Combiner()
	total := n.Args[len(n.Args)-1].elements[0]
	for _, e := range n.Args[0].elements {
		if ok {
			total, ok = smallArithmetic(n.Body.Nodes[0], []dim.Expr{total, e})
		}
	}
	return total, ok
}

func smallArithmetic(n *Node, args []dim.Expr) (dim.Expr, bool) {
	zero, one := dim.Const(0), dim.Const(1)
	x, y := args[0], args[len(args)-1]
	if (x.Weight()+1)*(y.Weight()+1) > maxSizeWeight {
		return zero, false
	}
	isBool := n.Results[0].DType == tensor.Bool
	switch n.Op {
	case OpAdd:
		return x.Add(y), true
	case OpSub:
		return x.Sub(y), true
	case OpMul:
		return x.Mul(y), true
	case OpDiv, OpRem:
		// Division truncates, so it works on magnitudes. One of x's two parts is 0.
		above, below, by := dim.Max(x, zero), dim.Max(x.Times(-1), zero), dim.Max(y, y.Times(-1))
		if n.Op == OpRem {
			return dim.Mod(above, by).Sub(dim.Mod(below, by)), !y.Is(0)
		}
		return dim.Div(above, by).Sub(dim.Div(below, by)).Mul(one.Sub(dim.Less(y, zero).Times(2))), !y.Is(0)
	case OpMin, OpAnd:
		return dim.Min(x, y), isBool || n.Op == OpMin
	case OpMax, OpOr:
		return dim.Max(x, y), isBool || n.Op == OpMax
	case OpNot:
		return one.Sub(x), isBool
	case OpNeg:
		return x.Times(-1), true
	case OpAbs:
		return dim.Max(x, x.Times(-1)), true
	case OpEq:
		return one.Sub(dim.Differ(x, y)), true
	case OpNe:
		return dim.Differ(x, y), true
	case OpLt:
		return dim.Less(x, y), true
	case OpLe:
		return one.Sub(dim.Less(y, x)), true
	case OpSelect:
		return y.Add(x.Mul(args[1].Sub(y))), true
	case OpConvert:
		if isBool {
			return dim.Differ(x, zero), true
		}
		return x, true
	}
	return zero, false
}
