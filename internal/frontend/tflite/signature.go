package tflite

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend"
)

const entryPoint = "main"

// An entry is a subgraph that can be called.
type entry struct {
	frontend.Signature
	subgraph *subgraph
}

// entries returns the model's signatures, and its first subgraph if that has none.
// Inputs and outputs keep the subgraph's order, and take the signature's names.
func (m *model) entries() (all []entry) {
	signatures := m.signatures
	if !slices.ContainsFunc(signatures, func(s signature) bool { return s.subgraph == m.subgraphs[0] }) {
		signatures = slices.Insert(slices.Clone(signatures), 0, signature{subgraph: m.subgraphs[0]})
	}
	functions := names{}
	for _, s := range signatures {
		sizes := names{}
		all = append(all, entry{frontend.Signature{
			Name:    functions.fresh(cmp.Or(s.name, entryPoint)),
			Inputs:  ports(s.subgraph.inputs, s.inputs, "input", sizes),
			Outputs: ports(s.subgraph.outputs, s.outputs, "output", sizes),
		}, s.subgraph})
	}
	return all
}

func ports(operands []*operand, named []namedOperand, role string, sizes names) (all []frontend.Port) {
	taken, given := names{}, map[*operand][]string{}
	for _, x := range named {
		given[x.operand] = append(given[x.operand], x.name)
	}
	for i, x := range operands {
		name := x.name
		if left := given[x]; len(left) > 0 {
			name, given[x] = left[0], left[1:]
		}
		port := frontend.Port{Name: taken.fresh(cmp.Or(name, fmt.Sprint(role, i)))}
		if x.kind.isPlain() {
			port.DType = x.dtype()
		}
		for axis, size := range x.signature {
			if size < 0 {
				port.Shape = append(port.Shape, dim.Symbol(sizes.fresh(fmt.Sprintf("%.64s_dim%d", port.Name, axis))))
			} else {
				port.Shape = append(port.Shape, dim.Const(size))
			}
		}
		all = append(all, port)
	}
	return all
}

// names holds those that are taken.
type names map[string]bool

func (taken names) fresh(wanted string) string {
	name := wanted
	for n := len(taken); taken[name]; n++ {
		name = fmt.Sprintf("%s_%d", wanted, n)
	}
	taken[name] = true
	return name
}

func (m *model) summary(entries []entry) frontend.Summary {
	summary := frontend.Summary{Operators: map[string]int{}}
	for _, g := range m.subgraphs {
		for _, op := range g.operators {
			summary.Operators[op.name]++
		}
	}
	for _, e := range entries {
		summary.Signatures = append(summary.Signatures, e.Signature)
	}
	return summary
}
