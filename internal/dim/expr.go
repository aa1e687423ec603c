package dim

import (
	"cmp"
	"slices"
)

// MaxSize is the largest value that a named size may take.
const MaxSize = 1<<31 - 1

// Expr is an immutable integer expression. The zero Expr is 0.
type Expr struct {
	terms    []term // in falling order of their monomials
	constant int64
}

type term struct {
	coef  int64
	atoms monomial
}

// monomial is a product of atoms, in order.
type monomial []*atom

type kind uint8

const (
	kindSymbol kind = iota
	kindVar
	kindDiv
	kindMod
	kindMin
	kindMax
	kindBroadcast
)

type atom struct {
	kind    kind
	name    string
	x, y    Expr // a variable's extent is x
	bounds  interval
	weight  int
	indexed bool // holds an index variable
}

// Const returns the expression for a number.
func Const[T int | int64](n T) Expr { return Expr{constant: int64(n)} }

// Symbol returns a named size, which lies between 0 and [MaxSize].
func Symbol(name string) Expr {
	return (&atom{kind: kindSymbol, name: name, bounds: interval{0, MaxSize}, weight: 1}).expr()
}

// Var returns an index variable that is at least 0 and below extent.
func Var(name string, extent Expr) Expr {
	bounds := interval{0, max(saturatingAdd(extent.bounds().hi, -1), 0)}
	return (&atom{kind: kindVar, name: name, x: extent, bounds: bounds, weight: 1, indexed: true}).expr()
}

func compound(k kind, x, y Expr) Expr {
	a := &atom{kind: k, x: x, y: y, weight: 1 + x.Weight() + y.Weight(), indexed: x.IsIndexed() || y.IsIndexed()}
	a.bounds = compoundBounds(k, x.bounds(), y.bounds())
	return a.expr()
}

func (a *atom) expr() Expr { return Expr{terms: []term{{1, monomial{a}}}} }

func (t term) expr() Expr {
	if len(t.atoms) == 0 || t.coef == 0 {
		return Const(t.coef)
	}
	return Expr{terms: []term{t}}
}

// without returns the term less its i-th atom.
func (t term) without(i int) Expr {
	return term{t.coef, slices.Delete(slices.Clone(t.atoms), i, i+1)}.expr()
}

// atom returns the one atom that e is, or nil.
func (e Expr) atom() *atom {
	if e.constant == 0 && len(e.terms) == 1 && e.terms[0].coef == 1 && len(e.terms[0].atoms) == 1 {
		return e.terms[0].atoms[0]
	}
	return nil
}

// Const returns e's value if it is a number.
func (e Expr) Const() (int64, bool) { return e.constant, len(e.terms) == 0 }

// IsConst reports whether e is a number.
func (e Expr) IsConst() bool { return len(e.terms) == 0 }

// Is reports whether e is the number n.
func (e Expr) Is(n int64) bool { return len(e.terms) == 0 && e.constant == n }

// Name returns the name of the size or variable that e is, or "".
func (e Expr) Name() string {
	if a := e.atom(); a != nil {
		return a.name
	}
	return ""
}

// Extent returns the bound of the variable that e is.
func (e Expr) Extent() Expr { return e.atom().x }

// IsIndexed reports whether e holds an index variable.
func (e Expr) IsIndexed() bool {
	return slices.ContainsFunc(e.terms, func(t term) bool { return t.atoms.indexed() })
}

func (m monomial) indexed() bool {
	return slices.ContainsFunc(m, func(a *atom) bool { return a.indexed })
}

// Weight counts the atoms in e written out in full. The time that any
// operation takes depends on it, so readers of models bound it.
func (e Expr) Weight() int {
	weight := 0
	for _, t := range e.terms {
		for _, a := range t.atoms {
			weight += a.weight
		}
	}
	return weight
}

// Divisions counts the quotients and remainders of index variables in e written out in full.
func (e Expr) Divisions() int {
	count := 0
	for _, t := range e.terms {
		for _, a := range t.atoms {
			if a.indexed && (a.kind == kindDiv || a.kind == kindMod) {
				count += 1 + a.x.Divisions()
			}
		}
	}
	return count
}

// Equal reports whether e and f are the same expression.
func (e Expr) Equal(f Expr) bool { return compare(e, f) == 0 }

func compare(e, f Expr) int {
	return cmp.Or(cmp.Compare(e.constant, f.constant), slices.CompareFunc(e.terms, f.terms, func(s, t term) int {
		return cmp.Or(compareMonomials(s.atoms, t.atoms), cmp.Compare(s.coef, t.coef))
	}))
}

// Ordering by degree first is kept by multiplication, which makes long division end.
func compareMonomials(m, n monomial) int {
	if len(m) != len(n) {
		return len(n) - len(m)
	}
	return slices.CompareFunc(m, n, compareAtoms)
}

func compareAtoms(a, b *atom) int {
	if a == b {
		return 0
	}
	if c := cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.name, b.name), a.weight-b.weight); c != 0 {
		return c
	}
	if c := compare(a.x, b.x); c != 0 {
		return c
	}
	return compare(a.y, b.y)
}

// Add returns e + f.
func (e Expr) Add(f Expr) Expr {
	sum := Expr{constant: e.constant + f.constant}
	s, t := e.terms, f.terms
	switch {
	case len(s) == 0:
		sum.terms = t
		return sum
	case len(t) == 0:
		sum.terms = s
		return sum
	}
	sum.terms = make([]term, 0, len(s)+len(t))
	for len(s) > 0 && len(t) > 0 {
		switch order := compareMonomials(s[0].atoms, t[0].atoms); {
		case order < 0:
			sum.terms, s = append(sum.terms, s[0]), s[1:]
		case order > 0:
			sum.terms, t = append(sum.terms, t[0]), t[1:]
		default:
			if coef := s[0].coef + t[0].coef; coef != 0 {
				sum.terms = append(sum.terms, term{coef, s[0].atoms})
			}
			s, t = s[1:], t[1:]
		}
	}
	sum.terms = append(append(sum.terms, s...), t...)
	return sum
}

// Sub returns e - f.
func (e Expr) Sub(f Expr) Expr { return e.Add(f.Times(-1)) }

// Plus returns e + n.
func (e Expr) Plus(n int64) Expr { return Expr{e.terms, e.constant + n} }

// Times returns e * n.
func (e Expr) Times(n int64) Expr {
	if n == 1 {
		return e
	}
	product := Const(e.constant * n)
	for _, t := range e.terms {
		if t.coef*n != 0 {
			product.terms = append(product.terms, term{t.coef * n, t.atoms})
		}
	}
	return product
}

// Mul returns e * f.
func (e Expr) Mul(f Expr) Expr {
	product := e.Times(f.constant)
	for _, t := range f.terms {
		product = product.Add(t.expr().Times(e.constant))
		for _, s := range e.terms {
			atoms := slices.Concat(s.atoms, t.atoms)
			slices.SortFunc(atoms, compareAtoms)
			product = product.Add(term{s.coef * t.coef, atoms}.expr())
		}
	}
	return product
}

// Terms returns how many terms e is the sum of, and at least 1.
func (e Expr) Terms() int {
	if e.constant != 0 {
		return len(e.terms) + 1
	}
	return max(len(e.terms), 1)
}
