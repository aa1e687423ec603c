package optimize

import (
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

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
