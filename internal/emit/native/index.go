package native

import (
	"math/bits"

	"github.com/eyrie-ml/eyrie/internal/abi"
	"github.com/eyrie-ml/eyrie/internal/kernel"
)

// Scalars chooses the instructions on 64-bit scalars.
type Scalars interface {
	// AddScaled returns x + y*scale, for a scale of 1, 2, 4 or 8.
	AddScaled(x, y Reg, scale uint8) Reg
	// Arithmetic applies Sub, Mul, And, Div or Rem.
	Arithmetic(op kernel.Op, x, y Reg) Reg
	// MulHigh returns the upper word of an unsigned product.
	MulHigh(x, y Reg) Reg
	// LowestBit counts the zeros below the lowest bit that is set.
	LowestBit(x Reg) Reg
	// ShiftRight shifts zeros in.
	ShiftRight(x Reg, n int) Reg
	// Truth returns 1 if the test holds, else 0.
	Truth(t Test) Reg
	Choose(t Test, then, otherwise Reg) Reg
	// LoadWord loads from memory that does not change.
	LoadWord(at Address) Reg
	StoreWord(at Address, x Reg)
	// Private returns the address of an offset in the private memory.
	Private(offset Reg) Reg
	// Return ends the kernel.
	Return(status int32)
}

// index lowers an op that gives an index from indices alone.
func (l *Lowering) index(in *kernel.Instr) Reg {
	s := l.selector
	switch in.Op {
	case kernel.OpConst:
		return l.Int(in.Imm)
	case kernel.OpWorkgroup:
		return s.LoadWord(Address{Base: Argument, Offset: abi.WorkgroupOffset})
	case kernel.OpSize:
		return l.param(l.kernel.Bindings + int(in.Imm))
	case kernel.OpLowestBit:
		return s.LowestBit(l.Reg(in.Args[0]))
	case kernel.OpDropLowestBit:
		x := l.Reg(in.Args[0])
		return s.Arithmetic(kernel.OpAnd, x, s.AddScaled(x, l.Int(-1), 1))
	case kernel.OpSelect:
		return s.Choose(l.Test(in.Args[0]), l.Reg(in.Args[1]), l.Reg(in.Args[2]))
	case kernel.OpEq, kernel.OpNe, kernel.OpLt, kernel.OpLe:
		return s.Truth(l.Test(in.Results[0]))
	}
	x, y := l.Reg(in.Args[0]), l.Reg(in.Args[1])
	switch in.Op {
	case kernel.OpAdd:
		return s.AddScaled(x, y, 1)
	case kernel.OpSub:
		return s.Arithmetic(in.Op, x, y)
	case kernel.OpMul:
		return l.multiply(x, y)
	case kernel.OpMin:
		return l.least(x, y)
	case kernel.OpMax:
		return s.Choose(Test{Greater, x, y}, x, y)
	}
	return l.divide(in.Op, x, y)
}

func (l *Lowering) param(i int) Reg {
	params := l.selector.LoadWord(Address{Base: Argument, Offset: abi.ParamsOffset})
	return l.selector.LoadWord(Address{Base: params, Offset: int32(i * abi.WordSize)})
}

// start returns the address of a buffer's first element.
func (l *Lowering) start(buf kernel.Buffer) Reg {
	if buf.Space == kernel.Private {
		return l.selector.Private(l.param(l.kernel.Bindings + buf.Slot))
	}
	return l.param(buf.Slot)
}

// Times returns x*c.
func (l *Lowering) Times(x Reg, c int64) Reg {
	switch n, known := l.Known(x); {
	case known:
		return l.Int(n * c)
	case c == 1:
		return x
	}
	return l.selector.Arithmetic(kernel.OpMul, x, l.Int(c))
}

func (l *Lowering) multiply(x, y Reg) Reg {
	if c, ok := l.Known(y); ok {
		return l.Times(x, c)
	}
	return l.selector.Arithmetic(kernel.OpMul, x, y)
}

func (l *Lowering) least(x, y Reg) Reg { return l.selector.Choose(Test{Less, x, y}, x, y) }

func (l *Lowering) divide(op kernel.Op, x, y Reg) Reg {
	s := l.selector
	d, known := l.Known(y)
	switch {
	case !known || d <= 0:
		return s.Arithmetic(op, x, y)
	case op == kernel.OpRem && IsPowerOfTwo(d):
		return s.Arithmetic(kernel.OpAnd, x, l.Int(d-1))
	case op == kernel.OpRem:
		return s.Arithmetic(kernel.OpSub, x, l.Times(l.divide(kernel.OpDiv, x, y), d))
	case IsPowerOfTwo(d):
		return s.ShiftRight(x, bits.TrailingZeros64(uint64(d)))
	}
	m, shift := reciprocal(d)
	return s.ShiftRight(s.MulHigh(x, l.Int(int64(m))), shift)
}

// IsPowerOfTwo reports whether n is 1, 2, 4 and so on.
func IsPowerOfTwo(n int64) bool { return n > 0 && n&(n-1) == 0 }
