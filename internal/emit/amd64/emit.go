package amd64

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/emit/amd64/x86"
	"github.com/eyrie-ml/eyrie/internal/emit/native"
	"github.com/eyrie-ml/eyrie/internal/kernel"
)

// Level is a set of processor features that code may use.
type Level uint8

// The levels.
const (
	AVX2   Level = iota // with AVX, FMA, F16C, BMI1 and BMI2
	AVX512              // adds AVX-512 F, DQ, BW and VL
)

func (l Level) String() string { return [...]string{AVX2: "AVX2", AVX512: "AVX-512"}[l] }

// The sizes of vector registers.
const (
	xmm = 16
	ymm = 32
	zmm = 64
)

const (
	scratchRegister = x86.RBX
	usableScalars   = 1<<16 - 1 - (1<<x86.RSP | 1<<x86.RBP | 1<<scratchRegister)
	usableMasks     = 1<<8 - 2 // k0 cannot mask an instruction
	maskBytes       = 2
)

var registers = [...]native.Registers{
	AVX2:   {Usable: [...]uint32{usableScalars, 1<<16 - 1, 0}, Bytes: [...]int{8, ymm, 0}, Argument: x86.RDI},
	AVX512: {Usable: [...]uint32{usableScalars, 1<<32 - 1, usableMasks}, Bytes: [...]int{8, zmm, maskBytes}, Argument: x86.RDI},
}

// Emit returns the machine code of a kernel that [kernel.Verify] accepts. It
// does not change k, and may be called concurrently. The extended ops, of DotQuads
// and DotBFloats, are those for which the processor has an extension of that level.
func Emit(k *kernel.Kernel, level Level, extended ...kernel.Op) (native.Code, error) {
	p, err := allocate(k, level, extended...)
	if err != nil {
		return native.Code{}, err
	}
	return assemble(p, level), nil
}

func allocate(k *kernel.Kernel, level Level, extended ...kernel.Op) (*native.Program, error) {
	if err := native.CheckTypes(k, level.String(), registers[level]); err != nil {
		return nil, err
	}
	k = kernel.Legalize(k, func(in *kernel.Instr) bool { return slices.Contains(extended, in.Op) || level.has(in) })
	s := &selector{level: level}
	s.Lowering = native.NewLowering(k, s)
	return native.Allocate(s.Lower(), registers[level]), nil
}
