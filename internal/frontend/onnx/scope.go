package onnx

import (
	"errors"
	"fmt"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/graph"
)

// A scope gives names their meanings in one graph.
type scope struct {
	*caller
	outer        *scope
	initializers map[string]*tensorProto
	items        map[string]item // a zero one is an input that a call leaves out
}

func (s *scope) nested() *scope { return &scope{caller: s.caller, outer: s, items: map[string]item{}} }

// enter makes s the current scope, and returns what undoes that.
func (im *importer) enter(s *scope) (leave func()) {
	before, loc := im.scope, im.Loc
	set := func(s *scope) { im.scope, im.opsets, im.opset = s, s.opsets, s.opsets[""] }
	set(s)
	return func() { set(before); im.Loc = loc }
}

// lookUp finds nothing for what follows from something unsupported. An initializer is read on first use.
func (im *importer) lookUp(name string) (it item, found bool) {
	for s := im.scope; s != nil; s = s.outer {
		if it, found = s.items[name]; found {
			return it, true
		}
		if t := s.initializers[name]; t != nil {
			return item{tensor: im.constant(t)}, true
		}
	}
	return item{}, name == ""
}

// A continuation builds what follows a graph, given the graph's results.
type continuation func(results []item) []item

// errIncomplete ends a graph that lacks a result, because of something that is already listed as unsupported.
var errIncomplete = fmt.Errorf("a result is missing%.0w", errors.ErrUnsupported)

// build builds a subgraph of the current node in place. It returns the subgraph's results, or what rest makes of them.
func (im *importer) build(g *graphProto, inputs []item, rest continuation) []item {
	return im.buildIn(im.scope.nested(), g, inputs, rest)
}

// inlineGraph is build for tensors.
func (im *importer) inlineGraph(g *graphProto, inputs []*graph.Value) []*graph.Value {
	return im.tensorsOf(im.build(g, tensorItems(inputs), nil))
}

func (im *importer) buildIn(s *scope, g *graphProto, inputs []item, rest continuation) []item {
	if len(inputs) != len(g.inputs) {
		im.Failf("a graph that takes %d inputs is given %d", len(g.inputs), len(inputs))
	}
	s.items = map[string]item{}
	for i, v := range g.inputs {
		s.items[v.name] = inputs[i]
	}
	defer im.enter(s.with(g))()
	return im.buildNodes(g, g.nodes, rest)
}

// with gives the scope a graph's initializers.
func (s *scope) with(g *graphProto) *scope {
	s.initializers = map[string]*tensorProto{}
	for _, t := range g.initializers {
		s.initializers[t.name] = t
	}
	return s
}

// buildNodes builds the nodes that are left of a graph.
//
// No value has two ranks, so when the branches of an If differ in one, all that
// follows it is built in each of them. Often that proves one branch impossible.
func (im *importer) buildNodes(g *graphProto, nodes []*nodeProto, rest continuation) []item {
	for i, n := range nodes {
		if !n.forks {
			im.node(n)
		}
		if !n.forks {
			continue
		}
		here := im.scope
		im.Loc = im.locate(n)
		fork, complete := im.prepare(n)
		if !complete {
			im.check(errIncomplete)
		}
		build := branch
		if fn := im.model.function(n); fn != nil {
			build = fn.call
		}
		return build(fork, func(results []item) []item {
			defer im.enter(here.nested())()
			im.Loc = im.locate(n)
			im.define(n, results)
			return im.buildNodes(g, nodes[i+1:], rest)
		})
	}
	results := im.results(g)
	if rest != nil {
		return rest(results)
	}
	return results
}

func (im *importer) results(g *graphProto) []item {
	results := make([]item, len(g.outputs))
	for i, v := range g.outputs {
		im.attempt(graph.Loc{File: im.options.Path, Node: v.name}, "output", func() { results[i], _ = im.lookUp(v.name) })
		results[i] = im.declared(results[i], v)
	}
	if slices.ContainsFunc(results, func(it item) bool { return !it.exists() }) {
		if len(im.missing.Nodes) == 0 {
			im.Failf("an output is an input that is left out")
		}
		im.check(errIncomplete)
	}
	return results
}

func (im *importer) locate(n *nodeProto) graph.Loc {
	return graph.Loc{File: im.options.Path, Node: im.scope.label + n.label()}
}

// node builds a node, or lists it as unsupported, or finds that it forks.
func (im *importer) node(n *nodeProto) {
	if im.budget--; im.budget < 0 {
		im.check(errTooManyWays)
	}
	op, known := im.operator(n)
	built := false
	if known {
		im.attempt(im.locate(n), n.operator(), func() { built = im.apply(op, n) })
	}
	if !built && !n.forks {
		im.listUnknown(n)
		im.standIn(n)
	}
}

func (im *importer) operator(n *nodeProto) (op operator, known bool) {
	if fn := im.model.function(n); fn != nil {
		return givingItems(len(fn.body.inputs), func(n *node) []item { return fn.call(n, nil) }), true
	}
	op, known = operators[n.operator()]
	return op, known
}

// listUnknown lists the operators that we lack in a node that was not built, its subgraphs and its function.
func (im *importer) listUnknown(n *nodeProto) {
	for n := range (&graphProto{nodes: []*nodeProto{n}}).allNodes() {
		if im.searched[n] {
			continue
		}
		im.searched[n] = true
		if fn := im.model.function(n); fn != nil {
			for _, inner := range fn.body.nodes {
				im.listUnknown(inner)
			}
		} else if _, known := operators[n.operator()]; !known {
			im.missing.Add(im.locate(n), n.operator(), nil)
		}
	}
}

// standIn lets declared types stand for missing results, so that later nodes get checked too.
func (im *importer) standIn(n *nodeProto) {
	for _, name := range n.outputs {
		if hint := im.hints[name]; hint != nil && hint.ranked && hint.isTensor() && im.scope.outer == nil && im.scope.label == "" {
			_ = graph.Catch(func() { im.scope.items[name] = item{tensor: im.Param(im.sizeNames.port(hint).Type)} }) // a bad hint is no hint
		}
	}
}

// prepare finds a node's inputs. It is not complete if one follows from something unsupported.
func (im *importer) prepare(proto *nodeProto) (n *node, complete bool) {
	n = &node{importer: im, proto: im.scope.bind(proto), inputs: make([]*graph.Value, len(proto.inputs)), items: make([]item, len(proto.inputs))}
	complete = true
	for i, name := range proto.inputs {
		it, found := im.lookUp(name)
		n.items[i], n.inputs[i], complete = it, it.tensor, complete && found
	}
	return n, complete
}

func (im *importer) apply(op operator, proto *nodeProto) (built bool) {
	if len(proto.inputs) > op.maxInputs {
		im.Failf("%s takes at most %d inputs, not %d", proto.opType, op.maxInputs, len(proto.inputs))
	}
	n, complete := im.prepare(proto)
	if !complete {
		return false
	}
	err := graph.Catch(func() {
		n.checkOpset()
		if first := op.build(n); n.results == nil {
			n.results = tensorItems(append([]*graph.Value{first}, n.laterResults...))
		}
	})
	if proto.forks = errors.Is(err, graph.ErrRanksDiffer) && (proto.operator() == "If" || im.model.function(proto) != nil); proto.forks {
		return false
	} else if err != nil {
		panic(err)
	}
	for _, a := range n.proto.attributes {
		if !a.used {
			im.check(unsupported("attribute %q in opset %d", a.name, im.opset))
		}
	}
	im.define(proto, n.results)
	return true
}

func (im *importer) define(n *nodeProto, results []item) {
	for i, name := range n.outputs {
		if name == "" {
			continue
		}
		if i >= len(results) || !results[i].exists() {
			im.Failf("%s has no output %d", n.opType, i+1)
		}
		im.scope.items[name] = results[i]
	}
}
