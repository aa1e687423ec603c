package onnx

import (
	"fmt"
	"iter"
	"slices"
)

// operator returns the node's type, with its domain if that is not the standard one.
func (n *nodeProto) operator() string {
	if n.domain == "" {
		return n.opType
	}
	return n.domain + "." + n.opType
}

// label returns the node's name, or else one made of its type and first output.
func (n *nodeProto) label() string {
	switch {
	case n.name != "":
		return n.name
	case len(n.outputs) == 0:
		return n.opType
	}
	return n.opType + ":" + n.outputs[0]
}

// allNodes yields the nodes of the graph and of its subgraphs.
func (g *graphProto) allNodes() iter.Seq[*nodeProto] {
	return func(yield func(*nodeProto) bool) { g.walk(yield) }
}

func (g *graphProto) walk(yield func(*nodeProto) bool) bool {
	for _, n := range g.nodes {
		if !yield(n) || slices.ContainsFunc(n.attributes, func(a *attribute) bool { return a.graph != nil && !a.graph.walk(yield) }) {
			return false
		}
	}
	return true
}

// producers maps each name to the node that computes it, or to nil for an input or initializer.
func (g *graphProto) producers() (map[string]*nodeProto, error) {
	producers := map[string]*nodeProto{}
	var err error
	define := func(name string, n *nodeProto) {
		if _, twice := producers[name]; twice && name != "" && err == nil {
			err = fmt.Errorf("%q is defined twice", name)
		}
		producers[name] = n
	}
	for _, t := range g.initializers {
		define(t.name, nil)
	}
	for _, v := range g.runTimeInputs() {
		define(v.name, nil)
	}
	for _, n := range g.nodes {
		for _, name := range n.outputs {
			define(name, n)
		}
	}
	delete(producers, "")
	return producers, err
}

// A use is a name and the node that reads it, which is nil for an output.
type use struct {
	name string
	by   *nodeProto
}

// uses returns what a node reads, with what its subgraphs take from outside. It sorts those.
func (n *nodeProto) uses() (uses []use, err error) {
	for _, name := range n.inputs {
		if name != "" {
			uses = append(uses, use{name, n})
		}
	}
	for _, a := range n.attributes {
		if a.graph != nil {
			outer, err := a.graph.sort()
			if uses = append(uses, outer...); err != nil {
				return nil, err
			}
		}
	}
	return uses, nil
}

// sortWhole sorts a graph that no other lies around.
func (g *graphProto) sortWhole() error {
	switch outer, err := g.sort(); {
	case err != nil || len(outer) == 0:
		return err
	case outer[0].by == nil:
		return fmt.Errorf("nothing computes the output %q", outer[0].name)
	default:
		return fmt.Errorf("node %q uses %q, which nothing defines", outer[0].by.label(), outer[0].name)
	}
}

// sort puts each node after those it depends on, and keeps an order that
// already does. It returns the uses of names that the graph does not define.
func (g *graphProto) sort() (outer []use, err error) {
	producers, err := g.producers()
	if err != nil {
		return nil, err
	}
	for _, v := range g.outputs {
		if _, ok := producers[v.name]; !ok {
			outer = append(outer, use{name: v.name})
		}
	}
	missing, users := map[*nodeProto]int{}, map[*nodeProto][]*nodeProto{}
	placed := map[*nodeProto]bool{nil: true}
	var order []*nodeProto
	for _, n := range g.nodes {
		uses, err := n.uses()
		if err != nil {
			return nil, err
		}
		for _, u := range uses {
			if producer, ok := producers[u.name]; !ok {
				outer = append(outer, u)
			} else if !placed[producer] {
				missing[n]++
				users[producer] = append(users[producer], n)
			}
		}
		if missing[n] > 0 {
			continue
		}
		order = append(order, n)
		for i := len(order) - 1; i < len(order); i++ {
			placed[order[i]] = true
			for _, user := range users[order[i]] {
				if missing[user]--; missing[user] == 0 {
					order = append(order, user)
				}
			}
		}
	}
	if i := slices.IndexFunc(g.nodes, func(n *nodeProto) bool { return !placed[n] }); i >= 0 {
		return nil, fmt.Errorf("node %q depends on a cycle", g.nodes[i].label())
	}
	g.nodes = order
	return outer, nil
}
