package optimize

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

const (
	sparseTime    = 0.78 // of a plain product's, if half the terms are skipped
	sparseVectors = 8    // in the narrowest tile that skips them
)

// skipsZeros reports whether a product of x and y [K..., columns] should look for zeros in its rows.
// Their terms are zeros too, unless a weight is not finite.
func (l *layout) skipsZeros(p product, x, y *graph.Value) bool {
	const leastRows = 24
	rows, terms := p.rows().Count(), x.Shape[p.b+p.m:].Count()
	if !l.machine.SparseProducts || p.b > 0 || p.k == 0 || x.DType != tensor.F32 || !l.isConstant(y) || !isRectified(x) ||
		rows.IsConst() && rows.Guess() < leastRows || !terms.IsConst() || terms.Is(0) || !isMultiple(innermost(x.Shape), graph.SparseTerms) {
		return false
	}
	source := y.Base().From(graph.OpConstant)
	if source == nil || y.DType != tensor.F32 {
		return false
	}
	weights, _ := tensor.Data[float32](source.Tensor)
	return !slices.ContainsFunc(weights, func(w float32) bool { return !(magnitude(w) <= math.MaxFloat32) })
}

// isRectified reports whether x comes of a maximum with 0, as ReLU is, which leaves about half of it zeros.
func isRectified(x *graph.Value) bool {
	const maxSteps = 4
	for range maxSteps {
		n := x.Base().Node
		if n == nil || n.Op != graph.OpPad && n.Op != graph.OpMin && n.Op != graph.OpMul {
			return n != nil && n.Op == graph.OpMax && slices.ContainsFunc(n.Args, isZero)
		}
		x = n.Args[0]
	}
	return false
}
