package amd64

import (
	"github.com/eyrie-ml/eyrie/internal/emit/amd64/x86"
	"github.com/eyrie-ml/eyrie/internal/emit/native"
	"github.com/eyrie-ml/eyrie/internal/kernel"
	"github.com/eyrie-ml/eyrie/tensor"
)

// joinPair reads two neighbouring elements with one load.
func (s *selector) joinPair(t kernel.Type, low, high *kernel.Value) native.Reg {
	size := native.VectorBytes(t)
	if s.awaitsLoad16(low, kernel.OpLoadSplat) && s.awaitsLoad16(high, kernel.OpLoadSplat) &&
		low.Def.Buffer == high.Def.Buffer && kernel.Follows(high.Def.Args[0], low.Def.Args[0]) {
		return s.Define(s.Holder(t), native.Inst(x86.VBROADCASTSS, size, native.Memory).At(s.Address(low.Def.Buffer, low.Def.Args[0])))
	}
	shifted := s.Define(s.Holder(t), native.WithImm(native.Inst(x86.VPSLLDImm, size, s.Reg(high)), 16))
	return s.combine(kernel.OpOr, t, s.combine(kernel.OpAnd, t, s.Reg(low), s.Uniform(t, 1<<16-1)), shifted)
}

// widenPair widens bytes as it loads them.
func (s *selector) widenPair(t kernel.Type, x *kernel.Value) native.Reg {
	size := native.VectorBytes(t)
	if s.awaitsLoad16(x, kernel.OpLoad) {
		if count, _ := x.Def.Args[1].Const(); int(count) == t.Lanes {
			return s.Define(s.Holder(t), native.Inst(x86.VPMOVSXBW, size, native.Memory).At(s.Address(x.Def.Buffer, x.Def.Args[0])))
		}
	}
	return s.Define(s.Holder(t), native.Inst(x86.VPMOVSXBW, size, s.narrow(s.Reg(x), tensor.U16, t.Lanes)))
}

// awaitsLoad16 reports whether v is a load of 16-bit elements that its user may do itself.
func (s *selector) awaitsLoad16(v *kernel.Value, load kernel.Op) bool {
	return s.Deferred(v) && v.Def.Op == load && v.Def.Buffer.DType.Bits() == 16
}
