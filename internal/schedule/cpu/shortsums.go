package cpu

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/kernel"
	"github.com/eyrie-ml/eyrie/internal/schedule/element"
	"github.com/eyrie-ml/eyrie/tensor"
)

const shortSumUnroll = 2

// multiplyInBlocks is multiply for a dot with short sums; see [graph.OpPackedDot].
func (p *product) multiplyInBlocks(rows []point, panel *kernel.Value, next *prefetcher) carry {
	extra, height := p.Root.Args[p.Root.Node.WordTerms()+1:], len(rows)
	zero, blockSums, margin := extra[0], extra[1], extra[2]
	minusZero := p.Do(kernel.OpNeg, p.at(rows[0]).value(zero))
	minusZero = p.Do(kernel.OpJoinPair, minusZero, minusZero)
	least := p.at(rows[0]).value(margin)
	for _, row := range rows[1:] {
		least = p.Do(kernel.OpMin, least, p.at(row).value(margin))
	}
	columns := p.panelPoints(panel)
	points, block, word := slices.Concat(rows, columns), p.sum[0], p.sum[1]
	zeros := slices.Repeat(carry{element.Const(p.Builder, tensor.I32, p.lanes, 0)}, height*p.vectors)
	// shares returns what the zero point adds to each column in a block.
	shares := func(op kernel.Op, columns []point) (shares carry) {
		for _, column := range columns {
			shares = append(shares, p.Do(op, minusZero, p.at(column).value(blockSums)))
		}
		return shares
	}
	overWords := func(points []point, unroll int, sums carry, add func(sums carry, left *kernel.Value, right carry)) carry {
		for i := 0; i < graph.BlockWords; i += sumUnroll {
			next.fetch(points[0].vars.with(word, p.Int(int64(i))))
		}
		return p.loop(points, word, p.whole(word.Extent()), unroll, sums, func(groups []point, sums carry) carry {
			p.addGroupsWith(add, groups, height, sums)
			return sums
		})
	}
	inLongSums := func() carry {
		starts := p.loop(columns, block, p.whole(block.Extent()), 1, zeros[:p.vectors], func(columns []point, starts carry) carry {
			for v, share := range shares(kernel.OpDotPairs, columns) {
				starts[v] = p.Add(starts[v], share)
			}
			return starts
		})
		return p.loop(points, block, p.whole(block.Extent()), 1, slices.Repeat(starts, height), func(points []point, sums carry) carry {
			return overWords(points, 1, sums, p.addTerms)
		})
	}
	return p.If(p.Emit(kernel.OpAnyLane, kernel.Type{}, 0, p.Do(kernel.OpLt, least, zeros[0])), inLongSums, func() carry {
		// The short sums take the registers, so the long ones wait in memory.
		load := func(i int) *kernel.Value {
			return p.Load(*p.longSums, p.lanes, p.Int(int64(i*p.lanes)), p.Int(int64(p.lanes)))
		}
		store := func(i int, v *kernel.Value) { p.Store(*p.longSums, p.Int(int64(i*p.lanes)), p.Int(int64(p.lanes)), v) }
		for i, v := range zeros {
			store(i, v)
		}
		p.loop(points, block, p.whole(block.Extent()), 1, nil, func(points []point, _ carry) carry {
			starts := slices.Repeat(shares(kernel.OpMulPairs, points[height:]), height)
			short := overWords(points, shortSumUnroll, starts, func(sums carry, left *kernel.Value, right carry) {
				p.addProducts(kernel.OpAddPairs, sums, right, func(y *kernel.Value) *kernel.Value { return p.Do(kernel.OpDotBytePairs, left, y) })
			})
			for i, v := range short {
				store(i, p.Add(p.addHalves(v), load(i)))
			}
			return nil
		})
		sums := make(carry, len(zeros))
		for i := range sums {
			sums[i] = load(i)
		}
		return sums
	})
}
