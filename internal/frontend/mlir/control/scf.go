package control

import (
	"slices"
	"strconv"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/builtin"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/tensorops"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Dialect holds the ops.
var Dialect = lower.Dialect{Ops: map[string]lower.Rule{
	"cf.br":      jump(branchForm, branch),
	"cf.cond_br": jump(conditionalForm, conditional),
	"cf.switch":  jump(switchForm, switching),
	"cf.assert":  {Form: assertForm, Operands: 1, Lower: assert},

	"scf.if":             whole(ifForm, either),
	"scf.index_switch":   whole(indexSwitchForm, indexSwitch),
	"scf.execute_region": whole(executeForm, func(s *lower.Site) []lower.Value { return s.RunRegion(0).Operands }),
	"scf.for":            whole(forForm, counted),
	"scf.while":          whole(whileForm, while),
	"scf.forall":         whole(forallForm, forall),

	yield:           builtin.Return,
	"scf.condition": {Form: conditionForm, Role: lower.Return},
	inParallel:      {Form: inParallelForm, Role: lower.Return},
	parallelInsert: whole(parallelInsertForm, func(s *lower.Site) []lower.Value {
		s.Failf("%s must write a shared output of scf.forall", s.Op.Name)
		return nil
	}),
}}

const (
	yield          = "scf.yield"
	inParallel     = "scf.forall.in_parallel"
	parallelInsert = "tensor.parallel_insert_slice"
)

func whole(form syntax.Form, meaning func(*lower.Site) []lower.Value) lower.Rule {
	return lower.Rule{Form: form, Operands: lower.Variadic, Lower: meaning}.Whole()
}

func way(s *lower.Site, region int) func() []lower.Value {
	return func() []lower.Value {
		if region < len(s.Op.Regions) && len(s.Op.Regions[region]) == 0 {
			return nil
		}
		return s.Run(s.Region(region)).Operands
	}
}

func either(s *lower.Site) []lower.Value { return s.Branch(first(s), way(s, 0), way(s, 1)) }

// indexSwitch has its default as the first region.
func indexSwitch(s *lower.Site) []lower.Value {
	rest := way(s, 0)
	for i, cond := range slices.Backward(matches(s, "cases")) {
		otherwise := rest
		rest = func() []lower.Value { return s.Branch(cond, way(s, 1+i), otherwise) }
	}
	return rest()
}

// A span is the values of a loop's counter.
type span struct{ low, high, step *graph.Value }

func (r span) count(s *lower.Site) *graph.Value {
	return s.WithNumber(graph.OpMax, s.CeilDiv(s.Apply(graph.OpSub, r.high, r.low), r.step), 0)
}

func (r span) at(s *lower.Site, i *graph.Value) *graph.Value {
	return s.Apply(graph.OpAdd, r.low, s.Apply(graph.OpMul, i, r.step))
}

func pass(s *lower.Site, body *syntax.Block, args []lower.Value) []lower.Value {
	return s.Conform("result", s.Run(body, args...).Operands, s.Op.ResultTypes)
}

func counted(s *lower.Site) []lower.Value {
	if len(s.Operands) < 3 {
		s.Failf("%s needs two bounds and a step", s.Op.Name)
	}
	bound := func(i int) *graph.Value {
		s.Need(tensor.DType.IsInteger, s.Arg(i))
		return s.Convert(s.WithSign(s.Arg(i), !s.Has("unsignedCmp")), tensor.I64)
	}
	r := span{bound(0), bound(1), bound(2)}
	return s.Repeat(r.count(s), nil, s.Operands[3:], func(i *graph.Value, carried []lower.Value) (*graph.Value, []lower.Value) {
		return nil, pass(s, s.Region(0), append([]lower.Value{s.Convert(r.at(s, i), s.Arg(0).DType)}, carried...))
	})
}

func while(s *lower.Site) []lower.Value {
	before := func(args []lower.Value) (*graph.Value, []lower.Value) {
		end := s.Run(s.Region(0), s.Conform("argument", args, s.Op.OperandTypes)...)
		return first(end), end.Conform("result", end.Operands[1:], s.Op.ResultTypes)
	}
	cond, carried := before(s.Operands)
	return s.Repeat(nil, cond, carried, func(_ *graph.Value, carried []lower.Value) (*graph.Value, []lower.Value) {
		return before(s.Run(s.Region(1), carried...).Operands)
	})
}

var forallLists = []string{"staticLowerBound", "staticUpperBound", "staticStep"}

// forall takes its points in turn. The work at each is shared out as usual.
func forall(s *lower.Site) []lower.Value {
	groups := s.Segments(4)
	lows, highs, steps := s.Mixed(forallLists[0], groups[0]), s.Mixed(forallLists[1], groups[1]), s.Mixed(forallLists[2], groups[2])
	if len(lows) != len(highs) || len(steps) != len(highs) || len(s.Region(0).Params) != len(highs)+len(groups[3]) {
		s.Failf("%s needs two bounds, a step and a parameter for each loop, and a parameter for each output", s.Op.Name)
	}
	spans, total := make([]span, len(highs)), s.Integer(tensor.I64, 1)
	for i := range spans {
		spans[i] = span{lows[i], highs[i], steps[i]}
		total = s.Apply(graph.OpMul, total, spans[i].count(s))
	}
	body := inTurn(s, s.Region(0), len(spans))
	return s.Repeat(total, nil, groups[3], func(position *graph.Value, carried []lower.Value) (*graph.Value, []lower.Value) {
		indices := make([]lower.Value, len(spans))
		for i, r := range slices.Backward(spans) {
			indices[i], position = r.at(s, s.Apply(graph.OpRem, position, r.count(s))), s.Apply(graph.OpDiv, position, r.count(s))
		}
		return nil, pass(s, body, append(indices, carried...))
	})
}

// inTurn rewrites the body of a forall as one that inserts its slices and yields the outputs.
func inTurn(s *lower.Site, body *syntax.Block, loops int) *syntax.Block {
	last := len(body.Ops) - 1
	if last < 0 || body.Ops[last].Name != inParallel || len(body.Ops[last].Regions) != 1 {
		s.Failf("the body of %s must end with %s", s.Op.Name, inParallel)
	}
	outputs, end := body.Params[loops:], &syntax.Op{Name: yield, Loc: body.Ops[last].Loc}
	for _, output := range outputs {
		end.Operands, end.OperandTypes = append(end.Operands, syntax.Use{Name: output.Name}), append(end.OperandTypes, output.Type)
	}
	ops := slices.Clone(body.Ops[:last])
	for _, block := range body.Ops[last].Regions[0] {
		for _, op := range block.Ops {
			i := slices.IndexFunc(outputs, func(p syntax.Param) bool { return len(op.Operands) > 1 && op.Operands[1].Name == p.Name })
			if op.Name == parallelInsert && i >= 0 {
				name := "slice " + strconv.Itoa(len(ops))
				op = new(*op)
				op.Name, op.Operands = "tensor.insert_slice", slices.Replace(slices.Clone(op.Operands), 1, 2, end.Operands[i])
				op.Results, op.ResultTypes, end.Operands[i] = []syntax.Group{{Name: name, Count: 1}}, op.OperandTypes[1:2], syntax.Use{Name: name}
			}
			ops = append(ops, op)
		}
	}
	return &syntax.Block{Params: body.Params, Ops: append(ops, end)}
}

func parallelInsertForm(p *syntax.Parser, op *syntax.Op) {
	tensorops.InsertSliceForm(p, op)
	op.ResultTypes = nil
}
