package nn

import (
	"errors"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// How many numbers a block holds.
const (
	ggufBlock      = 32
	ggufSuperBlock = 256
)

// blocks is a matrix of bytes with a block in each row. Its methods read the
// field at an offset, and give a row of values for each block.
type blocks struct {
	Builder
	bytes   *graph.Value
	numbers int
}

var ggufFormats = map[string]struct {
	numbers, bytes int
	decode         func(k blocks) *graph.Value
}{
	"q4_0": {ggufBlock, 18, func(k blocks) *graph.Value { return k.scaled(k.nibbles(2), 8) }},
	"q4_1": {ggufBlock, 20, func(k blocks) *graph.Value { return k.affine(k.nibbles(4)) }},
	"q5_0": {ggufBlock, 22, func(k blocks) *graph.Value { return k.scaled(k.fiveBits(2), 16) }},
	"q5_1": {ggufBlock, 24, func(k blocks) *graph.Value { return k.affine(k.fiveBits(4)) }},
	"q8_0": {ggufBlock, 34, func(k blocks) *graph.Value { return k.scaled(k.Bitcast(k.field(2, ggufBlock), tensor.I8), 0) }},
	"q8_1": {ggufBlock, 36, func(k blocks) *graph.Value { return k.scaled(k.Bitcast(k.field(4, ggufBlock), tensor.I8), 0) }},
	"iq4_nl": {ggufBlock, 18, func(k blocks) *graph.Value {
		return k.scaled(k.Gather(vectorOf(k.Builder, unevenLevels), k.nibbles(2)), 0)
	}},
	"mxfp4": {ggufBlock, 17, blocks.microscaled},
	"q2_k":  {ggufSuperBlock, 84, blocks.twoBitSuper},
}

var unevenLevels = []int8{-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113}

// DecodeGGUF reads a vector of bytes as an f32 tensor in one of GGUF's block formats, such as "q4_0".
func (b Builder) DecodeGGUF(bytes *graph.Value, format string, shape dim.Shape) *graph.Value {
	f, known := ggufFormats[format]
	if !known {
		b.Failf("the format %q%.0w", format, errors.ErrUnsupported)
	}
	b.CheckType(graph.Type{DType: tensor.F32, Shape: shape})
	if len(shape) == 0 || !dim.Mod(shape[len(shape)-1], dim.Const(f.numbers)).Is(0) {
		b.Failf("the rows of %s are not whole blocks of %d", shape, f.numbers)
	}
	rows := b.Reshape(bytes, dim.Shape{dim.Div(shape.Count(), dim.Const(f.numbers)), dim.Const(f.bytes)})
	return b.AssumeShape(f.decode(blocks{b, rows, f.numbers}), shape)
}

func (k blocks) shape() dim.Shape { return dim.Shape{k.bytes.Shape[0], dim.Const(k.numbers)} }

// field returns just that many bytes of each block.
func (k blocks) field(offset, length int) *graph.Value {
	return k.SliceAxis(k.bytes, 1, dim.Const(offset), dim.Const(length))
}

func (k blocks) half(offset int) *graph.Value {
	low, high := k.Convert(k.field(offset, 1), tensor.U16), k.Convert(k.field(offset+1, 1), tensor.U16)
	bits := k.Apply(graph.OpOr, low, k.withInteger(graph.OpShl, high, 8))
	return k.BroadcastTo(k.Convert(k.Bitcast(bits, tensor.F16), tensor.F32), k.shape())
}

// nibbles come as all the low halves of 16 bytes, and then all the high ones.
func (k blocks) nibbles(offset int) *graph.Value {
	return k.AssumeShape(k.Fields(k.field(offset, ggufBlock/2), 4, 1), k.shape())
}

// fiveBits come as the top bit of each, and then nibbles.
func (k blocks) fiveBits(offset int) *graph.Value {
	top := k.Unpack(k.field(offset, ggufBlock/8), 1, dim.Const(ggufBlock))
	return k.Apply(graph.OpOr, k.Convert(k.nibbles(offset+ggufBlock/8), tensor.I32), k.withInteger(graph.OpShl, k.Convert(top, tensor.I32), 4))
}

func (k blocks) scaled(codes *graph.Value, zero int64) *graph.Value {
	return k.Apply(graph.OpMul, k.Convert(k.withInteger(graph.OpSub, k.Convert(codes, tensor.I32), zero), tensor.F32), k.half(0))
}

func (k blocks) affine(codes *graph.Value) *graph.Value {
	return k.Apply(graph.OpAdd, k.scaled(codes, 0), k.half(2))
}

// microscaled takes a scale of 255 as the next power of two, where f8e8m0 has its NaN, and has no -0.
func (k blocks) microscaled() *graph.Value {
	exponent := k.field(0, 1)
	lower := k.decode(k.Bitcast(k.withInteger(graph.OpSub, exponent, 1), tensor.F8E8M0))
	halfScale := k.replace(lower, k.withInteger(graph.OpEq, exponent, 0), 0x1p-128)
	doubled := k.WithNumber(graph.OpAdd, k.Scale(k.decode(k.Bitcast(k.nibbles(1), tensor.F4E2M1)), 2), 0)
	return k.Elementwise(graph.OpMul, doubled, halfScale)
}

// twoBitSuper has a scale and an offset of 4 bits for each 16 codes. Each 32 bytes of those come as four planes.
func (k blocks) twoBitSuper() *graph.Value {
	factors := k.AssumeShape(k.repeatAlong(k.field(0, 16), 2, 16), k.shape())
	scale := k.Apply(graph.OpMul, k.half(80), k.Convert(k.withInteger(graph.OpAnd, factors, 15), tensor.F32))
	offset := k.Apply(graph.OpMul, k.half(82), k.Convert(k.withInteger(graph.OpShr, factors, 4), tensor.F32))
	planes := k.Fields(k.AssumeShape(k.field(16, 64), dim.Shape{k.shape()[0], dim.Const(2), dim.Const(32)}), 2, 2)
	return k.Apply(graph.OpSub, k.Apply(graph.OpMul, scale, k.Convert(k.AssumeShape(planes, k.shape()), tensor.F32)), offset)
}
