package amd64

import (
	"github.com/eyrie-ml/eyrie/internal/emit/amd64/x86"
	"github.com/eyrie-ml/eyrie/internal/emit/native"
	"github.com/eyrie-ml/eyrie/internal/kernel"
)

// tradeRuns lowers OpEvenRuns and OpOddRuns for AVX2.
func (s *selector) tradeRuns(in *kernel.Instr) native.Reg {
	t := in.Results[0].Type
	size, x, y := native.VectorBytes(t), s.Reg(in.Args[0]), s.Reg(in.Args[1])
	mix := func(op x86.Op, imm int32, x, y native.Reg) native.Reg {
		return s.Define(vector(size), native.WithImm(native.Inst(op, size, x, y), imm))
	}
	const oddLanes = 0b1010_1010
	switch run, even := int(in.Imm)*t.Elem.Bits()/8, in.Op == kernel.OpEvenRuns; {
	case run == 4 && even:
		return mix(x86.VBLENDPS, oddLanes, x, s.swapLanes(in.Args[1], 1))
	case run == 4:
		return mix(x86.VBLENDPS, oddLanes, s.swapLanes(in.Args[0], 1), y)
	case run == 8 && even:
		return mix(x86.VSHUFPS, 0b01_00_01_00, x, y)
	case run == 8:
		return mix(x86.VSHUFPS, 0b11_10_11_10, x, y)
	case even:
		return mix(x86.VINSERTF128, 1, x, y)
	}
	return mix(x86.VPERM2F128, 0x31, x, y)
}
