package onnx

import (
	"slices"
	"strings"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

var packedOperators = table{
	"DequantizePacked":                   {1, dequantizePacked},
	"Pack":                               {1, packCodes},
	"Unpack":                             {2, unpackCodes},
	"com.microsoft.GatherBlockQuantized": {4, gatherBlockQuantized},
	"com.microsoft.MatMulNBits":          {6, matMulNBits},
}

// bytes returns an input that must be u8.
func (n *node) bytes(i int) *graph.Value {
	if x := n.in(i); x.DType != tensor.U8 {
		n.Failf("input %d of %s is %s, not u8", i+1, n.proto.opType, x.DType)
	}
	return n.in(i)
}

func (n *node) packing(word tensor.DType) nn.Packing {
	bits, p := n.integer("bits", 0), nn.Packing{Radix: n.integer("radix", 0), Group: n.integer("group_size", 0), Word: word}
	switch {
	case word != tensor.U8 && word != tensor.U32:
		n.Failf("words are u8 or u32, not %s", word)
	case bits < 0 || bits > 8 || (bits == 0) == (p.Radix == 0 && p.Group == 0):
		n.Failf(`%s needs either "bits" from 1 to 8, or "radix" and "group_size"`, n.proto.opType)
	case bits > 0:
		p.Radix, p.Group = 1<<bits, 1
	}
	return p
}

// withAxisLast applies f to x with the node's axis moved to the end, and moves it back.
func (n *node) withAxisLast(x *graph.Value, f func(*graph.Value) *graph.Value) *graph.Value {
	axis := n.axis(n.integer("axis", -1), x.Rank())
	order := append(graph.OtherAxes(x.Rank(), []int{axis}), axis)
	return n.Transpose(f(n.Transpose(x, order)), graph.Invert(order))
}

func packCodes(n *node) *graph.Value {
	p := n.packing(n.typeAttribute("output_type", tensor.U8))
	return n.withAxisLast(n.bytes(0), func(x *graph.Value) *graph.Value { return n.PackCodes(x, p) })
}

func unpackCodes(n *node) *graph.Value {
	p, count := n.packing(n.in(0).DType), n.sizes(1)
	if len(count) != 1 {
		n.Failf("the count is %s, not a scalar", n.in(1).Type)
	}
	n.Require(count[0], "the count ", count[0], " is negative")
	return n.withAxisLast(n.in(0), func(x *graph.Value) *graph.Value { return n.UnpackCodes(x, p, dim.Max(count[0], dim.Const(0))) })
}

func dequantizePacked(n *node) *graph.Value {
	format, to := n.required("format", kindString).text, n.typeAttribute("output_dtype", tensor.F32)
	name, found := strings.CutPrefix(format, "gguf:")
	if !found || !to.IsFloat() {
		n.Failf("cannot decode the format %q to %s", format, to)
	}
	return n.Convert(n.DecodeGGUF(n.bytes(0), name, dim.Fixed(n.ints("shape", nil)...)), to)
}

// codeBits returns the width of the codes in a byte.
func (n *node) codeBits() int {
	bits := n.integer("bits", 4)
	if bits != 2 && bits != 4 && bits != 8 {
		n.check(unsupported("codes of %d bits", bits))
	}
	return bits
}

// packedZero returns zero points that are packed as the codes are, or else the middle code.
func (n *node) packedZero(i, bits int, shape dim.Shape) *graph.Value {
	if n.optional(i) == nil {
		return n.Integer(tensor.U8, 1<<(bits-1))
	}
	last := len(shape) - 1
	bytes := append(slices.Clone(shape[:last]), dim.CeilDiv(shape[last], dim.Const(8/bits)))
	return n.Unpack(n.Reshape(n.bytes(i), bytes), bits, shape[last])
}

func matMulNBits(n *node) *graph.Value {
	n.ignore("accuracy_level") // the least that is asked for
	if n.optional(4) != nil || n.flag("weight_prepacked") {
		n.check(unsupported("g_idx or prepacked weights"))
	}
	x, bits := n.floatInput(), n.codeBits()
	terms, columns, block := n.extent("K", 0), n.extent("N", 0), n.extent("block_size", 8)
	if x.Rank() == 0 || !dim.Mod(block, dim.Const(8)).Is(0) {
		n.Failf("cannot multiply %s by blocks of %s", x.Type, block)
	}
	blocks := dim.Shape{columns, dim.CeilDiv(terms, block)}
	padded, last := blocks[1].Mul(block), x.Rank()-1
	n.RequireEqual(x.Shape[last], terms, "cannot multiply ", x.Shape, " by weights with ", terms, " rows")
	wide := n.ZeroExtend(n.Widen(n.AssumeShape(x, append(slices.Clone(x.Shape[:last]), terms))), last, padded)

	q := nn.Quantization{Scale: n.Reshape(n.in(2), blocks), Axis: 1, Block: int(block.Guess())}
	if zero := n.optional(3); zero != nil && zero.DType.IsFloat() {
		q.Zero = n.Reshape(zero, blocks)
	} else {
		q.Zero = n.packedZero(3, bits, blocks)
	}
	codes := n.Unpack(n.Reshape(n.bytes(1), dim.Shape{columns, dim.Div(padded, dim.Const(8/bits))}), bits, padded)
	y := n.Dot(wide, n.Transpose(n.Dequantize(codes, q, wide.DType), []int{1, 0}), 0, 1)
	if bias := n.optional(5); bias != nil {
		y = n.Apply(graph.OpAdd, y, n.BroadcastTo(n.Widen(bias), y.Shape))
	}
	return n.Convert(y, x.DType)
}

func gatherBlockQuantized(n *node) *graph.Value {
	codes, scale := n.in(0), n.in(2)
	axis := n.axis(n.integer("gather_axis", 0), codes.Rank())
	q := nn.Quantization{Zero: n.optional(3), Axis: n.axis(n.integer("quantize_axis", 1), codes.Rank()), Block: n.integer("block_size", 128)}
	if scale.Rank() != codes.Rank() || !scale.DType.IsFloat() {
		n.Failf("scales %s do not suit data %s", scale.Type, codes.Type)
	}
	if n.ignore("bits"); codes.DType == tensor.U8 {
		bits := n.codeBits()
		codes = n.Unpack(codes, bits, codes.Shape[codes.Rank()-1].Times(int64(8/bits)))
		q.Zero = n.packedZero(3, bits, scale.Shape)
	}
	blocks := slices.Clone(codes.Shape)
	if q.Block == 0 { // one for the whole axis
		q.Block = dim.MaxSize
	}
	blocks[q.Axis] = scale.Shape[q.Axis]
	q.Scale = n.BroadcastTo(scale, blocks)
	return n.TakeOrZero(n.Dequantize(codes, q, scale.DType), n.in(1), axis)
}
