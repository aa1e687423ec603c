package optimize

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// A decoder's step multiplies a few rows by its whole cache of keys, and then of values.
// Packing those would cost more than the products, so these rewrites read them where they lie.

const (
	maxSummedRows  = 6       // that share the vectors which a sum loads
	maxFewRows     = 8       // too few to repay a pass that prepares the operands
	largeOperand   = 1 << 10 // elements in each batch
	maxUnpackedRow = 256     // columns; the rows of a panel lie that far apart
	maxViewDepth   = 16
	maxIndexWeight = 256
)

// scaledView is a view of a stored tensor, and the conversions and scalar factors that then apply to it.
type scaledView struct {
	view  *graph.Value
	steps []*graph.Node
}

// scaledViewOf moves such steps after the views, so that each reader can apply them for itself.
func (l *layout) scaledViewOf(v *graph.Value, depth int) scaledView {
	n := v.Node
	if n == nil || depth == maxViewDepth || !n.Op.IsView() && !isScaling(n) {
		return scaledView{view: v}
	}
	s := l.scaledViewOf(n.Args[0], depth+1)
	if n.Op.IsView() {
		return scaledView{l.Copy(n, []*graph.Value{s.view})[0], s.steps}
	}
	return scaledView{s.view, append(s.steps, n)}
}

func isScaling(n *graph.Node) bool {
	if n.Op == graph.OpMul || n.Op == graph.OpDiv {
		factor := n.Args[1].From(graph.OpBroadcast)
		return factor != nil && factor.Args[0].Shape.Count().Is(1)
	}
	return n.Op == graph.OpConvert && n.Args[0].DType.IsFloat()
}

// scaled applies the steps to a part of the view.
func (l *layout) scaled(s scaledView, part *graph.Value) *graph.Value {
	part, order := l.stored(part)
	for _, n := range s.steps {
		args := []*graph.Value{part}
		if n.Op != graph.OpConvert {
			args = append(args, l.broadcast(l.AssumeShape(n.Args[1].Node.Args[0], nil), part.Shape, nil))
		}
		part = l.Copy(n, args)[0]
	}
	return l.transpose(part, order)
}

// offsetIn returns where an element of a view lies in its base, unless that is too intricate.
func offsetIn(v *graph.Value, index []dim.Expr) (dim.Expr, bool) {
	for depth := 0; v != v.Base(); depth, v = depth+1, v.Node.Args[0] {
		index = v.Node.SourceIndex(index)
		if depth == maxViewDepth || slices.ContainsFunc(index, func(e dim.Expr) bool { return e.Weight() > maxIndexWeight }) {
			return dim.Expr{}, false
		}
	}
	return v.Shape.Flatten(index), true
}

// hasStride reports whether neighbours along an axis of a view lie the given distance apart.
func hasStride(v *graph.Value, axis int, distance dim.Expr) bool {
	vars := v.Shape.Vars("i")
	offset, ok := offsetIn(v, dim.Index(vars))
	stride, even := offset.Stride(vars[axis])
	return ok && even && stride.Equal(distance)
}

// firstAlong takes size elements, step apart, from the start of an axis.
func (l *layout) firstAlong(v *graph.Value, axis int, size dim.Expr, step int) *graph.Value {
	attrs := graph.Attrs{Shape: slices.Clone(v.Shape), Offsets: make([]dim.Expr, v.Rank()), Steps: slices.Repeat([]int{1}, v.Rank())}
	attrs.Shape[axis], attrs.Steps[axis] = size, step
	return l.box(&graph.Node{Op: graph.OpSlice, Attrs: attrs}, []*graph.Value{v})
}

// readsCache reports whether the second operand is large matrices of floats that come at run time.
func (l *layout) readsCache(p product) bool {
	return p.k == 1 && p.n == 1 && p.x.Rank()+2 <= graph.MaxRank &&
		p.y.DType.IsFloat() && !l.isConstant(p.y) && p.y.Shape[p.b:].Count().Guess() >= largeOperand
}

// cachedDot returns nil for a product that it cannot improve.
func (l *layout) cachedDot(p product) *graph.Value {
	if !l.readsCache(p) {
		return nil
	}
	y := l.scaledViewOf(p.y, 0)
	if run := repeatedBatches(y.view, p.b); run > 1 {
		return l.dotByGroups(p, y, run)
	}
	if !p.mayHaveFewRows() || !hasStride(y.view, p.b, dim.Const(1)) && !l.packsRows(p, y.view) {
		return nil
	}
	rows, fixed := p.rows().Count().Const()
	if !fixed {
		return l.sumOrPackedDot(p, y)
	}
	// The sum reads a matrix once for each row, and the packed form passes over it three times.
	if matrix := (graph.Type{DType: p.y.DType, Shape: p.y.Shape[p.b:]}); rows > 3 && hasStride(y.view, p.b, dim.Const(1)) &&
		matrix.Bytes().Guess() > int64(l.machine.L2Bytes) {
		return nil
	}
	// A sum along the terms loads both factors of each, and then combines its lanes, which few terms do not repay.
	short, small := p.y.Shape[p.b].AtMost(dim.Const(2*l.machine.Lanes(32))), p.y.Bytes().AtMost(dim.Const(l.machine.L2Bytes))
	if hasStride(y.view, p.b, dim.Const(1)) && (rows > 2 && short || rows > 4 && small) && !l.machine.Interpreted {
		return nil
	}
	return l.scaledSum(p, y)
}

// packsRows reports whether the second operand has contiguous rows, but cannot be read in place as panels.
func (l *layout) packsRows(p product, view *graph.Value) bool {
	rows, fixed := p.rows().Count().Const()
	return hasStride(view, p.b+1, dim.Const(1)) && (!fixed || rows <= maxSummedRows) && !l.liesInPanels(p, p.y, l.panelWidth(p, l.tileRows(p)))
}

func (l *layout) liesInPanels(p product, y *graph.Value, width int) bool {
	return l.readsCache(p) && p.mayHaveFewRows() && dim.Mod(y.Shape[y.Rank()-1], dim.Const(width)).Is(0) && hasCloseRows(y)
}

// scaledSum is dotAsSum with the steps inside the sum. Before the broadcast, they would make a copy.
func (l *layout) scaledSum(p product, y scaledView) *graph.Value {
	rows, terms := graph.AxisRange(p.b, p.b+p.m), p.b+p.m
	if hasStride(y.view, p.b+1, dim.Const(1)) {
		// The rows share vectors of columns, so a long sum's chunks must not come between the two.
		rows, terms = graph.AxisRange(p.b+1, p.b+p.m+1), p.b
	}
	batch := graph.AxisRange(0, p.b)
	axes := slices.Concat(batch, rows, []int{terms})
	space := slices.Concat(graph.Pick(p.x.Shape, graph.Invert(axes)), p.columns())
	factors := []*graph.Value{l.broadcast(p.x, space, axes), l.scaled(y, l.broadcast(y.view, space, append(batch, terms, len(axes))))}
	return l.sumOfProducts(factors, []int{terms}, p.to)
}

// mayHaveFewRows reports whether the rows can be few while the second operand stays large.
func (p product) mayHaveFewRows() bool {
	least := dim.Const(1)
	for _, size := range p.rows() {
		if size.IsConst() {
			least = least.Mul(size)
		} else if slices.ContainsFunc(p.y.Shape[p.b:], size.Equal) {
			return false
		}
	}
	return least.AtMost(dim.Const(maxFewRows))
}

// repeatedBatches returns how many neighbours along the last batch axis of a view are always alike.
func repeatedBatches(v *graph.Value, batch int) int64 {
	const maxHeads = 256
	if batch == 0 || !v.IsBroadcast() {
		return 1
	}
	count, fixed := v.Shape[batch-1].Const()
	for run := count; fixed && run > 1 && run <= maxHeads; run-- {
		if count%run != 0 {
			continue
		}
		index, member := dim.Index(v.Shape.Vars("i")), dim.Var("member", dim.Const(run))
		index[batch-1] = dim.Var("group", dim.Const(count/run)).Times(run).Add(member)
		if offset, ok := offsetIn(v, index); ok && !offset.Uses(member) {
			return run
		}
	}
	return 1
}

// dotByGroups makes the batches that share a second operand into more rows of one product.
func (l *layout) dotByGroups(p product, y scaledView, run int64) *graph.Value {
	axis := p.b - 1
	groups := dim.Div(p.x.Shape[axis], dim.Const(run))
	// A plain reshape keeps each batch's rows together, so that later ops can move before the last reshape.
	x := l.AssumeShape(p.x, slices.Replace(slices.Clone(p.x.Shape), axis, p.b, groups, dim.Const(run)))
	return l.reshape(l.dot(x, l.scaled(y, l.firstAlong(y.view, axis, groups, int(run))), p.to, p.b, p.k), p.shape())
}

// sumOrPackedDot adds both forms of the product, and sizes make one of them empty. A branch would cut
// the chain that the packed form starts. The plain sum serves calls in which every dynamic row axis is 1.
func (l *layout) sumOrPackedDot(p product, y scaledView) *graph.Value {
	count, lone := dim.Const(1), p.shape()
	var dynamic []int
	for i, size := range p.rows() {
		if !size.IsConst() {
			count, dynamic = count.Mul(size), append(dynamic, p.b+i)
		}
	}
	many := dim.Less(dim.Const(1), count)
	few, packed := p, p
	for _, axis := range dynamic {
		few.x, lone[axis] = l.firstAlong(few.x, axis, dim.Min(p.x.Shape[axis], dim.Const(1).Sub(many)), 1), dim.Const(1)
	}
	terms := p.y.Shape[p.b].Mul(many)
	packed.x, packed.y = l.firstAlong(p.x, p.b+p.m, terms, 1), l.scaled(y, l.firstAlong(y.view, p.b, terms, 1))
	pad := &graph.Node{Op: graph.OpPad, Shape: lone, Offsets: make([]dim.Expr, len(lone))}
	sum := l.box(pad, []*graph.Value{l.scaledSum(few, y), l.Scalar(p.to, 0)})
	repeated := l.broadcast(sum, p.shape(), graph.AxisRange(0, len(lone)))
	return l.elementwise(&graph.Node{Op: graph.OpAdd, Loc: l.Loc}, []*graph.Value{l.packedDot(packed), repeated})
}

// panels is pack, or else a view of y in the same shape if that serves as well.
func (l *layout) panels(p product, y *graph.Value, to tensor.DType, width int) (packed *graph.Value, split dim.Shape) {
	if !l.liesInPanels(p, y, width) {
		return l.pack(y, to, p.b, width)
	}
	return l.asPanels(y, p.b, width), nil
}

// asPanels views y, whose rows are whole panels, in the shape that pack gives.
func (l *layout) asPanels(y *graph.Value, batch, width int) *graph.Value {
	last := y.Rank() - 1
	panels := l.AssumeShape(y, slices.Concat(y.Shape[:last], dim.Shape{dim.Div(y.Shape[last], dim.Const(width)), dim.Const(width)}))
	return l.Transpose(panels, append(swapGroups(batch, last-batch, 1), last+1))
}

// hasCloseRows reports whether the matrices of a view have short rows, one after another. A cache that has
// just grown counts too: it lies in the order of the output that it is, whatever order its node has.
func hasCloseRows(v *graph.Value) bool {
	last := v.Rank() - 1
	return v.Shape[last].AtMost(dim.Const(maxUnpackedRow)) && hasStride(v, last, dim.Const(1)) &&
		(v.Base().From(graph.OpConcat) != nil || hasStride(v, last-1, v.Shape[last]))
}
