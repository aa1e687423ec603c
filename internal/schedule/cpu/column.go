package cpu

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/fuse"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/kernel"
	"github.com/eyrie-ml/eyrie/tensor"
)

// columnRows repay a workgroup for gathering the column.
const columnRows = 128

// columnVersion returns the version in which a product's dynamic columns are one, if columnProduct can write it.
func (w *writer) columnVersion(s *fuse.Stage) []version {
	versions, args := given(s.Axes[len(s.Axes)-1], 1, s), s.Root.Args
	isPlain := func(e *fuse.Expr) bool { return e.Kind == fuse.Load && e.DType == tensor.F32 }
	if versions == nil || s.Root.Node.Form != graph.PlainDot || !isPlain(args[0]) || !isPlain(args[1]) || w.isGuarded(s) {
		return nil
	}
	p := w.productOf(versions[0].stages[0], block{}, s.Root.Node.Batch)
	if len(p.sum) != 1 || !isContiguous(p.Root.Args[0].From, p.sum[0]) || w.lanesFor(p.Values()) != p.lanes ||
		!w.finishesTogether(&nest{Stage: p.Stage, sum: p.sum}, p.row) {
		return nil
	}
	return versions
}

// columnProduct runs the lanes along the terms, for as many rows at once as there are lanes.
func (w *writer) columnProduct(s *fuse.Stage) {
	g, lanes := productGrid(s), w.tileOf(s).lanes
	g.columns, g.columnBlock = one, one
	g.rowBlock = halvingBlock(g.rows, w.rowLimit(g.rows, s.PointWork().Times(2), g.batches, columnRows), lanes)
	b := w.enter(g)
	p := w.productOf(s, b, s.Root.Node.Batch)
	start, term := p.batch.with(p.Root.Panel, w.Int(0)).with(p.Root.Column, w.Int(0)), p.sum[0]
	// The panel has each term in a cache line of its own.
	column := w.launch.Reserve(tensor.F32, term.Extent(), nil, w.machine.CacheLine)
	w.vectorLoop([]point{start}, term, w.whole(term.Extent()), 1, nil, func(at []point, _ carry) carry {
		w.Store(column, at[0].vars.find(term.Name()), at[0].count, w.at(at[0]).value(p.Root.Args[1]))
		return nil
	})
	w.Loop(b.row.from, b.row.to, int64(lanes), func(first *kernel.Value) {
		rows := make([]point, lanes)
		for i := range rows {
			rows[i] = start.with(p.row, w.Do(kernel.OpMin, w.Add(first, w.Int(int64(i))), w.Sub(b.row.to, w.Int(1))))
		}
		sums := w.vectorLoop(rows, term, w.whole(term.Extent()), 1, p.zeros(lanes), func(terms []point, sums carry) carry {
			y := w.Load(column, lanes, terms[0].vars.find(term.Name()), terms[0].count)
			sums = slices.Clone(sums)
			for i, at := range terms {
				sums[i] = w.inUse(at, w.multiplyAdd(w.at(at).value(p.Root.Args[0]), y, sums[i]), sums[i])
			}
			return sums
		})
		at := start.across(p.row, first, w.Do(kernel.OpMin, w.Sub(b.row.to, first), w.Int(int64(lanes))))
		at.results = w.foldEach(lanes, func(row int) carry { return sums[row:][:1] }, func(x, y carry) carry { return carry{w.Add(x[0], y[0])} })
		w.store(p.Stage, []point{at})
	})
}
