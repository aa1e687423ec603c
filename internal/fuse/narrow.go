package fuse

import "github.com/eyrie-ml/eyrie/internal/graph"

// Where two roots meet, as at a residual add, a stage takes the later one, and something on the way from the other is stored.

// noteRoot records the latest root that a stage of n's result could take.
func (g *grouping) noteRoot(n *graph.Node) {
	if n.Op == graph.OpPackedDot {
		g.lastRoots[n.Results[0]] = n
	}
	if !n.Op.IsElementwise() {
		return
	}
	for _, arg := range n.Args {
		root, last := g.lastRoots[arg], g.lastRoots[n.Results[0]]
		if root != nil && g.uses[arg] == 1 && (last == nil || root.Results[0].ID > last.Results[0].ID) {
			g.lastRoots[n.Results[0]] = root
		}
	}
}

// narrowsOtherRoot reports whether n makes bytes of a product that the job cannot take. They are less to store than its sums.
func (g *grouping) narrowsOtherRoot(n *graph.Node, j *job) bool {
	own, taken := g.lastRoots[n.Results[0]], g.lastRoots[j.values[0]]
	return n.Op == graph.OpConvert && n.DType.Bits() == 8 && own != nil && taken != nil && own != taken
}
