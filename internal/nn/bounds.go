package nn

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// bounds are the least and the greatest value that the elements of an integer tensor may have.
type bounds struct{ low, high int64 }

func boundsOfType(t tensor.DType) bounds {
	switch {
	case !t.IsInteger() || t.Bits() == 64:
		return bounds{math.MinInt64, math.MaxInt64}
	case t.IsSigned():
		return bounds{-1 << (t.Bits() - 1), 1<<(t.Bits()-1) - 1}
	}
	return bounds{0, 1<<t.Bits() - 1}
}

func (x bounds) within(y bounds) bool { return x.low >= y.low && x.high <= y.high }

func (x bounds) including(n int64) bounds { return bounds{min(x.low, n), max(x.high, n)} }

func (x bounds) fitI32() bool { return x.within(boundsOfType(tensor.I32)) }

// combine applies an op that is monotonic in each operand, and cannot overflow for operands of 32 bits.
func (x bounds) combine(y bounds, op func(x, y int64) int64) bounds {
	if !x.fitI32() || !y.fitI32() {
		return boundsOfType(tensor.I64)
	}
	first := op(x.low, y.low)
	return bounds{first, first}.including(op(x.low, y.high)).including(op(x.high, y.low)).including(op(x.high, y.high))
}

var monotonic = map[graph.Op]func(x, y int64) int64{
	graph.OpAdd:     func(x, y int64) int64 { return x + y },
	graph.OpSub:     func(x, y int64) int64 { return x - y },
	graph.OpMul:     func(x, y int64) int64 { return x * y },
	graph.OpMulHigh: func(x, y int64) int64 { return x * y >> 32 },
	graph.OpMin:     func(x, y int64) int64 { return min(x, y) },
	graph.OpMax:     func(x, y int64) int64 { return max(x, y) },
	graph.OpShl:     func(x, y int64) int64 { return x << y },
	graph.OpShr:     func(x, y int64) int64 { return x >> y },
}

// boundsOf looks a short way back from v, as far as the narrow codes that it was computed from.
func boundsOf(v *graph.Value) bounds {
	steps := 256
	var find func(v *graph.Value) bounds
	find = func(v *graph.Value) bounds {
		widest, n := boundsOfType(v.DType), v.Base().Node
		if steps--; steps < 0 || n == nil || !v.DType.IsInteger() || v.DType == tensor.U64 || v.DType.Bits() <= 16 && n.Op != graph.OpConstant {
			return widest
		}
		if found := boundsOfResult(n, find); found.within(widest) {
			return found
		}
		return widest
	}
	return find(v)
}

// boundsOfResult holds for a node's result before it wraps to its type.
func boundsOfResult(n *graph.Node, find func(*graph.Value) bounds) bounds {
	const maxScanned = 1 << 14
	unknown := boundsOfType(tensor.I64)
	sumOf := func(term bounds, terms dim.Shape) bounds {
		_, most := terms.Count().Bounds()
		return term.combine(bounds{0, most}, monotonic[graph.OpMul])
	}
	switch n.Op {
	case graph.OpConstant:
		if count := n.Tensor.Len(); count > 0 && count <= maxScanned {
			found := bounds{n.Tensor.Int(0), n.Tensor.Int(0)}
			for i := range count {
				found = found.including(n.Tensor.Int(i))
			}
			return found
		}
	case graph.OpConvert:
		return find(n.Args[0])
	case graph.OpAnd:
		if find(n.Args[0]).within(bounds{-1, 0}) {
			return find(n.Args[1]).including(0)
		}
	case graph.OpPad:
		fill := find(n.Args[1])
		return find(n.Args[0]).including(fill.low).including(fill.high)
	case graph.OpDot:
		return sumOf(find(n.Args[0]).combine(find(n.Args[1]), monotonic[graph.OpMul]), n.Args[1].Shape[n.Batch:n.Batch+n.Contract])
	case graph.OpReduce:
		if op, ok := n.Body.Combiner(); ok && op == graph.OpAdd && find(n.Args[1]) == (bounds{}) {
			return sumOf(find(n.Args[0]), graph.Pick(n.Args[0].Shape, n.Axes))
		}
	}
	if op := monotonic[n.Op]; op != nil {
		if y := find(n.Args[1]); n.Op != graph.OpShl && n.Op != graph.OpShr || y.within(bounds{0, 31}) {
			return find(n.Args[0]).combine(y, op)
		}
	}
	return unknown
}

// boundsAlong returns bounds for each of the indices along an axis, which differ by a bias. A count of 1 stands for all.
func boundsAlong(v *graph.Value, axis, count int) []bounds {
	all := slices.Repeat([]bounds{boundsOf(v)}, count)
	if count == 1 {
		return all
	}
	for n := v.From(graph.OpTranspose); n != nil; n = v.From(graph.OpTranspose) {
		v, axis = n.Args[0], n.Axes[axis]
	}
	sum := v.From(graph.OpAdd)
	if sum == nil {
		return all
	}
	repeat := sum.Args[1].From(graph.OpBroadcast)
	if repeat == nil || !slices.Equal(repeat.Axes, []int{axis}) {
		return all
	}
	bias, rest := repeat.Args[0].From(graph.OpConstant), boundsOf(sum.Args[0])
	for i := 0; bias != nil && bias.Tensor.Len() == count && i < count; i++ {
		n := bias.Tensor.Int(i)
		if own := rest.combine(bounds{n, n}, monotonic[graph.OpAdd]); own.within(boundsOfType(v.DType)) && own.fitI32() {
			all[i] = own
		}
	}
	return all
}
