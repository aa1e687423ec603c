package onnx

import (
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

var optionalOperators = table{
	"Optional":           givingItem(1, wrapOptional),
	"OptionalGetElement": givingItem(1, optionalElement),
	"OptionalHasElement": {1, hasElement},
}

// givingItem makes an operator whose one result need not be a tensor.
func givingItem(maxInputs int, build func(n *node) item) operator {
	return givingItems(maxInputs, func(n *node) []item { return []item{build(n)} })
}

func givingItems(maxInputs int, build func(n *node) []item) operator {
	return operator{maxInputs, func(n *node) *graph.Value {
		n.results = build(n)
		return nil
	}}
}

// item returns an input that need not be a tensor.
func (n *node) item(i int) item {
	if i >= len(n.items) || !n.items[i].exists() {
		n.Failf("%s lacks input %d", n.proto.opType, i+1)
	}
	return n.items[i]
}

func wrapOptional(n *node) (it item) {
	if n.ignore("type"); len(n.items) > 0 && n.items[0].exists() {
		it, it.present = n.items[0], n.Integer(tensor.Bool, 1)
		return it
	}
	t := n.required("type", kindType).typ
	if dtype := n.elementType(t.dataType); t.isSequence {
		it.sequence = listOf(dtype, nil)
	} else {
		shape := make(dim.Shape, len(t.dims))
		for axis, d := range t.dims {
			shape[axis] = dim.Const(max(d.size, 0))
		}
		it.tensor = n.Fill(n.Scalar(dtype, 0), shape)
	}
	it.present = n.Integer(tensor.Bool, 0)
	return it
}

func optionalElement(n *node) item {
	it := n.item(0)
	n.Require(n.Measure(n.isPresent(it))[0].Plus(-1), "the optional value is absent")
	it.present = nil
	return it
}

func hasElement(n *node) *graph.Value { return n.isPresent(append(n.items, item{})[0]) }
