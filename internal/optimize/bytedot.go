package optimize

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

const quad = 4

// byteDot multiplies centred codes x by constant weights y [B..., K..., N] four terms
// at a time. It returns nil unless the machine can do that exactly.
func (l *layout) byteDot(p product, x, y *graph.Value) *graph.Value {
	if x.DType != tensor.I16 || y.DType != tensor.I8 || p.k == 0 || !l.isConstant(y) || l.isConstant(x) ||
		!l.machine.ByteQuads && !l.machine.BytePairs {
		return nil
	}
	codes, zero := l.unsignedCodes(x)
	if codes == nil {
		return nil
	}
	attrs := graph.Attrs{DType: tensor.I32, Batch: p.b, Contract: p.k, Shape: y.Shape[y.Rank()-1:], Form: graph.ByteDot}
	pack := graph.Attrs{Batch: p.b, Steps: []int{l.panelWidth(p, l.tileRows(p))}}
	if !l.machine.ByteQuads {
		if hasSmallWeights(y) {
			attrs.Form = graph.SmallByteDot
		}
		if words := blockWords(p, codes, zero, y); words > 0 {
			return l.shortSumDot(p, codes, zero, y, words, attrs, pack)
		}
		if attrs.Form == graph.ByteDot {
			return nil
		}
	}
	codes, words := l.inWords(codes, y, attrs)
	sums := l.Emit(graph.OpPackedDot, attrs, codes, l.Emit(graph.OpPack, pack, words)[0])[0]
	if isZero(zero) {
		return sums
	}
	totals := l.ReduceWith(graph.OpAdd, l.Convert(y, tensor.I32), graph.AxisRange(p.b, p.b+p.k))
	excess := l.Apply(graph.OpMul, totals, l.Fill(l.Convert(zero, tensor.I32), totals.Shape))
	return l.Apply(graph.OpSub, sums, l.broadcast(excess, sums.Shape, append(graph.AxisRange(0, p.b), sums.Rank()-1)))
}

// byteWeights returns the elements of the constant that y is a view of, if it is one.
func byteWeights(y *graph.Value) []int8 {
	source := y.Base().From(graph.OpConstant)
	if source == nil {
		return nil
	}
	weights, _ := tensor.Data[int8](source.Tensor)
	return weights
}

func hasSmallWeights(y *graph.Value) bool {
	weights := byteWeights(y)
	return len(weights) > 0 && !slices.ContainsFunc(weights, func(w int8) bool { return uint8(w+graph.SmallWeight) > 2*graph.SmallWeight })
}

func isZero(v *graph.Value) bool { return v.Splat() != nil && v.Splat().Bits(0) == 0 }
