package affine

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// Dialect holds the ops.
var Dialect = lower.Dialect{Ops: map[string]lower.Rule{
	"affine.apply":             extreme(graph.OpMin), // of its one result
	"affine.min":               extreme(graph.OpMin),
	"affine.max":               extreme(graph.OpMax),
	"affine.linearize_index":   lower.Op(linearizeForm, lower.Variadic, linearize),
	"affine.delinearize_index": {Form: delinearizeForm, Operands: lower.Variadic, Lower: delinearize},
}}

func applyForm(p *syntax.Parser, op *syntax.Op) {
	op.Attrs["map"] = p.BareAttr()
	if p.Indices(op, "(", ")"); p.At("[") {
		p.Indices(op, "[", "]")
	}
	p.Dict(op.Attrs)
	op.ResultTypes = []*syntax.Type{syntax.NamedType("index")}
}

func extreme(op graph.Op) lower.Rule {
	return lower.Op(applyForm, lower.Variadic, func(s *lower.Site) (best *graph.Value) {
		m, operands := Read(s, s.Op.Attrs["map"]), s.Indices(s.Operands)
		if len(operands) != m.Dims+m.Symbols || len(m.Results) == 0 || len(m.Results) > 1 && s.Op.Name == "affine.apply" {
			s.Failf("the map of %s takes %d operands and gives %d results", s.Op.Name, m.Dims+m.Symbols, len(m.Results))
		}
		for _, e := range m.Results {
			v := e.Eval(s, func(i int) *graph.Value { return operands[i] })
			if best != nil {
				v = s.Apply(op, best, v)
			}
			best = v
		}
		return best
	})
}

func basisForm(p *syntax.Parser, op *syntax.Op) {
	op.Attrs["static_basis"] = p.Mixed(op, "(", ")")
	p.Dict(op.Attrs)
	p.Expect(":")
	op.ResultTypes = p.Types()
}

func linearizeForm(p *syntax.Parser, op *syntax.Op) {
	p.Accept("disjoint")
	op.Segment(func() { p.Indices(op, "[", "]") })
	p.Expect("by")
	op.Segment(func() { basisForm(p, op) })
}

func delinearizeForm(p *syntax.Parser, op *syntax.Op) {
	p.OperandOf(op, syntax.NamedType("index"))
	p.Expect("into")
	basisForm(p, op)
}

// innerBasis returns the sizes of all but the first of count axes. That one's size need not be given.
func innerBasis(s *lower.Site, operands []lower.Value, count int) []*graph.Value {
	basis := s.Mixed("static_basis", operands)
	if count == 0 || len(basis) != count && len(basis) != count-1 {
		s.Failf("%s has %d sizes for %d indices", s.Op.Name, len(basis), count)
	}
	return basis[len(basis)-count+1:]
}

func linearize(s *lower.Site) *graph.Value {
	groups := s.Segments(2)
	indices := s.Indices(groups[0])
	basis, position := innerBasis(s, groups[1], len(indices)), indices[0]
	for i, size := range basis {
		position = s.Apply(graph.OpAdd, s.Apply(graph.OpMul, position, size), indices[1+i])
	}
	return position
}

func delinearize(s *lower.Site) []lower.Value {
	position := s.Indices(lower.Values(s.Args()))[0]
	basis, indices := innerBasis(s, s.Operands[1:], len(s.Op.ResultTypes)), make([]lower.Value, len(s.Op.ResultTypes))
	for i, size := range slices.Backward(basis) {
		indices[1+i], position = remainder(s, position, size), s.FloorDiv(position, size)
	}
	indices[0] = position
	return indices
}
