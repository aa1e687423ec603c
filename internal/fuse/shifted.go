package fuse

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// lessItsMax reports whether v, at an index, is an element less a maximum
// that it is among the terms of. Softmax takes the exponential of that.
func lessItsMax(v *graph.Value, index []dim.Expr) bool {
	v, index = underViews(v, index, nil)
	difference := v.From(graph.OpSub)
	if difference == nil {
		return false
	}
	peak, at := underViews(difference.Args[1], index, nil)
	reduce := peak.From(graph.OpReduce)
	if reduce == nil {
		return false
	}
	op, isPlain := reduce.Body.Combiner()
	term, index := underViews(difference.Args[0], index, reduce.Args[0])
	return isPlain && op == graph.OpMax && term == reduce.Args[0] &&
		slices.EqualFunc(graph.Pick(index, graph.OtherAxes(term.Rank(), reduce.Axes)), at, dim.Expr.Equal)
}

// underViews follows an element of v to the value that v is a view of, or to stop.
func underViews(v *graph.Value, index []dim.Expr, stop *graph.Value) (*graph.Value, []dim.Expr) {
	for range maxViewCost {
		if v == stop || v.Node == nil || !v.Node.Op.IsView() || viewCost(v.Node) > 1 {
			break
		}
		v, index = v.Node.Args[0], v.Node.SourceIndex(index)
	}
	return v, index
}
