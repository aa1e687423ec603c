package nn

import (
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Interpolation says how many elements on each side of a position give its value.
type Interpolation uint8

// The ways to interpolate.
const (
	Nearest Interpolation = iota
	Linear
	Cubic
)

// Filter weighs the elements near a position that may lie between them.
type Filter struct {
	Interpolation
	CubicSlope float64 // of Keys' cubic at distance 1: usually -0.5 or -0.75
}

// A neighbour is one of the elements along an axis that each position is made of.
type neighbour struct {
	index  *graph.Value // a whole float, until it is confined
	weight *graph.Value
}

// neighbours returns those of each position. Halfway between two, the nearest is the even one.
func (b Builder) neighbours(position *graph.Value, f Filter) []neighbour {
	if f.Interpolation == Nearest {
		return []neighbour{{b.Apply(graph.OpRound, position), b.Like(position, 1)}}
	}
	below, reach := b.Apply(graph.OpFloor, position), int(f.Interpolation)
	fraction := b.Apply(graph.OpSub, position, below)
	var all []neighbour
	for offset := float64(1 - reach); offset <= float64(reach); offset++ {
		all = append(all, neighbour{b.WithNumber(graph.OpAdd, below, offset), b.filterWeight(b.WithNumber(graph.OpSub, fraction, offset), f)})
	}
	return all
}

// filterWeight is exactly 0 at every whole distance but 0.
func (b Builder) filterWeight(distance *graph.Value, f Filter) *graph.Value {
	d := b.WithNumber(graph.OpMin, b.Apply(graph.OpAbs, distance), float64(f.Interpolation))
	rest := b.Apply(graph.OpSub, b.Like(d, 1), d)
	if f.Interpolation == Linear {
		return rest
	}
	near := b.Apply(graph.OpSub, b.WithNumber(graph.OpAdd, d, 1), b.Scale(b.Square(d), f.CubicSlope+2))
	far := b.Scale(b.Square(b.WithNumber(graph.OpSub, d, 2)), -f.CubicSlope)
	return b.Apply(graph.OpMul, rest, b.Apply(graph.OpSelect, b.WithNumber(graph.OpLe, d, 1), near, far))
}

// confine turns whole floats into indices, moving those outside an axis to its nearer end.
func (b Builder) confine(index *graph.Value, size dim.Expr) *graph.Value {
	return b.WithSize(graph.OpMin, b.Relu(b.Convert(index, tensor.I64)), size.Plus(-1))
}

// between reports where x is at least low and at most high.
func (b Builder) between(x *graph.Value, low float64, high dim.Expr) *graph.Value {
	return b.Apply(graph.OpAnd, b.Apply(graph.OpLe, b.Like(x, low), x), b.WithSize(graph.OpLe, x, high))
}

// withinAxis takes the weight from a neighbour that lies outside an axis.
func (b Builder) withinAxis(n neighbour, size dim.Expr) neighbour {
	return neighbour{n.index, b.zeroUnless(b.between(n.index, 0, size.Plus(-1)), n.weight)}
}

// A blend reads data at positions that lie between its elements.
type blend struct {
	// index holds the gather's indices, but for the sampled axes.
	data  *graph.Value
	index []*graph.Value
	// along lists the neighbours for each sampled axis, of which first is the first.
	first int
	along [][]neighbour
	// spread gives a neighbour's index or weight the shape of the result.
	spread func(axis int, v *graph.Value) *graph.Value
}

// blend joins the weighted neighbours with op.
func (b Builder) blend(op graph.Op, s blend) *graph.Value {
	var from func(axis int) *graph.Value
	from = func(axis int) (total *graph.Value) {
		if axis == len(s.along) {
			return b.Gather(s.data, s.index...)
		}
		for _, n := range s.along[axis] {
			s.index[s.first+axis] = s.spread(axis, b.confine(n.index, s.data.Shape[s.first+axis]))
			term := b.weigh(from(axis+1), s.spread(axis, b.Convert(n.weight, s.data.DType)))
			if total != nil {
				term = b.Apply(op, total, term)
			}
			total = term
		}
		return total
	}
	return from(0)
}

// weigh multiplies, but an element without weight counts for nothing even if it is not finite.
func (b Builder) weigh(x, weight *graph.Value) *graph.Value {
	return b.zeroUnless(b.WithNumber(graph.OpNe, weight, 0), b.Apply(graph.OpMul, x, weight))
}

// requireSamples makes sure that there is something to read along the axes of x, if anything is wanted.
func (b Builder) requireSamples(x *graph.Value, axes []int, wanted dim.Expr) {
	for _, axis := range axes {
		b.Require(x.Shape[axis].Sub(dim.Min(wanted, dim.Const(1))), "axis ", axis, " of ", x.Shape, " has no element to sample")
	}
}

// interpolated computes f in floating point. Integers are rounded to the nearest.
func (b Builder) interpolated(x *graph.Value, f func(x *graph.Value) *graph.Value) *graph.Value {
	switch {
	case x.DType == tensor.Bool:
		b.Failf("cannot interpolate %s", x.Type)
	case x.DType.IsFloat():
		return b.inFloat(x, f)
	}
	wide := tensor.F64
	if fitsF32(x) {
		wide = tensor.F32
	}
	return b.Convert(b.Apply(graph.OpRound, f(b.Convert(x, wide))), x.DType)
}
