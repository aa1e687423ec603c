package graph

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
)

// LessItsMax reports whether v, at an index, is an element less a maximum
// that it is among the terms of. Softmax takes the exponential of that.
func LessItsMax(v *Value, index []dim.Expr) bool {
	v, index = underViews(v, index, nil)
	difference := v.From(OpSub)
	if difference == nil {
		return false
	}
	peak, at := underViews(difference.Args[1], index, nil)
	reduce := peak.From(OpReduce)
	if reduce == nil {
		return false
	}
	op, isPlain := reduce.Body.Combiner()
	term, index := underViews(difference.Args[0], index, reduce.Args[0])
	return isPlain && op == OpMax && term == reduce.Args[0] &&
		slices.EqualFunc(Pick(index, OtherAxes(term.Rank(), reduce.Axes)), at, dim.Expr.Equal)
}

// underViews follows an element of v to the value that v is a view of, or to stop.
func underViews(v *Value, index []dim.Expr, stop *Value) (*Value, []dim.Expr) {
	const maxViews = 16
	for range maxViews {
		if v == stop || v.Node == nil || !v.Node.Op.IsView() || v.Node.Divisions() > 0 {
			break
		}
		v, index = v.Node.Args[0], v.Node.SourceIndex(index)
	}
	return v, index
}
