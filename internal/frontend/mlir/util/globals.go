package util

import (
	"cmp"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/builtin"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
)

func globalName(p *syntax.Parser, op *syntax.Op) {
	if builtin.Visibility(p, op); p.Accept("mutable") {
		op.Attrs["is_mutable"] = syntax.Unit
	}
	op.Attrs["sym_name"] = string(p.Symbol())
}

// globalForm reads "private mutable @name : type = value", where one of the last two may be left out.
func globalForm(p *syntax.Parser, op *syntax.Op) {
	globalName(p, op)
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

// programGlobalForm reads "private mutable @name(value) : type".
func programGlobalForm(p *syntax.Parser, op *syntax.Op) {
	if globalName(p, op); p.Accept("(") {
		op.Attrs["value"] = p.Attr()
		p.Expect(")")
	}
	p.Expect(":")
	op.Attrs["type"] = p.Type()
	p.Dict(op.Attrs)
}

func initializerForm(p *syntax.Parser, op *syntax.Op) {
	if p.Accept("attributes") {
		p.Dict(op.Attrs)
	}
	p.Region(op, nil)
}

func named(s *lower.Site) *lower.Variable {
	op := s.Symbol("global", lower.Global)
	t, ok := op.Attrs["type"].(*syntax.Type)
	if !ok {
		s.Failf("the global %.60q has no type", op.Attrs["sym_name"])
	}
	initial := op.Attrs["initial_value"]
	if initial == nil {
		initial = op.Attrs["value"]
	}
	return s.Variable(op, t, initial, op.Attrs["is_mutable"] != nil)
}

// pointedTo returns the global that the last operand points to.
func pointedTo(s *lower.Site) *lower.Variable {
	v, ok := s.Operands[len(s.Operands)-1].(*lower.Variable)
	if !ok {
		s.Failf("%s needs the address of a global", s.Op.Name)
	}
	return v
}

func load(form syntax.Form, operands int, which func(*lower.Site) *lower.Variable) lower.Rule {
	return lower.Rule{Form: form, Operands: operands, Lower: func(s *lower.Site) []lower.Value { return []lower.Value{s.Load(which(s))} }}.Whole()
}

func store(form syntax.Form, operands int, which func(*lower.Site) *lower.Variable) lower.Rule {
	return lower.Rule{Form: form, Operands: operands, Lower: func(s *lower.Site) []lower.Value {
		s.Store(which(s), s.Operands[0])
		return nil
	}}.Whole()
}
