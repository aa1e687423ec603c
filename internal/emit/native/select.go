package native

import (
	"fmt"

	"github.com/eyrie-ml/eyrie/internal/abi"
	"github.com/eyrie-ml/eyrie/internal/kernel"
)

// Selector chooses a target's instructions, and writes them to a [Lowering].
type Selector interface {
	Scalars
	// Holder says what kind of register holds a type.
	Holder(t kernel.Type) Value
	// Vector lowers a pure op that takes or gives a vector or a mask, other
	// than Const, Iota and Bitcast.
	Vector(in *kernel.Instr) Reg
	// Load lowers any of the loads.
	Load(in *kernel.Instr) Reg
	Store(in *kernel.Instr)
	Prefetch(at Address, soon bool)
}

// lower lowers any op but a loop or branch, and returns its result if it has one.
func (l *Lowering) lower(in *kernel.Instr) Reg {
	switch op := in.Op; {
	case op == kernel.OpStore:
		l.selector.Store(in)
	case op == kernel.OpPrefetch:
		l.selector.Prefetch(l.Address(in.Buffer, in.Args[0]), in.Imm != 0)
	case op == kernel.OpFail:
		l.fail(in)
	case !op.IsPure():
		return l.selector.Load(in)
	case isLazy(in):
		return l.index(in)
	case op == kernel.OpConst:
		return l.Uniform(in.Results[0].Type, in.Imm)
	case op == kernel.OpIota:
		return l.Iota(in.Results[0].Type)
	case op == kernel.OpBitcast:
		return l.Reg(in.Args[0])
	default:
		return l.selector.Vector(in)
	}
	return 0
}

func (l *Lowering) fail(in *kernel.Instr) {
	for i, v := range in.Args {
		l.selector.StoreWord(Address{Base: Argument, Offset: int32(abi.FaultOffset + i*abi.WordSize)}, l.Reg(v))
	}
	l.selector.Return(int32(abi.StatusFailure + in.Imm))
}

// Uniform returns the constant whose lanes all hold bits. Any bits make a mask true.
func (l *Lowering) Uniform(t kernel.Type, bits int64) Reg {
	holder := l.selector.Holder(t)
	if t.Elem == kernel.Mask && bits != 0 {
		bits = -1
	}
	return l.Repeat(holder, min(t.Elem.Bits()/8, holder.Bytes), bits)
}

// Iota returns the constant whose lanes count from 0.
func (l *Lowering) Iota(t kernel.Type) Reg {
	return l.Table(l.selector.Holder(t), t.Elem.Bits()/8, func(i int) int64 { return int64(i) })
}

// WithoutNegation returns what v negates, if its one user can absorb that, or else v.
func (l *Lowering) WithoutNegation(v *kernel.Value) (_ *kernel.Value, negated bool) {
	if l.Deferred(v) && v.Def.Op == kernel.OpNeg {
		return v.Def.Args[0], true
	}
	return v, false
}

// VectorBytes returns the size of a vector's lanes together.
func VectorBytes(t kernel.Type) int { return t.Lanes * t.Elem.Bits() / 8 }

// CheckTypes refuses a kernel with a vector that fits none of the named target's
// registers, or has fewer lanes than one of 64-bit elements can.
func CheckTypes(k *kernel.Kernel, name string, regs Registers) (err error) {
	widest := regs.Bytes[Vector]
	fewestLanes := min(widest/8, 4) // wider registers have halves that are registers too
	check := func(values []*kernel.Value) {
		for _, v := range values {
			size := VectorBytes(v.Type)
			if v.Type.Elem != kernel.Index && (v.Type.Lanes < fewestLanes || size > widest || !IsPowerOfTwo(int64(size))) {
				err = fmt.Errorf("no %s register holds %v", name, v.Type)
			}
		}
	}
	k.Body.Walk(func(in *kernel.Instr) {
		check(in.Args)
		check(in.Results)
	})
	return err
}
