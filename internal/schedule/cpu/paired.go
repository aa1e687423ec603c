package cpu

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/kernel"
)

// leastPairedHeight is that of a tile whose multipliers, and not its loads, set its pace.
const leastPairedHeight = 3

// termsAhead is how far ahead a paired tile fetches its panel. It reads faster than the hardware would.
const termsAhead = 8

// multiplyPaired is multiply for a product that may pair its terms; see [graph.PairedDot].
func (p *product) multiplyPaired(rows []point, panel *kernel.Value, next *prefetcher) carry {
	if len(rows) < leastPairedHeight {
		return p.multiplyPlainly(rows, panel, next)
	}
	rowTerm := func(r int) *kernel.Value { return p.at(rows[r]).value(p.Root.Args[2]) }
	all := rowTerm(0)
	for r := 1; r < len(rows); r++ {
		all = p.Add(all, rowTerm(r))
	}
	unsafe := p.Emit(kernel.OpAnyLane, kernel.Type{}, 0, p.Do(kernel.OpNe, all, all))
	return p.If(unsafe, func() carry { return p.multiplyPlainly(rows, panel, next) }, func() carry {
		p.Reload()
		var sums carry
		columns := p.panelPoints(panel)
		for r := range rows {
			for _, column := range columns {
				sums = append(sums, p.Sub(p.at(column).value(p.Root.Args[3]), rowTerm(r)))
			}
		}
		return p.loops(slices.Concat(rows, columns), p.sum, 2, sums, func(points []point, sums carry) carry {
			return p.addPairedBlock(points, next, sums)
		})
	})
}

// addPairedBlock unrolls the sum's last two variables, since the loop's own instructions would slow it.
func (p *product) addPairedBlock(points []point, next *prefetcher, sums carry) carry {
	steps, within := p.sum[len(p.sum)-2], p.sum[len(p.sum)-1]
	term := func(step, i int64) []point {
		return spread(points, carry{p.Int(step)}, func(at point, step *kernel.Value) point { return at.with(steps, step).with(within, p.Int(i)) })
	}
	height, panel := len(points)-p.vectors, p.Root.Args[1].From
	count := steps.Extent().Guess()
	next.fetchFor(term(0, 0)[0].vars, count*graph.PairedTerms)
	for step := range count {
		for ahead := 0; ahead < graph.PairedTerms*p.width(); ahead += p.machine.CacheLine / 4 {
			p.PrefetchSoon(p.storageOf(panel.Buffer).Buffer, p.index(panel.Offset.Plus(int64(termsAhead*p.width()+ahead)), term(step, 0)[height].vars))
		}
		p.addPair(term(step, 0), term(step, 1), sums)
		for i := int64(2); i < graph.PairedTerms; i++ {
			p.addGroups(term(step, i), height, sums)
		}
	}
	return sums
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
