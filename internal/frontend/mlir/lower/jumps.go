package lower

import (
	"maps"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// A Fork is what the rule of a [Jump] gives. The first successor whose condition holds is taken, or else the last.
type Fork struct {
	Conditions []*graph.Value // one fewer than there are successors
	Order      []int          // of the successors
	Args       [][]Value      // for each, as the op lists them
}

// RunRegion is [Site.Run] for a region of any number of blocks.
func (s *Site) RunRegion(i int, args ...Value) (end *Site) {
	defer func() { s.Loc = s.Op.Loc }()
	if i >= len(s.Op.Regions) || len(s.Op.Regions[i]) <= 1 {
		return s.Run(s.Region(i), args...)
	}
	return s.within().runRegion(s.Op.Regions[i], args)
}

func (s *Site) within() *Site {
	inner := s.importer.newSite(s.Op, s.Builder.Builder)
	inner.scope.outer = s.scope
	return inner
}

// runRegion turns jumps into branches and loops.
func (s *Site) runRegion(region syntax.Region, args []Value) *Site {
	if len(region) == 1 {
		return s.run(region[0], args)
	}
	f := newFlow(s.Op, region)
	if len(args) != len(region[0].Params) {
		s.Failf("the body of %s takes %d values, not %d", s.Op.Name, len(region[0].Params), len(args))
	}
	if f.exit.last == nil {
		s.Unsupportedf("a body that never returns")
	}
	end := *s
	end.Op, end.Operands = f.exit.last, f.enter(s, f.blocks[0], args).args[f.exit]
	end.Loc = end.Op.Loc
	return &end
}

// An outcome says where control goes from some blocks, and with which values.
type outcome struct {
	target *graph.Value // its number
	args   map[*basicBlock][]Value
}

func (f *flow) jumpTo(s *Site, b *basicBlock, args []Value) outcome {
	return outcome{s.Integer(tensor.I32, int64(b.number)), map[*basicBlock][]Value{b: args}}
}

func (o outcome) goesTo(s *Site, b *basicBlock) *graph.Value {
	return s.WithNumber(graph.OpEq, o.target, float64(b.number))
}

// pack lists an outcome's values in one order for all that go to the same targets.
func (o outcome) pack(s *Site, targets []*basicBlock) []Value {
	values := []Value{o.target}
	for _, b := range targets {
		args, taken := o.args[b]
		if !taken {
			for _, t := range b.types() {
				args = append(args, s.Blank(t))
			}
		}
		s.Flatten(args) // refuses what a branch cannot hand on
		values = append(values, Tuple(args))
	}
	return values
}

func unpack(values []Value, targets []*basicBlock) outcome {
	o := outcome{values[0].(*graph.Value), map[*basicBlock][]Value{}}
	for i, b := range targets {
		o.args[b] = values[1+i].(Tuple)
	}
	return o
}

// either is a branch between two outcomes that go to the given targets.
func (f *flow) either(s *Site, cond *graph.Value, targets []*basicBlock, then, otherwise func() outcome) outcome {
	if holds, known := s.Decided(cond); known && holds {
		return then()
	} else if known {
		return otherwise()
	}
	packed := func(way func() outcome) func() []Value { return func() []Value { return way().pack(s, targets) } }
	o := unpack(s.ifElse(cond, packed(then), packed(otherwise)), targets)
	if len(targets) == 1 {
		return f.jumpTo(s, targets[0], o.args[targets[0]])
	}
	return o
}

// enter lowers a block and all that it dominates.
func (f *flow) enter(outer *Site, b *basicBlock, args []Value) outcome {
	s := outer.within()
	for i, e := range b.escaping {
		s.define(e.name, args[len(b.Params)+i].(Tuple))
	}
	if b.loop == nil {
		return f.pass(s, b, args)
	}
	last := s.Repeat(nil, nil, f.jumpTo(s, b, args).pack(s, b.passTargets), func(_ *graph.Value, carried []Value) (*graph.Value, []Value) {
		o := f.pass(s.within(), b, unpack(carried, b.passTargets).args[b])
		return o.goesTo(s, b), o.pack(s, b.passTargets)
	})
	o := unpack(last, b.passTargets)
	delete(o.args, b)
	return f.follow(s, o, b.afterLoop)
}

// pass lowers a block once, with the blocks that come with it.
func (f *flow) pass(s *Site, b *basicBlock, args []Value) outcome {
	if args = args[:len(b.Params)]; len(b.successors) == 0 {
		end := s.run(b.Block, args)
		return f.jumpTo(s, f.exit, end.Conform("returned value", end.Operands, f.exit.types()))
	}
	end := s.runTo(Jump, b.Block, args)
	fork := s.importer.Ops[end.Op.Name].Lower(end)[0].(Fork)
	if len(fork.Args) != len(b.successors) {
		end.Failf("%s has %d successors, not %d", end.Op.Name, len(fork.Args), len(b.successors))
	}
	var from func(i int) outcome
	from = func(i int) outcome {
		take := func() outcome { return f.take(end, b, b.successors[fork.Order[i]], fork.Args[fork.Order[i]]) }
		if i == len(fork.Conditions) {
			return take()
		}
		return f.either(end, fork.Conditions[i], b.reached(graph.Pick(b.successors, fork.Order[i:])), take, func() outcome { return from(i + 1) })
	}
	return f.follow(s, from(0), b.joins)
}

// take follows one edge.
func (f *flow) take(s *Site, from, to *basicBlock, args []Value) outcome {
	args = s.Conform("argument", args, to.types()[:len(to.Params)])
	if from.inlines(to) {
		return f.enter(s, to, args)
	}
	for _, e := range to.escaping {
		group := make(Tuple, len(e.types))
		for i := range group {
			group[i] = s.lookUp(syntax.Use{Name: e.name, Index: i})
		}
		args = append(args, Tuple(s.Conform("value", group, e.types)))
	}
	return f.jumpTo(s, to, args)
}

// follow enters, in turn, each of some blocks if control has come to it.
func (f *flow) follow(s *Site, o outcome, blocks []*basicBlock) outcome {
	for _, b := range blocks {
		args, reached := o.args[b]
		if !reached {
			continue
		}
		if delete(o.args, b); len(o.args) == 0 {
			o = f.enter(s, b, args)
			continue
		}
		targets := after(slices.Collect(maps.Keys(o.args)), []*basicBlock{b})
		o = f.either(s, o.goesTo(s, b), targets, func() outcome { return f.enter(s, b, args) }, func() outcome { return o })
	}
	return o
}
