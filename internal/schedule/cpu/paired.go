package cpu

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/kernel"
)

// leastPairedHeight is that of a tile whose multipliers, and not its loads, set its pace.
const leastPairedHeight = 3

// multiplyPaired is multiply for a product that may pair its terms; see [graph.OpPackedDot].
func (p *product) multiplyPaired(rows []point, panel *kernel.Value, prefetch func(vars *scope)) carry {
	if len(rows) < leastPairedHeight {
		return p.multiplyPlainly(rows, panel, prefetch)
	}
	columns := p.panelPoints(panel)
	rowTerm := func(r int) *kernel.Value { return p.at(rows[r]).value(p.Root.Args[2]) }
	all := rowTerm(0)
	for r := 1; r < len(rows); r++ {
		all = p.Add(all, rowTerm(r))
	}
	unsafe := p.Emit(kernel.OpAnyLane, kernel.Type{}, 0, p.Do(kernel.OpNe, all, all))
	return p.If(unsafe, func() carry { return p.multiplyPlainly(rows, panel, prefetch) }, func() carry {
		p.Reload()
		var sums carry
		for r := range rows {
			for _, column := range columns {
				sums = append(sums, p.Sub(p.at(column).value(p.Root.Args[3]), rowTerm(r)))
			}
		}
		points, last := slices.Concat(rows, columns), len(p.sum)-1
		steps := func(points []point, sums carry) carry {
			prefetch(points[0].vars.with(p.sum[last], p.Int(0)))
			turn := 0
			for step := range slices.Chunk(points, len(rows)+p.vectors) {
				term := func(i int) []point {
					return spread(step, []*kernel.Value{p.Int(int64(i))}, func(at point, i *kernel.Value) point { return at.with(p.sum[last], i) })
				}
				if d := 8; d > 0 {
					from := p.Root.Args[1].From
					for i := range 4 {
						p.PrefetchSoon(p.storageOf(from.Buffer).Buffer, p.index(from.Offset.Plus(int64((d+i)*p.width())), term(0)[len(rows)].vars))
					}
				}
				if d := 0; d > 0 && turn%2 == 0 {
					from := p.Root.Args[0].From
					for i := range 2 {
						p.PrefetchSoon(p.storageOf(from.Buffer).Buffer, p.index(from.Offset.Plus(int64(d+16*i-turn)), term(0)[turn/2%len(rows)].vars))
					}
				}
				turn++
				p.addPair(term(0), term(1), sums)
				for i := 2; i < graph.PairedTerms; i++ {
					p.addGroups(term(i), len(rows), sums)
				}
			}
			return sums
		}
		return p.loops(points, p.sum[:last], 1, sums, func(points []point, sums carry) carry {
			return p.loop(points, p.sum[last-1], p.whole(p.sum[last-1].Extent()), 2, sums, steps)
		})
	})
}

// addPair adds two terms with one multiplication: (x0 + y1)(x1 + y0), less x0 x1 and y0 y1, is x0 y0 + x1 y1.
func (p *product) addPair(first, second []point, sums carry) {
	p.Reload()
	height := len(first) - p.vectors
	y0, y1 := p.panelFactors(first[height:]), p.panelFactors(second[height:])
	for r := range height {
		x0, x1 := p.rowFactor(first[r]), p.rowFactor(second[r])
		for v := range p.vectors {
			sums[r*p.vectors+v] = p.multiplyAdd(p.Add(x0, y1[v]), p.Add(x1, y0[v]), sums[r*p.vectors+v])
		}
	}
}
