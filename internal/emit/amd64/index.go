package amd64

import (
	"github.com/eyrie-ml/eyrie/internal/emit/amd64/x86"
	"github.com/eyrie-ml/eyrie/internal/emit/native"
	"github.com/eyrie-ml/eyrie/internal/kernel"
)

const either = native.First | native.Second

func (s *selector) scalar(in native.Instr) native.Reg { return s.Pure(native.Word, in) }

// inPlace applies an instruction that overwrites one of ties.
func (s *selector) inPlace(op x86.Op, ties native.Operands, x, y native.Reg) native.Reg {
	in := native.Inst(op, 0, x, y)
	in.Ties, in.Folds = ties, ties|native.Second
	return s.scalar(in)
}

// AddScaled implements [native.Scalars].
func (s *selector) AddScaled(x, y native.Reg, scale uint8) native.Reg {
	if scale == 1 {
		return s.scalar(native.Folding(native.Inst(opAdd, 0, x, y), either))
	}
	return s.lea(native.Address{Base: x, Index: y, Scale: scale})
}

func (s *selector) lea(a native.Address) native.Reg {
	return s.scalar(native.Inst(x86.LEA, 0, native.Memory).At(a))
}

// Arithmetic implements [native.Scalars].
func (s *selector) Arithmetic(op kernel.Op, x, y native.Reg) native.Reg {
	switch op {
	case kernel.OpSub:
		return s.inPlace(x86.SUB, native.First, x, y)
	case kernel.OpAnd:
		return s.inPlace(x86.AND, native.First, x, y)
	case kernel.OpMul:
		return s.multiply(x, y)
	}
	in := native.WithImm(native.Inst(opDivide, 0, x, y), x86.RAX)
	if op == kernel.OpRem {
		in.Imm = x86.RDX
	}
	in.Clobbers = 1<<x86.RAX | 1<<x86.RDX
	return s.scalar(in)
}

func (s *selector) multiply(x, y native.Reg) native.Reg {
	switch c, known := s.Known(y); {
	case c == 2, c == 3, c == 5, c == 9:
		return s.lea(native.Address{Base: x, Index: x, Scale: uint8(c - 1)})
	case c == 4, c == 8:
		return s.lea(native.Address{Index: x, Scale: uint8(c)})
	case known && fits32(c):
		return s.scalar(native.Folding(native.WithImm(native.Inst(x86.IMULImm, 0, x), int32(c)), native.First))
	}
	return s.inPlace(x86.IMUL, either, x, y)
}

// MulHigh implements [native.Scalars].
func (s *selector) MulHigh(x, y native.Reg) native.Reg {
	in := native.Folding(native.Inst(opMulHigh, 0, x, y), native.Second)
	in.Clobbers = 1 << x86.RDX
	return s.scalar(in)
}

// LowestBit implements [native.Scalars].
func (s *selector) LowestBit(x native.Reg) native.Reg { return s.scalar(native.Inst(x86.TZCNT, 0, x)) }

// LoadWord implements [native.Scalars].
func (s *selector) LoadWord(at native.Address) native.Reg {
	return s.scalar(native.Inst(x86.MOV, 0, native.Memory).At(at))
}

// StoreWord implements [native.Scalars].
func (s *selector) StoreWord(at native.Address, x native.Reg) {
	s.Effect(native.Inst(x86.MOVStore, 0, native.Memory, x).At(at))
}

// Private implements [native.Scalars].
func (s *selector) Private(offset native.Reg) native.Reg {
	return s.scalar(native.Inst(opPrivate, 0, offset))
}

// Return implements [native.Scalars].
func (s *selector) Return(status int32) { s.Effect(native.WithImm(native.Inst(opReturn, 0), status)) }

func fits32(n int64) bool { return n == int64(int32(n)) }

// Truth implements [native.Scalars].
func (s *selector) Truth(t native.Test) native.Reg {
	return s.scalar(native.Folding(native.WithImm(native.Inst(opCompare, 0, t.X, t.Y), int32(t.Cond)), native.Second))
}

// Choose implements [native.Scalars].
func (s *selector) Choose(t native.Test, then, otherwise native.Reg) native.Reg {
	in := native.WithImm(native.Inst(opSelect, 0, otherwise, then, t.X, t.Y), int32(t.Cond))
	in.Ties, in.Folds = native.First, native.Second|native.Fourth
	return s.scalar(in)
}

// ShiftRight implements [native.Scalars].
func (s *selector) ShiftRight(x native.Reg, n int) native.Reg {
	in := native.WithImm(native.Inst(x86.SHRImm, 0, x), int32(n))
	in.Ties = native.First
	return s.scalar(in)
}

func (s *selector) anyLane(mask *kernel.Value) native.Reg {
	var lanes native.Reg
	if s.level == AVX512 { // the bits past the last lane mean nothing
		lanes = s.inPlace(x86.AND, native.First, s.scalar(native.Inst(x86.KMOVWOut, 0, s.Reg(mask))), s.Int(1<<mask.Type.Lanes-1))
	} else {
		lanes = s.scalar(native.Inst(x86.VMOVMSKPS, ymm, s.Reg(mask)))
	}
	return s.Truth(native.Test{Cond: native.NotEqual, X: lanes, Y: s.Int(0)})
}
