package fuse

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/target"
)

// leastWorkgroups is what patches and stacks must leave for the workers to share.
const leastWorkgroups = 4

// placed is a stage and the chain that has it.
type placed struct {
	draft
	in *chain
}

// hasMoved reports whether the stage has left that chain for another.
func (p placed) hasMoved() bool {
	return !slices.ContainsFunc(p.in.drafts, func(d draft) bool { return d.Stage == p.Stage })
}

// regrouper takes stages out of the chains that they have joined, where patches, stacks or planes serve them better.
type regrouper struct {
	machine          target.Machine
	readers, writers map[*Buffer][]placed
}

// regroup returns the chains in order. A stage may move later to meet its one reader, or earlier to meet its one source.
func regroup(chains []*chain, machine target.Machine) (order []*chain) {
	g := regrouper{machine, map[*Buffer][]placed{}, map[*Buffer][]placed{}}
	for _, ch := range chains {
		for _, d := range ch.drafts {
			for _, a := range d.Loads() {
				g.readers[a.Buffer] = append(g.readers[a.Buffer], placed{d, ch})
			}
			for _, store := range d.Stores {
				g.writers[store.To.Buffer] = append(g.writers[store.To.Buffer], placed{d, ch})
			}
		}
	}
	for _, ch := range chains {
		if len(ch.drafts) > 0 && !machine.Interpreted {
			first := placed{ch.drafts[0], ch}
			order = append(order, g.around(first), g.stacked(first), g.inPlanes(first))
		}
		order = append(order, ch)
	}
	return slices.DeleteFunc(order, func(ch *chain) bool { return ch == nil || len(ch.drafts) == 0 })
}

// gather moves stages to a new chain.
func gather(members ...placed) *chain {
	ch := &chain{}
	for _, m := range members {
		m.in.drafts = slices.DeleteFunc(m.in.drafts, func(d draft) bool { return d.Stage == m.Stage })
		ch.drafts = append(ch.drafts, m.draft)
	}
	return ch
}
