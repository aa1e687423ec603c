package amd64

import (
	"math/bits"

	"github.com/eyrie-ml/eyrie/internal/emit/amd64/x86"
	"github.com/eyrie-ml/eyrie/internal/emit/native"
	"github.com/eyrie-ml/eyrie/internal/kernel"
)

// These tables go by how many bytes are moved, or for masks by the size of an element.
var (
	broadcasts   = [...]x86.Op{1: x86.VPBROADCASTB, 2: x86.VPBROADCASTW, 4: x86.VBROADCASTSS, 8: x86.VPBROADCASTQ}
	inserts      = [...]x86.Op{1: x86.VPINSRB, 2: x86.VPINSRW, 4: x86.VPINSRD, 8: x86.VPINSRQ}
	extracts     = [...]x86.Op{1: x86.VPEXTRB, 2: x86.VPEXTRW, 4: x86.VPEXTRD, 8: x86.VPEXTRQ}
	loads        = [...]x86.Op{1: x86.VPBROADCASTB, 2: x86.VPBROADCASTW, 4: x86.VMOVSS, 8: x86.VMOVSD, xmm: x86.VMOVUPS, ymm: x86.VMOVUPS, zmm: x86.VMOVUPS}
	stores       = [...]x86.Op{4: x86.VMOVSSStore, 8: x86.VMOVSDStore, xmm: x86.VMOVUPSStore, ymm: x86.VMOVUPSStore, zmm: x86.VMOVUPSStore}
	maskedLoads  = [...][9]x86.Op{AVX2: {4: x86.VMASKMOVPS, 8: x86.VMASKMOVPD}, AVX512: {1: x86.VMOVDQU8, 2: x86.VMOVDQU16, 4: x86.VMOVUPS, 8: x86.VMOVUPD}}
	maskedStores = [...]x86.Op{1: x86.VMOVDQU8Store, 2: x86.VMOVDQU16Store, 4: x86.VMOVUPSStore, 8: x86.VMOVUPDStore}
)

// access adds the register that holds the packed elements.
type access struct {
	native.Access
	packed native.Value
}

func (s *selector) access(in *kernel.Instr) access {
	a := s.Access(in)
	return access{a, vector(a.Type.Lanes * a.Elem)}
}

// Prefetch implements [native.Selector].
func (s *selector) Prefetch(at native.Address, soon bool) {
	op := x86.PREFETCHT1
	if soon {
		op = x86.PREFETCHT0
	}
	s.Effect(native.Inst(op, 0, native.Memory).At(at))
}

// Load implements [native.Selector].
func (s *selector) Load(in *kernel.Instr) native.Reg {
	t, dtype := in.Results[0].Type, in.Buffer.DType
	a := s.access(in)
	var packed native.Reg
	switch masked := maskedLoads[s.level][a.Elem]; {
	case in.Op == kernel.OpLoadSplat:
		packed = s.Define(a.packed, native.Inst(broadcasts[a.Elem], a.packed.Bytes, native.Memory).At(a.Address))
	case in.Op == kernel.OpLoadStrided:
		packed = s.loadStrided(a, s.Reg(in.Args[2]))
	case in.Op == kernel.OpGather:
		packed = s.gather(a, in.Args[2])
	case a.Known == t.Lanes && widenings[dtype] != 0:
		return s.Define(s.Holder(t), native.Inst(widenings[dtype], native.VectorBytes(t), native.Memory).At(a.Address))
	case native.IsPowerOfTwo(int64(a.Known)):
		packed = s.loadBytes(a.packed, a.Known*a.Elem, a.Address)
	case masked == 0:
		packed = s.loadStrided(a, s.Int(1))
	case s.level == AVX512:
		packed = s.Define(a.packed, native.Inst(masked, a.packed.Bytes, native.Memory, 0, 0, s.firstLanes(t, a.Count)).At(a.Address))
	default:
		packed = s.Define(a.packed, native.Inst(masked, a.packed.Bytes, s.firstLanes(t, a.Count), native.Memory).At(a.Address))
	}
	return s.widen(packed, dtype, t.Lanes)
}

// loadBytes reads a power of two bytes into the start of a register.
func (s *selector) loadBytes(result native.Value, n int, at native.Address) native.Reg {
	return s.Define(result, native.Inst(loads[n], max(n, xmm), native.Memory).At(at))
}

func (s *selector) loadStrided(a access, stride native.Reg) native.Reg {
	if n, known := s.Known(stride); known && n == 2 && s.level == AVX2 && a.Elem == 4 && a.Known*a.Elem == ymm {
		return s.loadEveryOther(a)
	}
	return s.loadLanes(a, func(lane int) native.Address { return s.LaneAddress(a.Access, stride, lane) })
}

// loadEveryOther reads two vectors, of which the second starts an element early so as to end at the last lane's.
func (s *selector) loadEveryOther(a access) native.Reg {
	const evensThenOdds, inOrder = 0b11_01_10_00, 0b11_01_10_00
	later := a.Address
	later.Offset += int32(ymm - a.Elem)
	mix := native.Inst(x86.VSHUFPS, ymm, s.loadBytes(a.packed, ymm, a.Address), native.Memory).At(later)
	return s.Define(a.packed, native.WithImm(native.Inst(x86.VPERMPD, ymm, s.Define(a.packed, native.WithImm(mix, evensThenOdds))), inOrder))
}

// loadLanes loads lane by lane, which is faster than the gather instructions on
// many processors, and has no limit on the stride.
func (s *selector) loadLanes(a access, at func(lane int) native.Address) native.Reg {
	var whole native.Reg
	perPart := xmm / a.Elem
	for first := 0; first < a.Touched(); first += perPart {
		holder := vector(xmm)
		if first == 0 {
			holder = a.packed
		}
		part := s.loadBytes(holder, a.Elem, at(first))
		for i := first + 1; i < min(first+perPart, a.Touched()); i++ {
			insert := native.Inst(inserts[a.Elem], 0, part, native.Memory).At(at(i))
			part = s.Define(holder, native.WithImm(insert, int32(i-first)))
		}
		if first > 0 {
			part = s.Define(a.packed, native.WithImm(native.Inst(x86.VINSERTF128, a.packed.Bytes, whole, part), int32(first/perPart)))
		}
		whole = part
	}
	return whole
}

// Store implements [native.Selector].
func (s *selector) Store(in *kernel.Instr) {
	t := in.Args[2].Type
	packed := s.narrow(s.Reg(in.Args[2]), in.Buffer.DType, t.Lanes)
	a := s.access(in)
	switch {
	case a.Known != 0 && s.level == AVX2, native.IsPowerOfTwo(int64(a.Known)) && stores[a.Known*a.Elem] != 0:
		s.storeBytes(packed, a.Known*a.Elem, a.Address)
	case s.level == AVX512:
		s.Effect(native.Inst(maskedStores[a.Elem], a.packed.Bytes, native.Memory, packed, 0, s.firstLanes(t, a.Count)).At(a.Address))
	default: // masked stores are slow on AMD's processors
		s.Either(native.Test{Cond: native.Equal, X: a.Count, Y: s.Int(int64(t.Lanes))},
			func() { s.storeBytes(packed, t.Lanes*a.Elem, a.Address) },
			func() { s.storeSome(packed, a, 1, t.Lanes-1) })
	}
}

// storeSome branches to the stores for a count, which is between least and most.
func (s *selector) storeSome(packed native.Reg, a access, least, most int) {
	if least == most {
		s.storeBytes(packed, least*a.Elem, a.Address)
		return
	}
	middle := (least + most + 1) / 2
	s.Either(native.Test{Cond: native.Less, X: a.Count, Y: s.Int(int64(middle))},
		func() { s.storeSome(packed, a, least, middle-1) },
		func() { s.storeSome(packed, a, middle, most) })
}

// storeBytes writes the first n bytes of v, in pieces of falling powers of two.
func (s *selector) storeBytes(v native.Reg, n int, at native.Address) {
	for done := 0; done < n; {
		if done == xmm {
			v = s.Define(vector(xmm), native.WithImm(native.Inst(x86.VEXTRACTF128, ymm, v), 1))
		}
		piece := 1 << (bits.Len(uint(n-done)) - 1)
		in := native.Inst(stores[piece], piece, native.Memory, v)
		if in.Op == 0 || done%xmm != 0 {
			in = native.WithImm(native.Inst(extracts[piece], 0, native.Memory, v), int32(done%xmm/piece))
		}
		s.Effect(in.At(at))
		done += piece
		at.Offset += int32(piece)
	}
}
