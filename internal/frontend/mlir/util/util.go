package util

import (
	"cmp"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/builtin"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// Dialect holds the ops, and the type of a global's address.
var Dialect = lower.Dialect{Types: map[string]syntax.TypeForm{"!util.ptr": nil}, Ops: map[string]lower.Rule{
	"util.func":   builtin.Function,
	"util.call":   builtin.Call,
	"util.return": builtin.Return,
	"util.global": {Form: globalForm, Role: lower.Global},

	"util.global.address": {Form: readForm, Lower: func(s *lower.Site) []lower.Value { return []lower.Value{named(s)} }},
	"util.global.load":    lower.Op(readForm, 0, func(s *lower.Site) *graph.Value { return named(s).load(s) }),
	"util.global.load.indirect": lower.Op(syntax.Format("(? immutable ?) operands attrs : types"), 1,
		func(s *lower.Site) *graph.Value { return pointedTo(s, 0).load(s) }),
	"util.global.store": {
		Form: syntax.Format("operands , $global attrs : type"), Operands: 1,
		Lower: func(s *lower.Site) []lower.Value { named(s).store(s); return nil },
	},
	"util.global.store.indirect": {
		Form: syntax.Format("operands attrs : type -> type"), Operands: 2,
		Lower: func(s *lower.Site) []lower.Value { pointedTo(s, 1).store(s); return nil },
	},
}}

var readForm = syntax.Format("(? immutable ?) $global attrs : types")

func globalForm(p *syntax.Parser, op *syntax.Op) {
	if builtin.Visibility(p, op); p.Accept("mutable") {
		op.Attrs["is_mutable"] = syntax.Unit
	}
	op.Attrs["sym_name"] = string(p.Symbol())
	p.Dict(op.Attrs)
	var t *syntax.Type
	if p.Accept(":") {
		t = p.Type()
	}
	if p.Accept("=") {
		op.Attrs["initial_value"] = p.Attr()
	}
	if t = cmp.Or(t, syntax.TypeOf(op.Attrs["initial_value"])); t == nil {
		p.Failf("expected the type of the global")
	}
	op.Attrs["type"] = t
}

// global is also the value of its address, which is always known when compiling.
type global struct {
	op      *syntax.Op
	typ     *syntax.Type
	initial syntax.Attr
	mutable bool
}

func named(s *lower.Site) global {
	op := s.Symbol("global", lower.Global)
	t, ok := op.Attrs["type"].(*syntax.Type)
	if !ok {
		s.Failf("the global %.60q has no type", op.Attrs["sym_name"])
	}
	if t.DType() == 0 {
		s.Unsupportedf("a global of type %s", t)
	}
	if t.Unranked || slices.Contains(t.Shape, syntax.Dynamic) {
		s.Unsupportedf("a global whose shape may change")
	}
	return global{op, t, op.Attrs["initial_value"], op.Attrs["is_mutable"] != nil}
}

func pointedTo(s *lower.Site, operand int) global {
	g, ok := s.Operands[operand].(global)
	if !ok {
		s.Failf("%s needs the address of a global", s.Op.Name)
	}
	return g
}

func (g global) load(s *lower.Site) *graph.Value {
	if !g.mutable {
		return s.Literal(g.initial, g.typ)
	}
	return s.LoadGlobal(s.Variable(g.op, g.initial, g.typ))
}

func (g global) store(s *lower.Site) {
	if !g.mutable {
		s.Failf("the global %.60q is not mutable", g.op.Attrs["sym_name"])
	}
	s.StoreGlobal(s.Variable(g.op, g.initial, g.typ), s.Arg(0))
}
