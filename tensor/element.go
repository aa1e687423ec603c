package tensor

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// Element is the set of Go types that stand for the element types.
type Element interface {
	bool | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 |
		Float16 | BFloat16 | float32 | float64 | complex64 | complex128
}

// DTypeOf returns the element type that T stands for.
func DTypeOf[T Element]() DType {
	switch any((*T)(nil)).(type) {
	case *bool:
		return Bool
	case *int8:
		return I8
	case *int16:
		return I16
	case *int32:
		return I32
	case *int64:
		return I64
	case *uint8:
		return U8
	case *uint16:
		return U16
	case *uint32:
		return U32
	case *uint64:
		return U64
	case *Float16:
		return F16
	case *BFloat16:
		return BF16
	case *float32:
		return F32
	case *complex64:
		return C64
	case *complex128:
		return C128
	default:
		return F64
	}
}

// Bits returns the bit pattern of element i, zero-extended. Like every
// accessor of single elements it counts in row-major order, and panics if i is
// out of range. Of a complex number these read the real part, and write it with
// an imaginary part of 0; [Tensor.Parts] reaches both.
func (t *Tensor) Bits(i int) uint64 {
	if t.dtype.IsComplex() {
		return t.Parts().Bits(2 * i)
	}
	switch t.dtype.Size() {
	case 1:
		return uint64(t.data[i] & t.dtype.byteMask())
	case 2:
		return uint64(binary.LittleEndian.Uint16(t.data[2*i:]))
	case 4:
		return uint64(binary.LittleEndian.Uint32(t.data[4*i:]))
	default:
		return binary.LittleEndian.Uint64(t.data[8*i:])
	}
}

// byteMask picks an element of one byte or less out of its byte.
func (t DType) byteMask() byte { return 0xff >> (8 - t.Bits()) }

// SetBits stores the low bits of v in element i. A Bool becomes true if v is not 0.
func (t *Tensor) SetBits(i int, v uint64) {
	if t.dtype == Bool {
		v = min(v, 1)
	}
	if t.dtype.IsComplex() {
		t.Parts().SetBits(2*i, v)
		t.Parts().SetBits(2*i+1, 0)
		return
	}
	switch t.dtype.Size() {
	case 1:
		t.data[i] = byte(v) & t.dtype.byteMask()
	case 2:
		binary.LittleEndian.PutUint16(t.data[2*i:], uint16(v))
	case 4:
		binary.LittleEndian.PutUint32(t.data[4*i:], uint32(v))
	default:
		binary.LittleEndian.PutUint64(t.data[8*i:], v)
	}
}

// Float returns the value of element i. Only a 64-bit integer can be rounded.
func (t *Tensor) Float(i int) float64 {
	if t.dtype.hasFormat() {
		return formats[t.dtype].Decode(int(t.Bits(i)))
	}
	switch t.dtype.Part() {
	case F32:
		return float64(math.Float32frombits(uint32(t.Bits(i))))
	case F64:
		return math.Float64frombits(t.Bits(i))
	case U64:
		return float64(t.Bits(i))
	default:
		return float64(t.Int(i))
	}
}

// SetFloat stores v in element i. A floating-point type rounds it once, to
// nearest even. What is too large becomes infinite, or for want of that NaN, or
// else the largest number. An integer type truncates and saturates v, and NaN
// gives 0. A Bool becomes true if v is not 0.
func (t *Tensor) SetFloat(i int, v float64) {
	if t.dtype.hasFormat() {
		t.SetBits(i, uint64(formats[t.dtype].Encode(v)))
		return
	}
	switch t.dtype.Part() {
	case F32:
		t.SetBits(i, uint64(math.Float32bits(float32(v))))
	case F64:
		t.SetBits(i, math.Float64bits(v))
	case Bool:
		t.SetBits(i, math.Float64bits(math.Abs(v)))
	default:
		t.SetBits(i, saturate(v, t.dtype))
	}
}

// Int returns element i, sign-extended or zero-extended. A U64 keeps its bits.
// A floating-point value is truncated and saturated, and NaN gives 0.
func (t *Tensor) Int(i int) int64 {
	switch {
	case t.dtype.Part().IsFloat():
		return int64(saturate(t.Float(i), I64))
	case t.dtype.IsSigned():
		unused := 64 - t.dtype.Bits()
		return int64(t.Bits(i)) << unused >> unused
	default:
		return int64(t.Bits(i))
	}
}

// SetInt stores v in element i. An integer type wraps around, a floating-point
// type rounds once, to nearest even, and a Bool becomes true if v is not 0.
func (t *Tensor) SetInt(i int, v int64) {
	switch {
	case t.dtype.Part() == F64:
		t.SetFloat(i, float64(v))
	case t.dtype.Part().IsFloat():
		t.SetFloat(i, roundToOdd(v))
	default:
		t.SetBits(i, uint64(v))
	}
}

// roundToOdd converts v so that rounding the result to a narrower type gives
// the same as rounding v: the bits that do not fit leave a trace in the last one.
func roundToOdd(v int64) float64 {
	magnitude := uint64(max(v, -v))
	if excess := bits.Len64(magnitude) - 53; excess > 0 && magnitude%(1<<excess) != 0 {
		magnitude = (magnitude>>excess | 1) << excess
	}
	return math.Copysign(float64(magnitude), float64(v))
}

// saturate returns the bits of the value of an integer type that v truncates to.
func saturate(v float64, dtype DType) uint64 {
	lowest, highest := int64(0), uint64(math.MaxUint64)>>(64-dtype.Bits())
	if dtype.IsSigned() {
		highest >>= 1
		lowest = -int64(highest) - 1
	}
	switch {
	case math.IsNaN(v):
		return 0
	case v <= float64(lowest):
		return uint64(lowest)
	case v >= float64(highest):
		return highest
	case v < 0:
		return uint64(int64(v))
	default:
		return uint64(v)
	}
}
