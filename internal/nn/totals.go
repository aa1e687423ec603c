package nn

import (
	"errors"
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// A Total is a tensor that a nest of loops updates at every point.
type Total struct {
	Initial *graph.Value
	Axes    []int // of the domain, one for each of the tensor's
}

// Totals returns what is left of the totals after a block has updated them at each point, in row-major order.
// The block takes the inputs and then the totals' elements, and gives their next values.
//
// Sums of products become dots, and other updates that may be regrouped become reductions. The rest run as a loop.
func (d Domain) Totals(block *graph.Block, inputs []Field, totals []Total) []*graph.Value {
	params := slices.Clone(inputs)
	for _, t := range totals {
		params = append(params, d.Along(t.Initial, t.Axes))
	}
	u := updates{d.Bind(block, params), inputs, totals, block.Params[len(inputs):], map[*graph.Value]bool{}}
	u.markRunning()
	results, checked := make([]*graph.Value, len(totals)), false
	for i, t := range totals {
		if results[i] != nil {
			continue
		}
		if f, ok := u.atOnce(i); ok {
			results[i] = d.Over(f, t.Axes)
		} else {
			u.inTurn(t.Axes, results)
			checked = true
		}
	}
	if !checked {
		u.Check()
	}
	return results
}

type updates struct {
	*Pointwise
	inputs  []Field
	totals  []Total
	params  []*graph.Value        // of the totals
	running map[*graph.Value]bool // the values that depend on an earlier point
}

func (u updates) markRunning() {
	for i, t := range u.totals {
		u.running[u.params[i]] = len(t.Axes) < len(u.Shape)
	}
	spread(u.block, u.running)
}

// spread marks the values of a block that are computed from marked ones.
func spread(block *graph.Block, marked map[*graph.Value]bool) {
	for _, n := range block.Nodes {
		for _, v := range n.Results {
			marked[v] = slices.ContainsFunc(n.Args, func(arg *graph.Value) bool { return marked[arg] })
		}
	}
}

func (u updates) across(i int) []int { return graph.OtherAxes(len(u.Shape), u.totals[i].Axes) }

// atOnce returns a total if it has a form whose points need not be taken in turn.
func (u updates) atOnce(i int) (Field, bool) {
	next, own, across := u.block.Results[i], u.params[i], u.across(i)
	switch {
	case slices.ContainsFunc(u.block.Nodes, u.checksRunning):
		return Field{}, false
	case len(across) == 0 && !u.running[next], next == own:
		return u.Of(next), true
	case len(across) == 0:
		return Field{}, false
	}
	if op, term := u.extremeOfNumbers(next, own); term != nil {
		return u.numbersOnly(op, u.Of(own), u.Of(term), across), true
	}
	if f, ok := u.combined(next, own, across); ok {
		return f, true
	}
	return u.chosen(i)
}

func (u updates) checksRunning(n *graph.Node) bool {
	return n.Op.HasEffect() && slices.ContainsFunc(n.Args, func(v *graph.Value) bool { return u.running[v] })
}

// withoutSign looks through a change of an integer's sign.
func withoutSign(v *graph.Value) *graph.Value {
	for v.DType.IsInteger() && v.From(graph.OpBitcast) != nil && v.Node.Args[0].DType.IsInteger() {
		v = v.Node.Args[0]
	}
	return v
}

// combined handles own op a op b ..., where a and b do not depend on earlier points.
func (u updates) combined(next, own *graph.Value, across []int) (Field, bool) {
	var chain []*graph.Node
	for v := withoutSign(next); v != own; {
		n := v.Node
		if n == nil || len(n.Args) != 2 || u.running[n.Args[0]] == u.running[n.Args[1]] || !regroups(n, u.running[n.Args[0]]) ||
			len(chain) > 0 && (combinerOf(n) != combinerOf(chain[0]) || v.DType != chain[0].Results[0].DType) {
			return Field{}, false
		}
		chain = append(chain, n)
		v, _ = u.split(n)
		v = withoutSign(v)
	}
	total := u.Of(own)
	for _, n := range slices.Backward(chain) {
		_, term := u.split(n)
		all := u.foldTerm(combinerOf(n), term, across)
		if total = u.bitcast(total, term.DType); n.Op == graph.OpSub || !u.isIdentity(n.Op, total) {
			all = u.Each(n.Op, total, all)
		}
		total = all
	}
	return u.bitcast(total, own.DType), true
}

func (u updates) bitcast(f Field, to tensor.DType) Field { return f.WithSource(u.Bitcast(f.value, to)) }

func regroups(n *graph.Node, totalFirst bool) bool {
	switch n.Op {
	case graph.OpAdd, graph.OpMul, graph.OpMin, graph.OpMax, graph.OpAnd, graph.OpOr, graph.OpXor:
		return true
	}
	return n.Op == graph.OpSub && totalFirst
}

func combinerOf(n *graph.Node) graph.Op {
	if n.Op == graph.OpSub {
		return graph.OpAdd
	}
	return n.Op
}

// split returns the operand that depends on earlier points, and the other.
func (u updates) split(n *graph.Node) (running, term *graph.Value) {
	if u.running[n.Args[0]] {
		return n.Args[0], n.Args[1]
	}
	return n.Args[1], n.Args[0]
}

func (d Domain) isIdentity(op graph.Op, f Field) bool {
	splat := f.value.Splat()
	return splat != nil && slices.Equal(splat.Bytes(), d.Identity(op, f.DType()).Splat().Bytes())
}

func (u updates) foldTerm(op graph.Op, term *graph.Value, across []int) Field {
	if product := term.From(graph.OpMul); op == graph.OpAdd && u.nodes[product] {
		return u.Contract(u.Of(product.Args[0]), u.Of(product.Args[1]), across)
	}
	return u.Across(op, u.Of(term), across)
}

// extremeOfNumbers finds a minimum or maximum in which each operand that is NaN is replaced by the other.
func (u updates) extremeOfNumbers(next, own *graph.Value) (op graph.Op, term *graph.Value) {
	n := next.Node
	if n == nil || n.Op != graph.OpMin && n.Op != graph.OpMax {
		return 0, nil
	}
	unlessNaN := func(v *graph.Value) (x, otherwise *graph.Value) {
		if s := v.From(graph.OpSelect); s != nil && s.Args[0].From(graph.OpNe) != nil && slices.Equal(s.Args[0].Node.Args, []*graph.Value{s.Args[2], s.Args[2]}) {
			return s.Args[2], s.Args[1]
		}
		return nil, nil
	}
	x, y := unlessNaN(n.Args[0])
	if second, first := unlessNaN(n.Args[1]); x == nil || first != x || second != y {
		return 0, nil
	}
	if y == own {
		x, y = y, x
	}
	if x != own || u.running[y] {
		return 0, nil
	}
	return n.Op, y
}

func (d Domain) isNumber(f Field) Field { return d.Each(graph.OpEq, f, f) }

func (d Domain) isNeverNaN(f Field) bool {
	return f.value.Splat() != nil && !math.IsNaN(f.value.Splat().Float(0))
}

// orIdentity returns f where cond holds, and elsewhere what op passes over.
func (d Domain) orIdentity(op graph.Op, cond, f Field) Field {
	return d.Each(graph.OpSelect, cond, f, Uniform(d.Identity(op, f.DType())))
}

// numbersOnly is a minimum or maximum that is NaN only if all its terms are.
func (d Domain) numbersOnly(op graph.Op, initial, terms Field, across []int) Field {
	total := d.Each(op, d.orIdentity(op, d.isNumber(initial), initial), d.Across(op, d.orIdentity(op, d.isNumber(terms), terms), across))
	if d.isNeverNaN(initial) {
		return total
	}
	return d.Each(graph.OpSelect, d.Across(graph.OpMax, d.isNumber(terms), across), total, initial)
}

// inTurn loops over the axes that are not kept, for all totals that keep the same ones.
func (u updates) inTurn(kept []int, results []*graph.Value) {
	across := graph.OtherAxes(len(u.Shape), kept)
	var members []int
	var first []*graph.Value
	foreign := map[*graph.Value]bool{}
	for i, t := range u.totals {
		if slices.Equal(u.across(i), across) {
			members, first = append(members, i), append(first, t.Initial)
		} else {
			foreign[u.params[i]] = true
		}
	}
	spread(u.block, foreign)
	if len(across) == 0 || slices.ContainsFunc(members, func(i int) bool { return foreign[u.block.Results[i]] }) {
		u.Failf("one result depends on another that is reduced along other axes%.0w", errors.ErrUnsupported)
	}
	inputs := make([]*graph.Value, len(u.inputs))
	for i, f := range u.inputs {
		inputs[i] = u.Over(f, f.Axes)
	}
	count := u.Size(tensor.I64, graph.Pick(u.Shape, across).Count())
	last, _ := u.Loop(count, nil, first, func(step *graph.Value, carried []*graph.Value) (next graph.Step) {
		index := u.pointAt(step, across)
		var params []Field
		for i, f := range u.inputs {
			params = append(params, u.Read(inputs[i], graph.Pick(index, f.Axes)...))
		}
		params = append(params, u.all(u.params)...)
		for j, i := range members {
			params[len(inputs)+i] = u.Along(carried[j], u.totals[i].Axes)
		}
		body := u.Bind(u.block, params)
		body.Check()
		for _, i := range members {
			next.Carried = append(next.Carried, u.Over(body.Of(u.block.Results[i]), u.totals[i].Axes))
		}
		return next
	})
	for j, i := range members {
		results[i] = last[j]
	}
}

// pointAt returns an index for each axis: along some, that of a position in their row-major order.
func (d Domain) pointAt(position *graph.Value, axes []int) []Field {
	index := make([]Field, len(d.Shape))
	for axis, size := range slices.Backward(d.Shape) {
		switch {
		case axis == axes[0]:
			index[axis] = Uniform(position)
		case slices.Contains(axes, axis):
			index[axis], position = Uniform(d.WithSize(graph.OpRem, position, size)), d.WithSize(graph.OpDiv, position, size)
		default:
			index[axis] = d.Index(axis)
		}
	}
	return index
}
