package cpu

import (
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/fuse"
	"github.com/eyrie-ml/eyrie/internal/kernel"
	"github.com/eyrie-ml/eyrie/internal/schedule/element"
)

// band is the most elements of a matrix that are packed before moving on to the next panel.
const band = 1 << 23

// enterPack returns the running workgroup's rows. A large matrix is taken in bands across all its
// panels, since going down one whole panel after another would page a mapped file in again for each.
func (w *writer) enterPack(n *nest, g grid) span {
	var stride int64
	if !n.outerRows.Is(0) {
		for _, load := range n.Loads() {
			down, _ := load.Offset.Stride(n.innerRow)
			stride = max(stride, down.Guess())
		}
	}
	if stride == 0 || stride*n.innerRow.Extent().Guess() <= band {
		return w.enter(g).acrossBatches
	}
	g.rows, g.columns = n.innerRow.Extent(), n.outerRows.Extent()
	g.rowBlock = dim.Min(g.rowBlock, dim.Const(max(band/stride, 1)))
	b := w.enter(g)
	before := w.Mul(b.column.from, w.size(g.rows))
	return span{w.Add(before, b.row.from), w.Add(before, b.row.to)}
}

// pack writes whole panels, with zeros after the last column.
func (w *writer) pack(s *fuse.Stage, g grid) {
	within := s.Axes[len(s.Axes)-1]
	s, rows := s.Merge(s.Axes[:len(s.Axes)-1])
	if w.packBySquares(s, rows, within) {
		return
	}
	// A few taps are not worth the divisions that find where they start.
	var taps dim.Expr
	if last := len(rows) - 1; last > 0 && rows[last].Extent().AtMost(dim.Const(maxShortSum)) && rows[last].Extent().IsConst() && !s.Root.Panel.Uses(rows[last]) {
		taps, rows = rows[last], rows[:last]
		g.rows, g.rowBlock = dim.Extents(rows).Count(), per(g.rowBlock, taps.Extent())
	}
	n := withRows(s, rows)
	own := w.enterPack(n, g)
	source, column := n.Root.Args[0], n.Root.Column
	lanes, width := w.lanesFor(n.Exprs()), within.Extent()
	step := panelStep(int(width.Guess()), lanes)
	full, zero := w.Int(int64(step)), element.Const(w.Builder, source.DType, lanes, 0)
	row := func(rows []point, _ carry) carry {
		for i := int64(0); i < width.Guess(); i += int64(step) {
			p := rows[0].with(within, w.Int(i))
			first := w.index(n.Root.Panel.Mul(width).Plus(i), p.vars)
			read := func(count *kernel.Value) func() carry {
				return func() carry {
					at := p.across(column, first, count)
					return carry{w.inUse(at, w.at(at).value(source), zero)}
				}
			}
			left := w.Sub(w.size(column.Extent()), first)
			if dim.Mod(column.Extent(), width).Is(0) {
				left = full
			}
			x := w.If(w.Do(kernel.OpLe, full, left), read(full), func() carry {
				return w.If(w.Do(kernel.OpLt, w.Int(0), left), read(left), func() carry { return carry{zero} })
			})
			p.count = full
			w.write(n.Stores[0].To, p, x[0])
		}
		return nil
	}
	w.rowLoop(w.uniform(nil, lanes), n.outerRows, n.innerRow, own, 1, func(rows []point, _ carry) carry {
		if taps.Is(0) {
			return row(rows, nil)
		}
		return w.loop(rows, taps, w.whole(taps.Extent()), 1, nil, row)
	})
}

// packBySquares packs a matrix that is stored transposed, and reports false for any other.
func (w *writer) packBySquares(s *fuse.Stage, rows []dim.Expr, within dim.Expr) bool {
	last, width, column := len(rows)-1, within.Extent(), s.Root.Column
	if last < 0 || s.Root.Panel.Uses(rows[last]) {
		return false
	}
	q := w.planSquares(s.Root.Args, rows[last], column)
	if q == nil || !dim.Mod(width, dim.Const(q.lanes)).Is(0) || q.lanes != w.lanesFor(s.Exprs()) {
		return false
	}
	n := q.inStrips(s, rows[:last])
	g := grid{batches: one, rows: n.rowCount(), columns: one, columnBlock: one}
	g.rowBlock = evenBlock(g.rows, per(w.workIn(shortWorkgroup), n.PointWork().Mul(width).Times(int64(q.lanes))), 2)
	source, full := n.Root.Args[0], w.Int(int64(q.lanes))
	zero := element.Const(w.Builder, source.DType, q.lanes, 0)
	q.eachStrip(n, w.enter(g), func(strip point, height *kernel.Value) {
		w.Loop(w.Int(0), w.size(width), int64(q.lanes), func(i *kernel.Value) {
			p := strip.with(within, i)
			first := w.Add(w.index(n.Root.Panel.Mul(width), p.vars), i)
			write := func(at point, x *kernel.Value) {
				at.count = full
				w.write(n.Stores[0].To, at, x)
			}
			filled := w.Do(kernel.OpLt, first, w.size(column.Extent()))
			if dim.Mod(column.Extent(), width).Is(0) {
				filled = w.Int(1)
			}
			w.If(filled, func() carry {
				q.withCount(column, first, func(count *kernel.Value) {
					q.each(p.across(column, first, count), height, func(at point) { write(at, w.inUse(at, w.at(at).value(source), zero)) })
				})
				return nil
			}, func() carry {
				top := p.vars.find(q.row.Name())
				w.Loop(top, w.Add(top, height), 1, func(row *kernel.Value) { write(p.with(q.row, row), zero) })
				return nil
			})
		})
	})
	return true
}
