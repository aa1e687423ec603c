package cpu

import (
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/fuse"
)

// interleaveGroups spots a batch of small products that read neighbouring parts of the same rows, as
// a grouped convolution does. It takes a short block of rows through all of them while that is in cache.
func (w *writer) interleaveGroups(s *fuse.Stage, g *grid) {
	x := s.Root.Args[0]
	if s.Root.Node.Batch != 1 || x.Kind != fuse.Load || len(s.Root.Sum) == 0 || s.Root.Node.Args[1].Bytes().Guess() > int64(w.machine.L2Bytes/4) {
		return
	}
	channels := s.Root.Sum[len(s.Root.Sum)-1].Extent()
	if stride := fixedStride(x.From.Offset, s.Axes[0]); stride == 0 || !channels.Is(stride) {
		return
	}
	rowBytes := dim.CeilDiv(x.From.Buffer.Bytes(), atLeastOne(g.rows))
	limit := dim.Max(per(dim.Const(w.machine.L2Bytes/4), rowBytes), dim.Const(4*w.tileOf(s).rows))
	g.interleaved, g.rowBlock = true, evenBlock(g.rows, dim.Min(g.rowBlock, limit), w.tileOf(s).rows)
}
