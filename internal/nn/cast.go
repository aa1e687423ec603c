package nn

import (
	"cmp"
	"math"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/minifloat"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Rounding says how a number that a floating-point storage type lacks gets into it.
// The zero value does what [tensor.Tensor.SetFloat] does.
type Rounding struct {
	Saturate bool          // what is too large becomes the largest number, even an infinity
	Power    PowerRounding // for f8e8m0; other types round to nearest even
}

// PowerRounding is a way to round to a power of two.
type PowerRounding uint8

// The ways. NearestPower takes halves up.
const (
	NearestPower PowerRounding = iota
	PowerAbove
	PowerBelow
)

// Cast is Convert for all types, the storage types included. A float becomes a
// storage integer by rounding to nearest even, and is 0 if that is out of range.
func (b Builder) Cast(x *graph.Value, to tensor.DType, r Rounding) *graph.Value {
	if x.DType == to {
		return x
	}
	switch x = b.decode(x); {
	case !to.IsStorage():
		return b.Convert(x, to)
	case to.IsFloat():
		return b.Bitcast(b.Convert(b.encodeFloat(x, minifloat.Named(to.String()), r), tensor.U8), to)
	case x.DType.IsFloat():
		x = b.Apply(graph.OpRound, x)
		x = b.Convert(b.replace(x, b.Apply(graph.OpNe, x, b.clampTo(x, to)), 0), tensor.I32)
	}
	return b.Bitcast(b.Convert(x, tensor.U8), to)
}

// clampTo limits floats to the range of an integer type.
func (b Builder) clampTo(x *graph.Value, to tensor.DType) *graph.Value {
	low, span := 0.0, math.Ldexp(1, to.Bits())
	if to.IsSigned() {
		low = -span / 2
	}
	return b.Clamp(x, low, low+span-1)
}

// decode returns the numbers that a storage type holds, as f32 or i32. It leaves other types alone.
func (b Builder) decode(x *graph.Value) *graph.Value {
	if !x.DType.IsStorage() {
		return x
	}
	bytes, half := b.Bitcast(x, tensor.U8), float64(int(1)<<(x.DType.Bits()-1))
	switch {
	case x.DType.IsFloat():
		return b.decodeFloat(b.Convert(bytes, tensor.I32), minifloat.Named(x.DType.String()))
	case x.DType.IsSigned():
		return b.WithNumber(graph.OpSub, b.Convert(b.WithNumber(graph.OpXor, bytes, half), tensor.I32), half)
	}
	return b.Convert(bytes, tensor.I32)
}

// FloatFromBits returns, as f32, the numbers that integers hold in a format of package minifloat.
func (b Builder) FloatFromBits(bits *graph.Value, format string) *graph.Value {
	return b.decodeFloat(b.Convert(bits, tensor.I32), minifloat.Named(format))
}

// FloatToBits rounds to a format of package minifloat, and returns the bits in an integer type.
func (b Builder) FloatToBits(x *graph.Value, format string, to tensor.DType) *graph.Value {
	f := minifloat.Named(format)
	if f.Bias+f.Fraction > single.bias { // counting its denormals would overflow an f32
		x = b.Convert(x, tensor.F64)
	}
	return b.Convert(b.encodeFloat(x, f, Rounding{}), to)
}

// Wrap keeps the low bits of integers, and extends them as the sign of x's type says.
func (b Builder) Wrap(x *graph.Value, bits int) *graph.Value {
	spare := int64(x.DType.Bits() - bits)
	if spare <= 0 {
		return x
	}
	return b.withInteger(graph.OpShr, b.withInteger(graph.OpShl, x, spare), spare)
}

// carrier is a float whose bits are worked on as an integer.
type carrier struct {
	float, integer tensor.DType
	fraction, bias int
}

var (
	single = carrier{tensor.F32, tensor.I32, 23, 127}
	double = carrier{tensor.F64, tensor.I64, 52, 1023}
)

// decodeFloat never computes with an f32 denormal, which some processors do slowly.
func (b Builder) decodeFloat(code *graph.Value, f minifloat.Format) *graph.Value {
	magnitude := b.withInteger(graph.OpAnd, code, ^int64(f.Sign))
	moved := b.withInteger(graph.OpShl, magnitude, int64(single.fraction-f.Fraction))
	x := b.Bitcast(b.withInteger(graph.OpAdd, moved, int64(single.bias-f.Bias)<<single.fraction), tensor.F32)
	lowest := b.withInteger(graph.OpLt, magnitude, 1<<f.Fraction)
	if f.Sign == 0 {
		x = b.replace(x, lowest, math.Ldexp(1, -f.Bias))
	} else {
		x = b.Apply(graph.OpSelect, lowest, b.Scale(b.Convert(magnitude, tensor.F32), math.Ldexp(1, 1-f.Bias-f.Fraction)), x)
	}
	if f.NaN == f.Sign {
		x = b.replace(x, b.withInteger(graph.OpEq, code, int64(f.NaN)), math.NaN())
	} else if f.NaN != 0 {
		x = b.replace(x, b.above(magnitude, f.Largest), math.NaN())
	}
	if f.Infinity != 0 {
		x = b.replace(x, b.withInteger(graph.OpEq, magnitude, int64(f.Infinity)), math.Inf(1))
	}
	return b.Apply(graph.OpSelect, b.Apply(graph.OpEq, code, magnitude), x, b.Apply(graph.OpNeg, x))
}

// above reports where the integer x is more than a limit.
func (b Builder) above(x *graph.Value, limit int) *graph.Value {
	return b.Apply(graph.OpLt, b.Like(x, float64(limit)), x)
}

// encodeFloat returns the bits of x in a format, as an integer.
func (b Builder) encodeFloat(x *graph.Value, f minifloat.Format, r Rounding) *graph.Value {
	c := single
	if x.DType != tensor.F32 && x.DType.Bits() >= 32 { // or it would be rounded twice
		c = double
	}
	x = b.Convert(x, c.float)
	if f.Sign == 0 {
		return b.encodePower(x, c, f, r)
	}
	size, dropped := b.Apply(graph.OpAbs, x), int64(c.fraction-f.Fraction)
	bits := b.withInteger(graph.OpSub, b.Bitcast(size, c.integer), int64(c.bias-f.Bias)<<c.fraction)
	odd := b.withInteger(graph.OpAnd, b.withInteger(graph.OpShr, bits, dropped), 1)
	normal := b.withInteger(graph.OpShr, b.Apply(graph.OpAdd, b.withInteger(graph.OpAdd, bits, 1<<(dropped-1)-1), odd), dropped)
	denormal := b.Convert(b.Apply(graph.OpRound, b.Scale(size, math.Ldexp(1, f.Bias-1+f.Fraction))), c.integer)
	code := b.Apply(graph.OpSelect, b.WithNumber(graph.OpLt, size, math.Ldexp(1, 1-f.Bias)), denormal, normal)
	overflow := f.Overflow()
	if r.Saturate {
		overflow = f.Largest
	}
	code = b.replace(code, b.above(code, f.Largest), float64(overflow))
	negative := b.isNegative(b.Bitcast(x, c.integer))
	if f.NaN == f.Sign {
		negative = b.Apply(graph.OpAnd, negative, b.above(code, 0))
	}
	code = b.replace(code, b.IsNaN(x), float64(cmp.Or(f.NaN, f.Sign)))
	return b.Apply(graph.OpSelect, negative, b.withInteger(graph.OpOr, code, int64(f.Sign)), code)
}

// encodePower ignores the sign, and takes what is too small to the smallest power.
func (b Builder) encodePower(x *graph.Value, c carrier, f minifloat.Format, r Rounding) *graph.Value {
	// Doubling makes the smallest power a normal f32.
	size := b.WithNumber(graph.OpMax, b.Apply(graph.OpAbs, x), math.Ldexp(1, -f.Bias))
	tiny := b.WithNumber(graph.OpLt, size, 1)
	bits := b.Bitcast(b.Apply(graph.OpSelect, tiny, b.Scale(size, 2), size), c.integer)
	carry := [...]int64{NearestPower: 1 << (c.fraction - 1), PowerAbove: 1<<c.fraction - 1, PowerBelow: 0}[r.Power]
	code := b.withInteger(graph.OpShr, b.withInteger(graph.OpAdd, bits, carry), int64(c.fraction))
	code = b.withInteger(graph.OpSub, b.Apply(graph.OpSub, code, b.Convert(tiny, c.integer)), int64(c.bias-f.Bias))
	overflow := f.NaN
	if r.Saturate {
		overflow = f.Largest
	}
	return b.replace(b.withInteger(graph.OpMin, code, int64(overflow)), b.IsNaN(x), float64(f.NaN))
}
