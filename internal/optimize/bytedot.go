package optimize

import (
	"math"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

const quad = 4

// A byteProduct multiplies codes, less their zero point, by constant weights [B..., K..., N] four terms at a time.
type byteProduct struct {
	product
	codes, zero, weights *graph.Value
	form                 graph.DotForm
	blockWords           int // that a short sum takes, or 0
}

// codedDot multiplies centred codes x by constant 8-bit weights y in a form that is faster than widening them, or returns nil.
func (l *layout) codedDot(p product, x, y *graph.Value) *graph.Value {
	if x.DType != tensor.I16 || y.DType != tensor.I8 || p.k == 0 || !l.isConstant(y) || l.isConstant(x) {
		return nil
	}
	b := byteProduct{product: p, weights: y, form: graph.ByteDot}
	if b.codes, b.zero = l.unsignedCodes(x); b.codes == nil {
		return nil
	}
	if l.machine.ByteQuads {
		return l.byteDot(b)
	}
	if l.machine.BytePairs {
		greatest, mean := magnitudes(y)
		if greatest <= graph.SmallWeight {
			b.form = graph.SmallByteDot
		}
		b.blockWords = b.chooseBlock(mean)
	}
	switch fast := l.integerWinograd(x, b); {
	case fast != nil:
		return fast
	case b.blockWords > 0:
		return l.shortSumDot(b)
	case b.form == graph.SmallByteDot:
		return l.byteDot(b)
	}
	return nil
}

func (l *layout) byteDot(b byteProduct) *graph.Value {
	attrs := b.attrs(b.form, b.k)
	codes, words := l.inWords(b.codes, b.weights, &attrs)
	sums := l.Emit(graph.OpPackedDot, attrs, codes, l.bytePanels(b, words))[0]
	if isZero(b.zero) {
		return sums
	}
	totals := l.ReduceWith(graph.OpAdd, l.Convert(b.weights, tensor.I32), graph.AxisRange(b.b, b.b+b.k))
	excess := l.Apply(graph.OpMul, totals, l.Fill(l.Convert(b.zero, tensor.I32), totals.Shape))
	return l.Apply(graph.OpSub, sums, l.broadcast(excess, sums.Shape, append(graph.AxisRange(0, b.b), sums.Rank()-1)))
}

func (b byteProduct) attrs(form graph.DotForm, contract int) graph.Attrs {
	return graph.Attrs{DType: tensor.I32, Batch: b.b, Contract: contract, Shape: b.weights.Shape[b.weights.Rank()-1:], Form: form}
}

func (l *layout) bytePanels(b byteProduct, v *graph.Value) *graph.Value {
	return l.Emit(graph.OpPack, graph.Attrs{Batch: b.b, Steps: []int{l.panelWidth(b.product, l.tileRows(b.product))}}, v)[0]
}

// magnitudes measures the weights of the constant that y is a view of. If there is none, they may be any.
func magnitudes(y *graph.Value) (greatest int, mean float64) {
	var weights []int8
	if source := y.Base().From(graph.OpConstant); source != nil {
		weights, _ = tensor.Data[int8](source.Tensor)
	}
	if len(weights) == 0 {
		return -math.MinInt8, -math.MinInt8
	}
	sum := 0
	for _, w := range weights {
		size := max(int(w), -int(w))
		greatest, sum = max(greatest, size), sum+size
	}
	return greatest, float64(sum) / float64(len(weights))
}

func isZero(v *graph.Value) bool { return v.Splat() != nil && v.Splat().Bits(0) == 0 }
