package amd64

import (
	"github.com/eyrie-ml/eyrie/internal/emit/amd64/x86"
	"github.com/eyrie-ml/eyrie/internal/emit/native"
	"github.com/eyrie-ml/eyrie/internal/kernel"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Ops that the assembler expands once it knows where their operands are.
const (
	opAdd     = x86.NumOps + iota // (x, y)
	opCompare                     // (x, y): 1 if the condition Imm holds, else 0
	opSelect                      // (otherwise, then, x, y), by the condition Imm
	opDivide                      // (x, y): what the division leaves in register Imm
	opMulHigh                     // (x, y), unsigned
	opPrivate                     // (offset): an address in the private memory
	opReturn                      // with status Imm
)

// selector chooses instructions.
type selector struct {
	*native.Lowering
	level Level
}

func vector(size int) native.Value { return native.Value{Class: native.Vector, Bytes: max(size, xmm)} }

var predicate = native.Value{Class: native.Predicate, Bytes: maskBytes}

// Holder implements [native.Selector].
func (s *selector) Holder(t kernel.Type) native.Value {
	switch {
	case t.Elem == kernel.Index:
		return native.Word
	case t.Elem != kernel.Mask:
		return vector(native.VectorBytes(t))
	case s.level == AVX512:
		return predicate
	}
	return vector(ymm)
}

// has reports whether the selector takes an instruction as it is.
func (l Level) has(in *kernel.Instr) bool {
	if !in.Op.IsPure() {
		dtype := in.Buffer.DType
		if in.Op == kernel.OpGather && !l.canGather(in) {
			return false
		}
		return dtype != tensor.Bool && dtype != tensor.BF16 && (in.Op != kernel.OpLoadStrided || dtype.Size() > 1)
	}
	if len(in.Args) == 0 || in.Args[0].Type.Elem == kernel.Index {
		return true
	}
	from, to := in.Args[len(in.Args)-1].Type.Elem, in.Results[0].Type.Elem
	switch in.Op {
	case kernel.OpConvert, kernel.OpConvertU, kernel.OpConvertInRange:
		return conversions[conversion{in.Op, from, to}] != 0
	case kernel.OpDotQuads, kernel.OpDotBFloats:
		return false
	case kernel.OpSelect, kernel.OpSwapLanes:
		return to != kernel.Mask
	case kernel.OpEvenRuns, kernel.OpOddRuns:
		return l == AVX2 && to != kernel.Mask
	case kernel.OpNe, kernel.OpLe, kernel.OpLtU, kernel.OpLeU:
		return l == AVX512 || from.IsFloat()
	case kernel.OpEq, kernel.OpLt, kernel.OpNot, kernel.OpNeg, kernel.OpFirstLane, kernel.OpAnyLane,
		kernel.OpBitcast, kernel.OpHalfToFloat, kernel.OpFloatToHalf, kernel.OpJoinPair, kernel.OpWidenPair, kernel.OpJoinQuad, kernel.OpMulHigh:
		return true
	}
	op := lanewise[in.Op].of(from)
	return from == kernel.Mask || op != 0 && (l == AVX512 || !op.NeedsAVX512())
}
