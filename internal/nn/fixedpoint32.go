package nn

import (
	"math"
	"math/bits"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// scaling is one channel's way to scale in 32 bits, through the upper half of a product:
//
//	(mulHigh(x << left, multiplier) + nudge + addend) >> right
//
// Rounding twice adds 2^30 to the product, with x's sign. After a left shift of 2, that nudge is 1 in the
// upper half. Where x may be too large for the shift, it is the carry out of the product's lower half.
type scaling struct {
	multiplier, left, right, addend int64
	quarters                        int64  // of 1, in the nudge: 0, 4, or 1 for a carry
	inputs                          bounds // that x is first clamped to
}

// apply scales an i32 as [Builder.ScaleIn64Bits] does.
func (f FixedPoint) apply(x int64, roundTwice bool) int64 {
	sum := x*int64(f.Multiplier) + 1<<(f.Shift-1)
	if roundTwice && f.Shift > 31 {
		sum += (x>>63 | 1) << 30
	}
	return sum >> f.Shift
}

// in32Bits finds how to scale a channel whose results will be clamped to limits.
func (f FixedPoint) in32Bits(x, limits bounds, roundTwice bool) (s scaling, ok bool) {
	result := func(x int64) int64 { return min(max(f.apply(x, roundTwice), limits.low), limits.high) }
	s = scaling{multiplier: int64(f.Multiplier), left: int64(max(33-f.Shift, 0)), inputs: boundsOfType(tensor.I32)}
	if !x.fitI32() || limits.low > math.MaxInt32 || limits.high < math.MinInt32 {
		return s, false
	}
	if only := result(x.low); only == result(x.high) && (bounds{only, only}).fitI32() {
		// Training leaves some channels dead. Their tiny scales and huge biases need not slow the others.
		return scaling{left: 2, addend: only, inputs: s.inputs}, true
	}
	if roundTwice && f.Shift > 31 {
		s.left, s.quarters = 2, 4
	}
	switch room := (bounds{math.MinInt32 >> s.left, math.MaxInt32 >> s.left}); {
	case s.left > 31:
		return s, false
	case x.within(room) && f.Shift+int(s.left) <= maxShift: // or the addend could overflow the sum
	case f.Shift >= 33:
		s.left, s.quarters = 0, 1
	case result(room.low) == limits.low && result(room.high) == limits.high:
		s.inputs = room
	default:
		return s, false
	}
	s.right = int64(f.Shift) + s.left - 32
	s.addend = 1 << (s.right - 1)
	return s, true
}

// scaleIn32Bits returns what is to be clamped to limits, or nil if x may be too large.
func (b Builder) scaleIn32Bits(x *graph.Value, r Requantization, limits bounds) *graph.Value {
	steps := make([]scaling, len(r.Scales))
	for i, inputs := range boundsAlong(x, r.Axis, len(steps)) {
		var ok bool
		if steps[i], ok = r.Scales[i].in32Bits(inputs, limits, r.RoundTwice); !ok {
			return nil
		}
	}
	x = b.Convert(x, tensor.I32)
	some := func(holds func(scaling) bool) bool { return slices.ContainsFunc(steps, holds) }
	with := func(op graph.Op, v *graph.Value, number func(scaling) int64) *graph.Value {
		return b.Apply(op, v, perChannel(b, v, r.Axis, steps, number))
	}
	// After a ReLU, no negative x is seen in the result, however it was rounded.
	signed := limits.low < 0 && boundsOf(x).low < 0 && some(func(s scaling) bool { return s.quarters != 0 })
	if some(func(s scaling) bool { return s.inputs != boundsOfType(tensor.I32) }) {
		x = with(graph.OpMax, x, func(s scaling) int64 { return s.inputs.low })
		x = with(graph.OpMin, x, func(s scaling) int64 { return s.inputs.high })
	}
	negative := b.withInteger(graph.OpShr, x, 31)
	if some(func(s scaling) bool { return s.left != 0 }) {
		x = with(graph.OpShl, x, func(s scaling) int64 { return s.left })
	}
	multipliers := perChannel(b, x, r.Axis, steps, func(s scaling) int64 { return s.multiplier })
	y, nudge := b.mulHigh(x, multipliers), func(s scaling) int64 { return s.quarters / 4 }
	if some(func(s scaling) bool { return s.quarters == 1 }) {
		lower := b.Bitcast(b.Apply(graph.OpMul, x, multipliers), tensor.U32)
		quarters := with(graph.OpAdd, b.Bitcast(b.withInteger(graph.OpShr, lower, 30), tensor.I32), func(s scaling) int64 { return s.quarters })
		if signed {
			quarters = b.Apply(graph.OpAdd, quarters, with(graph.OpAnd, negative, func(s scaling) int64 { return -2 * s.quarters }))
		}
		y, nudge = b.Apply(graph.OpAdd, y, b.withInteger(graph.OpShr, quarters, 2)), func(scaling) int64 { return 0 }
	} else if signed {
		y = b.Apply(graph.OpAdd, y, with(graph.OpAnd, negative, func(s scaling) int64 { return -2 * nudge(s) }))
	}
	y = with(graph.OpAdd, y, func(s scaling) int64 { return s.addend + nudge(s) })
	return with(graph.OpShr, y, func(s scaling) int64 { return s.right })
}

// mulHigh only shifts for a power of two, as one side of a quantised addition has.
func (b Builder) mulHigh(x, multipliers *graph.Value) *graph.Value {
	if m := multipliers.Splat(); m != nil && m.Int(0) > 1 && bits.OnesCount64(m.Bits(0)) == 1 {
		return b.withInteger(graph.OpShr, x, int64(32-bits.TrailingZeros64(m.Bits(0))))
	}
	return b.Apply(graph.OpMulHigh, x, multipliers)
}
