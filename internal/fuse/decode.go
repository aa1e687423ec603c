package fuse

import "github.com/eyrie-ml/eyrie/internal/graph"

// maxDecodeNodes bounds a decoding, counted as a tree.
const maxDecodeNodes = 1024

// noteDecoding finds what is made from constants by views and cheap elementwise
// ops. Folding has left it because it is much larger than they are.
func (g *grouping) noteDecoding(n *graph.Node) {
	if n.Op != graph.OpConstant && n.Op != graph.OpIota && !n.Op.IsView() && (!n.Op.IsElementwise() || n.Op.IsCostly()) {
		return
	}
	nodes := 1
	if n.Op.IsView() {
		nodes <<= min(viewCost(n), maxViewCost) - 1
	}
	for _, arg := range n.Args {
		if g.decodings[arg] == 0 {
			return
		}
		nodes += g.decodings[arg]
	}
	if nodes <= maxDecodeNodes {
		g.decodings[n.Results[0]] = nodes
	}
}

// decodesItself reports whether a node decodes operand i as it reads it: a
// product's weights, or a gather's table. Nothing need be stored for that.
func (g *grouping) decodesItself(n *graph.Node, i int) bool {
	return (n.Op == graph.OpPackedDot && i == 1 || n.Op == graph.OpGather && i == 0) && g.decodings[n.Args[i]] > 0
}
