package optimize

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// A grouped convolution is a batch of products, so its result has the groups first. What
// follows wants them beside the channels, last. A pad of nothing has the product write them there.

// joinGroups rewrites a reshape that joins a product's batch with its columns, ahead of other axes. It returns nil for any other.
func (l *layout) joinGroups(x *graph.Value, shape dim.Shape) *graph.Value {
	stored, order := l.stored(x)
	at := -1
	if stored.Base().From(graph.OpPackedDot) != nil {
		at = slices.Index(order, 0)
	} else if stored.Base().From(graph.OpReduce) != nil { // see slidingDot
		at = slices.Index(order, len(order)-3)
	}
	if at < 0 || at+2 >= len(order) || order[at+1] != len(order)-1 ||
		len(nonUnitAxes(x.Shape[at:at+2])) < 2 || len(nonUnitAxes(x.Shape[at+2:])) == 0 ||
		!shape.Equal(slices.Concat(x.Shape[:at], dim.Shape{x.Shape[at : at+2].Count()}, x.Shape[at+2:])) {
		return nil
	}
	apart := l.transpose(x, append(graph.OtherAxes(x.Rank(), []int{at, at + 1}), at, at+1))
	return l.transpose(l.storeJoined(apart), graph.Invert(append(graph.OtherAxes(len(shape), []int{at}), at)))
}

// joinHeads has a batch of products write its results side by side if x joins them so, as
// attention's heads are. A product that reads x then runs along whole rows, and can prefetch them.
func (l *layout) joinHeads(x *graph.Value) *graph.Value {
	turn := x.BeforeReshape().From(graph.OpTranspose)
	if turn == nil || turn.Axes[len(turn.Axes)-1] != len(turn.Axes)-1 {
		return x
	}
	heads := turn.Args[0]
	if heads.From(graph.OpPackedDot) == nil || l.uses[heads] > 1 || !innermost(x.Shape).Equal(turn.Results[0].Shape[len(turn.Axes)-2:].Count()) {
		return x
	}
	return l.copied(x)
}

// storeJoined joins the last two axes, and has the value stored so.
func (l *layout) storeJoined(apart *graph.Value) *graph.Value {
	last := apart.Rank() - 2
	joined := l.copied(l.AssumeShape(apart, append(slices.Clone(apart.Shape[:last]), apart.Shape[last:].Count())))
	l.apart[joined] = apart
	return joined
}

// beforeJoining applies an op on joined values and constants to the groups, where it can be
// the product's epilogue. It returns nil for other operands.
func (l *layout) beforeJoining(n *graph.Node, args []*graph.Value) *graph.Value {
	apart := l.apart[l.leader(args)]
	if apart == nil || slices.ContainsFunc(args, func(v *graph.Value) bool {
		return !l.isConstant(v) && (l.apart[v] == nil || !l.apart[v].Shape.Equal(apart.Shape))
	}) {
		return nil
	}
	last := apart.Rank() - 2
	u := unflattening{apart.Shape, append(graph.AxisRange(0, last+1), last)}
	return l.storeJoined(l.elementwiseAsStored(n, each(args, func(v *graph.Value) *graph.Value {
		if l.apart[v] != nil {
			return l.apart[v]
		}
		return l.cut([]*graph.Value{v}, u)[0]
	})))
}
