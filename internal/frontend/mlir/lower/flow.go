package lower

import (
	"errors"
	"maps"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
)

// Limits on a region with jumps.
const (
	maxBlocks    = 1000
	maxLoopDepth = 12
)

// A flow is the blocks of a region, arranged as nested branches and loops.
type flow struct {
	blocks []*basicBlock // that can be reached, each before those that it jumps forward to
	exit   *basicBlock   // where returns go
}

type basicBlock struct {
	*syntax.Block
	number                   int
	last                     *syntax.Op
	successors, predecessors []*basicBlock
	dominator                *basicBlock          // the nearest
	loop                     map[*basicBlock]bool // of which it is the head, if any

	// Each block is lowered in one place:
	inline    bool          // at the one jump that leads to it,
	joins     []*basicBlock // or after the branches of its dominator,
	afterLoop []*basicBlock // or after the loop that its dominator is in.

	escaping    []namedTypes  // values of that loop, which it takes after its parameters
	passTargets []*basicBlock // where control may go after the block and its joins
	targets     []*basicBlock // and after its loop and what follows that
}

type namedTypes struct {
	name  string
	types []*syntax.Type
}

// types returns those of the values that a jump hands to the block.
func (b *basicBlock) types() (types []*syntax.Type) {
	if b.Block == nil {
		return b.last.OperandTypes
	}
	for _, param := range b.Params {
		types = append(types, param.Type)
	}
	for _, e := range b.escaping {
		types = append(types, &syntax.Type{Name: "tuple", Params: e.types})
	}
	return types
}

func newFlow(owner *syntax.Op, region syntax.Region) *flow {
	if len(region) > maxBlocks {
		failf(owner, "more than the limit of %d blocks%.0w", maxBlocks, errors.ErrUnsupported)
	}
	f := &flow{exit: &basicBlock{number: len(region)}}
	f.link(owner, region)
	f.findDominators()
	f.findLoops()
	f.place()
	for _, b := range slices.Backward(f.blocks) {
		if b.passTargets = after(b.reached(b.successors), b.joins); len(b.successors) == 0 {
			f.exit.last, b.passTargets = b.last, []*basicBlock{f.exit}
		}
		b.targets = slices.DeleteFunc(after(b.passTargets, b.afterLoop), func(target *basicBlock) bool { return target == b })
	}
	return f
}

func (f *flow) link(owner *syntax.Op, region syntax.Region) {
	labelled, seen := map[string]*basicBlock{}, map[*basicBlock]bool{}
	for _, block := range region {
		if len(block.Ops) == 0 || labelled[block.Label] != nil {
			failf(owner, "the block %.60q is empty or defined twice", "^"+block.Label)
		}
		labelled[block.Label] = &basicBlock{Block: block, last: block.Ops[len(block.Ops)-1]}
	}
	var visit func(b *basicBlock)
	visit = func(b *basicBlock) {
		seen[b] = true
		for _, label := range b.last.Successors {
			next := labelled[label]
			if next == nil || next.Block == region[0] {
				failf(b.last, "there is no block %.60q to jump to", "^"+label)
			}
			if b.successors, next.predecessors = append(b.successors, next), append(next.predecessors, b); !seen[next] {
				visit(next)
			}
		}
		f.blocks = append(f.blocks, b)
	}
	visit(labelled[region[0].Label])
	slices.Reverse(f.blocks)
	for i, b := range f.blocks {
		b.number = i
	}
}

func (b *basicBlock) forwardEdges() []*basicBlock {
	return slices.DeleteFunc(slices.Clone(b.predecessors), func(from *basicBlock) bool { return from.number >= b.number })
}

// findDominators needs only the forward edges if the graph is reducible, which findLoops checks.
func (f *flow) findDominators() {
	for _, b := range f.blocks[1:] {
		edges := b.forwardEdges()
		b.dominator = edges[0]
		for _, other := range edges[1:] {
			for !b.dominator.dominates(other) {
				b.dominator = b.dominator.dominator
			}
		}
	}
}

func (b *basicBlock) dominates(other *basicBlock) bool {
	for other.number > b.number {
		other = other.dominator
	}
	return other == b
}

func (f *flow) findLoops() {
	for _, head := range f.blocks {
		pending := slices.DeleteFunc(slices.Clone(head.predecessors), func(from *basicBlock) bool { return from.number < head.number })
		if len(pending) > 0 {
			head.loop = map[*basicBlock]bool{head: true}
		}
		for ; len(pending) > 0; pending = pending[1:] {
			b := pending[0]
			if !head.dominates(b) {
				failf(b.last, "a loop with more than one entry%.0w", errors.ErrUnsupported)
			}
			if !head.loop[b] {
				head.loop[b], pending = true, append(pending, b.predecessors...)
			}
		}
	}
}

func (f *flow) place() {
	for _, b := range f.blocks[1:] {
		around := slices.DeleteFunc(slices.Clone(f.blocks), func(head *basicBlock) bool { return !head.loop[b.dominator] })
		switch left := slices.IndexFunc(around, func(head *basicBlock) bool { return !head.loop[b] }); {
		case len(around) > maxLoopDepth:
			failf(b.last, "loops nested deeper than the limit of %d%.0w", maxLoopDepth, errors.ErrUnsupported)
		case left >= 0:
			around[left].afterLoop, b.escaping = append(around[left].afterLoop, b), f.escaping(around[left], b)
		case len(b.forwardEdges()) == 1:
			b.inline = true
		default:
			b.dominator.joins = append(b.dominator.joins, b)
		}
	}
}

// escaping returns the values that a loop defines on every way to a block, and that are used outside it.
func (f *flow) escaping(head, to *basicBlock) (values []namedTypes) {
	used := map[string]bool{}
	for _, b := range f.blocks {
		if !head.loop[b] {
			for op := range (&syntax.Op{Regions: []syntax.Region{{b.Block}}}).Walk() {
				for _, use := range op.Operands {
					used[use.Name] = true
				}
			}
		}
	}
	for b := to.dominator; head.loop[b]; b = b.dominator {
		for _, param := range b.Params {
			values = append(values, namedTypes{param.Name, []*syntax.Type{param.Type}})
		}
		for _, op := range b.Ops {
			types := op.ResultTypes
			for _, group := range op.Results {
				if group.Count <= len(types) {
					values, types = append(values, namedTypes{group.Name, types[:group.Count]}), types[group.Count:]
				}
			}
		}
	}
	return slices.DeleteFunc(values, func(v namedTypes) bool { return !used[v.name] })
}

func (b *basicBlock) inlines(next *basicBlock) bool { return next.inline && next.number > b.number }

// reached returns where control may go after the block has jumped to one of some successors.
func (b *basicBlock) reached(successors []*basicBlock) (targets []*basicBlock) {
	for _, next := range successors {
		if b.inlines(next) {
			targets = append(targets, next.targets...)
		} else {
			targets = append(targets, next)
		}
	}
	return after(targets, nil)
}

// after returns, in order, where control may go from some targets once those that are listed have been entered.
func after(targets, entered []*basicBlock) []*basicBlock {
	set := map[*basicBlock]bool{}
	for _, b := range targets {
		set[b] = true
	}
	for _, b := range entered {
		delete(set, b)
		for _, target := range b.targets {
			set[target] = true
		}
	}
	return slices.SortedFunc(maps.Keys(set), func(a, b *basicBlock) int { return a.number - b.number })
}
