package tosa

import (
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

func (s site) roundsTwice() bool {
	return s.Enum("rounding_mode", "SINGLE_ROUND", "INEXACT_ROUND", "DOUBLE_ROUND") == "DOUBLE_ROUND"
}

func applyScale(s site) *graph.Value {
	for _, x := range s.Args() {
		s.Need(tensor.DType.IsInteger, x)
	}
	return s.Convert(s.ScaleIn64Bits(s.Arg(0), s.Arg(1), s.Arg(2), s.roundsTwice()), s.resultType())
}

func rescale(s site) *graph.Value {
	for _, x := range s.Args() {
		s.Need(tensor.DType.IsInteger, x)
	}
	held, twice := s.resultType(), s.roundsTwice()
	if !held.IsInteger() || held.Bits() > 32 || s.Result().Bits() != held.Bits() {
		s.Failf("%s cannot give %s", s.Op.Name, s.Result())
	}
	if twice && !s.flag("scale32") {
		s.Failf("%s rounds twice only with scale32", s.Op.Name)
	}
	fromSigned, toSigned := !s.flag("input_unsigned"), !s.flag("output_unsigned")
	x, to, wide := s.WithSign(s.Arg(0), fromSigned), lower.IntegerType(held.Bits(), toSigned), tensor.I32
	if x.DType.Bits() > 32 || x.DType == tensor.U32 {
		wide = tensor.I64
	}
	x = s.offset(graph.OpSub, x, s.WithSign(s.scalar(3), fromSigned), wide)

	channels := dim.Const(1)
	if s.flag("per_channel") {
		if x.Rank() == 0 {
			s.Failf("%s has no channels", x.Type)
		}
		channels = x.Shape[x.Rank()-1]
	}
	multiplier, shift := s.Shaped(s.Arg(1), "the multiplier", channels), s.Shaped(s.Arg(2), "the shift", channels)
	zero := s.WithSign(s.scalar(4), toSigned)
	if scales, known := fixedPoints(multiplier, shift); known && to != tensor.U32 {
		if level, known := zeroPoint(s.Arg(4), toSigned); known {
			return s.Bitcast(s.Requantize(x, nn.Requantization{Scales: scales, Axis: x.Rank() - 1, RoundTwice: twice, To: to, Zero: level}), held)
		}
	}
	if !s.flag("per_channel") {
		multiplier, shift = s.scalar(1), s.scalar(2)
	}
	return s.Bitcast(s.saturate(s.offset(graph.OpAdd, s.ScaleIn64Bits(x, multiplier, shift, twice), zero, tensor.I64), to), held)
}

// fixedPoints returns the scales that two vectors of one length hold, if they are constants.
func fixedPoints(multiplier, shift *graph.Value) (scales []nn.FixedPoint, known bool) {
	elements := func(v *graph.Value) *tensor.Tensor {
		if n := v.From(graph.OpConstant); n != nil && n.Tensor.Len() > 0 {
			return n.Tensor
		}
		return v.Splat()
	}
	m, s := elements(multiplier), elements(shift)
	if m == nil || s == nil || multiplier.DType.Bits() > 32 {
		return nil, false
	}
	for i := range max(m.Len(), s.Len()) {
		scales = append(scales, nn.FixedPoint{Multiplier: int32(m.Int(i % m.Len())), Shift: int(s.Int(i % s.Len()))})
	}
	return scales, true
}

// zeroPoint reads the bits of a constant as a signed or an unsigned number.
func zeroPoint(v *graph.Value, signed bool) (level int64, known bool) {
	if v.Splat() == nil {
		return 0, false
	}
	spare := 64 - v.DType.Bits()
	if top := v.Splat().Bits(0) << spare; !signed {
		return int64(top >> spare), true
	}
	return v.Splat().Int(0) << spare >> spare, true
}
