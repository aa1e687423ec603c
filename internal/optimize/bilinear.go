package optimize

import (
	"cmp"
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// A bilinear algorithm computes a few outputs of a filter along one axis with fewer
// multiplications: outputs = result · ((data · inputs) * (filter · taps)).
type bilinear struct{ data, filter, result matrix }

type matrix [][]float64

func (a bilinear) products() int { return len(a.data) }
func (a bilinear) inputs() int   { return len(a.data[0]) }
func (a bilinear) outputs() int  { return len(a.result) }

func zeros(rows, columns int) matrix {
	m := make(matrix, rows)
	for i := range m {
		m[i] = make([]float64, columns)
	}
	return m
}

// pointSets holds, at each count, where polynomials are evaluated besides infinity. Pairs of opposite sign share work.
type pointSets [maxPoints][]float64

var (
	// These amplify rounding errors least of all eighths, which keep the coefficients for data exact.
	accuratePoints = pointSets{
		{}, {0}, {0, 1}, {0, 1, -1},
		{0.375, -0.375, 1.25, -1.25},
		{0, 0.625, -0.625, 1.5, -1.5},
		{0.25, -0.25, 0.875, -0.875, 1.75, -1.75},
	}
	smallPoints = pointSets{{}, {0}, {0, 1}, {0, 1, -1}, {0, 1, -1, 2}, {0, 1, -1, 2, -2}, {0, 1, -1, 2, -2, 0.5}}
)

// toomCook is Winograd's minimal filtering, which needs a product for each input.
func (sets *pointSets) toomCook(outputs, taps int) bilinear {
	n := outputs + taps - 1
	points := sets[n-1]
	a := bilinear{zeros(n, n), zeros(n, taps), zeros(outputs, n)}
	for i := range n {
		vanishing, scale := []float64{1}, 1.0 // the polynomial that is 0 at the other points, and its value at this one
		for j, other := range points {
			if j == i {
				continue
			}
			vanishing = slices.Insert(vanishing, 0, 0)
			for k := range vanishing[1:] {
				vanishing[k] -= other * vanishing[k+1]
			}
			if i < n-1 {
				scale *= points[i] - other
			}
		}
		copy(a.data[i], vanishing)
		if i == n-1 {
			a.filter[i][taps-1], a.result[outputs-1][i] = 1, 1
			break
		}
		for k := range taps {
			a.filter[i][k] = math.Pow(points[i], float64(k)) / scale
		}
		for k := range outputs {
			a.result[k][i] = math.Pow(points[i], float64(k))
		}
	}
	return a
}

// filtering returns the algorithm for a filter with a stride: one for each phase of its taps, summed.
func (sets *pointSets) filtering(outputs, taps, stride int) bilinear {
	a := bilinear{result: make(matrix, outputs)}
	for phase := range min(stride, taps) {
		own := (taps - phase + stride - 1) / stride
		part := sets.toomCook(outputs, own)
		if own == 1 { // there is nothing to save
			part = bilinear{zeros(outputs, outputs), slices.Repeat(matrix{{1}}, outputs), zeros(outputs, outputs)}
			for i := range outputs {
				part.data[i][i], part.result[i][i] = 1, 1
			}
		}
		a.data = append(a.data, part.data.spread((outputs-1)*stride+taps, phase, stride)...)
		a.filter = append(a.filter, part.filter.spread(taps, phase, stride)...)
		for k := range outputs {
			a.result[k] = append(a.result[k], part.result[k]...)
		}
	}
	return a
}

// spread moves column j to first + j*step of so many.
func (m matrix) spread(columns, first, step int) matrix {
	wide := zeros(len(m), columns)
	for i, row := range m {
		for j, c := range row {
			wide[i][first+j*step] = c
		}
	}
	return wide
}

// transformBody applies a matrix along each axis of a small row-major array of scalars. Integers are computed in i32.
func transformBody(matrices []matrix, from, to tensor.DType) *graph.Block {
	b, count, wide := graph.NewBuilder(), 1, from
	if from.IsInteger() {
		wide = tensor.I32
	}
	for _, m := range matrices {
		count *= len(m[0])
	}
	values := make([]*graph.Value, count)
	for i := range values {
		values[i] = b.Param(graph.Type{DType: from})
	}
	values = each(values, func(v *graph.Value) *graph.Value { return b.Convert(v, wide) })
	// Each round takes the first axis and puts it last.
	for _, m := range matrices {
		var next []*graph.Value
		for rest := len(values) / len(m[0]); len(next) < rest*len(m); {
			line := make([]*graph.Value, len(m[0]))
			for j := range line {
				line[j] = values[j*rest+len(next)/len(m)]
			}
			next = append(next, m.times(b, line)...)
		}
		values = next
	}
	return b.Finish(each(values, func(v *graph.Value) *graph.Value { return b.Convert(v, to) })...)
}

// times multiplies a vector. It adds and subtracts only once the pairs of columns
// that differ only in some signs, and likewise the halves of such pairs of rows.
func (m matrix) times(b *graph.Builder, x []*graph.Value) []*graph.Value {
	rows := make([]*graph.Value, len(m))
	for i := 0; i < len(m); i++ {
		if i+1 == len(m) || !mirrors(m[i], m[i+1]) {
			rows[i] = m.combine(b, m[i], x)
			continue
		}
		even, odd := make([]float64, len(x)), make([]float64, len(x))
		for j, c := range m[i] {
			even[j], odd[j] = (c+m[i+1][j])/2, (c-m[i+1][j])/2
		}
		factor := 1.0
		if !x[0].DType.IsInteger() { // the last multiply-adds apply it for nothing
			factor = factorOut(odd)
		}
		halves := []*graph.Value{m.combine(b, even, x), m.combine(b, odd, x)}
		rows[i], rows[i+1] = weightedSum(b, []float64{1, factor}, halves), weightedSum(b, []float64{1, -factor}, halves)
		i++
	}
	return rows
}

// factorOut divides coefficients by the last that is not 0, and returns that.
func factorOut(coefficients []float64) (factor float64) {
	for j, c := range slices.Backward(coefficients) {
		if factor = cmp.Or(factor, c); c != 0 {
			coefficients[j] /= factor
		}
	}
	return factor
}

// mirrors reports whether two lists differ only in signs, and in some but not all.
func mirrors(p, q []float64) bool {
	same, opposite := false, false
	for j, c := range p {
		if math.Abs(c) != math.Abs(q[j]) {
			return false
		}
		same, opposite = same || c != 0 && c == q[j], opposite || c != q[j]
	}
	return same && opposite
}

func (m matrix) column(j int) (column []float64) {
	for _, row := range m {
		column = append(column, row[j])
	}
	return column
}

// combine returns the sum of each x times its coefficient, with mirrored columns as one term.
func (m matrix) combine(b *graph.Builder, coefficients []float64, x []*graph.Value) *graph.Value {
	coefficients, x = slices.Clone(coefficients), slices.Clone(x)
	for j := range len(x) - 1 {
		if c := coefficients[j]; c != 0 && math.Abs(coefficients[j+1]) == math.Abs(c) && mirrors(m.column(j), m.column(j+1)) {
			x[j] = weightedSum(b, []float64{1, coefficients[j+1] / c}, x[j:j+2])
			coefficients[j+1] = 0
		}
	}
	return weightedSum(b, coefficients, x)
}

func weightedSum(b *graph.Builder, coefficients []float64, x []*graph.Value) (sum *graph.Value) {
	first := slices.Index(coefficients, 1) // it starts the sum, so that every other term is one multiply-add
	if first >= 0 {
		sum = x[first]
	}
	for j, c := range coefficients {
		if c == 0 || j == first {
			continue
		}
		term, op := x[j], graph.OpAdd
		if c == -1 && sum != nil {
			op = graph.OpSub
		} else if c != 1 {
			term = b.Apply(graph.OpMul, term, b.Scalar(term.DType, c))
		}
		if sum != nil {
			term = b.Apply(op, sum, term)
		}
		sum = term
	}
	return sum
}
