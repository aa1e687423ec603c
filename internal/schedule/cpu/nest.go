package cpu

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/fuse"
	"github.com/eyrie-ml/eyrie/internal/kernel"
)

// nest is the loops of an elementwise stage or a reduction.
type nest struct {
	*fuse.Stage
	outerRows, innerRow dim.Expr   // count through the rows
	inner               []dim.Expr // the axes within a row
	sum                 []dim.Expr
	lanes               int
	vectorised          bool // along the last of inner; otherwise along the last of sum, if any
	// A reduction keeps several results in flight: of neighbouring vectors, or
	// of neighbours along the axis before, which share weights and windows.
	vectorJam, rowJam int
	window            *window
}

// withRows reduces a stage's row variables to two.
func withRows(s *fuse.Stage, rows []dim.Expr) *nest {
	n := &nest{Stage: s, vectorJam: 1, rowJam: 1}
	if last := len(rows) - 1; last >= 0 {
		if n.innerRow = rows[last]; last > 0 {
			n.Stage, n.outerRows = s.Flatten(rows[:last], "rows")
		}
	}
	return n
}

// rowCount is for a nest that has rows.
func (n *nest) rowCount() dim.Expr {
	if n.outerRows.Is(0) {
		return n.innerRow.Extent()
	}
	return n.outerRows.Extent().Mul(n.innerRow.Extent())
}

func (w *writer) planNest(s *fuse.Stage, rows, inner []dim.Expr) *nest {
	n := withRows(s, rows)
	n.inner = inner
	if s.Root != nil {
		n.Stage, n.sum = n.Merge(s.Root.Sum)
	}
	n.lanes = w.lanesFor(n.Exprs(), slices.Concat(inner[max(len(inner)-1, 0):], n.sum[max(len(n.sum)-1, 0):])...)
	if len(inner) == 0 {
		return n
	}
	last := inner[len(inner)-1]
	n.vectorised = storesAlong(n.Stage, last)
	if n.vectorised && len(n.sum) == 0 {
		n.vectorJam = w.overlap(s)
		if s.Root == nil && (n.copies() || n.isBrief()) && !w.machine.Interpreted {
			n.vectorJam = copyUnroll
		}
	} else if n.vectorised {
		if n.vectorised = n.stepCost(last) <= n.stepCost(n.sum[len(n.sum)-1])+n.foldCost(); n.vectorised {
			n.lanes = w.lanesFor(n.Exprs(), last)
			n.chooseJam(w.machine.VectorRegisters)
		}
	}
	return n
}

// readsAcross reports whether the stage transposes: a load is contiguous from row to row, and not along the lanes.
func (n *nest) readsAcross() bool {
	return n.vectorised && !n.innerRow.Is(0) && slices.ContainsFunc(n.Loads(), func(a fuse.Access) bool {
		down, _ := a.Offset.Stride(n.innerRow)
		along, _ := a.Offset.Stride(n.inner[len(n.inner)-1])
		return down.Is(1) && !along.Is(0) && !along.Is(1)
	})
}

// stridedCost is how many times longer a stage takes if it gathers its lanes.
const stridedCost = 4

// skipsElements reports whether some load takes every second or third element, say, as strided windows do.
func (n *nest) skipsElements() bool {
	return n.vectorised && slices.ContainsFunc(n.Loads(), func(a fuse.Access) bool { return fixedStride(a.Offset, n.inner[len(n.inner)-1]) > 1 })
}

// stepCost estimates the time for each term of a reduction when lanes run along v.
func (n *nest) stepCost(v dim.Expr) float64 {
	cost, p := fuse.Weight(n.Root.Args), point{lanes: n.lanes, along: v}
	fuse.Walk(n.Root.Args, func(e *fuse.Expr) {
		if stride, ok := p.laneStride(e.From.Offset); !ok {
			cost += 8 * int64(n.lanes)
		} else if !stride.Is(0) && !stride.Is(1) {
			cost += 2 * int64(n.lanes)
		}
		if e.Kind == fuse.Lookup && p.differsByLane(e.Args[0]) {
			cost += 2 * int64(n.lanes)
		}
	})
	extent, lanes := max(v.Extent().Guess(), 1), int64(n.lanes)
	return float64(cost*((extent+lanes-1)/lanes)) / float64(extent)
}

// foldCost is each term's share of combining the lanes at the end.
func (n *nest) foldCost() float64 { return 16 / float64(max(n.Terms().Guess(), 1)) }

// beforeLast returns the axis before the last of inner, or the zero Expr.
func (n *nest) beforeLast() dim.Expr {
	if len(n.inner) > 1 {
		return n.inner[len(n.inner)-2]
	}
	return n.innerRow
}

func (n *nest) chooseJam(registers int) {
	const window = 256 // more terms than a filter has
	jam := max(min(registers/2, 8)/len(n.Root.Node.Results), 1)
	before := n.beforeLast()
	columns, pass := n.inner[len(n.inner)-1].Extent(), dim.Const(jam*n.lanes)
	alongRows := func() bool { // for a few filters, or for wide or few rows that share nothing
		rows := n.sharingRows(before)
		wide := pass.AtMost(columns) && len(n.Loads()) == 1 || len(n.sum) == 1 && len(n.Loads()) > 1 && !columns.IsConst()
		few := rows == 1 && before.Extent().AtMost(dim.Const(jam/2-1))
		return (rows > 1 && rows <= jam*3/4 || wide || few) && n.findWindow(before) == nil
	}
	if terms, fixed := n.Terms().Const(); !fixed || terms >= window || before.Is(0) || alongRows() {
		// The more of each row one pass takes, the fewer passes there are over memory.
		if n.vectorJam = max(jam/2, 1); dim.Mod(columns, pass).Is(0) || pass.AtMost(columns) {
			n.vectorJam = jam
		}
		if rows := n.sharingRows(before); rows <= jam*3/4 && fuse.Weight(n.Exprs()) <= 2*maxLightWeight {
			n.rowJam, n.vectorJam = rows, min(jam, (jam+jam/2)/rows)
		}
		return
	}
	if n.window = n.findColumnWindow(before); n.window != nil {
		last := len(n.sum) - 1
		n.sum = slices.Concat(n.sum[:last-1], n.sum[last:], n.sum[last-1:last])
		if n.rowJam = n.window.jam(jam); !before.Extent().IsConst() {
			n.rowJam = max(jam/2, 1) // fewer lines than that are taken one by one
		}
		return
	}
	if n.window = n.findWindow(before); n.window != nil {
		if n.rowJam = n.window.jam(jam); len(n.Root.Node.Results) == 1 {
			n.rowJam = n.window.longerJam(n.rowJam, registers)
		}
		return
	}
	// A jam that divides the axis leaves no slow remainder.
	n.rowJam = max(jam/2, 1)
	for try := jam; try > jam/2; try-- {
		if dim.Mod(before.Extent(), dim.Const(try)).Is(0) {
			n.rowJam = try
			break
		}
	}
}

// sharingRows returns the length of an axis along which some vector of terms stays the same, or else 1.
func (n *nest) sharingRows(v dim.Expr) int {
	if v.Is(0) {
		return 1
	}
	rows, fixed := v.Extent().Const()
	shared := func(a fuse.Access) bool { return !a.Offset.Uses(v) && a.Offset.Uses(n.inner[len(n.inner)-1]) }
	if !fixed || rows == 0 || !slices.ContainsFunc(n.Loads(), shared) {
		return 1
	}
	return int(rows)
}

// innermost returns the body that computes and stores the stage's values.
func (w *writer) innermost(n *nest) body {
	return func(points []point, carried carry) carry {
		if n.Root != nil {
			w.reduce(n, points)
		}
		w.store(n.Stage, points)
		return carried
	}
}

// finishesTogether reports whether a stage with no lanes along its results can still finish a vector of them at once.
func (w *writer) finishesTogether(n *nest, v dim.Expr) bool {
	const fewResults = 2
	if v.Is(0) || w.machine.Interpreted || v.Extent().AtMost(dim.Const(fewResults)) || n.Root != nil && len(n.sum) == 0 {
		return false
	}
	even := storesAlong(n.Stage, v)
	fuse.Walk(n.Values(), func(e *fuse.Expr) {
		_, evenOffset := e.From.Offset.Stride(v)
		_, evenIndex := e.Index.Stride(v)
		even = even && evenOffset && evenIndex && e.Kind != fuse.Lookup
	})
	return even
}

// finishTogether does so over a span, which may start anywhere.
func (w *writer) finishTogether(n *nest, p point, v dim.Expr, s span) {
	w.Loop(s.from, s.to, int64(n.lanes), func(first *kernel.Value) {
		at := p.across(v, first, w.Do(kernel.OpMin, w.Sub(s.to, first), w.Int(int64(n.lanes))))
		if n.Root != nil {
			at.results = w.reduceEach(n, at)
		}
		w.store(n.Stage, []point{at})
	})
}

// nest writes the loops for a block. The block's columns cut the last axis only if asked.
func (w *writer) nest(n *nest, b block, cutColumns bool) {
	if r := w.planShortRows(n); r != nil {
		w.If(r.areShort(), func() carry { r.cover(b); return nil }, func() carry { w.anyRows(n, b, cutColumns); return nil })
	} else {
		w.anyRows(n, b, cutColumns)
	}
}

func (w *writer) anyRows(n *nest, b block, cutColumns bool) {
	finish := w.innermost(n)
	last := len(n.inner) - 1
	columnLoop := func(points []point, _ carry) carry {
		columns := b.column
		if !cutColumns {
			columns = w.whole(n.inner[last].Extent())
		} else if n.Root == nil { // a block is never empty, so no index is checked that nothing uses
			points = []point{w.lookUpAhead(points[0], n.Values(), n.inner[last])}
		}
		if words := w.planWordCopy(n.Stage); words != nil && n.vectorised && n.copies() {
			rest := words.run(points[0], n.inner[last], columns)
			w.When(w.Do(kernel.OpLt, rest.from, rest.to), func() { w.vectorLoop(points, n.inner[last], columns, 1, nil, finish) })
			return nil
		}
		if n.vectorised {
			return w.vectorLoop(points, n.inner[last], columns, n.vectorJam, nil, finish)
		}
		if n.Root != nil && len(points) == 1 && w.finishesTogether(n, n.inner[last]) {
			w.finishTogether(n, points[0], n.inner[last], columns)
			return nil
		}
		return w.loop(points, n.inner[last], columns, 1, nil, finish)
	}
	switch start := w.uniform(nil, n.lanes); last {
	case -1:
		if w.finishesTogether(n, n.innerRow) {
			w.rowRuns(start, n.outerRows, n.innerRow, b.acrossBatches, func(p point, rows span) { w.finishTogether(n, p, n.innerRow, rows) })
			return
		}
		w.rowLoop(start, n.outerRows, n.innerRow, b.acrossBatches, 1, finish)
	case 0:
		w.rowLoop(start, n.outerRows, n.innerRow, b.acrossBatches, n.rowJam, columnLoop)
	default:
		w.rowLoop(start, n.outerRows, n.innerRow, b.acrossBatches, 1, func(points []point, _ carry) carry {
			return w.loops(points, n.inner, 2, nil, func(points []point, _ carry) carry {
				w.slide(points[0], n.inner[last-1], w.whole(n.inner[last-1].Extent()), n.rowJam, columnLoop)
				return nil
			})
		})
	}
}
