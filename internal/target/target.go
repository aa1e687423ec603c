// Package target describes what a machine is like. Schedules read these
// descriptions and never a target's name.
//
// Imports: nothing of ours.
package target

// Machine holds the facts that tiling and vectorising depend on.
type Machine struct {
	VectorBits      int // width of a vector register
	VectorRegisters int
	CacheLine       int // bytes
	L1Bytes         int // of data
	L2Bytes         int // per core, the least among the processors that run this code
	MultiplyAdds    int // of f32 in a nanosecond on one core, roughly
	// LaneTerms is how many terms of an integer product one lane multiplies and
	// sums in a step: 1, or 2 of 16 bits.
	LaneTerms int
	// ByteQuads says that a lane multiplies and sums four bytes in one instruction.
	ByteQuads bool
	// BytePairs says that each half of a lane multiplies and sums two bytes, with saturation.
	BytePairs bool
	// BFloatPairs says that a lane multiplies and sums two bf16 terms in one instruction.
	BFloatPairs bool
	// PairedProducts says that those pay: they trade a multiplication for two additions, which other units do.
	PairedProducts bool
	// SparseProducts says that those pay: vectors are loaded as fast as they are multiplied.
	SparseProducts bool
	// WidensFreely says that narrow numbers become f32 in other units than those that multiply.
	WidensFreely bool
	// Interpreted says that one instruction runs the whole sum of a product for
	// one vector, so wider tiles, unrolling and prefetching gain nothing, and
	// that a multiply and an add cost less apart than fused.
	Interpreted bool
}

// The x86-64 machines.
var (
	AVX2   = Machine{VectorBits: 256, VectorRegisters: 16, CacheLine: 64, L1Bytes: 32 << 10, L2Bytes: 512 << 10, MultiplyAdds: 48, LaneTerms: 2, BytePairs: true, SparseProducts: true}
	AVX512 = Machine{VectorBits: 512, VectorRegisters: 32, CacheLine: 64, L1Bytes: 32 << 10, L2Bytes: 1 << 20, MultiplyAdds: 96, LaneTerms: 2, BytePairs: true}
)

// VMVX is the bytecode interpreter. Wide vectors spread the cost of each
// instruction. It has any number of registers, but nothing to gain from using many.
var VMVX = Machine{VectorBits: 1024, VectorRegisters: 3, CacheLine: 64, L1Bytes: 32 << 10, L2Bytes: 512 << 10, MultiplyAdds: 3, LaneTerms: 1, Interpreted: true}

// NEON is the arm64 machine.
var NEON = Machine{VectorBits: 128, VectorRegisters: 32, CacheLine: 64, L1Bytes: 32 << 10, L2Bytes: 256 << 10, MultiplyAdds: 24, LaneTerms: 1}

// maxTileRows keeps an address for each row of a tile in a register.
const maxTileRows = 8

// TileRows returns how many rows of a product fit in registers when each is
// the given number of vectors wide, beside one row of each operand.
func (m Machine) TileRows(vectors int) int {
	return min(max((m.VectorRegisters-vectors-1)/vectors, 1), maxTileRows)
}

// PairedTileRows is TileRows for a product that takes two terms at once, and adds to each.
func (m Machine) PairedTileRows(vectors int) int {
	m.VectorRegisters -= vectors + 3
	return m.TileRows(vectors)
}

// ForIntegers returns the machine as an integer product finds it, with one
// register taken by what is multiplied but not yet summed.
func (m Machine) ForIntegers() Machine {
	m.VectorRegisters--
	return m
}

// Lanes returns how many elements of the given width a vector computes with.
// Narrow elements are widened to 32 bits.
func (m Machine) Lanes(bits int) int { return m.VectorBits / max(bits, 32) }
