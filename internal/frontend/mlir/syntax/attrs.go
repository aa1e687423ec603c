package syntax

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/eyrie-ml/eyrie/tensor"
)

// Attr is an attribute: a string, Symbol, Keyword, Number, List, Dict, *Type, *Dense or *Opaque.
type Attr any

type (
	// Symbol is a reference such as @main, without the @.
	Symbol string
	// Keyword is a bare word: true, false, unit, or an enumerator in a custom form.
	Keyword string
	// List is [a, b] or array<i64: 1, 2>.
	List []Attr
	// Dict is {name = value}.
	Dict map[string]Attr
)

// Unit is the value of an attribute that is merely present.
const Unit Keyword = "unit"

// Number is an integer or a float.
type Number struct {
	Text string
	Type *Type // nil if none is written
}

// Opaque is an attribute whose contents only its dialect understands.
type Opaque struct {
	Name string // such as #stablehlo.dot or affine_map
	Type *Type  // nil if none is written
	body span
}

// Text returns the contents as they are written.
func (o *Opaque) Text() string { return o.body.String() }

// Enum returns the last word of an attribute such as #stablehlo<precision HIGH>.
func (o *Opaque) Enum() string {
	text := strings.TrimSpace(o.body.String())
	return text[strings.LastIndexAny(text, " \t\n")+1:]
}

// Read returns what read makes of the contents, which it must use up. It unwinds as a [Parser] does.
func (o *Opaque) Read(read func(*Parser) Dict) Dict {
	p := o.body.parser()
	fields := read(p)
	if !p.atEnd() {
		p.unexpected("the end of the attribute")
	}
	return fields
}

// Fields reads the contents of an attribute such as #stablehlo.dot<a = [1], b = [0]>.
func (p *Parser) Fields() Dict {
	fields := Dict{}
	for !p.atEnd() {
		if p.entry(fields); !p.atEnd() {
			p.Expect(",")
		}
	}
	return fields
}

// Attr reads an attribute, with the type that may follow it.
func (p *Parser) Attr() Attr {
	switch a := p.BareAttr().(type) {
	case Number:
		a.Type = cmp.Or(p.optionalType(), a.Type) // an alias may have one
		return a
	case *Opaque:
		if t := p.optionalType(); t != nil {
			return &Opaque{a.Name, t, a.body}
		}
		return a
	case string:
		p.optionalType()
		return a
	default:
		return a
	}
}

func (p *Parser) optionalType() *Type {
	if !p.Accept(":") {
		return nil
	}
	return p.Type()
}

// BareAttr is Attr that leaves a colon alone, unless the attribute needs a type.
func (p *Parser) BareAttr() Attr {
	defer p.nest()()
	switch c := p.peek(); {
	case c == '"':
		return p.quoted()
	case c == '@':
		return p.Symbol()
	case c == '-' || isDigit(c):
		return Number{Text: p.number()}
	case c == '{':
		dict := Dict{}
		p.Dict(dict)
		return dict
	case p.Accept("["):
		return p.attrList("]")
	case c == '<': // a dialect's attribute, in a custom form that implies its name
		return &Opaque{body: p.body()}
	case c == '#':
		o := &Opaque{}
		if alias := p.dialectName("#", &o.Name); alias != nil {
			return alias
		}
		o.body = p.body()
		return o
	case c == '!' || c == '(' || p.At("tensor") || p.At("complex<") || p.At("tuple<"):
		return p.Type()
	case !isLetter(c):
		p.unexpected("an attribute")
	}
	return p.wordAttr()
}

func (p *Parser) wordAttr() Attr {
	word := p.Word()
	switch word {
	case "dense", "dense_resource", "sparse":
		d := &Dense{body: p.enclosed("<", ">"), keyword: word}
		p.Expect(":")
		d.Type = p.literalType()
		return d
	case "array":
		p.Expect("<")
		p.Type()
		p.Accept(":")
		return p.attrList(">")
	case "loc":
		return &Opaque{Name: word, body: p.enclosed("(", ")")}
	case "distinct":
		p.enclosed("[", "]")
	}
	if strings.HasPrefix(p.rest(), "<") {
		return &Opaque{Name: word, body: p.body()}
	}
	if t := NamedType(word); t.Held() != tensor.Invalid {
		return t
	}
	return Keyword(word)
}

// literalType reads a vector as a tensor, since lists such as strides are written as either.
func (p *Parser) literalType() *Type {
	start := p.pos
	if !p.Accept("vector", "<") {
		return p.Type()
	}
	t := &Type{}
	p.tensorType(t)
	t.Text = strings.TrimSpace(p.text[start:p.pos])
	return t
}

func (p *Parser) attrList(closing string) (list List) {
	p.List(closing, func() { list = append(list, p.Attr()) })
	return list
}

// number reads the text of a number or a word, to be checked when its type is known.
func (p *Parser) number() string {
	p.skipSpace()
	start := p.pos
	p.Accept("-")
	text := p.take(inWord)
	if text == "" {
		p.unexpected("a number")
	}
	if text[len(text)-1]|0x20 == 'e' && (strings.HasPrefix(p.rest(), "+") || strings.HasPrefix(p.rest(), "-")) {
		p.pos++
		p.take(isDigit)
	}
	return p.text[start:p.pos]
}

// Int returns the number if it is an integer that fits.
func (n Number) Int() (int, bool) {
	digits, base := splitBase(n.Text)
	value, err := strconv.ParseInt(digits, base, 0)
	return int(value), err == nil
}

// body passes over the <...> that may follow a name directly.
func (p *Parser) body() span {
	if !strings.HasPrefix(p.rest(), "<") {
		return span{p.source, p.pos, p.pos}
	}
	return p.enclosed("<", ">")
}

// SkipBrackets passes over a <...> or a [...] that must come next.
func (p *Parser) SkipBrackets() {
	if p.At("[") {
		p.enclosed("[", "]")
	} else {
		p.enclosed("<", ">")
	}
}

// Symbol reads a reference to a symbol.
func (p *Parser) Symbol() Symbol {
	p.Expect("@")
	path := []string{p.wordOrQuoted()}
	for p.Accept("::", "@") {
		path = append(path, p.wordOrQuoted())
	}
	return Symbol(strings.Join(path, "::"))
}

// Dict reads a dictionary into dict, if one comes next.
func (p *Parser) Dict(dict Dict) {
	if !p.At(metadataStart) && p.Accept("{") {
		p.List("}", func() { p.entry(dict) })
	}
}

func (p *Parser) entry(dict Dict) {
	name := p.wordOrQuoted()
	if _, twice := dict[name]; twice {
		p.Failf("the attribute %.60q is given twice", name)
	}
	if dict[name] = Unit; p.Accept("=") {
		dict[name] = p.Attr()
	}
}

// SkipLocation passes over a loc(...), if one comes next. Errors point into the text itself.
func (p *Parser) SkipLocation() {
	if p.Accept("loc") {
		p.enclosed("(", ")")
	}
}

// TypeOf returns the type that is written with an attribute, or nil. That of true and false is i1.
func TypeOf(a Attr) *Type {
	switch a := a.(type) {
	case *Dense:
		return a.Type
	case *Opaque:
		return a.Type
	case Number:
		return a.Type
	case Keyword:
		if a == "true" || a == "false" {
			return NamedType("i1")
		}
	}
	return nil
}
