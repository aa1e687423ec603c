package fuse

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// Given returns a copy of the stage for calls in which a named size is n.
func (s *Stage) Given(size dim.Expr, n int) *Stage {
	old := s.Axes
	if s.Root != nil {
		old = slices.Concat(old, s.Root.Sum)
	}
	if s.Is(graph.OpPack) {
		old = append(old, s.Root.Column)
	}
	resized := make([]dim.Expr, len(old))
	for i, v := range old {
		resized[i] = dim.Var(v.Name(), v.Extent().Substitute(size, dim.Const(n)))
	}
	given := s.mapIndices(func(e dim.Expr) dim.Expr {
		for i, v := range dim.Index(resized) {
			e = e.Substitute(old[i], v)
		}
		return e.Substitute(size, dim.Const(n))
	})
	if given.Axes = resized[:len(s.Axes):len(s.Axes)]; s.Root != nil {
		given.Root.Sum = resized[len(s.Axes):][:len(s.Root.Sum)]
	}
	if s.Is(graph.OpPack) {
		given.Root.Column = resized[len(resized)-1]
	}
	return given
}
