package graph

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/tensor"
)

// maxNesting is how deep blocks may lie within each other in text.
const maxNesting = 64

// Parse reads and verifies a module in the form that [Module.String] writes:
//
//	module example
//	global total = f32=0
//	func main(%x: f32[batch, 64], %"any name": i32[]) {
//	  %w = constant random f32[64, 2]  // small values, the same on every run
//	  %b = constant 2xf32=1 -1         // a tensor literal
//	  %0 = dot %x, %w contract=1 : f32[batch, 2] @ "file":3:1 "node"
//	  %1 = broadcast %b axes=[1] : f32[batch, 2]
//	  %2 = add %0, %1
//	  %3 = reduce %2 axes=[0, 1] with=add
//	  %4 = call %2 text=["other.f"] : i32[n]
//	  store_global %3 text=["total"]
//	  return %2, sum=%3
//	}
//
// Attributes are the fields of [Attrs] in lower case. Locations are optional, as
// are types but for a host op's. A result type may stand in for dtype= and shape=. A reduction
// with=add may leave out its scalar; any other body is written like a function,
// as with=(%a: f32[], %b: f32[]) { ... }, and each of Blocks likewise after block=. Inputs are named after the
// parameters, and outputs output0, output1, ... unless return names them.
//
// Nodes go through [Builder.Emit], so equal ones merge and unused ones go.
func Parse(text string) (*Module, error) {
	p := &parser{rest: text}
	m := &Module{}
	err := Catch(func() {
		for p.skipLines(); p.rest != ""; p.endLine() {
			switch keyword := p.word(); keyword {
			case "global":
				name := p.name()
				p.expect("=")
				m.Globals = append(m.Globals, &Global{name, p.tensor()})
			case "module":
				m.Name = p.name()
			case "private":
				p.expect("func")
				f := p.function(p.name())
				f.Private, m.Funcs = true, append(m.Funcs, f)
			case "func":
				m.Funcs = append(m.Funcs, p.function(p.name()))
			default:
				p.failf("expected global or func, found %q", keyword)
			}
		}
	})
	if err != nil {
		line := 1 + strings.Count(text[:len(text)-len(p.rest)], "\n")
		return nil, fmt.Errorf("line %d: %w", line, errors.Unwrap(err))
	}
	if err := m.Verify(); err != nil {
		return nil, err
	}
	return m, nil
}

type parser struct {
	rest    string
	depth   int
	randoms uint64
}

func (p *parser) failf(format string, args ...any) { panic(&Error{Err: fmt.Errorf(format, args...)}) }

func (p *parser) check(err error) {
	if err != nil {
		p.failf("%w", err)
	}
}

func (p *parser) unexpected(want string) {
	line, _, _ := strings.Cut(p.rest, "\n")
	p.failf("expected %s, found %.30q", want, line)
}

// until takes the text before the first of some characters.
func (p *parser) until(stop func(rune) bool) string {
	end := strings.IndexFunc(p.rest, stop)
	if end < 0 {
		end = len(p.rest)
	}
	taken := p.rest[:end]
	p.rest = p.rest[end:]
	return taken
}

// at skips spaces and a comment, and reports whether text comes next.
func (p *parser) at(text string) bool {
	if p.rest = strings.TrimLeft(p.rest, " \t\r"); strings.HasPrefix(p.rest, "//") {
		p.until(func(r rune) bool { return r == '\n' })
	}
	return strings.HasPrefix(p.rest, text)
}

func (p *parser) accept(text string) bool {
	found := p.at(text)
	if found {
		p.rest = p.rest[len(text):]
	}
	return found
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.unexpected(strconv.Quote(text))
	}
}

func (p *parser) atLineEnd() bool { return p.at("\n") || p.rest == "" }

func (p *parser) skipLines() {
	for p.at("\n") {
		p.rest = p.rest[1:]
	}
}

func (p *parser) endLine() {
	if !p.atLineEnd() {
		p.unexpected("the end of the line")
	}
	p.skipLines()
}

func (p *parser) word() string {
	p.at("")
	word := p.until(func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-' })
	if word == "" {
		p.unexpected("a name or a number")
	}
	return word
}

func (p *parser) name() string {
	if !p.at(`"`) {
		return p.word()
	}
	quoted, err := strconv.QuotedPrefix(p.rest)
	if err != nil {
		p.unexpected("quoted text")
	}
	p.rest = p.rest[len(quoted):]
	name, err := strconv.Unquote(quoted)
	p.check(err)
	return name
}

func (p *parser) valueName() string {
	p.expect("%")
	return p.name()
}

func (p *parser) integer() int {
	n, err := strconv.Atoi(p.word())
	p.check(err)
	return n
}

func separated[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(",") {
		items = append(items, item())
	}
	return items
}

func enclosed[T any](p *parser, open string, item func() T, closing string) []T {
	if p.expect(open); p.accept(closing) {
		return nil
	}
	items := separated(p, item)
	p.expect(closing)
	return items
}

func (p *parser) size() dim.Expr {
	start := p.rest
	for depth := 0; depth > 0 || !p.at(",") && !p.at("]"); {
		switch {
		case p.atLineEnd():
			p.unexpected(`"]"`)
		case p.at(`"`):
			p.name()
		case p.accept("("):
			depth++
		case p.accept(")"):
			depth--
		default:
			p.rest = p.rest[1:]
		}
	}
	e, err := dim.Parse(start[:len(start)-len(p.rest)])
	p.check(err)
	return e
}

func (p *parser) dtype() tensor.DType {
	dtype, err := tensor.ParseDType(p.word())
	p.check(err)
	return dtype
}

func (p *parser) typ() Type { return Type{p.dtype(), enclosed(p, "[", p.size, "]")} }

func (p *parser) op() Op {
	name := p.word()
	op := slices.IndexFunc(ops[:], func(info opInfo) bool { return info.name == name })
	if op < 0 {
		p.failf("unknown op %q", name)
	}
	return Op(op)
}

func (p *parser) tensor() *tensor.Tensor {
	if !p.accept("random") {
		t, err := tensor.Parse(p.until(func(r rune) bool { return strings.ContainsRune(":@/\n", r) }))
		p.check(err)
		return t
	}
	typ := p.typ()
	shape, ok := typ.Shape.Ints()
	if !ok {
		p.failf("a constant cannot be %s", typ)
	}
	t, err := tensor.New(typ.DType, shape...)
	p.check(err)
	p.randoms++
	fillSmall(t, rand.NewPCG(p.randoms, 0))
	return t
}

// fillSmall picks values that every type holds exactly: sixteenths from -1 to 1, or small integers.
func fillSmall(t *tensor.Tensor, source rand.Source) {
	for i := range t.Len() {
		switch n := int64(source.Uint64() >> 1); {
		case t.DType().IsFloat():
			t.SetFloat(i, float64(n%33-16)/16)
		case t.DType().IsSigned():
			t.SetInt(i, n%9-4)
		case t.DType().IsUnsigned():
			t.SetInt(i, n%9)
		default:
			t.SetInt(i, n%2)
		}
	}
}
