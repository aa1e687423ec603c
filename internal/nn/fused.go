package nn

import (
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// MulAdd returns x*y + z for floats, rounded once. Only a result in f64 that is denormal may be rounded twice.
func (b Builder) MulAdd(x, y, z *graph.Value) *graph.Value {
	if x.DType == tensor.F64 {
		return mulAdd(b.term(x), b.term(y), b.term(z)).v
	}
	return b.inF64(x, func(x term) term { return x.mul(b.wide(y)).addToOdd(b.wide(z)) })
}

// mulAdd is the method of Boldo and Melquiond, on numbers that are scaled away from the ends of the range.
func mulAdd(x, y, z term) term {
	plain, swapped := x.mul(y).add(z), x.abs().lt(y.abs())
	x, y = x.but(swapped, y), y.but(swapped, x)
	scale := x.like(1).but(x.abs().gt(0x1p500), 0x1p-200).but(x.mul(y).abs().lt(0x1p-900).and(z.abs().lt(0x1p-700)), 0x1p200)
	xHigh, xLow := x.mul(scale).halves()
	yHigh, yLow := y.halves()
	product := x.mul(scale).mul(y)
	productLost := xHigh.mul(yHigh).sub(product).add(xHigh.mul(yLow)).add(xLow.mul(yHigh)).add(xLow.mul(yLow))
	sum, lost := product.addExactly(z.mul(scale))
	fused := sum.add(lost.addToOdd(productLost)).div(scale)
	return fused.but(fused.ne(fused).or(y.eq(0)).or(z.eq(0)), plain).but(z.isInf().and(x.abs().lt(inf)).and(y.eq(y)), z)
}

// addToOdd makes the last bit of an inexact sum 1, so that rounding it again gives what rounding once would.
func (x term) addToOdd(y term) term {
	sum, lost := x.addExactly(y)
	bits, inexact := sum.bits(), lost.abs().gt(0)
	truncated := bits.but(lost.lt(0).ne(sum.lt(0)), bits.sub(1))
	return bits.but(inexact, truncated.with(graph.OpOr, 1)).as(tensor.F64)
}
