package onnx

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

var rearrangeOperators = table{
	"Concat":         {many, concat},
	"Expand":         {2, expand},
	"Gather":         gather(nn.Builder.Take),
	"GatherElements": gather(nn.Builder.TakeAlong),
	"GatherND":       {2, gatherND},
	"Identity":       givingItem(1, identity),
	"Pad":            {4, pad},
	"Slice":          {5, slice},
	"Split":          {2, split},
	"Tile":           {2, tile},
	"Transpose":      {1, transpose},
	"Trilu":          {2, trilu},
}

func identity(n *node) item { return n.item(0) }

func expand(n *node) *graph.Value { return n.Expand(n.in(0), n.counts(1)) }

func tile(n *node) *graph.Value {
	n.fixLength(1, n.in(0).Rank())
	return n.Tile(n.in(0), n.counts(1))
}

func concat(n *node) *graph.Value {
	return n.Concat(n.axis(int(n.required("axis", kindInt).integer), n.in(0).Rank()), n.all()...)
}

func transpose(n *node) *graph.Value {
	reversed := graph.AxisRange(0, n.in(0).Rank())
	slices.Reverse(reversed)
	return n.Transpose(n.in(0), n.axes(dim.Fixed(n.ints("perm", reversed)...), len(reversed)))
}

func slice(n *node) *graph.Value {
	x, starts, ends := n.in(0), n.requiredList("starts", 1, 10), n.requiredList("ends", 2, 10)
	list, steps := n.list("axes", 3, 10), slices.Repeat([]dim.Expr{dim.Const(1)}, len(starts))
	if list == nil {
		list = dim.Fixed(graph.AxisRange(0, len(starts))...)
	}
	if n.optional(4) != nil {
		steps = n.sizes(4)
	}
	if len(ends) != len(starts) || len(list) != len(starts) || len(steps) != len(starts) {
		n.Failf("%d starts, %d ends, %d axes and %d steps do not match", len(starts), len(ends), len(list), len(steps))
	}
	axes := n.axesOf(list, 3, x.Rank())
	fixedSteps, ok := dim.Shape(steps).Ints()
	if !ok || axes.moving != nil {
		return sliceMoving(n, axes, list, steps)
	}
	spans := make([]nn.Span, len(starts))
	for i := range spans {
		spans[i] = nn.Span{Start: starts[i], End: ends[i], Step: fixedSteps[i]}
	}
	return n.SliceClamped(x, axes.fixed, spans)
}

// sliceMoving is a slice whose axes or steps come at run time.
func sliceMoving(n *node, axes axisList, list, steps []dim.Expr) *graph.Value {
	x, touched := n.in(0), axes.fixed
	for i, step := range steps {
		n.Require(dim.Differ(step, dim.Const(0)).Plus(-1), "the step along axis ", list[i], " is 0")
	}
	if axes.moving != nil {
		touched = graph.AxisRange(0, x.Rank())
	}
	stride := n.Like(n.vector(1), 1)
	if n.optional(4) != nil {
		stride = n.vector(4)
	}
	return n.SliceMoving(x, touched, n.spread(axes, x.Rank(), n.vector(1), 0),
		n.spread(axes, x.Rank(), n.vector(2), graph.MaxElements), n.spread(axes, x.Rank(), stride, 1))
}

func split(n *node) *graph.Value {
	x, count := n.in(0), len(n.proto.outputs)
	axis := n.axis(n.integer("axis", 0), x.Rank())
	total, sizes := x.Shape[axis], n.list("split", 1, 13)
	if n.optional(1) != nil {
		sizes = n.counts(1)
	}
	if n.integer("num_outputs", count) != count || count == 0 || len(sizes) != 0 && len(sizes) != count {
		n.Failf("the number of parts differs from the %d outputs", count)
	}
	if len(sizes) == 0 {
		sizes = slices.Repeat([]dim.Expr{dim.CeilDiv(total, dim.Const(count))}, count)
		if n.opset >= 18 {
			sizes[count-1] = total.Sub(sizes[0].Times(int64(count - 1)))
		}
	}
	var start dim.Expr
	parts := make([]*graph.Value, count)
	for i, size := range sizes {
		parts[i], start = n.SliceAxis(x, axis, start, size), start.Add(size)
	}
	n.RequireEqual(start, total, "the parts add up to ", start, ", but axis ", axis, " has size ", total)
	n.laterResults = parts[1:]
	return parts[0]
}

func gather(take func(b nn.Builder, x, indices *graph.Value, axis int) *graph.Value) operator {
	return operator{2, func(n *node) *graph.Value {
		return take(n.Builder, n.in(0), n.in(1), n.axis(n.integer("axis", 0), n.in(0).Rank()))
	}}
}

func gatherND(n *node) *graph.Value {
	return n.TakeTuples(n.in(0), n.in(1), n.integer("batch_dims", 0))
}

func trilu(n *node) *graph.Value {
	diagonal := n.Integer(tensor.I64, 0)
	if n.optional(1) != nil {
		diagonal = n.scalar(1)
	}
	return n.Triangle(n.in(0), diagonal, n.integer("upper", 1) != 0)
}

func pad(n *node) *graph.Value {
	x := n.in(0)
	fill := n.Scalar(x.DType, n.float("value", 0))
	if n.optional(2) != nil {
		fill = n.scalar(2)
	}
	borders := map[string]*nn.Border{"constant": nil, "edge": new(nn.Edge), "reflect": new(nn.Reflect), "wrap": new(nn.Wrap)}
	border := choice(n, "mode", "constant", borders)
	apply := func(x *graph.Value, low, high []dim.Expr) *graph.Value {
		if border != nil {
			return n.Extend(x, low, high, *border)
		}
		return n.PadOrCrop(x, fill, low, high)
	}
	axes, pads := padAmounts(n)
	if axes.moving != nil || n.optional(1) != nil && !n.isKnown(1) {
		return padMoving(n, axes, apply)
	}
	low, high := make([]dim.Expr, x.Rank()), make([]dim.Expr, x.Rank())
	for i, axis := range axes.fixed {
		low[axis], high[axis] = pads[i], pads[len(axes.fixed)+i]
	}
	return apply(x, low, high)
}

func padAmounts(n *node) (axes axisList, pads []dim.Expr) {
	rank := n.in(0).Rank()
	list := []dim.Expr(dim.Fixed(graph.AxisRange(0, rank)...))
	if n.optional(3) != nil {
		list = n.sizes(3)
	}
	n.fixLength(1, 2*len(list))
	if pads = n.requiredList("pads", 1, 11); len(pads) != 2*len(list) {
		n.Failf("%d pads do not suit %d axes", len(pads), len(list))
	}
	for _, amount := range pads {
		if lo, hi := amount.Bounds(); lo > dim.MaxSize || hi < -dim.MaxSize {
			n.Failf("padding %s is out of range", amount)
		}
	}
	return n.axesOf(list, 3, rank), pads
}

// padMoving pads by amounts, or along axes, that come at run time. It takes one axis at a time
// and measures the new size: as sums, the sizes of many axes would be too long to multiply out.
func padMoving(n *node, axes axisList, apply func(x *graph.Value, low, high []dim.Expr) *graph.Value) *graph.Value {
	x, pads := n.in(0), n.vector(1)
	rank, half := x.Rank(), dim.Div(pads.Shape[0], dim.Const(2))
	before, after := n.spread(axes, rank, n.SliceAxis(pads, 0, dim.Const(0), half), 0), n.spread(axes, rank, n.SliceAxis(pads, 0, half, half), 0)
	lows, highs := n.folder.Ints(before), n.folder.Ints(after)
	totals := n.Measure(n.Apply(graph.OpAdd, n.Sizes(x.Shape), n.Apply(graph.OpAdd, before, after)))
	for axis := range rank {
		low, high, shape := make([]dim.Expr, rank), make([]dim.Expr, rank), slices.Clone(x.Shape)
		low[axis], high[axis], shape[axis] = lows[axis], highs[axis], totals[axis]
		x = apply(x, low, high)
		if !lows[axis].Add(highs[axis]).IsConst() {
			x = n.Shaped(x, "the padded tensor", shape...)
		}
	}
	return x
}
