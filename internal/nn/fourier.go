package nn

import (
	"math"
	"math/bits"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Within this file a signal is [..., parts, samples]. The parts are the real and, if there are two, the imaginary.

const (
	maxRadix     = 32  // of a stage, where the length's factors allow
	maxPrime     = 127 // that is still one stage
	maxDirectRow = 256 // numbers in a row of the matrix of a transform that is one product
	// A dynamic length takes this many stages of one radix, which no length can take past 256.
	dynamicStages = 4
)

// Fourier says which discrete Fourier transform to take.
type Fourier struct {
	Length  dim.Expr // the input is cut to it, or padded with zeros
	Inverse bool
	// OneSided says that the spectrum is a real signal's, and has only its first Length/2 + 1 bins.
	OneSided bool
}

// DFT transforms along an axis of x. The last axis holds the real part and may
// hold the imaginary one. The result has both, unless it is a one-sided inverse.
func (b Builder) DFT(x *graph.Value, axis int, f Fourier) *graph.Value {
	last, n := x.Rank()-1, f.Length
	b.Require(dim.Min(x.Shape[last].Plus(-1), dim.Const(2).Sub(x.Shape[last])), "the last axis of ", x.Shape, " does not hold real or complex numbers")
	b.Require(dim.Min(n.Plus(-1), dim.Const(dim.MaxSize).Sub(n)), "a transform cannot have length ", n)
	order := append(graph.OtherAxes(last, []int{axis}), last, axis)
	half := dim.Div(n, dim.Const(2)).Plus(1)
	return b.inFloat(x, func(x *graph.Value) *graph.Value {
		x = b.Transpose(x, order)
		t, parts, bins, read := transform{b, -1}, 2, n, n
		switch {
		case f.OneSided && f.Inverse:
			parts, read = 1, half
		case f.OneSided:
			bins = half
		}
		x = b.SliceAxis(x, last, dim.Const(0), dim.Min(x.Shape[last], read))
		if parts == 1 { // each bin stands for its mirror image too, unless it is its own
			own := b.WithNumber(graph.OpEq, b.WithSize(graph.OpRem, b.Scale(b.Count(tensor.I64, x.Shape[last]), 2), n), 0)
			x = b.Elementwise(graph.OpSelect, own, x, b.Scale(x, 2))
		}
		if f.Inverse {
			x = b.WithSize(graph.OpDiv, t.opposite().of(x, n, parts, bins), n)
		} else {
			x = t.of(x, n, parts, bins)
		}
		return b.Transpose(x, graph.Invert(order))
	})
}

// DFTOfLastAxes transforms along as many axes as there are lengths, which come just before the parts.
// If it is one-sided, that is along the last of them.
func (b Builder) DFTOfLastAxes(x *graph.Value, lengths dim.Shape, inverse, oneSided bool) *graph.Value {
	last, order := len(lengths)-1, graph.AxisRange(0, len(lengths))
	if !inverse { // so that the real signal is at the start or the end
		slices.Reverse(order)
	}
	for _, i := range order {
		f := Fourier{Length: lengths[i], Inverse: inverse, OneSided: oneSided && i == last}
		switch parts := x.Rank() - 1; {
		case !f.Length.Is(0):
			x = b.DFT(x, parts-len(lengths)+i, f)
		case f.OneSided && inverse:
			x = b.SliceAxis(x, parts, dim.Const(0), dim.Const(1))
		default:
			x = b.ZeroExtend(x, parts, dim.Const(2))
		}
	}
	return x
}

// transform sums samples j times exp(sign * 2πi * j*k/n) into bins k.
type transform struct {
	Builder
	sign float64
}

func (t transform) opposite() transform { return transform{t.Builder, -t.sign} }

// of returns the first parts and bins of the transform of length n. The signal may be shorter.
func (t transform) of(x *graph.Value, n dim.Expr, parts int, bins dim.Expr) *graph.Value {
	last := x.Rank() - 1
	length, fixed := n.Const()
	if fixed && min(x.Shape[last-1].Guess(), 2)*int64(parts)*bins.Guess() <= maxDirectRow {
		return t.direct(x, n, parts, bins)
	}
	var y *graph.Value
	if !fixed {
		// Nothing here is folded, so f64 adds little time, and it keeps short transforms as exact as one product.
		y = t.Convert(t.chirped(t.Convert(x, tensor.F64), n, t.dynamicRadices(n)), x.DType)
	} else if radices, ok := factorise(length); ok {
		y = t.staged(t.ZeroExtend(x, last, n), radices)
	} else {
		radices, _ = factorise(1 << bits.Len64(uint64(2*length-2)))
		y = t.chirped(x, n, radices)
	}
	return t.SliceAxis(t.SliceAxis(y, last-1, dim.Const(0), dim.Const(parts)), last, dim.Const(0), bins)
}

// factorise cuts n into few factors of like size, unless it has a large prime one.
func factorise(n int64) (radices dim.Shape, ok bool) {
	for n > 1 {
		stages := math.Ceil(math.Log(float64(n))/math.Log(maxRadix) - 1e-9)
		even, best := math.Pow(float64(n), 1/stages), int64(0)
		for r := int64(2); r <= maxPrime; r++ {
			if n%r == 0 && (best == 0 || float64(best) < even-1e-6 && r <= maxRadix) {
				best = r
			}
		}
		if best == 0 {
			return nil, false
		}
		radices, n = append(radices, dim.Const(best)), n/best
	}
	return radices, true
}

// dynamicRadices returns equal radices whose product is at least 2n.
func (t transform) dynamicRadices(n dim.Expr) dim.Shape {
	root := t.Apply(graph.OpSqrt, t.Apply(graph.OpSqrt, t.Size(tensor.F64, n.Times(2))))
	radix := t.Measure(t.Relu(t.Convert(t.Apply(graph.OpCeil, root), tensor.I64)))[0]
	return slices.Repeat(dim.Shape{dim.Min(radix, dim.Const(1<<(32/dynamicStages)))}, dynamicStages)
}

// phasors returns the real and imaginary parts of exp(sign * 2πi * steps/period).
func (t transform) phasors(dtype tensor.DType, steps *graph.Value, period dim.Expr) (re, im *graph.Value) {
	return t.Convert(t.onCircle(graph.OpCos, steps, period), dtype), t.Convert(t.Scale(t.onCircle(graph.OpSin, steps, period), t.sign), dtype)
}

// direct is one product with a matrix.
func (t transform) direct(x *graph.Value, n dim.Expr, parts int, bins dim.Expr) *graph.Value {
	last := x.Rank() - 1
	re, im := t.phasors(x.DType, t.timesTable(x.Shape[last], bins), n)
	re, im = t.Unsqueeze(re, []int{0, 2}), t.Unsqueeze(im, []int{0, 2})
	matrix := t.Concat(0, t.Concat(2, re, im), t.Concat(2, t.Apply(graph.OpNeg, im), re))
	matrix = t.SliceAxis(t.SliceAxis(matrix, 0, dim.Const(0), x.Shape[last-1]), 2, dim.Const(0), dim.Const(parts))
	return t.Dot(x, matrix, 0, 2)
}

// staged is Cooley and Tukey's factorisation. The signal's length is the product of the radices.
func (t transform) staged(x *graph.Value, radices dim.Shape) *graph.Value {
	radix, rest, n := radices[0], radices[1:].Count(), radices.Count()
	if len(radices) == 1 {
		return t.direct(x, n, 2, n)
	}
	outer := x.Rank() - 2
	turn := func(v *graph.Value, i, j, k int) *graph.Value {
		return t.Transpose(v, append(graph.AxisRange(0, outer), outer+i, outer+j, outer+k))
	}
	y := t.direct(turn(t.AssumeShape(x, append(slices.Clone(x.Shape[:outer+1]), radix, rest)), 2, 0, 1), radix, 2, radix)
	re, im := t.phasors(x.DType, t.timesTable(rest, radix), n)
	y = t.staged(turn(t.timesComplex(y, t.Unsqueeze(re, []int{1}), t.Unsqueeze(im, []int{1})), 2, 1, 0), radices[1:])
	return t.AssumeShape(turn(y, 1, 2, 0), append(slices.Clone(x.Shape[:outer]), dim.Const(2), n))
}

// timesComplex multiplies a signal of two parts by numbers that broadcast to it.
func (t transform) timesComplex(x, re, im *graph.Value) *graph.Value {
	signs := t.WithNumber(graph.OpSub, t.Scale(t.Iota(graph.Type{DType: x.DType, Shape: dim.Fixed(2, 1)}, 0), 2), 1)
	crossed := t.Elementwise(graph.OpMul, t.Reverse(x, x.Rank()-2), t.Elementwise(graph.OpMul, im, signs))
	return t.Apply(graph.OpAdd, t.Elementwise(graph.OpMul, x, re), crossed)
}

// chirped is Bluestein's algorithm: a transform of any length n as a circular
// convolution, whose length is the product of the radices and at least 2n - 1.
func (t transform) chirped(x *graph.Value, n dim.Expr, radices dim.Shape) *graph.Value {
	last, m, zero, one := x.Rank()-1, radices.Count(), dim.Const(0), dim.Const(1)
	j := t.timesTable(dim.Const(2), m)
	j = t.SliceAxis(j, 0, one, one)
	distance := t.Apply(graph.OpMin, j, t.Apply(graph.OpNeg, t.WithSize(graph.OpSub, j, m)))
	re, im := t.phasors(x.DType, t.Square(distance), n.Times(2))
	chirp := func(v *graph.Value, count dim.Expr) *graph.Value {
		return t.timesComplex(t.SliceAxis(v, last, zero, count), t.SliceAxis(re, 1, zero, count), t.SliceAxis(im, 1, zero, count))
	}
	response := t.WithSize(graph.OpDiv, t.staged(t.Concat(0, re, t.Apply(graph.OpNeg, im)), radices), m)
	y := t.staged(t.ZeroExtend(chirp(t.ZeroExtend(x, last-1, dim.Const(2)), x.Shape[last]), last, m), radices)
	y = t.timesComplex(y, t.SliceAxis(response, 0, zero, one), t.SliceAxis(response, 0, one, one))
	return chirp(t.opposite().staged(y, radices), n)
}

// timesTable returns the i64 matrix of row times column. Unless that is dynamic or
// large it is written out, so that what is made from it is worth folding.
func (b Builder) timesTable(rows, columns dim.Expr) *graph.Value {
	const maxWritten = 1 << 18
	t := graph.Type{DType: tensor.I64, Shape: dim.Shape{rows, columns}}
	b.CheckType(t)
	sizes, fixed := t.Shape.Ints()
	if !fixed || sizes[0]*sizes[1] > maxWritten {
		return b.Apply(graph.OpMul, b.Iota(t, 0), b.Iota(t, 1))
	}
	table, err := tensor.New(tensor.I64, sizes...)
	if err != nil {
		b.Failf("%w", err)
	}
	for i := range table.Len() {
		table.SetInt(i, int64(i/sizes[1]*(i%sizes[1])))
	}
	return b.Constant(table)
}

// onCircle returns the f64 sine or cosine of 2π * steps/period, for steps of i64. It is exact at quarter turns.
func (b Builder) onCircle(op graph.Op, steps *graph.Value, period dim.Expr) *graph.Value {
	turns := b.WithSize(graph.OpDiv, b.Convert(b.WithSize(graph.OpRem, steps, period), tensor.F64), period)
	y, quarters := b.Apply(op, b.Scale(turns, 2*math.Pi)), b.Scale(turns, 4)
	return b.Apply(graph.OpSelect, b.Apply(graph.OpEq, quarters, b.Apply(graph.OpFloor, quarters)), b.Apply(graph.OpRound, y), y)
}
