package kernel

import "github.com/eyrie-ml/eyrie/tensor"

// asBits returns the buffer as one of unsigned integers, if its elements are
// of a type that a target need not load and store.
func asBits(buf Buffer) (Buffer, bool) {
	switch buf.DType {
	case tensor.Bool:
		buf.DType = tensor.U8
	case tensor.F16, tensor.BF16:
		buf.DType = tensor.U16
	default:
		return buf, false
	}
	return buf, true
}

func (l *legalizer) load(op Op, buf Buffer, lanes int, args ...*Value) *Value {
	if l.refuses(&Instr{Op: op, Args: args, Buffer: buf}, Type{ElemOf(buf.DType), lanes}) {
		if raw, ok := asBits(buf); ok {
			return l.decode(l.load(op, raw, lanes, args...), buf.DType)
		}
		switch op {
		case OpLoadStrided:
			return l.loadByLane(buf, lanes, args[1], func(lane *Value) *Value { return l.b.Add(args[0], l.b.Mul(lane, args[2])) })
		case OpGather:
			return l.gather(buf, args[0], args[1], args[2])
		}
	}
	return l.b.load(op, buf, lanes, args...)
}

// loadByLane merges the lanes as a tree, which needs one mask for each level.
func (l *legalizer) loadByLane(buf Buffer, lanes int, count *Value, element func(lane *Value) *Value) *Value {
	b := l.b
	last := b.Sub(count, b.Int(1))
	var merged func(first, n int64) *Value
	merged = func(first, n int64) *Value {
		if n == 1 {
			return b.LoadSplat(buf, lanes, element(b.Do(OpMin, b.Int(first), last)))
		}
		lower := merged(first, n/2)
		if known, ok := last.Const(); ok && known < first+n/2 {
			return lower
		}
		lane := b.Emit(OpIota, lower.Type.With(lower.Type.Elem.AsInteger()), 0)
		return b.Do(OpSelect, l.with(OpEq, l.with(OpAnd, lane, n/2), 0), lower, merged(first+n/2, n/2))
	}
	return merged(0, int64(lanes))
}

func (l *legalizer) store(buf Buffer, index, count, v *Value) {
	if raw, ok := asBits(buf); ok && !l.has(&Instr{Op: OpStore, Args: []*Value{index, count, v}, Buffer: buf}) {
		buf, v = raw, l.encode(v, buf.DType)
	}
	l.b.Store(buf, index, count, v)
}

func (l *legalizer) decode(bits *Value, t tensor.DType) *Value {
	switch t {
	case tensor.Bool:
		return l.isNonZero(bits)
	case tensor.F16:
		return l.Convert(OpHalfToFloat, bits, F32)
	}
	return l.Convert(OpBitcast, l.with(OpShl, bits, 16), F32)
}

func (l *legalizer) encode(v *Value, t tensor.DType) *Value {
	switch t {
	case tensor.Bool:
		return l.zeroOrOne(v)
	case tensor.F16:
		return l.Convert(OpFloatToHalf, v, I32)
	}
	return l.with(OpShrU, bfloatInUpperHalf(l, v), 16)
}
