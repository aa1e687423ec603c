package syntax

import (
	"strconv"

	"github.com/eyrie-ml/eyrie/tensor"
)

// Dynamic stands in a shape for a size that is written as ?.
const Dynamic = -1

// Type is any type.
type Type struct {
	Name string // such as f32, tensor or !util.ptr; empty for a function's
	Text string // as written

	Element  *Type // of a tensor
	Shape    []int
	Unranked bool

	Inputs, Results []*Type // of a function

	dtype tensor.DType // of a scalar
}

// namedType returns the type that a bare word names.
func namedType(name string) *Type {
	t := &Type{Name: name, Text: name, dtype: tensor.I64}
	if name != "index" {
		t.dtype, _ = tensor.ParseDType(name)
	}
	if t.dtype.IsStorage() { // MLIR computes in these
		t.dtype = tensor.Invalid
	}
	return t
}

// DType returns the element type of a tensor or a scalar, which is invalid if we lack it.
func (t *Type) DType() tensor.DType {
	if t.Element != nil {
		return t.Element.dtype
	}
	return t.dtype
}

// WithElement returns a scalar type, or a tensor of it if t is a tensor.
func (t *Type) WithElement(name string) *Type {
	scalar := namedType(name)
	if t.Element == nil {
		return scalar
	}
	return &Type{Name: t.Name, Text: t.Text + " of " + name, Element: scalar, Shape: t.Shape, Unranked: t.Unranked}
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
		p.body()
	case p.Accept("tensor", "<"):
		p.tensorType(t)
	case isLetter(first):
		t = namedType(p.Word())
		p.body()
	default:
		p.unexpected("a type")
	}
	t.Text = p.text[start:p.pos]
	return t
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
