package kernel

import (
	"fmt"

	"github.com/eyrie-ml/eyrie/tensor"
)

// Elem is what one lane of a value holds. Integers have no sign; ops do.
type Elem uint8

// The lane types.
const (
	Index Elem = iota // not a vector: sizes, offsets and conditions
	Mask              // true or false; how it is held is the emitter's business
	I32
	I64
	F32
	F64
)

// ElemOf returns the lane type in which elements of t are computed.
func ElemOf(t tensor.DType) Elem {
	switch {
	case t == tensor.Bool:
		return Mask
	case t == tensor.F64:
		return F64
	case t.IsFloat() && !t.IsStorage():
		return F32
	case t.Bits() == 64:
		return I64
	}
	return I32
}

// Carrier returns the type of the buffer that holds elements of t. A kernel sees a storage type as bytes.
func Carrier(t tensor.DType) tensor.DType {
	if t.IsStorage() {
		return tensor.U8
	}
	return t
}

// Bits returns the width of a lane. A mask counts as the narrowest.
func (e Elem) Bits() int {
	if e == I64 || e == F64 || e == Index {
		return 64
	}
	return 32
}

// IsFloat reports whether e is F32 or F64.
func (e Elem) IsFloat() bool { return e == F32 || e == F64 }

func (e Elem) String() string { return [...]string{"index", "mask", "i32", "i64", "f32", "f64"}[e] }

// Type is the type of a value. The zero Type is an index. A vector has as many
// lanes as a register has 32-bit or 64-bit elements, and fits in one register.
type Type struct {
	Elem  Elem
	Lanes int
}

// With returns the type with as many lanes of another kind.
func (t Type) With(e Elem) Type { return Type{e, t.Lanes} }

func (t Type) String() string {
	if t.Elem == Index {
		return "index"
	}
	return fmt.Sprintf("%dx%s", t.Lanes, t.Elem)
}

// Space says who can see a buffer.
type Space uint8

// The memory spaces.
const (
	Global  Space = iota // a binding of the dispatch
	Private              // part of the worker's scratch, undefined when a workgroup starts
)

// Buffer is an array of elements, aligned to nothing in particular.
type Buffer struct {
	Space Space
	// Slot is a global buffer's binding. For a private buffer it is the size
	// argument that holds its byte offset in the private memory.
	Slot     int
	DType    tensor.DType
	ReadOnly bool // nothing writes it while the dispatch runs
	// Parts, unless 0, is how many narrow elements each of DType holds. Indices count
	// those, and only OpLoad and OpStore may use the buffer. The vmvx target has no such accesses.
	Parts uint8
}

// InWords returns a buffer of 8- or 16-bit elements as one whose lanes take 32 bits of them.
func (buf Buffer) InWords() Buffer {
	buf.DType, buf.Parts = tensor.U32, uint8(4/buf.DType.Size())
	return buf
}

// IndexBytes returns how far apart neighbouring indices are.
func (buf Buffer) IndexBytes() int { return buf.DType.Size() / max(int(buf.Parts), 1) }

// Kernel is the code for one workgroup.
type Kernel struct {
	Bindings int // how many global buffers it is given
	Sizes    int // how many integer arguments follow them
	Body     *Block
	Values   int // every Value.ID is below this
}

// Block is a straight run of instructions that ends by yielding values.
type Block struct {
	Params []*Value
	Instrs []*Instr
	Yields []*Value
	Depth  int // how many blocks enclose it
}

// Instr is one operation. See [Op] for what each field means to each.
type Instr struct {
	Op      Op
	Args    []*Value
	Results []*Value
	Imm     int64
	Buffer  Buffer
	Blocks  []*Block
}

// Value is the result of an instruction, or a block's parameter.
type Value struct {
	ID    int
	Type  Type
	Def   *Instr // nil for a parameter
	Block *Block // nil for a constant, which is in no block and visible everywhere
}

// Const returns a constant's value: an index, or the bits of every lane.
func (v *Value) Const() (int64, bool) {
	if v.Def == nil || v.Def.Op != OpConst {
		return 0, false
	}
	return v.Def.Imm, true
}

// Depth returns the depth of the block that defines v, or -1 for a constant.
func (v *Value) Depth() int {
	if v.Block == nil {
		return -1
	}
	return v.Block.Depth
}

// Walk visits every instruction, each before those in its blocks.
func (b *Block) Walk(visit func(*Instr)) {
	for _, in := range b.Instrs {
		visit(in)
		for _, inner := range in.Blocks {
			inner.Walk(visit)
		}
	}
}
