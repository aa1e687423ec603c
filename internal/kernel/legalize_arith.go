package kernel

import "math"

func (l *legalizer) expandFloat(op Op, args []*Value) *Value {
	x := args[0]
	switch op {
	case OpNeg:
		return l.with(OpXor, x, x.Type.Elem.SignBit())
	case OpAbs:
		return l.with(OpAnd, x, ^x.Type.Elem.SignBit())
	case OpFMA:
		return l.Do(OpAdd, l.Do(OpMul, x, args[1]), args[2])
	case OpLe:
		return l.Do(OpOr, l.Do(OpLt, args...), l.Do(OpEq, args...))
	case OpMin:
		return l.floatMin(x, args[1])
	case OpMax:
		return l.floatMax(x, args[1])
	}
	return nil
}

// Smaller and Larger give their second operand for a NaN or a tie. So one of
// them is enough when the first operand is a number that may lose a tie. Taken
// both ways round, they differ only for a NaN or for zeros of opposite signs.

func (l *legalizer) floatMin(x, y *Value) *Value {
	c, bound, other := splitNumber(x, y)
	switch {
	case bound == nil:
		return l.Do(OpOr, l.Do(OpSmaller, x, y), l.Do(OpSmaller, y, x))
	case c == 0 && math.Signbit(c):
		return l.Do(OpOr, l.Do(OpSmaller, bound, other), bound)
	}
	return l.Do(OpSmaller, bound, other)
}

func (l *legalizer) floatMax(x, y *Value) *Value {
	c, bound, other := splitNumber(x, y)
	switch {
	case bound == nil:
		// The product is too small to change a number, but a sum passes NaN on and prefers +0.
		tiny := math.Ldexp(1, -x.Type.Elem.Precision()-2)
		return l.Do(OpFMA, l.Do(OpLarger, x, y), l.b.Float(x.Type, tiny), l.Do(OpLarger, y, x))
	case c == 0 && !math.Signbit(c):
		return l.Do(OpAbs, l.Do(OpLarger, bound, other))
	}
	return l.Do(OpLarger, bound, other)
}

// splitNumber finds the operand, if any, that is a constant c other than NaN.
func splitNumber(x, y *Value) (c float64, constant, other *Value) {
	if c, ok := x.Float(); ok && !math.IsNaN(c) {
		return c, x, y
	}
	if c, ok := y.Float(); ok && !math.IsNaN(c) {
		return c, y, x
	}
	return 0, nil, nil
}

func (l *legalizer) expandInteger(op Op, args []*Value) *Value {
	x, y := args[0], args[len(args)-1]
	switch op {
	case OpNeg:
		return l.Do(OpSub, l.Const(x.Type, 0), x)
	case OpAbs:
		return l.negateWhere(l.signOf(x), x)
	case OpLe:
		return l.Do(OpNot, l.Do(OpLt, y, x))
	case OpLeU:
		return l.Do(OpNot, l.Do(OpLtU, y, x))
	case OpLtU:
		sign := x.Type.Elem.SignBit()
		return l.Do(OpLt, l.with(OpXor, x, sign), l.with(OpXor, y, sign))
	case OpMin:
		return l.Do(OpSelect, l.Do(OpLt, x, y), x, y)
	case OpMax:
		return l.Do(OpSelect, l.Do(OpLt, x, y), y, x)
	case OpMinU:
		return l.Do(OpSelect, l.Do(OpLtU, x, y), x, y)
	case OpMaxU:
		return l.Do(OpSelect, l.Do(OpLtU, x, y), y, x)
	case OpMulHigh:
		return l.mulHigh(x, y)
	case OpDiv, OpDivU:
		return l.Do(OpSelect, l.with(OpEq, y, 0), l.Const(x.Type, -1), l.quotient(op, x, y))
	case OpRem:
		return l.Do(OpSub, x, l.Do(OpMul, l.quotient(OpDiv, x, y), y))
	case OpRemU:
		return l.Do(OpSub, x, l.Do(OpMul, l.quotient(OpDivU, x, y), y))
	}
	switch {
	case x.Type.Elem == I64 && op == OpShr:
		sign := l.signOf(x)
		return l.Do(OpXor, l.Do(OpShrU, l.Do(OpXor, x, sign), y), sign)
	case x.Type.Elem == I64 && op == OpMul:
		cross := l.Do(OpAdd, l.Do(OpMulWideU, l.with(OpShrU, x, 32), y), l.Do(OpMulWideU, x, l.with(OpShrU, y, 32)))
		return l.Do(OpAdd, l.Do(OpMulWideU, x, y), l.with(OpShl, cross, 32))
	}
	return nil
}

// mulHigh multiplies halves of 16 bits, of which the upper are signed.
func (l *legalizer) mulHigh(x, y *Value) *Value {
	lower := func(v *Value) *Value { return l.with(OpAnd, v, 1<<16-1) }
	upper := func(v *Value) *Value { return l.with(OpShr, v, 16) }
	first := l.Do(OpAdd, l.Do(OpMul, upper(x), lower(y)), l.with(OpShrU, l.Do(OpMul, lower(x), lower(y)), 16))
	second := l.Do(OpAdd, l.Do(OpMul, lower(x), upper(y)), lower(first))
	return l.Do(OpAdd, l.Do(OpMul, upper(x), upper(y)), l.Do(OpAdd, upper(first), upper(second)))
}

// signOf is -1 in the negative lanes and 0 in the others.
func (l *legalizer) signOf(x *Value) *Value {
	if x.Type.Elem == I32 {
		return l.with(OpShr, x, 31)
	}
	return l.Do(OpNeg, l.with(OpShrU, x, 63))
}

func (l *legalizer) negateWhere(sign, x *Value) *Value {
	return l.Do(OpSub, l.Do(OpXor, x, sign), sign)
}

// quotient is Div or DivU, but unspecified where y is 0.
func (l *legalizer) quotient(op Op, x, y *Value) *Value {
	if op == OpDiv {
		return l.negateWhere(l.signOf(l.Do(OpXor, x, y)), l.quotient(OpDivU, l.Do(OpAbs, x), l.Do(OpAbs, y)))
	}
	// Each estimate rounds four times, so a reciprocal that is eight roundings
	// too small never overshoots. Two estimates leave the quotient at most 1 short.
	integer, float := x.Type.Elem, x.Type.Elem.AsFloat()
	almostOne := l.b.Float(x.Type.With(float), 1-math.Ldexp(8, -float.Precision()))
	reciprocal := l.Do(OpDiv, almostOne, l.Convert(OpConvertU, y, float))
	estimate := func(op Op) *Value {
		q := l.Convert(op, l.Do(OpMul, l.Convert(OpConvertU, x, float), reciprocal), integer)
		x = l.Do(OpSub, x, l.Do(OpMul, q, y))
		return q
	}
	coarse := estimate(OpConvertU)
	q := l.Do(OpAdd, coarse, estimate(OpConvertInRange))
	return l.Do(OpSelect, l.Do(OpLtU, x, y), q, l.with(OpAdd, q, 1))
}
