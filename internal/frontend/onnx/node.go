package onnx

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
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

// vector returns an input that is a list of integers, as i64.
func (n *node) vector(i int) *graph.Value {
	v := n.listInput(i)
	return n.Convert(n.Reshape(v, dim.Shape{v.Shape.Count()}), tensor.I64)
}

func (n *node) listInput(i int) *graph.Value {
	v := n.in(i)
	if !v.DType.IsInteger() || v.Rank() > 1 {
		n.Failf("input %d of %s is %s, not a list of integers", i+1, n.proto.opType, v.Type)
	}
	if _, ok := v.Ints(); !ok && v.From(graph.OpConstant) != nil {
		n.check(unsupported("a list of sizes as long as %s", v.Shape.Count()))
	}
	return v
}

// sizes returns an input that decides a shape. What depends on data is read back at run time.
func (n *node) sizes(i int) []dim.Expr { return slices.Clone(n.folder.Ints(n.listInput(i))) }

// counts is sizes for a list in which nothing may be negative.
func (n *node) counts(i int) []dim.Expr { return slices.Clone(n.folder.Sizes(n.listInput(i))) }

// isKnown reports whether a list follows from constants and sizes.
func (n *node) isKnown(i int) bool {
	_, known := n.folder.Known(n.in(i))
	return known
}

// fixLength gives a list of dynamic length the one length that it may have.
func (n *node) fixLength(i, length int) {
	if v := n.optional(i); v != nil && v.Rank() == 1 {
		if _, fixed := v.Shape.Ints(); !fixed {
			n.inputs[i] = n.Shaped(v, "the list", dim.Fixed(length)...)
		}
	}
}

// list returns a list that was an attribute until the given opset and has been
// input i since, or nil if it is left out.
func (n *node) list(name string, i int, since int64) []dim.Expr {
	if n.opset >= since {
		if n.optional(i) == nil {
			return nil
		}
		return n.sizes(i)
	}
	if n.optional(i) != nil {
		n.Failf("%s takes %q as an attribute before opset %d", n.proto.opType, name, since)
	}
	if ints := n.ints(name, nil); ints != nil {
		return dim.Fixed(ints...)
	}
	return nil
}

func (n *node) requiredList(name string, i int, since int64) []dim.Expr {
	list := n.list(name, i, since)
	if list == nil {
		n.Failf("%s lacks %q", n.proto.opType, name)
	}
	return list
}

// numbers returns a list, such as of axes, that must not depend on dynamic sizes.
func (n *node) numbers(list []dim.Expr) []int {
	numbers, ok := dim.Shape(list).Ints()
	if !ok {
		n.check(unsupported("axes or steps that depend on a dynamic size"))
	}
	return numbers
}

// axis resolves an axis that may count from the end.
func (n *node) axis(axis, rank int) int {
	if axis < -rank || axis >= rank {
		n.Failf("axis %d is out of range for rank %d", axis, rank)
	}
	return (axis + rank) % rank
}

func (n *node) axes(list []dim.Expr, rank int) []int {
	if rank > graph.MaxRank {
		n.Failf("%d axes are more than the limit of %d", rank, graph.MaxRank)
	}
	axes := n.numbers(list)
	for i, axis := range axes {
		if axes[i] = n.axis(axis, rank); slices.Contains(axes[:i], axes[i]) {
			n.Failf("axis %d is given twice", axis)
		}
	}
	return axes
}

// attribute returns nil if there is none of that name.
func (n *node) attribute(name string, kind attributeKind) *attribute {
	for _, a := range n.proto.attributes {
		if a.name != name {
			continue
		}
		if a.kind != kind {
			n.Failf("attribute %q has the wrong type", name)
		}
		a.used = true
		return a
	}
	return nil
}

// ignore accepts attributes that make no difference to what we support.
func (n *node) ignore(names ...string) {
	for _, a := range n.proto.attributes {
		a.used = a.used || slices.Contains(names, a.name)
	}
}

func (n *node) required(name string, kind attributeKind) *attribute {
	a := n.attribute(name, kind)
	if a == nil {
		n.Failf("%s lacks the attribute %q", n.proto.opType, name)
	}
	return a
}

func (n *node) integer(name string, otherwise int) int {
	if a := n.attribute(name, kindInt); a != nil {
		return int(a.integer)
	}
	return otherwise
}

// flag returns an attribute that is off by default.
func (n *node) flag(name string) bool { return n.integer(name, 0) != 0 }

func (n *node) ints(name string, otherwise []int) []int {
	a := n.attribute(name, kindInts)
	if a == nil {
		return otherwise
	}
	ints := make([]int, len(a.ints))
	for i, v := range a.ints {
		ints[i] = int(v)
	}
	return ints
}

func (n *node) float(name string, otherwise float32) float64 {
	a := n.attribute(name, kindFloat)
	switch {
	case a == nil:
		return float64(otherwise)
	case len(a.floats) < 4:
		return 0 // proto3 writers leave zeros out
	}
	return float64(math.Float32frombits(binary.LittleEndian.Uint32(a.floats)))
}

// floats returns nil if there is no such attribute.
func (n *node) floats(name string) (floats []float32) {
	if a := n.attribute(name, kindFloats); a != nil {
		for data := a.floats; len(data) >= 4; data = data[4:] {
			floats = append(floats, math.Float32frombits(binary.LittleEndian.Uint32(data)))
		}
	}
	return floats
}

func (n *node) text(name, otherwise string) string {
	if a := n.attribute(name, kindString); a != nil && a.text != "" {
		return a.text
	}
	return otherwise
}

// texts returns nil if there is no such attribute.
func (n *node) texts(name string) []string {
	if a := n.attribute(name, kindStrings); a != nil {
		return a.texts
	}
	return nil
}

// choice returns what a text attribute stands for.
func choice[T any](n *node, name, otherwise string, meanings map[string]T) T {
	text := n.text(name, otherwise)
	meaning, ok := meanings[text]
	if !ok {
		n.Failf("attribute %q cannot be %q", name, text)
	}
	return meaning
}

func (n *node) elementType(code int64) tensor.DType {
	dtype, err := elementType(code)
	n.check(err)
	return dtype
}
