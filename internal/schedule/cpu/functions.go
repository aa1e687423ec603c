package cpu

import (
	"math"

	"github.com/eyrie-ml/eyrie/internal/fuse"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/kernel"
	"github.com/eyrie-ml/eyrie/internal/kernel/vmath"
	"github.com/eyrie-ml/eyrie/tensor"
)

// cheaperFunction computes an op whose surroundings spare a math function some of its work, or returns nil.
func (v *evaluation) cheaperFunction(e *fuse.Expr) *kernel.Value {
	if e.DType != tensor.F32 {
		return nil
	}
	if e.Op == graph.OpExp && e.NeverPositive {
		return vmath.ExpOfNegative(v.Builder, v.value(e.Args[0]))
	}
	if erf, addend := withNumber(e, graph.OpAdd); addend == 1 && erf.Kind == fuse.Apply && erf.Op == graph.OpErf {
		x, scale := scaled(erf.Args[0])
		return vmath.OnePlusErf(v.Builder, v.value(x), scale)
	}
	return nil
}

// scaled splits a factor near 1 off an f32.
func scaled(e *fuse.Expr) (*fuse.Expr, float64) {
	x, factor := withNumber(e, graph.OpMul)
	if dividend, divisor := withNumber(e, graph.OpDiv); dividend != nil {
		x, factor = dividend, 1/divisor
	}
	if factor >= 0.25 && factor <= 4 {
		return x, factor
	}
	return e, 1
}

// withNumber returns the operands of an f32 that is op of something and a number, or else nil and 0.
func withNumber(e *fuse.Expr, op graph.Op) (*fuse.Expr, float64) {
	if e.Kind != fuse.Apply || e.Op != op {
		return nil, 0
	}
	x, number := e.Args[0], e.Args[1]
	if x.Kind == fuse.Literal && op != graph.OpDiv {
		x, number = number, x
	}
	if number.Kind != fuse.Literal {
		return nil, 0
	}
	return x, float64(math.Float32frombits(uint32(number.Bits)))
}
