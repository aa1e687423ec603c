package fuse

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

func isSerial(n *graph.Node) bool {
	return n != nil && (n.Op == graph.OpScatter || n.Op == graph.OpScan || n.Op == graph.OpSort)
}

// IsSerial reports whether the stage is a scatter, a scan or a sort. Each of its points is then a
// line that is worked through in order and stores many elements. Such a stage is in no chain.
func (s *Stage) IsSerial() bool { return s.Root != nil && isSerial(s.Root.Node) }

// prefill gets a scatter's data into the home of its result. The producer writes
// it there if nothing else reads it, so a run of scatters works in place.
func (g *grouping) prefill(scatter *graph.Node) {
	data, h := scatter.Args[0], g.homeOf(scatter.Results[0])
	source := data
	for g.uses[source] == 1 && (source.From(graph.OpReshape) != nil || source.From(graph.OpTranspose) != nil) {
		source = source.Node.Args[0]
	}
	// The operands of a pad or a concatenation live inside it, and may have other readers.
	if g.uses[source] == 1 && source.From(graph.OpPad) == nil && source.From(graph.OpConcat) == nil {
		g.place(data, h)
	} else {
		g.copyTo(data, h, nil)
	}
}

func (g *grouping) expressSerial(j *job) draft {
	x := g.newExpresser(j, &Stage{Root: &Root{Node: j.root}, Locs: []graph.Loc{j.root.Loc}})
	if j.root.Op == graph.OpScatter {
		x.scatter(j.root)
	} else {
		x.lines(j.root)
	}
	return x.draft
}

// lines expresses a scan or a sort.
func (x *expresser) lines(n *graph.Node) {
	axis, vars := n.Axes[0], n.Args[0].Shape.Vars("i")
	x.Axes, x.Root.Sum = graph.Pick(vars, graph.OtherAxes(len(vars), n.Axes)), []dim.Expr{vars[axis]}
	inputs, scalars := at(dim.Index(vars)), at(nil)
	for i, arg := range n.Args {
		if i < len(n.Results) {
			x.Root.Args = append(x.Root.Args, x.value(arg, inputs))
		} else {
			x.Root.Args = append(x.Root.Args, x.value(arg, scalars))
		}
	}
	to := dim.Index(vars)
	if n.Op == graph.OpSort {
		x.Root.Column = dim.Var("column", n.Shape[0])
		to[axis] = x.Root.Column
	}
	for i, v := range x.job.values {
		x.Stores = append(x.Stores, Store{x.job.homes[i].at(to), x.value(v, scalars)})
	}
}

// scatter takes as the stage's axes those of the updates that are also an index:
// updates that differ along one of them never meet.
func (x *expresser) scatter(n *graph.Node) {
	updates, indices := n.Args[1], n.Args[2:]
	vars := updates.Shape.Vars("i")
	here := at(dim.Index(vars))
	for _, v := range vars {
		if slices.ContainsFunc(indices, func(index *graph.Value) bool {
			known, ok := knownIndex(x.value(index, here))
			return ok && known.Equal(v)
		}) {
			x.Axes = append(x.Axes, v)
		} else {
			x.Root.Sum = append(x.Root.Sum, v)
		}
	}
	// No job makes this value, so reading it waits for all that write the buffer.
	sofar := &graph.Value{Type: n.Results[0].Type}
	x.homes[sofar] = x.job.homes[0]
	element := x.gather(&graph.Node{Args: append([]*graph.Value{sofar}, indices...), Loc: n.Loc}, here, nil)
	x.Root.Args = []*Expr{element, x.value(updates, here)}
	for element.Kind == Lookup {
		element = element.Args[1]
	}
	x.Stores = []Store{{element.From, x.value(n.Results[0], here)}}
}

// serialWork is PointWork for a serial stage.
func (s *Stage) serialWork() dim.Expr {
	const (
		perStep   = 16   // often a single lane is in use
		perSorted = 2000 // for each element that a sort keeps
	)
	work := s.Terms().Times(Weight(s.Root.Args) + perStep)
	if s.Is(graph.OpSort) {
		work = work.Add(s.Root.Column.Extent().Times(perSorted))
	}
	return work
}
