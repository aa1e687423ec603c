package cpu

import (
	"github.com/eyrie-ml/eyrie/internal/kernel"
	"github.com/eyrie-ml/eyrie/tensor"
)

// These make one step of a product, in which a lane may hold a pair of integer terms.

func (p *product) sumType() tensor.DType { return p.Root.Node.Results[0].DType }

func (p *product) takesPairs() bool { return p.Root.Node.WordTerms() == 2 }

func (p *product) rowFactor(at point) *kernel.Value {
	v := p.at(at)
	if p.takesPairs() {
		return p.Do(kernel.OpJoinPair, v.value(p.Root.Args[0]), v.value(p.Root.Args[2]))
	}
	return v.value(p.Root.Args[0])
}

func (p *product) panelFactors(vectors []point) carry {
	factors := make(carry, len(vectors))
	for v, at := range vectors {
		factors[v] = p.at(at).value(p.Root.Args[1])
		if p.takesPairs() && p.Root.Args[1].DType == tensor.U16 {
			factors[v] = p.Do(kernel.OpWidenPair, factors[v])
		}
	}
	return factors
}

// addTerms adds the products of one row to its sums.
func (p *product) addTerms(sums carry, left *kernel.Value, right carry) {
	if !p.takesPairs() {
		for v, y := range right {
			sums[v] = p.multiplyAdd(left, y, sums[v])
		}
		return
	}
	// Two multiplies in a row keep the sums off the multipliers' ports. The
	// last two need no more registers for that, as they end the life of left.
	added := 0
	var products carry
	for v, y := range right {
		products = append(products, p.Do(kernel.OpDotPairs, left, y))
		for ; v != len(right)-2 && added <= v; added++ {
			sums[added] = p.Add(sums[added], products[added])
		}
	}
}
