package arm64

import (
	"github.com/eyrie-ml/eyrie/internal/abi"
	"github.com/eyrie-ml/eyrie/internal/emit/arm64/a64"
	"github.com/eyrie-ml/eyrie/internal/emit/native"
	"github.com/eyrie-ml/eyrie/internal/kernel"
)

// transfer returns a load of size bytes, or a store of value.
func (s *selector) transfer(op a64.Op, size int, value native.Reg, at native.Address) native.Instr {
	return native.Inst(op, size, value).At(s.encodable(at, size))
}

// encodable leaves an address either its index or its offset. The first base
// that meets an index absorbs it, which serves all of that base's offsets. For
// later bases the index absorbs the offset, which serves all of them, so the
// rows of a tile need no second register each.
func (s *selector) encodable(at native.Address, size int) native.Address {
	offset := int64(at.Offset)
	if at.Index != 0 {
		if s.firstBase[at.Index] == 0 {
			s.firstBase[at.Index] = at.Base
		}
		if s.firstBase[at.Index] != at.Base {
			return s.indexed(at, size)
		}
		at.Base = s.AddScaled(at.Base, at.Index, at.Scale)
	}
	for _, kept := range []int64{offset, offset & 0xFFF} {
		if a64.IsOffset(kept, size) {
			return native.Address{Base: s.plus(at.Base, offset-kept), Offset: int32(kept)}
		}
	}
	return native.Address{Base: s.plus(at.Base, offset&^0xFF), Offset: at.Offset & 0xFF}
}

// indexed returns an address with no offset. A base takes in the first offset
// that it meets, outside the loop, so that rows go on from theirs by equal steps.
func (s *selector) indexed(at native.Address, size int) native.Address {
	row := [2]native.Reg{at.Base, at.Index}
	if _, ok := s.firstOffset[row]; !ok {
		s.firstOffset[row] = int64(at.Offset)
	}
	base, step := s.plus(at.Base, s.firstOffset[row]), int64(at.Offset)-s.firstOffset[row]
	if int(at.Scale) == size && step%int64(size) == 0 {
		return native.Address{Base: base, Index: s.plus(at.Index, step/int64(size)), Scale: at.Scale}
	}
	return native.Address{Base: base, Index: s.plus(s.Times(at.Index, int64(at.Scale)), step), Scale: 1}
}

// pointer returns an address that is a base alone.
func (s *selector) pointer(at native.Address) native.Address {
	if at.Index != 0 {
		at.Base = s.AddScaled(at.Base, at.Index, at.Scale)
	}
	return native.Address{Base: s.plus(at.Base, int64(at.Offset))}
}

// Prefetch implements [native.Selector].
func (s *selector) Prefetch(at native.Address, soon bool) {
	op := a64.PrefetchL2
	if soon {
		op = a64.PrefetchL1
	}
	s.Effect(s.transfer(op, abi.WordSize, 0, at))
}

// Load implements [native.Selector].
func (s *selector) Load(in *kernel.Instr) native.Reg {
	a := s.Access(in)
	var packed native.Reg
	switch {
	case in.Op == kernel.OpLoadSplat:
		packed = s.loadBytes(a.Elem, a.Address)
		if s.spread[in.Results[0].ID] {
			packed = s.do(a64.DUP, a.Elem, packed)
		}
	case in.Op == kernel.OpLoadStrided:
		packed = s.loadLanes(s.loadBytes(a.Elem, a.Address), a, s.Reg(in.Args[2]), 1)
	case a.Known == 0:
		packed = s.Define(vector, s.some(opLoadSome, 0, a))
	default:
		packed = s.loadLanes(s.loadBytes(together(a)*a.Elem, a.Address), a, s.Int(1), together(a))
	}
	return s.widen(packed, in.Buffer.DType)
}

// together returns how many lanes of a known count one instruction can move.
func together(a native.Access) int { return max(a.Known&^1, 1) }

func (s *selector) loadBytes(n int, at native.Address) native.Reg {
	return s.Define(vector, s.transfer(a64.LDR, n, 0, at))
}

// loadLanes loads v's lanes one by one, from the given lane up.
func (s *selector) loadLanes(v native.Reg, a native.Access, stride native.Reg, from int) native.Reg {
	for lane := from; lane < a.Touched(); lane++ {
		v = s.Define(vector, native.Tying(s.oneLane(a64.LD1, v, a, stride, lane), native.First))
	}
	return v
}

func (s *selector) oneLane(op a64.Op, v native.Reg, a native.Access, stride native.Reg, lane int) native.Instr {
	return native.WithImm(native.Inst(op, a.Elem, v), int32(lane)).At(s.pointer(s.LaneAddress(a, stride, lane)))
}

// some returns a load or store whose count is known only at run time.
func (s *selector) some(op a64.Op, v native.Reg, a native.Access) native.Instr {
	return native.WithImm(native.Inst(op, a.Elem, v, a.Count), int32(a.Type.Lanes)).At(s.pointer(a.Address))
}

// Store implements [native.Selector].
func (s *selector) Store(in *kernel.Instr) {
	packed := s.narrow(s.Reg(in.Args[2]), in.Buffer.DType)
	a := s.Access(in)
	if a.Known == 0 {
		s.Effect(s.some(opStoreSome, packed, a))
		return
	}
	s.Effect(s.transfer(a64.STR, together(a)*a.Elem, packed, a.Address))
	if lane := together(a); lane < a.Known {
		s.Effect(s.oneLane(a64.ST1, packed, a, s.Int(1), lane))
	}
}
