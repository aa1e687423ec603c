package cpu

import (
	"cmp"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/fuse"
	"github.com/eyrie-ml/eyrie/internal/kernel"
)

// A prefetcher spreads the fetching of a product's next strip over the tiles of this one.
// Otherwise the first tile of each would wait for memory. The nil prefetcher does nothing.
type prefetcher struct {
	*product
	buffer kernel.Buffer
	line   int // elements
	lines  int // that fetch asks for
	parts  int // of the strip, which are fetched side by side: memory serves two streams faster than one
	// Each term moves the prefetch on from origin by pace elements, so all tiles together cover a part.
	origin, pace *kernel.Value
}

func (p *product) newPrefetcher(panels span, panel, t, tiles *kernel.Value) *prefetcher {
	if !p.prefetches {
		return nil
	}
	operand := cmp.Or(p.encoded, storedWeights(p.Stage), p.Root.Args[1]).From
	f := &prefetcher{product: p, buffer: p.storageOf(operand.Buffer).Buffer, line: p.machine.CacheLine / operand.Buffer.DType.Size()}
	f.lines = max(p.width()/f.line, 1)
	if rows, fixed := p.block.rows.Const(); !fixed || rows < int64(sumUnroll*p.rows) {
		f.lines *= 2
	}
	f.pace = p.Do(kernel.OpDiv, p.Add(p.Int(int64(p.width()-1)), tiles), tiles)
	f.pace = p.Do(kernel.OpMin, f.pace, p.Int(int64(f.lines*f.line/sumUnroll)))
	if f.parts = 1; f.lines%2 == 0 && p.encoded == nil && !p.Root.Node.IsPaired() {
		f.parts, f.pace = 2, p.Do(kernel.OpDiv, p.Add(f.pace, p.Int(1)), p.Int(2))
	}
	start := p.batch.with(p.Root.Panel, panels.to).with(p.Root.Column, p.Int(0))
	for _, v := range p.sum {
		start = start.with(v, p.Int(0))
	}
	done := p.Add(p.Mul(t, p.Sub(panels.to, panels.from)), p.Sub(panel, panels.from))
	f.origin = p.Add(p.index(operand.Offset, start.vars), p.Mul(done, p.Mul(f.pace, p.size(p.Terms()))))
	return f
}

var paceVar = dim.Var("pace", dim.Const(dim.MaxSize))

func (f *prefetcher) position(vars *scope, beyond int) *kernel.Value {
	return f.indexFrom(f.origin, dim.Extents(f.sum).Flatten(f.sum).Mul(paceVar).Plus(int64(beyond)), vars.with(paceVar, f.pace))
}

// fetch covers sumUnroll terms, the first of which is at vars.
func (f *prefetcher) fetch(vars *scope) {
	for i := 0; f != nil && i < f.lines; i++ {
		part := f.stripPanels.Mul(f.Terms()).Times(int64(i % f.parts * f.width() / f.parts))
		f.Prefetch(f.buffer, f.Add(f.position(vars, i/f.parts*f.line), f.size(part)))
	}
}

// fetchFor covers many terms, with no more lines than they need.
func (f *prefetcher) fetchFor(vars *scope, terms int64) {
	if f != nil {
		first := f.position(vars, 0)
		f.Loop(first, f.Add(first, f.Mul(f.pace, f.Int(terms))), int64(f.line), func(i *kernel.Value) { f.Prefetch(f.buffer, i) })
	}
}

// hasLongSum returns 0 if dynamic terms turn out too few to hide the work of prefetching.
func (p *product) hasLongSum() *kernel.Value {
	const few = 12
	if p.Terms().IsConst() {
		return p.Int(1)
	}
	return p.size(dim.Less(dim.Const(few), p.Terms()))
}

// fetchNextRows asks for a panel's share of what the next tile will read and write, if that is
// too large to be in cache. A tile's rows are many short runs, which the hardware does not foresee.
func (p *product) fetchNextRows(rows []point, panels span, panel *kernel.Value) {
	p.fetchNextResults(rows, panel)
	if x := p.Root.Args[0]; len(p.sum) == 1 && x.Kind == fuse.Load && p.isFar(x.From, p.sum[0]) {
		line := int64(p.machine.CacheLine / x.DType.Size())
		share := p.size(dim.CeilDiv(p.Terms(), p.stripPanels.Times(line)).Times(line))
		first := p.Mul(p.Sub(panel, panels.from), share)
		p.When(p.Do(kernel.OpEq, panels.from, p.Int(0)), func() { // later strips find the rows in cache
			p.Loop(first, p.Add(first, share), line, func(term *kernel.Value) { p.fetchBelow(rows, x.From, p.sum[0], term) })
		})
	}
}

// fetchNextResults is the part of that for the epilogue.
func (p *product) fetchNextResults(rows []point, panel *kernel.Value) {
	for _, a := range (&fuse.Stage{Stores: p.Stores}).Accesses() {
		for column := 0; column < p.width() && p.isFar(a, p.column); column += p.machine.CacheLine / a.Buffer.DType.Size() {
			p.fetchBelow(rows, a, p.column, p.Add(p.Mul(panel, p.Int(int64(p.width()))), p.Int(int64(column))))
		}
	}
}

func (p *product) isFar(a fuse.Access, along dim.Expr) bool {
	down, even := a.Offset.Stride(p.row)
	return even && !down.Is(0) && isContiguous(a, along) && a.Buffer.Storage != fuse.Private &&
		a.Buffer.Bytes().Guess() > int64(p.machine.L2Bytes) && !p.machine.Interpreted && !hasLookup(p.Exprs())
}

func (p *product) fetchBelow(rows []point, a fuse.Access, along dim.Expr, at *kernel.Value) {
	for _, row := range rows {
		next := p.Add(row.vars.find(p.row.Name()), p.Int(int64(len(rows))))
		p.Prefetch(p.storageOf(a.Buffer).Buffer, p.index(a.Offset, row.vars.with(p.row, next).with(along, at)))
	}
}
