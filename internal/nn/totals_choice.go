package nn

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// A contest is the comparison by which a point's key displaces the best so far, as in an argmax.
type contest struct {
	extreme graph.Op // min or max
	strict  bool
	key     *graph.Value
	best    int // among the totals
}

// chosen handles a total that takes its value from the last point to win a contest.
func (u updates) chosen(i int) (Field, bool) {
	c, prize, ok := u.contestFor(i)
	if !ok || !slices.Equal(u.across(c.best), u.across(i)) {
		return Field{}, false
	}
	next, own, across := u.block.Results[c.best], u.params[c.best], u.across(i)
	key, initial := u.Of(c.key), u.Of(own)
	position, tie := u.position(across), graph.OpMin
	runs := u.isNumber(key)
	keeps, kept, _ := u.contestFor(c.best)
	op, term := u.extremeOfNumbers(next, own)
	switch n := next.From(c.extreme); {
	case keeps == c && kept == c.key, op == c.extreme && term == c.key && u.isNeverNaN(initial):
	case n != nil && slices.Contains(n.Args, own) && slices.Contains(n.Args, c.key):
		if key.DType().IsFloat() { // Nothing wins against a NaN, which such a best keeps.
			runs = u.Each(graph.OpLt, position, u.Across(graph.OpMin, u.orIdentity(graph.OpMin, u.Each(graph.OpNot, runs), position), across))
		}
	default:
		return Field{}, false
	}
	beats, sides := graph.OpLt, []Field{key, initial}
	if !c.strict {
		beats, tie = graph.OpLe, graph.OpMax
	}
	if c.extreme == graph.OpMax {
		slices.Reverse(sides)
	}
	runs = u.Each(graph.OpAnd, runs, u.Each(beats, sides...))
	wins := u.Each(graph.OpAnd, runs, u.Each(graph.OpEq, key, u.Across(c.extreme, u.orIdentity(c.extreme, runs, key), across)))
	winner := u.Across(tie, u.orIdentity(tie, wins, position), across)
	won := u.Across(graph.OpMax, u.orIdentity(graph.OpMax, u.Each(graph.OpEq, position, winner), u.Of(prize)), across)
	return u.Each(graph.OpSelect, u.Each(graph.OpEq, winner, Uniform(u.Identity(tie, winner.DType()))), u.Of(u.params[i]), won), true
}

// contestFor matches the update of a total with select(key beats best, prize, own).
func (u updates) contestFor(i int) (c contest, prize *graph.Value, ok bool) {
	choice := u.block.Results[i].From(graph.OpSelect)
	if choice == nil {
		return c, nil, false
	}
	compare, prize, otherwise := choice.Args[0].Node, choice.Args[1], choice.Args[2]
	if compare == nil || compare.Op != graph.OpLt && compare.Op != graph.OpLe {
		return c, nil, false
	}
	low, high := compare.Args[0], compare.Args[1]
	c = contest{extreme: graph.OpMax, strict: compare.Op == graph.OpLt}
	if prize == u.params[i] && !low.DType.IsFloat() { // Without NaNs, a comparison has an opposite.
		prize, otherwise, low, high, c.strict = otherwise, prize, high, low, !c.strict
	}
	if u.running[high] {
		c.extreme, low, high = graph.OpMin, high, low
	}
	c.key, c.best = high, slices.Index(u.params, low)
	if otherwise != u.params[i] || c.best < 0 || u.running[c.key] || u.running[prize] {
		return contest{}, nil, false
	}
	return c, prize, true
}

// position returns each point's place in the row-major order of some axes.
func (d Domain) position(axes []int) Field {
	shape, dtype := graph.Pick(d.Shape, axes), tensor.I64
	if _, most := shape.Count().Bounds(); most <= math.MaxInt32 { // narrow lanes are more
		dtype = tensor.I32
	}
	return d.Along(d.AssumeShape(d.Count(dtype, shape.Count()), shape), axes)
}
