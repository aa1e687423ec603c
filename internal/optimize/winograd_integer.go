package optimize

import (
	"math"
	"math/big"
	"math/bits"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// integerWinograd convolves centred codes x with 8-bit filters exactly, or returns nil. Transformed
// codes and filters fit 16 bits. Sums may wrap, since each result is a known multiple of the true one.
func (l *layout) integerWinograd(x *graph.Value, b byteProduct) *graph.Value {
	if b.b > 0 {
		return nil
	}
	w, ok := l.winogradFor(x, b.weights)
	if !ok || !isMultiple(w.channels(), l.machine.LaneTerms) ||
		b.blockWords > 0 && w.time(w.algorithms) > (1-leastSaving)*shortSumShare*w.plainTime() {
		return nil
	}
	l.room -= w.filterBytes(w.algorithms)
	var multiple int64
	w.algorithms, multiple = inIntegers(w.algorithms)
	sums := w.cropped(w.convolve(w.extended()), append(slices.Clone(x.Shape[:b.m]), w.columns()))

	twos := bits.TrailingZeros64(uint64(multiple))
	if odd := multiple >> twos; odd > 1 {
		inverse := new(big.Int).ModInverse(big.NewInt(odd), big.NewInt(1<<32))
		sums = l.withInteger(graph.OpMul, sums, int64(int32(inverse.Int64())))
	}
	return l.withInteger(graph.OpShr, sums, int64(twos))
}

func (w winograd) isInteger() bool { return w.filters.DType == tensor.I8 }

// isExact reports whether the algorithms give exact results for any codes and filters.
func (w winograd) isExact(algorithms []bilinear) bool {
	const greatestCode, greatestWeight = math.MaxUint8, -math.MinInt8
	algorithms, multiple := inIntegers(algorithms)
	code, weight, terms := float64(greatestCode), float64(greatestWeight), float64(w.channels().Guess())
	for i, a := range algorithms {
		code, weight, terms = code*a.data.gain(), weight*a.filter.gain(), terms*float64(w.axes[i].taps)
	}
	// The odd part of the multiple can be undone after it wraps, but the even part takes bits.
	return multiple > 0 && max(code, weight) <= math.MaxInt16 && terms*greatestCode*greatestWeight*float64(multiple&-multiple) <= math.MaxInt32
}

// inIntegers returns algorithms without fractions that give a multiple of the outputs, and that multiple, or 0 if there are none.
func inIntegers(algorithms []bilinear) (whole []bilinear, multiple int64) {
	multiple = 1
	for _, a := range algorithms {
		common := denominator(slices.Concat(a.filter...))
		if common == 0 || denominator(slices.Concat(slices.Concat(a.data, a.result)...)) != 1 {
			return nil, 0
		}
		b := bilinear{a.data, zeros(a.products(), len(a.filter[0])), zeros(a.outputs(), a.products())}
		for i, row := range a.filter {
			own := denominator(row)
			for k, c := range row {
				b.filter[i][k] = math.Round(c * own)
			}
			for k := range a.result {
				b.result[k][i] = a.result[k][i] * common / own
			}
		}
		whole, multiple = append(whole, b), multiple*int64(common)
	}
	return whole, multiple
}

// denominator returns the least small number that makes all of some fractions whole, or 0.
func denominator(fractions []float64) float64 {
	const greatest, rounding = 24, 1e-9
	for d := 1.0; d <= greatest; d++ {
		if !slices.ContainsFunc(fractions, func(c float64) bool { return math.Abs(c*d-math.Round(c*d)) > rounding }) {
			return d
		}
	}
	return 0
}

// gain returns the most by which the matrix can raise a vector's greatest magnitude.
func (m matrix) gain() (gain float64) {
	for _, row := range m {
		sum := 0.0
		for _, c := range row {
			sum += math.Abs(c)
		}
		gain = max(gain, sum)
	}
	return gain
}
