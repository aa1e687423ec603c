package arm64

import (
	"math/bits"

	"github.com/eyrie-ml/eyrie/internal/abi"
	"github.com/eyrie-ml/eyrie/internal/emit/arm64/a64"
	"github.com/eyrie-ml/eyrie/internal/emit/native"
	"github.com/eyrie-ml/eyrie/internal/kernel"
)

func (s *selector) scalar(in native.Instr) native.Reg { return s.Pure(native.Word, in) }

// binary applies an instruction whose second operand need not keep a register.
func (s *selector) binary(op a64.Op, x, y native.Reg, imm int) native.Reg {
	return s.scalar(native.Folding(native.WithImm(native.Inst(op, 0, x, y), int32(imm)), native.Second))
}

func (s *selector) plus(x native.Reg, n int64) native.Reg {
	if n == 0 {
		return x
	}
	return s.AddScaled(x, s.Int(n), 1)
}

// AddScaled implements [native.Scalars].
func (s *selector) AddScaled(x, y native.Reg, scale uint8) native.Reg {
	if scale == 1 {
		return s.binary(opAdd, x, y, 0)
	}
	return s.binary(a64.ADDX, x, y, bits.TrailingZeros8(scale))
}

// Arithmetic implements [native.Scalars].
func (s *selector) Arithmetic(op kernel.Op, x, y native.Reg) native.Reg {
	switch op {
	case kernel.OpSub:
		return s.binary(a64.SUBX, x, y, 0)
	case kernel.OpAnd:
		if c, _ := s.Known(y); c > 0 && native.IsPowerOfTwo(c+1) {
			return s.scalar(native.WithImm(native.Inst(a64.LowBits, 0, x), int32(bits.Len64(uint64(c))-1)))
		}
		return s.binary(a64.ANDX, x, y, 0)
	case kernel.OpMul:
		if c, _ := s.Known(y); native.IsPowerOfTwo(c) {
			return s.scalar(native.WithImm(native.Inst(a64.LSLImm, 0, x), int32(bits.TrailingZeros64(uint64(c)))))
		}
		return s.scalar(native.Inst(a64.MULX, 0, x, y))
	}
	quotient := s.binary(a64.UDIV, x, y, 0) // 0 if y is
	if op == kernel.OpRem {
		return s.Arithmetic(kernel.OpSub, x, s.Arithmetic(kernel.OpMul, quotient, y))
	}
	return s.Choose(native.Test{Cond: native.Equal, X: y, Y: s.Int(0)}, s.Int(-1), quotient)
}

// MulHigh implements [native.Scalars].
func (s *selector) MulHigh(x, y native.Reg) native.Reg {
	return s.scalar(native.Inst(a64.UMULH, 0, x, y))
}

// LowestBit implements [native.Scalars].
func (s *selector) LowestBit(x native.Reg) native.Reg {
	return s.scalar(native.Inst(a64.CLZ, 0, s.scalar(native.Inst(a64.RBIT, 0, x))))
}

// ShiftRight implements [native.Scalars].
func (s *selector) ShiftRight(x native.Reg, n int) native.Reg {
	return s.scalar(native.WithImm(native.Inst(a64.LSRImm, 0, x), int32(n)))
}

// Truth implements [native.Scalars].
func (s *selector) Truth(t native.Test) native.Reg { return s.binary(opCompare, t.X, t.Y, int(t.Cond)) }

// Choose implements [native.Scalars].
func (s *selector) Choose(t native.Test, then, otherwise native.Reg) native.Reg {
	return s.scalar(native.Folding(native.WithImm(native.Inst(opSelect, 0, otherwise, then, t.X, t.Y), int32(t.Cond)), native.Fourth))
}

// LoadWord implements [native.Scalars].
func (s *selector) LoadWord(at native.Address) native.Reg {
	return s.scalar(s.transfer(a64.LDRX, abi.WordSize, 0, at))
}

// StoreWord implements [native.Scalars].
func (s *selector) StoreWord(at native.Address, x native.Reg) {
	s.Effect(s.transfer(a64.STRX, abi.WordSize, x, at))
}

// Private implements [native.Scalars].
func (s *selector) Private(offset native.Reg) native.Reg {
	return s.scalar(native.Inst(opPrivate, 0, offset))
}

// Return implements [native.Scalars].
func (s *selector) Return(status int32) { s.Effect(native.WithImm(native.Inst(opReturn, 0), status)) }
