package element

import (
	"math"

	"github.com/eyrie-ml/eyrie/internal/kernel"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Const returns a vector whose lanes all hold the element with the given storage bits.
func Const(b *kernel.Builder, t tensor.DType, lanes int, bits uint64) *kernel.Value {
	return b.Const(kernel.Type{Elem: kernel.ElemOf(t), Lanes: lanes}, kernel.Widen(kernel.Carrier(t), bits))
}

// FromIndex returns the vector first + lane*step, converted from i64 to t.
func FromIndex(b *kernel.Builder, t tensor.DType, lanes int, first, step *kernel.Value) *kernel.Value {
	words := kernel.Type{Elem: kernel.I32, Lanes: lanes}
	switch {
	case t.Bits() == 64:
		return convert(b, ramp(b, words.With(kernel.I64), first, step), tensor.I64, t)
	case t.IsInteger():
		return Narrow(b, t, ramp(b, words, first, step))
	}
	last := b.Add(first, b.Mul(step, b.Int(int64(lanes-1))))
	fits := b.Mul(b.Do(kernel.OpLe, b.Int(math.MinInt32), b.Do(kernel.OpMin, first, last)),
		b.Do(kernel.OpLe, b.Do(kernel.OpMax, first, last), b.Int(math.MaxInt32)))
	return b.If(fits,
		func() []*kernel.Value { return []*kernel.Value{convert(b, ramp(b, words, first, step), tensor.I32, t)} },
		func() []*kernel.Value { return []*kernel.Value{fromHugeIndex(b, t, words, first, step)} })[0]
}

func splat(b *kernel.Builder, t kernel.Type, index *kernel.Value) *kernel.Value {
	return b.Emit(kernel.OpSplat, t, 0, index)
}

func ramp(b *kernel.Builder, t kernel.Type, first, step *kernel.Value) *kernel.Value {
	offsets := b.Emit(kernel.OpIota, t, 0)
	switch n, known := step.Const(); {
	case known && n == 0:
		return splat(b, t, first)
	case !known || n != 1:
		offsets = b.Mul(offsets, splat(b, t, step))
	}
	return b.Add(splat(b, t, first), offsets)
}

// fromHugeIndex converts to a float or bool without 64-bit lanes, a lane at a time.
func fromHugeIndex(b *kernel.Builder, t tensor.DType, words kernel.Type, first, step *kernel.Value) *kernel.Value {
	zero := b.Const(words, 0)
	parts := b.For(b.Int(0), b.Int(int64(words.Lanes)), 1, []*kernel.Value{zero, zero}, func(lane *kernel.Value, parts []*kernel.Value) []*kernel.Value {
		here := b.Do(kernel.OpEq, b.Emit(kernel.OpIota, words, 0), splat(b, words, lane))
		for i, part := range shorten(b, b.Add(first, b.Mul(lane, step))) {
			parts[i] = b.Do(kernel.OpSelect, here, splat(b, words, part), parts[i])
		}
		return parts
	})
	significand := convert(b, parts[0], tensor.I32, t)
	if t == tensor.Bool {
		return significand
	}
	return Narrow(b, t, b.Mul(significand, b.Convert(kernel.OpBitcast, parts[1], kernel.F32)))
}

// shorten writes the index n as a product: a significand of up to 30 bits,
// rounded to odd, and the bits of an f32 that is a power of two with n's sign.
func shorten(b *kernel.Builder, n *kernel.Value) []*kernel.Value {
	const shift, steps = 4, 9
	n = b.Do(kernel.OpMax, n, b.Int(-math.MaxInt64))
	scale := b.Do(kernel.OpSelect, b.Do(kernel.OpLt, n, b.Int(0)), b.Int(int64(math.Float32bits(-1))), b.Int(int64(math.Float32bits(1))))
	magnitude := b.Do(kernel.OpMax, n, b.Sub(b.Int(0), n))
	return b.For(b.Int(0), b.Int(steps), 1, []*kernel.Value{magnitude, scale}, func(_ *kernel.Value, parts []*kernel.Value) []*kernel.Value {
		dropped := b.Int(2 << shift) // the last bit that stays is rebuilt from these
		sticky := b.Do(kernel.OpNe, b.Do(kernel.OpRem, parts[0], dropped), b.Int(0))
		shorter := b.Add(b.Mul(b.Do(kernel.OpDiv, parts[0], dropped), b.Int(2)), sticky)
		long := b.Do(kernel.OpLe, b.Int(1<<30), parts[0])
		return []*kernel.Value{b.Do(kernel.OpSelect, long, shorter, parts[0]), b.Add(parts[1], b.Mul(long, b.Int(shift<<23)))}
	})
}
