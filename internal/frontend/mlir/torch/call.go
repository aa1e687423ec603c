package torch

import (
	"fmt"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// call is an operator that is being lowered. Its methods read the operands by their places in PyTorch's schema.
// An int, a float or a bool is a tensor of rank 0.
type call struct{ *lower.Site }

// The values that are not tensors, besides a string.
type (
	none struct{}
	list []lower.Value
)

// result is what an operator gives: a tensor, several or none, or a list.
type result interface {
	*graph.Value | []*graph.Value | list
}

// op returns the rule for an operator. Tensors are rounded to their declared types, so f may give wider ones.
func op[R result](operands int, f func(c call) R) lower.Rule {
	return lower.Rule{Form: operatorForm, Operands: operands, Lower: func(s *lower.Site) []lower.Value {
		c := call{s}
		switch r := any(f(c)).(type) {
		case *graph.Value:
			return c.asDeclared(r)
		case []*graph.Value:
			return c.asDeclared(r...)
		default:
			return []lower.Value{r}
		}
	}}
}

func (c call) asDeclared(results ...*graph.Value) []lower.Value {
	if len(results) != len(c.Op.ResultTypes) {
		c.Failf("%s has %d results, not %d", c.Op.Name, len(results), len(c.Op.ResultTypes))
	}
	values := make([]lower.Value, len(results))
	for i, v := range results {
		if t := c.Op.ResultTypes[i]; !t.Unranked && len(t.Shape) == 0 && v.Rank() == 1 { // see along
			v = c.Squeeze(v, []int{0})
		}
		values[i] = c.Convert(v, c.declared(i))
	}
	return values
}

func (c call) bad(i int, want string) { c.Failf("operand %d of %s must be %s", i, c.Op.Name, want) }

// given reports whether the operand is there, and is not None.
func (c call) given(i int) bool {
	if i >= len(c.Operands) {
		return false
	}
	_, isNone := c.Operands[i].(none)
	return !isNone
}

func (c call) optional(i int) *graph.Value {
	if !c.given(i) {
		return nil
	}
	return c.Arg(i)
}

// items returns a call whose operands are the items of a list. Anything else counts as a list of one, and None as empty.
func (c call) items(i int) call {
	site := *c.Site
	switch items, isList := c.Operands[min(i, len(c.Operands)-1)].(list); {
	case !c.given(i):
		site.Operands = nil
	case isList:
		site.Operands = items
	default:
		site.Operands = c.Operands[i : i+1]
	}
	return call{&site}
}

// each reads every item of a list.
func each[T any](c call, i int, read func(call, int) T) []T {
	items := c.items(i)
	all := make([]T, len(items.Operands))
	for j := range all {
		all[j] = read(items, j)
	}
	return all
}

func (c call) tensors(i int) []*graph.Value { return c.items(i).Args() }

func (c call) scalar(i int) *graph.Value {
	if c.Arg(i).Rank() != 0 {
		c.bad(i, "a scalar")
	}
	return c.Arg(i)
}

// size reads an int that may depend on sizes or on data. Huge ones, which stand for the end of an axis, stay huge.
func (c call) size(i int) dim.Expr {
	if c.scalar(i).DType.IsFloat() {
		c.bad(i, "an int")
	}
	if known := c.Arg(i).Splat(); known != nil {
		return dim.Const(min(max(known.Int(0), -2*graph.MaxElements), 2*graph.MaxElements))
	}
	return c.MeasureSigned(c.Arg(i))[0]
}

func (c call) sizeOr(i int, otherwise dim.Expr) dim.Expr {
	if !c.given(i) {
		return otherwise
	}
	return c.size(i)
}

func (c call) sizes(i int) dim.Shape {
	if len(c.items(i).Operands) > 2*graph.MaxRank {
		c.bad(i, "a shorter list")
	}
	return each(c, i, call.size)
}

func (c call) integer(i int) int {
	n, known := c.size(i).Const()
	if !known {
		c.Unsupportedf("an option that is not a constant")
	}
	if n < -dim.MaxSize || n > dim.MaxSize {
		c.Failf("%d is out of range for %s", n, c.Op.Name)
	}
	return int(n)
}

func (c call) integers(i int) []int { return each(c, i, call.integer) }

func (c call) flag(i int) bool { return c.given(i) && c.integer(i) != 0 }

func (c call) float(i int) float64 {
	if known := c.scalar(i).Splat(); known != nil {
		return known.Float(0)
	}
	if c.Arg(i).DType.IsFloat() {
		c.Unsupportedf("an option that is not a constant")
	}
	return float64(c.integer(i))
}

func (c call) floatOr(i int, otherwise float64) float64 {
	if !c.given(i) {
		return otherwise
	}
	return c.float(i)
}

func (c call) text(i int) string {
	text, ok := c.Operands[i].(string)
	if !ok {
		c.bad(i, "a string")
	}
	return text
}

// choice returns the meaning of a string.
func choice[T any](c call, i int, meanings map[string]T) T {
	meaning, ok := meanings[c.text(i)]
	if !ok {
		c.Unsupportedf("the mode %.60q", c.text(i))
	}
	return meaning
}

// axis reads an axis, which counts from the end if it is negative.
func (c call) axis(i, rank int) int {
	axis := c.integer(i)
	if axis < -rank || axis >= rank {
		c.Failf("axis %d is out of range for rank %d", axis, rank)
	}
	return (axis + rank) % rank
}

// axes reads a list of different axes.
func (c call) axes(i, rank int) []int {
	axes := each(c, i, func(c call, j int) int { return c.axis(j, rank) })
	if len(graph.OtherAxes(rank, axes))+len(axes) != rank {
		c.Failf("an axis occurs twice in %v", axes)
	}
	return axes
}

// along returns the first operand and one of its axes. PyTorch lets a scalar stand for a vector of one element.
func (c call) along(i int) (*graph.Value, int) {
	x := c.atLeastVector(c.Arg(0))
	return x, c.axis(i, x.Rank())
}

func (c call) atLeastVector(x *graph.Value) *graph.Value { return c.withRank(x, 1) }

// withRank adds leading axes until x has at least the given rank.
func (c call) withRank(x *graph.Value, rank int) *graph.Value {
	return c.Unsqueeze(x, graph.AxisRange(0, max(rank-x.Rank(), 0)))
}

// ranked returns an operand that has at least the given rank.
func (c call) ranked(i, least int) *graph.Value {
	if c.Arg(i).Rank() < least {
		c.bad(i, fmt.Sprintf("of rank %d or more", least))
	}
	return c.Arg(i)
}

func listOf(tensors []*graph.Value) list { return lower.Values(tensors) }

func several(results ...*graph.Value) []*graph.Value { return results }
