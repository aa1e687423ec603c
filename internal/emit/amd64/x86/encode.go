package x86

import (
	"encoding/binary"
	"math/bits"
)

// The scalar registers that have roles.
const (
	RAX = 0
	RDX = 2
	RBX = 3
	RSP = 4
	RBP = 5
	RDI = 7
)

// NoRegister stands for the missing base or index of an address.
const NoRegister = -1

type operandKind uint8

const (
	register operandKind = iota
	address
	labelled
)

// Operand is a register or memory. The form says what kind of register.
type Operand struct {
	kind        operandKind
	base, index int8 // a register's number is its base
	scale       uint8
	offset      int32 // or the label
}

// Reg returns a register operand.
func Reg(number int) Operand { return Operand{base: int8(number), index: NoRegister} }

// Mem returns the memory at base + index*scale + offset.
func Mem(base, index int, scale uint8, offset int32) Operand {
	return Operand{address, int8(base), int8(index), scale, offset}
}

// At returns the memory at a label.
func At(l Label) Operand {
	return Operand{kind: labelled, base: NoRegister, index: NoRegister, offset: int32(l)}
}

// IsRegister reports whether o is a register.
func (o Operand) IsRegister() bool { return o.kind == register }

// Inst is an instruction.
type Inst struct {
	Op        Op
	Variant   Variant
	Size      uint8      // of its longest vector: 16, 32 or 64 bytes
	Args      [4]Operand // in Intel's order, less the immediate
	Imm       int64
	Mask      uint8 // a mask register other than k0, or 0
	Zero      bool  // masked lanes become 0
	Broadcast bool
}

// fields are an instruction's operands, by where they are encoded.
type fields struct {
	opcode   byte
	reg, v   byte
	rm       Operand
	rmKind   byte // 0: no ModRM byte
	imm      int64
	immSize  int
	size     int // of the vectors, or 0
	highRegs bool
}

func (f *form) fields(in *Inst) fields {
	fs := fields{opcode: f.opcode + byte(in.Variant), reg: f.flags.digit(), rm: Reg(0), imm: in.Imm}
	for i := 0; i*operandWidth < len(f.operands); i++ {
		where, kind := f.operands[i*operandWidth], f.operands[i*operandWidth+1]
		if where == 'i' {
			fs.immSize = kindSize(kind, 0)
			if kind == 's' && in.Imm == int64(int8(in.Imm)) {
				fs.opcode, fs.immSize = fs.opcode|2, 1
			}
			break
		}
		arg := in.Args[i]
		fs.highRegs = fs.highRegs || arg.base >= 16
		if kind == 'x' {
			fs.size = int(in.Size)
		}
		switch where {
		case 'r':
			fs.reg = byte(arg.base)
		case 'v':
			fs.v = byte(arg.base)
		case 's':
			fs.imm, fs.immSize = int64(arg.base)<<4, 1
		case 'p':
			fs.opcode, fs.rm = fs.opcode+byte(arg.base&7), arg
		default:
			fs.rm, fs.rmKind = arg, kind
		}
	}
	return fs
}

// rxb returns bit 3 of the three register numbers in ModRM and SIB.
func (fs *fields) rxb() byte {
	return fs.reg>>3&1<<2 | byte(max(fs.rm.index, 0))>>3<<1 | byte(max(fs.rm.base, 0))>>3&1
}

// Add appends an instruction, with VEX rather than EVEX where both would do. It
// panics if the operands need an EVEX form that the table lacks.
func (c *Code) Add(in Inst) {
	f := &forms[in.Op]
	fs := f.fields(&in)
	offsetUnit := 1
	switch {
	case !f.flags.has(both):
		c.legacyPrefix(f.flags, &fs)
	case f.flags.has(vex) && !fs.highRegs && fs.size < 64 && in.Mask == 0 && !in.Broadcast:
		c.vexPrefix(f.flags, &fs)
	case !f.flags.has(evex):
		panic("x86: no EVEX form of " + f.name)
	default:
		c.evexPrefix(f.flags, &fs, &in)
		offsetUnit = f.flags.memorySize(fs.rmKind, fs.size)
		if in.Broadcast {
			offsetUnit = in.Op.BroadcastSize()
		}
	}
	c.put(fs.opcode)
	if fs.rmKind != 0 {
		c.modRM(&fs, int32(offsetUnit))
	}
	for i := range fs.immSize {
		c.put(byte(fs.imm >> (8 * i)))
	}
}

func bit(set bool) byte {
	if set {
		return 1
	}
	return 0
}

func (c *Code) legacyPrefix(f flags, fs *fields) {
	if f.prefix() == pF3.prefix() {
		c.put(0xF3)
	}
	rex := bit(f.has(w1))<<3 | fs.rxb()
	// Without REX, byte registers 4 to 7 are the second bytes of the first four.
	if rex != 0 || fs.rmKind == 'b' && fs.rm.IsRegister() && fs.rm.base >= 4 {
		c.put(0x40 | rex)
	}
	if f.opcodeMap() != 0 {
		c.put(0x0F)
	}
}

// VEX and EVEX hold the register bits inverted.
func (c *Code) vexPrefix(f flags, fs *fields) {
	rxb := fs.rxb()
	last := ^fs.v&15<<3 | bit(fs.size == 32 || f.has(l1))<<2 | f.prefix()
	if rxb&3 == 0 && f.opcodeMap() == m0F.opcodeMap() && !f.has(w1) {
		c.put(0xC5, ^rxb>>2<<7|last)
		return
	}
	c.put(0xC4, ^rxb<<5|f.opcodeMap(), bit(f.has(w1))<<7|last)
}

func (c *Code) evexPrefix(f flags, fs *fields, in *Inst) {
	rxb := fs.rxb()
	if fs.rm.IsRegister() {
		rxb |= byte(fs.rm.base) >> 4 << 1
	}
	c.put(0x62,
		^rxb<<5|^fs.reg&16|f.opcodeMap(),
		bit(f.has(w1|ew1))<<7|^fs.v&15<<3|4|f.prefix(),
		bit(in.Zero)<<7|byte(fs.size/32)<<5|bit(in.Broadcast)<<4|^fs.v&16>>1|in.Mask)
}

// The values of ModRM.mod.
const (
	noOffset = iota << 6
	shortOffset
	longOffset
	direct
)

// modRM writes the ModRM and SIB bytes and the offset. EVEX counts short offsets in units.
func (c *Code) modRM(fs *fields, unit int32) {
	reg, rm := fs.reg&7<<3, fs.rm
	base := byte(rm.base & 7)
	switch {
	case rm.kind == register:
		c.put(direct | reg | base)
	case rm.kind == labelled:
		c.put(noOffset | reg | RBP)
		c.refer(Label(rm.offset), fs.immSize)
	case rm.base == NoRegister:
		c.put(noOffset|reg|RSP, rm.sib(RBP))
		c.put32(rm.offset)
	case rm.offset == 0 && base != RBP:
		c.baseAndIndex(noOffset|reg, rm)
	case rm.offset%unit == 0 && rm.offset/unit == int32(int8(rm.offset/unit)):
		c.baseAndIndex(shortOffset|reg, rm)
		c.put(byte(rm.offset / unit))
	default:
		c.baseAndIndex(longOffset|reg, rm)
		c.put32(rm.offset)
	}
}

// In ModRM.rm the number of RSP says that a SIB byte follows.
func (c *Code) baseAndIndex(modAndReg byte, rm Operand) {
	if base := byte(rm.base & 7); rm.index == NoRegister && base != RSP {
		c.put(modAndReg | base)
	} else {
		c.put(modAndReg|RSP, rm.sib(base))
	}
}

func (o Operand) sib(base byte) byte {
	if o.index == NoRegister {
		return RSP<<3 | base
	}
	return byte(bits.TrailingZeros8(o.scale))<<6 | byte(o.index&7)<<3 | base
}

func (c *Code) put(data ...byte) { c.bytes = append(c.bytes, data...) }

func (c *Code) put32(n int32) { c.bytes = binary.LittleEndian.AppendUint32(c.bytes, uint32(n)) }
