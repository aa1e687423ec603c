package amd64

import (
	"math"

	"github.com/eyrie-ml/eyrie/internal/emit/amd64/x86"
	"github.com/eyrie-ml/eyrie/internal/emit/native"
	"github.com/eyrie-ml/eyrie/internal/kernel"
)

// byElem holds an instruction for I32, I64, F32 and F64 lanes, or 0.
type byElem [4]x86.Op

// of returns the instruction for e. Masks that are vectors count as I32.
func (ops byElem) of(e kernel.Elem) x86.Op { return ops[max(e, kernel.I32)-kernel.I32] }

func integers(i32, i64 x86.Op) byElem { return byElem{i32, i64} }
func floats(f32, f64 x86.Op) byElem   { return byElem{2: f32, 3: f64} }
func byWidth(b32, b64 x86.Op) byElem  { return byElem{b32, b64, b32, b64} }

// lanewise holds the ops that are one instruction.
var lanewise = [...]byElem{
	kernel.OpAdd:          {x86.VPADDD, x86.VPADDQ, x86.VADDPS, x86.VADDPD},
	kernel.OpSub:          {x86.VPSUBD, x86.VPSUBQ, x86.VSUBPS, x86.VSUBPD},
	kernel.OpMul:          {x86.VPMULLD, x86.VPMULLQ, x86.VMULPS, x86.VMULPD},
	kernel.OpDiv:          floats(x86.VDIVPS, x86.VDIVPD),
	kernel.OpMin:          integers(x86.VPMINSD, x86.VPMINSQ),
	kernel.OpMax:          integers(x86.VPMAXSD, x86.VPMAXSQ),
	kernel.OpMinU:         integers(x86.VPMINUD, x86.VPMINUQ),
	kernel.OpMaxU:         integers(x86.VPMAXUD, x86.VPMAXUQ),
	kernel.OpAnd:          byWidth(x86.VANDPS, x86.VANDPD),
	kernel.OpOr:           byWidth(x86.VORPS, x86.VORPD),
	kernel.OpXor:          byWidth(x86.VXORPS, x86.VXORPD),
	kernel.OpShl:          integers(x86.VPSLLVD, x86.VPSLLVQ),
	kernel.OpShr:          integers(x86.VPSRAVD, x86.VPSRAVQ),
	kernel.OpShrU:         integers(x86.VPSRLVD, x86.VPSRLVQ),
	kernel.OpMulWideU:     integers(0, x86.VPMULUDQ),
	kernel.OpDotPairs:     integers(x86.VPMADDWD, 0),
	kernel.OpAddPairs:     integers(x86.VPADDW, 0),
	kernel.OpMulPairs:     integers(x86.VPMULLW, 0),
	kernel.OpDotBytePairs: integers(x86.VPMADDUBSW, 0),
	kernel.OpAbs:          integers(x86.VPABSD, x86.VPABSQ),
	kernel.OpFMA:          floats(x86.VFMAPS, x86.VFMAPD),
	kernel.OpSmaller:      floats(x86.VMINPS, x86.VMINPD),
	kernel.OpLarger:       floats(x86.VMAXPS, x86.VMAXPD),
	kernel.OpSqrt:         floats(x86.VSQRTPS, x86.VSQRTPD),
	kernel.OpFloor:        floats(x86.VROUNDPS, x86.VROUNDPD),
	kernel.OpCeil:         floats(x86.VROUNDPS, x86.VROUNDPD),
	kernel.OpTrunc:        floats(x86.VROUNDPS, x86.VROUNDPD),
	kernel.OpRoundEven:    floats(x86.VROUNDPS, x86.VROUNDPD),
}

// roundings holds the immediates of VROUNDPS.
var roundings = map[kernel.Op]int32{kernel.OpRoundEven: 0, kernel.OpFloor: 1, kernel.OpCeil: 2, kernel.OpTrunc: 3}

var shiftsByConstant = map[kernel.Op]byElem{
	kernel.OpShl:  integers(x86.VPSLLDImm, x86.VPSLLQImm),
	kernel.OpShr:  integers(x86.VPSRADImm, x86.VPSRAQImm),
	kernel.OpShrU: integers(x86.VPSRLDImm, x86.VPSRLQImm),
}

// Vector implements [native.Selector].
func (s *selector) Vector(in *kernel.Instr) native.Reg {
	t := in.Results[0].Type
	switch in.Op {
	case kernel.OpFirstLane:
		return s.lane(in.Args[0], 0)
	case kernel.OpAnyLane:
		return s.anyLane(in.Args[0])
	case kernel.OpSplat:
		return s.splat(t, s.Reg(in.Args[0]))
	case kernel.OpNot:
		return s.combine(kernel.OpXor, t, s.Reg(in.Args[0]), s.Uniform(t, -1))
	case kernel.OpNeg:
		if t.Elem.IsFloat() {
			return s.combine(kernel.OpXor, t, s.Reg(in.Args[0]), s.Uniform(t, t.Elem.SignBit()))
		}
		return s.combine(kernel.OpSub, t, s.Uniform(t, 0), s.Reg(in.Args[0]))
	case kernel.OpFMA:
		return s.fma(t, in.Args[0], in.Args[1], in.Args[2])
	case kernel.OpJoinPair, kernel.OpJoinQuad:
		return s.join(t, in.Args)
	case kernel.OpDotQuads, kernel.OpDotBFloats:
		return s.accumulate(in)
	case kernel.OpMulHigh:
		return s.mulHigh(t, in.Args[0], in.Args[1])
	case kernel.OpWidenPair:
		return s.widenPair(t, in.Args[0])
	case kernel.OpShl, kernel.OpShr, kernel.OpShrU:
		if n, ok := in.Args[1].Const(); ok {
			shift := native.Inst(shiftsByConstant[in.Op].of(t.Elem), native.VectorBytes(t), s.Reg(in.Args[0]))
			return s.Define(s.Holder(t), native.WithImm(shift, int32(min(uint64(n), math.MaxUint8))))
		}
	case kernel.OpEq, kernel.OpNe, kernel.OpLt, kernel.OpLe, kernel.OpLtU, kernel.OpLeU:
		return s.compare(in.Op, in.Args[0], in.Args[1])
	case kernel.OpSelect:
		return s.blend(in.Args[0], in.Args[1], in.Args[2])
	case kernel.OpSwapLanes:
		return s.swapLanes(in.Args[0], int(in.Imm))
	case kernel.OpEvenRuns, kernel.OpOddRuns:
		return s.tradeRuns(in)
	case kernel.OpConvert, kernel.OpConvertU, kernel.OpConvertInRange, kernel.OpHalfToFloat, kernel.OpFloatToHalf:
		return s.convert(in.Op, in.Args[0], t)
	}
	if t.Elem == kernel.Mask {
		return s.combine(in.Op, t, s.Reg(in.Args[0]), s.Reg(in.Args[1]))
	}
	plain := s.absorbing(native.Inst(lanewise[in.Op].of(t.Elem), native.VectorBytes(t)), foldsOf(in.Op, len(in.Args)), in.Args...)
	return s.Define(s.Holder(t), native.WithImm(plain, roundings[in.Op]))
}

func foldsOf(op kernel.Op, arity int) native.Operands {
	if op.IsCommutative() {
		return either
	}
	return native.First << (arity - 1)
}

// absorbing gives in its operands. One of folds may be a load that in does itself.
func (s *selector) absorbing(in native.Instr, folds native.Operands, args ...*kernel.Value) native.Instr {
	for i := len(args) - 1; i >= 0; i-- {
		v := args[i]
		if folds>>i&1 == 0 || !s.canAbsorb(x86.Op(in.Op), v) {
			in.Uses[i] = s.Reg(v)
			continue
		}
		in.Uses[i], in.Broadcast, folds = native.Memory, v.Def.Op == kernel.OpLoadSplat, 0
		in = in.At(s.Address(v.Def.Buffer, v.Def.Args[0]))
	}
	return native.Folding(in, folds)
}

func (s *selector) canAbsorb(op x86.Op, v *kernel.Value) bool {
	if !s.Deferred(v) || v.Def.Op == kernel.OpNeg || widenings[v.Def.Buffer.DType] != 0 {
		return false
	}
	if v.Def.Op == kernel.OpLoadSplat {
		return s.level == AVX512 && op.BroadcastSize() == v.Def.Buffer.DType.Size()
	}
	count, known := v.Def.Args[1].Const()
	return known && int(count) == v.Type.Lanes
}

var maskOps = map[kernel.Op]x86.Op{kernel.OpAnd: x86.KANDW, kernel.OpOr: x86.KORW, kernel.OpXor: x86.KXORW}

// combine applies a binary op of the lanewise table, or logic on masks.
func (s *selector) combine(op kernel.Op, t kernel.Type, x, y native.Reg) native.Reg {
	result := s.Holder(t)
	if result == predicate {
		return s.Define(result, native.Inst(maskOps[op], 0, x, y))
	}
	return s.Define(result, native.Folding(native.Inst(lanewise[op].of(t.Elem), result.Bytes, x, y), foldsOf(op, 2)))
}

func (s *selector) splat(t kernel.Type, index native.Reg) native.Reg {
	first := s.Pure(vector(xmm), native.Inst(x86.VMOVQIn, 0, index))
	return s.Pure(s.Holder(t), native.Inst(broadcasts[t.Elem.Bits()/8], native.VectorBytes(t), first))
}

// fma puts the addend first, as the operand that is best overwritten. Imm holds the signs.
func (s *selector) fma(t kernel.Type, x, y, addend *kernel.Value) native.Reg {
	const all = either | native.Third
	var signs x86.Variant
	unsigned := func(v *kernel.Value, sign x86.Variant) *kernel.Value {
		v, negated := s.WithoutNegation(v)
		if negated {
			signs ^= sign
		}
		return v
	}
	in := s.absorbing(native.Inst(lanewise[kernel.OpFMA].of(t.Elem), native.VectorBytes(t)), all,
		unsigned(addend, x86.NegateAddend), unsigned(x, x86.NegateProduct), unsigned(y, x86.NegateProduct))
	in.Ties = all
	return s.Define(s.Holder(t), native.WithImm(in, int32(signs)))
}

// mulHigh multiplies the even lanes and the odd lanes apart, in 64 bits, and picks the upper halves.
func (s *selector) mulHigh(t kernel.Type, x, y *kernel.Value) native.Reg {
	const oddLanes, upperHalves, interleaved = 0b1010_1010, 0b11_01_11_01, 0b11_01_10_00
	size := native.VectorBytes(t)
	do := func(op x86.Op, imm int32, uses ...native.Reg) native.Reg {
		return s.Define(vector(size), native.WithImm(native.Inst(op, size, uses...), imm))
	}
	swapped := func(v *kernel.Value) native.Reg {
		if _, alike := v.Const(); alike {
			return s.Reg(v)
		}
		return s.Pure(vector(size), swapBytes(s.Reg(v), size, 4)) // neighbouring pixels share their multipliers
	}
	even, odd := do(x86.VPMULDQ, 0, s.Reg(x), s.Reg(y)), do(x86.VPMULDQ, 0, swapped(x), swapped(y))
	if s.level == AVX2 {
		return do(x86.VBLENDPS, oddLanes, do(x86.VPERMILPS, swapOnes, even), odd)
	}
	return do(x86.VPERMILPS, interleaved, do(x86.VSHUFPS, upperHalves, even, odd))
}
