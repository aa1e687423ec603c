package kernel

// expandPairs writes the ops on pairs of 16-bit numbers with shifts.
func (l *legalizer) expandPairs(op Op, args []*Value) *Value {
	x := args[0]
	switch op {
	case OpJoinPair:
		return l.Do(OpOr, l.with(OpAnd, x, 1<<16-1), l.with(OpShl, args[1], 16))
	case OpWidenPair:
		return l.Do(OpJoinPair, l.signedField(x, 0, 8), l.signedField(x, 8, 8))
	}
	product := func(start int64) *Value {
		return l.Do(OpMul, l.signedField(x, start, 16), l.signedField(args[1], start, 16))
	}
	return l.Do(OpAdd, product(0), product(16))
}

// signedField sign-extends some bits of 32-bit lanes.
func (l *legalizer) signedField(x *Value, start, bits int64) *Value {
	if above := 32 - start - bits; above > 0 {
		x = l.with(OpShl, x, above)
	}
	return l.with(OpShr, x, 32-bits)
}
