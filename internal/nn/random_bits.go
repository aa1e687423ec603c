package nn

import (
	"errors"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// halves returns the low and the high words of u64 values.
func (b Builder) halves(x *graph.Value) [2]*graph.Value {
	return [2]*graph.Value{b.Convert(x, tensor.U32), b.Convert(b.WithNumber(graph.OpShr, x, 32), tensor.U32)}
}

// JoinWords returns the u64 values that have the given low and high u32 words.
func (b Builder) JoinWords(low, high *graph.Value) *graph.Value {
	return b.Apply(graph.OpOr, b.Convert(low, tensor.U64), b.WithNumber(graph.OpShl, b.Convert(high, tensor.U64), 32))
}

// ThreefryBits draws u32 or u64 elements as XLA does, from a key and a counter that are u64 scalars.
// It also returns how far the counter moves.
func (b Builder) ThreefryBits(key, counter *graph.Value, t graph.Type) (bits *graph.Value, used dim.Expr) {
	draw := func(shape dim.Shape) [2]*graph.Value {
		return b.threefry(b.halves(key), b.Elementwise(graph.OpAdd, b.Convert(b.flatPositions(shape), tensor.U64), counter))
	}
	if t.DType == tensor.U64 {
		words := draw(t.Shape)
		return b.JoinWords(words[0], words[1]), t.Shape.Count()
	}
	if t.Rank() == 0 {
		return draw(nil)[0], dim.Const(1)
	}
	// The two words of a draw are neighbours along the first even axis, or else the longest.
	parity := func(size dim.Expr) dim.Expr { return dim.Mod(size, dim.Const(2)) }
	axis := slices.IndexFunc(t.Shape, func(size dim.Expr) bool { return !parity(size).Is(1) })
	switch sizes, fixed := t.Shape.Ints(); {
	case t.Rank() == 1:
		axis = 0
	case axis < 0 && fixed:
		axis = slices.Index(sizes, slices.Max(sizes))
	case axis < 0 || !parity(t.Shape[axis]).Is(0):
		b.Failf("ThreeFry bits of shape %s, whose order depends on which sizes are even%.0w", t.Shape, errors.ErrUnsupported)
	}
	half := slices.Clone(t.Shape)
	half[axis] = dim.CeilDiv(half[axis], dim.Const(2))
	words := draw(half)
	return b.SliceAxis(b.weave(axis, words[0], words[1]), axis, dim.Const(0), t.Shape[axis]), half.Count()
}

// PhiloxBits is [Builder.ThreefryBits] by Philox-4x32 of 10 rounds, whose counter has a low and a high half.
func (b Builder) PhiloxBits(key, low, high *graph.Value, t graph.Type) (bits *graph.Value, used dim.Expr) {
	b.CheckType(t)
	used = dim.CeilDiv(t.Shape.Count(), dim.Const(128/t.DType.Bits()))
	low, high = b.AddWide(b.Fill(low, dim.Shape{used}), b.Fill(high, dim.Shape{used}), b.Count(tensor.U64, used))
	k, lows, highs := b.halves(key), b.halves(low), b.halves(high)
	x := []*graph.Value{lows[0], lows[1], highs[0], highs[1]}
	for range 10 {
		p := b.halves(b.withInteger(graph.OpMul, b.Convert(x[0], tensor.U64), 0xD2511F53))
		q := b.halves(b.withInteger(graph.OpMul, b.Convert(x[2], tensor.U64), 0xCD9E8D57))
		x = []*graph.Value{
			b.Elementwise(graph.OpXor, b.Apply(graph.OpXor, q[1], x[1]), k[0]), q[0],
			b.Elementwise(graph.OpXor, b.Apply(graph.OpXor, p[1], x[3]), k[1]), p[0],
		}
		k = [2]*graph.Value{b.withInteger(graph.OpAdd, k[0], 0x9E3779B9), b.withInteger(graph.OpAdd, k[1], 0xBB67AE85)}
	}
	if t.DType == tensor.U64 {
		x = []*graph.Value{b.JoinWords(x[0], x[1]), b.JoinWords(x[2], x[3])}
	}
	return b.AssumeShape(b.SliceAxis(b.weave(0, x...), 0, dim.Const(0), t.Shape.Count()), t.Shape), used
}

// AddWide adds u64 values to 128-bit ones, which are given by their halves.
func (b Builder) AddWide(low, high, x *graph.Value) (sumLow, sumHigh *graph.Value) {
	sumLow = b.Apply(graph.OpAdd, low, x)
	return sumLow, b.Apply(graph.OpAdd, high, b.Convert(b.Apply(graph.OpLt, sumLow, low), tensor.U64))
}

// UniformBetween draws from low up to, but not including, high. They are scalars of any one type.
func (b Builder) UniformBetween(key RandomKey, shape dim.Shape, low, high *graph.Value) *graph.Value {
	low, high = b.Fill(low, shape), b.Fill(high, shape)
	if low.DType.IsFloat() {
		fraction := b.fractions(key, low.Type)[0]
		y := b.Apply(graph.OpAdd, b.Apply(graph.OpMul, b.oneMinus(fraction), b.Widen(low)), b.Apply(graph.OpMul, fraction, b.Widen(high)))
		y = b.Apply(graph.OpMax, b.Convert(y, low.DType), low)
		return b.Apply(graph.OpSelect, b.Apply(graph.OpLt, y, high), y, low) // rounding may have reached the end
	}
	words, first := b.threefry(key, b.flatPositions(shape)), b.Convert(low, tensor.U64)
	offset := b.Apply(graph.OpRem, b.JoinWords(words[0], words[1]), b.Apply(graph.OpSub, b.Convert(high, tensor.U64), first))
	return b.Convert(b.Apply(graph.OpAdd, first, offset), low.DType)
}
