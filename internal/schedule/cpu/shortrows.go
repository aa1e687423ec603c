package cpu

import (
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/fuse"
	"github.com/eyrie-ml/eyrie/internal/kernel"
)

// shortRows is an elementwise stage whose rows may be shorter than a vector, as a pixel's colours are. They
// follow each other in memory, so whole vectors can take them if what all rows share is first written out repeatedly.
type shortRows struct {
	*writer
	*nest
	row, column dim.Expr
	shared      []*fuse.Expr // loads
}

// planShortRows returns nil for any other stage.
func (w *writer) planShortRows(n *nest) *shortRows {
	if n.Root != nil || !n.vectorised || w.machine.Interpreted || n.beforeLast().Is(0) || fuse.Weight(n.Exprs()) > maxVersionWeight {
		return nil
	}
	r := &shortRows{writer: w, nest: n, row: n.beforeLast(), column: n.inner[len(n.inner)-1]}
	var suits bool
	r.shared, suits = sharedByRows(n.Exprs(), r.row, r.column)
	for _, store := range n.Stores {
		suits = suits && rowsFollow(store.To, r.row, r.column)
	}
	if !suits || len(r.shared) == 0 || dim.Const(n.lanes).AtMost(r.column.Extent()) {
		return nil
	}
	return r
}

func rowsFollow(a fuse.Access, row, column dim.Expr) bool {
	down, even := a.Offset.Stride(row)
	return even && down.Equal(column.Extent()) && isContiguous(a, column)
}

// sharedByRows returns the loads that change only with the column, and whether a vector can run on from row to row in all others.
func sharedByRows(exprs []*fuse.Expr, row, column dim.Expr) (shared []*fuse.Expr, suits bool) {
	suits = true
	fuse.Walk(exprs, func(e *fuse.Expr) {
		switch {
		case e.Kind == fuse.Index, e.Kind == fuse.Lookup:
			suits = false
		case e.From.Offset.Uses(row):
			suits = suits && rowsFollow(e.From, row, column)
		case e.From.Offset.Uses(column):
			shared = append(shared, e)
		}
	})
	return shared, suits
}

// repeat writes a partial vector to scratch several times, with no gaps. They must fit a square of lanes.
func (w *writer) repeat(e *fuse.Expr, p point, times *kernel.Value) kernel.Buffer {
	pattern, x := w.launch.Reserve(e.DType, dim.Const(p.lanes*p.lanes), nil, w.machine.CacheLine), w.at(p).value(e)
	w.Loop(w.Int(0), times, 1, func(i *kernel.Value) { w.Store(pattern, w.Mul(i, p.count), p.count, x) })
	return pattern
}

// areShort returns whether the rows are short in this call.
func (r *shortRows) areShort() *kernel.Value {
	return r.size(dim.Min(r.column.Extent(), dim.Less(r.column.Extent(), dim.Const(r.lanes))))
}

func (r *shortRows) cover(b block) {
	start := r.uniform(nil, r.lanes)
	if len(r.inner) == 1 {
		r.rowRuns(start, r.outerRows, r.innerRow, b.acrossBatches, r.run)
		return
	}
	r.rowLoop(start, r.outerRows, r.innerRow, b.acrossBatches, 1, func(points []point, _ carry) carry {
		return r.loops(points, r.inner, 2, nil, func(points []point, _ carry) carry {
			r.run(points[0], r.whole(r.row.Extent()))
			return nil
		})
	})
}

// run takes as many rows at a time as there are lanes, which fill a vector for each column, and then the rest singly.
func (r *shortRows) run(p point, rows span) {
	lanes, width := r.Int(int64(r.lanes)), r.size(r.column.Extent())
	single := p.across(r.column, r.Int(0), width)
	end := r.Sub(rows.to, r.Do(kernel.OpRem, r.Sub(rows.to, rows.from), lanes))
	r.When(r.Do(kernel.OpLt, rows.from, end), func() {
		patterns := make([]kernel.Buffer, len(r.shared))
		for i, e := range r.shared {
			patterns[i] = r.repeat(e, single, lanes)
		}
		r.unrolled(span{rows.from, end}, r.lanes, r.overlap(r.Stage), nil, func(firsts []*kernel.Value, _ carry) carry {
			r.Loop(r.Int(0), r.Mul(width, lanes), int64(r.lanes), func(element *kernel.Value) {
				at := p.across(r.column, element, lanes)
				at.given = map[*fuse.Expr]*kernel.Value{}
				for i, e := range r.shared {
					at.given[e] = r.Load(patterns[i], r.lanes, element, lanes)
				}
				r.store(r.Stage, spread([]point{at}, firsts, func(p point, row *kernel.Value) point { return p.with(r.row, row) }))
			})
			return nil
		})
	})
	r.loop([]point{single}, r.row, span{end, rows.to}, 1, nil, r.innermost(r.nest))
}
