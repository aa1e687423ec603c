package cpu

import (
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/fuse"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/kernel"
)

// patch takes some channels of a band of one image through every stage; see [fuse.Patches].
func (w *writer) patch(d *fuse.Dispatch, cut *fuse.Patches) {
	axes := dim.Extents(d.Stages[0].Axes)
	b := w.enter(grid{
		batches: axes[0], rows: dim.Const(cut.Steps), rowBlock: dim.Const(cut.Block),
		columns: axes[len(axes)-1], columnBlock: dim.Const(cut.Columns),
	})
	reached := func(r fuse.Reach) span {
		return span{w.Add(w.Mul(b.row.from, w.Int(r.Step)), w.Int(r.From)), w.Add(w.Mul(b.row.to, w.Int(r.Step)), w.Int(r.To))}
	}
	image := privateBuffers(d)[0]
	line := image.Shape[2:].Count()
	room := w.launch.Reserve(image.DType, line.Times(cut.Block*cut.Image.Step+cut.Image.To-cut.Image.From), image, w.machine.CacheLine)
	top := w.Add(w.Mul(b.batch, w.size(image.Shape[1])), reached(cut.Image).from)
	w.buffers[image] = storage{room, w.Sub(w.Mul(top, w.size(line.Times(-1))), b.column.from)}
	for i, s := range d.Stages {
		lines, height := reached(cut.Stages[i]), w.size(s.Lines())
		from, to, before := w.Do(kernel.OpMax, lines.from, w.Int(0)), w.Do(kernel.OpMin, lines.to, height), w.Mul(b.batch, height)
		part := b
		part.acrossBatches = span{w.Add(before, from), w.Add(before, to)}
		w.When(w.Do(kernel.OpLt, from, to), func() {
			if s.Is(graph.OpPackedDot) {
				w.patchProduct(s, part, cut.Stages[i])
			} else {
				w.patchNest(s, part)
			}
		})
	}
}

func (w *writer) patchProduct(s *fuse.Stage, b block, r fuse.Reach) {
	pixels, width := dim.Extents(s.Axes[2:len(s.Axes)-1]).Count(), int64(w.tileOf(s).width())
	whole := b.rowBlock.Equal(b.rows) && r.From <= 0 && s.Lines().AtMost(b.rows.Times(r.Step).Plus(r.To))
	b.rows, b.rowBlock = s.Lines().Mul(pixels), s.Lines().Mul(pixels)
	b.row = span{w.Mul(b.acrossBatches.from, w.size(pixels)), w.Mul(b.acrossBatches.to, w.size(pixels))}
	p := w.planProduct(s, b, 0)
	p.anyHeight, p.prefetches = !whole, whole
	p.stripPanels = dim.Min(p.stripPanels, dim.Div(b.columnBlock, dim.Const(width))) // which keeps the spool dense
	p.strips(span{w.Do(kernel.OpDiv, b.column.from, w.Int(width)), w.Do(kernel.OpDiv, w.Add(b.column.to, w.Int(width-1)), w.Int(width))})
}

func (w *writer) patchNest(s *fuse.Stage, b block) {
	last := len(s.Axes) - 1
	rows := s.Axes[:min(2, last)]
	s, inner := s.Merge(s.Axes[len(rows):last])
	n := w.planNest(s, rows, append(inner, s.Axes[last]))
	if vectors := int(b.columnBlock.Guess()) / n.lanes; n.vectorised && n.window == nil && (n.Root == nil || len(n.Root.Node.Results) == 1) {
		n.rowJam, n.vectorJam = 1, min(vectors, copyUnroll)
	}
	w.nest(n, b, true)
}
