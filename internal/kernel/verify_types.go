package kernel

import "slices"

// wellTyped checks an instruction that has the right number of operands.
func wellTyped(in *Instr) bool {
	var index Type
	switch {
	case in.Op == OpFor:
		carried := typesOf(in.Results)
		return len(in.Blocks) == 1 && haveTypes(in.Args, append([]Type{index, index}, carried...)...) &&
			haveTypes(in.Blocks[0].Params, append([]Type{index}, carried...)...) && haveTypes(in.Blocks[0].Yields, carried...)
	case in.Op == OpIf:
		return len(in.Blocks) == 2 && allOfType(in.Args, index) && !slices.ContainsFunc(in.Blocks, func(b *Block) bool {
			return len(b.Params) > 0 || !haveTypes(b.Yields, typesOf(in.Results)...)
		})
	case len(in.Blocks) > 0:
		return false
	case in.Op == OpStore:
		return len(in.Results) == 0 && allOfType(in.Args[:2], index) && in.Args[2].Type.Elem == ElemOf(in.Buffer.DType)
	case in.Op == OpPrefetch, in.Op == OpFail:
		return len(in.Results) == 0 && allOfType(in.Args, index)
	case len(in.Results) != 1:
		return false
	case in.Op == OpGather:
		offsets := in.Args[2].Type
		return allOfType(in.Args[:2], index) && offsets.Elem.IsInteger() && in.Results[0].Type == offsets.With(ElemOf(in.Buffer.DType))
	case !in.Op.IsPure():
		return allOfType(in.Args, index) && in.Results[0].Type.Elem == ElemOf(in.Buffer.DType)
	}
	return pureWellTyped(in.Op, in.Args, in.Results[0].Type)
}

func pureWellTyped(op Op, args []*Value, result Type) bool {
	var index Type
	switch op {
	case OpConst:
		return false // constants are in no block
	case OpWorkgroup, OpSize:
		return result == index
	case OpIota, OpSplat:
		return allOfType(args, index) && result.Elem.IsInteger()
	}
	t := args[len(args)-1].Type
	condition := t.With(Mask)
	if t == index {
		condition = index
	}
	switch op {
	case OpFirstLane:
		return t.Elem.IsInteger() && result == index
	case OpAnyLane:
		return t.Elem == Mask && result == index
	case OpDotBFloats:
		return t.Elem == F32 && haveTypes(args, t.With(I32), t.With(I32), t) && result == t
	case OpSelect:
		return haveTypes(args, condition, t, t) && result == t
	case OpConvert, OpConvertU, OpConvertInRange, OpBitcast, OpHalfToFloat, OpFloatToHalf:
		return t.Lanes == result.Lanes && converts(op, t.Elem, result.Elem)
	}
	if op.IsComparison() {
		return allOfType(args, t) && takes(op, t.Elem) && result == condition
	}
	return allOfType(args, t) && takes(op, t.Elem) && result == t
}

func (e Elem) isNumber() bool { return e.IsInteger() || e.IsFloat() }

func converts(op Op, from, to Elem) bool {
	switch op {
	case OpConvertInRange:
		return from.IsFloat() && to.IsInteger()
	case OpHalfToFloat:
		return from == I32 && to == F32
	case OpFloatToHalf:
		return from == F32 && to == I32
	}
	return from != to && from.isNumber() && to.isNumber() && (op != OpBitcast || from.Bits() == to.Bits())
}

// takes reports whether an op whose operands have one type accepts lanes of e.
func takes(op Op, e Elem) bool {
	switch op {
	case OpAdd, OpSub, OpMul, OpDiv, OpMin, OpMax, OpEq, OpNe, OpLt, OpLe:
		return e != Mask
	case OpLowestBit, OpDropLowestBit:
		return e == Index
	case OpRem:
		return e == Index || e.IsInteger()
	case OpAnd, OpOr, OpXor, OpNot, OpSwapLanes, OpEvenRuns, OpOddRuns:
		return e != Index
	case OpNeg, OpAbs:
		return e.isNumber()
	case OpFMA, OpSmaller, OpLarger, OpSqrt, OpFloor, OpCeil, OpTrunc, OpRoundEven:
		return e.IsFloat()
	case OpMulHigh, OpJoinPair, OpWidenPair, OpDotPairs, OpAddPairs, OpMulPairs, OpJoinQuad, OpDotQuads, OpDotBytePairs:
		return e == I32
	case OpMulWideU:
		return e == I64
	}
	return e.IsInteger()
}
