package nn

import (
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// DotRows gives the [rows, others] products of the rows of x with those of y.
func (b Builder) DotRows(x, y *graph.Value) *graph.Value {
	return b.MatMul(x, b.Transpose(y, []int{1, 0}))
}

// SquaredDistances is [Builder.DotRows] for distances. It subtracts first, so far-off points lose no digits.
func (b Builder) SquaredDistances(x, y *graph.Value) *graph.Value {
	b.RequireEqual(x.Shape[1], y.Shape[1], "the rows of ", x.Shape, " and ", y.Shape, " differ in length")
	shape := dim.Shape{x.Shape[0], y.Shape[1], y.Shape[0]}
	apart := b.Apply(graph.OpSub, b.BroadcastFrom(x, shape, 0), b.BroadcastTo(b.Transpose(y, []int{1, 0}), shape))
	return b.SumSquares(apart, []int{1})
}

// Contests are those between each pair of a number of classes: 0 and 1, 0 and 2, and so on.
// The first of a pair wins if its score is positive.
type Contests struct {
	Builder
	Classes int
}

// Count returns how many contests there are.
func (c Contests) Count() int { return c.Classes * (c.Classes - 1) / 2 }

func (c Contests) each(visit func(contest, first, second int)) {
	contest := 0
	for first := range c.Classes {
		for second := first + 1; second < c.Classes; second++ {
			visit(contest, first, second)
			contest++
		}
	}
}

// Scores weighs [rows, vectors] of similarities, of which each class in turn has a
// count. The weights are [classes - 1, vectors], a row for each of a vector's rivals.
func (c Contests) Scores(similarities, weights *graph.Value, counts []int) *graph.Value {
	parts, start := make([]*graph.Value, c.Classes), 0
	for class, count := range counts {
		from, size := dim.Const(start), dim.Const(count)
		parts[class], start = c.DotRows(c.SliceAxis(similarities, 1, from, size), c.SliceAxis(weights, 1, from, size)), start+count
	}
	var firsts, seconds []int
	c.each(func(_, first, second int) {
		firsts, seconds = append(firsts, first*(c.Classes-1)+second-1), append(seconds, second*(c.Classes-1)+first)
	})
	all := c.Concat(1, parts...)
	return c.Apply(graph.OpAdd, c.Take(all, ListOf(c.Builder, tensor.I32, firsts), 1), c.Take(all, ListOf(c.Builder, tensor.I32, seconds), 1))
}

// square takes the first class's share of each contest to [rows, classes, classes] of each one's share against each other.
func (c Contests) square(shares *graph.Value) *graph.Value {
	places := make([]int, c.Classes*c.Classes)
	c.each(func(contest, first, second int) {
		places[first*c.Classes+second], places[second*c.Classes+first] = 1+contest, 1+c.Count()+contest
	})
	zero := c.Fill(c.Scalar(shares.DType, 0), dim.Shape{shares.Shape[0], dim.Const(1)})
	return c.Take(c.Concat(1, zero, shares, c.oneMinus(shares)), c.Reshape(ListOf(c.Builder, tensor.I32, places), dim.Fixed(c.Classes, c.Classes)), 1)
}

// Wins counts the contests that each class wins.
func (c Contests) Wins(scores *graph.Value) *graph.Value {
	return c.Sum(c.square(c.Convert(c.Apply(graph.OpLt, c.Like(scores, 0), scores), scores.DType)), []int{2})
}

// Probabilities finds those of the classes from the chance that the first wins each contest. It is the
// second method of Wu, Lin and Weng (2004), which minimises p·Qp, and stops for each row where LIBSVM does.
func (c Contests) Probabilities(chances *graph.Value) *graph.Value {
	const leastChance, maxSweeps, tolerance = 1e-7, 100, 0.005
	wins := c.square(c.Clamp(chances, leastChance, 1-leastChance))
	losses, classes := c.Transpose(wins, []int{0, 2, 1}), dim.Const(c.Classes)
	diagonal := c.SumSquares(losses, []int{2})
	q := c.Apply(graph.OpSelect, c.BroadcastTo(c.Eye(classes, classes, 0), wins.Shape),
		c.BroadcastFrom(diagonal, wins.Shape, 0), c.Apply(graph.OpNeg, c.Apply(graph.OpMul, wins, losses)))
	last, _ := c.Loop(c.Integer(tensor.I64, maxSweeps), nil, []*graph.Value{c.Like(diagonal, 1/float64(c.Classes))}, func(_ *graph.Value, carried []*graph.Value) graph.Step {
		p := carried[0]
		qp := c.Sum(c.Apply(graph.OpMul, q, c.Broadcast(p, q.Shape, []int{0, 2})), []int{2})
		fault := c.Fold(graph.OpMax, c.Apply(graph.OpAbs, c.excess(p, qp)), []int{1})
		unsettled := c.Apply(graph.OpLe, c.Like(fault, tolerance/float64(c.Classes)), fault)
		p = c.Apply(graph.OpSelect, c.BroadcastFrom(c.Apply(graph.OpOr, unsettled, c.IsNaN(fault)), p.Shape, 0), c.sweep(q, diagonal, p, qp), p)
		return graph.Step{Continue: c.ReduceWith(graph.OpOr, unsettled, []int{0}), Carried: []*graph.Value{p}}
	})
	return last[0]
}

// excess returns Qp - p·Qp, which is 0 at the minimum.
func (c Contests) excess(p, qp *graph.Value) *graph.Value {
	return c.withReduced(graph.OpSub, qp, c.Sum(c.Apply(graph.OpMul, p, qp), []int{1}), []int{1})
}

// sweep improves each class's probability in turn.
func (c Contests) sweep(q, diagonal, p, qp *graph.Value) *graph.Value {
	last, _ := c.Loop(c.Integer(tensor.I64, int64(c.Classes)), nil, []*graph.Value{p, qp}, func(class *graph.Value, carried []*graph.Value) graph.Step {
		p, qp := carried[0], carried[1]
		fall := c.BroadcastFrom(c.Take(c.Apply(graph.OpDiv, c.excess(p, qp), diagonal), class, 1), p.Shape, 0)
		lower := func(x, by *graph.Value) *graph.Value {
			return c.Apply(graph.OpDiv, c.Apply(graph.OpSub, x, c.Apply(graph.OpMul, fall, by)), c.oneMinus(fall))
		}
		only := c.Convert(c.Elementwise(graph.OpEq, c.Builder.Count(tensor.I64, p.Shape[1]), class), p.DType)
		return graph.Step{Carried: []*graph.Value{lower(p, c.BroadcastTo(only, p.Shape)), lower(qp, c.Take(q, class, 1))}}
	})
	return last[0]
}
