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
	follows := func(a fuse.Access) bool {
		down, even := a.Offset.Stride(r.row)
		return even && down.Equal(r.column.Extent()) && isContiguous(a, r.column)
	}
	suits := !dim.Const(n.lanes).AtMost(r.column.Extent())
	for _, store := range n.Stores {
		suits = suits && follows(store.To)
	}
	fuse.Walk(n.Exprs(), func(e *fuse.Expr) {
		switch {
		case e.Kind == fuse.Index, e.Kind == fuse.Lookup:
			suits = false
		case e.From.Offset.Uses(r.row):
			suits = suits && follows(e.From)
		case e.From.Offset.Uses(r.column):
			r.shared = append(r.shared, e)
		}
	})
	if !suits || len(r.shared) == 0 {
		return nil
	}
	return r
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
			patterns[i] = r.launch.Reserve(e.DType, dim.Const(r.lanes*r.lanes), nil, r.machine.CacheLine)
			x := r.at(single).value(e)
			r.Loop(r.Int(0), lanes, 1, func(row *kernel.Value) { r.Store(patterns[i], r.Mul(row, width), width, x) })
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
