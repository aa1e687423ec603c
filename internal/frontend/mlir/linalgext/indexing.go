package linalgext

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// locate returns where in data each element of some slices lies, and, if the op has a mask, whether it counts.
// The slices' first axes are a batch, with a tuple of indices for each item. An index adds to a slice's own along the same axis.
func locate(s *lower.Site, data *graph.Value, slab dim.Shape, ins []*graph.Value) (indices []*graph.Value, mask *graph.Value) {
	axes, tuples := s.Ints("dimension_map"), ins[1]
	batch := len(slab) - (data.Rank() - len(axes))
	if len(axes) == 1 && tuples.Rank() == batch {
		tuples = s.Unsqueeze(tuples, []int{batch})
	}
	if batch < 0 || batch > len(slab) || len(axes) == 0 || len(graph.OtherAxes(len(axes), axes)) > 0 {
		s.Failf("%s cannot take slices %s of %s along axes %v", s.Op.Name, slab, data.Type, axes)
	}
	s.Need(tensor.DType.IsInteger, tuples)
	tuples = s.Shaped(tuples, "the indices", append(slices.Clone(slab[:batch]), dim.Const(len(axes)))...)
	indices = make([]*graph.Value, len(axes))
	for i, axis := range axes {
		indices[axis] = s.BroadcastFrom(s.Take(tuples, s.Integer(tensor.I64, int64(i)), batch), slab, 0)
	}
	for axis := batch; axis < len(slab); axis++ {
		indices = append(indices, s.Iota(graph.Type{DType: tensor.I64, Shape: slab}, axis))
	}
	if len(ins) == 3 {
		mask = s.BroadcastFrom(s.Convert(s.Shaped(ins[2], "the mask", slab[:batch]...), tensor.Bool), slab, 0)
	}
	return indices, mask
}

// gatherWhere reads data where a mask holds, which alone need valid indices.
func gatherWhere(s *lower.Site, mask, data *graph.Value, indices []*graph.Value, otherwise *graph.Value) *graph.Value {
	for i, index := range indices {
		indices[i] = s.Apply(graph.OpSelect, mask, index, s.Like(index, 0))
	}
	return s.Apply(graph.OpSelect, mask, s.Gather(data, indices...), otherwise)
}

// scatterWhere sends the updates where a mask does not hold to a spare row.
func scatterWhere(s *lower.Site, mask, data, updates *graph.Value, indices []*graph.Value, body *graph.Block) *graph.Value {
	if mask == nil || data.Rank() == 0 || mask.Splat() != nil && mask.Splat().Int(0) != 0 {
		return s.Scatter(data, updates, indices, body)
	}
	spare := make([]dim.Expr, len(indices))
	spare[0] = data.Shape[0]
	for i, index := range indices {
		indices[i] = s.Elementwise(graph.OpSelect, mask, s.Convert(index, tensor.I64), s.Size(tensor.I64, spare[i]))
	}
	return s.SliceAxis(s.Scatter(s.ZeroExtend(data, 0, spare[0].Plus(1)), updates, indices, body), 0, dim.Const(0), spare[0])
}

func gather(s *lower.Site) *graph.Value {
	ins, outs := split(s, 2, 3, 1)
	indices, mask := locate(s, ins[0], outs[0].Shape, ins)
	if mask == nil {
		return s.Gather(ins[0], indices...)
	}
	return gatherWhere(s, mask, ins[0], indices, outs[0])
}

func scatter(s *lower.Site) *graph.Value {
	ins, outs := split(s, 2, 3, 1)
	indices, mask := locate(s, outs[0], ins[0].Shape, ins)
	body := s.Body()
	if len(body.Params) != 2 || len(body.Results) != 1 {
		s.Failf("the body of %s must combine two scalars", s.Op.Name)
	}
	if body.Results[0] == body.Params[0] {
		return scatterWhere(s, mask, outs[0], ins[0], indices, nil)
	}
	return scatterWhere(s, mask, outs[0], ins[0], indices, s.Reordered(body, []int{1, 0}))
}

var (
	mapStart = syntax.Format("attrs operands into operands")
	mapEnd   = syntax.Format(": type into type")
)

func mapForm(p *syntax.Parser, op *syntax.Op) {
	mapStart(p, op)
	p.Region(op, nil)
	mapEnd(p, op)
	p.ResultTypes(op)
}

// mapped returns the indices into one tensor that the body gives at each point of another, and the value that follows them.
func mapped(s *lower.Site, from, into *graph.Value) (indices []*graph.Value, last *graph.Value) {
	results := s.Generate(s.Region(0), from.Shape)
	if len(results) != into.Rank()+1 || into.Rank() == 0 {
		s.Failf("the body of %s must give an index for each axis of %s, and one more value", s.Op.Name, into.Type)
	}
	return s.Flatten(results[:into.Rank()])[:into.Rank()], s.Decode(results[into.Rank()])
}

func mapLoad(s *lower.Site) *graph.Value {
	source, output := s.Arg(0), s.Arg(1)
	indices, padding := mapped(s, output, source)
	inside := s.Fill(s.Integer(tensor.Bool, 1), output.Shape)
	for axis, index := range indices {
		within := s.Apply(graph.OpAnd, s.WithSize(graph.OpLt, index, source.Shape[axis]), s.Apply(graph.OpLe, s.Like(index, 0), index))
		inside = s.Apply(graph.OpAnd, inside, within)
	}
	return gatherWhere(s, inside, source, indices, padding)
}

func mapStore(s *lower.Site) *graph.Value {
	indices, mask := mapped(s, s.Arg(0), s.Arg(1))
	s.Need(func(t tensor.DType) bool { return t == tensor.Bool }, mask)
	return scatterWhere(s, mask, s.Arg(1), s.Arg(0), indices, nil)
}
