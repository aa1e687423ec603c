package cpu

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/fuse"
	"github.com/eyrie-ml/eyrie/internal/kernel"
	"github.com/eyrie-ml/eyrie/tensor"
)

// shortSums is the scratch of a tile that sums blocks of terms in 16 bits; see [graph.ShortSumDot].
type shortSums struct {
	long    kernel.Buffer // the short sums take the registers, so the long ones wait here
	longest kernel.Buffer // for each block, the greatest length among the rows
}

func (p *product) reserveShortSums() *shortSums {
	return &shortSums{
		long:    p.launch.Reserve(tensor.I32, dim.Const(p.rows*p.vectors*p.lanes), nil, p.machine.CacheLine),
		longest: p.launch.Reserve(tensor.I32, p.sum[0].Extent().Plus(int64(p.lanes)), nil, p.machine.CacheLine),
	}
}

// shortSumOperands returns the dot's operands after its factors.
func (p *product) shortSumOperands() []*fuse.Expr { return p.Root.Args[p.Root.Node.WordTerms()+1:] }

// multiplyInBlocks is multiply for a dot with short sums.
func (p *product) multiplyInBlocks(rows []point, panel *kernel.Value, next *prefetcher) carry {
	height, block, word := len(rows), p.sum[0], p.sum[1]
	full := p.Int(int64(p.lanes))
	load := func(i int) *kernel.Value { return p.Load(p.short.long, p.lanes, p.Int(int64(i*p.lanes)), full) }
	store := func(i int, v *kernel.Value) { p.Store(p.short.long, p.Int(int64(i*p.lanes)), full, v) }
	loadAll := func() carry {
		sums := make(carry, height*p.vectors)
		for i := range sums {
			sums[i] = load(i)
		}
		return sums
	}
	overWords := func(points []point, unroll int, sums carry, add func(sums carry, left *kernel.Value, right carry)) carry {
		return p.loop(points, word, p.whole(word.Extent()), unroll, sums, func(groups []point, sums carry) carry {
			p.addGroupsWith(add, groups, height, sums)
			return sums
		})
	}

	unroll := sumUnroll
	if height >= p.rows-1 { // as nearly all tiles are; lower ones would only add code
		unroll = int(word.Extent().Guess())
	}
	for i, zero := range p.zeros(height * p.vectors) {
		store(i, zero)
	}
	zeroShares := p.zeroShares()
	p.loop(slices.Concat(rows, p.panelPoints(panel)), block, p.whole(block.Extent()), 1, nil, func(points []point, _ carry) carry {
		for i := int64(0); i < word.Extent().Guess(); i += sumUnroll {
			next.fetch(points[0].vars.with(word, p.Int(i)))
		}
		return p.If(p.fitsShortSums(points[height].vars), func() carry {
			starts := slices.Repeat(zeroShares(kernel.OpMulPairs, points[height:]), height)
			for i, v := range overWords(points, unroll, starts, p.addShortTerms) {
				store(i, p.Add(p.addHalves(v), load(i)))
			}
			return nil
		}, func() carry {
			sums := loadAll()
			for _, add := range p.longPasses() {
				sums = overWords(points, 1, sums, add)
			}
			shares := zeroShares(kernel.OpDotPairs, points[height:])
			for i, v := range sums {
				store(i, p.plus(kernel.OpAdd, shares[i%p.vectors], v))
			}
			return nil
		})
	})
	return loadAll()
}

// measureRows notes the longest of a tile's rows in each block, for all its panels.
func (p *product) measureRows(rows []point) {
	if p.short == nil {
		return
	}
	lengths, block := p.shortSumOperands()[0], p.sum[0]
	p.vectorLoop(rows, block, p.whole(block.Extent()), 1, nil, func(points []point, _ carry) carry {
		longest := p.at(points[0]).value(lengths)
		for _, row := range points[1:] {
			longest = p.Do(kernel.OpMax, longest, p.at(row).value(lengths))
		}
		p.Store(p.short.longest, points[0].vars.find(block.Name()), p.Int(int64(p.lanes)), longest)
		return nil
	})
}

// fitsShortSums returns whether no short sum of the measured rows can overflow in the block and panel at vars.
func (p *product) fitsShortSums(vars *scope) *kernel.Value {
	scalar := func(v *kernel.Value) *kernel.Value { return p.Emit(kernel.OpFirstLane, kernel.Type{}, 0, v) }
	longest := scalar(p.LoadSplat(p.short.longest, p.lanes, vars.find(p.sum[0].Name())))
	return p.Do(kernel.OpLe, longest, scalar(p.at(p.uniform(vars, p.lanes)).value(p.shortSumOperands()[1])))
}

// zeroShares returns a function that gives what the zero point adds to each column in one block: as a pair, or as their sum.
func (p *product) zeroShares() func(times kernel.Op, columns []point) carry {
	if !p.Root.Node.HasZeroPoint() {
		return func(_ kernel.Op, columns []point) carry { return p.zeros(len(columns)) }
	}
	minus, blockSums := p.Do(kernel.OpNeg, p.at(p.batch).value(p.shortSumOperands()[2])), p.shortSumOperands()[3]
	minus = p.Do(kernel.OpJoinPair, minus, minus)
	return func(times kernel.Op, columns []point) (shares carry) {
		for _, column := range columns {
			shares = append(shares, p.Do(times, minus, p.at(column).value(blockSums)))
		}
		return shares
	}
}

// emptySums returns what each column's sum starts from, if it takes the codes as they are.
func (p *product) emptySums(columns []point) carry {
	sums, zeroShares := p.zeros(len(columns)), p.zeroShares()
	if !p.Root.Node.HasZeroPoint() {
		return sums
	}
	return p.loop(columns, p.sum[0], p.whole(p.sum[0].Extent()), 1, sums, func(columns []point, sums carry) carry {
		for v, share := range zeroShares(kernel.OpDotPairs, columns) {
			sums[v] = p.Add(sums[v], share)
		}
		return sums
	})
}

func (p *product) addShortTerms(sums carry, left *kernel.Value, right carry) {
	p.addProducts(kernel.OpAddPairs, sums, right, func(y *kernel.Value) *kernel.Value { return p.Do(kernel.OpDotBytePairs, left, y) })
}

// longPasses returns steps that together add a word's terms in 32 bits. Where a pair of products
// could saturate, one widens the even bytes and another the odd ones: both at once would need more registers.
func (p *product) longPasses() (passes []func(sums carry, left *kernel.Value, right carry)) {
	if p.Root.Node.HasSmallWeights() {
		return append(passes, p.addTerms)
	}
	const ones, evenBytes = 0x0001_0001, 0x00ff_00ff
	for _, shift := range []int64{0, 8} {
		passes = append(passes, func(sums carry, left *kernel.Value, right carry) {
			weights := make(carry, len(right))
			for v, y := range right {
				weights[v] = p.Do(kernel.OpDotBytePairs, p.Const(y.Type, ones<<shift), y)
			}
			codes := p.Do(kernel.OpAnd, p.Do(kernel.OpShr, left, p.Const(left.Type, shift)), p.Const(left.Type, evenBytes))
			p.addProducts(kernel.OpAdd, sums, weights, func(y *kernel.Value) *kernel.Value { return p.Do(kernel.OpDotPairs, codes, y) })
		})
	}
	return passes
}
