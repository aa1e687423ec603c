package cpu

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/fuse"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/kernel"
	"github.com/eyrie-ml/eyrie/internal/schedule"
	"github.com/eyrie-ml/eyrie/internal/target"
)

// Schedule writes the kernel for a dispatch.
func Schedule(d *fuse.Dispatch, machine target.Machine) *schedule.Launch {
	w := newWriter(d, machine)
	switch cut := d.Cut.(type) {
	case *fuse.Patches:
		w.patch(d, cut)
	case fuse.Stacks:
		w.stack(d, cut)
	case fuse.Rows:
		w.byRows(d, int(cut))
	}
	var work dim.Expr
	for _, s := range d.Stages {
		work = work.Add(s.Work(0))
	}
	w.launch.Nanoseconds = dim.Max(w.launch.Nanoseconds, dim.Div(work, w.workIn(1)))
	w.launch.Kernel = w.Finish(len(w.launch.Bindings), len(w.launch.Sizes))
	return w.launch
}

// How long a workgroup should take, in nanoseconds: long enough to hide the
// cost of claiming it, and short enough not to hold up the garbage collector.
const (
	shortWorkgroup = 4_000
	longWorkgroup  = 150_000
	// manyWorkgroups lets workers that run unevenly still finish together.
	manyWorkgroups = 32
)

// workIn returns the multiply-adds that fit in some nanoseconds.
func (w *writer) workIn(nanoseconds int) dim.Expr {
	return dim.Const(nanoseconds * w.machine.MultiplyAdds)
}

// grid cuts batches of rows by columns into workgroups. None spans two batches.
type grid struct {
	batches, rows, columns dim.Expr
	rowBlock, columnBlock  dim.Expr
	interleaved            bool // the batches lie side by side in each row, so they take their turns first
	// byColumns is 1 in calls whose neighbouring workgroups should share columns, and otherwise 0.
	// A thread takes neighbours, so that can keep it to data that it wrote.
	byColumns dim.Expr
}

// span is the indices from one value up to, but not including, another.
type span struct{ from, to *kernel.Value }

// block is one workgroup's part of a grid.
type block struct {
	grid
	batch         *kernel.Value
	row, column   span // rows count within the batch
	acrossBatches span // the same rows, counted from the first batch
}

// enter makes the grid the dispatch's, and returns the running workgroup's
// block. Neighbouring workgroups share rows.
func (w *writer) enter(g grid) block {
	rowBlocks, columnBlocks := dim.CeilDiv(g.rows, g.rowBlock), dim.CeilDiv(g.columns, g.columnBlock)
	w.launch.Workgroups = g.batches.Mul(rowBlocks).Mul(columnBlocks)
	rest := w.Workgroup()
	if !g.byColumns.Is(0) {
		down := w.size(atLeastOne(g.batches.Mul(rowBlocks)))
		turned := w.Add(w.Mul(w.Do(kernel.OpRem, rest, down), w.size(columnBlocks)), w.Do(kernel.OpDiv, rest, down))
		rest = w.Do(kernel.OpSelect, w.size(g.byColumns), turned, rest)
	}
	next := func(count, step, end dim.Expr) span {
		if count.Is(1) {
			return w.whole(end)
		}
		from := w.Mul(w.Do(kernel.OpRem, rest, w.size(count)), w.size(step))
		rest = w.Do(kernel.OpDiv, rest, w.size(count))
		to := w.Add(from, w.size(step))
		if !dim.Mod(end, step).Is(0) {
			to = w.Do(kernel.OpMin, to, w.size(end))
		}
		return span{from, to}
	}
	b := block{grid: g, batch: w.Int(0)}
	b.column = next(columnBlocks, g.columnBlock, g.columns)
	if g.interleaved {
		b.batch = next(g.batches, one, g.batches).from
	}
	b.row = next(rowBlocks, g.rowBlock, g.rows)
	if !g.batches.Is(1) && !g.interleaved {
		b.batch = rest
	}
	before := w.Mul(b.batch, w.size(g.rows))
	b.acrossBatches = span{w.Add(before, b.row.from), w.Add(before, b.row.to)}
	return b
}

func (w *writer) whole(extent dim.Expr) span { return span{w.Int(0), w.size(extent)} }

var one = dim.Const(1)

func atLeastOne(e dim.Expr) dim.Expr { return dim.Max(e, one) }

// per returns how many parts of the given size fit in a total, and at least 1.
func per(total, part dim.Expr) dim.Expr { return atLeastOne(dim.Div(total, atLeastOne(part))) }

// evenBlock returns a multiple of unit, near limit, that cuts total into nearly equal parts.
func evenBlock(total, limit dim.Expr, unit int) dim.Expr {
	units := atLeastOne(dim.CeilDiv(total, dim.Const(unit)))
	return atLeastOne(dim.CeilDiv(units, dim.CeilDiv(units, per(limit, dim.Const(unit))))).Times(int64(unit))
}

// halvingBlock is evenBlock for one part or an even number, so that two threads split successive stages at the same place.
func halvingBlock(total, limit dim.Expr, unit int) dim.Expr {
	pairs := atLeastOne(dim.CeilDiv(total, atLeastOne(limit).Times(2)))
	parts := pairs.Times(2).Sub(dim.Less(total, limit.Plus(1)))
	return atLeastOne(dim.CeilDiv(total, atLeastOne(parts).Times(int64(unit)))).Times(int64(unit))
}

// inTwo lowers a limit so that what nearly fills one workgroup makes two. Short rows and strides
// take several times their estimate, and the runtime can only share what comes in parts.
func inTwo(total, limit dim.Expr) dim.Expr {
	return dim.Min(limit, dim.Max(dim.CeilDiv(total, dim.Const(2)), per(limit, dim.Const(4))))
}

// rowLimit returns how many rows a workgroup should take when there are others
// beside it already, given the least that it needs to run at full speed.
func (w *writer) rowLimit(rows, rowWork, others dim.Expr, least int) dim.Expr {
	shared := dim.CeilDiv(rows, per(dim.Const(manyWorkgroups), others))
	enough := dim.Max(per(w.workIn(shortWorkgroup), rowWork), dim.Const(least))
	return dim.Min(dim.Max(shared, enough), per(w.workIn(longWorkgroup), rowWork))
}

// loneStage shares out an elementwise stage, a reduction or a pack.
func (w *writer) loneStage(s *fuse.Stage) {
	g := grid{batches: one, columns: one, columnBlock: one}
	if s.Is(graph.OpPack) {
		rows := s.Axes[:len(s.Axes)-1]
		g.rows = dim.Extents(rows).Count()
		g.rowBlock = inTwo(g.rows, per(w.workIn(shortWorkgroup), s.Work(len(rows))))
		w.pack(s, g)
		return
	}
	points := per(w.workIn(shortWorkgroup), s.PointWork())
	if passesOn(s) {
		size := s.Stores[0].Value.DType.Size()
		points = dim.Const(passedOnBytes / size)
		w.launch.Nanoseconds = dim.Div(dim.Extents(s.Axes).Count().Times(int64(2*size)), dim.Const(streamSpeed))
	}
	s, axes := s.Merge(s.Axes)
	if w.transposeRuns(s, axes) || w.transpose(s, axes) {
		return
	}
	split := max(len(axes)-1, 0)
	n := w.planNest(s, axes[:split], axes[split:])
	g.rows, g.columns = dim.Extents(axes[:split]).Count(), dim.Extents(axes[split:]).Count()
	if s.Root == nil && n.skipsElements() {
		points = per(points, dim.Const(stridedCost))
	}
	columns := points
	if s.Root == nil && n.readsAcross() {
		// Each column is a cache line of its own, which the next rows should still find.
		columns = dim.Const(2 * w.machine.CacheLine / 4)
	}
	unit := n.lanes * n.vectorJam
	if !n.vectorised && columns.AtMost(dim.Const(unit)) && len(n.sum) > 0 {
		unit = 1 // each result is long enough to finish alone
	}
	if g.columnBlock = evenBlock(g.columns, columns, unit); g.rows.Is(1) {
		g.columnBlock = halvingBlock(g.columns, columns, unit)
	}
	if loads := s.Loads(); len(n.sum) > 0 && n.window == nil && len(loads) == 1 && loads[0].Buffer.Storage == fuse.Input { // memory may set the pace
		points = dim.Min(points, per(dim.Const(shortWorkgroup*streamSpeed), s.Terms().Times(int64(loads[0].Buffer.DType.Size()))))
	}
	g.rowBlock = evenBlock(g.rows, inTwo(g.rows, per(points, dim.Min(g.columns, g.columnBlock))), n.rowJam)
	if n.window != nil && n.window.down == nil {
		w.cutWindows(n, &g)
	}
	w.nest(n, w.enter(g), true)
}

// byRows writes a lone stage, or a chain whose stages share some leading axes.
func (w *writer) byRows(d *fuse.Dispatch, rowAxes int) {
	switch first := d.Stages[0]; {
	case len(d.Stages) > 1:
		w.inVersions(chainVersions(d, rowAxes), func(stages []*fuse.Stage) { w.chain(&fuse.Dispatch{Stages: stages}, rowAxes) }, func() { w.chain(d, rowAxes) })
	case first.Is(graph.OpPackedDot):
		w.inVersions(w.columnVersion(first), func(only []*fuse.Stage) { w.columnProduct(only[0]) }, func() { w.anyProduct(first) })
	case first.IsSerial():
		w.serial(first)
	default:
		w.inVersions(stageVersions(first), func(only []*fuse.Stage) { w.loneStage(only[0]) }, func() { w.loneStage(first) })
	}
}

// chain takes a block of rows through every stage.
func (w *writer) chain(d *fuse.Dispatch, rowAxes int) {
	nests := make([]*nest, len(d.Stages))
	batchAxes, unit, least, cache := 0, 1, 1, w.machine.L1Bytes/2
	var rowWork dim.Expr
	for i, s := range d.Stages {
		rowWork = rowWork.Add(s.Work(rowAxes))
		if s.Is(graph.OpPackedDot) {
			height := w.tileOf(s).rows
			batchAxes, least, cache = max(batchAxes, s.Root.Node.Batch), max(least, 2*height), w.machine.L2Bytes/2
			if unit == 1 {
				unit = height
			}
			continue
		}
		s, rows := s.Merge(s.Axes[:rowAxes])
		s, inner := s.Merge(s.Axes[rowAxes:])
		if nests[i] = w.planNest(s, rows, inner); nests[i].rowJam > 1 && len(inner) == 1 {
			unit = nests[i].rowJam
		}
	}
	shape := dim.Extents(d.Stages[0].Axes[:rowAxes])
	g := grid{batches: shape[:batchAxes].Count(), rows: shape[batchAxes:].Count(), columns: one, columnBlock: one}
	var rowBytes dim.Expr
	private := privateBuffers(d)
	for _, b := range private {
		rowBytes = rowBytes.Add(graph.Type{DType: b.DType, Shape: b.Shape[rowAxes:]}.Bytes())
	}
	limit := dim.Min(w.rowLimit(g.rows, rowWork, g.batches, least), dim.Max(per(dim.Const(cache), rowBytes), dim.Const(least)))
	if first := nests[0]; first != nil && first.window != nil && len(first.inner) == 1 {
		unit = first.rowUnit(limit)
	}
	g.rowBlock = evenBlock(g.rows, limit, unit)
	b := w.enter(g)
	for _, buffer := range private {
		w.keepRows(buffer, buffer.Shape[rowAxes:].Count(), b)
	}
	for i, s := range d.Stages {
		if nests[i] != nil {
			w.nest(nests[i], b, false)
		} else {
			w.chainedProduct(s, b, batchAxes)
		}
	}
}

func privateBuffers(d *fuse.Dispatch) []*fuse.Buffer {
	var private []*fuse.Buffer
	for _, s := range d.Stages {
		for _, store := range s.Stores {
			if b := store.To.Buffer; b.Storage == fuse.Private && !slices.Contains(private, b) {
				private = append(private, b)
			}
		}
	}
	return private
}
