package nn

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Scattering is what [Builder.PutSlices] writes, and how.
type Scattering struct {
	Slicing
	Indices *graph.Value
	Updates []*graph.Value // of one shape
	Body    *graph.Block   // makes the new elements from the old ones and the updates
	Unique  bool           // no two updates meet
}

// PutSlices merges slices into tensors of one shape, in row-major order. It skips the elements that lie outside.
func (b Builder) PutSlices(data []*graph.Value, s Scattering) []*graph.Value {
	full, shape := data[0].Shape, s.Updates[0].Shape
	l := b.locateSlices(data[0], s.Indices, s.Slicing)
	if len(shape) != len(l.listed)+len(l.Within) {
		b.Failf("updates %s do not suit indices %s", shape, s.Indices.Shape)
	}
	for i, axis := range l.listed {
		b.RequireEqual(shape[axis], l.list[i], "updates ", shape, " do not suit indices ", s.Indices.Shape)
	}
	sizes := slices.Repeat(dim.Fixed(1), len(full))
	for i, axis := range l.spread {
		sizes[axis] = shape[l.Within[i]]
		b.Require(full[axis].Sub(sizes[axis]), "updates ", shape, " are larger than data ", full)
	}
	if full.Count().Is(0) || shape.Count().Is(0) {
		return data
	}
	at := b.placeSlices(l, full, sizes, shape)
	if len(full) == 0 {
		at.index = []*graph.Value{b.Fill(b.Integer(tensor.I64, 0), shape)}
		data = each(data, b.Flat)
	}
	var results []*graph.Value
	bodies := b.Separate(s.Body)
	for i, body := range bodies {
		results = append(results, b.scatterInside(data[i], s.Updates[i], at, body))
	}
	if bodies == nil {
		results = b.scatterTogether(data, s, at)
	}
	return each(results, func(v *graph.Value) *graph.Value { return b.AssumeShape(v, full) })
}

// targets are where updates go.
type targets struct {
	index  []*graph.Value // for each axis; those that would be outside are clamped
	inside *graph.Value   // nil if all are
	strays []int          // the axes along which they may not be
}

func (b Builder) placeSlices(l located, data, sizes, shape dim.Shape) (at targets) {
	for axis, size := range data {
		start := l.starts[axis]
		if start != nil {
			l.starts[axis] = b.clampIndex(start, sizes[axis].Times(-1), size, size.Add(sizes[axis]))
		}
		index := b.sliceIndex(l, shape, axis)
		if start != nil && !allWithin(start, size.Sub(sizes[axis])) || start == nil && slices.Contains(l.Collapsed, axis) && !size.Plus(-1).NonNegative() {
			clamped := b.Relu(b.WithSize(graph.OpMin, index, size.Plus(-1)))
			inside := b.Apply(graph.OpAnd, b.Apply(graph.OpEq, index, clamped), b.WithSize(graph.OpLt, index, size))
			if at.inside != nil {
				inside = b.Apply(graph.OpAnd, at.inside, inside)
			}
			index, at.inside, at.strays = clamped, inside, append(at.strays, axis)
		}
		at.index = append(at.index, index)
	}
	return at
}

// allWithin reports whether integers are known to lie from 0 to most.
func allWithin(x *graph.Value, most dim.Expr) bool {
	known, ok := x.Ints()
	return ok && !slices.ContainsFunc(known, func(e dim.Expr) bool { return !e.NonNegative() || !e.AtMost(most) })
}

// spare returns padding that leaves no stray axis empty, with one element more along the axis that it also returns.
func (at targets) spare(data dim.Shape) (high []dim.Expr, axis int) {
	high = make([]dim.Expr, len(data))
	if len(at.strays) > 0 {
		axis = at.strays[0]
	}
	for _, other := range at.strays {
		high[other] = dim.Less(data[other], dim.Const(1))
	}
	high[axis] = dim.Const(1)
	return high, axis
}

// scatterWhere writes only the wanted updates. The others go to a spare element.
func (b Builder) scatterWhere(x, updates, wanted *graph.Value, at targets, body *graph.Block) *graph.Value {
	if wanted == nil {
		return b.Scatter(x, updates, at.index, body)
	}
	origin, index := make([]dim.Expr, x.Rank()), slices.Clone(at.index)
	high, axis := at.spare(x.Shape)
	index[axis] = b.Apply(graph.OpSelect, wanted, index[axis], b.Fill(b.Size(index[axis].DType, x.Shape[axis]), wanted.Shape))
	written := b.Scatter(b.Pad(x, b.Scalar(x.DType, 0), origin, high), updates, index, body)
	return b.Slice(written, origin, x.Shape, slices.Repeat([]int{1}, x.Rank()))
}

func (b Builder) scatterInside(x, updates *graph.Value, at targets, body *graph.Block) *graph.Value {
	op, combines := body.Combiner()
	mayBeEmpty := slices.ContainsFunc(at.strays, func(axis int) bool { return !x.Shape[axis].Plus(-1).NonNegative() })
	if combines && at.inside != nil && !mayBeEmpty { // an update that changes nothing saves two copies
		neutral := b.Identity(op, x.DType)
		if op == graph.OpAdd && x.DType.IsFloat() {
			neutral = b.Scalar(x.DType, math.Copysign(0, -1))
		}
		return b.Scatter(x, b.Apply(graph.OpSelect, at.inside, updates, b.Fill(neutral, updates.Shape)), at.index, body)
	}
	if body.Results[0] == body.Params[1] {
		body = nil
	}
	return b.scatterWhere(x, updates, at.inside, at, body)
}

// scatterTogether serves a body whose results depend on each other. Each round applies the first update that is left for each element.
func (b Builder) scatterTogether(data []*graph.Value, s Scattering, at targets) []*graph.Value {
	shape := s.Updates[0].Shape
	read := func(x *graph.Value) *graph.Value {
		high := make([]dim.Expr, x.Rank())
		for _, axis := range at.strays {
			high[axis] = dim.Less(x.Shape[axis], dim.Const(1))
		}
		return b.Gather(b.Pad(x, b.Scalar(x.DType, 0), make([]dim.Expr, x.Rank()), high), at.index...)
	}
	round := func(data []*graph.Value, wanted *graph.Value) []*graph.Value {
		results := b.ApplyBody(s.Body, append(each(data, read), s.Updates...)...)
		for i, x := range data {
			results[i] = b.scatterWhere(x, results[i], wanted, at, nil)
		}
		return results
	}
	if s.Unique {
		return round(data, at.inside)
	}
	left := at.inside
	if left == nil {
		left = b.Fill(b.Integer(tensor.Bool, 1), shape)
	}
	last, _ := b.Loop(nil, nil, append([]*graph.Value{left}, data...), func(_ *graph.Value, carried []*graph.Value) graph.Step {
		left, order := carried[0], b.flatPositions(shape)
		none := b.Fill(b.Identity(graph.OpMin, tensor.I64), data[0].Shape)
		first := b.scatterWhere(none, order, left, at, graph.CombinerBody(graph.OpMin, tensor.I64))
		now := b.Apply(graph.OpAnd, left, b.Apply(graph.OpEq, read(first), order))
		left = b.Apply(graph.OpXor, left, now)
		more := b.ReduceWith(graph.OpOr, b.Flat(left), []int{0})
		return graph.Step{Continue: more, Carried: append([]*graph.Value{left}, round(carried[1:], now)...)}
	})
	return last[1:]
}
