package x86

// A form is a row of the table.
//
// Its name is the mnemonic, or two of them if the EVEX form has its own; a "?"
// stands for the variant. Its operands, in Intel's order, have two letters each.
// The first says where the operand is encoded:
//
//	r  ModRM.reg    m  ModRM.rm    a  ModRM.rm, memory only    n  ModRM.rm, register only
//	v  vvvv         p  the opcode  s  the top of a last byte   i  an immediate
//
// The second says what it is:
//
//	b, d, g  8, 32 or 64 bits                   s  32 bits, or 8 with the opcode's bit 1 set
//	x, h, q  a vector, half or a quarter of it  o  128 bits      k  a mask register
type form struct {
	name     string
	operands string
	flags    flags
	opcode   byte
}

// operandWidth is how many letters of form.operands one operand takes, with its space.
const operandWidth = 3

type flags uint32

const (
	prefixShift = 0
	mapShift    = 2
	digitShift  = 4
)

// Fields of the encoding. A digit stands in ModRM.reg when no operand does.
const (
	p66, pF3, pF2          flags = 1 << prefixShift, 2 << prefixShift, 3 << prefixShift
	m0F, m38, m3A          flags = 1 << mapShift, 2 << mapShift, 3 << mapShift
	digit1, digit2, digit4 flags = 1 << digitShift, 2 << digitShift, 4 << digitShift
	digit5, digit6, digit7 flags = 5 << digitShift, 6 << digitShift, 7 << digitShift
)

const (
	vex    flags = 1 << (7 + iota) // it has a VEX encoding
	evex                           // it has an EVEX encoding
	w1                             // W is set
	ew1                            // W is set, in EVEX only
	l1                             // L is set, though it has no vectors
	wide                           // it has no 128-bit form
	noMask                         // its EVEX form takes no mask
	b4                             // its EVEX form can broadcast 4 bytes
	b8                             // or 8
	mem1                           // its memory operand is one element of this size
	mem2
	mem4
	mem8

	both = vex | evex
	ps   = m0F | b4
	pd   = p66 | m0F | ew1 | b8
)

func (f flags) has(anyOf flags) bool { return f&anyOf != 0 }

func (f flags) prefix() byte { return byte(f >> prefixShift & 3) }

func (f flags) opcodeMap() byte { return byte(f >> mapShift & 3) }

func (f flags) digit() byte { return byte(f >> digitShift & 7) }

// memorySize returns the size of a memory operand of the given kind.
func (f flags) memorySize(kind byte, vectorSize int) int {
	if element := f / mem1; element != 0 {
		return int(element)
	}
	return kindSize(kind, vectorSize)
}

func kindSize(kind byte, vectorSize int) int {
	switch kind {
	case 'b':
		return 1
	case 'k':
		return 2
	case 'd', 's':
		return 4
	case 'g':
		return 8
	case 'o':
		return 16
	case 'q':
		return vectorSize / 4
	case 'h':
		return vectorSize / 2
	}
	return vectorSize
}

// BroadcastSize returns the size of the element that the op's memory operand
// may repeat on AVX-512, or 0.
func (op Op) BroadcastSize() int { return int(forms[op].flags / b4 & 3 * 4) }

// NeedsAVX512 reports whether the op has only an EVEX encoding.
func (op Op) NeedsAVX512() bool { return forms[op].flags&both == evex }

// Variant picks among instructions whose opcodes are neighbours.
type Variant uint8

// The conditions of CMOV, SET and jumps. All are signed.
const (
	Equal          Variant = 0x4
	NotEqual       Variant = 0x5
	Less           Variant = 0xC
	GreaterOrEqual Variant = 0xD
	LessOrEqual    Variant = 0xE
	Greater        Variant = 0xF
)

// The variants of VFMAPS and VFMAPD are one order plus any of the signs.
const (
	Order132      Variant = 0x00 // first = first*third + second
	Order213      Variant = 0x10 // first = second*first + third
	Order231      Variant = 0x20 // first = second*third + first
	NegateAddend  Variant = 0x02
	NegateProduct Variant = 0x04
)
