package cpu

import (
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/kernel"
)

// carry is the values that a loop hands from one step to the next.
type carry = []*kernel.Value

// body is the inside of a loop. It is given several points at a time when loops are jammed.
type body func(points []point, carried carry) carry

// longJam leaves too much to take one step at a time.
const longJam = 8

// unrolled steps through a span jam steps at a time, and then through what is left.
func (w *writer) unrolled(s span, step, jam int, carried carry, each func(indices []*kernel.Value, carried carry) carry) carry {
	if jam > 1 {
		stride := w.Int(int64(step * jam))
		end := w.Sub(s.to, w.Do(kernel.OpRem, w.Sub(s.to, s.from), stride))
		carried = w.For(s.from, end, int64(step*jam), carried, func(i *kernel.Value, carried carry) carry {
			indices := make([]*kernel.Value, jam)
			for j := range indices {
				indices[j] = w.Add(i, w.Int(int64(j*step)))
			}
			return each(indices, carried)
		})
		s.from = end
		if jam >= longJam {
			return w.unrolled(s, step, jam/2-1, carried, each)
		}
	}
	return w.For(s.from, s.to, int64(step), carried, func(i *kernel.Value, carried carry) carry {
		return each([]*kernel.Value{i}, carried)
	})
}

// spread returns what place makes of each point at each index.
func spread(points []point, indices []*kernel.Value, place func(point, *kernel.Value) point) []point {
	all := make([]point, 0, len(points)*len(indices))
	for _, i := range indices {
		for _, p := range points {
			all = append(all, place(p, i))
		}
	}
	return all
}

// loop runs v over a span.
func (w *writer) loop(points []point, v dim.Expr, s span, jam int, carried carry, inside body) carry {
	return w.unrolled(s, 1, jam, carried, func(indices []*kernel.Value, carried carry) carry {
		return inside(spread(points, indices, func(p point, i *kernel.Value) point { return p.with(v, i) }), carried)
	})
}

// loops runs each variable over all its values, the first outermost. It leaves the last few to inside.
func (w *writer) loops(points []point, vars []dim.Expr, leave int, carried carry, inside body) carry {
	if len(vars) == leave {
		return inside(points, carried)
	}
	extent := vars[0].Extent()
	if !extent.IsConst() { // an empty input may have other axes of any length
		extent = dim.Min(extent, dim.Extents(vars).Count())
	}
	return w.loop(points, vars[0], w.whole(extent), 1, carried, func(points []point, carried carry) carry {
		return w.loops(points, vars[1:], leave, carried, inside)
	})
}

// vectorLoop runs v over a span a vector at a time. The span starts at a whole
// vector, and ends at one or at v's extent.
func (w *writer) vectorLoop(points []point, v dim.Expr, s span, jam int, carried carry, inside body) carry {
	lanes := points[0].lanes
	vectors := func(count *kernel.Value) func([]*kernel.Value, carry) carry {
		return func(indices []*kernel.Value, carried carry) carry {
			return inside(spread(points, indices, func(p point, i *kernel.Value) point { return p.across(v, i, count) }), carried)
		}
	}
	full, left := w.Int(int64(lanes)), w.Int(0)
	if !dim.Mod(v.Extent(), dim.Const(lanes)).Is(0) {
		left = w.Do(kernel.OpRem, s.to, full)
	}
	end := w.Sub(s.to, left)
	carried = w.unrolled(span{s.from, end}, lanes, jam, carried, vectors(full))
	return w.If(left,
		func() carry { return vectors(left)([]*kernel.Value{end}, carried) },
		func() carry { return carried })
}

// rowLoop runs over a span of rows, which outer and then inner count through.
// Either may be the zero Expr, for no variable.
func (w *writer) rowLoop(p point, outer, inner dim.Expr, rows span, jam int, inside body) {
	if inner.Is(0) {
		inside([]point{p}, nil)
		return
	}
	w.rowRuns(p, outer, inner, rows, func(p point, part span) { w.slide(p, inner, part, jam, inside) })
}

// rowRuns cuts a span of rows where outer steps, and gives inside each span of inner.
func (w *writer) rowRuns(p point, outer, inner dim.Expr, rows span, inside func(point, span)) {
	if outer.Is(0) {
		inside(p, rows)
		return
	}
	length := w.size(inner.Extent())
	last := w.Do(kernel.OpDiv, w.Sub(rows.to, w.Int(1)), length)
	w.Loop(w.Do(kernel.OpDiv, rows.from, length), w.Add(last, w.Int(1)), 1, func(run *kernel.Value) {
		start := w.Mul(run, length)
		inside(p.with(outer, run), span{w.Do(kernel.OpMax, w.Sub(rows.from, start), w.Int(0)), w.Do(kernel.OpMin, w.Sub(rows.to, start), length)})
	})
}
