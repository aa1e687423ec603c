package lower

import (
	"fmt"
	"strings"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// Limits on inlining.
const (
	maxCallDepth = 200
	maxGrowth    = 1 << 21 // ops, operands and results, beyond those in the file
)

// Call inlines the function that the op's callee names, and returns its results.
// A function without a body is an import.
func Call(s *Site) []Value {
	fn := s.Symbol("callee", Function)
	if body(fn) == nil {
		signature := attr[*syntax.Type](fn, "function_type")
		args := s.tensors(s.Conform("argument", s.Operands, signature.Inputs))
		return Values(s.CallImport(strings.Clone(attr[string](fn, "sym_name")), signature.Results, args...))
	}
	return s.inline(fn)
}

// CallImport calls a function from outside the module. Each dynamic size of its results is a new one.
func (s *Site) CallImport(name string, results []*syntax.Type, args ...*graph.Value) []*graph.Value {
	types := make([]graph.Type, len(results))
	for i, t := range results {
		if t.Unranked {
			s.Unsupportedf("result %d of the import %.60q has no rank", i, name)
		}
		types[i] = graph.Type{DType: t.DType(), Shape: dim.Fixed(t.Shape...)}
		for axis, size := range t.Shape {
			if size == syntax.Dynamic { // No input's name holds a #.
				types[i].Shape[axis] = dim.Symbol(fmt.Sprintf("result#%d", s.importer.resultSizes))
				s.importer.resultSizes++
			}
		}
	}
	return s.Call(name, types, args...)
}

// inline applies a function to the site's operands.
func (s *Site) inline(fn *syntax.Op) []Value {
	signature := attr[*syntax.Type](fn, "function_type")
	defer func() { s.Loc = s.Op.Loc }()
	args := s.Conform("argument", s.Operands, signature.Inputs)
	end := s.importer.newSite(fn, s.Builder.Builder).run(body(fn), args)
	return end.Conform("returned value", end.Operands, signature.Results)
}

// extent measures a function with its calls inlined.
type extent struct{ size, depth int }

// inlining measures functions before any is built, so that a refusal is quick.
type inlining struct {
	*importer
	limit    int
	measured map[*syntax.Op]extent // zero while a function is being measured
}

func weight(op *syntax.Op) int { return 1 + len(op.Operands) + len(op.ResultTypes) }

func (m *importer) checkInlining(top *syntax.Op) {
	in, total := &inlining{m, maxGrowth, map[*syntax.Op]extent{}}, 0
	for op := range top.Walk() {
		in.limit += weight(op)
	}
	for _, fn := range m.entries {
		total = in.add(fn, total, in.measure(fn, 0).size)
	}
}

func (in *inlining) add(op *syntax.Op, total, size int) int {
	if size > in.limit-total {
		failf(op, "inlining calls would add more than the limit of %d ops and values", maxGrowth)
	}
	return total + size
}

func (in *inlining) measure(fn *syntax.Op, callers int) (e extent) {
	in.measured[fn] = extent{}
	for op := range fn.Walk() {
		e.size = in.add(op, e.size, weight(op))
		name, isCall := op.Attrs["callee"].(syntax.Symbol)
		callee := in.symbols[name]
		if !isCall || callee == nil {
			continue
		}
		inner, seen := in.measured[callee]
		switch {
		case seen && inner.size == 0:
			failf(op, "the function %.60q calls itself, and recursion cannot be inlined", name)
		case callers+inner.depth >= maxCallDepth:
			failf(op, "calls are nested deeper than the limit of %d", maxCallDepth)
		case !seen:
			inner = in.measure(callee, callers+1)
		}
		e = extent{in.add(op, e.size, inner.size), max(e.depth, inner.depth+1)}
	}
	in.measured[fn] = e
	return e
}
