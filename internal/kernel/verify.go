package kernel

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
)

// Verify reports the first instruction whose operands are of the wrong number
// or type, or are not visible where it stands.
func Verify(k *Kernel) error {
	v := verifier{k: k, visible: make([]bool, k.Values), defined: make([]bool, k.Values)}
	if len(k.Body.Params)+len(k.Body.Yields) > 0 {
		return errors.New("a kernel's body takes and yields nothing")
	}
	return v.block(k.Body, 0)
}

type verifier struct {
	k                *Kernel
	visible, defined []bool // by ID
}

func (v *verifier) block(b *Block, depth int) error {
	if b.Depth != depth {
		return fmt.Errorf("a block at depth %d says it is at %d", depth, b.Depth)
	}
	if err := v.define(b.Params, nil, b); err != nil {
		return err
	}
	for i, in := range b.Instrs {
		if err := v.instr(in, b); err != nil {
			return fmt.Errorf("instruction %d (%s %v -> %v): %w", i, in.Op, typesOf(in.Args), typesOf(in.Results), err)
		}
	}
	err := v.use(b.Yields)
	v.hide(b.Params)
	for _, in := range b.Instrs {
		v.hide(in.Results)
	}
	return err
}

func (v *verifier) hide(values []*Value) {
	for _, x := range values {
		v.visible[x.ID] = false
	}
}

func (v *verifier) define(values []*Value, def *Instr, b *Block) error {
	for _, x := range values {
		switch {
		case x.ID >= v.k.Values || v.defined[x.ID]:
			return fmt.Errorf("value ID %d is too large or taken", x.ID)
		case x.Def != def || x.Block != b:
			return errors.New("a value names the wrong instruction or block")
		case !x.Type.valid():
			return fmt.Errorf("%s with %d lanes is not a type", x.Type.Elem, x.Type.Lanes)
		}
		v.defined[x.ID], v.visible[x.ID] = true, true
	}
	return nil
}

func (v *verifier) use(values []*Value) error {
	for i, x := range values {
		imm, isConst := x.Const()
		switch {
		case x.ID >= v.k.Values || !isConst && !v.visible[x.ID]:
			return fmt.Errorf("operand %d is not visible", i)
		case isConst && (!x.Type.valid() || x.Type.Elem == Mask && imm>>1 != 0):
			return fmt.Errorf("operand %d is no valid constant", i)
		}
	}
	return nil
}

func (v *verifier) instr(in *Instr, b *Block) error {
	if arity := ops[in.Op].arity; arity >= 0 && arity != len(in.Args) {
		return fmt.Errorf("want %d operands", arity)
	}
	if err := v.use(in.Args); err != nil {
		return err
	}
	if !wellTyped(in) {
		return errors.New("wrong types")
	}
	if err := v.immediates(in); err != nil {
		return err
	}
	for _, inner := range in.Blocks {
		if err := v.block(inner, b.Depth+1); err != nil {
			return err
		}
	}
	return v.define(in.Results, in, b)
}

func (v *verifier) immediates(in *Instr) error {
	switch in.Op {
	case OpSize:
		return checkRange("size argument", in.Imm, 0, v.k.Sizes-1)
	case OpSwapLanes, OpEvenRuns, OpOddRuns:
		if bits.OnesCount64(uint64(in.Imm)) != 1 {
			return fmt.Errorf("distance %d is no power of two", in.Imm)
		}
		return checkRange("distance", in.Imm, 1, in.Args[0].Type.Lanes-1)
	case OpFor:
		if in.Imm < 1 {
			return fmt.Errorf("step %d is not positive", in.Imm)
		}
	case OpStore:
		if in.Buffer.ReadOnly {
			return errors.New("the buffer is read-only")
		}
		return v.buffer(in.Buffer)
	case OpLoad, OpLoadStrided, OpLoadSplat, OpGather, OpPrefetch:
		return v.buffer(in.Buffer)
	}
	return nil
}

func (v *verifier) buffer(buf Buffer) error {
	switch {
	case !buf.DType.Valid():
		return errors.New("the buffer has no element type")
	case buf.Space == Private:
		return checkRange("size argument", int64(buf.Slot), 0, v.k.Sizes-1)
	}
	return checkRange("binding", int64(buf.Slot), 0, v.k.Bindings-1)
}

func checkRange(what string, n int64, lowest, highest int) error {
	if n < int64(lowest) || n > int64(highest) {
		return fmt.Errorf("%s %d is not between %d and %d", what, n, lowest, highest)
	}
	return nil
}

func (t Type) valid() bool {
	return t == Type{} || t.Elem != Index && t.Lanes > 0 && bits.OnesCount(uint(t.Lanes)) == 1
}

func typesOf(values []*Value) []Type {
	types := make([]Type, len(values))
	for i, v := range values {
		types[i] = v.Type
	}
	return types
}

func haveTypes(values []*Value, types ...Type) bool { return slices.Equal(typesOf(values), types) }

func allOfType(values []*Value, t Type) bool {
	return !slices.ContainsFunc(values, func(v *Value) bool { return v.Type != t })
}
