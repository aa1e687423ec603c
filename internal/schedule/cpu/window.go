package cpu

import (
	"math/big"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/fuse"
	"github.com/eyrie-ml/eyrie/internal/kernel"
)

// window is a reduction that slides over an image, as a depthwise convolution
// or a pool does. Neighbouring results are computed together, and share their loads.
type window struct {
	image       fuse.Access
	along, tap  dim.Expr // the variables of the results' axis, and of the taps along it
	step, reach int64    // in the image, from result to result and from tap to tap
	// down is the load of a window that slides from line to line, while the lanes run along a line. Its steps count lines.
	down *fuse.Expr
}

// maxTaps along one axis are unrolled.
const maxTaps = 16

// findWindow returns nil unless the last of the sum moves through some load as the variable along does.
func (n *nest) findWindow(along dim.Expr) (found *window) {
	tap := n.sum[len(n.sum)-1]
	if taps, fixed := tap.Extent().Const(); !fixed || taps > maxTaps || chases(n.Root.Args) {
		return nil
	}
	fuse.Walk(n.Root.Args, func(e *fuse.Expr) {
		if step, reach := fixedStride(e.From.Offset, along), fixedStride(e.From.Offset, tap); step > 0 && reach > 0 && step <= maxTaps*reach {
			found = &window{image: e.From, along: along, tap: tap, step: step, reach: reach}
		}
	})
	return found
}

// findColumnWindow returns nil unless the lanes and the last of the sum run along an image's lines, and
// the sum's variable before that moves from line to line as along does. A line may have any length.
func (n *nest) findColumnWindow(along dim.Expr) (found *window) {
	last, pixel := len(n.sum)-1, n.inner[len(n.inner)-1]
	if last < 1 || !n.sum[last-1].Extent().IsConst() || n.sum[last-1].Extent().Guess() > maxTaps || chases(n.Root.Args) || hasLookup(n.Root.Args) {
		return nil
	}
	fuse.Walk(n.Root.Args, func(e *fuse.Expr) {
		offset := e.From.Offset
		if across := fixedStride(offset, n.sum[last]); across <= 0 || across >= fixedStride(offset, pixel)*pixel.Extent().Guess() {
			return
		}
		step, evenSteps := offset.Stride(along)
		reach, evenTaps := offset.Stride(n.sum[last-1])
		if evenSteps && evenTaps && !step.IsIndexed() && !reach.IsIndexed() && step.Guess() > 0 && reach.Guess() > 0 {
			lines := big.NewRat(step.Guess(), reach.Guess())
			if a, b := lines.Num().Int64(), lines.Denom().Int64(); max(a, b) <= maxTaps && step.Times(b).Equal(reach.Times(a)) {
				found = &window{image: e.From, along: along, tap: n.sum[last-1], step: a, reach: b, down: e}
			}
		}
	})
	return found
}

// jam returns how many results to take at once, so that they cut the axis evenly.
func (v *window) jam(most int) int {
	length, fixed := v.along.Extent().Const()
	if !fixed || length == 0 {
		return most
	}
	parts := (length + int64(most) - 1) / int64(most)
	return int((length + parts - 1) / parts)
}

// longerJam takes more results if the registers hold them beside the taps, and few would be computed twice.
func (v *window) longerJam(jam, registers int) int {
	const most, overhead = 12, 2 // in results, for each step along the axis
	length, fixed := v.along.Extent().Const()
	cost := func(jam int) int { return (int(length) + jam - 1) / jam * (jam + overhead) }
	if room := min(registers-int(v.tap.Extent().Guess())-1, most); fixed && room > jam && cost(v.jam(room)) < cost(jam) {
		return v.jam(room)
	}
	return jam
}

// slide runs along a span jam results at a time. The last few are taken with
// some that are done already, which is quicker than one by one.
func (w *writer) slide(p point, v dim.Expr, s span, jam int, inside body) {
	if jam == 1 {
		w.loop([]point{p}, v, s, 1, nil, inside)
		return
	}
	width := w.Int(int64(jam))
	w.If(w.Do(kernel.OpLt, w.Sub(s.to, s.from), width),
		func() carry { return w.loop([]point{p}, v, s, 1, nil, inside) },
		func() carry {
			w.Loop(s.from, s.to, int64(jam), func(first *kernel.Value) {
				first = w.Do(kernel.OpMin, first, w.Sub(s.to, width))
				jammed := make([]point, jam)
				for i := range jammed {
					jammed[i] = p.with(v, w.Add(first, w.Int(int64(i))))
				}
				inside(jammed, nil)
			})
			return nil
		})
}

// overWindow adds the terms of neighbouring points in the image's order, so that each load is used and then done with.
func (r reduction) overWindow(points []point, totals carry) carry {
	type term struct{ point, tap int }
	var terms []term
	for i := range points {
		for tap := range int(r.window.tap.Extent().Guess()) {
			terms = append(terms, term{i, tap})
		}
	}
	place := func(t term) int64 { return int64(t.point)*r.window.step + int64(t.tap)*r.window.reach }
	slices.SortStableFunc(terms, func(a, b term) int { return int(place(a) - place(b)) })
	r.prefetchBelow(points)
	return r.loops(points, r.sum, 1, totals, func(points []point, totals carry) carry {
		var line map[*fuse.Expr]*kernel.Value
		for i, t := range terms {
			total, at := r.tuple(totals, t.point), points[t.point].with(r.window.tap, r.Int(int64(t.tap)))
			if load := r.window.down; load != nil { // with lines of dynamic length, equal indices do not look alike
				if i == 0 || place(t) != place(terms[i-1]) {
					line = map[*fuse.Expr]*kernel.Value{load: r.at(at).value(load)}
				}
				at.given = line
			}
			copy(total, r.accumulate(total, at))
		}
		return totals
	})
}

// prefetchBelow fetches the pixels that the next row of results will add to these
// windows, taking its stride to be the same. The processor finds no pattern in them.
func (r reduction) prefetchBelow(points []point) {
	v := r.window
	if v.down != nil || len(r.sum) != 2 || len(points) == 1 || r.machine.Interpreted || v.image.Buffer.Storage == fuse.Private ||
		v.image.Buffer.Bytes().Guess() < int64(r.machine.L2Bytes/2) {
		return
	}
	image, stride := r.storageOf(v.image.Buffer), min(max(v.step/v.reach, 1), 2)
	for row := range stride {
		for _, p := range points {
			p = p.with(r.sum[0], r.size(r.sum[0].Extent().Plus(row)))
			for tap := range stride {
				r.Prefetch(image.Buffer, r.indexFrom(image.origin, v.image.Offset, p.vars.with(v.tap, r.Int(tap))))
			}
		}
	}
}

// rowUnit returns what blocks of up to limit rows should be a multiple of: whole runs of results, if one fits.
func (n *nest) rowUnit(limit dim.Expr) int {
	if length, fixed := n.innerRow.Extent().Const(); fixed && length > 0 && length <= 2*limit.Guess() {
		return int(length)
	}
	return n.rowJam
}

// cutWindows gives a workgroup few enough channels that the rows which its windows share stay in the first cache.
func (w *writer) cutWindows(n *nest, g *grid) {
	line := w.machine.CacheLine / 4
	down := n.Terms().Guess() / max(n.window.tap.Extent().Guess(), 1)
	pixels := n.innerRow.Extent().Times(down * max(n.window.step/n.window.reach, 1))
	columns := w.machine.L1Bytes / 8 / int(max(pixels.Guess(), 1))
	if columns < line { // they cannot, so read long runs
		columns = 32 * line
	}
	g.columnBlock = evenBlock(g.columns, dim.Const(max(columns, 2*line)), max(line, n.lanes))
	rowWork := dim.Min(g.columns, g.columnBlock).Mul(n.PointWork())
	limit := w.rowLimit(g.rows, rowWork, dim.CeilDiv(g.columns, g.columnBlock), n.rowJam)
	g.rowBlock = evenBlock(g.rows, limit, n.rowUnit(limit))
}
