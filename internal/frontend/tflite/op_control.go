package tflite

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

var controlRules = map[string]rule{
	"IF":                  branch,
	"STABLEHLO_COMPOSITE": func(n *node) []*graph.Value { return n.call(n.subgraph(1), n.all()) },
	"STABLEHLO_WHILE":     while,
	"WHILE":               while,
}

func (n *node) subgraph(slot int) *subgraph {
	index := n.options.int(slot)
	if index < 0 || index >= len(n.model.subgraphs) {
		n.Failf("%s refers to subgraph %d, and there are %d", n.name, index, len(n.model.subgraphs))
	}
	return n.model.subgraphs[index]
}

func (n *node) condition(v *graph.Value) *graph.Value {
	if v.DType != tensor.Bool {
		n.Failf("%s is not a condition", v.Type)
	}
	return n.Reshape(v, nil)
}

// callCarrying calls a subgraph with the given values of the variables, and returns their next ones first.
func (n *node) callCarrying(g *subgraph, variables, args []*graph.Value) []*graph.Value {
	if n.initialising {
		n.refuse("control flow under CALL_ONCE")
	}
	n.current = slices.Clone(variables)
	results := n.call(g, args)
	return slices.Concat(n.current[:len(variables)], results)
}

func branch(n *node) []*graph.Value {
	cond, args, before := n.condition(n.in(0)), n.all()[1:], slices.Clone(n.current)
	way := func(slot int) func() []*graph.Value {
		return func() []*graph.Value { return n.callCarrying(n.subgraph(slot), before, args) }
	}
	defer n.restoreIfRefused(before)
	results := n.If(cond, way(0), way(1))
	n.current = slices.Clone(results[:len(before)])
	return results[len(before):]
}

// restoreIfRefused takes back the values that a branch or a loop left when it was given up.
func (n *node) restoreIfRefused(before []*graph.Value) {
	if slices.ContainsFunc(n.current, func(v *graph.Value) bool { return !v.InScope() }) {
		n.current = before
	}
}

func while(n *node) []*graph.Value {
	cond, body, args, count := n.subgraph(0), n.subgraph(1), n.all(), len(n.current)
	if len(cond.outputs) != 1 || len(body.outputs) != len(args) {
		n.Failf("a loop over %d values cannot have a condition that gives %d and a body that gives %d", len(args), len(cond.outputs), len(body.outputs))
	}
	// A handle must stay known, so the body reads it from outside.
	withHandles := func(values []*graph.Value) []*graph.Value {
		values = slices.Clone(values)
		for i, x := range n.inputs {
			if x.kind == kindResource {
				values[i] = args[i]
			}
		}
		return values
	}
	test := func(state []*graph.Value) graph.Step {
		results := n.callCarrying(cond, state[:count], state[count:])
		return graph.Step{Continue: n.condition(results[count]), Carried: slices.Concat(results[:count], state[count:])}
	}
	defer n.restoreIfRefused(slices.Clone(n.current))
	first := test(slices.Concat(n.current, args))
	last, _ := n.Loop(nil, first.Continue, first.Carried, func(_ *graph.Value, state []*graph.Value) graph.Step {
		state = n.callCarrying(body, state[:count], withHandles(state[count:]))
		if !slices.Equal(state[count:], withHandles(state[count:])) {
			n.refuse("a loop that changes which variable a handle names")
		}
		return test(state)
	})
	n.current = slices.Clone(last[:count])
	return withHandles(last[count:])
}
