package cpu

import (
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/fuse"
	"github.com/eyrie-ml/eyrie/internal/kernel"
)

// isGuarded reports whether a product is computed only for the tiles of rows that want it; see [fuse.Stage.Guard].
func (w *writer) isGuarded(s *fuse.Stage) bool {
	condition, _ := s.Guard()
	return condition != nil && s.Root.Node.Batch == 0 && !w.decodesWeights(s)
}

// loneGuardedProduct gives a workgroup whole rows, as an elementwise stage does, since few should want the product.
func (w *writer) loneGuardedProduct(s *fuse.Stage) {
	_, otherwise := s.Guard()
	last := len(s.Axes) - 1
	g := grid{batches: one, rows: dim.Extents(s.Axes[:last]).Count(), columns: one, columnBlock: one}
	limit := dim.Min(per(w.workIn(shortWorkgroup), otherwise.Work(last)), per(w.workIn(4*longWorkgroup), s.Work(last)))
	g.rowBlock = evenBlock(g.rows, limit, w.tileOf(s).rows)
	w.guardedProduct(s, w.enter(g))
}

func (w *writer) guardedProduct(s *fuse.Stage, whole block) {
	height := int64(w.tileOf(s).rows)
	w.Loop(whole.row.from, whole.row.to, height, func(first *kernel.Value) {
		b := whole
		b.rowBlock, b.row = dim.Const(height), span{first, w.Do(kernel.OpMin, w.Add(first, w.Int(height)), whole.row.to)}
		p := w.planProduct(s, b, 0)
		p.anyHeight = !dim.Mod(whole.rowBlock, b.rowBlock).Is(0)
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
