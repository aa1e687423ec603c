package nn

import (
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// MulHigh returns the upper half of the full product of integers of some bits: those of their type, or up to 32.
func (b Builder) MulHigh(x, y *graph.Value, bits int) *graph.Value {
	if bits <= 32 {
		product := b.Apply(graph.OpMul, b.Convert(x, tensor.I64), b.Convert(y, tensor.I64))
		return b.Convert(b.withInteger(graph.OpShr, product, int64(bits)), x.DType)
	}
	u, v := b.term(x).as(tensor.U64), b.term(y).as(tensor.U64)
	low := func(t term) term { return t.with(graph.OpAnd, 0x1p32-1) }
	high := func(t term) term { return t.with(graph.OpShr, 32) }
	middle := high(u).mul(low(v)).add(high(low(u).mul(low(v))))
	upper := high(u).mul(high(v)).add(high(middle)).add(high(low(u).mul(high(v)).add(low(middle))))
	if x.DType.IsSigned() {
		upper = upper.sub(u.but(b.term(y).ge(0), 0)).sub(v.but(b.term(x).ge(0), 0))
	}
	return upper.as(x.DType).v
}
