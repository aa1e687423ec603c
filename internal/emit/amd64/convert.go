package amd64

import (
	"github.com/eyrie-ml/eyrie/internal/emit/amd64/x86"
	"github.com/eyrie-ml/eyrie/internal/emit/native"
	"github.com/eyrie-ml/eyrie/internal/kernel"
	"github.com/eyrie-ml/eyrie/tensor"
)

type conversion struct {
	op       kernel.Op
	from, to kernel.Elem
}

var conversions = map[conversion]x86.Op{
	{kernel.OpConvert, kernel.I32, kernel.I64}:        x86.VPMOVSXDQ,
	{kernel.OpConvertU, kernel.I32, kernel.I64}:       x86.VPMOVZXDQ,
	{kernel.OpConvert, kernel.I64, kernel.I32}:        x86.VPMOVQD,
	{kernel.OpConvert, kernel.I32, kernel.F32}:        x86.VCVTDQ2PS,
	{kernel.OpConvert, kernel.I32, kernel.F64}:        x86.VCVTDQ2PD,
	{kernel.OpConvert, kernel.F32, kernel.F64}:        x86.VCVTPS2PD,
	{kernel.OpConvert, kernel.F64, kernel.F32}:        x86.VCVTPD2PS,
	{kernel.OpConvertInRange, kernel.F32, kernel.I32}: x86.VCVTTPS2DQ,
	{kernel.OpConvertInRange, kernel.F64, kernel.I32}: x86.VCVTTPD2DQ,
}

// widenings turn packed elements that are narrower than a lane into lanes.
var widenings = map[tensor.DType]x86.Op{
	tensor.I8:  x86.VPMOVSXBD,
	tensor.U8:  x86.VPMOVZXBD,
	tensor.I16: x86.VPMOVSXWD,
	tensor.U16: x86.VPMOVZXWD,
	tensor.F16: x86.VCVTPH2PS,
}

func (s *selector) convert(op kernel.Op, x *kernel.Value, to kernel.Type) native.Reg {
	switch op {
	case kernel.OpHalfToFloat:
		return s.widen(s.narrow(s.Reg(x), tensor.U16, to.Lanes), tensor.F16, to.Lanes)
	case kernel.OpFloatToHalf:
		return s.widen(s.narrow(s.Reg(x), tensor.F16, to.Lanes), tensor.U16, to.Lanes)
	}
	size := max(native.VectorBytes(x.Type), native.VectorBytes(to))
	machineOp := conversions[conversion{op, x.Type.Elem, to.Elem}]
	if machineOp == x86.VPMOVQD {
		return s.lowHalves(s.Reg(x), size)
	}
	return s.Define(s.Holder(to), s.absorbing(native.Inst(machineOp, size), native.First, x))
}

// widen turns packed elements into lanes.
func (s *selector) widen(packed native.Reg, t tensor.DType, lanes int) native.Reg {
	op := widenings[t]
	if op == 0 {
		return packed
	}
	return s.Define(vector(lanes*4), native.Inst(op, lanes*4, packed))
}

// narrow turns lanes into packed elements.
func (s *selector) narrow(v native.Reg, t tensor.DType, lanes int) native.Reg {
	size, elem := lanes*4, t.Size()
	packed := vector(lanes * elem)
	switch {
	case elem >= 4:
		return v
	case t == tensor.F16:
		return s.Define(packed, native.WithImm(native.Inst(x86.VCVTPS2PH, size, v), roundings[kernel.OpRoundEven]))
	case s.level == AVX512 && elem == 1:
		return s.Define(packed, native.Inst(x86.VPMOVDB, size, v))
	case s.level == AVX512:
		return s.Define(packed, native.Inst(x86.VPMOVDW, size, v))
	}
	// Each 128 bits pack their own four lanes into their first elem words.
	order := s.Table(vector(size), 1, func(i int) int64 { return int64(i/elem%4*4 + i%elem) })
	v = s.Define(vector(size), native.Folding(native.Inst(x86.VPSHUFB, size, v, order), native.Second))
	if size == xmm {
		return v
	}
	return s.pickWords(v, func(i int) int64 { return int64(i/elem*4 + i%elem) })
}

// lowHalves truncates 64-bit lanes.
func (s *selector) lowHalves(v native.Reg, size int) native.Reg {
	if s.level == AVX512 {
		return s.Define(vector(size/2), native.Inst(x86.VPMOVQD, size, v))
	}
	return s.pickWords(v, func(i int) int64 { return int64(2 * i) })
}

// pickWords makes 128 bits from four of a YMM register's 32-bit words.
func (s *selector) pickWords(v native.Reg, source func(i int) int64) native.Reg {
	return s.Pure(vector(xmm), native.Inst(x86.VPERMD, ymm, s.Table(vector(ymm), 4, source), v))
}

// The immediates that swap neighbours, and neighbouring pairs, in a group of four.
const (
	swapOnes = 0b10_11_00_01
	swapTwos = 0b01_00_11_10
)

func (s *selector) swapLanes(v *kernel.Value, distance int) native.Reg {
	size := native.VectorBytes(v.Type)
	return s.Define(vector(size), swapBytes(s.Reg(v), size, distance*v.Type.Elem.Bits()/8))
}

// swapBytes exchanges neighbouring runs of some bytes in a vector of the given size.
func swapBytes(x native.Reg, size, run int) (in native.Instr) {
	switch run {
	case 4:
		in = native.WithImm(native.Inst(x86.VPERMILPS, size, x), swapOnes)
	case 8:
		in = native.WithImm(native.Inst(x86.VPERMILPS, size, x), swapTwos)
	case xmm:
		in = native.WithImm(native.Inst(x86.VPERMPD, size, x), swapTwos)
	default:
		in = native.WithImm(native.Inst(x86.VSHUFF64X2, size, x, x), swapTwos)
	}
	return in
}
