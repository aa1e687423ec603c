package amd64

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/emit/amd64/x86"
	"github.com/eyrie-ml/eyrie/internal/emit/native"
	"github.com/eyrie-ml/eyrie/internal/kernel"
	"github.com/eyrie-ml/eyrie/tensor"
)

// join reads the parts of a lane with one load if they are neighbours.
func (s *selector) join(t kernel.Type, parts []*kernel.Value) native.Reg {
	size, bits, first := native.VectorBytes(t), 32/len(parts), parts[0].Def
	together := s.awaitsLoad(parts[0], kernel.OpLoadSplat, bits)
	for i, part := range parts[1:] {
		together = together && s.awaitsLoad(part, kernel.OpLoadSplat, bits) &&
			part.Def.Buffer == first.Buffer && kernel.Follows(part.Def.Args[0], parts[i].Def.Args[0])
	}
	if together {
		return s.Define(s.Holder(t), native.Inst(x86.VBROADCASTSS, size, native.Memory).At(s.Address(first.Buffer, first.Args[0])))
	}
	lane := s.Reg(parts[len(parts)-1])
	for _, part := range slices.Backward(parts[:len(parts)-1]) {
		shifted := s.Define(s.Holder(t), native.WithImm(native.Inst(x86.VPSLLDImm, size, lane), int32(bits)))
		lane = s.combine(kernel.OpOr, t, s.combine(kernel.OpAnd, t, s.Reg(part), s.Uniform(t, 1<<bits-1)), shifted)
	}
	return lane
}

// accumulators holds the extensions' instructions that add products to their first operand.
var accumulators = [...]map[kernel.Op]x86.Op{
	AVX2:   {kernel.OpDotQuads: x86.VPDPBUSDVex},
	AVX512: {kernel.OpDotQuads: x86.VPDPBUSD, kernel.OpDotBFloats: x86.VDPBF16PS},
}

func (s *selector) accumulate(in *kernel.Instr) native.Reg {
	t := in.Results[0].Type
	out := s.absorbing(native.Inst(accumulators[s.level][in.Op], native.VectorBytes(t)), native.Third, in.Args[2], in.Args[0], in.Args[1])
	out.Ties = native.First
	return s.Define(s.Holder(t), out)
}

// widenPair widens bytes as it loads them.
func (s *selector) widenPair(t kernel.Type, x *kernel.Value) native.Reg {
	size := native.VectorBytes(t)
	if s.awaitsLoad(x, kernel.OpLoad, 16) {
		if count, _ := x.Def.Args[1].Const(); int(count) == t.Lanes {
			return s.Define(s.Holder(t), native.Inst(x86.VPMOVSXBW, size, native.Memory).At(s.Address(x.Def.Buffer, x.Def.Args[0])))
		}
	}
	return s.Define(s.Holder(t), native.Inst(x86.VPMOVSXBW, size, s.narrow(s.Reg(x), tensor.U16, t.Lanes)))
}

// awaitsLoad reports whether v is a load of elements of some bits that its user may do itself.
func (s *selector) awaitsLoad(v *kernel.Value, load kernel.Op, bits int) bool {
	return s.Deferred(v) && v.Def.Op == load && v.Def.Buffer.DType.Bits() == bits
}
