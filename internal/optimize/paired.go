package optimize

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// A paired product (see [graph.PairedDot]) has errors in proportion to the lengths of a
// row and a column, and not to their terms. These limits keep the two alike.
const (
	leastPairedDensity = 0.9
	leastPairedChannel = 1.0 / 32
	leastSpread        = 3.5     // of a row: the sum of its magnitudes over its length
	leastSquares       = 0x1p-80 // a row's sum of squares lies between this and its inverse
)

// Smaller products do not pay for preparing their rows.
const leastPairedRows, leastPairedSum, leastPairedColumns = 8, 128, 256

const pairedBlock = graph.PairedTerms * 8

// pairedDot multiplies x [rows..., terms] by y [terms, columns] with the help of separate
// adders. It returns nil where that is not safe or not worth it.
func (l *layout) pairedDot(p product, x, y *graph.Value) *graph.Value {
	terms, columns := y.Shape[0], y.Shape[1]
	if !l.allowsFastAlgorithms() || !l.machine.PairedProducts || x.DType != tensor.F32 || !l.isConstant(y) || l.isConstant(x) || l.isTied(y) ||
		x.Rank()+2 > graph.MaxRank || p.rows().Count().Guess() < leastPairedRows ||
		terms.Guess() < leastPairedSum || columns.Guess() < leastPairedColumns || terms.Guess()%pairedBlock != 0 {
		return nil
	}
	scales := balanceOf(y)
	if scales == nil || scales.density < leastPairedDensity || slices.Min(scales.channels) < leastPairedChannel {
		return nil
	}
	up, down := make([]float32, len(scales.columns)), make([]float32, len(scales.columns))
	for i, mean := range scales.columns {
		if _, exponent := math.Frexp(float64(mean)); mean > 0 {
			up[i], down[i] = float32(math.Ldexp(1, -exponent)), float32(math.Ldexp(1, exponent))
		}
	}
	width := l.panelWidth(p, l.machine.PairedTileRows)
	y = l.Transpose(l.inBlocks(l.times(y, l.vector(up), 1), 0), []int{0, 2, 1, 3})
	packed := l.Emit(graph.OpPack, graph.Attrs{Steps: []int{width}}, y)[0]
	columnTerms := l.sum(l.Apply(graph.OpMul, l.Apply(graph.OpNeg, l.at(packed, 3, 0)), l.at(packed, 3, 1)), []int{1, 2})

	last := x.Rank() - 1
	rows := graph.AxisRange(0, last)
	factor, inverse, rowTerms := l.balanceRows(x)
	x = l.Transpose(l.inBlocks(l.times(x, factor, rows...), last), append(slices.Clone(rows), last, last+2, last+1))
	sums := l.Emit(graph.OpPackedDot, graph.Attrs{Form: graph.PairedDot, Contract: 3, Shape: dim.Shape{columns}}, x, packed, rowTerms, columnTerms)[0]
	return l.times(l.times(sums, l.vector(down), last), inverse, rows...)
}

// inBlocks cuts an axis in three. Terms that are paired lie a vector apart, so that a row's products can be summed quickly.
func (l *layout) inBlocks(v *graph.Value, axis int) *graph.Value {
	blocks := dim.Fixed(int(v.Shape[axis].Guess()/pairedBlock), graph.PairedTerms, pairedBlock/graph.PairedTerms)
	return l.AssumeShape(v, slices.Concat(v.Shape[:axis], blocks, v.Shape[axis+1:]))
}

// balanceRows returns for each row the power of two that brings its elements near 1, the inverse of
// that, and the sum of the products of its pairs once it is scaled, or NaN if it is not safe to pair.
// None depends on the weights, so products with the same rows share them.
func (l *layout) balanceRows(x *graph.Value) (factor, inverse, rowTerms *graph.Value) {
	last := x.Rank() - 1
	terms, blocks := float64(x.Shape[last].Guess()), l.inBlocks(x, last)
	first := l.at(blocks, last+1, 0)
	squares, magnitudes := l.Apply(graph.OpMul, first, first), l.Apply(graph.OpAbs, first)
	for i := 1; i < graph.PairedTerms; i++ {
		next := l.at(blocks, last+1, i)
		squares = l.Apply(graph.OpAdd, squares, l.Apply(graph.OpMul, next, next))
		magnitudes = l.Apply(graph.OpAdd, magnitudes, l.Apply(graph.OpAbs, next))
	}
	pairs := l.Apply(graph.OpMul, first, l.at(blocks, last+1, 1))
	results := l.Map(rowBalance(terms), l.sums([]*graph.Value{squares, magnitudes, pairs}, []int{last, last + 1})...)
	return results[0], results[1], results[2]
}

// rowBalance makes the results of balanceRows from a row's sums of squares, of magnitudes and of pairs.
func rowBalance(terms float64) *graph.Block {
	b, scalar := graph.NewBuilder(), graph.Type{DType: tensor.F32}
	squares, magnitudes, pairs := b.Param(scalar), b.Param(scalar), b.Param(scalar)
	number := func(x float64) *graph.Value { return b.Scalar(tensor.F32, x) }
	bits := func(x int64) *graph.Value { return b.Integer(tensor.I32, x) }

	// Half the exponent of the mean square, clamped as an integer so that NaN gives a number too.
	const one, exponent, reach = 127 << 23, 0xff << 23, 100 << 23
	mean := b.Bitcast(b.Apply(graph.OpMul, squares, number(1/terms)), tensor.I32)
	mean = b.Apply(graph.OpMin, b.Apply(graph.OpMax, mean, bits(one-reach)), bits(one+reach))
	root := b.Apply(graph.OpAnd, b.Apply(graph.OpAdd, b.Apply(graph.OpShr, mean, bits(1)), bits(1<<29)), bits(exponent))
	factor := b.Bitcast(b.Apply(graph.OpSub, bits(2*one), root), tensor.F32)

	even := b.Apply(graph.OpMul, b.Apply(graph.OpMul, magnitudes, magnitudes), number(1/(leastSpread*leastSpread)))
	safe := b.Apply(graph.OpAnd, b.Apply(graph.OpLe, number(leastSquares), squares),
		b.Apply(graph.OpLe, squares, b.Apply(graph.OpMin, even, number(1/leastSquares))))
	pairs = b.Apply(graph.OpMul, b.Apply(graph.OpMul, pairs, factor), factor)
	return b.Finish(factor, b.Bitcast(root, tensor.F32), b.Apply(graph.OpSelect, safe, pairs, number(math.NaN())))
}
