package kernel

import "github.com/eyrie-ml/eyrie/tensor"

// simplifyIndex returns a simpler form of an op on indices, or nil. It keeps a
// constant addend outermost and second, where an address can absorb it.
func (b *Builder) simplifyIndex(op Op, args []*Value) *Value {
	if op == OpSelect {
		if c, ok := args[0].Const(); ok && c != 0 {
			return args[1]
		} else if ok {
			return args[2]
		}
	}
	if len(args) != 2 {
		return nil
	}
	x, y := args[0], args[1]
	cx, xKnown := x.Const()
	cy, yKnown := y.Const()
	switch {
	case xKnown && yKnown:
		return b.Int(EvalIndex(op, cx, cy))
	case xKnown && op.IsCommutative():
		return b.Do(op, y, x)
	case x == y && (op == OpMin || op == OpMax):
		return x
	case x == y && op == OpSub, yKnown && (op == OpMul && cy == 0 || op == OpRem && cy == 1):
		return b.Int(0)
	case yKnown && (op == OpAdd && cy == 0 || (op == OpMul || op == OpDiv) && cy == 1):
		return x
	case yKnown && op == OpSub:
		return b.Add(x, b.Int(-cy))
	}
	return b.floatAddend(op, x, y)
}

func (b *Builder) floatAddend(op Op, x, y *Value) *Value {
	restX, addendX := SplitAddend(x)
	restY, addendY := SplitAddend(y)
	cy, yKnown := y.Const()
	switch {
	case addendX == 0 && addendY == 0:
		return nil
	case op == OpAdd && yKnown:
		return b.Add(restX, b.Int(addendX+cy))
	case op == OpMul && yKnown:
		return b.Add(b.Mul(restX, y), b.Int(addendX*cy))
	case op == OpAdd, op == OpSub:
		return b.Add(b.Do(op, restX, restY), b.Int(EvalIndex(op, addendX, addendY)))
	}
	return nil
}

// SplitAddend returns rest and a constant whose sum is the index v. For a v
// that is no such sum, a constant included, it returns v and 0.
func SplitAddend(v *Value) (rest *Value, addend int64) {
	if v.Def != nil && v.Def.Op == OpAdd {
		if c, ok := v.Def.Args[1].Const(); ok {
			return v.Def.Args[0], c
		}
	}
	return v, 0
}

// Follows reports whether one index is plainly 1 more than another.
func Follows(next, v *Value) bool {
	rest, addend := SplitAddend(v)
	nextRest, nextAddend := SplitAddend(next)
	n, known := rest.Const()
	nextN, nextKnown := nextRest.Const()
	return (rest == nextRest || known && nextKnown) && nextN+nextAddend == n+addend+1
}

// EvalIndex gives the result of a binary op on two indices.
func EvalIndex(op Op, x, y int64) int64 {
	switch op {
	case OpAdd:
		return x + y
	case OpSub:
		return x - y
	case OpMul:
		return x * y
	case OpDiv:
		if y == 0 {
			return -1
		}
		return x / y
	case OpRem:
		if y == 0 {
			return x
		}
		return x % y
	case OpMin:
		return min(x, y)
	case OpMax:
		return max(x, y)
	}
	if op == OpEq && x == y || op == OpNe && x != y || op == OpLt && x < y || op == OpLe && x <= y {
		return 1
	}
	return 0
}

// changesNothing reports whether an op on vectors gives its first operand: a
// shift by 0, or a mask that keeps all that is left of a byte.
func changesNothing(op Op, args []*Value) bool {
	if op != OpShr && op != OpAnd {
		return false
	}
	n, known := args[1].Const()
	if op == OpShr || !known {
		return known && n == 0
	}
	shift := args[0].Def
	if shift == nil || shift.Op != OpShr {
		return false
	}
	count, known := shift.Args[1].Const()
	load := shift.Args[0].Def
	return known && load != nil && load.Op == OpLoad && load.Buffer.DType == tensor.U8 && 0xff>>uint64(count)&^n == 0
}

// beforeWrapping undoes the two shifts that wrap v to some bits, which a store does anyway.
func beforeWrapping(v *Value, bits int) *Value {
	x := v
	for _, op := range []Op{OpShr, OpShl} {
		if x.Def == nil || x.Def.Op != op {
			return v
		}
		if n, known := x.Def.Args[1].Const(); !known || n != int64(32-bits) {
			return v
		}
		x = x.Def.Args[0]
	}
	return x
}
