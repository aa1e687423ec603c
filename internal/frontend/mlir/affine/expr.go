package affine

import (
	"maps"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// An Expr is one result of a map.
type Expr struct {
	kind kind
	n    int // a constant's value or an operand's number
	x, y *Expr
}

type kind string

const (
	constant kind = "constant"
	operand  kind = "operand"
	plus     kind = "+"
	times    kind = "*"
	floorDiv kind = "floordiv"
	ceilDiv  kind = "ceildiv"
	modulo   kind = "mod"
)

var products = []kind{times, floorDiv, ceilDiv, modulo}

// Operand returns a map's operand as an expression.
func Operand(i int) *Expr { return &Expr{kind: operand, n: i} }

// Plus returns a sum.
func (e *Expr) Plus(f *Expr) *Expr { return &Expr{kind: plus, x: e, y: f} }

// Times returns a multiple.
func (e *Expr) Times(n int) *Expr { return &Expr{kind: times, x: e, y: &Expr{kind: constant, n: n}} }

// Linear is an expression as a constant plus multiples of operands.
type Linear struct {
	Offset int
	Steps  map[int]int // by operand; none is 0
}

// Operands returns, in order, those that have a step.
func (l Linear) Operands() []int { return slices.Sorted(maps.Keys(l.Steps)) }

// Plain returns the operand that the expression merely repeats, if it does.
func (l Linear) Plain() (int, bool) {
	for i, step := range l.Steps {
		return i, step == 1 && len(l.Steps) == 1 && l.Offset == 0
	}
	return 0, false
}

// Linear returns the expression's linear form, if it has one.
func (e *Expr) Linear() (Linear, bool) {
	switch e.kind {
	case constant:
		return Linear{e.n, map[int]int{}}, true
	case operand:
		return Linear{0, map[int]int{e.n: 1}}, true
	}
	x, okX := e.x.Linear()
	y, okY := e.y.Linear()
	if len(x.Steps) == 0 {
		x, y = y, x
	}
	switch {
	case okX && okY && e.kind == plus:
		x.Offset += y.Offset
		for i, step := range y.Steps {
			x.Steps[i] += step
		}
	case okX && okY && e.kind == times && len(y.Steps) == 0:
		x.Offset *= y.Offset
		for i := range x.Steps {
			x.Steps[i] *= y.Offset
		}
	default:
		return Linear{}, false
	}
	maps.DeleteFunc(x.Steps, func(_, step int) bool { return step == 0 })
	return x, true
}

// Uses reports whether the expression names an operand.
func (e *Expr) Uses(i int) bool {
	return e.kind == operand && e.n == i || e.x != nil && (e.x.Uses(i) || e.y.Uses(i))
}

// Eval computes the expression from i64 tensors whose shapes broadcast. It asks only for the operands that it uses.
func (e *Expr) Eval(s *lower.Site, operands func(i int) *graph.Value) *graph.Value {
	switch e.kind {
	case constant:
		return s.Integer(tensor.I64, int64(e.n))
	case operand:
		return operands(e.n)
	}
	args := s.Align(e.x.Eval(s, operands), e.y.Eval(s, operands))
	x, y := args[0], args[1]
	switch e.kind {
	case plus:
		return s.Apply(graph.OpAdd, x, y)
	case times:
		return s.Apply(graph.OpMul, x, y)
	case floorDiv:
		return s.FloorDiv(x, y)
	case ceilDiv:
		return s.CeilDiv(x, y)
	}
	return remainder(s, x, y)
}

func remainder(s *lower.Site, x, y *graph.Value) *graph.Value {
	return s.Apply(graph.OpSub, x, s.Apply(graph.OpMul, s.FloorDiv(x, y), y))
}
