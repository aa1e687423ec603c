package optimize

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

const quad = 4

// byteDot multiplies centred codes x by constant weights y [B..., K..., N] four terms
// at a time. It returns nil unless the machine can do that exactly.
func (l *layout) byteDot(p product, x, y *graph.Value) *graph.Value {
	if x.DType != tensor.I16 || y.DType != tensor.I8 || p.k == 0 || !l.isConstant(y) || l.isConstant(x) ||
		!l.machine.ByteQuads && !l.machine.BytePairs {
		return nil
	}
	codes, zero := l.unsignedCodes(x)
	if codes == nil {
		return nil
	}
	attrs := graph.Attrs{DType: tensor.I32, Batch: p.b, Contract: p.k, Shape: y.Shape[y.Rank()-1:], Steps: []int{quad}}
	pack := graph.Attrs{Batch: p.b, Steps: []int{l.panelWidth(p, l.tileRows(p))}}
	if !l.machine.ByteQuads {
		if hasSmallWeights(y) {
			attrs.Steps = append(attrs.Steps, graph.SmallWeight)
		}
		if words := blockWords(p, codes, zero, y); words > 0 {
			return l.shortSumDot(p, codes, zero, y, words, attrs, pack)
		}
		if len(attrs.Steps) == 1 {
			return nil
		}
	}
	codes, words := l.inWords(codes, y, attrs)
	sums := l.Emit(graph.OpPackedDot, attrs, codes, l.Emit(graph.OpPack, pack, words)[0])[0]
	if isZero(zero) {
		return sums
	}
	totals := l.ReduceWith(graph.OpAdd, l.Convert(y, tensor.I32), graph.AxisRange(p.b, p.b+p.k))
	excess := l.Apply(graph.OpMul, totals, l.Fill(l.Convert(zero, tensor.I32), totals.Shape))
	return l.Apply(graph.OpSub, sums, l.broadcast(excess, sums.Shape, append(graph.AxisRange(0, p.b), sums.Rank()-1)))
}

// byteWeights returns the elements of the constant that y is a view of, if it is one.
func byteWeights(y *graph.Value) []int8 {
	source := y.Base().From(graph.OpConstant)
	if source == nil {
		return nil
	}
	weights, _ := tensor.Data[int8](source.Tensor)
	return weights
}

func hasSmallWeights(y *graph.Value) bool {
	weights := byteWeights(y)
	return len(weights) > 0 && !slices.ContainsFunc(weights, func(w int8) bool { return uint8(w+graph.SmallWeight) > 2*graph.SmallWeight })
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
