package lower

import (
	"cmp"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// Region returns the first block of one of the op's regions.
func (s *Site) Region(i int) *syntax.Block {
	if i >= len(s.Op.Regions) || len(s.Op.Regions[i]) == 0 {
		s.Failf("%s needs a body", s.Op.Name)
	}
	if len(s.Op.Regions[i]) > 1 {
		s.Unsupportedf("more than one block")
	}
	return s.Op.Regions[i][0]
}

// Run lowers a block in place, where it sees every value so far. It returns the site
// of the last op, whose Operands are what the block gives.
func (s *Site) Run(block *syntax.Block, args ...Value) (end *Site) {
	defer func() { s.Loc = s.Op.Loc }()
	return s.within().run(block, args)
}

// Body is BodyOf for an op with one region.
func (s *Site) Body() *graph.Block { return s.BodyOf(s.Region(0)) }

// BodyOf lowers a block of scalars to one of its own. A narrow or quantised
// parameter or result is there as its number, and a complex one as its two parts.
func (s *Site) BodyOf(block *syntax.Block) *graph.Block {
	defer func() { s.Loc = s.Op.Loc }()
	inner := s.importer.newSite(s.Op, graph.NewBuilder())
	inner.scope.outer, inner.scope.apart = s.scope, true
	block = unrounded(block)
	params := make([]Value, len(block.Params))
	for i, param := range block.Params {
		params[i] = Assemble(numberType(param.Type), func(t *syntax.Type) *graph.Value { return inner.Param(inner.fixed(t)) })
		if isEncoded(param.Type) {
			params[i] = inner.Encode(inner.tensor(params[i]), param.Type)
		}
	}
	results := inner.run(block, params).Operands
	for i, result := range results {
		if e, ok := result.(Encoded); ok {
			results[i] = inner.Decode(e)
		}
	}
	return inner.Finish(inner.Flatten(results)...)
}

// unrounded lets a body of one op compute on numbers, so that a sum of narrow ones is still a sum, rounded at the end.
func unrounded(block *syntax.Block) *syntax.Block {
	if len(block.Ops) != 2 || !slices.ContainsFunc(block.Params, func(p syntax.Param) bool { return isEncoded(p.Type) }) {
		return block
	}
	op := block.Ops[0]
	if len(op.Operands) != 2 || len(op.ResultTypes) != 1 || !isAssociative[op.Name] {
		return block
	}
	plain := &syntax.Block{Params: slices.Clone(block.Params), Ops: []*syntax.Op{withNumbers(op), withNumbers(block.Ops[1])}}
	for i, param := range plain.Params {
		plain.Params[i].Type = numberType(param.Type)
	}
	return plain
}

var isAssociative = map[string]bool{
	"stablehlo.add": true, "stablehlo.multiply": true, "stablehlo.minimum": true, "stablehlo.maximum": true,
	"stablehlo.and": true, "stablehlo.or": true, "stablehlo.xor": true,
}

// conditionally notes that ops may not run, or run often, until the function that it returns is called.
func (s *Site) conditionally() func() {
	s.importer.conditional++
	return func() { s.importer.conditional-- }
}

// Branch is [graph.Builder.If] for any values. Both ways must give the op's results.
func (s *Site) Branch(cond *graph.Value, then, otherwise func() []Value) []Value {
	declared := func(way func() []Value) func() []Value {
		return func() []Value { return s.Conform("result", way(), s.Op.ResultTypes) }
	}
	return s.ifElse(cond, declared(then), declared(otherwise))
}

func (s *Site) ifElse(cond *graph.Value, then, otherwise func() []Value) []Value {
	var like []Value
	var fault error
	defer s.conditionally()()
	flat := func(way func() []Value) func() []*graph.Value {
		return func() []*graph.Value {
			if err := graph.Catch(func() { like = way() }); err != nil {
				fault = cmp.Or(fault, err)
				panic(err)
			}
			return s.Flatten(like)
		}
	}
	parts := s.If(cond, flat(then), flat(otherwise))
	if _, onSizes := cond.Ints(); fault != nil && !onSizes { // only a test of sizes excuses a branch that cannot be built
		panic(fault)
	}
	return Rebuild(like, parts)
}

// Repeat is [graph.Builder.Loop] for any values, which must keep their structure.
// The body returns whether to go on, or nil for yes, and the values for the next step.
func (s *Site) Repeat(count, cond *graph.Value, carried []Value, body func(i *graph.Value, carried []Value) (*graph.Value, []Value)) []Value {
	defer s.conditionally()()
	last, _ := s.Loop(count, cond, s.Flatten(carried), func(i *graph.Value, parts []*graph.Value) graph.Step {
		goOn, next := body(i, Rebuild(carried, parts))
		step := graph.Step{Continue: goOn, Carried: s.Flatten(next)}
		if len(step.Carried) != len(parts) {
			s.Failf("the body of %s takes %d tensors and hands on %d", s.Op.Name, len(parts), len(step.Carried))
		}
		return step
	})
	return Rebuild(carried, last)
}
