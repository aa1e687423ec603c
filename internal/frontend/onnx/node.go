package onnx

import (
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// node is an operator's view of the node that it builds. An attribute that the
// operator never asks for is reported as unsupported, so none is ignored by mistake.
type node struct {
	*importer
	proto        *nodeProto
	items        []item
	inputs       []*graph.Value // the items that are tensors
	results      []item         // all of them, if any is not a tensor
	laterResults []*graph.Value // those after the first
}

// optional returns an input, or nil if it is left out.
func (n *node) optional(i int) *graph.Value {
	if i >= len(n.inputs) {
		return nil
	}
	if i < len(n.items) && n.items[i].sequence != nil {
		n.Failf("input %d of %s is a sequence, not a tensor", i+1, n.proto.opType)
	}
	return n.inputs[i]
}

func (n *node) in(i int) *graph.Value {
	if n.optional(i) == nil {
		n.Failf("%s lacks input %d", n.proto.opType, i+1)
	}
	return n.inputs[i]
}

// all returns the inputs, of which there must be at least one.
func (n *node) all() []*graph.Value {
	for i := range max(len(n.inputs), 1) {
		n.in(i)
	}
	return n.inputs
}

// floatInput returns the first input, which must be floating-point.
func (n *node) floatInput() *graph.Value {
	x := n.in(0)
	if !x.DType.IsFloat() {
		n.Failf("%s does not take %s", n.proto.opType, x.DType)
	}
	return x
}

// scalar returns an input of one element at rank 0, since exporters also write [1].
func (n *node) scalar(i int) *graph.Value { return n.Reshape(n.in(i), nil) }

func (n *node) wantsOutput(i int) bool { return i < len(n.proto.outputs) && n.proto.outputs[i] != "" }

// refuseInputs refuses a node that has any of the inputs from first on, for each of which there is a name.
func refuseInputs(n *node, first int, names ...string) {
	for i, name := range names {
		if n.optional(first+i) != nil {
			n.check(unsupported("the input %s", name))
		}
	}
}

// trailing applies op to x and an operand, if there is one, that broadcasts to it.
func trailing(n *node, op graph.Op, x, operand *graph.Value) *graph.Value {
	if operand == nil {
		return x
	}
	return n.ApplyFrom(op, x, operand, x.Rank()-operand.Rank())
}

func spatialAxes(n *node) []int {
	x := n.in(0)
	if x.Rank() < 2 {
		n.Failf("%s has no batch and channel axes", x.Type)
	}
	return graph.AxisRange(2, x.Rank())
}
