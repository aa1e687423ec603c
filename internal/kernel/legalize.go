package kernel

// Legalize returns a kernel that does what k does with only the instructions
// that has accepts. It returns k itself if has accepts them all. An instruction
// given to has may not be part of any kernel yet.
//
// Every target must have these, which are kept even when refused:
//
//   - all ops on indices, Const, Iota, Splat, FirstLane, Prefetch and control
//   - Add, Sub, And, Or, Xor (the last three on masks and floats too), Eq and Lt
//   - on integers: Shl and ShrU; on I32: Mul and Shr; on I64: MulWideU
//   - on floats: Mul, Div, Smaller, Larger, Sqrt, Floor, Ceil, Trunc, RoundEven
//   - Select and SwapLanes of anything but masks; a mask may come from lanes of
//     either width
//   - Convert between I32 and I64, between F32 and F64, and from I32 to floats
//   - ConvertInRange to I32, Bitcast, HalfToFloat and FloatToHalf
//   - Load, LoadSplat and Store of integers, f32 and f64
//
// An expansion of an op on 32-bit lanes uses only 32-bit lanes.
func Legalize(k *Kernel, has func(in *Instr) bool) *Kernel {
	legal := true
	k.Body.Walk(func(in *Instr) { legal = legal && has(in) })
	if legal {
		return k
	}
	l := &legalizer{b: NewBuilder(), has: has}
	l.b.Replay(k, l.instr)
	return l.b.Finish(k.Bindings, k.Sizes)
}

type legalizer struct {
	b   *Builder
	has func(*Instr) bool
}

func (l *legalizer) instr(in *Instr, args []*Value) []*Value {
	switch in.Op {
	case OpFail, OpPrefetch:
		return l.b.Copy(in, args)
	case OpStore:
		l.store(in.Buffer, args[0], args[1], args[2])
	case OpLoad, OpLoadStrided, OpLoadSplat, OpGather:
		l.b.Reload() // equal loads that are still apart were kept so on purpose
		return []*Value{l.load(in.Op, in.Buffer, in.Results[0].Type.Lanes, args...)}
	default:
		return []*Value{l.Emit(in.Op, in.Results[0].Type, in.Imm, args...)}
	}
	return nil
}

// refuses asks about an instruction with one result, before it is built.
func (l *legalizer) refuses(in *Instr, t Type) bool {
	in.Results = []*Value{{Type: t, Def: in}}
	return !l.has(in)
}

// Emit is [Builder.Emit], expanding what the target refuses.
func (l *legalizer) Emit(op Op, t Type, imm int64, args ...*Value) *Value {
	if len(args) > 0 && args[0].Type.Elem != Index && l.refuses(&Instr{Op: op, Args: args, Imm: imm}, t) {
		if v := l.expand(op, t, imm, args); v != nil {
			return v
		}
	}
	return l.b.Emit(op, t, imm, args...)
}

// Const is [Builder.Const].
func (l *legalizer) Const(t Type, bits int64) *Value { return l.b.Const(t, bits) }

// Do is [Builder.Do], expanding what the target refuses.
func (l *legalizer) Do(op Op, args ...*Value) *Value {
	t := args[len(args)-1].Type
	if op.IsComparison() {
		t = t.With(Mask)
	}
	return l.Emit(op, t, 0, args...)
}

// Convert is [Builder.Convert], expanding what the target refuses.
func (l *legalizer) Convert(op Op, x *Value, to Elem) *Value {
	if x.Type.Elem == to {
		return x
	}
	return l.Emit(op, x.Type.With(to), 0, x)
}

// with applies op to x and a constant with the given bits.
func (l *legalizer) with(op Op, x *Value, bits int64) *Value {
	return l.Do(op, x, l.Const(x.Type, bits))
}

// withFloat applies op to x and a float constant.
func (l *legalizer) withFloat(op Op, x *Value, c float64) *Value {
	return l.Do(op, x, l.b.Float(x.Type, c))
}

// expand returns the op's result in terms of simpler ops, or nil for a base op.
func (l *legalizer) expand(op Op, t Type, imm int64, args []*Value) *Value {
	x := args[0]
	switch op {
	case OpNot:
		if t.Elem == Mask {
			return l.with(OpXor, x, 1)
		}
		return l.with(OpXor, x, -1)
	case OpJoinPair, OpWidenPair, OpDotPairs:
		return l.expandPairs(op, args)
	case OpEvenRuns, OpOddRuns:
		return l.expandRuns(op, imm, x, args[1])
	case OpAddPairs, OpMulPairs, OpJoinQuad, OpDotQuads, OpDotBytePairs:
		return l.expandQuads(op, args)
	case OpDotBFloats:
		return l.expandBFloats(args)
	case OpNe:
		return l.Do(OpNot, l.Do(OpEq, args...))
	case OpConvert, OpConvertU, OpConvertInRange:
		return l.expandConversion(op, x, t.Elem)
	}
	switch elem := args[len(args)-1].Type.Elem; {
	case elem == Mask:
		return l.expandMask(op, imm, args)
	case elem.IsFloat():
		return l.expandFloat(op, args)
	}
	return l.expandInteger(op, args)
}

func (l *legalizer) expandMask(op Op, imm int64, args []*Value) *Value {
	m := args[0]
	switch op {
	case OpSelect:
		return l.Do(OpXor, args[2], l.Do(OpAnd, m, l.Do(OpXor, args[1], args[2])))
	case OpSwapLanes:
		return l.isNonZero(l.Emit(op, m.Type.With(I32), imm, l.zeroOrOne(m)))
	case OpAnyLane:
		v := l.zeroOrOne(m)
		for distance := 1; distance < m.Type.Lanes; distance *= 2 {
			v = l.Do(OpOr, v, l.Emit(OpSwapLanes, v.Type, int64(distance), v))
		}
		return l.Emit(OpFirstLane, Type{}, 0, v)
	}
	return nil
}

func (l *legalizer) zeroOrOne(m *Value) *Value {
	t := m.Type.With(I32)
	return l.Do(OpSelect, m, l.Const(t, 1), l.Const(t, 0))
}

// isNonZero tests lanes that are not negative.
func (l *legalizer) isNonZero(x *Value) *Value { return l.Do(OpLt, l.Const(x.Type, 0), x) }
