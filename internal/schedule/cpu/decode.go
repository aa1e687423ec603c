package cpu

import (
	"maps"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/fuse"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/kernel"
	"github.com/eyrie-ml/eyrie/internal/schedule/element"
	"github.com/eyrie-ml/eyrie/tensor"
)

// A product may have to decode its weights. For few rows it does so in
// registers. For more it decodes each strip into scratch once, and then runs as any other.
const (
	maxDecodedRows = 2
	minScaleBlock  = 8 // terms that are worth taking a scale out of
	sumsInFlight   = 4
)

// decodesWeights is false of weights that any tile can widen as it loads them, at no cost.
func (w *writer) decodesWeights(s *fuse.Stage) bool {
	if w.machine.WidensFreely && storedWeights(s) != nil && !s.Root.Node.IsPaired() {
		return false
	}
	return s.Root.Args[1].Kind == fuse.Apply && s.Root.Args[1].DType == tensor.F32
}

// workgroupPanels gives few rows several strips, since each is then little work and little memory.
func (w *writer) workgroupPanels(s *fuse.Stage, rows dim.Expr) dim.Expr {
	if w.decodesWeights(s) && storedWeights(s) == nil {
		return w.stripPanels(s).Mul(per(dim.Const(2*maxDecodedRows), rows))
	}
	return w.stripPanels(s)
}

// strips computes any number of panels for the block's rows.
func (p *product) strips(panels span) {
	each := func(strip func(span)) {
		step := p.size(p.stripPanels)
		count := p.Do(kernel.OpDiv, p.Add(p.Sub(panels.to, panels.from), p.Sub(step, p.Int(1))), step)
		p.Loop(p.Int(0), count, 1, func(i *kernel.Value) {
			from := p.Add(panels.from, p.Mul(i, step))
			strip(span{from, p.Do(kernel.OpMin, p.Add(from, step), panels.to)})
		})
	}
	if !p.decodesWeights(p.Stage) {
		each(p.strip)
		return
	}
	few := slices.DeleteFunc(p.heights(), func(height int) bool { return height > maxDecodedRows || p.machine.Interpreted || p.streamsFewRows })
	count, isFew := p.Sub(p.block.row.to, p.block.row.from), p.Int(0)
	for _, height := range few {
		isFew = p.Add(isFew, p.Do(kernel.OpEq, count, p.Int(int64(height))))
	}
	p.If(isFew,
		func() carry {
			p.switchOn(count, few, func(height int) { each(func(s span) { p.decodeInRegisters(height, s) }) })
			return nil
		},
		func() carry { each(p.decodeIntoScratch); return nil })
}

// panelPoints returns where each vector of a panel is.
func (p *product) panelPoints(panel *kernel.Value) []point {
	points := make([]point, p.vectors)
	for v := range points {
		points[v] = p.batch.with(p.Root.Panel, panel).across(p.Root.Column, p.Int(int64(v*p.step)), p.Int(int64(p.step)))
	}
	return points
}

func (p *product) decodeIntoScratch(panels span) {
	panelSize := p.Terms().Times(int64(p.width()))
	decoded := &fuse.Buffer{DType: tensor.F32, Storage: fuse.Private}
	room := p.launch.Reserve(tensor.F32, p.stripPanels.Mul(panelSize), nil, p.machine.CacheLine)
	p.buffers[decoded] = storage{room, p.Mul(panels.from, p.size(panelSize.Times(-1)))}
	term := dim.Extents(p.sum).Flatten(p.sum)
	place := fuse.Access{Buffer: decoded, Offset: p.Root.Panel.Mul(panelSize).Add(term.Times(int64(p.width()))).Add(p.Root.Column)}

	weight := p.Root.Args[1]
	outer, inner := p.scaleBlocks()
	p.Loop(panels.from, panels.to, 1, func(panel *kernel.Value) {
		p.loops(p.panelPoints(panel), outer, 0, nil, func(points []point, _ carry) carry {
			if len(outer) > 0 {
				p.fetchNextCodes(points[0].with(p.Root.Panel, p.Add(panel, p.size(p.stripPanels))).vars, outer[len(outer)-1], inner)
			}
			return p.decodeBlock(points, p.vectors, weight, inner, nil, func(_ int, at []point, decode func(int) *kernel.Value, _ carry) {
				for v := range p.vectors {
					p.write(place, at[v], decode(v))
				}
			})
		})
	})

	plain, stage, root := *p, *p.Stage, *p.Root
	root.Args, stage.Root = slices.Clone(root.Args), &root
	root.Args[1] = &fuse.Expr{Kind: fuse.Load, DType: tensor.F32, From: place}
	// Weights that are only converted keep their variables, by which the next strip is fetched.
	if plain.Stage, plain.encoded = &stage, storedWeights(p.Stage); plain.encoded == nil {
		plain.Stage, plain.sum = stage.Merge(p.sum)
	}
	if p.machine.Interpreted {
		plain.Stage, plain.sum = plain.Split(plain.sum)
	}
	plain.strip(panels)
}

// fetchNextCodes asks for the codes and scales of one block in the next strip.
func (p *product) fetchNextCodes(vars *scope, block dim.Expr, inner []dim.Expr) {
	const mostLines = 16
	for _, v := range inner {
		vars = vars.with(v, p.Int(0))
	}
	fuse.Walk(p.Root.Args[1:], func(e *fuse.Expr) {
		if e.Kind != fuse.Load || p.machine.Interpreted {
			return
		}
		step, even := e.From.Offset.Stride(block)
		line := int64(p.machine.CacheLine / e.DType.Size())
		for i := int64(0); even && i < min(step.Guess(), mostLines*line); i += line {
			p.Prefetch(p.storageOf(e.From.Buffer).Buffer, p.index(e.From.Offset.Plus(i), vars))
		}
	})
}

func (p *product) decodeInRegisters(height int, panels span) {
	rows := make([]point, height)
	for i := range rows {
		rows[i] = p.batch.with(p.row, p.Add(p.block.row.from, p.Int(int64(i))))
	}
	p.Loop(panels.from, panels.to, 1, func(panel *kernel.Value) {
		p.finishTile(rows, panels, panel, p.multiplyDecoding(rows, p.panelPoints(panel)))
	})
	if p.spool != nil {
		p.finishSpool(p.block.row, panels)
	}
}

// multiplyDecoding is multiply for weights that need decoding. Each block is summed by itself, and then scaled.
func (p *product) multiplyDecoding(rows, columns []point) carry {
	outer, inner := p.scaleBlocks()
	weight, scale := p.Root.Args[1], (*fuse.Expr)(nil)
	if weight.Op == graph.OpMul && !usesAny(weight.Args[1], inner) {
		weight, scale = weight.Args[0], weight.Args[1]
	}
	vectors := len(columns)
	size, zero := len(rows)*vectors, element.Const(p.Builder, tensor.F32, p.lanes, 0)
	sets := (sumsInFlight + size - 1) / size // of sums, which take the terms in turn
	return p.loops(slices.Concat(columns, rows), outer, 0, slices.Repeat(carry{zero}, size), func(points []point, totals carry) carry {
		sums := p.decodeBlock(points, vectors, weight, inner, slices.Repeat(carry{zero}, sets*size), func(turn int, at []point, decode func(int) *kernel.Value, sums carry) {
			left := p.rowFactors(at[vectors:])
			for v := range vectors {
				right := carry{decode(v)}
				for r, x := range left {
					p.addTerms(sums[turn%sets*size+r*vectors+v:], x, right)
				}
			}
		})
		for i := range totals {
			for set := 1; set < sets; set++ {
				sums[i] = p.Add(sums[i], sums[set*size+i])
			}
			if scale == nil {
				totals[i] = p.Add(totals[i], sums[i])
			} else {
				totals[i] = p.multiplyAdd(sums[i], p.at(points[i%vectors]).value(scale), totals[i])
			}
		}
		return totals
	})
}

// scaleBlocks cuts the sum's variables in two, so that something the weights load stays the same through the inner ones.
func (p *product) scaleBlocks() (outer, inner []dim.Expr) {
	for cut := range p.sum {
		outer, inner = p.sum[:cut], p.sum[cut:]
		found := false
		fuse.Walk(p.Root.Args[1:], func(e *fuse.Expr) { found = found || e.Kind == fuse.Load && !usesAny(e, inner) })
		if found && dim.Extents(inner).Count().Guess() >= minScaleBlock {
			return outer, inner
		}
	}
	return nil, p.sum
}

func usesAny(e *fuse.Expr, vars []dim.Expr) (uses bool) {
	fuse.Walk([]*fuse.Expr{e}, func(e *fuse.Expr) {
		uses = uses || slices.ContainsFunc(vars, e.Index.Uses) || slices.ContainsFunc(vars, e.From.Offset.Uses)
	})
	return uses
}

// decodeBlock runs over the terms of a block, and gives each its points and what
// decodes its weight at the first few, which are vectors of panels. A term may change what is carried.
func (p *product) decodeBlock(points []point, vectors int, weight *fuse.Expr, vars []dim.Expr, carried carry,
	term func(turn int, at []point, decode func(int) *kernel.Value, carried carry),
) carry {
	fixed := make([]*evaluation, vectors)
	for v := range fixed {
		fixed[v] = p.at(points[v])
		fuse.Walk([]*fuse.Expr{weight}, func(e *fuse.Expr) {
			if !usesAny(e, vars) {
				fixed[v].value(e)
			}
		})
	}
	group := len(points)
	terms := func(points []point, carried carry) carry {
		for turn := range len(points) / group {
			at := points[turn*group:][:group]
			term(turn, at, func(v int) *kernel.Value {
				e := p.at(at[v])
				maps.Copy(e.known, fixed[v].known)
				return e.value(weight)
			}, carried)
		}
		return carried
	}
	jam := 2 * sumUnroll
	if last := len(vars) - 1; last >= 0 && vars[last].Extent().AtMost(dim.Const(maxShortSum)) { // the codes in a word
		var each []*kernel.Value
		for i := range vars[last].Extent().Guess() {
			each = append(each, p.Int(i))
		}
		points = spread(points, each, func(at point, i *kernel.Value) point { return at.with(vars[last], i) })
		vars, jam = vars[:last], jam/len(each)
	}
	if len(vars) == 0 {
		return terms(points, carried)
	}
	last := vars[len(vars)-1]
	return p.loops(points, vars, 1, carried, func(points []point, carried carry) carry {
		return p.loop(points, last, p.whole(last.Extent()), jam, carried, terms)
	})
}
