package lower

import (
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
)

// Limits on inlining.
const (
	maxCallDepth = 200
	maxGrowth    = 1 << 21 // ops, operands and results, beyond those in the file
	maxRebuilds  = 2       // of all that, since a loop's condition and body may be lowered more than once
)

// Call inlines the function that the op's callee names, and returns its results.
func Call(s *Site) []Value { return s.CallFunction(s.Symbol("callee", Function)) }

// CallFunction applies a function to the op's operands. One without a body is an import.
func (s *Site) CallFunction(fn *syntax.Op) []Value {
	if body(fn) == nil {
		signature := attr[*syntax.Type](fn, "function_type")
		return s.CallImport(attr[string](fn, "sym_name"), signature.Results, s.Conform("argument", s.Operands, signature.Inputs)...)
	}
	if s.importer.depth++; s.importer.depth > maxCallDepth {
		s.Failf("calls are nested deeper than the limit of %d", maxCallDepth)
	}
	defer func() { s.importer.depth-- }()
	return s.inline(fn)
}

// inline applies a function to the site's operands.
func (s *Site) inline(fn *syntax.Op) []Value {
	signature := attr[*syntax.Type](fn, "function_type")
	defer func() { s.Loc = s.Op.Loc }()
	args := s.Conform("argument", s.Operands, signature.Inputs)
	end := s.importer.newSite(fn, s.Builder.Builder).runRegion(fn.Regions[0], args)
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
	m.budget = maxRebuilds * in.limit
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
		if !isCall {
			name, isCall = op.Attrs["decomposition"].(syntax.Symbol)
		}
		if called, _ := op.Attrs["called_computations"].(syntax.List); len(called) > 0 && !isCall {
			name, isCall = called[0].(syntax.Symbol)
		}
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
