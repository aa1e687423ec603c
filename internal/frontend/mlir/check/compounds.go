package check

import (
	"math"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// A view returns the tensors by which a value is compared.
type view func(s *lower.Site, value lower.Value) []*graph.Value

// expect calls an import for each pair of tensors.
func (see view) expect(s *lower.Site, name string, got, want lower.Value, bounds ...*graph.Value) {
	gotParts, wantParts := see(s, got), see(s, want)
	if len(gotParts) != len(wantParts) {
		s.Failf("%s compares values of different types", s.Op.Name)
	}
	for i := range gotParts {
		s.Call(name, nil, append([]*graph.Value{gotParts[i], wantParts[i]}, bounds...)...)
	}
}

func asStored(s *lower.Site, value lower.Value) []*graph.Value {
	return s.Flatten([]lower.Value{value})
}

func asNumbers(s *lower.Site, value lower.Value) []*graph.Value {
	if e, ok := value.(lower.Encoded); ok {
		return []*graph.Value{s.Decode(e)}
	}
	return asStored(s, value)
}

// asSteps turns a narrow float into an f32 whose neighbours stand for its own.
func asSteps(s *lower.Site, value lower.Value) []*graph.Value {
	e, ok := value.(lower.Encoded)
	if !ok || e.Element.NarrowFloat() == "" {
		return asNumbers(s, value)
	}
	x, steps := s.Decode(e), s.Convert(e.Codes, tensor.U32)
	if e.Element.NarrowFloat() != "f8e8m0" { // which has no sign
		steps = s.Wrap(steps, e.Element.Bits()-1)
	}
	sign := s.WithNumber(graph.OpAnd, s.Bitcast(x, tensor.U32), -math.MinInt32)
	near := s.Bitcast(s.Apply(graph.OpOr, steps, sign), tensor.F32)
	return []*graph.Value{s.Apply(graph.OpSelect, lower.IsFinite(s, x), near, x)}
}
