package nn

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// FixedPoint is the number Multiplier / 2^Shift. The multiplier is not negative,
// and the shift is from 1 to 62: TOSA's own, or 31 less TFLite's.
type FixedPoint struct {
	Multiplier int32
	Shift      int
}

const maxShift = 62

// FixedPointOf rounds a scale to 31 bits, as TFLite does. One below 2^-32 becomes 0, and one from 2^30 the greatest.
func FixedPointOf(scale float64) FixedPoint {
	fraction, exponent := math.Frexp(scale)
	multiplier := math.Round(fraction * (1 << 31))
	if multiplier == 1<<31 {
		multiplier, exponent = 1<<30, exponent+1
	}
	switch {
	case !(scale > 0) || 31-exponent > maxShift:
		return FixedPoint{0, 31}
	case exponent > 30 || math.IsInf(scale, 1):
		return FixedPoint{math.MaxInt32, 1}
	}
	return FixedPoint{int32(multiplier), 31 - exponent}
}

// Requantization says how integers become the codes of another scale.
type Requantization struct {
	Scales []FixedPoint // one for the whole tensor, or one for each index along Axis
	Axis   int
	// RoundTwice first rounds the product to 31 fewer bits, halves up, and then the rest away, halves
	// away from zero. Otherwise it is rounded once, halves up.
	RoundTwice bool
	To         tensor.DType // integers of 8 or 16 bits, or i32
	Zero       int64        // is added after rounding
	Low, High  int64        // limit the result further than its type, unless Limited is false
	Limited    bool
}

// Requantize scales signed integers exactly, and saturates. The products must fit in 64 bits.
// It stays in 32-bit arithmetic wherever the way that x was computed proves that to be enough.
func (b Builder) Requantize(x *graph.Value, r Requantization) *graph.Value {
	limits := boundsOfType(r.To)
	if !x.DType.IsSigned() || r.To.IsStorage() || !limits.fitI32() || !(bounds{r.Zero, r.Zero}).fitI32() || len(r.Scales) == 0 {
		b.Failf("cannot scale %s to %s with the zero point %d", x.Type, r.To, r.Zero)
	}
	if len(r.Scales) != 1 && (r.Axis < 0 || r.Axis >= x.Rank()) {
		b.Failf("%s has no axis %d for %d scales", x.Type, r.Axis, len(r.Scales))
	}
	for _, s := range r.Scales {
		if s.Multiplier < 0 || s.Shift < 1 || s.Shift > maxShift {
			b.Failf("out of range: multiplier %d, shift %d", s.Multiplier, s.Shift)
		}
	}
	if r.Limited {
		limits = bounds{min(max(r.Low, limits.low), limits.high), max(min(r.High, limits.high), limits.low)}
	}
	// The zero point comes last, where it cancels with the next layer's.
	limits = bounds{limits.low - r.Zero, limits.high - r.Zero}
	y := b.scaleIn32Bits(x, r, limits)
	if y == nil {
		x = b.Convert(x, tensor.I64)
		multiplier := perChannel(b, x, r.Axis, r.Scales, func(s FixedPoint) int64 { return int64(s.Multiplier) })
		shift := perChannel(b, x, r.Axis, r.Scales, func(s FixedPoint) int64 { return int64(s.Shift) })
		y = b.ScaleIn64Bits(x, multiplier, shift, r.RoundTwice)
	}
	widest := boundsOfType(y.DType)
	if limits.low > widest.low {
		y = b.withInteger(graph.OpMax, y, limits.low)
	}
	if limits.high < widest.high {
		y = b.withInteger(graph.OpMin, y, limits.high)
	}
	if r.Zero != 0 {
		y = b.withInteger(graph.OpAdd, y, r.Zero)
	}
	return b.Convert(y, r.To)
}

// ScaleIn64Bits returns x * multiplier / 2^shift as i64, rounded as [Requantization] says.
// The three are integers that broadcast together, and a shift may be 0.
func (b Builder) ScaleIn64Bits(x, multiplier, shift *graph.Value, roundTwice bool) *graph.Value {
	x, multiplier, shift = b.Convert(x, tensor.I64), b.Convert(multiplier, tensor.I64), b.Convert(shift, tensor.I64)
	half := b.withInteger(graph.OpShr, b.Apply(graph.OpShl, b.Like(shift, 1), shift), 1)
	sum := b.Elementwise(graph.OpAdd, b.Elementwise(graph.OpMul, x, multiplier), half)
	if roundTwice {
		nudge := b.zeroUnless(b.Apply(graph.OpLt, b.Like(shift, 31), shift), b.Like(shift, 1<<30))
		sum = b.Elementwise(graph.OpAdd, sum, b.Elementwise(graph.OpSelect, b.isNegative(x), b.Apply(graph.OpNeg, nudge), nudge))
	}
	return b.Elementwise(graph.OpShr, sum, shift)
}

// perChannel returns a tensor like x that holds a number for each index along an axis, or one for all.
func perChannel[T any](b Builder, x *graph.Value, axis int, channels []T, number func(T) int64) *graph.Value {
	numbers := make([]int64, len(channels))
	for i, c := range channels {
		numbers[i] = number(c)
	}
	if len(numbers) > 0 && slices.Min(numbers) == slices.Max(numbers) {
		return b.Fill(b.Integer(x.DType, numbers[0]), x.Shape)
	}
	return b.BroadcastFrom(ListOf(b, x.DType, numbers), x.Shape, axis)
}
