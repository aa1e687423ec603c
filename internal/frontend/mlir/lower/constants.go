package lower

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Constant is the rule for an op whose result is its attribute "value".
var Constant = Rule{Form: constantForm, Compounds: AsTheyAre, Lower: func(s *Site) []Value {
	if !s.Has("value") {
		badAttr(s.Op, "value")
	}
	return []Value{s.LiteralValue(s.Op.Attrs["value"], s.Result())}
}}

var genericConstantForm = syntax.Format(") (? < attrs > ?) attrs : types")

func constantForm(p *syntax.Parser, op *syntax.Op) {
	if p.Accept("(") { // the value's type differs from the result's
		genericConstantForm(p, op)
		return
	}
	p.Dict(op.Attrs)
	op.Attrs["value"] = p.Attr()
	t := syntax.TypeOf(op.Attrs["value"])
	if t == nil {
		p.Failf("expected the type of the constant")
	}
	op.ResultTypes = []*syntax.Type{t}
}

// LiteralValue returns the constant that an attribute of the declared type gives. No attribute means zeros.
func (s *Site) LiteralValue(a syntax.Attr, declared *syntax.Type) Value {
	elements, t := s.literal(a, declared)
	parts := make([]*graph.Value, len(elements))
	for i, part := range elements {
		if parts[i] = s.Constant(part); part.Rank() == 0 {
			parts[i] = s.Fill(parts[i], t.Shape)
		}
	}
	return FromParts(declared, parts...)
}

// Literal is LiteralValue for a rule that computes on numbers. It decodes a narrow attribute.
func (s *Site) Literal(a syntax.Attr, declared *syntax.Type) *graph.Value {
	if own := syntax.TypeOf(a); own != nil && own.IsNarrow() {
		declared = declared.WithScalar(own.Scalar())
	}
	return s.Decode(s.LiteralValue(a, declared))
}

// literal returns the parts of a constant, each as one scalar for a splat, and their type.
func (s *Site) literal(a syntax.Attr, declared *syntax.Type) ([]*tensor.Tensor, graph.Type) {
	if isTuple(declared) {
		s.Unsupportedf("a constant of type %s", declared)
	}
	t := s.fixed(partType(declared))
	if own := syntax.TypeOf(a); own != nil && (isTuple(own) || !s.fixed(partType(own)).Equal(t) ||
		!sameElements(own, declared) && !sameElements(own, declared.Stored()) || own.IsComplex() != declared.IsComplex()) {
		s.Failf("the value is %s, but is declared %s", own, declared)
	}
	var number syntax.Number
	switch a := a.(type) {
	case *syntax.Dense:
		return a.Parts(), t
	case *syntax.Opaque:
		if a.Name == "#util.uninitialized" {
			return s.literal(nil, declared)
		}
		if a.Name == "#util.byte_pattern" && declared.DType() != tensor.Invalid && t.DType != tensor.Bool {
			return []*tensor.Tensor{s.bytePattern(a, t.DType)}, t
		}
		s.Unsupportedf("a value that is written as %.60q", a.Name)
	case syntax.Number:
		number = a
	case syntax.Keyword:
		number.Text = string(a)
	case nil:
		number.Text = "0"
	}
	scalar, err := number.As(declared)
	if err != nil {
		s.Failf("%w", err)
	}
	if declared.IsComplex() {
		zero, _ := syntax.Number{Text: "0"}.As(declared)
		return []*tensor.Tensor{scalar, zero}, t
	}
	return []*tensor.Tensor{scalar}, t
}

// bytePattern returns the element that is one byte, repeated.
func (s *Site) bytePattern(a *syntax.Opaque, dtype tensor.DType) *tensor.Tensor {
	pattern := s.integer("value", a.Read(func(p *syntax.Parser) syntax.Dict { return syntax.Dict{"": p.Attr()} })[""])
	element, err := tensor.New(dtype)
	if err != nil {
		s.Failf("%w", err)
	}
	copy(element.Bytes(), slices.Repeat([]byte{byte(pattern)}, dtype.Size()))
	return element
}
