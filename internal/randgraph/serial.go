package randgraph

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

func scatterStep(g *generator, x value, axis int) value {
	updated := g.shape(g.IntN(3))
	whole := g.oneIn(2)
	if !whole {
		updated = dim.Shape{g.size()}
	}
	s := slices.Concat(x.Shape[:axis], updated, x.Shape[axis+1:])
	if !dim.Const(1).AtMost(x.Shape[axis]) || !g.isSmall(s) {
		return nil
	}
	indices := func(s dim.Shape) value {
		return g.WithSize(graph.OpRem, g.operand(pick(g, tensor.I32, tensor.I64), s), x.Shape[axis])
	}
	merge := pick(g, nn.MergeReplace, nn.MergeReplace, nn.MergeAdd, nn.MergeMax)
	if whole {
		return g.ScatterRows(x, indices(updated), g.operand(x.DType, s), axis, merge)
	}
	return g.ScatterAlong(x, indices(s), g.operand(x.DType, s), axis, merge)
}

func scanStep(g *generator, x value, axis int) value {
	if g.oneIn(3) {
		return g.ScanWith(graph.OpMax, x, axis)
	}
	return g.Accumulate(graph.OpAdd, x, axis, nn.Running{Exclusive: g.oneIn(3), Reverse: g.oneIn(3)})
}

// sortStep offers the indices to later steps too.
func sortStep(g *generator, x value, axis int) value {
	keep := pick(g, x.Shape[axis], dim.Min(x.Shape[axis], g.size()))
	sorted, indices := g.TopK(x, axis, keep, pick(g, nn.Ascending, nn.Descending))
	g.made = append(g.made, indices)
	return sorted
}
