package optimize

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// A paired product (see [graph.OpPackedDot]) has errors in proportion to the lengths of a
// row and a column, and not to their terms. These limits keep the two alike.
const (
	leastPairedDensity = 0.9
	leastSpread        = 3.5     // of a row: the sum of its weighted magnitudes over its length
	leastSquares       = 0x1p-80 // a row's sum of squares lies between this and its inverse
	leastSum           = 128     // terms, and
	leastPairedColumns = 192     // columns, that pay for preparing the rows
	leastPairedRows    = 8       // fewer wait for their weights anyway
	pairedBlock        = graph.PairedTerms * 8
)

// pairedDot multiplies x [rows..., terms] by y [terms, columns] with the help of separate
// adders. It returns nil where that is not safe or not worth it.
func (l *layout) pairedDot(p product, x, y *graph.Value) *graph.Value {
	terms, columns := y.Shape[0], y.Shape[1]
	if !l.allowsFastAlgorithms() || !l.machine.SeparateAdders || x.DType != tensor.F32 || !l.isConstant(y) || l.isConstant(x) || l.isTied(y) ||
		x.Rank()+2 > graph.MaxRank || p.rows().Count().Guess() < leastPairedRows ||
		terms.Guess() < leastSum || columns.Guess() < leastPairedColumns || terms.Guess()%pairedBlock != 0 {
		return nil
	}
	scales := balanceOf(y)
	if scales == nil || scales.density < leastPairedDensity {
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
	factor, inverse, rowTerms := l.balanceRows(x, l.vector(scales.channels))
	x = l.Transpose(l.inBlocks(l.times(x, factor, rows...), last), append(slices.Clone(rows), last, last+2, last+1))
	sums := l.Emit(graph.OpPackedDot, graph.Attrs{Contract: 3, Shape: dim.Shape{columns}}, x, packed, rowTerms, columnTerms)[0]
	return l.times(l.times(sums, l.vector(down), last), inverse, rows...)
}

// inBlocks cuts an axis in three. Terms that are paired lie a vector apart, so that a row's products can be summed quickly.
func (l *layout) inBlocks(v *graph.Value, axis int) *graph.Value {
	blocks := dim.Fixed(int(v.Shape[axis].Guess()/pairedBlock), graph.PairedTerms, pairedBlock/graph.PairedTerms)
	return l.AssumeShape(v, slices.Concat(v.Shape[:axis], blocks, v.Shape[axis+1:]))
}

// balanceRows returns for each row the power of two that brings its elements near 1, the inverse
// of that, and the sum of the products of its pairs once it is scaled, or NaN if it is not safe to pair.
func (l *layout) balanceRows(x, channels *graph.Value) (factor, inverse, rowTerms *graph.Value) {
	last := x.Rank() - 1
	terms := float64(x.Shape[last].Guess())
	x, channels = l.inBlocks(x, last), l.inBlocks(channels, 0)
	var parts []*graph.Value
	for i := range graph.PairedTerms {
		part := l.at(x, last+1, i)
		parts = append(parts, part, l.Broadcast(l.at(channels, 1, i), part.Shape, []int{last, last + 1}))
	}
	squares, magnitudes := l.Apply(graph.OpMul, parts[0], parts[0]), l.Apply(graph.OpMul, l.Apply(graph.OpAbs, parts[0]), parts[1])
	for next := range slices.Chunk(parts[2:], 2) {
		squares = l.Apply(graph.OpAdd, squares, l.Apply(graph.OpMul, next[0], next[0]))
		magnitudes = l.Apply(graph.OpAdd, magnitudes, l.Apply(graph.OpMul, l.Apply(graph.OpAbs, next[0]), next[1]))
	}
	sums := l.sums([]*graph.Value{squares, magnitudes, l.Apply(graph.OpMul, parts[0], parts[2])}, []int{last, last + 1})
	squares, magnitudes, rowTerms = sums[0], sums[1], sums[2]

	number := func(x float64) *graph.Value { return l.Fill(l.Scalar(tensor.F32, x), squares.Shape) }
	bits := func(x int64) *graph.Value { return l.Fill(l.Integer(tensor.I32, x), squares.Shape) }
	// Half the exponent of the mean square, clamped as an integer so that NaN gives a number too.
	const one, exponent, reach = 127 << 23, 0xff << 23, 100 << 23
	mean := l.Bitcast(l.Apply(graph.OpMul, squares, number(1/terms)), tensor.I32)
	mean = l.Apply(graph.OpMin, l.Apply(graph.OpMax, mean, bits(one-reach)), bits(one+reach))
	root := l.Apply(graph.OpAnd, l.Apply(graph.OpAdd, l.Apply(graph.OpShr, mean, bits(1)), bits(1<<29)), bits(exponent))
	inverse, factor = l.Bitcast(root, tensor.F32), l.Bitcast(l.Apply(graph.OpSub, bits(2*one), root), tensor.F32)

	limit := l.Apply(graph.OpMin, l.Apply(graph.OpMul, l.Apply(graph.OpMul, magnitudes, magnitudes), number(1/(leastSpread*leastSpread))), number(1/leastSquares))
	safe := l.Apply(graph.OpAnd, l.Apply(graph.OpLe, number(leastSquares), squares), l.Apply(graph.OpLe, squares, limit))
	rowTerms = l.Apply(graph.OpMul, l.Apply(graph.OpMul, rowTerms, factor), factor)
	return factor, inverse, l.Apply(graph.OpSelect, safe, rowTerms, number(math.NaN()))
}
