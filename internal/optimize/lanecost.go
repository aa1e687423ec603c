package optimize

import (
	"github.com/eyrie-ml/eyrie/internal/dim"
)

// An image that comes with its channels first can be worked on with the lanes along
// its pixels, or along its channels. These costs decide which, in cycles for each result.

const (
	turnCost = 0.6  // of transposing an element
	copyCost = 0.35 // of copying one
)

// loadCost is that of copying a vector whose elements lie some way apart.
func (l *layout) loadCost(stride int) float64 {
	return copyCost * float64(l.machine.Lanes(32)) * []float64{1, 1.5, 3}[min(stride, 3)-1]
}

// vectorsFor returns how many vectors hold some elements.
func (l *layout) vectorsFor(count dim.Expr) float64 {
	return float64(dim.CeilDiv(count, dim.Const(l.machine.Lanes(32))).Guess())
}

// share returns each element's part of those vectors.
func (l *layout) share(count dim.Expr) float64 {
	return l.vectorsFor(count) / float64(max(count.Guess(), 1))
}
