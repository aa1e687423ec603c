package cpu

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/fuse"
	"github.com/eyrie-ml/eyrie/internal/kernel"
	"github.com/eyrie-ml/eyrie/internal/schedule/element"
	"github.com/eyrie-ml/eyrie/tensor"
)

// These make one step of a product, in which a lane may hold two or four narrow terms.

func (p *product) sumType() tensor.DType { return p.Root.Node.Results[0].DType }

func (p *product) zeros(count int) carry {
	return slices.Repeat(carry{element.Const(p.Builder, p.sumType(), p.lanes, 0)}, count)
}

func (p *product) rowFactor(at point) *kernel.Value {
	v, terms := p.at(at), p.Root.Node.WordTerms()
	first := v.value(p.Root.Args[0])
	if terms == 1 {
		return first
	}
	join := kernel.OpJoinPair
	if terms == 4 {
		join = kernel.OpJoinQuad
	}
	parts := carry{first}
	for i, e := range p.Root.Args[2 : terms+1] {
		if lead := p.Root.Args[0]; lead.Kind == fuse.Load && e.Kind == fuse.Load && first.Def.Op == kernel.OpLoadSplat &&
			e.From.Buffer == lead.From.Buffer && e.From.Offset.Equal(lead.From.Offset.Plus(int64(i+1))) {
			// This is what value gives, without the time that it takes to work out the index again.
			parts = append(parts, p.LoadSplat(first.Def.Buffer, at.lanes, p.Add(first.Def.Args[0], p.Int(int64(i+1)))))
		} else {
			parts = append(parts, v.value(e))
		}
	}
	return p.Do(join, parts...)
}

func (p *product) panelFactors(vectors []point) carry {
	factors := make(carry, len(vectors))
	for v, at := range vectors {
		factors[v] = p.at(at).value(p.Root.Args[1])
		if p.Root.Node.WordTerms() == 2 && p.Root.Args[1].DType == tensor.U16 {
			factors[v] = p.Do(kernel.OpWidenPair, factors[v])
		}
	}
	return factors
}

// addTerms adds the products of one row to its sums.
func (p *product) addTerms(sums carry, left *kernel.Value, right carry) {
	dot := p.Root.Node
	switch {
	case dot.IsIntegerDot() && dot.WordTerms() == 2:
		p.addProducts(kernel.OpAdd, sums, right, func(y *kernel.Value) *kernel.Value { return p.Do(kernel.OpDotPairs, left, y) })
		return
	case dot.HasSmallWeights():
		p.addProducts(kernel.OpAdd, sums, right, func(y *kernel.Value) *kernel.Value { return p.addHalves(p.Do(kernel.OpDotBytePairs, left, y)) })
		return
	case dot.HasShortSums():
		for _, add := range p.longPasses() {
			add(sums, left, right)
		}
		return
	}
	for v, y := range right {
		switch dot.WordTerms() {
		case 4:
			sums[v] = p.Do(kernel.OpDotQuads, left, y, sums[v])
		case 2:
			sums[v] = p.Do(kernel.OpDotBFloats, left, y, sums[v])
		default:
			sums[v] = p.multiplyAdd(left, y, sums[v])
		}
	}
}

func (p *product) addHalves(pairs *kernel.Value) *kernel.Value {
	const ones = 1<<16 | 1
	return p.Do(kernel.OpDotPairs, pairs, p.Const(pairs.Type, ones))
}

// addProducts is for terms whose multiplication does not also add. Two multiplies in a row keep the sums
// off the multipliers' ports. The last two need no more registers for that, as they end the row factor's life.
func (p *product) addProducts(add kernel.Op, sums, right carry, times func(*kernel.Value) *kernel.Value) {
	added := 0
	var products carry
	for v, y := range right {
		products = append(products, times(y))
		for ; v != len(right)-2 && added <= v; added++ {
			sums[added] = p.plus(add, sums[added], products[added])
		}
	}
}

// plus spares adding to a sum that is known to be empty.
func (p *product) plus(add kernel.Op, sum, x *kernel.Value) *kernel.Value {
	if n, known := sum.Const(); known && n == 0 {
		return x
	}
	return p.Do(add, sum, x)
}
