package nn

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Quantization says that a code q stands for the number (q - Zero) * Scale.
// Each of the two is one element for the whole tensor, or else a vector along
// Axis, or if Block is set has the tensor's shape but for Axis, along which each
// element serves that many.
type Quantization struct {
	Scale *graph.Value
	Zero  *graph.Value // nil for 0
	Axis  int          // not negative
	Block int
	// Overflow lets floating-point codes become infinite or NaN. Otherwise they saturate.
	Overflow bool
	// ZeroFirst adds the zero point before rounding to an integer, as StableHLO does.
	ZeroFirst bool
}

// spread repeats a scale or a zero point to fill shape.
func (b Builder) spread(x *graph.Value, q Quantization, shape dim.Shape) *graph.Value {
	if x.Shape.Count().Is(1) && x.Rank() <= 1 {
		return b.Fill(b.AssumeShape(x, nil), shape)
	}
	if q.Axis >= len(shape) || q.Block < 0 || q.Block > dim.MaxSize {
		b.Failf("cannot quantize %s along axis %d in blocks of %d", shape, q.Axis, q.Block)
	}
	size, block := shape[q.Axis], dim.Const(q.Block)
	if q.Block == 0 {
		if x.Rank() != 1 {
			b.Failf("scales and zero points without a block size must be scalars or vectors, not %s", x.Type)
		}
		return b.BroadcastFrom(x, shape, q.Axis)
	}
	blocks := slices.Clone(shape)
	blocks[q.Axis] = dim.CeilDiv(size, block)
	if x.Rank() != len(blocks) {
		b.Failf("blocks of %d in %s need scales and zero points of shape %s, not %s", q.Block, shape, blocks, x.Shape)
	}
	for axis, want := range blocks {
		b.RequireEqual(x.Shape[axis], want, "blocks of ", block, " in ", shape, " need scales and zero points of shape ", blocks, ", not ", x.Shape)
	}
	if blocks[q.Axis].Is(1) {
		return b.BroadcastTo(b.AssumeShape(x, blocks), shape)
	}
	repeated := slices.Insert(slices.Clone(blocks), q.Axis+1, block)
	x = b.Broadcast(b.AssumeShape(x, blocks), repeated, graph.OtherAxes(len(repeated), []int{q.Axis + 1}))
	blocks = slices.Clone(blocks)
	blocks[q.Axis] = blocks[q.Axis].Mul(block)
	return b.SliceAxis(b.AssumeShape(x, blocks), q.Axis, dim.Const(0), size)
}

// Dequantize returns the numbers that codes stand for, rounded once to a floating-point type.
func (b Builder) Dequantize(codes *graph.Value, q Quantization, to tensor.DType) *graph.Value {
	wide, exact := tensor.F32, tensor.F32
	if to == tensor.F64 {
		wide = tensor.F64
	}
	if codes.DType.IsInteger() && (q.Zero == nil || q.Zero.DType.IsInteger()) {
		exact = tensor.I32
	}
	x := b.Convert(b.decode(codes), exact)
	if q.Zero != nil {
		x = b.Apply(graph.OpSub, x, b.spread(b.Convert(b.decode(q.Zero), exact), q, x.Shape))
	}
	return b.Convert(b.Apply(graph.OpMul, b.Convert(x, wide), b.spread(b.Convert(b.decode(q.Scale), wide), q, x.Shape)), to)
}

// Quantize returns the nearest codes, dividing in the scale's type. For integers,
// halves go to even before the zero point is added, and NaN gives 0.
func (b Builder) Quantize(x *graph.Value, q Quantization, to tensor.DType) *graph.Value {
	scale := b.decode(q.Scale)
	x = b.Widen(b.Apply(graph.OpDiv, b.Convert(x, scale.DType), b.spread(scale, q, x.Shape)))
	if to.IsInteger() && !q.ZeroFirst {
		x = b.Apply(graph.OpRound, x)
	}
	if q.Zero != nil {
		// Adding 0 changes only the sign of a zero, which an integer does not have.
		zero := b.spread(b.Convert(b.decode(q.Zero), x.DType), q, x.Shape)
		if known := q.Zero.Splat(); known == nil || known.Bits(0) != 0 || !to.IsInteger() {
			x = b.Apply(graph.OpAdd, x, zero)
		}
	}
	if to.IsInteger() && q.ZeroFirst {
		x = b.Apply(graph.OpRound, x)
	}
	if to.IsStorage() && to.IsInteger() {
		x = b.clampTo(x, to)
	}
	return b.Cast(x, to, Rounding{Saturate: !q.Overflow}) // which clamps to the other integer types
}

// QuantizationFor returns the scale and u8 zero point that cover the whole of x, and 0.
func (b Builder) QuantizationFor(x *graph.Value) Quantization {
	ends := b.ReduceEach([]graph.Op{graph.OpMin, graph.OpMax}, []*graph.Value{x, x}, graph.AxisRange(0, x.Rank()))
	low, high := b.WithNumber(graph.OpMin, ends[0], 0), b.WithNumber(graph.OpMax, ends[1], 0)
	width := b.Apply(graph.OpSub, high, low)
	scale := b.Apply(graph.OpSelect, b.WithNumber(graph.OpEq, width, 0), b.Like(width, 1), b.WithNumber(graph.OpDiv, width, math.MaxUint8))
	return Quantization{Scale: scale, Zero: b.Quantize(b.Apply(graph.OpNeg, low), Quantization{Scale: scale}, tensor.U8)}
}
