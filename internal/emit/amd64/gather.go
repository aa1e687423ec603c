package amd64

import (
	"github.com/eyrie-ml/eyrie/internal/abi"
	"github.com/eyrie-ml/eyrie/internal/emit/amd64/x86"
	"github.com/eyrie-ml/eyrie/internal/emit/native"
	"github.com/eyrie-ml/eyrie/internal/kernel"
)

// canGather takes gathers that fill every lane. Bytes are inserted only into the first 16 registers.
func (l Level) canGather(in *kernel.Instr) bool {
	count, _ := in.Args[1].Const()
	return int(count) == in.Args[2].Type.Lanes && (l == AVX2 || in.Buffer.DType.Size() > 1)
}

// gather takes the offsets to scalar registers, where other gathers can share them.
func (s *selector) gather(a access, offsets *kernel.Value) native.Reg {
	at := a.Address
	if at.Index != 0 {
		at.Base = s.AddScaled(at.Base, at.Index, at.Scale)
	}
	at.Scale = uint8(a.Elem)
	return s.loadLanes(a, func(lane int) native.Address {
		at.Index = s.lane(offsets, lane)
		return at
	})
}

// lane returns one lane of an integer vector, sign-extended.
func (s *selector) lane(v *kernel.Value, lane int) native.Reg {
	if s.awaitsLoad(v, kernel.OpLoadSplat, 32) {
		return s.Define(native.Word, native.Inst(x86.MOVSXD, 0, native.Memory).At(s.Address(v.Def.Buffer, v.Def.Args[0])))
	}
	x, size, at := s.Reg(v), native.VectorBytes(v.Type), lane*v.Type.Elem.Bits()/8
	for run := size / 2; run >= abi.WordSize; run /= 2 {
		if at&run != 0 {
			x = s.Pure(vector(2*run), swapBytes(x, 2*run, run))
		}
	}
	word := s.scalar(native.Inst(x86.VMOVQOut, 0, x))
	switch {
	case v.Type.Elem == kernel.I64:
		return word
	case at%abi.WordSize == 0:
		return s.scalar(native.Inst(x86.MOVSXD, 0, word))
	}
	return s.scalar(native.Tying(native.WithImm(native.Inst(x86.SARImm, 0, word), 32), native.First))
}
