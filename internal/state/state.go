// Package state turns pairs of a function's inputs and outputs into state that
// stays with the caller from one call to the next.
//
// A cache that the function appends to is stored with that axis first, so that
// it grows at its end and is never copied.
//
// Imports: internal/dim, internal/graph.
package state

import (
	"fmt"
	"slices"
	"strings"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// A Pair names an input and the output that feeds it. A * in both matches the same text.
type Pair struct{ Input, Output string }

// List returns the pairs as text.
func List(pairs []Pair) string {
	var parts []string
	for _, p := range pairs {
		parts = append(parts, p.Input+"="+p.Output)
	}
	return strings.Join(parts, ", ")
}

// Keep takes the pairs out of the signatures of the functions that have them.
func Keep(m *graph.Module, pairs []Pair) error {
	matched := make([]bool, len(pairs))
	for _, f := range m.Funcs {
		var slots []slot
		for i, pair := range pairs {
			more, err := pair.match(f)
			if err != nil {
				return err
			}
			slots, matched[i] = append(slots, more...), matched[i] || len(more) > 0
		}
		if len(slots) == 0 {
			continue
		}
		if err := graph.Catch(func() { rewrite(f, slots, len(m.Funcs) > 1) }); err != nil {
			return err
		}
	}
	if i := slices.Index(matched, false); i >= 0 {
		return fmt.Errorf("state: no input is named %q", pairs[i].Input)
	}
	return nil
}

// A slot is one tensor of state.
type slot struct {
	input, output int
	name          string
	graph.Type              // of the input
	free          []int     // the axes whose sizes it defines
	first         dim.Shape // in a new state
	order         []int     // of its axes in memory
}

func (p Pair) match(f *graph.Func) (slots []slot, err error) {
	before, after, wild := strings.Cut(p.Input, "*")
	for i, name := range f.Inputs {
		rest, starts := strings.CutPrefix(name, before)
		text, ends := strings.CutSuffix(rest, after)
		if !starts || !ends || !wild && text != "" {
			continue
		}
		if i >= len(f.Inputs)-len(f.Defaults) {
			return nil, fmt.Errorf("state: the input %q has a default, but state starts as zeros", name)
		}
		output := strings.Replace(p.Output, "*", text, 1)
		if !slices.Contains(f.Outputs, output) {
			return nil, fmt.Errorf("state: no output is named %q, to feed the input %q", output, name)
		}
		slots = append(slots, slot{input: i, output: slices.Index(f.Outputs, output), name: name, Type: f.Params[i].Type})
	}
	return slots, nil
}

// rewrite loads the slots in place of their inputs, and stores their outputs.
func rewrite(f *graph.Func, slots []slot, qualify bool) {
	b, params := graph.NewBuilder(), make([]*graph.Value, len(f.Params))
	var inputs, outputs []string
	var given []string // the named sizes of the inputs that stay
	for i, p := range f.Params {
		if !slices.ContainsFunc(slots, func(s slot) bool { return s.input == i }) {
			params[i], inputs = b.Param(p.Type), append(inputs, f.Inputs[i])
			for _, size := range p.Shape {
				if size.Name() != "" {
					given = append(given, size.Name())
				}
			}
		}
	}
	appends, tied := map[*graph.Node]bool{}, tiedSizes(f, slots, given)
	for i := range slots {
		s := &slots[i]
		if params[s.input] != nil {
			b.Failf("state: the input %q is named twice", s.name)
		}
		if s.plan(b, f, given, tied, appends); qualify {
			s.name = f.Name + "." + s.name
		}
		params[s.input] = s.load(b)
	}
	results := graph.Interpret(f.Block, params, func(n *graph.Node, args []*graph.Value) []*graph.Value {
		if b.Loc = n.Loc; appends[n] {
			return []*graph.Value{appendFirst(b, n.Axes[0], args)}
		}
		return b.Copy(n, args)
	})
	b.Loc = graph.Loc{}
	var kept []*graph.Value
	for i, v := range results {
		stays := true
		for _, s := range slots {
			if s.output == i {
				s.store(b, v)
				stays = false
			}
		}
		if stays {
			kept, outputs = append(kept, v), append(outputs, f.Outputs[i])
		}
	}
	f.Inputs, f.Outputs, f.Block = inputs, outputs, b.Finish(kept...)
}

// plan finds how the slot's sizes start, and whether the function appends to it.
func (s *slot) plan(b *graph.Builder, f *graph.Func, given []string, tied map[string]dim.Expr, appends map[*graph.Node]bool) {
	next := f.Results[s.output]
	if next.DType != s.DType || next.Rank() != s.Rank() || next.From(graph.OpAnyRank) != nil {
		b.Failf("state: the output %q is %s, and cannot feed the input %q, which is %s", f.Outputs[s.output], next.Type, s.name, s.Type)
	}
	s.first = slices.Clone(s.Shape)
	for axis, size := range s.Shape {
		switch other, isTied := tied[size.Name()]; {
		case size.Name() == "" || slices.Contains(given, size.Name()):
		case isTied:
			s.free, s.first[axis] = append(s.free, axis), other
		case size.Equal(next.Shape[axis]):
			b.Failf("state: nothing gives the size %q of the input %q: fix it with --dim or --shape", size.Name(), s.name)
		default:
			s.free, s.first[axis] = append(s.free, axis), dim.Const(0)
		}
	}
	s.order = graph.AxisRange(0, s.Rank())
	if n := next.BeforeReshape().From(graph.OpConcat); n != nil && n.Results[0].Rank() == s.Rank() && n.Args[0].BeforeReshape() == f.Params[s.input] {
		s.order, appends[n] = graph.AxisFirst(n.Axes[0], s.Rank()), true
	}
}

func (s *slot) load(b *graph.Builder) *graph.Value {
	place := graph.Invert(s.order)
	stored := b.LoadState(s.name, graph.Type{DType: s.DType, Shape: graph.Pick(s.Shape, s.order)}, graph.Pick(s.first, s.order), graph.Pick(place, s.free))
	for _, axis := range s.free {
		if size, need := s.Shape[axis], s.first[axis]; !need.Is(0) {
			b.RequireEqual(size, need, "state ", fmt.Sprintf("%q", s.name), " has a size of ", size, " where these inputs need ", need, ": reset the state, or use another")
		}
	}
	return b.Transpose(stored, place)
}

func (s *slot) store(b *graph.Builder, next *graph.Value) {
	shape := slices.Clone(next.Shape)
	for _, axis := range graph.OtherAxes(s.Rank(), s.free) {
		b.RequireEqual(s.Shape[axis], shape[axis], "state ", fmt.Sprintf("%q", s.name), " is ", s.Shape, ", but its next value is ", next.Shape)
		shape[axis] = s.Shape[axis]
	}
	b.StoreState(s.name, b.Transpose(b.AssumeShape(next, shape), s.order))
}

// appendFirst concatenates in the order of axes that a cache is stored in.
func appendFirst(b *graph.Builder, axis int, parts []*graph.Value) *graph.Value {
	order := graph.AxisFirst(axis, parts[0].Rank())
	for i, part := range parts {
		parts[i] = b.Transpose(part, order)
	}
	return b.Transpose(b.Concat(0, parts...), graph.Invert(order))
}
