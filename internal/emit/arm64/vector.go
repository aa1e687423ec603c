package arm64

import (
	"github.com/eyrie-ml/eyrie/internal/emit/arm64/a64"
	"github.com/eyrie-ml/eyrie/internal/emit/native"
	"github.com/eyrie-ml/eyrie/internal/kernel"
)

// lanewise holds the ops that are one instruction. Orderings have their operands swapped.
var lanewise = [...]struct{ integer, float a64.Op }{
	kernel.OpAdd:       {a64.ADD, a64.FADD},
	kernel.OpSub:       {a64.SUB, a64.FSUB},
	kernel.OpMul:       {a64.MUL, a64.FMUL},
	kernel.OpDiv:       {float: a64.FDIV},
	kernel.OpMin:       {a64.SMIN, a64.FMIN},
	kernel.OpMax:       {a64.SMAX, a64.FMAX},
	kernel.OpMinU:      {integer: a64.UMIN},
	kernel.OpMaxU:      {integer: a64.UMAX},
	kernel.OpAnd:       {a64.AND, a64.AND},
	kernel.OpOr:        {a64.ORR, a64.ORR},
	kernel.OpXor:       {a64.EOR, a64.EOR},
	kernel.OpNot:       {a64.NOT, a64.NOT},
	kernel.OpNeg:       {a64.NEG, a64.FNEG},
	kernel.OpAbs:       {a64.ABS, a64.FABS},
	kernel.OpSqrt:      {float: a64.FSQRT},
	kernel.OpFloor:     {float: a64.FRINTM},
	kernel.OpCeil:      {float: a64.FRINTP},
	kernel.OpTrunc:     {float: a64.FRINTZ},
	kernel.OpRoundEven: {float: a64.FRINTN},
	kernel.OpEq:        {a64.CMEQ, a64.FCMEQ},
	kernel.OpLt:        {a64.CMGT, a64.FCMGT},
	kernel.OpLe:        {a64.CMGE, a64.FCMGE},
	kernel.OpLtU:       {integer: a64.CMHI},
	kernel.OpLeU:       {integer: a64.CMHS},
}

// do applies an instruction to lanes of the given size.
func (s *selector) do(op a64.Op, size int, uses ...native.Reg) native.Reg {
	return s.Define(vector, native.Inst(op, size, uses...))
}

// apply applies an op of the lanewise table.
func (s *selector) apply(op kernel.Op, t kernel.Type, uses ...native.Reg) native.Reg {
	if t.Elem.IsFloat() {
		return s.do(lanewise[op].float, laneBytes(t), uses...)
	}
	return s.do(lanewise[op].integer, laneBytes(t), uses...)
}

// Vector implements [native.Selector].
func (s *selector) Vector(in *kernel.Instr) native.Reg {
	t := in.Args[len(in.Args)-1].Type
	if isProduct(in) {
		return s.product(in)
	}
	x := s.Reg(in.Args[0])
	switch in.Op {
	case kernel.OpSplat:
		return s.Pure(vector, native.Inst(a64.DUPX, laneBytes(in.Results[0].Type), x))
	case kernel.OpFirstLane:
		return s.firstLane(x, laneBytes(t))
	case kernel.OpAnyLane:
		return s.Truth(native.Test{Cond: native.NotEqual, X: s.firstLane(s.do(a64.UMAXV, 4, x), 4), Y: s.Int(0)})
	case kernel.OpSwapLanes:
		if int(in.Imm)*laneBytes(t) == 4 {
			return s.do(a64.REV64, 4, x)
		}
		return s.do(a64.EXT8, 0, x, x)
	case kernel.OpShl, kernel.OpShr, kernel.OpShrU:
		return s.shift(in.Op, x, in.Args[1])
	case kernel.OpSelect:
		if native.VectorBytes(t) < vectorBytes && t.Elem != kernel.Mask {
			x = s.do(a64.XTN, 4, x)
		}
		return s.blend(x, s.Reg(in.Args[1]), s.Reg(in.Args[2]))
	case kernel.OpConvert, kernel.OpConvertU, kernel.OpConvertInRange, kernel.OpHalfToFloat, kernel.OpFloatToHalf:
		return s.convert(in.Op, x, t.Elem, in.Results[0].Type.Elem)
	}
	if len(in.Args) == 1 {
		return s.apply(in.Op, t, x)
	}
	return s.combine(in.Op, t, x, s.Reg(in.Args[1]))
}

func (s *selector) combine(op kernel.Op, t kernel.Type, x, y native.Reg) native.Reg {
	switch {
	case op == kernel.OpSmaller:
		return s.blend(s.apply(kernel.OpLt, t, y, x), x, y)
	case op == kernel.OpLarger:
		return s.blend(s.apply(kernel.OpLt, t, x, y), x, y)
	case op == kernel.OpMulWideU:
		return s.do(a64.UMULL, 4, s.do(a64.XTN, 4, x), s.do(a64.XTN, 4, y))
	case op == kernel.OpMulHigh:
		return s.do(a64.UZP2, 4, s.do(a64.SMULL, 4, x, y), s.do(a64.SMULL2, 4, x, y))
	case !op.IsComparison():
		return s.apply(op, t, x, y)
	}
	mask := s.apply(op, t, y, x)
	if native.VectorBytes(t) < vectorBytes {
		return s.do(a64.ZIP1, 4, mask, mask)
	}
	return mask
}

func (s *selector) blend(mask, then, otherwise native.Reg) native.Reg {
	return s.Define(vector, native.Tying(native.Inst(opBlend, 0, otherwise, then, mask), native.First|native.Second|native.Third))
}

func (s *selector) firstLane(v native.Reg, size int) native.Reg {
	if size == 4 {
		return s.scalar(native.Inst(a64.SMOV, size, v))
	}
	return s.scalar(native.Inst(a64.UMOV, size, v))
}

var shifts = map[kernel.Op]struct{ byConstant, byVector a64.Op }{
	kernel.OpShl:  {a64.SHL, a64.USHL},
	kernel.OpShr:  {a64.SSHR, a64.SSHL},
	kernel.OpShrU: {a64.USHR, a64.USHL},
}

func (s *selector) shift(op kernel.Op, x native.Reg, count *kernel.Value) native.Reg {
	size, width := laneBytes(count.Type), uint64(count.Type.Elem.Bits())
	by := func(op a64.Op, x native.Reg, n uint64) native.Reg {
		return s.Define(vector, native.WithImm(native.Inst(op, size, x), int32(n)))
	}
	switch n, known := count.Const(); {
	case known && n == 0:
		return x
	case known && op == kernel.OpShl && uint64(n) >= width:
		return s.Uniform(count.Type, 0)
	case known:
		return by(shifts[op].byConstant, x, min(uint64(n), width))
	}
	// The instructions shift left by each lane's lowest byte, which is signed,
	// so the count is first saturated to seven bits.
	n := by(a64.USHR, by(a64.UQSHL, s.Reg(count), width-7), width-7)
	if op != kernel.OpShl {
		n = s.do(a64.NEG, size, n)
	}
	return s.do(shifts[op].byVector, size, x, n)
}
