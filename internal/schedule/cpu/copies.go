package cpu

import (
	"github.com/eyrie-ml/eyrie/internal/fuse"
	"github.com/eyrie-ml/eyrie/tensor"
)

// passedOnBytes is what a workgroup copies of a tensor that its stage passes on.
const passedOnBytes = 16 << 10

// passesOn reports whether a stage only copies an input to an output, as a decoder does with its caches.
// Neither is likely to be in a core's own caches, so memory sets the pace.
func passesOn(s *fuse.Stage) bool {
	if s.Root != nil || len(s.Stores) != 1 {
		return false
	}
	store := s.Stores[0]
	return store.Value.Kind == fuse.Load && store.Value.From.Buffer.Storage == fuse.Input && store.To.Buffer.Storage == fuse.Output
}

// isPlainCopy reports whether a stage only moves bits. A load of booleans changes some.
func isPlainCopy(s *fuse.Stage) bool {
	e := s.Stores[0].Value
	return s.Root == nil && len(s.Stores) == 1 && e.Kind == fuse.Load && e.DType != tensor.Bool
}

// copyUnroll keeps the counting of a loop from slowing one that only moves whole vectors.
const copyUnroll = 4

// isBrief reports whether the stage does as little as scaling its rows, all within a chain's scratch.
func (n *nest) isBrief() bool {
	const twoLoadsAndAnOp = 5
	return n.Stores[0].To.Buffer.Storage == fuse.Private && fuse.Weight(n.Values()) <= twoLoadsAndAnOp
}

// copies reports whether the stage does nothing else.
func (n *nest) copies() bool {
	e, p := n.Stores[0].Value, point{along: n.inner[len(n.inner)-1]}
	for e.Kind == fuse.Lookup && !p.differsByLane(e.Args[0]) {
		e = e.Args[1]
	}
	return len(n.Stores) == 1 && e.Kind == fuse.Load && isContiguous(e.From, p.along)
}
