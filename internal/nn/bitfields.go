package nn

import (
	"math/bits"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Fields cuts each element of an unsigned tensor into fields of some bits, the
// lowest first, which it lays along a new axis.
func (b Builder) Fields(x *graph.Value, width, axis int) *graph.Value {
	x = b.repeatAlong(x, axis, x.DType.Bits()/width)
	if width == x.DType.Bits() {
		return x
	}
	shifts := b.withInteger(graph.OpMul, b.Iota(x.Type, axis), int64(width))
	return b.withInteger(graph.OpAnd, b.Apply(graph.OpShr, x, shifts), 1<<width-1)
}

// Unpack returns the first count fields along the last axis of an unsigned tensor.
func (b Builder) Unpack(x *graph.Value, width int, count dim.Expr) *graph.Value {
	if x.Rank() == 0 {
		b.Failf("cannot unpack a scalar")
	}
	return b.joinLastAxes(b.Fields(x, width, x.Rank()), count)
}

// joinLastAxes makes one axis of the last two, and keeps its first count elements.
func (b Builder) joinLastAxes(x *graph.Value, count dim.Expr) *graph.Value {
	last := x.Rank() - 2
	x = b.AssumeShape(x, append(slices.Clone(x.Shape[:last]), x.Shape[last:].Count()))
	return b.SliceAxis(x, last, dim.Const(0), count)
}

// Packing says how codes below Radix lie in words. Each Group of them is one
// number, lowest digit first, in as few bits as any such number needs. The
// numbers follow each other with no gaps, lowest bit first.
type Packing struct {
	Radix, Group int
	Word         tensor.DType
}

// groupBits returns the width of a group's number.
func (b Builder) groupBits(p Packing) int {
	if p.Radix < 2 || p.Radix > 256 || p.Group < 1 {
		b.Failf("cannot pack groups of %d codes of radix %d", p.Group, p.Radix)
	}
	limit := uint64(1)
	for range p.Group {
		var high uint64
		if high, limit = bits.Mul64(limit, uint64(p.Radix)); high != 0 || int64(limit) < 0 {
			b.Failf("%d codes of radix %d do not fit in 63 bits", p.Group, p.Radix)
		}
	}
	return bits.Len64(limit - 1)
}

// PackCodes packs the last axis of a u8 tensor. Zeros fill the last group and word.
func (b Builder) PackCodes(x *graph.Value, p Packing) *graph.Value {
	width := b.groupBits(p)
	numbers := b.fromDigits(x, p.Radix, p.Group)
	stream := b.Convert(b.SliceAxis(b.Fields(numbers, 1, x.Rank()), x.Rank(), dim.Const(0), dim.Const(width)), tensor.U8)
	return b.Convert(b.fromDigits(b.joinLastAxes(stream, stream.Shape[x.Rank()-1:].Count()), 2, p.Word.Bits()), p.Word)
}

// UnpackCodes undoes PackCodes for rows of count codes.
func (b Builder) UnpackCodes(x *graph.Value, p Packing, count dim.Expr) *graph.Value {
	width, last := b.groupBits(p), x.Rank()-1
	length := dim.CeilDiv(count, dim.Const(p.Group)).Times(int64(width))
	words := dim.CeilDiv(length, dim.Const(p.Word.Bits()))
	b.RequireEqual(x.Shape[last], words, count, " codes take ", words, " words, not ", x.Shape[last])
	if p.Radix == 1<<width && p.Word.Bits()%width == 0 {
		return b.Convert(b.Unpack(x, width, count), tensor.U8)
	}
	numbers := b.repeatAlong(b.fromDigits(b.Unpack(x, 1, length), 2, width), last+1, p.Group)
	digits := b.withInteger(graph.OpRem, b.Elementwise(graph.OpDiv, numbers, b.powers(p.Radix, p.Group)), int64(p.Radix))
	return b.joinLastAxes(b.Convert(digits, tensor.U8), count)
}

// fromDigits reads each group along the last axis as a u64, lowest digit first.
func (b Builder) fromDigits(x *graph.Value, radix, group int) *graph.Value {
	last := x.Rank() - 1
	groups := dim.CeilDiv(x.Shape[last], dim.Const(group))
	x = b.ZeroExtend(x, last, groups.Times(int64(group)))
	x = b.AssumeShape(x, append(slices.Clone(x.Shape[:last]), groups, dim.Const(group)))
	return b.ReduceWith(graph.OpAdd, b.Elementwise(graph.OpMul, b.Convert(x, tensor.U64), b.powers(radix, group)), []int{last + 1})
}

func (b Builder) powers(radix, count int) *graph.Value {
	powers := []uint64{1}
	for len(powers) < count {
		powers = append(powers, powers[len(powers)-1]*uint64(radix))
	}
	return vectorOf(b, powers)
}
