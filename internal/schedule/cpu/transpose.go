package cpu

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/fuse"
	"github.com/eyrie-ml/eyrie/internal/kernel"
)

const (
	maxSquareWeight = 32  // a square holds a copy of its stage for each row
	squareColumns   = 128 // each is a cache line of its own, which the next rows should still find
	maxNarrowSquare = 7   // columns
)

// squares computes expressions whose loads are contiguous from row to row, and not along the
// lanes. It reads a vector of rows for each lane, and transposes those in registers.
type squares struct {
	*writer
	row, column dim.Expr
	lanes       int
	loads       []*fuse.Expr
}

// planSquares returns nil if no load suits them.
func (w *writer) planSquares(exprs []*fuse.Expr, row, column dim.Expr) *squares {
	q := &squares{writer: w, row: row, column: column, lanes: w.lanesFor(exprs)}
	if q.findLoads(exprs); len(q.loads) == 0 || hasLookup(exprs) || w.machine.Interpreted || fuse.Weight(exprs) > maxSquareWeight {
		return nil
	}
	return q
}

func (q *squares) findLoads(exprs []*fuse.Expr) {
	q.loads = nil
	fuse.Walk(exprs, func(e *fuse.Expr) {
		if isContiguous(e.From, q.row) && e.From.Offset.Uses(q.column) && !isContiguous(e.From, q.column) {
			q.loads = append(q.loads, e)
		}
	})
}

// withCount gives inside the number of elements in the vector that starts at first, as a constant where it can.
func (q *squares) withCount(v dim.Expr, first *kernel.Value, inside func(count *kernel.Value)) {
	full, left := q.Int(int64(q.lanes)), q.size(dim.Mod(v.Extent(), dim.Const(q.lanes)))
	if left == q.Int(0) || v.Extent().Plus(1).AtMost(dim.Const(q.lanes)) {
		inside(q.Do(kernel.OpSelect, left, left, full))
		return
	}
	q.If(q.Do(kernel.OpLe, q.Add(first, full), q.size(v.Extent())),
		func() carry { inside(full); return nil },
		func() carry { inside(left); return nil })
}

// atMost returns a count if it is known, and otherwise the most that it can be.
func (q *squares) atMost(count *kernel.Value) int {
	if n, known := count.Const(); known {
		return int(n)
	}
	return q.lanes
}

// each runs inside for some rows, from the one at which p stands. The point has the square's columns as its lanes.
func (q *squares) each(p point, rows *kernel.Value, inside func(point)) {
	firstRow, firstColumn := p.vars.find(q.row.Name()), p.vars.find(q.column.Name())
	given := make([]map[*fuse.Expr]*kernel.Value, q.atMost(rows))
	for r := range given {
		given[r] = map[*fuse.Expr]*kernel.Value{}
	}
	for _, load := range q.loads {
		columns := make(carry, q.atMost(p.count))
		for c := range columns {
			column := q.Add(firstColumn, q.Do(kernel.OpMin, q.Int(int64(c)), q.Sub(p.count, q.Int(1))))
			columns[c] = q.at(p.with(q.column, column).across(q.row, firstRow, rows)).value(load)
		}
		for r, x := range q.Transpose(columns, len(given)) {
			given[r][load] = x
		}
	}
	var from func(r int)
	from = func(r int) {
		at := p.with(q.row, q.Add(firstRow, q.Int(int64(r))))
		at.given = given[r]
		if inside(at); r+1 < len(given) {
			q.When(q.Do(kernel.OpLt, q.Int(int64(r+1)), rows), func() { from(r + 1) })
		}
	}
	from(0)
}

// transpose shares out a stage by squares, if it is one that they suit.
func (w *writer) transpose(s *fuse.Stage, axes []dim.Expr) bool {
	last := len(axes) - 1
	if s.Root != nil || last < 1 || !storesAlong(s, axes[last]) {
		return false
	}
	for i, row := range slices.Backward(axes[:last]) {
		if q := w.planSquares(s.Values(), row, axes[last]); q != nil {
			q.share(q.inStrips(s, slices.Concat(axes[:i], axes[i+1:last])))
			return true
		}
	}
	return false
}

// inStrips returns a nest whose rows count through the outer axes, and then through strips of squares.
func (q *squares) inStrips(s *fuse.Stage, outer []dim.Expr) *nest {
	strip := dim.Var("strip", dim.CeilDiv(q.row.Extent(), dim.Const(q.lanes)))
	n := withRows(s, append(slices.Clip(outer), strip))
	q.findLoads(n.Exprs()) // which are copies now
	return n
}

// eachStrip gives inside the first row of each of a block's strips, and how many rows it has.
func (q *squares) eachStrip(n *nest, b block, inside func(p point, rows *kernel.Value)) {
	q.rowRuns(q.uniform(nil, q.lanes), n.outerRows, n.innerRow, b.acrossBatches, func(p point, strips span) { q.eachOf(p, strips, inside) })
}

// eachOf does so for a run of strips.
func (q *squares) eachOf(p point, strips span, inside func(p point, rows *kernel.Value)) {
	q.Loop(strips.from, strips.to, 1, func(strip *kernel.Value) {
		first := q.Mul(strip, q.Int(int64(q.lanes)))
		q.withCount(q.row, first, func(rows *kernel.Value) { inside(p.with(q.row, first), rows) })
	})
}

// share writes a stage whose rows are strips of squares.
func (q *squares) share(n *nest) {
	g := grid{batches: one, rows: n.rowCount(), columns: q.column.Extent()}
	points, unit, words := per(q.workIn(shortWorkgroup), n.PointWork()), q.lanes, q.planWordCopy(n.Stage)
	strips := 2
	if words != nil {
		unit, strips = unit*words.parts, words.parts
	}
	g.columnBlock = evenBlock(g.columns, dim.Max(per(points, q.row.Extent()), dim.Const(squareColumns)), unit)
	height := dim.Min(q.row.Extent(), dim.Const(q.lanes))
	limit := per(points, dim.Min(g.columns, g.columnBlock).Mul(height))
	if words == nil { // a copy of words is quicker than its estimate
		limit = inTwo(g.rows, limit)
	}
	g.rowBlock = evenBlock(g.rows, limit, strips)
	if n.Stores[0].To.Buffer.Storage == fuse.Output && q.loads[0].From.Buffer.Storage == fuse.Temporary {
		g.byColumns = equal(g.rows, n.innerRow.Extent()) // as the only matrix was written
	}
	b := q.enter(g)
	q.rowRuns(q.uniform(nil, q.lanes), n.outerRows, n.innerRow, b.acrossBatches, func(p point, strips span) {
		if words != nil {
			strips = words.turnTall(q, p, strips, b.column)
		}
		q.eachOf(p, strips, func(strip point, rows *kernel.Value) {
			columns := b.column
			if words != nil {
				columns = words.turn(q, strip, rows, columns)
			}
			q.vectorLoop([]point{strip}, q.column, columns, 1, nil, func(at []point, _ carry) carry {
				q.square(n.Stage, at[0], rows)
				return nil
			})
		})
	})
}

// square gives each narrow width its own code, since a dynamic axis may be as short as an image's colours.
func (q *squares) square(s *fuse.Stage, p point, rows *kernel.Value) {
	widths := []int{0}
	_, knownRows := rows.Const()
	if _, known := p.count.Const(); !known && knownRows && fuse.Weight(s.Values()) <= maxLightWeight {
		for width := min(maxNarrowSquare, q.lanes-1); width > 0; width-- {
			widths = slices.Insert(widths, 0, width)
		}
	}
	q.switchOn(p.count, widths, func(width int) {
		at := p
		if width > 0 {
			at.count = q.Int(int64(width))
		}
		q.each(at, rows, func(at point) { q.store(s, []point{at}) })
	})
}
