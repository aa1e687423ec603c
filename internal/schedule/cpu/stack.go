package cpu

import (
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/fuse"
	"github.com/eyrie-ml/eyrie/internal/kernel"
)

// stack takes a block of rows through a batched product and the stages on both sides of it; see [fuse.Stacks].
func (w *writer) stack(d *fuse.Dispatch, rows fuse.Stacks) {
	product := d.Stages[1]
	shape := dim.Extents(product.Axes)
	b := w.enter(grid{batches: one, rows: shape[1], rowBlock: dim.Const(int64(rows)), columns: one, columnBlock: one})
	for i, buffer := range privateBuffers(d) {
		room := w.launch.Reserve(buffer.DType, buffer.Shape.Count(), buffer, w.machine.CacheLine)
		axes := d.Stages[i].Axes
		w.buffers[buffer] = storage{room, w.Mul(b.row.from, w.size(axes[len(axes)-1].Extent().Times(-1)))}
	}
	elementwise := func(s *fuse.Stage) {
		last := len(s.Axes) - 1
		s, rows := s.Merge(s.Axes[:last])
		w.nest(w.planNest(s, rows, s.Axes[last:]), b, false)
	}
	elementwise(d.Stages[0])
	w.Loop(w.Int(0), w.size(shape[0]), 1, func(layer *kernel.Value) {
		part := b
		part.batch = layer
		p := w.planProduct(product, part, 1)
		p.prefetches = product.Root.Args[1].From.Buffer.Bytes().Guess() > int64(w.machine.L2Bytes/2)
		p.strips(w.whole(product.Root.Panel.Extent()))
	})
	elementwise(d.Stages[2])
}
