package cpu

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/fuse"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/kernel"
	"github.com/eyrie-ml/eyrie/internal/schedule/element"
)

// A product of a few rows waits for its weights. A core reads several distant streams
// faster than one, so a tile here takes a panel from each of some equal parts of the weights.
// Each workgroup goes on where the one before it stopped, and software prefetches only get in the way.
const (
	maxStreams      = 4
	maxStreamedRows = 4
	streamedBytes   = 96 << 10 // in a workgroup
	streamSpeed     = 32       // bytes in a nanosecond, roughly
)

// storedWeights returns the load of a product's weights, if at most a conversion follows it.
func storedWeights(s *fuse.Stage) *fuse.Expr {
	e := s.Root.Args[1]
	if e.Kind == fuse.Apply && e.Op == graph.OpConvert {
		e = e.Args[0]
	}
	if e.Kind != fuse.Load || e.From.Buffer.Storage != fuse.Constant {
		return nil
	}
	return e
}

// streams returns how many panels fit in registers beside each other, with a factor for each row and one for weights.
func (w *writer) streams(t tile, height int) int {
	return min((w.machine.VectorRegisters-height-1)/(height*t.vectors), maxStreams)
}

// streamedHeights returns the counts of rows for which a product is streamed. They follow each other.
func (w *writer) streamedHeights(s *fuse.Stage, rows dim.Expr) (heights []int) {
	t := w.tileOf(s)
	if condition, _ := s.Guard(); condition != nil || w.machine.Interpreted || s.Root.Node.Batch > 0 || t.step != t.lanes || storedWeights(s) == nil {
		return nil
	}
	least := 2
	if decodesWeights(s) { // which is done best in registers
		least = 1
	}
	_, fixed := rows.Const()
	for h := 1; h <= maxStreamedRows && w.streams(t, h) >= least; h++ {
		if smallest := rows.Smallest(); smallest == int64(h) || smallest < int64(h) && !fixed {
			heights = append(heights, h)
		}
	}
	return heights
}

// anyProduct writes the schedules that a lone product may need, and chooses by its rows.
func (w *writer) anyProduct(s *fuse.Stage) {
	rows := dim.Extents(s.Axes[:len(s.Axes)-1]).Count()
	heights := w.streamedHeights(s, rows)
	if len(heights) == 0 {
		w.loneProduct(s)
		return
	}
	bytes := s.Terms().Mul(s.Root.Panel.Extent()).Times(int64(w.tileOf(s).width() * storedWeights(s).DType.Size()))
	workgroups := min(per(bytes, dim.Const(streamedBytes)).Guess(), max(s.Root.Panel.Extent().Guess()/maxStreams, 1))
	few := dim.Less(dim.Const(heights[0]-1), rows).Mul(dim.Less(rows, dim.Const(heights[len(heights)-1]+1)))
	w.If(w.size(few),
		func() carry { w.streamedProduct(s, rows, heights, workgroups); return nil },
		func() carry { w.loneProduct(s); return nil })
	w.launch.Workgroups = few.Times(workgroups).Add(one.Sub(few).Mul(w.launch.Workgroups))
	w.launch.Nanoseconds = few.Mul(dim.Div(bytes, dim.Const(streamSpeed)))
}

func (w *writer) streamedProduct(s *fuse.Stage, rows dim.Expr, heights []int, workgroups int64) {
	t, panels, tallest := w.tileOf(s), s.Root.Panel.Extent(), heights[len(heights)-1]
	p := w.productOf(s, block{batch: w.Int(0), row: w.whole(rows)}, 0)
	// Each stream is a part of the panels, and the workgroup takes the same strip of each.
	partOf := func(height int) dim.Expr {
		return atLeastOne(dim.CeilDiv(panels, dim.Const(w.streams(t, height))))
	}
	p.stripPanels = dim.CeilDiv(partOf(tallest), dim.Const(workgroups))
	p.spool = new(w.launch.Reserve(p.sumType(), p.stripPanels.Times(int64(maxStreams*tallest*t.width())), nil, w.machine.CacheLine))
	part := w.size(partOf(tallest))
	for _, height := range heights[:len(heights)-1] {
		part = w.Do(kernel.OpSelect, w.Do(kernel.OpEq, p.block.row.to, w.Int(int64(height))), w.size(partOf(height)), part)
	}
	border := func(workgroup *kernel.Value) *kernel.Value {
		return w.Do(kernel.OpDiv, w.Mul(workgroup, part), w.Int(workgroups))
	}
	strip := span{border(w.Workgroup()), border(w.Add(w.Workgroup(), w.Int(1)))}
	w.switchOn(p.block.row.to, heights, func(height int) {
		w.Loop(strip.from, strip.to, 1, func(panel *kernel.Value) { p.streamTile(height, strip, panel, partOf(height).Guess()) })
	})
	streams := w.Do(kernel.OpDiv, w.Add(w.size(panels), w.Sub(part, w.Int(1))), part)
	w.Loop(w.Int(0), streams, 1, func(stream *kernel.Value) {
		// The last part may end before the strip does, or before it starts.
		start := w.Mul(stream, part)
		own := span{w.Add(start, strip.from), w.Add(start, strip.to)}
		filled := w.Do(kernel.OpLt, own.from, w.Do(kernel.OpMin, own.to, w.size(panels)))
		w.When(filled, func() { p.finishSpoolAt(w.Mul(stream, p.block.row.to), p.block.row, own) })
	})
}

// streamTile leaves the sums for one panel of each part in the spool, the rows of each part after those of the last.
func (p *product) streamTile(height int, strip span, panel *kernel.Value, part int64) {
	panels := p.Root.Panel.Extent().Guess()
	points := make([]point, height)
	for i := range points {
		points[i] = p.batch.with(p.row, p.Int(int64(i)))
	}
	for start := int64(0); start < panels; start += part {
		points = append(points, p.panelPoints(p.Do(kernel.OpMin, p.Add(panel, p.Int(start)), p.Int(panels-1)))...)
	}
	zeros := slices.Repeat(carry{element.Const(p.Builder, p.sumType(), p.lanes, 0)}, height*(len(points)-height))
	sums := p.overTerms(points, zeros, func(groups []point, sums carry) carry {
		for group := range slices.Chunk(groups, len(points)) {
			p.Reload()
			left := make(carry, height)
			for r := range left {
				left[r] = p.rowFactor(group[r])
			}
			for v := range group[height:] {
				right := p.panelFactors(group[height+v:][:1])
				for r, x := range left {
					p.addTerms(sums[v*height+r:], x, right)
				}
			}
		}
		return sums
	})
	for i, sum := range sums {
		v, r := i/height, i%height
		column := p.Add(p.Mul(panel, p.Int(int64(p.width()))), p.Int(int64(v%p.vectors*p.step)))
		p.Store(*p.spool, p.spoolIndex(p.Int(int64(v/p.vectors*height+r)), column, strip), p.Int(int64(p.step)), sum)
	}
}
