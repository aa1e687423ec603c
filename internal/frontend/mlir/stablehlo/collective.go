package stablehlo

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// processes counts those that an attribute lists, and gives up if it names any but the first.
func processes(s *lower.Site, name string) int {
	list, ok := s.Op.Attrs[name].(*syntax.Dense)
	if !ok {
		s.Unsupportedf("%s that are not a literal", name)
	}
	ids, known := s.Literal(list, list.Type).Ints()
	if slices.Contains(list.Type.Shape, 0) {
		return 0
	}
	if !known || slices.ContainsFunc(ids, func(id dim.Expr) bool { return !id.Is(0) }) {
		s.Unsupportedf("more than one device")
	}
	return len(ids)
}

// alone is a collective whose one member keeps its operands, perhaps in the wider type of a reduction's body.
func alone(s *lower.Site) []lower.Value {
	processes(s, "replica_groups")
	if s.Has("split_count") && s.Int("split_count") != 1 {
		s.Unsupportedf("more than one device")
	}
	results := slices.Clone(s.Operands)
	for i, t := range s.Op.ResultTypes[:min(len(results), len(s.Op.ResultTypes))] {
		if x, ok := results[i].(*graph.Value); ok && len(s.Op.Regions) > 0 {
			results[i] = s.Convert(x, t.DType())
		}
	}
	return results
}

// permute gives zeros unless the one process sends to itself.
func permute(s *lower.Site) *graph.Value {
	if processes(s, "source_target_pairs") == 0 {
		return s.Like(s.Arg(0), 0)
	}
	return s.Arg(0)
}

func firstProcess(s *lower.Site) *graph.Value { return s.Integer(tensor.U32, 0) }
