package lower

import (
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// scope is the values that a block has named so far.
type scope struct {
	outer  *scope
	apart  bool // the outer scope has another builder
	values map[string][]Value

	block *syntax.Block
	users map[string][]*syntax.Op // in the block, once they are asked for
}

func (s *Site) define(name string, values []Value) {
	if s.scope.values[name] != nil {
		s.Failf("the value %.60q is defined twice", "%"+name)
	}
	s.scope.values[name] = values
}

func (s *Site) lookUp(use syntax.Use) Value {
	for in, apart := s.scope, false; in != nil; in, apart = in.outer, apart || in.apart {
		switch group := in.values[use.Name]; {
		case group == nil:
		case use.Index >= len(group):
			s.Failf("%.60q has no result %d", "%"+use.Name, use.Index)
		case apart:
			return EachPart(group[use.Index], s.capture)
		default:
			return group[use.Index]
		}
	}
	s.Failf("the value %.60q is not defined", "%"+use.Name)
	return nil
}

// capture brings a value into a body, which in graph IR sees nothing outside itself.
func (s *Site) capture(v *graph.Value) *graph.Value {
	if v.From(graph.OpConstant) != nil {
		return s.Constant(v.Node.Tensor)
	}
	splat := v.Splat()
	if splat == nil {
		s.Unsupportedf("a body uses a value from outside that is not a constant")
	}
	return s.Fill(s.AssumeShape(s.Constant(splat), nil), v.Shape)
}

// run lowers a block in the site's scope, and returns the site of its last op.
func (s *Site) run(block *syntax.Block, params []Value) *Site { return s.runTo(Return, block, params) }

func (s *Site) runTo(end Role, block *syntax.Block, params []Value) *Site {
	if len(params) != len(block.Params) {
		s.Failf("the body of %s takes %d values, not %d", s.Op.Name, len(block.Params), len(params))
	}
	for i, param := range block.Params {
		s.define(param.Name, params[i:i+1])
	}
	s.scope.block, s.scope.users = block, nil
	last := len(block.Ops) - 1
	for i, op := range block.Ops {
		at := &Site{Builder: s.Builder, Op: op, importer: s.importer, scope: s.scope}
		at.Loc = op.Loc
		if i == last && s.importer.Ops[op.Name].Role == end {
			at.resolve()
			return at
		}
		at.step()
	}
	failf(s.Op, "the body of %s does not end with a return", s.Op.Name)
	return nil
}

func (s *Site) resolve() {
	for _, use := range s.Op.Operands {
		s.Operands = append(s.Operands, s.lookUp(use))
	}
	s.Operands = s.Conform("operand", s.Operands, s.Op.OperandTypes)
}

// step lowers the op and names its results.
func (s *Site) step() {
	var results []Value
	if s.importer.reported[s.Op] || !s.importer.attempt(s.Op, func() { results = s.lower() }) {
		results = s.standIns()
	}
	for _, group := range s.Op.Results {
		if group.Count <= len(results) {
			s.define(group.Name, results[:group.Count])
			results = results[group.Count:]
		}
	}
}

func (s *Site) lower() []Value {
	rule := s.importer.Ops[s.Op.Name]
	if rule.Role != Compute {
		s.Failf("%s cannot stand here", s.Op.Name)
	}
	if target, _ := s.Op.Attrs["call_target_name"].(string); s.importer.Targets[target].Lower != nil {
		rule = s.importer.Targets[target]
	}
	if rule.Operands != Variadic && len(s.Op.Operands) != rule.Operands {
		s.Failf("%s takes %d operands, not %d", s.Op.Name, rule.Operands, len(s.Op.Operands))
	}
	if s.importer.budget -= weight(s.Op); s.importer.budget < 0 {
		s.Failf("nested loops would add more than the limit of %d ops and values", maxGrowth)
	}
	s.resolve()
	results := s.apply(rule)
	if len(s.Op.Results) == 0 {
		return nil
	}
	return s.Conform("result", results, s.Op.ResultTypes)
}

// standIns returns values for the results of an op that cannot be lowered, so that later ops can be looked at.
func (s *Site) standIns() (values []Value) {
	for _, t := range s.Op.ResultTypes {
		var v Value
		part := func(t *syntax.Type) *graph.Value { return s.Param(port("unknown", t).Type) }
		if graph.Catch(func() { v = Assemble(t, part) }) != nil {
			break
		}
		values = append(values, v)
	}
	return values
}
