package nn

import (
	"errors"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// ApplyBody computes a body of scalars at each position of tensors of one shape.
func (b Builder) ApplyBody(body *graph.Block, args ...*graph.Value) []*graph.Value {
	if len(args) == 0 || len(args) != len(body.Params) {
		b.Failf("the body takes %d values, not %d", len(body.Params), len(args))
	}
	values, shape := map[*graph.Value]*graph.Value{}, args[0].Shape
	for i, param := range body.Params {
		if !param.Equal(graph.Type{DType: args[i].DType}) {
			b.Failf("parameter %d of the body is %s, not a scalar of %s", i, param.Type, args[i].DType)
		}
		values[param] = args[i]
	}
	lookUp := func(list []*graph.Value) (found []*graph.Value) {
		for _, v := range list {
			found = append(found, values[v])
		}
		return found
	}
	for _, n := range body.Nodes {
		switch single := len(n.Results) == 1 && n.Results[0].Shape.Count().Is(1); {
		case single && n.Op.IsElementwise():
			values[n.Results[0]] = b.Emit(n.Op, n.Attrs, lookUp(n.Args)...)[0]
		case single && n.Op.IsView():
			values[n.Results[0]] = values[n.Args[0]]
		case single && n.Op == graph.OpConstant:
			values[n.Results[0]] = b.Fill(b.AssumeShape(b.Constant(n.Tensor), nil), shape)
		default:
			b.Failf("a body that is not elementwise%.0w", errors.ErrUnsupported)
		}
	}
	return lookUp(body.Results)
}

// Reordered returns a body whose parameter i is the given one's parameter order[i].
func (b Builder) Reordered(body *graph.Block, order []int) *graph.Block {
	inner, params := b.scalarBody(graph.Pick(body.Params, order)...)
	return inner.Finish(inner.ApplyBody(body, graph.Pick(params, graph.Invert(order))...)...)
}

// Separate splits a body that combines two tuples into one for each element. It returns nil if they depend on each other.
func (b Builder) Separate(body *graph.Block) []*graph.Block {
	count := len(body.Results)
	owner := map[*graph.Value]int{} // from 1; a constant has none
	for i, param := range body.Params {
		owner[param] = 1 + i%count
	}
	for _, n := range body.Nodes {
		for _, arg := range n.Args {
			for _, v := range n.Results {
				if owner[v] != 0 && owner[arg] != 0 && owner[v] != owner[arg] {
					return nil
				}
				owner[v] = max(owner[v], owner[arg])
			}
		}
	}
	bodies := make([]*graph.Block, count)
	for i, result := range body.Results {
		if owner[result] != 0 && owner[result] != 1+i {
			return nil
		}
		inner, params := b.scalarBody(body.Params[i], body.Params[count+i])
		args := make([]*graph.Value, len(body.Params))
		for j, param := range body.Params {
			args[j] = inner.Scalar(param.DType, 0)
		}
		args[i], args[count+i] = params[0], params[1]
		bodies[i] = inner.Finish(inner.ApplyBody(body, args...)[i])
	}
	return bodies
}

// MostUnrolled is how many terms [Builder.FoldInOrder] takes without storing its running totals.
const MostUnrolled = 16

// FoldInOrder is a reduction that keeps the row-major order of the elements, so its body need not be commutative.
// The initial scalars come first, and should be the body's identity.
func (b Builder) FoldInOrder(inputs, initial []*graph.Value, axes []int, body *graph.Block) []*graph.Value {
	shape, axes := inputs[0].Shape, slices.Sorted(slices.Values(axes))
	others, folded := graph.OtherAxes(len(shape), axes), graph.Pick(shape, axes)
	kept, length := graph.Pick(shape, others), folded.Count()
	if count, fixed := length.Const(); fixed && count <= MostUnrolled {
		totals := each(initial, func(v *graph.Value) *graph.Value { return b.Fill(v, kept) })
		for i := range count {
			index := folded.Unflatten(dim.Const(i))
			totals = b.ApplyBody(body, append(totals, each(inputs, func(x *graph.Value) *graph.Value {
				for j, axis := range axes {
					x = b.SliceAxis(x, axis, index[j], dim.Const(1))
				}
				return b.AssumeShape(x, kept)
			})...)...)
		}
		return totals
	}
	lines, low := make([]*graph.Value, len(inputs)), make([]dim.Expr, 1+len(kept))
	low[0] = dim.Less(length, dim.Const(1)) // an empty line still has a last total
	for i, x := range inputs {
		x = b.AssumeShape(b.Transpose(x, slices.Concat(axes, others)), slices.Concat(dim.Shape{length}, kept))
		lines[i] = b.Pad(x, initial[i], low, make([]dim.Expr, len(low)))
	}
	return each(b.Scan(lines, initial, 0, body), func(totals *graph.Value) *graph.Value {
		return b.AssumeShape(b.SliceAxis(totals, 0, totals.Shape[0].Plus(-1), dim.Const(1)), kept)
	})
}

func each(values []*graph.Value, f func(*graph.Value) *graph.Value) []*graph.Value {
	results := make([]*graph.Value, len(values))
	for i, v := range values {
		results[i] = f(v)
	}
	return results
}
