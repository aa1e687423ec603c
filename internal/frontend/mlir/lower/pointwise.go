package lower

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

// pointKey names the indices of the point at which a body is applied.
const pointKey = "point"

// Providing returns the site with a value that the ops in its regions can ask for.
func (s *Site) Providing(key string, value Value) *Site {
	site := *s
	site.scope = &scope{outer: s.scope, values: map[string][]Value{" " + key: {value}}} // No value's name holds a space.
	return &site
}

// Provided returns what the nearest op around this one provides under a key, or nil.
func (s *Site) Provided(key string) Value {
	for in := s.scope; in != nil && !in.apart; in = in.outer {
		if group := in.values[" "+key]; group != nil {
			return group[0]
		}
	}
	return nil
}

// Point returns, within a body that [Site.Traced] lowers, the index along an axis.
func (s *Site) Point(axis int) *graph.Value {
	point, _ := s.Provided(pointKey).([]*graph.Value)
	if axis < 0 || axis >= len(point) {
		s.Failf("%s is not within a loop number %d", s.Op.Name, axis)
	}
	return point[axis]
}

// Traced lowers a block of scalars for [nn.Domain.Bind]. It may use any value so far. Its parameters are
// an index for each of rank axes and then the parts of an element of each of like, whose kinds are checked.
// It also returns what the block gives, whose parts are its results.
func (s *Site) Traced(block *syntax.Block, rank int, like []Value) (traced *graph.Block, results []Value) {
	types := slices.Repeat([]graph.Type{{DType: tensor.I64}}, rank)
	for _, part := range s.Flatten(like) {
		types = append(types, graph.Type{DType: part.DType})
	}
	declared := make([]*syntax.Type, len(block.Params))
	for i, param := range block.Params {
		declared[i] = param.Type
	}
	traced = s.Trace(types, func(params []*graph.Value) []*graph.Value {
		results = s.Providing(pointKey, params[:rank]).Run(block, s.Conform("parameter", Rebuild(like, params[rank:]), declared)...).Operands
		return s.Flatten(results)
	})
	return traced, results
}

// Pointwise applies a block of scalars at every point of a shape, which the arguments have.
func (s *Site) Pointwise(block *syntax.Block, shape dim.Shape, args ...Value) []Value {
	d := nn.Domain{Builder: s.Builder, Shape: shape}
	var params []nn.Field
	for _, part := range s.Flatten(args) {
		params = append(params, d.Whole(s.Shaped(part, "an operand", shape...)))
	}
	traced, results := s.Traced(block, 0, args)
	var parts []*graph.Value
	for _, f := range d.Bind(traced, params).Run() {
		parts = append(parts, d.Everywhere(f))
	}
	return Rebuild(results, parts)
}

// Generate is Pointwise for a block that takes the indices of the point.
func (s *Site) Generate(block *syntax.Block, shape dim.Shape) []Value {
	indices := make([]Value, len(shape))
	for axis := range shape {
		indices[axis] = s.Broadcast(s.Count(tensor.I64, shape[axis]), shape, []int{axis})
	}
	return s.Pointwise(block, shape, indices...)
}
