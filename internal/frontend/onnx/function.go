package onnx

import (
	"fmt"
	"iter"
	"slices"
)

// functionProto is an operator that the model defines.
type functionProto struct {
	key      functionKey
	body     graphProto
	defaults []*attribute
	opsets   opsets
	size     int // how many nodes a call stands for; 0 until known
}

type functionKey struct{ domain, name, overload string }

func (n *nodeProto) key() functionKey { return functionKey{n.domain, n.opType, n.overload} }

func (fn *functionProto) decode(fields iter.Seq[field]) {
	fn.opsets = opsets{}
	for f := range fields {
		switch f.number {
		case 1:
			fn.key.name = f.text()
		case 4:
			fn.body.inputs = append(fn.body.inputs, &valueInfo{name: f.text()})
		case 5:
			fn.body.outputs = append(fn.body.outputs, &valueInfo{name: f.text()})
		case 7:
			fn.body.nodes = append(fn.body.nodes, decodeNew[nodeProto](f))
		case 9:
			fn.opsets.decode(f.message())
		case 10:
			fn.key.domain = domain(f)
		case 11:
			fn.defaults = append(fn.defaults, decodeNew[attribute](f))
		case 13:
			fn.key.overload = f.text()
		}
	}
}

// maxNodes is how many nodes a model may have once its functions are written out.
const maxNodes = 1 << 22

// function returns what a node calls, or nil. Our own operators come first, as a function may only spell one out.
func (m *modelProto) function(n *nodeProto) *functionProto {
	if _, own := operators[n.operator()]; own {
		return nil
	}
	return m.functions[n.key()]
}

// expandedSize counts a graph's nodes with those of the functions that it calls, which it also sorts.
func (m *modelProto) expandedSize(g *graphProto, depth int) (size int, err error) {
	for n := range g.allNodes() {
		if fn := m.function(n); fn != nil && fn.size == 0 {
			if depth == maxNesting {
				return 0, fmt.Errorf("function %q calls itself, or lies more than %d calls deep", n.operator(), maxNesting)
			}
			if err := fn.body.sortWhole(); err != nil {
				return 0, fmt.Errorf("function %q: %w", n.operator(), err)
			}
			if fn.size, err = m.expandedSize(&fn.body, depth+1); err != nil {
				return 0, err
			}
		}
		if size++; m.function(n) != nil {
			size += m.function(n).size
		}
		if size > maxNodes {
			return 0, unsupported("the model has more than %d nodes once its functions are written out", maxNodes)
		}
	}
	return size + 1, nil
}

// call builds a function's body in place of the node.
func (fn *functionProto) call(n *node, rest continuation) []item {
	inner := &scope{caller: &caller{label: n.Loc.Node + "/", attributes: slices.Concat(n.proto.attributes, fn.defaults), opsets: fn.opsets}}
	for _, a := range n.proto.attributes {
		a.used = true
	}
	inputs := append(slices.Clone(n.items), make([]item, len(fn.body.inputs)-len(n.items))...)
	return n.buildIn(inner, &fn.body, inputs, rest)
}

// A caller is what the nodes of a function take from the node that calls it.
type caller struct {
	label      string
	attributes []*attribute
	opsets     opsets
}

// bind returns the node with the caller's attributes in place of references to them.
func (c *caller) bind(n *nodeProto) *nodeProto {
	if !slices.ContainsFunc(n.attributes, func(a *attribute) bool { return a.reference != "" }) {
		return n
	}
	bound := *n
	bound.attributes = nil
	for _, a := range n.attributes {
		if a.reference == "" {
			bound.attributes = append(bound.attributes, a)
		} else if i := slices.IndexFunc(c.attributes, func(b *attribute) bool { return b.name == a.reference }); i >= 0 {
			given := *c.attributes[i]
			given.name, given.used = a.name, false
			bound.attributes = append(bound.attributes, &given)
		}
	}
	return &bound
}
