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
	n := withRows(s.Merge(s.Axes[:len(s.Axes)-1]))
	own := w.enterPack(n, g)
	source, column := n.Root.Args[0], n.Root.Column
	lanes, width := w.lanesFor(n.Exprs()), within.Extent()
	step := panelStep(int(width.Guess()), lanes)
	full, zero := w.Int(int64(step)), element.Const(w.Builder, source.DType, lanes, 0)
	w.rowLoop(w.uniform(nil, lanes), n.outerRows, n.innerRow, own, 1, func(rows []point, _ carry) carry {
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
	})
}
