package onnx

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

var controlOperators = table{
	"If":   givingItems(1, func(n *node) []item { return branch(n, nil) }),
	"Loop": givingItems(many, loop),
	"Scan": givingItems(many, scan),
}

// branch builds an If. Each branch gives what rest makes of its results, if there is a rest.
func branch(n *node, rest continuation) []item {
	var forms []form
	arm := func(name string) func() []*graph.Value {
		g := n.required(name, kindGraph).graph
		return func() []*graph.Value {
			results := n.build(g, nil, rest)
			if forms == nil {
				forms = formsOf(results)
			}
			n.unify(forms, results)
			return n.flatten(results, forms)
		}
	}
	cond := n.folder.Fold(n.scalar(0))
	if taken, known := n.Decided(cond); known { // sequences stay lists
		n.ignore("then_branch", "else_branch")
		return n.build(n.required(map[bool]string{true: "then_branch", false: "else_branch"}[taken], kindGraph).graph, nil, rest)
	}
	var values []*graph.Value
	untilUnified(func() { values = n.If(cond, arm("then_branch"), arm("else_branch")) })
	return n.unflatten(values, forms)
}

// loop is [graph.Builder.Loop] for items. The body returns those that it carries apart from the rest of its step.
func (im *importer) loop(count, cond *graph.Value, carried []item, body func(i *graph.Value, carried []item) ([]item, graph.Step)) (last []item, stacked []*graph.Value) {
	forms := formsOf(carried)
	flatBody := func(i *graph.Value, values []*graph.Value) graph.Step {
		im.iterations = append(im.iterations, i)
		defer func() { im.iterations = im.iterations[:len(im.iterations)-1] }()
		next, step := body(i, im.unflatten(values, forms))
		im.unify(forms, next)
		step.Carried = im.flatten(next, forms)
		return step
	}
	var values []*graph.Value
	untilUnified(func() { values, stacked = im.Loop(count, cond, im.flatten(carried, forms), flatBody) })
	return im.unflatten(values, forms), stacked
}

func loop(n *node) []item {
	body, always := n.required("body", kindGraph).graph, n.Integer(tensor.Bool, 1)
	var count, cond *graph.Value
	if n.optional(0) != nil {
		count = n.folder.Fold(n.scalar(0))
	}
	if n.optional(1) != nil {
		cond = n.folder.Fold(n.scalar(1))
	}
	var carried []item
	for i := 2; i < len(n.items); i++ {
		carried = append(carried, n.item(i))
	}
	if len(body.outputs) <= len(carried) {
		n.Failf("the body gives %d values, too few for a condition and %d more", len(body.outputs), len(carried))
	}
	last, stacked := n.loop(count, cond, carried, func(i *graph.Value, carried []item) ([]item, graph.Step) {
		results := n.build(body, append(n.counters(body, i, always), carried...), nil)
		var next *graph.Value
		if cond != nil { // otherwise ONNX ignores the body's condition
			next = n.Reshape(n.tensorsOf(results[:1])[0], nil)
		}
		return results[1:][:len(carried)], graph.Step{Continue: next, Stacked: n.tensorsOf(results[1+len(carried):])}
	})
	return append(last, tensorItems(stacked)...)
}

// counters returns a body's first inputs, which some exporters declare as lists of one.
func (n *node) counters(body *graphProto, scalars ...*graph.Value) []item {
	for i, v := range body.inputs[:min(len(body.inputs), len(scalars))] {
		if len(v.dims) == 1 {
			scalars[i] = n.AssumeShape(scalars[i], dim.Fixed(1))
		}
	}
	return tensorItems(scalars)
}

// A scanner runs a body along the first axis of some inputs.
type scanner struct {
	*node
	body     *graphProto
	backward []int // for each input that is scanned, 1 if it is from its end
}

func scan(n *node) []item {
	s := scanner{node: n, body: n.required("body", kindGraph).graph}
	inputs := n.tensorsOf(n.items)
	if n.opset < 9 && len(inputs) > 0 {
		inputs = inputs[1:]
	}
	scanned := int(n.required("num_scan_inputs", kindInt).integer)
	states := len(inputs) - scanned
	if scanned < 1 || states < 0 || states > len(s.body.outputs) || slices.Contains(inputs, nil) {
		n.Failf("cannot scan %d of %d inputs with a body that gives %d values", scanned, len(inputs), len(s.body.outputs))
	}
	if n.opset < 9 {
		s.backward = s.setting("directions", scanned)
		return tensorItems(s.batches(inputs, states))
	}
	s.backward = s.setting("scan_input_directions", scanned)
	for i, axis := range s.setting("scan_input_axes", scanned) {
		x := inputs[states+i]
		inputs[states+i] = n.Transpose(x, graph.AxisFirst(n.axis(axis, x.Rank()), x.Rank()))
	}
	results := s.run(inputs[:states], inputs[states:])
	stacks := results[states:]
	backward := s.setting("scan_output_directions", len(stacks))
	for i, axis := range s.setting("scan_output_axes", len(stacks)) {
		if backward[i] != 0 {
			stacks[i] = n.Reverse(stacks[i], 0)
		}
		stacks[i] = n.Transpose(stacks[i], graph.Invert(graph.AxisFirst(n.axis(axis, stacks[i].Rank()), stacks[i].Rank())))
	}
	return tensorItems(results)
}

// setting returns an attribute that has a number for each of count values.
func (s scanner) setting(name string, count int) []int {
	list := s.ints(name, make([]int, count))
	if len(list) != count {
		s.Failf("attribute %q has %d numbers, not %d", name, len(list), count)
	}
	return list
}

// run returns the last states, and then the stacks.
func (s scanner) run(states, scanned []*graph.Value) []*graph.Value {
	steps := s.commonLength(scanned)
	last, stacked := s.loop(s.Size(tensor.I64, steps), nil, tensorItems(states), func(i *graph.Value, carried []item) ([]item, graph.Step) {
		for j, x := range scanned {
			if s.backward[j] != 0 {
				x = s.Reverse(x, 0)
			}
			carried = append(carried, item{tensor: s.Take(x, i, 0)})
		}
		results := s.build(s.body, carried, nil)
		return results[:len(states)], graph.Step{Stacked: s.tensorsOf(results[len(states):])}
	})
	return append(s.tensorsOf(last), stacked...)
}

// commonLength returns the size of the first axis, which the values must share.
func (s scanner) commonLength(values []*graph.Value) dim.Expr {
	for _, v := range values {
		if v.Rank() == 0 {
			s.Failf("cannot scan the scalar %s", v.Type)
		}
		s.RequireEqual(values[0].Shape[0], v.Shape[0], "cannot scan ", values[0].Shape, " beside ", v.Shape)
	}
	return values[0].Shape[0]
}

// batches is the first version of Scan, in which all has a batch axis and each batch may have its own length.
func (s scanner) batches(inputs []*graph.Value, states int) []*graph.Value {
	_, results := s.loop(s.Size(tensor.I64, s.commonLength(inputs)), nil, nil, func(batch *graph.Value, _ []item) ([]item, graph.Step) {
		own := make([]*graph.Value, len(inputs))
		for i, x := range inputs {
			own[i] = s.Take(x, batch, 0)
		}
		longest := s.commonLength(own[states:])
		length := longest
		if lengths := s.optional(0); lengths != nil {
			length = s.Measure(s.Take(s.Reshape(lengths, inputs[0].Shape[:1]), batch, 0))[0]
		}
		for i := states; i < len(own); i++ {
			own[i] = s.SliceClamped(own[i], []int{0}, []nn.Span{{End: length, Step: 1}})
		}
		results := s.run(own[:states], own[states:])
		for i := states; i < len(results); i++ {
			low, high := make(dim.Shape, results[i].Rank()), make(dim.Shape, results[i].Rank())
			high[0] = longest.Sub(results[i].Shape[0])
			results[i] = s.Pad(results[i], s.Scalar(results[i].DType, 0), low, high)
		}
		return nil, graph.Step{Stacked: results}
	})
	return results
}
