package affine

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// A Map gives some indices from others: its dimensions, and then its symbols.
type Map struct {
	Dims, Symbols int
	Results       []*Expr
}

// maxOperands bounds a map's dimensions and symbols.
const maxOperands = 4 * graph.MaxRank

// Read returns the map that an attribute holds.
func Read(s *lower.Site, a syntax.Attr) (m Map) {
	text, _ := a.(*syntax.Opaque)
	if text == nil || text.Name != "affine_map" {
		s.Failf("%s needs an affine map", s.Op.Name)
	}
	text.Read(func(p *syntax.Parser) syntax.Dict {
		r := reader{Parser: p}
		p.Expect("(")
		p.List(")", r.declare)
		if m.Dims = len(r.names); p.Accept("[") {
			p.List("]", r.declare)
		}
		m.Symbols = len(r.names) - m.Dims
		p.Expect("->", "(")
		p.List(")", func() { m.Results = append(m.Results, r.sum()) })
		return nil
	})
	return m
}

// ReadAll returns the maps that an attribute lists.
func ReadAll(s *lower.Site, name string) (maps []Map) {
	list, ok := s.Op.Attrs[name].(syntax.List)
	if !ok {
		s.Failf("%s needs the attribute %s", s.Op.Name, name)
	}
	for _, a := range list {
		maps = append(maps, Read(s, a))
	}
	return maps
}

// Projection returns the map that picks some of its dimensions.
func Projection(dims int, picked []int) Map {
	m := Map{Dims: dims}
	for _, i := range picked {
		m.Results = append(m.Results, Operand(i))
	}
	return m
}

type reader struct {
	*syntax.Parser
	names []string
	depth int
}

func (r *reader) declare() {
	name := r.Word()
	if slices.Contains(r.names, name) || len(r.names) == maxOperands {
		r.Failf("a map names %.60q twice, or has more than %d operands", name, maxOperands)
	}
	r.names = append(r.names, name)
}

func (r *reader) sum() *Expr {
	for e := r.product(); ; {
		switch {
		case r.Accept("+"):
			e = e.Plus(r.product())
		case r.Accept("-"):
			e = e.Plus(r.product().Times(-1))
		default:
			return e
		}
	}
}

func (r *reader) product() *Expr {
	for e := r.factor(); ; {
		i := slices.IndexFunc(products, func(op kind) bool { return r.Accept(string(op)) })
		if i < 0 {
			return e
		}
		e = &Expr{kind: products[i], x: e, y: r.factor()}
	}
}

func (r *reader) factor() *Expr {
	if r.depth++; r.depth > syntax.MaxNesting {
		r.Failf("nesting is deeper than the limit of %d", syntax.MaxNesting)
	}
	defer func() { r.depth-- }()
	switch {
	case r.Accept("-"):
		return r.factor().Times(-1)
	case r.Accept("("):
		e := r.sum()
		r.Expect(")")
		return e
	}
	if i := slices.IndexFunc(r.names, r.At); i >= 0 {
		r.Word()
		return Operand(i)
	}
	start := *r.Parser
	number, _ := r.BareAttr().(syntax.Number)
	n, ok := number.Int()
	if !ok {
		start.Failf("expected a number or one of the map's names")
	}
	return &Expr{kind: constant, n: n}
}
