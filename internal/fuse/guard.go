package fuse

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// Guard finds a product that is wanted only in some rows, as the plain form of a fast
// algorithm is. It returns the condition for a row, and the stage where that is false.
func (s *Stage) Guard() (condition *Expr, otherwise *Stage) {
	if !s.Is(graph.OpPackedDot) {
		return nil, nil
	}
	var readers []*Expr
	isResult := func(e *Expr) bool { return e.Kind == Result }
	Walk(s.Values(), func(e *Expr) {
		if slices.ContainsFunc(e.Args, isResult) {
			readers = append(readers, e)
		}
	})
	if len(readers) != 1 || slices.ContainsFunc(s.Values(), isResult) {
		return nil, nil
	}
	choice := readers[0]
	if choice.Kind != Apply || choice.Op != graph.OpSelect {
		return nil, nil
	}
	column, byRow := s.Axes[len(s.Axes)-1], true
	Walk(choice.Args[:1], func(e *Expr) {
		byRow = byRow && !isResult(e) && e.Kind != Lookup && !e.Index.Uses(column) && !e.From.Offset.Uses(column)
	})
	if !byRow || isResult(choice.Args[2]) {
		return nil, nil
	}
	otherwise = s.mapIndices(func(e dim.Expr) dim.Expr { return e })
	otherwise.Root = nil
	Walk(otherwise.Values(), func(e *Expr) {
		if e.Kind == Apply && e.Op == graph.OpSelect && isResult(e.Args[1]) {
			*e = *e.Args[2]
		}
	})
	return choice.Args[0], otherwise
}
