package lower

import (
	"errors"
	"fmt"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Site is an op that is being lowered. Like the builder's, its methods unwind
// on an error. The operands are known to have their declared types.
type Site struct {
	nn.Builder
	Op       *syntax.Op
	Operands []Value

	importer *importer
	scope    *scope
	widths   map[*graph.Value]int // of the operands that were narrow
}

// newSite starts a scope for an op's region.
func (m *importer) newSite(op *syntax.Op, b *graph.Builder) *Site {
	b.Loc = op.Loc
	return &Site{Builder: nn.Builder{Builder: b}, Op: op, importer: m, scope: &scope{values: map[string][]Value{}}}
}

// Unsupportedf gives up on something valid that we lack.
func (s *Site) Unsupportedf(format string, args ...any) {
	s.Failf("%s: %w", fmt.Sprintf(format, args...), errors.ErrUnsupported)
}

func (s *Site) tensor(value Value) *graph.Value {
	v, ok := value.(*graph.Value)
	if _, isCompound := value.(Compound); isCompound {
		s.Unsupportedf("a value that is %s", describe(value))
	}
	if !ok {
		s.Failf("%s needs a tensor", s.Op.Name)
	}
	return v
}

func (s *Site) tensors(values []Value) []*graph.Value {
	tensors := make([]*graph.Value, len(values))
	for i, value := range values {
		tensors[i] = s.tensor(value)
	}
	return tensors
}

// Arg returns an operand that must be a tensor.
func (s *Site) Arg(i int) *graph.Value { return s.tensor(s.Operands[i]) }

// Args returns the operands, which must be tensors, and at least one.
func (s *Site) Args() []*graph.Value {
	if len(s.Operands) == 0 {
		s.Failf("%s needs an operand", s.Op.Name)
	}
	return s.tensors(s.Operands)
}

// SameShape requires values to have one shape, and returns them with it.
func (s *Site) SameShape(values ...*graph.Value) []*graph.Value {
	shape := slices.Clone(values[0].Shape)
	for _, v := range values[1:] {
		if v.Rank() != len(shape) {
			s.Failf("the operands of %s differ in rank: %s and %s", s.Op.Name, values[0].Type, v.Type)
		}
		for axis, size := range v.Shape {
			s.RequireEqual(shape[axis], size, "the operands of ", s.Op.Name, " differ in shape: ", shape, " and ", v.Shape)
			if size.IsConst() {
				shape[axis] = size
			}
		}
	}
	same := make([]*graph.Value, len(values))
	for i, v := range values {
		same[i] = s.AssumeShape(v, shape)
	}
	return same
}

// Result returns the declared type of the op's only result.
func (s *Site) Result() *syntax.Type {
	if len(s.Op.ResultTypes) != 1 {
		s.Failf("%s has 1 result, not %d", s.Op.Name, len(s.Op.ResultTypes))
	}
	return s.Op.ResultTypes[0]
}

// FixedResult is Result for an op that takes its shape from there.
func (s *Site) FixedResult() graph.Type { return s.fixed(s.Result()) }

func (s *Site) fixed(t *syntax.Type) graph.Type {
	if t.DType() == tensor.Invalid {
		s.Unsupportedf("type %s", t)
	}
	if t.Unranked || slices.Contains(t.Shape, syntax.Dynamic) {
		s.Failf("%s needs a fixed shape, not %s", s.Op.Name, t)
	}
	fixed := graph.Type{DType: t.DType(), Shape: dim.Fixed(t.Shape...)}
	s.CheckType(fixed)
	return fixed
}
