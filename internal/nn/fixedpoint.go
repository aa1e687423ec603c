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
	if !x.DType.IsSigned() || r.To.IsStorage() || !limits.fitI32() || !(bounds{r.Zero, r.Zero}).fitI32() {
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
	r.Low, r.High = limits.low, limits.high
	var y *graph.Value
	if steps, ok := r.in32Bits(boundsOf(x)); ok {
		y = b.scaleIn32Bits(b.Convert(x, tensor.I32), r, steps)
	} else {
		x = b.Convert(x, tensor.I64)
		multiplier := perChannel(b, x, r.Axis, r.Scales, func(s FixedPoint) int64 { return int64(s.Multiplier) })
		shift := perChannel(b, x, r.Axis, r.Scales, func(s FixedPoint) int64 { return int64(s.Shift) })
		y = b.withInteger(graph.OpAdd, b.ScaleIn64Bits(x, multiplier, shift, r.RoundTwice), r.Zero)
	}
	if y.DType != r.To || r.Limited {
		y = b.withInteger(graph.OpMin, b.withInteger(graph.OpMax, y, r.Low), r.High)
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

// scaling is one channel's way to the same result through the upper half of a product:
//
//	(mulHigh(x << left, multiplier) + half + nudge) >> right
//
// Rounding twice adds 2^30 to the product, with x's sign. After a left shift of 2, that nudge is 1 in the
// upper half. Where x may be too large for the shift, it is the carry out of the product's lower half.
type scaling struct {
	multiplier, left, right int64
	quarters                int64  // of 1, in the nudge: 0, 4, or 1 for a carry
	inputs                  bounds // that x is first clamped to
}

func (s scaling) half() int64 { return 1 << (s.right - 1) }

func (r Requantization) in32Bits(x bounds) (steps []scaling, ok bool) {
	if !x.fitI32() || len(r.Scales) == 0 {
		return nil, false
	}
	for _, f := range r.Scales {
		s := scaling{multiplier: int64(f.Multiplier), left: int64(max(33-f.Shift, 0)), inputs: boundsOfType(tensor.I32)}
		if r.RoundTwice && f.Shift > 31 {
			s.left, s.quarters = 2, 4
		}
		room := bounds{math.MinInt32 >> s.left, math.MaxInt32 >> s.left}
		about := func(x int64) int64 { return x*s.multiplier>>f.Shift + r.Zero }
		switch {
		case s.left > 31:
			return nil, false
		case x.within(room) && f.Shift+int(s.left) <= maxShift: // or half could overflow the sum
		case f.Shift >= 33:
			s.left, s.quarters = 0, 1
		case about(room.low)+1 <= r.Low && about(room.high) >= r.High:
			s.inputs = room
		default:
			return nil, false
		}
		s.right = int64(f.Shift) + s.left - 32
		steps = append(steps, s)
	}
	return steps, max(r.Zero, -r.Zero) <= math.MaxUint16
}

func (b Builder) scaleIn32Bits(x *graph.Value, r Requantization, steps []scaling) *graph.Value {
	some := func(holds func(scaling) bool) bool { return slices.ContainsFunc(steps, holds) }
	with := func(op graph.Op, v *graph.Value, number func(scaling) int64) *graph.Value {
		if op != graph.OpAdd && op != graph.OpShl || some(func(s scaling) bool { return number(s) != 0 }) {
			return b.Apply(op, v, perChannel(b, v, r.Axis, steps, number))
		}
		return v
	}
	if some(func(s scaling) bool { return s.inputs != boundsOfType(tensor.I32) }) {
		x = with(graph.OpMax, x, func(s scaling) int64 { return s.inputs.low })
		x = with(graph.OpMin, x, func(s scaling) int64 { return s.inputs.high })
	}
	multiplier := func(s scaling) int64 { return s.multiplier }
	shifted := with(graph.OpShl, x, func(s scaling) int64 { return s.left })
	y := with(graph.OpMulHigh, shifted, multiplier)

	// After a ReLU, no negative x is seen in the result, however it was rounded.
	signed := r.Low < r.Zero && boundsOf(x).low < 0 && some(func(s scaling) bool { return s.quarters != 0 })
	negative := b.withInteger(graph.OpShr, x, 31)
	nudge := func(s scaling) int64 { return s.quarters / 4 }
	if some(func(s scaling) bool { return s.quarters == 1 }) {
		lower := b.Bitcast(with(graph.OpMul, shifted, multiplier), tensor.U32)
		quarters := with(graph.OpAdd, b.Bitcast(b.withInteger(graph.OpShr, lower, 30), tensor.I32), func(s scaling) int64 { return s.quarters })
		if signed {
			quarters = b.Apply(graph.OpAdd, quarters, with(graph.OpAnd, negative, func(s scaling) int64 { return -2 * s.quarters }))
		}
		y, nudge = b.Apply(graph.OpAdd, y, b.withInteger(graph.OpShr, quarters, 2)), func(scaling) int64 { return 0 }
	} else if signed {
		y = b.Apply(graph.OpAdd, y, with(graph.OpAnd, negative, func(s scaling) int64 { return -2 * nudge(s) }))
	}

	early := r.Zero // is added before the shift, where that saves an addition
	if some(func(s scaling) bool { return max(r.Zero, -r.Zero)<<s.right >= 1<<29 }) {
		early = 0
	}
	y = with(graph.OpAdd, y, func(s scaling) int64 { return s.half() + nudge(s) + early<<s.right })
	y = with(graph.OpShr, y, func(s scaling) int64 { return s.right })
	return with(graph.OpAdd, y, func(scaling) int64 { return r.Zero - early })
}
