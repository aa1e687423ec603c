package cpu

import (
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/fuse"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/kernel"
	"github.com/eyrie-ml/eyrie/tensor"
)

// A sparse product skips the zeros in its rows. Its tile is one row by a group of panels, and loads a
// weight for each multiply-add, so all the rows take a short run of terms while its weights are in the first cache.
// Sums keep their order, so a block of rows with too few zeros can be computed plainly.
const (
	runTerms        = graph.SparseTerms // one for each bit of an index
	wordTerms       = runTerms / 2
	leastSparseRows = 12 // that share each fetch of the weights
	mostSparseRows  = 64
	mostNonzero     = 40 // of a run's terms, on average
)

type sparseProduct struct {
	*product
	panels int           // in a group
	term   dim.Expr      // counts through the whole sum
	masks  kernel.Buffer // [words, rows], with a bit for each term that is not 0
	counts kernel.Buffer // of those bits
	height *kernel.Value // the room for rows, in whole vectors
}

// sparseGroup returns how many panels a sparse tile takes, or 0 if the product is not one.
func (w *writer) sparseGroup(s *fuse.Stage) int {
	const leastSums, mostSums = 8, 12
	x, y, t := s.Root.Args[0], s.Root.Args[1], w.tileOf(s)
	if s.Root.Node.Form != graph.SparseDot || !w.machine.SparseProducts || x.Kind != fuse.Load || y.Kind != fuse.Load ||
		y.DType != tensor.F32 || t.step != t.lanes || w.isGuarded(s) {
		return 0
	}
	last := s.Root.Sum[len(s.Root.Sum)-1]
	if !isContiguous(x.From, last) || fixedStride(y.From.Offset, last) != int64(t.width()) ||
		!s.Root.Panel.Extent().IsConst() || fixedStride(y.From.Offset, s.Root.Panel) != s.Terms().Guess()*int64(t.width()) || !dim.Mod(last.Extent(), dim.Const(runTerms)).Is(0) {
		return 0
	}
	for panels := mostSums / t.vectors; panels*t.vectors >= leastSums; panels-- {
		if dim.Mod(s.Root.Panel.Extent(), dim.Const(panels)).Is(0) {
			return panels
		}
	}
	return 0
}

// loneSparseProduct gives a workgroup as many columns as it has time for, since they share its masks.
func (w *writer) loneSparseProduct(s *fuse.Stage, group int) {
	g := productGrid(s)
	g.rowBlock = halvingBlock(g.rows, dim.Const(mostSparseRows), 1)
	panelWork := dim.Max(g.rowBlock, dim.Const(mostSparseRows/2)).Mul(s.Terms()).Times(int64(w.tileOf(s).width()))
	g.columnBlock = halvingBlock(g.columns, per(w.workIn(longWorkgroup), panelWork), group)
	b := w.enter(g)
	p := w.planProduct(s, b, 0)
	p.prefetches = true
	p.sparseOrPlain(b.column, group)
}

// sparseOrPlain computes whole groups of panels for the block's rows.
func (p *product) sparseOrPlain(panels span, group int) {
	q := p.planSparse(group)
	rows := p.Sub(p.block.row.to, p.block.row.from)
	pays := p.If(p.Do(kernel.OpLt, rows, p.Int(leastSparseRows)), func() carry { return carry{p.Int(0)} }, func() carry {
		nonzero, padded := q.markNonzero(), p.Mul(q.rowVectors(), p.Int(int64(p.lanes)))
		return carry{p.Do(kernel.OpLe, nonzero, p.Mul(padded, p.size(q.runs().Times(mostNonzero))))}
	})
	p.If(pays[0],
		func() carry { q.multiplyGroups(panels); return nil },
		func() carry { p.strips(panels); return nil })
}

func (p product) planSparse(group int) *sparseProduct {
	q := &sparseProduct{product: &p, panels: group}
	p.Stage, q.term = p.Flatten(p.sum, "term")
	height := dim.CeilDiv(dim.Min(p.block.rowBlock, p.block.rows), dim.Const(p.lanes)).Times(int64(p.lanes))
	reserve := func(t tensor.DType, perRow dim.Expr) kernel.Buffer {
		return p.launch.Reserve(t, height.Mul(perRow), nil, p.machine.CacheLine)
	}
	q.height, q.masks, q.counts = p.size(height), reserve(tensor.I32, q.runs().Times(2)), reserve(tensor.I32, q.runs().Times(2))
	p.stripPanels, p.light, p.spool = dim.Const(group), false, new(reserve(tensor.F32, dim.Const(group*p.width())))
	return q
}

func (q *sparseProduct) runs() dim.Expr { return dim.Div(q.term.Extent(), dim.Const(runTerms)) }

func (q *sparseProduct) rowVectors() *kernel.Value {
	return q.Do(kernel.OpDiv, q.Add(q.Sub(q.block.row.to, q.block.row.from), q.Int(int64(q.lanes-1))), q.Int(int64(q.lanes)))
}

func (q *sparseProduct) integers(n int64) *kernel.Value {
	return q.Const(kernel.Type{Elem: kernel.I32, Lanes: q.lanes}, n)
}

// slot returns the place in masks for one of the block's rows, and the word that starts at a term.
func (q *sparseProduct) slot(term, row *kernel.Value) *kernel.Value {
	return q.Add(q.Mul(q.Do(kernel.OpDiv, term, q.Int(wordTerms)), q.height), row)
}

// placeOf returns where a term lies in an operand.
func (q *sparseProduct) placeOf(operand int, at point, term *kernel.Value) (kernel.Buffer, *kernel.Value) {
	from := q.Root.Args[operand].From
	stored := q.storageOf(from.Buffer)
	return stored.Buffer, q.indexFrom(stored.origin, from.Offset, at.vars.with(q.term, term))
}

// markNonzero fills the masks and counts, and returns the sum of those. The last row fills its vector.
func (q *sparseProduct) markNonzero() *kernel.Value {
	lanes, last := q.Int(int64(q.lanes)), q.Sub(q.block.row.to, q.Int(1))
	firstBits := q.Do(kernel.OpShl, q.integers(1), q.Emit(kernel.OpIota, q.integers(0).Type, 0))
	total := q.For(q.Int(0), q.Mul(q.rowVectors(), lanes), int64(q.lanes), carry{q.integers(0)}, func(first *kernel.Value, total carry) carry {
		return q.For(q.Int(0), q.size(q.term.Extent()), wordTerms, total, func(term *kernel.Value, total carry) carry {
			mask := q.foldEach(q.lanes, func(lane int) carry {
				row := q.Do(kernel.OpMin, q.Add(q.Add(q.block.row.from, first), q.Int(int64(lane))), last)
				x, start := q.placeOf(0, q.batch.with(q.row, row), term)
				bits := q.integers(0)
				for at := int64(0); at < wordTerms; at += int64(q.lanes) {
					terms, own := q.Load(x, q.lanes, q.Add(start, q.Int(at)), lanes), q.Do(kernel.OpShl, firstBits, q.integers(at))
					bits = q.plus(kernel.OpOr, bits, q.Do(kernel.OpSelect, q.Do(kernel.OpEq, terms, q.Float(terms.Type, 0)), q.integers(0), own))
				}
				return carry{bits}
			}, func(x, y carry) carry { return carry{q.Do(kernel.OpOr, x[0], y[0])} })[0]
			q.Store(q.masks, q.slot(term, first), lanes, mask)
			count := q.countBits(mask)
			q.Store(q.counts, q.slot(term, first), lanes, count)
			return carry{q.Add(total[0], count)}
		})
	})[0]
	for distance := q.lanes / 2; distance > 0; distance /= 2 {
		total = q.Add(total, q.Emit(kernel.OpSwapLanes, total.Type, int64(distance), total))
	}
	return q.Emit(kernel.OpFirstLane, kernel.Type{}, 0, total)
}

// countBits adds neighbouring fields of bits, of twice the width each time.
func (q *sparseProduct) countBits(x *kernel.Value) *kernel.Value {
	for i, evens := range []int64{0x55555555, 0x33333333, 0x0f0f0f0f, 0x00ff00ff, 0x0000ffff} {
		odds := q.Do(kernel.OpShrU, x, q.integers(1<<i))
		x = q.Add(q.Do(kernel.OpAnd, x, q.integers(evens)), q.Do(kernel.OpAnd, odds, q.integers(evens)))
	}
	return x
}

// word returns an element of masks or counts.
func (q *sparseProduct) word(from kernel.Buffer, at *kernel.Value) *kernel.Value {
	return q.Emit(kernel.OpFirstLane, kernel.Type{}, 0, q.LoadSplat(from, q.lanes, at))
}

func (q *sparseProduct) multiplyGroups(panels span) {
	rows, terms, full := q.Sub(q.block.row.to, q.block.row.from), q.size(q.term.Extent()), q.Int(int64(q.lanes))
	q.Loop(panels.from, panels.to, int64(q.panels), func(panel *kernel.Value) {
		q.Loop(q.Int(0), terms, runTerms, func(first *kernel.Value) {
			isLast := q.Do(kernel.OpEq, first, q.Sub(terms, q.Int(runTerms)))
			q.Loop(q.Int(0), rows, 1, func(row *kernel.Value) {
				kept := func(i int) *kernel.Value {
					return q.Add(q.Mul(row, q.Int(int64(q.panels*q.width()))), q.Int(int64(i*q.lanes)))
				}
				if q.Root.Args[1].From.Buffer.Bytes().Guess() > int64(q.machine.L2Bytes/2) {
					q.fetchNextRun(panel, first, isLast, row, rows)
				}
				sums := q.If(first, func() carry {
					sums := make(carry, q.panels*q.vectors)
					for i := range sums {
						sums[i] = q.Load(*q.spool, q.lanes, kept(i), full)
					}
					return sums
				}, func() carry { return q.zeros(q.panels * q.vectors) })
				for i, sum := range q.addRun(panel, first, row, sums) {
					q.Store(*q.spool, kept(i), full, sum)
				}
				q.When(isLast, func() { q.finishRow(row, span{panel, q.Add(panel, q.Int(int64(q.panels)))}) })
			})
		})
	})
}

func (q *sparseProduct) panelSize() int64 { return q.term.Extent().Guess() * int64(q.width()) }

// addRun adds the terms that a row's mask has. Lists of them would be simpler, but each load of a place delays the weights'.
func (q *sparseProduct) addRun(panel, first, row *kernel.Value, sums carry) carry {
	low, high := q.slot(first, row), q.Add(q.slot(first, row), q.height)
	lowBits := q.word(q.masks, low)
	highBits := q.Add(q.word(q.masks, high), q.Do(kernel.OpLt, lowBits, q.Int(0))) // which undoes the low word's sign
	mask, count := q.Add(lowBits, q.Mul(highBits, q.Int(1<<wordTerms))), q.Add(q.word(q.counts, low), q.word(q.counts, high))
	x, terms := q.placeOf(0, q.batch.with(q.row, q.Add(q.block.row.from, row)), first)
	y, weights := q.placeOf(1, q.panelPoints(panel)[0], first)
	return q.For(q.Int(0), count, 1, append(carry{mask}, sums...), func(_ *kernel.Value, carried carry) carry {
		place := q.Do(kernel.OpLowestBit, carried[0])
		term, line := q.LoadSplat(x, q.lanes, q.Add(terms, place)), q.Add(weights, q.Mul(place, q.Int(int64(q.width()))))
		next := carry{q.Do(kernel.OpDropLowestBit, carried[0])}
		for i, sum := range carried[1:] {
			at := q.Add(line, q.Int(int64(i/q.vectors)*q.panelSize()+int64(i%q.vectors*q.lanes)))
			next = append(next, q.multiplyAdd(term, q.Load(y, q.lanes, at, q.Int(int64(q.lanes))), sum))
		}
		return next
	})[1:]
}

// fetchNextRun asks for one row's share of the weights that come after a run's.
func (q *sparseProduct) fetchNextRun(panel, first, isLast, row, rows *kernel.Value) {
	y, start := q.placeOf(1, q.panelPoints(panel)[0], first)
	line, size := int64(q.machine.CacheLine/tensor.F32.Size()), int64(runTerms*q.width())
	next := q.Add(q.Add(start, q.Int(size)), q.Mul(isLast, q.Int(int64(q.panels-1)*q.panelSize())))
	share := q.Do(kernel.OpDiv, q.Add(q.Int(size-1), rows), rows)
	from := q.Mul(row, share)
	q.Loop(from, q.Add(from, share), line, func(at *kernel.Value) {
		for i := range int64(q.panels) {
			q.Prefetch(y, q.Add(q.Add(next, at), q.Int(i*q.panelSize())))
		}
	})
}

func (q *sparseProduct) finishRow(row *kernel.Value, group span) {
	const ahead = 2 // rows, whose results and addends are fetched
	own := q.Add(q.block.row.from, row)
	for i := range q.panels {
		q.fetchNextResults([]point{q.batch.with(q.row, q.Add(own, q.Int(ahead)))}, q.Add(group.from, q.Int(int64(i))))
	}
	q.finishSpoolAt(row, span{own, q.Add(own, q.Int(1))}, group)
}
