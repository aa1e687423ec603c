package tosa

import (
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
)

func constant(s site) []lower.Value {
	values, declared := s.Op.Attrs["values"], s.Result()
	own := syntax.TypeOf(values)
	if own == nil {
		s.Failf("%s needs the attribute values", s.Op.Name)
	}
	if declared.Scalar().Quant == nil || own.Bits() != declared.Bits() || !own.DType().IsInteger() {
		return []lower.Value{s.LiteralValue(values, declared)}
	}
	// Converters write unsigned codes as signless ones.
	return []lower.Value{lower.FromParts(declared, s.Bitcast(s.Literal(values, own), declared.Held()))}
}

func variableForm(p *syntax.Parser, op *syntax.Op) {
	op.Attrs["sym_name"] = string(p.Symbol())
	if p.Dict(op.Attrs); p.Accept("=") {
		op.Attrs["initial_value"] = p.Attr()
	}
	t := syntax.TypeOf(op.Attrs["initial_value"])
	if p.Accept(":") {
		t = p.Type()
	}
	if t == nil {
		p.Failf("expected the type of the variable")
	}
	op.Attrs["type"] = t
}

// variable returns the global that the op names.
func (s site) variable() *lower.Variable {
	if name, ok := s.Op.Attrs["name"].(string); ok {
		s.Op.Attrs["name"] = syntax.Symbol(name)
	}
	declaration := *s.Site
	declaration.Op = s.Symbol("name", lower.Global)
	attrs := declaration.Op.Attrs
	t, ok := attrs["type"].(*syntax.Type)
	if !ok || declaration.Op.Name != "tosa.variable" {
		s.Failf("%.60q is not a variable with a type", attrs["sym_name"])
	}
	if declaration.Has("var_shape") { // the generic syntax gives the shape apart
		t = &syntax.Type{Name: "tensor", Text: "tensor of " + t.Text, Element: t.Scalar(), Shape: declaration.Ints("var_shape")}
	}
	return s.Variable(declaration.Op, t, attrs["initial_value"], true)
}

func readVariable(s site) []lower.Value { return []lower.Value{s.Load(s.variable())} }

func writeVariable(s site) []lower.Value {
	s.Store(s.variable(), s.Operands[0])
	return nil
}
