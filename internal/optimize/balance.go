package optimize

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// A fast algorithm's error follows the size of the neighbouring weights, and not
// that of each term. So it is safe only for weights that are all of about one
// size, once each column and each input channel has been given a scale.
const (
	leastChannelScale = 1.0 / (1 << 20) // below this a channel hardly counts
	smallWeight       = 1.0 / 64
	// A column's mean magnitude lies between these, or is 0.
	leastColumnScale, greatestColumnScale = 0x1p-90, 0x1p30
)

// balance describes the weights [taps..., channels, columns] of a product.
type balance struct {
	columns, channels []float32 // the mean magnitude of each column, and relative to that of each channel
	density           float64   // the least share of a column's weights that are not small
	weights           *weights
}

// balanceOf returns nil unless y is a plain view of an f32 constant, whose weights are finite and of ordinary size.
// Nor may they all be whole numbers: their plain sums of whole inputs are exact, which tests and counts rely on.
func balanceOf(y *graph.Value) *balance {
	w := weightsOf(y)
	if w == nil || w.areWhole() {
		return nil
	}
	terms, channels := len(w.channelOf), int(y.Shape[y.Rank()-2].Guess())
	b := &balance{columns: w.sums(w.columnsAreRows, slices.Repeat([]float32{1}, terms)), channels: make([]float32, channels), density: 1, weights: w}
	inverse, least, liveColumns, liveTerms := make([]float32, len(b.columns)), make([]float32, terms), 0, 0
	for i, sum := range b.columns {
		if b.columns[i] /= float32(terms); sum == 0 {
			continue
		}
		if !(b.columns[i] >= leastColumnScale && b.columns[i] <= greatestColumnScale) {
			return nil
		}
		inverse[i] = 1 / b.columns[i]
		liveColumns++
	}
	for term, sum := range w.sums(!w.columnsAreRows, inverse) {
		b.channels[w.channelOf[term]] += sum / float32(terms/channels*max(liveColumns, 1))
	}
	for term, channel := range w.channelOf {
		b.channels[channel], least[term] = max(b.channels[channel], leastChannelScale), math.MaxFloat32
		if b.channels[channel] > leastChannelScale {
			least[term] = smallWeight * b.channels[channel]
			liveTerms++
		}
	}
	for i, count := range w.countAbove(b.columns, least) {
		if b.columns[i] > 0 {
			b.density = min(b.density, float64(count)/float64(max(liveTerms, terms/2)))
		}
	}
	return b
}

// zeros returns the share of the weights that are 0, outside columns and channels that hardly count.
func (b *balance) zeros() float64 {
	least, liveTerms := make([]float32, len(b.weights.channelOf)), 0
	for term, channel := range b.weights.channelOf {
		if b.channels[channel] > leastChannelScale {
			liveTerms++
		} else {
			least[term] = math.MaxFloat32
		}
	}
	nonzero, live := 0, 0
	for i, count := range b.weights.countAbove(b.columns, least) {
		if nonzero += int(count); b.columns[i] > 0 {
			live += liveTerms
		}
	}
	return 1 - float64(nonzero)/float64(max(live, 1))
}

// weights is a matrix as it lies in memory. Each of its rows is a column of the product, or else a term.
type weights struct {
	rows           [][]float32
	columnsAreRows bool
	channelOf      []int // for each term
}

func weightsOf(y *graph.Value) *weights {
	source, vars := y.Base().From(graph.OpConstant), y.Shape.Vars("i")
	offset, ok := offsetIn(y, dim.Index(vars))
	shape, fixed := y.Shape.Ints()
	if source == nil || !ok || !fixed || y.DType != tensor.F32 || y.Shape.Count().Is(0) {
		return nil
	}
	strides, last := make([]int, len(vars)), len(vars)-1
	for axis, v := range vars {
		stride, even := offset.Stride(v)
		step, known := stride.Const()
		if !even || !known {
			return nil
		}
		strides[axis], offset = int(step), offset.Sub(stride.Mul(v))
	}
	// The axes of the terms must lie together, in any order.
	axes := sortedBy(nonUnitAxes(y.Shape[:last]), strides)
	if len(axes) == 0 {
		return nil
	}
	w, terms, termStride := &weights{columnsAreRows: strides[last] != 1}, 1, strides[axes[0]]
	for _, axis := range axes {
		if strides[axis] != terms*termStride || termStride < 1 || w.columnsAreRows && termStride != 1 {
			return nil
		}
		terms *= shape[axis]
	}
	for term := range terms {
		w.channelOf = append(w.channelOf, term*termStride/max(strides[last-1], 1)%shape[last-1])
	}
	count, length, stride := terms, shape[last], termStride
	if w.columnsAreRows {
		count, length, stride = shape[last], terms, strides[last]
	}
	data, _ := tensor.Data[float32](source.Tensor)
	for i := range count {
		w.rows = append(w.rows, data[int(offset.Guess())+i*stride:][:length])
	}
	return w
}

func (w *weights) areWhole() bool {
	hasFraction := func(x float32) bool { return float64(x) != math.Trunc(float64(x)) }
	return !slices.ContainsFunc(w.rows, func(row []float32) bool { return slices.ContainsFunc(row, hasFraction) })
}

func magnitudeBits(x float32) uint32 { return math.Float32bits(x) &^ (1 << 31) }
func magnitude(x float32) float32    { return math.Float32frombits(magnitudeBits(x)) }

// sums adds up the magnitudes in each row, or else at each place in the rows, each term times its scale.
func (w *weights) sums(ofRows bool, scales []float32) []float32 {
	if !ofRows {
		sums := make([]float32, len(w.rows[0]))
		for i, row := range w.rows {
			scale := scales[i]
			for j, x := range row[:len(sums)] {
				sums[j] += float32(magnitude(x) * scale) // unfused, so that every machine decides alike
			}
		}
		return sums
	}
	sums := make([]float32, len(w.rows))
	for i, row := range w.rows {
		var sum, other float32 // which take turns, to overlap
		for j, x := range row[:len(scales)] {
			sum, other = other, sum+float32(magnitude(x)*scales[j])
		}
		sums[i] = sum + other
	}
	return sums
}

// countAbove returns how many weights of each column exceed its scale times their term's.
func (w *weights) countAbove(columns, terms []float32) []uint32 {
	counts := make([]uint32, len(columns))
	above := func(x, limit float32) uint32 { return (math.Float32bits(limit) - magnitudeBits(x)) >> 31 }
	for i, row := range w.rows {
		if w.columnsAreRows {
			count, scale := uint32(0), columns[i]
			for j, x := range row[:len(terms)] {
				count += above(x, scale*terms[j])
			}
			counts[i] = count
			continue
		}
		scale := terms[i]
		for j, x := range row[:len(counts)] {
			counts[j] += above(x, scale*columns[j])
		}
	}
	return counts
}
