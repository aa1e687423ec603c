package cpu

import (
	"math/bits"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/fuse"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/kernel"
)

// A product of a few rows waits for its weights. A core reads several distant streams
// faster than one, so a tile here takes a panel from each of some equal parts of the weights.
// Each workgroup goes on where the one before it stopped, and software prefetches only get in the way.
const (
	maxStreams      = 6
	maxStreamedRows = 4
	decodedSums     = 6        // hide the latency of their additions, and leave the decoding enough registers
	streamedBytes   = 96 << 10 // in a workgroup, unless that leaves too few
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

// streams returns how many panels a tile of some rows takes, or 0 if streaming would gain nothing.
func (w *writer) streams(s *fuse.Stage, height int) int {
	registers, sums := w.machine.VectorRegisters, height*w.tileOf(s).vectors
	fit := min((registers-height-1)/sums, maxStreams) // beside a factor for each row, and a weight
	switch {
	case storedWeights(s) == nil && w.decodesWeights(s) && sums <= registers/2:
		return max(decodedSums/sums, 1)
	case storedWeights(s) != nil && (fit > 1 || w.decodesWeights(s)):
		return fit
	}
	return 0
}

// streamedHeights returns the counts of rows for which a product is streamed. They follow each other.
func (w *writer) streamedHeights(s *fuse.Stage, rows dim.Expr) (heights []int) {
	t := w.tileOf(s)
	fixedWeights := s.Root.Node.Args[1].Shape.Count().IsConst()
	if condition, _ := s.Guard(); condition != nil || w.machine.Interpreted || s.Root.Node.Batch > 0 || t.step != t.lanes || !fixedWeights {
		return nil
	}
	for h := 1; h <= maxStreamedRows && w.streams(s, h) > 0; h++ {
		if smallest := rows.Smallest(); smallest == int64(h) || smallest < int64(h) && !rows.IsConst() {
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
	bytes := dim.Div(s.Root.Node.Args[1].Shape.Count().Times(3), dim.Const(2)) // that could be read while the weights are decoded
	if stored := storedWeights(s); stored != nil {
		bytes = s.Terms().Mul(s.Root.Panel.Extent()).Times(int64(w.tileOf(s).width() * stored.DType.Size()))
	}
	w.streamsFewRows = true
	workgroups := streamedWorkgroups(bytes.Guess(), w.partOf(s, heights[0]).Guess())
	few := dim.Less(dim.Const(heights[0]-1), rows).Mul(dim.Less(rows, dim.Const(heights[len(heights)-1]+1)))
	w.If(w.size(few),
		func() carry { w.streamedProduct(s, rows, heights, workgroups); return nil },
		func() carry { w.loneProduct(s); return nil })
	w.launch.Workgroups = few.Times(workgroups).Add(one.Sub(few).Mul(w.launch.Workgroups))
	w.launch.Nanoseconds = few.Mul(dim.Div(bytes, dim.Const(streamSpeed)))
}

// partOf returns how many panels each stream has, which is also the number of tiles.
func (w *writer) partOf(s *fuse.Stage, height int) dim.Expr {
	return atLeastOne(dim.CeilDiv(s.Root.Panel.Extent(), dim.Const(w.streams(s, height))))
}

// streamedWorkgroups prefers a power of two, which the usual numbers of threads share evenly.
// The product is over too soon for stealing to make up for an uneven start.
func streamedWorkgroups(bytes, tiles int64) int64 {
	usual := max(bytes/streamedBytes, 1)
	wanted := max(usual, min(4*usual, manyWorkgroups/2))
	return min(1<<(bits.Len64(uint64(wanted))-1), tiles)
}

func (w *writer) streamedProduct(s *fuse.Stage, rows dim.Expr, heights []int, workgroups int64) {
	t, panels, tallest := w.tileOf(s), s.Root.Panel.Extent(), heights[len(heights)-1]
	p := w.productOf(s, block{batch: w.Int(0), row: w.whole(rows)}, 0)
	// Each stream is a part of the panels, and the workgroup takes the same strip of each.
	partOf := func(height int) dim.Expr { return w.partOf(s, height) }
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
	rows, panels := make([]point, height), p.Root.Panel.Extent().Guess()
	for i := range rows {
		rows[i] = p.batch.with(p.row, p.Int(int64(i)))
	}
	var columns []point
	for start := int64(0); start < panels; start += part {
		columns = append(columns, p.panelPoints(p.Do(kernel.OpMin, p.Add(panel, p.Int(start)), p.Int(panels-1)))...)
	}
	multiply := p.multiplyStreams
	if storedWeights(p.Stage) == nil {
		multiply = p.multiplyDecoding
	}
	for i, sum := range multiply(rows, columns) {
		r, v := i/len(columns), i%len(columns)
		column := p.Add(p.Mul(panel, p.Int(int64(p.width()))), p.Int(int64(v%p.vectors*p.step)))
		p.Store(*p.spool, p.spoolIndex(p.Int(int64(v/p.vectors*height+r)), column, strip), p.Int(int64(p.step)), sum)
	}
}

// multiplyStreams is multiply for a tile that is wider than tall: the rows' factors stay in registers, and not the weights.
func (p *product) multiplyStreams(rows, columns []point) carry {
	return p.overTerms(slices.Concat(rows, columns), slices.Repeat(p.emptySums(columns), len(rows)), func(groups []point, sums carry) carry {
		for group := range slices.Chunk(groups, len(rows)+len(columns)) {
			p.Reload()
			left := p.rowFactors(group[:len(rows)])
			for v := range columns {
				right := p.panelFactors(group[len(rows)+v:][:1])
				for r, x := range left {
					p.addTerms(sums[r*len(columns)+v:], x, right)
				}
			}
		}
		return sums
	})
}

func (p *product) rowFactors(rows []point) carry {
	factors := make(carry, len(rows))
	for r, at := range rows {
		factors[r] = p.rowFactor(at)
	}
	return factors
}
