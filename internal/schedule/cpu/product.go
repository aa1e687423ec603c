package cpu

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/fuse"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/kernel"
	"github.com/eyrie-ml/eyrie/internal/schedule/element"
	"github.com/eyrie-ml/eyrie/tensor"
)

// tile is the part of a product's result that is held in registers: some rows of one panel.
type tile struct {
	rows, vectors, lanes int
	step                 int // columns in each vector
	idle                 int // further vectors of the panel, which are not computed
}

func (t tile) width() int { return (t.vectors + t.idle) * t.step }

// panelStep returns how many of a panel's columns a vector takes. That is all
// its lanes, unless we are folding constants that were packed for another machine.
func panelStep(width, lanes int) int { return min(width&-width, lanes) }

func (w *writer) tileOf(s *fuse.Stage) tile {
	lanes := w.machine.Lanes(s.Root.Args[1].DType.Bits())
	width := int(s.Root.Column.Extent().Guess())
	step := panelStep(width, lanes)
	machine := w.machine
	if s.Root.Node.IsIntegerDot() {
		machine = machine.ForIntegers()
	}
	rows := machine.TileRows
	if s.Root.Node.IsPaired() {
		rows = machine.PairedTileRows
	}
	return tile{rows: rows(width / step), vectors: width / step, lanes: lanes, step: step}
}

const (
	maxStripColumns = 512 // so that a tile's rows of a strip stay in the first cache
	maxLightWeight  = 8   // of an epilogue that is worth repeating for each register
	sumUnroll       = 4
	maxShortSum     = 8 // terms in an innermost sum that is unrolled whole
)

// isLight reports whether an epilogue is few instructions. A float division is slow, but only one.
func isLight(values []*fuse.Expr) bool {
	weight := fuse.Weight(values)
	fuse.Walk(values, func(e *fuse.Expr) {
		if e.Kind == fuse.Apply && e.Op == graph.OpDiv && e.DType == tensor.F32 {
			weight -= fuse.CostlyWeight - 1
		}
	})
	return weight <= maxLightWeight
}

// stripPanels returns how many panels make a strip: the columns that are
// computed for all of a block's rows while their part of the operand stays in cache.
func (w *writer) stripPanels(s *fuse.Stage) dim.Expr {
	t := w.tileOf(s)
	panelBytes := s.Terms().Times(int64(t.width() * s.Root.Args[1].DType.Size()))
	limit := dim.Min(per(dim.Const(w.machine.L2Bytes/8), panelBytes), dim.Const(max(maxStripColumns/t.width(), 1)))
	return evenBlock(s.Root.Panel.Extent(), limit, t.lanes/t.step) // a strip starts at a whole vector
}

// loneProduct gives each workgroup one strip of a block of rows.
func (w *writer) loneProduct(s *fuse.Stage) {
	if w.isGuarded(s) {
		w.loneGuardedProduct(s)
		return
	}
	if group := w.sparseGroup(s); group > 0 {
		w.loneSparseProduct(s, group)
		return
	}
	t, batchAxes := w.tileOf(s), s.Root.Node.Batch
	g := productGrid(s)
	g.columnBlock = w.workgroupPanels(s, g.rows)
	rowWork := g.columnBlock.Times(int64(t.width())).Mul(s.PointWork())
	others := g.batches.Mul(dim.CeilDiv(g.columns, g.columnBlock))
	g.rowBlock = halvingBlock(g.rows, w.rowLimit(g.rows, rowWork, others, 4*t.rows), t.rows)
	w.interleaveGroups(s, &g)
	if y := s.Root.Args[1]; y.Kind == fuse.Load && y.From.Buffer.Storage == fuse.Temporary { // each thread has just packed some panels
		g.byColumns = equal(g.batches, one).Mul(dim.Less(g.rows, dim.Min(s.Terms(), s.Axes[len(s.Axes)-1].Extent())))
	}
	b := w.enter(g)
	p := w.planProduct(s, b, batchAxes)
	p.prefetches = !w.machine.Interpreted && (s.Root.Args[1].Kind == fuse.Load || storedWeights(s) != nil) && !dim.CeilDiv(g.columns, g.columnBlock).Is(1)
	if w.decodesWeights(s) {
		p.strips(b.column)
		return
	}
	narrow := w.Mul(p.endsNarrow(), w.Do(kernel.OpEq, b.column.to, w.size(g.columns)))
	wide := span{b.column.from, w.Sub(b.column.to, narrow)}
	w.If(w.Mul(narrow, w.Do(kernel.OpEq, wide.from, wide.to)), func() carry { return nil }, func() carry { p.strip(wide); return nil })
	w.When(narrow, func() { p.narrowStrip(span{wide.to, b.column.to}) })
}

// endsNarrow returns whether dynamic columns turn out to leave the last panel just one of its several vectors.
func (p *product) endsNarrow() *kernel.Value {
	if p.column.Extent().IsConst() || p.vectors == 1 || p.step < p.lanes || p.Root.Node.IsPaired() || p.Root.Node.IsIntegerDot() {
		return p.Int(0)
	}
	// After other panels it is a second pass over the rows, which a short sum does not repay.
	last := atLeastOne(p.column.Extent()).Plus(-1)
	repays := dim.Max(dim.Less(last, dim.Const(p.step)), dim.Less(dim.Const(3*maxShortSum), p.Terms()))
	return p.size(repays.Mul(dim.Less(dim.Mod(last, dim.Const(p.width())), dim.Const(p.step))))
}

// narrowStrip computes only that vector.
func (p product) narrowStrip(panel span) {
	p.vectors, p.idle, p.prefetches = 1, p.vectors-1, false
	p.rows = p.machine.TileRows(1) // which hides the latency of so few sums
	p.reserveSpool()
	p.strip(panel)
}

// chainedProduct computes whole rows.
func (w *writer) chainedProduct(s *fuse.Stage, b block, batchAxes int) {
	if batchAxes == 0 && w.isGuarded(s) {
		w.guardedProduct(s, b)
		return
	}
	p, panels := w.planProduct(s, b, batchAxes), w.whole(s.Root.Panel.Extent())
	if group := w.sparseGroup(s); group > 0 {
		p.sparseOrPlain(panels, group)
		return
	}
	p.strips(panels)
}

// product writes a packed dot and its epilogue for one block of rows.
type product struct {
	*writer
	*fuse.Stage
	tile
	block       block
	batch       point // with the batch's variable bound
	row, column dim.Expr
	sum         []dim.Expr
	stripPanels dim.Expr
	// A light epilogue on whole panels is applied in registers. Any other runs
	// as a loop of its own over the sums, which wait in spool.
	spool      *kernel.Buffer
	light      bool
	short      *shortSums
	encoded    *fuse.Expr // the stored weights, if the operand is a decoded copy
	prefetches bool       // the next strip of the packed operand
	anyHeight  bool       // may a tile have, whatever the block's sizes say
}

func (w *writer) productOf(s *fuse.Stage, b block, batchAxes int) *product {
	last := len(s.Axes) - 1
	p := &product{writer: w, tile: w.tileOf(s), block: b, column: s.Axes[last], stripPanels: w.stripPanels(s)}
	s, batch := s.Flatten(s.Axes[:batchAxes], "batch")
	s, p.row = s.Flatten(s.Axes[batchAxes:last], "row")
	if p.Stage, p.sum = s, s.Root.Sum; !s.Root.Node.IsPaired() && !s.Root.Node.HasShortSums() {
		p.Stage, p.sum = s.Merge(s.Root.Sum)
	}
	if w.machine.Interpreted || s.Root.Node.WordTerms() == 1 && !s.Root.Node.IsPaired() && s.Root.Args[1].Kind == fuse.Load { // even steps need no divisions
		p.Stage, p.sum = p.Split(p.sum)
	}
	p.batch = w.uniform(nil, p.lanes).with(batch, b.batch)
	return p
}

func (w *writer) planProduct(s *fuse.Stage, b block, batchAxes int) *product {
	p := w.productOf(s, b, batchAxes)
	wholePanels := dim.Mod(p.column.Extent(), dim.Const(p.width())).Is(0)
	p.light = isLight(s.Values()) && w.lanesFor(s.Values()) == p.lanes && (wholePanels || p.step == p.lanes)
	if !wholePanels || !p.light {
		p.reserveSpool()
	}
	if s.Root.Node.HasShortSums() {
		p.short = p.reserveShortSums()
	}
	return p
}

func (p *product) reserveSpool() {
	p.spool = new(p.launch.Reserve(p.sumType(), p.stripPanels.Times(int64(p.rows*p.width())), nil, p.machine.CacheLine))
}

// strip cuts the block's rows into tiles of nearly equal height, so that none
// is too short to keep the multipliers busy, and takes each across some panels.
func (p *product) strip(panels span) {
	count := p.Sub(p.block.row.to, p.block.row.from)
	tiles := p.Do(kernel.OpDiv, p.Add(count, p.Int(int64(p.rows-1))), p.Int(int64(p.rows)))
	short, taller := p.Do(kernel.OpDiv, count, tiles), p.Do(kernel.OpRem, count, tiles)
	p.Loop(p.Int(0), tiles, 1, func(t *kernel.Value) {
		first := p.Add(p.block.row.from, p.Add(p.Mul(t, short), p.Do(kernel.OpMin, t, taller)))
		height := p.Add(short, p.Do(kernel.OpLt, t, taller))
		p.switchOn(height, p.heights(), func(height int) {
			rows := make([]point, height)
			for i := range rows {
				rows[i] = p.batch.with(p.row, p.Add(first, p.Int(int64(i))))
			}
			p.measureRows(rows)
			p.Loop(panels.from, panels.to, 1, func(panel *kernel.Value) {
				p.When(p.hasLongSum(), func() { p.fetchNextRows(rows, panels, panel) })
				sums := p.multiply(rows, panel, p.newPrefetcher(panels, panel, t, tiles))
				p.finishTile(rows, panels, panel, sums)
			})
		})
		if p.spool != nil {
			p.finishSpool(span{first, p.Add(first, height)}, panels)
		}
	})
}

// heights returns the heights that tiles can have, the tallest first.
func (p *product) heights() []int {
	total, fixedRows := p.block.rows.Const()
	step, fixedBlock := p.block.rowBlock.Const()
	var heights []int
	for h := p.rows; h > 0; h-- {
		occurs := func(count int64) bool {
			tiles := max((count+int64(p.rows)-1)/int64(p.rows), 1)
			return count/tiles == int64(h) || (count+tiles-1)/tiles == int64(h)
		}
		if p.anyHeight || !fixedRows || !fixedBlock || occurs(min(step, total)) || occurs(total%step) {
			heights = append(heights, h)
		}
	}
	return heights
}

// switchOn runs the case for a value, which must be one of the cases.
func (w *writer) switchOn(value *kernel.Value, cases []int, run func(int)) {
	if len(cases) < 2 {
		for _, only := range cases {
			run(only)
		}
		return
	}
	w.If(w.Do(kernel.OpEq, value, w.Int(int64(cases[0]))),
		func() carry { run(cases[0]); return nil },
		func() carry { w.switchOn(value, cases[1:], run); return nil })
}

// multiply returns a tile's sums, row by row.
func (p *product) multiply(rows []point, panel *kernel.Value, next *prefetcher) carry {
	if p.Root.Node.IsPaired() {
		return p.multiplyPaired(rows, panel, next)
	}
	if p.Root.Node.HasShortSums() {
		return p.multiplyInBlocks(rows, panel, next)
	}
	return p.multiplyPlainly(rows, panel, next)
}

func (p *product) multiplyPlainly(rows []point, panel *kernel.Value, next *prefetcher) carry {
	zeros := p.zeros(len(rows) * p.vectors)
	return p.overTerms(slices.Concat(rows, p.panelPoints(panel)), zeros, func(groups []point, sums carry) carry {
		if p.Terms().IsConst() || len(groups) > len(rows)+p.vectors { // not for each of a few last terms
			next.fetch(groups[0].vars)
		}
		p.addGroups(groups, len(rows), sums)
		return sums
	})
}

// addGroups adds some terms. Each has a group of points: the rows, and then the panel's vectors.
func (p *product) addGroups(groups []point, height int, sums carry) {
	p.addGroupsWith(p.addTerms, groups, height, sums)
}

func (p *product) addGroupsWith(add func(sums carry, left *kernel.Value, right carry), groups []point, height int, sums carry) {
	for group := range slices.Chunk(groups, height+p.vectors) {
		p.Reload()
		right := p.panelFactors(group[height:])
		for r := range height {
			add(sums[r*p.vectors:], p.rowFactor(group[r]), right)
		}
	}
}

// overTerms runs through the sum, a few terms at a time.
func (p *product) overTerms(points []point, sums carry, terms body) carry {
	if len(p.sum) == 0 {
		return terms(points, sums)
	}
	last, unroll := p.sum[len(p.sum)-1], sumUnroll
	if n, fixed := last.Extent().Const(); p.machine.Interpreted {
		unroll = 1
	} else if fixed && n <= maxShortSum {
		unroll = int(n)
	}
	return p.loops(points, p.sum, 1, sums, func(points []point, sums carry) carry {
		return p.loop(points, last, p.whole(last.Extent()), unroll, sums, terms)
	})
}

func (p *product) finishTile(rows []point, panels span, panel *kernel.Value, sums carry) {
	full := p.Int(int64(p.step))
	eachSum := func(finish func(row int, column, sum *kernel.Value)) func() carry {
		return func() carry {
			for i, sum := range sums {
				finish(i/p.vectors, p.Add(p.Mul(panel, p.Int(int64(p.width()))), p.Int(int64(i%p.vectors*p.step))), sum)
			}
			return nil
		}
	}
	direct := p.Int(1)
	if p.spool != nil {
		direct = p.Do(kernel.OpLt, panel, p.directPanels())
	}
	if !p.light {
		direct = p.Int(0)
	}
	p.If(direct, eachSum(func(row int, column, sum *kernel.Value) {
		at := rows[row].across(p.column, column, full)
		at.results = carry{element.Narrow(p.Builder, p.sumType(), sum)}
		p.store(p.Stage, []point{at})
	}), eachSum(func(row int, column, sum *kernel.Value) {
		p.Store(*p.spool, p.spoolIndex(p.Int(int64(row)), column, panels), full, sum)
	}))
}

// directPanels returns how many panels, from the first, need no spool.
func (p *product) directPanels() *kernel.Value {
	if !p.light {
		return p.Int(0)
	}
	return p.size(dim.Div(p.column.Extent().Plus(int64(p.idle*p.step)), dim.Const(p.width())))
}

func (p *product) spoolIndex(row, column *kernel.Value, panels span) *kernel.Value {
	width := int64(p.width())
	start := p.Sub(p.Mul(row, p.size(p.stripPanels.Times(width))), p.Mul(panels.from, p.Int(width)))
	return p.Add(start, column)
}

func (p *product) finishSpool(rows, panels span) { p.finishSpoolAt(p.Int(0), rows, panels) }

// finishSpoolAt runs the epilogue on sums that start at some row of the spool.
func (p *product) finishSpoolAt(first *kernel.Value, rows, panels span) {
	width := p.Int(int64(p.width()))
	spooled := p.Do(kernel.OpMin, p.Do(kernel.OpMax, panels.from, p.directPanels()), panels.to)
	columns := span{p.Mul(spooled, width), p.Do(kernel.OpMin, p.Mul(panels.to, width), p.size(p.column.Extent()))}
	rows.to = p.Do(kernel.OpSelect, p.Do(kernel.OpLt, spooled, panels.to), rows.to, rows.from)
	p.Loop(rows.from, rows.to, 1, func(row *kernel.Value) {
		start := p.batch.with(p.row, row)
		start.lanes = p.lanesFor(p.Values())
		p.vectorLoop([]point{start}, p.column, columns, p.overlap(p.Stage), nil, func(points []point, _ carry) carry {
			for i, at := range points {
				index := p.spoolIndex(p.Add(first, p.Sub(row, rows.from)), at.vars.find(p.column.Name()), panels)
				points[i].results = carry{p.Load(*p.spool, at.lanes, index, at.count)}
			}
			p.store(p.Stage, points)
			return nil
		})
	})
}

// productGrid returns a lone product's batches and rows.
func productGrid(s *fuse.Stage) grid {
	shape, batchAxes := dim.Extents(s.Axes[:len(s.Axes)-1]), s.Root.Node.Batch
	return grid{batches: shape[:batchAxes].Count(), rows: shape[batchAxes:].Count(), columns: s.Root.Panel.Extent()}
}
