package cpu

import (
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/fuse"
	"github.com/eyrie-ml/eyrie/internal/kernel"
)

// guardedProduct computes a product only for the tiles of rows that want it; see [fuse.Stage.Guard].
// Few should, so a workgroup takes whole rows, as an elementwise stage's does.
func (w *writer) guardedProduct(s *fuse.Stage) {
	_, otherwise := s.Guard()
	t, last := w.tileOf(s), len(s.Axes)-1
	g := grid{batches: one, rows: dim.Extents(s.Axes[:last]).Count(), columns: one, columnBlock: one}
	limit := dim.Min(per(w.workIn(shortWorkgroup), otherwise.Work(last)), per(w.workIn(4*longWorkgroup), s.Work(last)))
	g.rowBlock = evenBlock(g.rows, limit, t.rows)
	whole := w.enter(g)
	w.Loop(whole.row.from, whole.row.to, int64(t.rows), func(first *kernel.Value) {
		b := whole
		b.rowBlock, b.row = dim.Const(t.rows), span{first, w.Do(kernel.OpMin, w.Add(first, w.Int(int64(t.rows))), whole.row.to)}
		p := w.planProduct(s, b, 0)
		p.Axes = []dim.Expr{p.row, p.column}
		condition, otherwise := p.Guard()
		wanted := w.For(b.row.from, b.row.to, 1, carry{w.Int(0)}, func(row *kernel.Value, wanted carry) carry {
			holds := w.at(w.uniform(nil, w.lanesFor([]*fuse.Expr{condition})).with(p.row, row)).value(condition)
			return carry{w.Add(wanted[0], w.Emit(kernel.OpAnyLane, kernel.Type{}, 0, holds))}
		})
		w.If(wanted[0],
			func() carry { p.strips(w.whole(s.Root.Panel.Extent())); return nil },
			func() carry {
				b.acrossBatches = b.row
				w.nest(w.planNest(otherwise, p.Axes[:1], p.Axes[1:]), b, false)
				return nil
			})
	})
}
