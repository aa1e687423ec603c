package nn

import (
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// FloorDiv divides integers, rounding down.
func (b Builder) FloorDiv(x, y *graph.Value) *graph.Value {
	return b.quotient(x, y, dim.Div, graph.OpSub, graph.OpNe)
}

// CeilDiv divides integers, rounding up.
func (b Builder) CeilDiv(x, y *graph.Value) *graph.Value {
	return b.quotient(x, y, dim.CeilDiv, graph.OpAdd, graph.OpEq)
}

// quotient moves an inexact quotient by one, where the operands' signs are in the given relation.
// That of two sizes stays as short an expression as theirs.
func (b Builder) quotient(x, y *graph.Value, ofSizes func(x, y dim.Expr) dim.Expr, move, signs graph.Op) *graph.Value {
	above, knowsX := x.Ints()
	below, knowsY := y.Ints()
	if knowsX && knowsY && x.Rank() == 0 && !above[0].IsConst() && below[0].Plus(-1).NonNegative() && below[0].AtMost(dim.Const(dim.MaxSize)) {
		return b.Size(x.DType, ofSizes(above[0], below[0]))
	}
	inexact := b.WithNumber(graph.OpNe, b.Apply(graph.OpRem, x, y), 0)
	moves := b.Apply(graph.OpAnd, inexact, b.Apply(signs, b.WithNumber(graph.OpLt, x, 0), b.WithNumber(graph.OpLt, y, 0)))
	return b.Apply(move, b.Apply(graph.OpDiv, x, y), b.Convert(moves, x.DType))
}
