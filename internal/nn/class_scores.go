package nn

import (
	"math"

	"github.com/eyrie-ml/eyrie/internal/graph"
)

// RoughProbit inverts the normal distribution by Winitzki's formula for the inverse
// of erf, to about 2 parts in 1000.
func (b Builder) RoughProbit(p *graph.Value) *graph.Value {
	const a = 0.147
	x := b.WithNumber(graph.OpSub, b.Scale(p, 2), 1)
	log := b.Apply(graph.OpLog, b.Apply(graph.OpMul, b.oneMinus(x), b.WithNumber(graph.OpAdd, x, 1)))
	v := b.WithNumber(graph.OpAdd, b.Scale(log, 0.5), 2/(math.Pi*a))
	root := b.Apply(graph.OpSqrt, b.Apply(graph.OpSub, b.Square(v), b.Scale(log, 1/a)))
	return b.Apply(graph.OpMul, b.Sign(x), b.Apply(graph.OpSqrt, b.Scale(b.Relu(b.Apply(graph.OpSub, root, v)), 2)))
}

// WithComplement puts 1 - p before a column of probabilities.
func (b Builder) WithComplement(p *graph.Value) *graph.Value { return b.Concat(1, b.oneMinus(p), p) }

// WithOpposite puts -x before a column of scores.
func (b Builder) WithOpposite(x *graph.Value) *graph.Value {
	return b.Concat(1, b.Apply(graph.OpNeg, x), x)
}
