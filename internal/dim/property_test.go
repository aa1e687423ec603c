package dim

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// world is one assignment of values to sizes and variables.
type world map[string]int64

func (w world) of(e Expr) int64 { return e.Eval(func(name string) int64 { return w[name] }) }

// formula is an expression beside the plain arithmetic that it was built from.
type formula struct {
	Expr
	text  string
	plain func(world) int64
}

func literal(n int64) formula {
	return formula{Const(n), fmt.Sprint(n), func(world) int64 { return n }}
}

func named(e Expr) formula {
	return formula{e, e.Name(), func(w world) int64 { return w[e.Name()] }}
}

type operator struct {
	name     string
	symbolic func(x, y Expr) Expr
	plain    func(x, y int64) int64
}

func (op operator) of(x, y formula) formula {
	text := fmt.Sprintf("%s(%s, %s)", op.name, x.text, y.text)
	return formula{op.symbolic(x.Expr, y.Expr), text, func(w world) int64 { return op.plain(x.plain(w), y.plain(w)) }}
}

func oneIf(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}

func modulo(x, y int64) int64 { return (x%y + y) % y }

var (
	add      = operator{"add", Expr.Add, func(x, y int64) int64 { return x + y }}
	mul      = operator{"mul", Expr.Mul, func(x, y int64) int64 { return x * y }}
	larger   = operator{"max", Max, func(x, y int64) int64 { return max(x, y) }}
	anywhere = []operator{
		add, add, add, mul, mul, larger,
		{"sub", Expr.Sub, func(x, y int64) int64 { return x - y }},
		{"min", Min, func(x, y int64) int64 { return min(x, y) }},
		{"less", Less, func(x, y int64) int64 { return oneIf(x < y) }},
		{"differ", Differ, func(x, y int64) int64 { return oneIf(x != y) }},
	}
	dividing = []operator{
		{"div", Div, func(x, y int64) int64 { return (x - modulo(x, y)) / y }},
		{"mod", Mod, modulo},
		{"ceildiv", CeilDiv, func(x, y int64) int64 { return (x + modulo(-x, y)) / y }},
	}
)

var (
	sizeN, sizeM = Symbol("n"), Symbol("m")
	variables    = []Expr{Var("i", sizeN), Var("j", Const(4)), Var("k", sizeN.Mul(sizeM).Times(6)), Var("l", sizeM.Plus(2))}
)

type generator struct {
	*rand.Rand
	indexed bool // with variables, whose extents then are not 0
}

func pick[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g generator) world() world {
	least := oneIf(g.indexed)
	w := world{"n": least + g.Int64N(pick[int64](g, 2, 9)), "m": least + g.Int64N(pick[int64](g, 2, 5))}
	for _, v := range variables {
		extent := max(w.of(v.Extent()), 1)
		w[v.Name()] = pick(g, 0, extent-1, g.Int64N(extent))
	}
	return w
}

func (g generator) formula(depth int) formula {
	switch choice := g.IntN(3); {
	case depth > 0 && choice == 0:
		return pick(g, dividing...).of(g.formula(depth-1), g.divisor())
	case depth > 0:
		return pick(g, anywhere...).of(g.formula(depth-1), g.formula(g.IntN(depth)))
	case choice == 0:
		return literal(pick[int64](g, -4, -1, 0, 1, 2, 3, 4, 6, 12))
	case g.indexed && g.IntN(4) > 0:
		return named(pick(g, variables...))
	}
	return named(pick(g, sizeN, sizeM))
}

// divisor is positive, and holds no variable.
func (g generator) divisor() formula {
	number, size := literal(pick[int64](g, 1, 2, 3, 4, 6, 8, 12)), named(pick(g, sizeN, sizeM))
	if !g.indexed || g.IntN(3) == 0 {
		size = pick(g, add, larger).of(size, literal(1+g.Int64N(2)))
	}
	return pick(g, number, number, size, mul.of(size, number))
}

// forAll tries a property on seeded formulas, each in several worlds.
func forAll(t *testing.T, property func(g generator, f formula) func(world) error) {
	for seed := range uint64(3000) {
		g := generator{rand.New(rand.NewPCG(seed, 0)), seed%2 == 0}
		f := g.formula(1 + g.IntN(4))
		holds := property(g, f)
		for range 12 {
			w := g.world()
			if err := holds(w); err != nil {
				t.Fatalf("%s, which became %s, at %v: %v", f.text, f.Expr, w, err)
			}
		}
	}
}

func expect(what any, got, want int64) error {
	if got != want {
		return fmt.Errorf("%v is %d, want %d", what, got, want)
	}
	return nil
}

func TestSimplifyingKeepsValues(t *testing.T) {
	forAll(t, func(_ generator, f formula) func(world) error {
		return func(w world) error { return expect("it", w.of(f.Expr), f.plain(w)) }
	})
}

func TestBoundsHold(t *testing.T) {
	forAll(t, func(_ generator, f formula) func(world) error {
		lo, hi := f.Bounds()
		return func(w world) error { return expect(interval{lo, hi}, min(max(f.plain(w), lo), hi), f.plain(w)) }
	})
}

func TestProofsHold(t *testing.T) {
	forAll(t, func(g generator, f formula) func(world) error {
		other := g.formula(g.IntN(3))
		nonNegative, atMost := f.NonNegative(), f.AtMost(other.Expr)
		return func(w world) error {
			if x, y := f.plain(w), other.plain(w); nonNegative && x < 0 || atMost && x > y {
				return fmt.Errorf("%d, though proved non-negative: %t, and at most %s = %d: %t", x, nonNegative, other.Expr, y, atMost)
			}
			return nil
		}
	})
}

func TestSubstituteKeepsValues(t *testing.T) {
	forAll(t, func(g generator, f formula) func(world) error {
		old, with := sizeN, larger.of(g.formula(g.IntN(3)), literal(0))
		if g.indexed { // a variable's replacement must stay within its extent
			old = pick(g, variables...)
			with.Expr = Mod(with.Expr, old.Extent())
		}
		replaced := f.Substitute(old, with.Expr)
		return func(w world) error {
			got := w.of(replaced)
			w[old.Name()] = w.of(with.Expr)
			return expect(fmt.Sprintf("with %s for %s, %s", with.Expr, old, replaced), got, f.plain(w))
		}
	})
}

func TestStrideIsEveryStep(t *testing.T) {
	forAll(t, func(g generator, f formula) func(world) error {
		v := pick(g, variables...)
		stride, even := f.Stride(v)
		return func(w world) error {
			if !even {
				return nil
			}
			here, steps := f.plain(w), w[v.Name()]
			w[v.Name()] = 0
			return expect(fmt.Sprintf("the sum of steps of %s along %s", stride, v), steps*w.of(stride), here-f.plain(w))
		}
	})
}

func TestTextRoundTrips(t *testing.T) {
	forAll(t, func(g generator, f formula) func(world) error {
		parsed, err := Parse(f.String())
		return func(w world) error {
			if err != nil || !g.indexed && !parsed.Equal(f.Expr) {
				return fmt.Errorf("came back as %s: %w", parsed, err)
			}
			return expect(parsed, w.of(parsed), f.plain(w))
		}
	})
}

func TestBroadcastKeepsValues(t *testing.T) {
	forAll(t, func(g generator, f formula) func(world) error {
		sizes := []formula{larger.of(f, literal(0)), larger.of(g.formula(g.IntN(2)), literal(0)), named(pick(g, sizeN, sizeM))}
		joined := Broadcast(Broadcast(sizes[0].Expr, sizes[1].Expr), sizes[2].Expr)
		return func(w world) error {
			want := int64(1)
			for _, size := range sizes {
				if n := size.plain(w); want == 1 {
					want = n
				} else if n != 1 && n != want {
					return nil // these sizes do not broadcast
				}
			}
			return expect(joined, w.of(joined), want)
		}
	})
}

// Reading a position as an index of one shape after another must find the same element.
func TestUnflattenAndFlatten(t *testing.T) {
	for seed := range uint64(1000) {
		g := generator{rand.New(rand.NewPCG(seed, 1)), true}
		from := make(Shape, 1+g.IntN(4))
		for i := range from {
			from[i] = g.divisor().Expr
		}
		to := make(Shape, len(from))
		for i, axis := range g.Perm(len(from)) {
			to[i] = from[axis]
		}
		vars := from.Vars("v")
		index := to.Unflatten(from.Flatten(vars))
		w, position := g.world(), int64(0)
		for i, v := range vars {
			w[v.Name()] = g.Int64N(w.of(from[i]))
			position = position*w.of(from[i]) + w[v.Name()]
		}
		if got := w.of(to.Flatten(index)); got != position {
			t.Fatalf("%s as %s at %v: position %d, want %d", from, to, w, got, position)
		}
		for i, size := range slices.Backward(to) {
			if got, want := w.of(index[i]), position%w.of(size); got != want {
				t.Fatalf("%s as %s at %v: %s is %d, want %d", from, to, w, index[i], got, want)
			}
			position /= w.of(size)
		}
	}
}

// Models write the largest numbers for "to the end".
func TestHugeNumbers(t *testing.T) {
	w := world{"n": 5}
	for _, huge := range []int64{math.MaxInt64, math.MaxInt64 - 1, math.MinInt64, math.MinInt64 + 1, 1 << 62} {
		for _, e := range []Expr{sizeN, sizeN.Times(-1), sizeN.Plus(-9), Const(3), Const(-huge - 1), Const(huge ^ 1)} {
			x, y := w.of(e), Const(huge)
			got := [...]int64{w.of(Min(e, y)), w.of(Max(e, y)), w.of(Less(e, y)), w.of(Less(y, e))}
			if want := [...]int64{min(x, huge), max(x, huge), oneIf(x < huge), oneIf(huge < x)}; got != want {
				t.Errorf("min, max, less and greater of %s and %d are %d, want %d", e, huge, got, want)
			}
		}
	}
}
