package onnx

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// attribute returns nil if there is none of that name.
func (n *node) attribute(name string, kind attributeKind) *attribute {
	for _, a := range n.proto.attributes {
		if a.name != name {
			continue
		}
		if a.kind != kind || kind == kindGraph && a.graph == nil {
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

// typeAttribute returns an element type, for which 0 is the same as none.
func (n *node) typeAttribute(name string, otherwise tensor.DType) tensor.DType {
	if code := n.integer(name, 0); code != 0 {
		return n.elementType(int64(code))
	}
	return otherwise
}

// extent returns a required attribute that is a size.
func (n *node) extent(name string, least int64) dim.Expr {
	size := n.required(name, kindInt).integer
	if size < least || size > dim.MaxSize {
		n.Failf("%s cannot be %d", name, size)
	}
	return dim.Const(size)
}

// axisAttribute returns an axis of the first input.
func axisAttribute(n *node, name string, otherwise int) int {
	return n.axis(n.integer(name, otherwise), n.in(0).Rank())
}

// axesFrom returns the axes of the first input from the attribute "axis" on.
func axesFrom(n *node, otherwise int) []int {
	rank := n.in(0).Rank()
	return graph.AxisRange(n.axis(n.integer("axis", otherwise), rank), rank)
}

// refuseFlags refuses a node that sets any of the attributes.
func refuseFlags(n *node, names ...string) {
	for _, name := range names {
		if n.flag(name) {
			n.check(unsupported("attribute %q", name))
		}
	}
}
