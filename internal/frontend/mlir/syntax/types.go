package syntax

import (
	"cmp"
	"strconv"

	"github.com/eyrie-ml/eyrie/tensor"
)

// Dynamic stands in a shape for a size that is written as ?.
const Dynamic = -1

// Type is any type.
type Type struct {
	Name string // such as f32, tensor, complex, tuple or !util.ptr; empty for a function's
	Text string // as written

	Element  *Type // of a tensor, or of a dialect's type that stands for one
	Shape    []int
	Unranked bool

	Params []*Type       // a tuple's members, the type of a complex number's parts, or what a [TypeForm] puts here
	Quant  *Quantization // of !quant.uniform

	Inputs, Results []*Type // of a function

	number number
}

// TypeForm reads what follows the name of a dialect's type. If it sets the Element
// and the Shape, values of the type are tensors, and are checked as such.
type TypeForm func(p *Parser, t *Type)

// NamedType returns the type that a bare word, such as f32, names.
func NamedType(name string) *Type { return &Type{Name: name, Text: name, number: numberNamed(name)} }

// Scalar returns a tensor's element type, and any other type itself.
func (t *Type) Scalar() *Type { return cmp.Or(t.Element, t) }

// DType returns the element type of a tensor or a scalar. It is invalid unless graph IR computes in that type.
func (t *Type) DType() tensor.DType {
	if t.IsNarrow() {
		return tensor.Invalid
	}
	return t.Scalar().number.held
}

// IsComplex reports whether the type is a complex number or a tensor of them.
func (t *Type) IsComplex() bool { return t.Scalar().Name == "complex" }

// WithElement returns a scalar type, or a tensor of it if t is a tensor.
func (t *Type) WithElement(name string) *Type { return t.WithScalar(NamedType(name)) }

// WithScalar is WithElement for any element type.
func (t *Type) WithScalar(scalar *Type) *Type {
	if t.Element == nil {
		return scalar
	}
	return &Type{Name: t.Name, Text: t.Text + " of " + scalar.Text, Element: scalar, Shape: t.Shape, Unranked: t.Unranked}
}

// String quotes the start of the type's text.
func (t *Type) String() string { return strconv.Quote(t.Text[:min(len(t.Text), 100)]) }

// Type reads a type.
func (p *Parser) Type() *Type {
	defer p.nest()()
	t, first := &Type{}, p.peek()
	start := p.pos
	switch {
	case first == '(':
		t.Inputs = p.typesInParentheses()
		p.Expect("->")
		if p.At("(") {
			t.Results = p.typesInParentheses()
		} else {
			t.Results = []*Type{p.Type()}
		}
	case first == '!':
		if alias, ok := p.dialectName("!", &t.Name).(*Type); ok {
			return alias
		}
		p.dialectType(t)
	case p.Accept("tensor", "<"):
		p.tensorType(t)
	case p.Accept("complex", "<"):
		t.Name, t.Params = "complex", []*Type{p.Type()}
		p.Expect(">")
	case p.Accept("tuple", "<"):
		t.Name = "tuple"
		p.List(">", func() { t.Params = append(t.Params, p.Type()) })
	case isLetter(first):
		t = NamedType(p.Word())
		p.body()
	default:
		p.unexpected("a type")
	}
	t.Text = p.text[start:p.pos]
	return t
}

func (p *Parser) dialectType(t *Type) {
	if t.Name == "!quant.uniform" {
		t.Quant = p.quantization()
	} else if form := p.grammar.TypeForm(t.Name); form != nil {
		form(p, t)
	} else {
		p.body()
	}
}

func (p *Parser) typesInParentheses() (types []*Type) {
	p.Expect("(")
	p.List(")", func() { types = append(types, p.Type()) })
	return types
}

func (p *Parser) tensorType(t *Type) {
	t.Name = "tensor"
	for c := p.peek(); c == '*' || c == '?' || isDigit(c); c = p.peek() {
		switch {
		case p.Accept("*"):
			t.Unranked = true
		case p.Accept("?"):
			t.Shape = append(t.Shape, Dynamic)
		default:
			t.Shape = append(t.Shape, p.count())
		}
		if p.peek() != 'x' {
			p.unexpected(`"x"`)
		}
		if p.pos++; len(t.Shape) > tensor.MaxRank {
			p.Failf("a tensor has more than the limit of %d axes", tensor.MaxRank)
		}
	}
	if t.Element = p.Type(); p.Accept(",") {
		p.Attr() // the encoding, which does not change the values
	}
	p.Expect(">")
}
