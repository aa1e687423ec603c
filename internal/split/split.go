// Package split cuts a function into straight-line segments at the ops that the
// host carries out: calls, read-backs, branches and loops. Each segment is a
// private function, which later passes treat like any other. What is left of
// the function is a driver, which only hands tensors from step to step.
//
// It expects at most one load and one store of each global.
//
// Imports: internal/dim, internal/graph.
package split

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// The most nodes that each reader's segment repeats for one value.
const (
	maxCopiedViews     = 16
	maxCopiedConstants = 256
)

// A Driver is a function as a list of steps.
type Driver struct {
	Func *graph.Func
	Body
}

// A Body is a block as a list of steps. A value that they read is a constant, or
// else a parameter or the result of an earlier step, of this body or one around it.
type Body struct {
	Params  []*graph.Value
	Steps   []Step
	Results []*graph.Value
}

// A Step runs a segment, or else a host op. Its values are those of the driver's function.
type Step struct {
	Segment       *graph.Func
	Node          *graph.Node
	Bodies        []Body // of the node's blocks, which read captured values where they are
	Args, Results []*graph.Value
}

// Segments returns the body's segments and those of the bodies within it.
func (b Body) Segments() (all []*graph.Func) {
	for _, step := range b.Steps {
		if step.Segment != nil {
			all = append(all, step.Segment)
		}
		for _, inner := range step.Bodies {
			all = append(all, inner.Segments()...)
		}
	}
	return all
}

// A splitter knows where each value of a function can be found.
type splitter struct {
	name     string
	segments int
	captured map[*graph.Value]*graph.Value // what a parameter of a nested block stands for
	homes    map[*graph.Value]*segment     // where a value is computed, until the driver is given it
	held     map[*graph.Value]bool         // by the driver
	exported map[*graph.Value]bool         // the copied values that only the current block holds
	copied   map[*graph.Value]int          // how many nodes make a value that each reader computes for itself
	constant map[*graph.Value]bool         // the copied values that will fold
	growing  map[*graph.Value]bool         // what a loop carries, and state
	carriers map[string]*graph.Value       // the held value that defines a named size
}

// Split returns the driver of a function, or nil if it has no host ops. It does not change f.
func Split(f *graph.Func) (driver *Driver, err error) {
	if !slices.ContainsFunc(f.Nodes, func(n *graph.Node) bool { return n.Op.RunsOnHost() }) {
		return nil, nil
	}
	s := &splitter{
		name: f.Name, captured: map[*graph.Value]*graph.Value{}, homes: map[*graph.Value]*segment{}, held: map[*graph.Value]bool{},
		copied: map[*graph.Value]int{}, constant: map[*graph.Value]bool{}, carriers: map[string]*graph.Value{},
		growing: map[*graph.Value]bool{},
	}
	err = graph.Catch(func() { driver = &Driver{f, s.block(f.Block, nil)()} })
	return driver, err
}

// block fills a block's segments. It returns what finishes them, since until
// the whole function is done, later ones may ask them for more results.
func (s *splitter) block(b *graph.Block, captured []*graph.Value) (finish func() Body) {
	own := len(b.Params) - len(captured)
	for i, v := range captured {
		s.captured[b.Params[own+i]] = s.outermost(v)
	}
	outerExports := s.exported
	s.exported = map[*graph.Value]bool{}
	s.receive(b.Params[:own])
	segments := s.survey(b)

	var cuts []func() Step // each comes after the segment of the same number, or else after the last
	var ends []*graph.Node
	for i, place := range places(b, len(segments)-1) {
		switch n, g := b.Nodes[i], segments[place]; {
		case endsFunction(n):
			ends = append(ends, n)
		case n.Op.RunsOnHost():
			cuts = append(cuts, s.cut(n, g))
		case len(n.Results) == 0 || s.copied[n.Results[0]] == 0:
			g.add(n)
			for _, v := range n.Results {
				s.homes[v] = g
			}
		}
	}
	last := segments[len(cuts)]
	for _, n := range ends {
		cuts = append(cuts, s.cut(n, last))
	}
	body := Body{Params: b.Params[:own], Results: s.hold(last, b.Results...)}
	for v := range s.exported {
		s.held[v] = false
	}
	s.exported = outerExports
	return func() Body {
		for i := range len(cuts) + 1 {
			if i < len(segments) && segments[i].hasWork {
				body.Steps = append(body.Steps, segments[i].finish())
			}
			if i < len(cuts) {
				body.Steps = append(body.Steps, cuts[i]())
			}
		}
		return body
	}
}

// cut prepares the step of a host op, which follows segment g.
func (s *splitter) cut(n *graph.Node, g *segment) (finish func() Step) {
	var captured []*graph.Value
	if len(n.Blocks) > 0 {
		captured = n.Captured()
	}
	step := Step{Node: n, Args: s.hold(g, n.Args[:len(n.Args)-len(captured)]...), Results: n.Results}
	var bodies []func() Body
	for _, inner := range n.Blocks {
		for _, v := range inner.Params {
			s.growing[v] = true
		}
		bodies = append(bodies, s.block(inner, captured))
	}
	mayHandOn := len(n.Blocks) > 0 && slices.ContainsFunc(n.Args, func(v *graph.Value) bool { return s.growing[s.outermost(v)] })
	for _, v := range n.Results {
		s.growing[v] = mayHandOn || n.Op == graph.OpLoadState
	}
	s.receive(n.Results)
	return func() Step {
		for _, body := range bodies {
			step.Bodies = append(step.Bodies, body())
		}
		return step
	}
}

func (s *splitter) outermost(v *graph.Value) *graph.Value {
	if outer := s.captured[v]; outer != nil {
		return outer
	}
	return v
}

// survey finds the values that each reader repeats, and returns a segment to go before each host op and one for the end.
func (s *splitter) survey(b *graph.Block) []*segment {
	segments := []*segment{newSegment(s)}
	for _, n := range b.Nodes {
		nodes, constant := 1, !n.Op.HasEffect() && isFixed(n.Shape) && isFixed(n.Offsets)
		for _, v := range n.Args {
			nodes, constant = nodes+s.copied[s.outermost(v)], constant && s.constant[s.outermost(v)]
		}
		switch {
		case endsFunction(n):
		case n.Op.RunsOnHost():
			segments = append(segments, newSegment(s))
		case len(n.Args) == 0, // a load too, since stores wait for the last segment
			constant && nodes <= maxCopiedConstants, n.Op.IsView() && nodes <= maxCopiedViews:
			for _, v := range n.Results {
				s.copied[v], s.constant[v], s.held[v] = nodes, constant, n.Op == graph.OpConstant
			}
		}
	}
	return segments
}

// endsFunction reports whether a host op can wait for the last segment, and so needs no cut.
func endsFunction(n *graph.Node) bool { return n.Op == graph.OpStoreState || n.Op == graph.OpAnyRank }

func isFixed(sizes dim.Shape) bool {
	_, fixed := sizes.Ints()
	return fixed
}

// receive notes values that come to the driver from outside.
func (s *splitter) receive(values []*graph.Value) {
	for _, v := range values {
		s.held[v] = true
		for _, size := range v.Shape {
			if name := size.Name(); name != "" && s.carriers[name] == nil {
				s.carriers[name] = v
			}
		}
	}
}

// places returns the segment of each node. Work waits for the first segment that
// needs it, where it can fuse with its reader, or fold if it depends on constants alone.
func places(b *graph.Block, last int) []int {
	places, lead := make([]int, len(b.Nodes)), map[*graph.Value]int{} // how far before the last segment a value is needed
	current := last
	for i, n := range slices.Backward(b.Nodes) {
		places[i] = last
		switch {
		case endsFunction(n):
		case n.Op.RunsOnHost():
			current--
			places[i] = current
		case n.Op == graph.OpRequire:
			places[i] = current
		default:
			for _, v := range n.Results {
				places[i] = min(places[i], last-lead[v])
			}
		}
		for _, v := range n.Args {
			lead[v] = max(lead[v], last-places[i])
		}
	}
	return places
}

// hold gets values to the driver by the end of segment g, and returns them as the driver knows them.
func (s *splitter) hold(g *segment, values ...*graph.Value) (known []*graph.Value) {
	for _, v := range values {
		switch v = s.outermost(v); {
		case s.held[v]:
		case s.copied[v] > 0:
			g.export(v)
			s.exported[v] = true
		default:
			s.homes[v].export(v)
		}
		s.held[v], known = true, append(known, v)
	}
	return known
}
