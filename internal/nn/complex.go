package nn

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// Complex is a tensor of complex numbers, as two float tensors of one type.
// Its functions have the branch cuts of C, on which the sign of a zero picks the side.
type Complex struct{ Re, Im *graph.Value }

// Map applies f to each part.
func (z Complex) Map(f func(part *graph.Value) *graph.Value) Complex {
	return Complex{f(z.Re), f(z.Im)}
}

// AsComplex gives x an imaginary part of zero.
func (b Builder) AsComplex(x *graph.Value) Complex { return Complex{x, b.Like(x, 0)} }

// Interleave lays the two parts side by side along a new last axis, as memory holds complex numbers.
func (b Builder) Interleave(z Complex) *graph.Value {
	last := []int{z.Re.Rank()}
	return b.Concat(last[0], b.Unsqueeze(z.Re, last), b.Unsqueeze(z.Im, last))
}

// Deinterleave undoes [Builder.Interleave].
func (b Builder) Deinterleave(x *graph.Value) Complex {
	last := x.Rank() - 1
	if last < 0 || !x.Shape[last].Is(2) {
		b.Failf("the last axis of %s does not hold complex numbers", x.Type)
	}
	part := func(i int) *graph.Value {
		return b.AssumeShape(b.SliceAxis(x, last, dim.Const(i), dim.Const(1)), x.Shape[:last])
	}
	return Complex{part(0), part(1)}
}

// ComplexAdd returns z + w.
func (b Builder) ComplexAdd(z, w Complex) Complex {
	return Complex{b.Apply(graph.OpAdd, z.Re, w.Re), b.Apply(graph.OpAdd, z.Im, w.Im)}
}

// ComplexSub returns z - w.
func (b Builder) ComplexSub(z, w Complex) Complex {
	return Complex{b.Apply(graph.OpSub, z.Re, w.Re), b.Apply(graph.OpSub, z.Im, w.Im)}
}

// ComplexNeg returns -z.
func (b Builder) ComplexNeg(z Complex) Complex {
	return Complex{b.Apply(graph.OpNeg, z.Re), b.Apply(graph.OpNeg, z.Im)}
}

// Conjugate negates the imaginary part.
func (b Builder) Conjugate(z Complex) Complex { return Complex{z.Re, b.Apply(graph.OpNeg, z.Im)} }

// ComplexMul returns z * w by the plain formula, so an infinite factor may give NaN.
func (b Builder) ComplexMul(z, w Complex) Complex {
	return b.ComplexProduct(z, w, func(x, y *graph.Value) *graph.Value { return b.Apply(graph.OpMul, x, y) })
}

// ComplexProduct extends a product of real tensors, such as a dot or a convolution, to complex ones.
func (b Builder) ComplexProduct(z, w Complex, product func(x, y *graph.Value) *graph.Value) Complex {
	return Complex{
		b.Apply(graph.OpSub, product(z.Re, w.Re), product(z.Im, w.Im)),
		b.Apply(graph.OpAdd, product(z.Re, w.Im), product(z.Im, w.Re)),
	}
}

// maxSpelledTerms is the longest sum for which one elementwise pass beats four products.
const maxSpelledTerms = 4

// ComplexDot is [graph.Builder.Dot] for complex numbers.
func (b Builder) ComplexDot(z, w Complex, batch, contract int) Complex {
	product := b.ComplexProduct(z, w, func(x, y *graph.Value) *graph.Value { return b.Dot(x, y, batch, contract) })
	shape, rows := product.Re.Shape, z.Re.Rank()-contract
	terms, fixed := z.Re.Shape[rows:].Count().Const()
	if !fixed || terms > maxSpelledTerms {
		return product
	}
	for k := range terms {
		factor := func(v Complex, axis int, axes []int) Complex {
			return v.Map(func(x *graph.Value) *graph.Value {
				before, after := x.Shape[:axis], x.Shape[axis+contract:]
				x = b.SliceAxis(b.AssumeShape(x, slices.Concat(before, dim.Shape{dim.Const(terms)}, after)), axis, dim.Const(k), dim.Const(1))
				return b.Broadcast(b.Squeeze(x, []int{axis}), shape, axes)
			})
		}
		next := b.ComplexMul(factor(z, rows, graph.AxisRange(0, rows)), factor(w, batch, graph.OtherAxes(len(shape), graph.AxisRange(batch, rows))))
		if k > 0 {
			next = b.ComplexAdd(product, next)
		}
		product = next
	}
	return product
}

// ComplexSquare returns z * z, with no cancellation near the diagonals.
func (b Builder) ComplexSquare(z Complex) Complex {
	x, y := b.term(z.Re), b.term(z.Im)
	re := x.sub(y).mul(x.add(y)).but(x.abs().sub(y.abs()).eq(0), 0)
	return Complex{re.v, x.mul(y).mul(2).v}
}

// ComplexDiv returns z / w. It overflows only if the result does, and treats infinities and zero as C does.
func (b Builder) ComplexDiv(z, w Complex) Complex {
	return b.inPlane(z, func(z point) point { return z.div(b.point(w)) })
}

// ComplexAbs returns the magnitude, which is infinite if either part is.
func (b Builder) ComplexAbs(z Complex) *graph.Value { return b.Convert(b.point(z).abs().v, z.Re.DType) }

// ComplexSign returns z / |z|, and z for zero.
func (b Builder) ComplexSign(z Complex) Complex {
	return b.inPlane(z, func(z point) point {
		unit, _ := z.tamed()
		length := unit.norm().sqrt()
		return point{unit.x.div(length), unit.y.div(length)}.but(length.eq(0), z)
	})
}

// ComplexBelow reports where z comes before w, by the real parts and then by the imaginary ones.
func (b Builder) ComplexBelow(z, w Complex) *graph.Value {
	x, u := b.term(z.Re), b.term(w.Re)
	return x.lt(u).or(x.eq(u).and(b.term(z.Im).lt(b.term(w.Im)))).v
}

// ComplexMin returns the earlier in the order of [Builder.ComplexBelow], or one that has a NaN.
func (b Builder) ComplexMin(z, w Complex) Complex {
	return b.pickPassingNaN(b.ComplexBelow(z, w), z, w)
}

// ComplexMax returns the later in the order of [Builder.ComplexBelow], or one that has a NaN.
func (b Builder) ComplexMax(z, w Complex) Complex {
	return b.pickPassingNaN(b.ComplexBelow(w, z), z, w)
}

func (b Builder) pickPassingNaN(cond *graph.Value, z, w Complex) Complex {
	first := b.term(cond).and(b.term(b.ComplexEqual(w, w))).or(b.term(b.ComplexEqual(z, z)).apply(graph.OpNot))
	return Complex{b.Apply(graph.OpSelect, first.v, z.Re, w.Re), b.Apply(graph.OpSelect, first.v, z.Im, w.Im)}
}

// ComplexEqual reports where both parts are equal.
func (b Builder) ComplexEqual(z, w Complex) *graph.Value {
	return b.Apply(graph.OpAnd, b.Apply(graph.OpEq, z.Re, w.Re), b.Apply(graph.OpEq, z.Im, w.Im))
}

// A point is x + iy in f64, in a formula.
type point struct{ x, y term }

func (b Builder) point(z Complex) point { return point{b.wide(z.Re), b.wide(z.Im)} }

// inPlane computes f in f64, and converts back.
func (b Builder) inPlane(z Complex, f func(z point) point) Complex {
	result := f(b.point(z))
	return Complex{b.Convert(result.x.v, z.Re.DType), b.Convert(result.y.v, z.Re.DType)}
}

func (z point) like(x float64) point { return point{z.x.like(x), z.y.like(0)} }
func (z point) times(c term) point   { return point{z.x.mul(c), z.y.mul(c)} }
func (z point) swapped() point       { return point{z.y, z.x} }
func (z point) timesI() point        { return point{z.y.neg(), z.x} }
func (z point) norm() term           { return z.x.square().add(z.y.square()) }
func (z point) isInf() term          { return z.x.isInf().or(z.y.isInf()) }
func (z point) is(x float64) term    { return z.x.eq(x).and(z.y.eq(0)) }
func (z point) longerSide() term     { return z.x.abs().with(graph.OpMax, z.y.abs()) }

func (z point) but(where term, w point) point { return point{z.x.but(where, w.x), z.y.but(where, w.y)} }

func (z point) mul(w point) point {
	return point{z.x.mul(w.x).sub(z.y.mul(w.y)), z.x.mul(w.y).add(z.y.mul(w.x))}
}

// tameRoot is the square root of what a tiny number is scaled up by, and a huge one down.
const tameRoot = 0x1p300

// tamed returns z * root², whose norm neither overflows nor underflows. Of an infinite z it keeps the direction, with a root of 0.
func (z point) tamed() (scaled point, root term) {
	root = z.byRange(tameRoot, 1, 1/tameRoot)
	direction := func(t term) term { return t.like(0).but(t.isInf(), 1).signedAs(t) }
	return z.times(root.square()).but(z.isInf(), point{direction(z.x), direction(z.y)}), root.but(z.isInf(), 0)
}

func (z point) byRange(tiny, usual, huge float64) term {
	side := z.longerSide()
	return side.like(usual).but(side.lt(0x1p-500), tiny).but(side.gt(0x1p500), huge)
}

func (z point) abs() term {
	scaled, root := z.tamed()
	return scaled.norm().sqrt().div(root.square())
}

// logAbs returns log|z|. Near the unit circle it takes that from excess, an accurate |z|² - 1.
func (z point) logAbs(excess term) term {
	const shift = 600 * math.Ln2 // the logarithm of tameRoot²
	scaled, _ := z.tamed()
	log := scaled.norm().log().mul(0.5).add(z.byRange(-shift, 0, shift))
	return log.but(z.norm().sub(2.25).abs().lt(1.75), excess.log1p().mul(0.5)).but(z.isInf(), inf)
}

func (z point) div(w point) point {
	n, nRoot := z.tamed()
	d, dRoot := w.tamed()
	q, root := n.mul(point{d.x, d.y.neg()}), dRoot.div(nRoot)
	q = point{q.x.div(d.norm()), q.y.div(d.norm())}.times(root).times(root)
	return q.but(w.is(0), point{z.x.div(w.x), z.y.div(w.x)})
}
