package optimize

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// slidingDot writes a convolution whose groups' filters fit one vector as a sliding window, or returns nil.
// A product's tile would load an input for each multiply-add, where neighbouring windows share theirs.
// It computes [other rows..., groups, pixels of a line, filters].
func (l *layout) slidingDot(p product) *graph.Value {
	const maxTerms = 255
	windows, order := l.stored(p.x)
	filters, terms := p.columns().Count(), p.y.Shape[p.b:p.b+p.k].Count()
	if windows.From(graph.OpWindow) == nil || p.x.DType != tensor.F32 || p.to != tensor.F32 || p.b != 1 || p.m == 0 || p.n != 1 ||
		p.x.Rank() >= graph.MaxRank || l.machine.Interpreted || !l.isConstant(p.y) || l.isConstant(p.x) ||
		!filters.AtMost(dim.Const(l.machine.Lanes(32))) || !terms.AtMost(dim.Const(maxTerms)) {
		return nil
	}
	line, column := p.b+p.m-1, p.x.Rank()
	tap := overlappingTaps(windows, order, line)
	if tap <= line || order[line+1] < order[tap] {
		return nil
	}
	sum := append(slices.DeleteFunc(sortedBy(graph.AxisRange(line+1, column), order), func(axis int) bool { return axis == tap }), tap)
	kept := slices.Concat(graph.AxisRange(1, line), []int{0, line, column})
	axes := slices.Concat(kept, sum)
	space, places := graph.Pick(slices.Concat(p.x.Shape, p.columns()), axes), graph.Invert(axes)

	own := slices.Concat([]int{0}, sum, []int{column})
	inY := graph.Pick(slices.Concat(make([]int, line+1), graph.AxisRange(1, p.y.Rank())), own)
	weights := l.Emit(graph.OpBroadcast, graph.Attrs{Shape: space, Axes: graph.Pick(places, own)}, l.copied(l.Transpose(p.y, inY)))[0]
	products := l.Apply(graph.OpMul, l.broadcast(p.x, space, places[:column]), weights)
	v := l.Reduce([]*graph.Value{products}, []*graph.Value{l.Identity(graph.OpAdd, p.to)}, graph.AxisRange(len(kept), len(axes)), graph.CombinerBody(graph.OpAdd, p.to))[0]
	return l.transpose(v, graph.Pick(places, append(graph.AxisRange(0, line+1), column)))
}

// overlappingTaps returns the axis of the taps for an axis of transposed windows, if neighbours share some, or else -1.
func overlappingTaps(windows *graph.Value, order []int, axis int) int {
	at := order[axis]
	for n := windows.From(graph.OpWindow); n != nil; n = n.Args[0].From(graph.OpWindow) {
		if n.Axes[0] == at {
			if taps, fixed := n.Shape[1].Const(); !fixed || n.Steps[1] != 1 || taps <= int64(n.Steps[0]) || n.Shape[0].Is(1) {
				break
			}
			return slices.Index(order, order[axis]+1)
		}
		if n.Axes[0] < at {
			at--
		}
	}
	return -1
}
