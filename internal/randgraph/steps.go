package randgraph

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

// A step makes a new value from x, or returns nil if x does not suit it.
type step func(g *generator, x value) value

var steps = []step{
	binaryStep, binaryStep, binaryStep, unaryStep, selectStep, convertStep, normalizeStep,
	transposeStep, transposeStep, reshapeStep, reshapeStep, broadcastStep, dotStep, dotStep, reduceStep,
	onAxis(sliceStep), onAxis(windowStep), onAxis(padStep), onAxis(concatStep), onAxis(gatherStep), onAxis(argMaxStep),
	onAxis(assumeStep), onAxis(assumeStep), onAxis(assumeStep), pairStep, maskStep, convolveStep, convolveStep, scatteredStep,
	quantizedStep, quantizedStep,
	onAxis(scatterStep), onAxis(scanStep), onAxis(sortStep),
}

func onAxis(apply func(g *generator, x value, axis int) value) step {
	return func(g *generator, x value) value {
		if x.Rank() == 0 {
			return nil
		}
		return apply(g, x, g.IntN(x.Rank()))
	}
}

func binaryStep(g *generator, x value) value {
	args := values{x, g.operand(x.DType, x.Shape)}
	if g.oneIn(2) {
		slices.Reverse(args)
	}
	return g.Apply(pick(g, graph.OpAdd, graph.OpAdd, graph.OpSub, graph.OpMul, graph.OpMin, graph.OpMax), args...)
}

func unaryStep(g *generator, x value) value {
	if g.oneIn(2) {
		return g.Apply(pick(g, graph.OpNeg, graph.OpAbs), x)
	}
	return g.shrink(x)
}

// shrink makes the elements small again, by an op that counts as costly.
func (g *generator) shrink(x value) value {
	y := g.WithNumber(graph.OpRem, x, 5)
	g.magnitudes[y] = 4
	return y
}

func selectStep(g *generator, x value) value {
	cond := g.Apply(pick(g, graph.OpLt, graph.OpLe, graph.OpEq, graph.OpNe), x, g.operand(x.DType, x.Shape))
	return g.Apply(graph.OpSelect, cond, g.operand(x.DType, x.Shape), x)
}

func convertStep(g *generator, x value) value {
	to := g.dtype()
	if to.IsFloat() && !x.DType.IsFloat() {
		x = g.shrink(x)
	}
	return g.Convert(x, to)
}

// normalizeStep has the form of a softmax or a norm.
func normalizeStep(g *generator, x value) value {
	kept := g.IntN(x.Rank() + 1)
	total := g.ReduceWith(graph.OpAdd, x, graph.AxisRange(kept, x.Rank()))
	return g.Apply(graph.OpSub, x, g.Broadcast(total, x.Shape, graph.AxisRange(0, kept)))
}

func transposeStep(g *generator, x value) value { return g.Transpose(x, g.Perm(x.Rank())) }

func reshapeStep(g *generator, x value) value {
	s := slices.Clone(x.Shape)
	for range 1 + g.IntN(3) {
		axis, factor := g.IntN(len(s)+1), g.size()
		switch {
		case axis == len(s) || g.oneIn(6):
			s = slices.Insert(s, g.IntN(len(s)+1), dim.Const(1))
		case !factor.Is(0) && !factor.Is(1) && dim.Mod(s[axis], factor).Is(0):
			s = slices.Replace(s, axis, axis+1, dim.Div(s[axis], factor), factor)
		case axis > 0 && g.oneIn(4):
			s[axis-1], s[axis] = s[axis], s[axis-1]
		case axis > 0:
			s = slices.Replace(s, axis-1, axis+1, s[axis-1].Mul(s[axis]))
		}
	}
	return g.Reshape(x, s)
}

func broadcastStep(g *generator, x value) value {
	s := slices.Concat(x.Shape, g.shape(g.IntN(2)))
	for i, size := range s {
		if size.Is(1) && g.oneIn(2) {
			s[i] = g.size()
		}
	}
	order := g.Perm(len(s))
	return g.Broadcast(x, graph.Pick(s, order), graph.Invert(order)[:x.Rank()])
}

// assumeStep takes a view whose sizes can be checked only at run time.
func assumeStep(g *generator, x value, axis int) value {
	with := func(sizes ...dim.Expr) dim.Shape {
		return slices.Replace(slices.Clone(x.Shape), axis, axis+1, sizes...)
	}
	size, n, two := x.Shape[axis], dim.Symbol("n"), dim.Const(2)
	switch size.Name() {
	case "n":
		return g.Reshape(x, with(dim.Symbol("same")))
	case "same":
		return g.Reshape(x, with(n))
	case "unit":
		return g.BroadcastTo(x, with(pick(g, n, dim.Broadcast(n, size))))
	case "even":
		return g.Reshape(x, pick(g, with(two, dim.Div(size, two)), with(dim.Div(size, two), two)))
	}
	return nil
}

// A maker returns an operand of the given type.
type maker func(tensor.DType, dim.Shape) value

func dotStep(g *generator, x value) value { return dotWith(g, x, g.operand) }

func dotWith(g *generator, x value, other maker) value {
	batch := g.IntN(x.Rank()+1) * g.IntN(2)
	contract := min(pick(g, 0, 1, 1, 1, 1, 2, 3), x.Rank()-batch)
	free := g.shape(pick(g, 0, 1, 1, 1, 2))
	if !g.isSmall(slices.Concat(x.Shape[:batch], free, x.Shape[batch:batch+contract])) {
		return nil
	}
	if g.oneIn(3) {
		return g.Dot(other(x.DType, slices.Concat(x.Shape[:batch], free, x.Shape[batch:batch+contract])), x, batch, contract)
	}
	return g.Dot(x, other(x.DType, slices.Concat(x.Shape[:batch], x.Shape[x.Rank()-contract:], free)), batch, contract)
}

func reduceStep(g *generator, x value) value {
	op := pick(g, graph.OpAdd, graph.OpAdd, graph.OpMax, graph.OpMin)
	identity := g.Identity(op, x.DType)
	if op != graph.OpAdd { // not an infinity, which would make later sums depend on their order
		identity = g.Scalar(x.DType, 1)
	}
	return g.Reduce(values{x}, values{identity}, g.someAxes(x.Rank()), graph.CombinerBody(op, x.DType))[0]
}

// pairStep reduces two tensors at once, and offers both results to later steps.
func pairStep(g *generator, x value) value {
	y, body := g.operand(pick(g, tensor.I32, tensor.I64, tensor.U8), x.Shape), graph.NewBuilder()
	var p values
	for _, v := range (values{x, y, x, y}) {
		p = append(p, body.Param(graph.Type{DType: v.DType}))
	}
	both := g.Reduce(values{x, y}, values{g.Scalar(x.DType, 1), g.Scalar(y.DType, 0)}, g.someAxes(x.Rank()),
		body.Finish(body.Apply(graph.OpMax, p[0], p[2]), body.Apply(graph.OpAdd, p[1], p[3])))
	g.made = append(g.made, both[1])
	return both[0]
}

// maskStep moves bools about before it uses them.
func maskStep(g *generator, x value) value {
	mask := g.Apply(graph.OpLt, x, g.operand(x.DType, x.Shape))
	if x.Rank() > 0 {
		mask = pick(g, onAxis(sliceStep), onAxis(concatStep), onAxis(padStep), onAxis(gatherStep), transposeStep)(g, mask)
	}
	if mask == nil || !g.isSmall(mask.Shape) {
		return nil
	}
	return g.Convert(mask, x.DType)
}

func convolveStep(g *generator, x value) value { return convolveWith(g, x, g.operand) }

func convolveWith(g *generator, x value, other maker) value {
	if x.Rank() != 3 && x.Rank() != 4 {
		return nil
	}
	channels, fixed := x.Shape[1].Const()
	if !fixed || channels == 0 || channels > 40 {
		return nil
	}
	groups := pick(g, 1, int(channels))
	filters := dim.Fixed(groups*pick(g, 1, 1, 2, max(16/groups, 1)), int(channels)/groups)
	var windows []nn.Window
	for range x.Rank() - 2 {
		taps := 1 + g.IntN(3)
		windows = append(windows, nn.Window{Taps: dim.Const(taps), Stride: 1 + g.IntN(2), Dilation: 1, Low: taps / 2, High: taps - taps/2})
		filters = append(filters, dim.Const(taps))
	}
	return g.Conv(x, other(x.DType, filters), nil, windows, groups)
}

// scatteredStep gathers with an index for every axis.
func scatteredStep(g *generator, x value) value {
	if x.Rank() == 0 || slices.ContainsFunc(x.Shape, func(size dim.Expr) bool { return !dim.Const(1).AtMost(size) }) {
		return nil
	}
	s, indices := g.shape(g.IntN(3)), values{}
	for _, size := range x.Shape {
		indices = append(indices, g.WithSize(graph.OpRem, g.operand(pick(g, tensor.I32, tensor.I64), s), size))
	}
	return g.Gather(x, indices...)
}

func argMaxStep(g *generator, x value, axis int) value {
	if !dim.Const(1).AtMost(x.Shape[axis]) {
		return nil
	}
	return g.ArgExtreme(pick(g, graph.OpMax, graph.OpMin), x, axis, g.oneIn(2))
}

func atLeastZero(e dim.Expr) dim.Expr { return dim.Max(e, dim.Const(0)) }

func sliceStep(g *generator, x value, axis int) value {
	starts, s, strides := make([]dim.Expr, x.Rank()), slices.Clone(x.Shape), slices.Repeat([]int{1}, x.Rank())
	skip, stride := g.Int64N(2), pick(g, 1, 1, 2, 3)
	s[axis] = dim.CeilDiv(atLeastZero(s[axis].Plus(-skip-g.Int64N(2))), dim.Const(stride))
	starts[axis], strides[axis] = dim.Const(skip), stride
	if g.oneIn(3) {
		starts[axis], strides[axis] = x.Shape[axis].Plus(-1-skip), -stride
	}
	if s[axis].Is(0) && !g.oneIn(8) {
		return nil
	}
	return g.Slice(x, starts, s, strides)
}

func windowStep(g *generator, x value, axis int) value {
	taps, stride, dilation := 1+g.IntN(3), 1+g.IntN(3), 1+g.IntN(2)
	count := dim.CeilDiv(atLeastZero(x.Shape[axis].Plus(int64((1-taps)*dilation))), dim.Const(stride))
	if count.Is(0) && !g.oneIn(8) {
		return nil
	}
	return g.Window(x, axis, count, dim.Const(taps), stride, dilation)
}

func padStep(g *generator, x value, axis int) value {
	low, high := make([]dim.Expr, x.Rank()), make([]dim.Expr, x.Rank())
	for _, a := range append(g.someAxes(x.Rank()), axis) {
		low[a], high[a] = dim.Const(g.IntN(3)), dim.Const(g.IntN(3))
	}
	if g.oneIn(5) {
		low[axis] = g.size()
	}
	return g.Pad(x, g.operand(x.DType, nil), low, high)
}

func concatStep(g *generator, x value, axis int) value {
	parts := values{x}
	for range 1 + g.IntN(2) {
		s := slices.Clone(x.Shape)
		if g.oneIn(2) {
			s[axis] = g.size()
		}
		parts = slices.Insert(parts, g.IntN(len(parts)+1), g.operand(x.DType, s))
	}
	return g.Concat(axis, parts...)
}

func gatherStep(g *generator, x value, axis int) value {
	if !dim.Const(1).AtMost(x.Shape[axis]) { // no index into an empty axis is in range
		high := make([]dim.Expr, x.Rank())
		high[axis] = dim.Const(1)
		x = g.Pad(x, g.Scalar(x.DType, 1), make([]dim.Expr, x.Rank()), high)
	}
	indices := func(s dim.Shape) value {
		return g.WithSize(graph.OpRem, g.operand(pick(g, tensor.I32, tensor.I64, tensor.I64), s), x.Shape[axis])
	}
	if g.oneIn(2) {
		return g.Take(x, indices(g.shape(g.IntN(3))), axis)
	}
	s := slices.Clone(x.Shape)
	s[axis] = g.size()
	return g.TakeAlong(x, indices(s), axis)
}
