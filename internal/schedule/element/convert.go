package element

import (
	"math"

	"github.com/eyrie-ml/eyrie/internal/kernel"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Narrow wraps or rounds lanes of kernel.ElemOf(t) to values that t can hold.
// A sum that was kept wider, such as a dot product's, needs it before [Apply].
func Narrow(b *kernel.Builder, t tensor.DType, x *kernel.Value) *kernel.Value {
	switch t {
	case tensor.U8, tensor.U16:
		return with(b, kernel.OpAnd, x, 1<<t.Bits()-1)
	case tensor.I8, tensor.I16:
		spare := int64(32 - t.Bits())
		return with(b, kernel.OpShr, with(b, kernel.OpShl, x, spare), spare)
	case tensor.F16:
		return b.Convert(kernel.OpHalfToFloat, b.Convert(kernel.OpFloatToHalf, x, kernel.I32), kernel.F32)
	case tensor.BF16:
		return b.RoundToBFloat(x)
	}
	return x
}

func with(b *kernel.Builder, op kernel.Op, x *kernel.Value, bits int64) *kernel.Value {
	return b.Do(op, x, b.Const(x.Type, bits))
}

func convert(b *kernel.Builder, x *kernel.Value, from, to tensor.DType) *kernel.Value {
	result := x.Type.With(kernel.ElemOf(to))
	switch {
	case from == to:
		return x
	case to == tensor.Bool:
		return with(b, kernel.OpNe, x, 0)
	case from == tensor.Bool && to.IsFloat():
		return b.Do(kernel.OpSelect, x, b.Float(result, 1), b.Float(result, 0))
	case from == tensor.Bool:
		return b.Do(kernel.OpSelect, x, b.Const(result, 1), b.Const(result, 0))
	case to == tensor.F16 || to == tensor.BF16:
		return Narrow(b, to, roundToOdd(b, x, from))
	case from.IsFloat() && to.Bits() < 32:
		return saturateNarrow(b, x, to)
	case from.IsFloat():
		return b.Convert(conversionOf(to), x, result.Elem)
	}
	return Narrow(b, to, b.Convert(conversionOf(from), x, result.Elem))
}

// conversionOf returns the op that converts from or to t.
func conversionOf(t tensor.DType) kernel.Op {
	if needsUnsigned(t) {
		return kernel.OpConvertU
	}
	return kernel.OpConvert
}

func saturateNarrow(b *kernel.Builder, x *kernel.Value, to tensor.DType) *kernel.Value {
	lowest, span := 0.0, math.Ldexp(1, to.Bits())
	if to.IsSigned() {
		lowest = -span / 2
		x = b.Do(kernel.OpSelect, b.Do(kernel.OpEq, x, x), x, b.Float(x.Type, 0))
	}
	x = b.Do(kernel.OpLarger, x, b.Float(x.Type, lowest)) // NaN gives the second operand.
	x = b.Do(kernel.OpSmaller, x, b.Float(x.Type, lowest+span-1))
	return b.Convert(kernel.OpConvertInRange, x, kernel.I32)
}

// roundToOdd converts to F32 in such a way that rounding further, to 16 bits,
// gives what rounding x once would: an inexact result gets a last bit of 1.
func roundToOdd(b *kernel.Builder, x *kernel.Value, from tensor.DType) *kernel.Value {
	if from.IsInteger() {
		if from.Bits() >= 32 {
			x = b.FitFloat(x, from.IsSigned())
		}
		x = b.Convert(conversionOf(from), x, x.Type.Elem.AsFloat())
	}
	if x.Type.Elem == kernel.F32 {
		return x
	}
	nearest := b.Convert(kernel.OpConvert, x, kernel.F32)
	back, bits := b.Convert(kernel.OpConvert, nearest, kernel.F64), b.Convert(kernel.OpBitcast, nearest, kernel.I32)
	grew := b.Do(kernel.OpLt, b.Do(kernel.OpAbs, x), b.Do(kernel.OpAbs, back))
	truncated := b.Do(kernel.OpSelect, grew, with(b, kernel.OpSub, bits, 1), bits)
	odd := b.Do(kernel.OpSelect, b.Do(kernel.OpEq, x, back), bits, with(b, kernel.OpOr, truncated, 1))
	return b.Convert(kernel.OpBitcast, odd, kernel.F32)
}

// bitcast may make a signalling NaN quiet where it is an f16, which is held as a number.
func bitcast(b *kernel.Builder, x *kernel.Value, from, to tensor.DType) *kernel.Value {
	if bits := min(from.Bits(), to.Bits()); bits < 8 { // the rest of its byte may hold anything
		x = with(b, kernel.OpAnd, x, 1<<bits-1)
	}
	from, to = kernel.Carrier(from), kernel.Carrier(to)
	switch from {
	case to:
		return x
	case tensor.F16:
		x = b.Convert(kernel.OpFloatToHalf, x, kernel.I32)
	case tensor.BF16:
		x = with(b, kernel.OpShrU, b.Convert(kernel.OpBitcast, x, kernel.I32), 16)
	}
	switch to {
	case tensor.F16:
		return b.Convert(kernel.OpHalfToFloat, Narrow(b, tensor.U16, x), kernel.F32)
	case tensor.BF16:
		return b.Convert(kernel.OpBitcast, with(b, kernel.OpShl, x, 16), kernel.F32)
	}
	return Narrow(b, to, b.Convert(kernel.OpBitcast, x, kernel.ElemOf(to)))
}
