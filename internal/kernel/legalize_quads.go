package kernel

import "math"

// expandQuads writes the ops on bytes, and those that act on each half of a pair, with shifts.
func (l *legalizer) expandQuads(op Op, args []*Value) *Value {
	x, y := args[0], args[1]
	unsignedByte := func(v *Value, i int64) *Value { return l.with(OpAnd, l.with(OpShrU, v, 8*i), math.MaxUint8) }
	twoProducts := func(first int64) *Value {
		product := func(i int64) *Value { return l.Do(OpMul, unsignedByte(x, i), l.signedField(y, 8*i, 8)) }
		return l.Do(OpAdd, product(first), product(first+1))
	}
	switch op {
	case OpJoinQuad:
		join := func(low, high *Value) *Value { return l.Do(OpOr, unsignedByte(low, 0), l.with(OpShl, high, 8)) }
		return l.Do(OpJoinPair, join(x, y), join(args[2], args[3]))
	case OpDotQuads:
		return l.Do(OpAdd, args[2], l.Do(OpAdd, twoProducts(0), twoProducts(2)))
	case OpDotBytePairs:
		saturated := func(v *Value) *Value { return l.with(OpMin, l.with(OpMax, v, math.MinInt16), math.MaxInt16) }
		return l.Do(OpJoinPair, saturated(twoProducts(0)), saturated(twoProducts(2)))
	}
	each := OpAdd
	if op == OpMulPairs {
		each = OpMul
	}
	return l.Do(OpJoinPair, l.Do(each, x, y), l.Do(each, l.with(OpShrU, x, 16), l.with(OpShrU, y, 16)))
}

// expandBFloats takes the second terms first, as x86 does.
func (l *legalizer) expandBFloats(args []*Value) *Value {
	half := func(op Op, bits int64, sum *Value) *Value {
		factor := func(i int) *Value { return l.Convert(OpBitcast, l.with(op, args[i], bits), F32) }
		return l.Do(OpFMA, factor(0), factor(1), sum)
	}
	return half(OpShl, 16, half(OpAnd, -1<<16, args[2]))
}
