package arm64

import (
	"github.com/eyrie-ml/eyrie/internal/emit/arm64/a64"
	"github.com/eyrie-ml/eyrie/internal/emit/native"
	"github.com/eyrie-ml/eyrie/internal/kernel"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Ops that the assembler expands once it knows where their operands are.
const (
	opAdd       = a64.NumOps + iota // (x, y)
	opCompare                       // (x, y): 1 if the condition Imm holds, else 0
	opSelect                        // (otherwise, then, x, y), by the condition Imm
	opPrivate                       // (offset): an address in the private memory
	opReturn                        // with status Imm
	opBlend                         // (otherwise, then, mask)
	opLoadSome                      // (none, count) of Imm lanes of Size bytes, at the base alone
	opStoreSome                     // (value, count), likewise
)

// selector chooses instructions.
type selector struct {
	*native.Lowering
	spread      []bool                    // by a value's ID: more than its first lane is read
	firstBase   map[native.Reg]native.Reg // by an address's index: the first base that it was added to
	firstOffset map[[2]native.Reg]int64   // by an address's base and index
}

var vector = native.Value{Class: native.Vector, Bytes: vectorBytes}

// Holder implements [native.Selector].
func (*selector) Holder(t kernel.Type) native.Value {
	if t.Elem == kernel.Index {
		return native.Word
	}
	return vector
}

// laneBytes returns the size of a lane in its register.
func laneBytes(t kernel.Type) int {
	if t.Elem == kernel.Mask {
		return vectorBytes / t.Lanes
	}
	return t.Elem.Bits() / 8
}

// has reports whether the selector takes an instruction as it is.
func has(in *kernel.Instr) bool {
	if !in.Op.IsPure() {
		return in.Op != kernel.OpGather && in.Buffer.DType != tensor.Bool && in.Buffer.DType != tensor.BF16
	}
	if len(in.Args) == 0 || in.Args[0].Type.Elem == kernel.Index {
		return true
	}
	from, to := in.Args[len(in.Args)-1].Type.Elem, in.Results[0].Type.Elem
	switch in.Op {
	case kernel.OpConvert, kernel.OpConvertU: // by way of F64, it would round twice
		return from != kernel.I64 || to != kernel.F32
	case kernel.OpMul, kernel.OpMin, kernel.OpMax, kernel.OpMinU, kernel.OpMaxU:
		return from != kernel.I64
	case kernel.OpDiv:
		return from.IsFloat()
	case kernel.OpRem, kernel.OpDivU, kernel.OpRemU, kernel.OpNe, kernel.OpJoinPair, kernel.OpWidenPair, kernel.OpDotPairs,
		kernel.OpEvenRuns, kernel.OpOddRuns,
		kernel.OpAddPairs, kernel.OpMulPairs, kernel.OpJoinQuad, kernel.OpDotQuads, kernel.OpDotBytePairs, kernel.OpDotBFloats:
		return false
	}
	return true
}
