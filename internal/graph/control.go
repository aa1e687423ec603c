package graph

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/tensor"
)

// ErrRanksDiffer is why [Builder.If] or [Builder.Loop] gives up when a value's rank depends on the way taken.
var ErrRanksDiffer = fmt.Errorf("a rank that depends on data%.0w", errors.ErrUnsupported)

// If returns what then gives, or what otherwise gives if cond is false. Both may
// use any value so far. Sizes on which they differ become new named sizes.
//
// Exporters write branches that suit only other sizes or ranks than the model's
// own, so a branch that cannot be built fails only the calls that take it.
func (b *Builder) If(cond *Value, then, otherwise func() []*Value) []*Value {
	if !cond.Equal(Type{DType: tensor.Bool}) {
		b.Failf("the condition is %s, not a bool scalar", cond.Type)
	}
	if holds, known := b.Decided(cond); known && holds {
		return then()
	} else if known {
		return otherwise()
	}
	yes, errYes := b.tryBranch(cond, true, then)
	no, errNo := b.tryBranch(cond, false, otherwise)
	switch {
	case errYes != nil && errNo != nil:
		panic(errYes)
	case errYes != nil:
		return b.onlyBranch(no, cond, 0, errYes)
	case errNo != nil:
		return b.onlyBranch(yes, cond, 1, errNo)
	case len(yes.Results) != len(no.Results):
		b.Failf("one branch gives %d results, and the other %d", len(yes.Results), len(no.Results))
	}
	types := make([]Type, len(yes.Results))
	for i, v := range yes.Results {
		types[i] = b.generalize(v.Type, b.differences(v.Type, no.Results[i].Type), yes, no)
	}
	blocks, captured := enclose(yes, no)
	return b.Emit(OpIf, Attrs{Blocks: blocks, Types: types}, append([]*Value{cond}, captured...)...)
}

func (v *Value) isAlways(n int64) bool { return len(v.elements) == 1 && v.elements[0].Is(n) }

// Decided returns the value of a condition if it is a constant, or that of a branch which is being built.
func (b *Builder) Decided(cond *Value) (holds, known bool) {
	holds = cond.isAlways(1) || b.known[outcomeKey(cond, true)] != nil
	return holds, holds || cond.isAlways(0) || b.known[outcomeKey(cond, false)] != nil
}

func outcomeKey(cond *Value, holds bool) string {
	if cond.elements != nil {
		return fmt.Sprint(sizeOutcomeMark, holds, cond.elements)
	}
	return fmt.Sprint(valueOutcomeMark, holds, cond.ID)
}

func (b *Builder) tryBranch(cond *Value, holds bool, build func() []*Value) (branch *draft, fault *Error) {
	err := Catch(func() {
		branch = b.nest(func() []*Value {
			b.share(outcomeKey(cond, holds), &Node{})
			return build()
		})
	})
	if errors.Is(err, errors.ErrUnsupported) {
		panic(err)
	}
	fault, _ = errors.AsType[*Error](err)
	return branch, fault
}

// onlyBranch continues with a branch, where the other would have failed.
func (b *Builder) onlyBranch(branch *draft, cond *Value, want int64, other *Error) []*Value {
	taken, loc := b.Measure(cond)[0], b.Loc
	b.Loc = other.Loc
	b.Require(dim.Differ(taken, dim.Const(want)).Times(-1), "these inputs take a branch that cannot run: ", other.Err.Error())
	b.Loc = loc
	b.adopt(branch)
	return branch.Results
}

// differences returns the axes on which two types of one value differ.
func (b *Builder) differences(t, u Type) (axes []int) {
	if t.DType != u.DType {
		b.Failf("one value is both %s and %s", t, u)
	}
	if t.Rank() != u.Rank() {
		b.Failf("%w: %s or %s", ErrRanksDiffer, t, u)
	}
	for axis, size := range t.Shape {
		if !size.Equal(u.Shape[axis]) {
			axes = append(axes, axis)
		}
	}
	return axes
}

// generalize gives new names to some sizes, and to those that are known only within the drafts.
func (b *Builder) generalize(t Type, axes []int, within ...*draft) Type {
	t.Shape = slices.Clone(t.Shape)
	for axis, size := range t.Shape {
		if slices.Contains(axes, axis) || slices.ContainsFunc(within, func(d *draft) bool { return d.confines(size) }) {
			t.Shape[axis] = b.newSize()
		}
	}
	return t
}

// Step is what the body of a loop gives.
type Step struct {
	Continue *Value   // a bool scalar; nil for true
	Carried  []*Value // for the next step
	Stacked  []*Value // each is joined with those of the other steps along a new first axis
}

// Loop runs body for i = 0, 1, ... while i is below count, an i64 scalar, and
// cond and then each step's Continue hold. Either may be nil. The body may use
// any value so far. It is built again if it turns out to change a carried size.
func (b *Builder) Loop(count, cond *Value, carried []*Value, body func(i *Value, carried []*Value) Step) (last, stacked []*Value) {
	if count == nil {
		count = b.Integer(tensor.I64, math.MaxInt64)
	}
	if cond = b.orTrue(cond); count.isAlways(1) && cond.isAlways(1) {
		step := body(b.Integer(tensor.I64, 0), slices.Clone(carried))
		for _, v := range step.Stacked {
			stacked = append(stacked, b.AssumeShape(v, slices.Concat(dim.Fixed(1), v.Shape)))
		}
		return step.Carried, stacked
	}
	d, varying := b.settle(carried, body)
	types := make([]Type, len(carried))
	for i, v := range carried {
		types[i] = b.generalize(v.Type, varying[i])
	}
	args := slices.Concat([]*Value{count, cond}, carried)
	if items := d.Results[1+len(carried):]; len(items) > 0 {
		steps := b.newSize()
		if known, ok := count.Ints(); ok && cond.isAlways(1) && d.Results[0].isAlways(1) && isCount(known[0]) {
			steps = dim.Max(known[0], dim.Const(0))
		}
		for _, v := range items {
			args = append(args, b.emptyStack(v.Type, d))
			types = append(types, Type{v.DType, slices.Concat(dim.Shape{steps}, b.generalize(v.Type, nil, d).Shape)})
		}
	}
	blocks, captured := enclose(d)
	results := b.Emit(OpLoop, Attrs{Blocks: blocks, Types: types}, append(args, captured...)...)
	return results[:len(carried):len(carried)], results[len(carried):]
}

// isCount rules out the huge numbers that stand for a loop without a limit.
func isCount(e dim.Expr) bool {
	least, _ := e.Bounds()
	return least <= dim.MaxSize
}

func (b *Builder) orTrue(cond *Value) *Value {
	if cond == nil {
		return b.Integer(tensor.Bool, 1)
	}
	return cond
}

// settle builds a loop's body until it keeps the sizes that it was given as
// fixed. It also returns the axes of each carried value that are not.
func (b *Builder) settle(carried []*Value, body func(i *Value, carried []*Value) Step) (d *draft, varying [][]int) {
	varying = make([][]int, len(carried))
	for settled := false; !settled; {
		d = b.nest(func() []*Value {
			i, params := b.Param(Type{DType: tensor.I64}), make([]*Value, len(carried))
			for j, v := range carried {
				params[j] = b.Param(b.generalize(v.Type, varying[j]))
			}
			step := body(i, params)
			if len(step.Carried) != len(carried) {
				b.Failf("a loop takes %d values and hands on %d", len(carried), len(step.Carried))
			}
			return slices.Concat([]*Value{b.orTrue(step.Continue)}, step.Carried, step.Stacked)
		})
		settled = true
		for j := range carried {
			for _, axis := range b.differences(d.Params[1+j].Type, d.Results[1+j].Type) {
				if !slices.Contains(varying[j], axis) {
					varying[j], settled = append(varying[j], axis), false
				}
			}
		}
	}
	return d, varying
}

// emptyStack returns what a loop of no steps stacks.
func (b *Builder) emptyStack(item Type, body *draft) *Value {
	shape := make(dim.Shape, 1+item.Rank())
	for axis, size := range item.Shape {
		if !body.confines(size) {
			shape[1+axis] = dim.Max(size, dim.Const(0))
		}
	}
	return b.Fill(b.Constant(b.newScalar(item.DType)), shape)
}

// LoopParts returns how many values a loop carries, and how many it stacks.
func (n *Node) LoopParts() (carried, stacked int) {
	stacked = len(n.Args) - len(n.Blocks[0].Params) - 1
	return len(n.Blocks[0].Results) - 1 - stacked, stacked
}

// Captured returns the operands of an if or a loop that each of its blocks takes as its last parameters.
func (n *Node) Captured() []*Value {
	if n.Op == OpIf {
		return n.Args[1:]
	}
	carried, stacked := n.LoopParts()
	return n.Args[2+carried+stacked:]
}

// AnyRank returns a result of the function whose rank is known only at run time; see [OpAnyRank].
func (b *Builder) AnyRank(data, shape *Value) *Value { return b.emit(OpAnyRank, Attrs{}, data, shape) }

func inferAnyRank(n *Node) ([]Type, error) {
	if data, shape := n.Args[0], n.Args[1]; data.Rank() != 1 || shape.Rank() != 1 || shape.DType != tensor.I64 {
		return nil, errors.New("needs a vector and a list of i64")
	}
	return []Type{n.Args[0].Type}, nil
}

func alike(v *Value, t Type) bool { return v.DType == t.DType && v.Rank() == t.Rank() }

func sameTypes(x, y []*Value) bool {
	return slices.EqualFunc(x, y, func(v, w *Value) bool { return v.Equal(w.Type) })
}

func inferIf(n *Node) ([]Type, error) {
	if len(n.Blocks) != 2 || !n.Args[0].Equal(Type{DType: tensor.Bool}) {
		return nil, errors.New("needs a bool scalar and two blocks")
	}
	for _, block := range n.Blocks {
		if !sameTypes(block.Params, n.Captured()) || !slices.EqualFunc(block.Results, n.Types, alike) {
			return nil, errors.New("a block does not match the operands and results")
		}
	}
	return n.Types, checkNested(n.Blocks)
}

func inferLoop(n *Node) ([]Type, error) {
	counter, flag := Type{DType: tensor.I64}, Type{DType: tensor.Bool}
	if len(n.Blocks) != 1 || len(n.Args) < 2 || !n.Args[0].Equal(counter) || !n.Args[1].Equal(flag) {
		return nil, errors.New("needs an i64 scalar, a bool scalar and a block")
	}
	body := n.Blocks[0]
	carried, stacked := n.LoopParts()
	ok := min(carried, stacked) >= 0 && len(body.Params) > carried && len(n.Types) == carried+stacked &&
		body.Params[0].Equal(counter) && body.Results[0].Equal(flag) &&
		sameTypes(body.Params[1+carried:], n.Captured()) &&
		slices.EqualFunc(n.Args[2:][:len(n.Types)], n.Types, alike) &&
		slices.EqualFunc(body.Params[1:][:carried], n.Types[:carried], alike) &&
		slices.EqualFunc(body.Results[1:][:carried], n.Types[:carried], alike) &&
		slices.EqualFunc(body.Results[1+carried:], n.Types[carried:], func(v *Value, t Type) bool {
			return v.DType == t.DType && v.Rank()+1 == t.Rank()
		})
	if !ok {
		return nil, errors.New("the block does not match the operands and results")
	}
	return n.Types, checkNested(n.Blocks)
}

func checkNested(blocks []*Block) error {
	for _, block := range blocks {
		if slices.ContainsFunc(block.Nodes, func(n *Node) bool { return n.Op == OpLoadGlobal || n.Op == OpStoreGlobal }) {
			return fmt.Errorf("a global is used inside%.0w", errors.ErrUnsupported)
		}
	}
	return nil
}
