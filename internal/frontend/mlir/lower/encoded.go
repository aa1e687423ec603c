package lower

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

// numberType returns the type in which ops compute on values of type t.
func numberType(t *syntax.Type) *syntax.Type {
	switch q := t.Scalar().Quant; {
	case q != nil:
		return t.WithScalar(q.Expressed)
	case t.NarrowFloat() != "":
		return t.WithElement("f32")
	case t.IsNarrow():
		return partType(t)
	}
	return t
}

// withNumbers returns a copy of an op that has the types it computes in.
func withNumbers(op *syntax.Op) *syntax.Op {
	plain := retyped(op, numberType)
	if slices.ContainsFunc(op.OperandTypes, func(t *syntax.Type) bool { return t.DType() == tensor.F64 }) &&
		len(op.Operands) == 1 && len(op.ResultTypes) == 1 && op.ResultTypes[0].NarrowFloat() != "" {
		plain.ResultTypes[0] = op.ResultTypes[0].WithElement("f64") // or a conversion would round twice
	}
	return plain
}

// Decode returns the numbers that a narrow or quantised value stands for, and a plain tensor itself.
func (s *Site) Decode(value Value) *graph.Value {
	e, ok := value.(Encoded)
	switch {
	case !ok:
		return s.tensor(value)
	case e.Element.Quant != nil:
		return s.Dequantize(e.Codes, s.Quantization(e.Element.Quant, e.Codes.Shape), e.Element.Quant.Expressed.DType())
	case e.Element.NarrowFloat() != "":
		return s.FloatFromBits(e.Codes, e.Element.NarrowFloat())
	}
	return e.Codes
}

// Encode rounds, wraps or quantises numbers to a type's elements. For a plain type it returns x.
func (s *Site) Encode(x *graph.Value, t *syntax.Type) Value {
	switch t = t.Scalar(); {
	case t.Quant != nil:
		x = s.quantize(x, t.Quant)
	case t.NarrowFloat() != "":
		x = s.FloatToBits(x, t.NarrowFloat(), t.Held())
	case t.IsNarrow():
		x = s.Wrap(s.Convert(x, t.Held()), t.Bits())
	default:
		return x
	}
	return Encoded{x, t}
}

// Quantization returns the scales and zero points for a tensor of some shape.
func (s *Site) Quantization(q *syntax.Quantization, shape dim.Shape) nn.Quantization {
	if q.Axis != syntax.PerTensor {
		if q.Axis >= len(shape) {
			s.Failf("a tensor of shape %s cannot be quantised along axis %d", shape, q.Axis)
		}
		s.RequireEqual(shape[q.Axis], dim.Const(len(q.Scales)), "a tensor of shape ", shape, " has ", len(q.Scales), " scales along axis ", q.Axis)
	}
	return nn.Quantization{
		Scale: nn.ListOf(s.Builder, q.Expressed.DType(), q.Scales),
		Zero:  nn.ListOf(s.Builder, q.Storage.Held(), q.Zeros),
		Axis:  max(q.Axis, 0),
	}
}

func (s *Site) quantize(x *graph.Value, q *syntax.Quantization) *graph.Value {
	how, held := s.Quantization(q, x.Shape), q.Storage.Held()
	how.ZeroFirst = true
	codes := s.Quantize(x, how, held)
	if q.Max-q.Min == 1<<held.Bits()-1 {
		return codes
	}
	return s.Clamp(codes, float64(q.Min), float64(q.Max))
}

// ToBits returns the bits of a part of a value of type t, as an unsigned integer.
func (s *Site) ToBits(part *graph.Value, t *syntax.Type) *graph.Value {
	if part.DType == tensor.Bool {
		return s.Convert(part, tensor.U8)
	}
	return s.Wrap(s.Bitcast(part, IntegerType(part.DType.Bits(), false)), t.Bits())
}

// FromBits undoes [Site.ToBits]. It ignores the bits that t does not have.
func (s *Site) FromBits(bits *graph.Value, t *syntax.Type) *graph.Value {
	if t.Held() == tensor.Bool {
		return s.Convert(s.Wrap(bits, 1), tensor.Bool)
	}
	return s.Wrap(s.Bitcast(s.Convert(bits, IntegerType(t.Held().Bits(), false)), t.Held()), t.Bits())
}
