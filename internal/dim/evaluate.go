package dim

import "slices"

// Arithmetic computes expressions in some other representation: numbers, or
// the registers of a program that is being written.
type Arithmetic[T any] interface {
	Const(n int64) T
	// Known returns the value of part of an expression, if the caller has one.
	// It must have one for every named size and variable.
	Known(e Expr) (T, bool)
	Sum(terms []T) T
	Mul(x, y T) T
	Div(x, y T) T // rounding down
	Mod(x, y T) T
	Min(x, y T) T
	Max(x, y T) T
}

// Compute evaluates e with the given arithmetic.
func Compute[T any](e Expr, with Arithmetic[T]) T {
	if n, ok := e.Const(); ok {
		return with.Const(n)
	}
	// The factors without variables go first, since a caller may know their product.
	parts := make([]T, 0, len(e.terms)+1)
	for _, t := range e.terms {
		product := with.Const(t.coef)
		for _, indexed := range []bool{false, true} {
			for _, a := range t.atoms {
				if a.indexed == indexed {
					product = with.Mul(product, computeAtom(a, with))
				}
			}
		}
		parts = append(parts, product)
	}
	if e.constant != 0 {
		parts = append(parts, with.Const(e.constant))
	}
	return with.Sum(parts)
}

func computeAtom[T any](a *atom, with Arithmetic[T]) T {
	if v, ok := with.Known(a.expr()); ok {
		return v
	}
	if a.kind <= kindVar {
		panic("dim: no value for " + a.name)
	}
	x, y := Compute(a.x, with), Compute(a.y, with)
	switch a.kind {
	case kindDiv:
		return with.Div(x, y)
	case kindMod:
		return with.Mod(x, y)
	case kindMin:
		return with.Min(x, y)
	case kindMax:
		return with.Max(x, y)
	}
	return with.Mul(with.Max(x, y), with.Min(with.Min(x, y), with.Const(1)))
}

// Eval returns e's value, given the value of each named size and variable.
func (e Expr) Eval(value func(name string) int64) int64 { return Compute(e, numbers(value)) }

// typicalSize stands in for a named size when a choice needs a number.
const typicalSize = 128

// Guess returns e's value for ordinary sizes. It steers choices, never results.
func (e Expr) Guess() int64 { return e.Eval(func(string) int64 { return typicalSize }) }

// Smallest returns the value when every named size is 1, which is usually the least above 0.
func (e Expr) Smallest() int64 { return e.Eval(func(string) int64 { return 1 }) }

type numbers func(name string) int64

func (numbers) Const(n int64) int64 { return n }

func (value numbers) Known(e Expr) (int64, bool) {
	if a := e.atom(); a.kind <= kindVar {
		return value(a.name), true
	}
	return 0, false
}

func (numbers) Sum(terms []int64) (sum int64) {
	for _, t := range terms {
		sum += t
	}
	return sum
}

func (numbers) Mul(x, y int64) int64 { return x * y }
func (numbers) Div(x, y int64) int64 { return floorDiv(x, y) }
func (numbers) Mod(x, y int64) int64 { return x - y*floorDiv(x, y) }
func (numbers) Min(x, y int64) int64 { return min(x, y) }
func (numbers) Max(x, y int64) int64 { return max(x, y) }

// Uses reports whether e holds the named size or variable v.
func (e Expr) Uses(v Expr) bool { return e.uses(v.atom()) }

func (e Expr) uses(v *atom) bool {
	return slices.ContainsFunc(e.terms, func(t term) bool {
		return slices.ContainsFunc(t.atoms, func(a *atom) bool { return a.uses(v) })
	})
}

func (a *atom) uses(v *atom) bool {
	if a.kind <= kindVar {
		return a.kind == v.kind && a.name == v.name
	}
	return a.x.uses(v) || a.y.uses(v)
}

// Symbols returns the names of the sizes in e, in order and without repeats.
func (e Expr) Symbols() []string {
	var names []string
	for _, t := range e.terms {
		for _, a := range t.atoms {
			if a.kind == kindSymbol {
				names = append(names, a.name)
			} else if a.kind != kindVar {
				names = slices.Concat(names, a.x.Symbols(), a.y.Symbols())
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Substitute returns e, simplified, with the named size or variable v replaced.
func (e Expr) Substitute(v, with Expr) Expr {
	old := v.atom()
	if !e.uses(old) {
		return e
	}
	sum := Const(e.constant)
	for _, t := range e.terms {
		product := Const(t.coef)
		for _, a := range t.atoms {
			switch {
			case !a.uses(old):
				product = product.Mul(a.expr())
			case a.kind <= kindVar:
				product = product.Mul(with)
			default:
				product = product.Mul(apply(a.kind, a.x.Substitute(v, with), a.y.Substitute(v, with)))
			}
		}
		sum = sum.Add(product)
	}
	return recombine(sum)
}

func apply(k kind, x, y Expr) Expr {
	switch k {
	case kindDiv:
		return Div(x, y)
	case kindMod:
		return Mod(x, y)
	case kindBroadcast:
		return Broadcast(x, y)
	}
	return extreme(k, x, y)
}

// Stride returns how much e grows with each step of the variable v, if that
// is the same for every step.
func (e Expr) Stride(v Expr) (Expr, bool) {
	stride, rest := longDivide(e, v)
	return stride, !stride.Uses(v) && !rest.Uses(v)
}
