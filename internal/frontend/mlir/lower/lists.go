package lower

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Segments returns the op's operands in the given number of groups; see [syntax.Segments].
func (s *Site) Segments(count int) (groups [][]Value) {
	rest := s.Operands
	for _, a := range attr[syntax.List](s.Op, syntax.Segments) {
		size := s.integer(syntax.Segments, a)
		if size < 0 || size > len(rest) {
			badAttr(s.Op, syntax.Segments)
		}
		groups, rest = append(groups, rest[:size:size]), rest[size:]
	}
	if len(groups) != count || len(rest) > 0 {
		badAttr(s.Op, syntax.Segments)
	}
	return groups
}

// Indices returns values that must be of type index.
func (s *Site) Indices(values []Value) []*graph.Value {
	indices := s.tensors(values)
	for _, v := range indices {
		if !v.Equal(graph.Type{DType: tensor.I64}) {
			s.Failf("%s needs an index, not %s", s.Op.Name, v.Type)
		}
	}
	return indices
}

// Mixed returns as indices a list of numbers, some of which operands give; see [syntax.Parser.Mixed].
func (s *Site) Mixed(name string, operands []Value) (indices []*graph.Value) {
	rest := s.Indices(operands)
	for _, a := range attr[syntax.List](s.Op, name) {
		switch {
		case !syntax.IsFromOperand(a):
			indices = append(indices, s.Integer(tensor.I64, int64(s.integer(name, a))))
		case len(rest) == 0:
			badAttr(s.Op, name)
		default:
			indices, rest = append(indices, rest[0]), rest[1:]
		}
	}
	if len(rest) > 0 || len(indices) > graph.MaxRank {
		badAttr(s.Op, name)
	}
	return indices
}

// Extents returns indices as sizes. One that depends on data is read back.
func (s *Site) Extents(indices []*graph.Value) dim.Shape {
	shape := make(dim.Shape, len(indices))
	for i, v := range indices {
		shape[i] = s.Measure(v)[0]
	}
	return shape
}

// ShapeOf returns the shape of a type whose dynamic sizes are given as indices.
func (s *Site) ShapeOf(t *syntax.Type, dynamic []Value) dim.Shape {
	shape, sizes := dim.Fixed(t.Shape...), s.Extents(s.Indices(dynamic))
	axes := slices.DeleteFunc(graph.AxisRange(0, len(shape)), func(axis int) bool { return t.Shape[axis] != syntax.Dynamic })
	if t.Unranked || len(axes) != len(sizes) {
		s.Failf("%s has %d sizes for %s", s.Op.Name, len(sizes), t)
	}
	for i, axis := range axes {
		shape[axis] = sizes[i]
	}
	return shape
}

// Shape returns the shape of a tensor, whatever its elements.
func (s *Site) Shape(value Value) dim.Shape {
	if _, isTuple := value.(Tuple); isTuple || isForeign(value) {
		s.Failf("%s needs a tensor", s.Op.Name)
	}
	return Parts(value)[0].Shape
}

// Blank returns a value of a type that stands in where none has been computed: zeros, and empty along dynamic axes.
func (s *Site) Blank(t *syntax.Type) Value {
	if t.Unranked || t.Held() == tensor.Invalid && !isTuple(t) {
		s.Unsupportedf("%s with a value of type %s", s.Op.Name, t)
	}
	return Assemble(t, func(t *syntax.Type) *graph.Value {
		shape := make(dim.Shape, len(t.Shape))
		for axis, size := range t.Shape {
			shape[axis] = dim.Const(max(size, 0))
		}
		return s.Fill(s.Scalar(t.DType(), 0), shape)
	})
}

// Assert fails the call with a message unless a bool scalar holds.
func (s *Site) Assert(cond *graph.Value, message string) {
	if !cond.Equal(graph.Type{DType: tensor.Bool}) {
		s.Failf("the condition is %s, not a bool scalar", cond.Type)
	}
	// Emitted as it is, since one that never holds may lie on a way that is never taken.
	if holds := s.Measure(cond)[0].Plus(-1); !holds.NonNegative() {
		s.Emit(graph.OpRequire, graph.Attrs{Offsets: []dim.Expr{holds}, Text: []string{"an assertion failed: " + message}})
	}
}
