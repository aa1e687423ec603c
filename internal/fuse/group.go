package fuse

import (
	"cmp"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// Limits that keep one kernel's code, and the time to write it, bounded.
const (
	maxStageNodes = 128
	maxViewCost   = 16
	maxCheapNodes = 8
)

// job is a stage to be: it computes values and writes each to a home.
type job struct {
	values []*graph.Value
	homes  []home
	root   *graph.Node
	nodes  int
	// A copy only moves its value to a place, and is not where readers find it.
	isCopy bool
	border *graph.Node // the pad whose border this fills with its value, a scalar
}

// demand sums up who reads a value.
type demand struct {
	job *job
	via *graph.Node // the last node on the way that changes the index, if any
	// repeated says that computing the value where it is read would do so more than once.
	repeated bool
	shared   bool // so would computing it in each of its several readers
	views    int  // the cost of the views on the way
	isIndex  bool // it is on the way to a gather's index, which cannot hold a root
}

// grouping decides which values are stored, walking from results to inputs. Any
// other value is computed inside the one stage that reads it.
type grouping struct {
	decodings map[*graph.Value]int // how many nodes make a value from constants
	jobs      []*job
	homes     map[*graph.Value]home
	demands   map[*graph.Value]demand
	cheap     map[*graph.Value]int // how many nodes make a value from indices and scalars alone
	uses      map[*graph.Value]int
	lastRoots map[*graph.Value]*graph.Node // see noteRoot
}

func group(p *Program) *grouping {
	g := &grouping{homes: map[*graph.Value]home{}, demands: map[*graph.Value]demand{}, cheap: map[*graph.Value]int{}}
	g.uses = p.Func.Uses()
	g.decodings, g.lastRoots = map[*graph.Value]int{}, map[*graph.Value]*graph.Node{}
	for i, v := range p.Func.Params {
		g.homes[v] = whole(&Buffer{Type: v.Type, Storage: Input, Index: i})
	}
	for _, n := range p.Func.Nodes {
		g.noteSource(n)
		g.noteDecoding(n)
		g.noteRoot(n)
	}
	for i, v := range p.Func.Results {
		g.place(v, whole(&Buffer{Type: v.Type, Storage: Output, Index: i}))
	}
	for _, n := range slices.Backward(p.Func.Nodes) {
		switch n.Op {
		case graph.OpRequire:
			p.Requires = append(p.Requires, n)
		case graph.OpStoreGlobal:
			staged := &Buffer{Type: n.Args[0].Type, Storage: NextGlobal, Name: n.Text[0]}
			g.place(n.Args[0], whole(staged))
			p.Updates = append(p.Updates, staged)
		case graph.OpPad, graph.OpConcat:
			g.assemble(n)
		case graph.OpConstant, graph.OpLoadGlobal:
		default:
			g.visit(n)
		}
	}
	slices.Reverse(p.Requires)
	slices.Reverse(g.jobs)
	return g
}

func (g *grouping) noteSource(n *graph.Node) {
	switch {
	case n.Op == graph.OpConstant:
		g.homes[n.Results[0]] = whole(&Buffer{Type: n.Results[0].Type, Storage: Constant, Tensor: n.Tensor})
		if n.Tensor.Len() == 1 {
			g.cheap[n.Results[0]] = 1
		}
	case n.Op == graph.OpLoadGlobal:
		g.homes[n.Results[0]] = whole(&Buffer{Type: n.Results[0].Type, Storage: Global, Name: n.Text[0]})
	case n.Op == graph.OpIota, n.Op == graph.OpSize, n.Op.IsView(), n.Op.IsElementwise() && !n.Op.IsCostly():
		nodes := 1
		for _, arg := range n.Args {
			if g.cheap[arg] == 0 {
				return
			}
			nodes += g.cheap[arg]
		}
		if nodes <= maxCheapNodes {
			g.cheap[n.Results[0]] = nodes
		}
	}
}

// want records one more reader of v.
func (g *grouping) want(v *graph.Value, d demand) {
	if earlier, ok := g.demands[v]; ok {
		d.repeated = d.repeated || earlier.repeated
		d.shared = d.shared || earlier.shared || earlier.job != d.job || earlier.via != d.via
		d.views, d.isIndex = max(d.views, earlier.views), d.isIndex || earlier.isIndex
	}
	g.demands[v] = d
}

func (g *grouping) visit(n *graph.Node) {
	d, needed := g.siteOf(n)
	if !needed {
		return
	}
	if !n.Op.IsView() || d.job.values[0].From(graph.OpMap) == nil { // a map has a view for each of its many operands
		d.job.nodes++
	}
	if n.Op == graph.OpPackedDot && g.cheap[n.Args[0]] > 0 {
		g.homeOf(n.Args[0].Base()) // nothing is cheap inside a product's inner loop
	}
	inner := demand{job: d.job, via: n, repeated: d.repeated, shared: d.shared, views: d.views}
	for i, arg := range n.Args {
		switch {
		case g.decodesItself(n, i):
		case n.Op.IsElementwise(), n.Op == graph.OpMap:
			g.want(arg, d)
		case n.Op == graph.OpScatter && i == 0:
			g.prefill(n)
		case n.Op.IsView():
			inner.views, inner.repeated = d.views+viewCost(n), d.repeated || repeats(n)
			g.want(arg, inner)
		case n.Op == graph.OpPackedDot, n.Op == graph.OpGather && (i == 0 || g.sharesIndices(n)),
			(n.Op == graph.OpReduce || n.Op == graph.OpScan) && i >= len(n.Results):
			g.want(arg, demand{job: d.job, via: n, repeated: true})
		case n.Op == graph.OpGather:
			// An index is read where the gather is, so it may share work with other readers there.
			g.want(arg, demand{job: d.job, via: d.via, repeated: d.repeated, shared: d.shared, views: d.views, isIndex: true})
		default:
			g.want(arg, inner)
		}
	}
}

// sharesIndices reports whether a gather has several indices that take work. Each is
// computed by itself, so whatever they share would be computed again.
func (g *grouping) sharesIndices(gather *graph.Node) bool {
	return len(slices.DeleteFunc(slices.Clone(gather.Args[1:]), func(v *graph.Value) bool { return g.cheap[v] > 0 })) > 1
}

// viewCost counts the quotients and remainders that a reshape brings. Each holds
// a copy of the index so far, so a run of them grows exponentially.
func viewCost(view *graph.Node) int { return 1 + view.Divisions() }

// repeats reports whether a view may read an element more than once.
func repeats(view *graph.Node) bool {
	switch view.Op {
	case graph.OpBroadcast:
		return !view.Shape.Count().Equal(view.Args[0].Shape.Count())
	case graph.OpWindow:
		return !view.Shape[1].Plus(-1).Times(int64(view.Steps[1])).Plus(1).AtMost(dim.Const(view.Steps[0]))
	}
	return false
}

// siteOf returns where a node is computed: inside its reader, or in a new job.
func (g *grouping) siteOf(n *graph.Node) (d demand, needed bool) {
	v := n.Results[0]
	d, wanted := g.demands[v]
	if _, placed := g.homes[v]; !placed && wanted && g.fitsReader(n, d) {
		d.job.root = cmp.Or(d.job.root, g.rootOf(n))
		return d, true
	}
	own := &job{root: g.rootOf(n)}
	for _, v := range n.Results {
		_, wanted := g.demands[v]
		if _, placed := g.homes[v]; wanted || placed {
			own.values, own.homes = append(own.values, v), append(own.homes, g.homeOf(v))
		}
	}
	if len(own.values) > 0 {
		g.jobs = append(g.jobs, own)
	}
	return demand{job: own}, len(own.values) > 0
}

func (g *grouping) fitsReader(n *graph.Node, d demand) bool {
	switch {
	case g.cheap[n.Results[0]] > 0:
		return true
	case d.views >= maxViewCost, n.Op == graph.OpMap:
		return false
	case n.Op.IsView():
		return true
	case n == d.job.root:
		return true
	case d.repeated || d.job.nodes >= maxStageNodes, g.narrowsOtherRoot(n, d.job):
		return false
	case d.shared:
		return g.centres(n)
	case n.Op == graph.OpReduce && n.Results[0].DType.Bits() <= 32 && d.job.values[0].DType.Bits() > 32:
		return false // its terms would get only as many lanes as the wider values
	case g.rootOf(n) != nil:
		return n.Op != graph.OpPack && !isSerial(n) && len(n.Results) == 1 && d.via == nil && !d.isIndex && d.job.root == nil && !d.job.isCopy
	}
	return true
}

// centres spots a norm's subtraction of the mean. Its operand is stored
// for the mean anyway, and subtracting again is quicker than another pass.
func (g *grouping) centres(n *graph.Node) bool {
	if n.Op != graph.OpSub || !n.Args[1].IsBroadcast() || n.Args[1].Splat() != nil {
		return false
	}
	x := n.Args[0]
	return g.uses[x] > 1 && !x.IsBroadcast() && x.From(graph.OpSub) == nil
}

// rootOf returns the root that a node's stage must have, if any. A choice takes
// the product that it guards, which could not be skipped in a stage of its own.
func (g *grouping) rootOf(n *graph.Node) *graph.Node {
	switch {
	case isRoot(n):
		return n
	case n.Op == graph.OpSelect && n.Args[0].Base() != n.Args[0] && g.uses[n.Args[1]] == 1:
		return n.Args[1].From(graph.OpPackedDot)
	}
	return nil
}

func isRoot(n *graph.Node) bool {
	return isSerial(n) || n.Op == graph.OpReduce || n.Op == graph.OpPackedDot || n.Op == graph.OpPack
}
