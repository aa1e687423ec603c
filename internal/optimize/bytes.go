package optimize

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

const (
	quad       = 4
	blockTerms = graph.BlockWords * quad
	// Fewer columns than this do not pay for measuring the rows.
	leastShortSumColumns = 128
)

// byteDot multiplies centred codes x by constant weights y [B..., K..., N] four terms
// at a time. It returns nil unless the machine can do that exactly.
func (l *layout) byteDot(p product, x, y *graph.Value) *graph.Value {
	if x.DType != tensor.I16 || y.DType != tensor.I8 || p.k == 0 || !l.isConstant(y) || l.isConstant(x) ||
		!l.machine.ByteQuads && (!l.machine.BytePairs || !hasSmallWeights(y)) {
		return nil
	}
	codes, zero := l.unsignedCodes(x)
	if codes == nil {
		return nil
	}
	attrs := graph.Attrs{DType: tensor.I32, Batch: p.b, Contract: p.k, Shape: y.Shape[y.Rank()-1:], Steps: []int{quad}}
	pack := graph.Attrs{Batch: p.b, Steps: []int{l.panelWidth(p, l.tileRows(p))}}
	if !l.machine.ByteQuads {
		attrs.Steps = append(attrs.Steps, graph.SmallWeight)
		if v := l.shortSumDot(p, codes, zero, y, attrs, pack); v != nil {
			return v
		}
	}
	codes, words := l.inWords(codes, y, attrs)
	sums := l.Emit(graph.OpPackedDot, attrs, codes, l.Emit(graph.OpPack, pack, words)[0])[0]
	if known := zero.Splat(); known != nil && known.Int(0) == 0 {
		return sums
	}
	totals := l.ReduceWith(graph.OpAdd, l.Convert(y, tensor.I32), graph.AxisRange(p.b, p.b+p.k))
	excess := l.Apply(graph.OpMul, totals, l.Fill(l.Convert(zero, tensor.I32), totals.Shape))
	return l.Apply(graph.OpSub, sums, l.broadcast(excess, sums.Shape, append(graph.AxisRange(0, p.b), sums.Rank()-1)))
}

func hasSmallWeights(y *graph.Value) bool {
	source := y.Base().From(graph.OpConstant)
	if source == nil {
		return false
	}
	weights, _ := tensor.Data[int8](source.Tensor)
	return !slices.ContainsFunc(weights, func(w int8) bool { return uint8(w+graph.SmallWeight) > 2*graph.SmallWeight })
}

// unsignedCodes returns a u8 tensor and a u8 scalar whose difference is x, or nils.
func (l *layout) unsignedCodes(x *graph.Value) (codes, zero *graph.Value) {
	n := x.Node
	switch {
	case n == nil:
	case n.Op.IsView():
		if codes, zero = l.unsignedCodes(n.Args[0]); codes != nil {
			return l.Copy(n, []*graph.Value{codes})[0], zero
		}
	case n.Op == graph.OpPad && isZero(n.Args[1]):
		if codes, zero = l.unsignedCodes(n.Args[0]); codes != nil {
			return l.Copy(n, []*graph.Value{codes, zero})[0], zero
		}
	case widensCodes(n):
		return l.unsigned(n.Args[0]), l.unsigned(l.Integer(n.Args[0].DType, 0))
	case n.Op == graph.OpSub:
		if widened := n.Args[0].From(graph.OpConvert); widened != nil && widensCodes(widened) {
			if zero = l.oneCode(n.Args[1].Base(), widened.Args[0].DType); zero != nil {
				return l.unsigned(widened.Args[0]), l.unsigned(zero)
			}
		}
	}
	return nil, nil
}

func isZero(v *graph.Value) bool { return v.Splat() != nil && v.Splat().Bits(0) == 0 }

// oneCode returns the scalar of a type that all of v was widened from, or nil.
func (l *layout) oneCode(v *graph.Value, dtype tensor.DType) *graph.Value {
	if n := v.From(graph.OpConvert); n != nil && n.Args[0].DType == dtype {
		if v = n.Args[0].Base(); v.Shape.Count().Is(1) {
			return l.AssumeShape(v, nil)
		}
	}
	if code := commonValue(v); code != nil && (dtype == tensor.U8 && *code == int64(uint8(*code)) || dtype == tensor.I8 && *code == int64(int8(*code))) {
		return l.Integer(dtype, *code)
	}
	return nil
}

// unsigned adds 128 to signed codes.
func (l *layout) unsigned(codes *graph.Value) *graph.Value {
	const middle = 128
	if codes.DType == tensor.U8 {
		return codes
	}
	if known := codes.Splat(); known != nil {
		return l.Fill(l.Integer(tensor.U8, known.Int(0)+middle), codes.Shape)
	}
	return l.Apply(graph.OpXor, l.Bitcast(codes, tensor.U8), l.Fill(l.Integer(tensor.U8, middle), codes.Shape))
}

// shortSumDot returns a dot that sums blocks of terms in 16 bits (see [graph.OpPackedDot]), or nil if its
// sizes do not suit. By Cauchy and Schwarz no such sum exceeds the length of its codes times that of its weights.
func (l *layout) shortSumDot(p product, codes, zero, y *graph.Value, attrs, pack graph.Attrs) *graph.Value {
	terms, columns := y.Shape[:y.Rank()-1], y.Shape[y.Rank()-1]
	blocks := int(terms.Count().Guess() / blockTerms)
	if p.b > 0 || len(nonUnitAxes(terms)) != 1 || blocks < 2 || !terms.Count().Is(int64(blocks*blockTerms)) ||
		columns.Guess() < leastShortSumColumns || p.m+2 > graph.MaxRank || !isContiguous(codes, p.m+nonUnitAxes(terms)[0]) {
		return nil
	}
	codes = l.AssumeShape(codes, slices.Concat(codes.Shape[:p.m], dim.Fixed(blocks, blockTerms)))
	y = l.AssumeShape(y, append(dim.Fixed(blocks, blockTerms), columns))
	longest := func(v *graph.Value, summed, compared []int) *graph.Value {
		return l.ReduceWith(graph.OpMax, l.ReduceWith(graph.OpAdd, l.Apply(graph.OpMul, v, v), summed), compared)
	}

	// The two halves of a word have sums of their own.
	halves := l.Convert(l.AssumeShape(y, append(dim.Fixed(blocks, graph.BlockWords, 2, 2), columns)), tensor.I32)
	blockSums := l.words(l.Convert(l.ReduceWith(graph.OpAdd, halves, []int{1, 3}), tensor.I16), 1, 2)
	blockSums = l.Emit(graph.OpPack, pack, l.AssumeShape(blockSums, dim.Shape{dim.Const(blocks), columns}))[0]
	weights := l.Apply(graph.OpMax, longest(halves, []int{1, 3}, []int{0, 1, 2}), l.Integer(tensor.I32, 1))
	limit := l.Apply(graph.OpDiv, l.Integer(tensor.I32, math.MaxInt16*math.MaxInt16), weights)

	centred := l.Apply(graph.OpSub, l.Convert(codes, tensor.I32), l.Fill(l.Convert(zero, tensor.I32), codes.Shape))
	rows := longest(centred, []int{p.m + 1}, []int{p.m})
	attrs.Contract = 2
	return l.Emit(graph.OpPackedDot, attrs, codes, l.Emit(graph.OpPack, pack, l.words(y, 1, quad))[0],
		zero, blockSums, l.Apply(graph.OpSub, l.Fill(limit, rows.Shape), rows))[0]
}
