package flow

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/builtin"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/stablehlo"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/tensorops"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// Dialect holds the ops of flow and iree_tensor_ext. The sizes that they give for their operands repeat what is known.
var Dialect = lower.Dialect{Ops: map[string]lower.Rule{
	"flow.tensor.constant": lower.Constant,
	"flow.tensor.empty":    moving(emptyForm, tensorops.Empty),
	"flow.tensor.alloca":   moving(emptyForm, tensorops.Empty),
	"flow.tensor.splat":    moving(splatForm, tensorops.Splat),
	"flow.tensor.clone":    same(sameForm),
	"flow.tensor.barrier":  same(sameForm),
	"flow.tensor.transfer": same(sameForm),
	"flow.tensor.reshape":  moving(changeForm, func(s *lower.Site) *graph.Value { return s.Reshape(s.Args()[0], resultShape(s)) }),
	"flow.tensor.bitcast":  whole(changeForm, bitcast),
	"flow.tensor.load":     moving(loadForm, load),
	"flow.tensor.store":    moving(storeForm, store),
	"flow.tensor.slice":    moving(sliceForm, slice),
	"flow.tensor.update":   moving(updateForm, update),
	"flow.tensor.trace":    whole(traceForm, nothing),

	"flow.dispatch.region": whole(regionForm, func(s *lower.Site) []lower.Value { return s.RunRegion(0).Operands }),
	"flow.return":          builtin.Return,

	"iree_tensor_ext.bitcast":               whole(changeForm, bitcast),
	"iree_tensor_ext.compute_barrier.start": same(changeForm),
	"iree_tensor_ext.compute_barrier.end":   same(changeForm),
}}

func moving(form syntax.Form, meaning func(*lower.Site) *graph.Value) lower.Rule {
	return lower.Op(form, lower.Variadic, meaning).Moving()
}

func whole(form syntax.Form, meaning func(*lower.Site) []lower.Value) lower.Rule {
	return lower.Rule{Form: form, Operands: lower.Variadic, Lower: meaning}.Whole()
}

// same returns the rule for an op that gives its first operands.
func same(form syntax.Form) lower.Rule {
	return whole(form, func(s *lower.Site) []lower.Value { return s.Operands[:min(len(s.Operands), len(s.Op.ResultTypes))] })
}

func nothing(*lower.Site) []lower.Value { return nil }

// resultShape takes the result's dynamic sizes from the last operands.
func resultShape(s *lower.Site) dim.Shape {
	dynamic := slices.DeleteFunc(slices.Clone(s.Result().Shape), func(size int) bool { return size != syntax.Dynamic })
	return s.ShapeOf(s.Result(), s.Operands[max(len(s.Operands)-len(dynamic), 0):])
}

// leading returns the first count operands.
func leading(s *lower.Site, count int) []lower.Value {
	if len(s.Operands) < count {
		s.Failf("%s needs %d operands at least", s.Op.Name, count)
	}
	return s.Operands[:count]
}

// taking returns the site without the operands after the indices that follow some tensors, of which the last is indexed.
func taking(s *lower.Site, tensors int) *lower.Site {
	site, rank := *s, len(s.Shape(leading(s, tensors)[tensors-1]))
	site.Operands = leading(s, tensors+rank)
	return &site
}

func load(s *lower.Site) *graph.Value  { return tensorops.Extract(taking(s, 1)) }
func store(s *lower.Site) *graph.Value { return tensorops.Insert(taking(s, 2)) }

func slice(s *lower.Site) *graph.Value {
	groups, x := s.Segments(5), s.Args()[0]
	return tensorops.Dense(s, s.Indices(groups[2]), s.Extents(s.Indices(groups[3]))).Read(s, x)
}

func update(s *lower.Site) *graph.Value {
	groups, x := s.Segments(5), s.Args()[0]
	part, ok := s.Flatten(groups[3]), len(groups[3]) == 1
	if !ok {
		s.Failf("%s needs one update", s.Op.Name)
	}
	return tensorops.Dense(s, s.Indices(groups[2]), part[0].Shape).Write(s, x, part[0])
}

// bitcast is StableHLO's between two reshapes, since that splits or joins elements along a last axis.
func bitcast(s *lower.Site) []lower.Value {
	shape, site := resultShape(s), *s
	site.Operands = slices.Clone(leading(s, 1))
	if from, to := s.Op.OperandTypes[0].Bits(), s.Result().Bits(); to > from && from > 0 {
		site.Operands[0] = reshaped(s, s.Operands[0], append(slices.Clone(shape), dim.Const(to/from)))
	}
	return []lower.Value{reshaped(s, stablehlo.Formats.Ops["stablehlo.bitcast_convert"].Lower(&site)[0], shape)}
}

func reshaped(s *lower.Site, value lower.Value, shape dim.Shape) lower.Value {
	return lower.EachPart(value, func(x *graph.Value) *graph.Value { return s.Reshape(x, shape) })
}
