package cpu

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/fuse"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/kernel"
)

// serial shares out the lines of a scatter, a scan or a sort.
func (w *writer) serial(s *fuse.Stage) {
	n := planLines(s)
	n.lanes = min(w.lanesFor(n.Exprs(), n.inner...), w.lanesForBody(s.Root.Node.Body))
	b := w.enterLines(n)
	switch s.Root.Node.Op {
	case graph.OpScatter:
		w.scatter(n, b)
	case graph.OpScan:
		w.scan(n, b)
	default:
		w.sort(n, b)
	}
}

// planLines makes the last axis the columns if neighbours along it are stored side by side. The others are rows.
func planLines(s *fuse.Stage) *nest {
	s, axes := s.Merge(s.Axes)
	split := len(axes)
	if split > 0 && !s.Is(graph.OpSort) && !slices.ContainsFunc(s.Stores, func(store fuse.Store) bool {
		stride, ok := store.To.Offset.Stride(axes[split-1])
		return !ok || !stride.Is(1)
	}) {
		split--
	}
	n := withRows(s, axes[:split])
	n.inner, n.sum = axes[split:], s.Root.Sum
	return n
}

// lanesForBody returns the most lanes in which a body's values fit in registers. The body may be nil.
func (w *writer) lanesForBody(body *graph.Block) int {
	bits := 0
	if body != nil {
		for v := range body.Uses() {
			bits = max(bits, v.DType.Bits())
		}
	}
	return w.machine.Lanes(bits)
}

// lineJam is how many scans run side by side, which hides the time that each step waits for the last.
const lineJam = 4

func (w *writer) enterLines(n *nest) block {
	const leastColumns = 256 // fewer would hop through memory
	stored := n.Terms()
	if n.Is(graph.OpSort) {
		stored = n.Root.Column.Extent()
	}
	g := grid{batches: dim.Min(stored, one), rows: one, columns: dim.Extents(n.inner).Count()}
	for _, v := range []dim.Expr{n.outerRows, n.innerRow} {
		if !v.Is(0) {
			g.rows = g.rows.Mul(v.Extent())
		}
	}
	lines := per(w.workIn(shortWorkgroup), n.PointWork())
	g.columnBlock = evenBlock(g.columns, dim.Max(lines, dim.Const(leastColumns)), n.lanes)
	if n.Is(graph.OpScan) && len(n.inner) == 0 {
		n.rowJam = lineJam
	}
	g.rowBlock = evenBlock(g.rows, per(lines, dim.Min(g.columns, g.columnBlock)), n.rowJam)
	return w.enter(g)
}

func (w *writer) scan(n *nest, b block) {
	width := len(n.Root.Node.Results)
	lines := func(points []point, _ carry) carry {
		identity := w.at(w.uniform(nil, n.lanes)).values(n.Root.Args[width:])
		w.loops(points, n.sum, 0, slices.Repeat(identity, len(points)), func(points []point, totals carry) (next carry) {
			for i, p := range points {
				p.results = w.apply(n.Root.Node.Body, n.lanes, slices.Concat(totals[i*width:(i+1)*width], w.at(p).values(n.Root.Args[:width])))
				w.store(n.Stage, []point{p})
				next = append(next, p.results...)
			}
			return next
		})
		return nil
	}
	w.rowLoop(w.uniform(nil, n.lanes), n.outerRows, n.innerRow, b.acrossBatches, n.rowJam, func(points []point, _ carry) carry {
		if len(n.inner) == 0 {
			return lines(points, nil)
		}
		return w.vectorLoop(points, n.inner[0], b.column, lineJam, nil, lines)
	})
}

func (w *writer) scatter(n *nest, b block) {
	update := func(points []point, _ carry) carry {
		v := w.at(points[0])
		pair := v.values(n.Root.Args) // which checks the indices, and leaves them in v.vars
		if body := n.Root.Node.Body; body != nil {
			pair[1] = w.apply(body, n.lanes, pair)[0]
		}
		w.write(n.Stores[0].To, v.point, pair[1])
		return nil
	}
	w.rowLoop(w.uniform(nil, n.lanes), n.outerRows, n.innerRow, b.acrossBatches, 1, func(points []point, _ carry) carry {
		return w.loops(points, n.sum, 0, nil, func(points []point, _ carry) carry {
			switch {
			case len(n.inner) == 0:
				return update(points, nil)
			case looksUpByLane(n.Root.Args[0], n.inner[0]):
				return w.loop(points, n.inner[0], b.column, 1, nil, update)
			}
			return w.vectorLoop(points, n.inner[0], b.column, 1, nil, update)
		})
	})
}

// looksUpByLane reports whether any index of an element changes along v.
func looksUpByLane(element *fuse.Expr, v dim.Expr) bool {
	return element.Kind == fuse.Lookup && (point{along: v}.differsByLane(element.Args[0]) || looksUpByLane(element.Args[1], v))
}

// anyLane returns the index 1 if a mask is true in some lane, and otherwise 0.
func (w *writer) anyLane(mask *kernel.Value) *kernel.Value {
	return w.Emit(kernel.OpAnyLane, kernel.Type{}, 0, mask)
}
