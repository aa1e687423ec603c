package native

import (
	"math/bits"

	"github.com/eyrie-ml/eyrie/internal/kernel"
)

// MaxOffset bounds the offsets of addresses. Twice as much still fits 32 bits.
const MaxOffset = 1 << 30

// maxSplits bounds the work on one address, whose terms may share terms.
const maxSplits = 12

// A term is an index times a number of bytes.
type term struct {
	index *kernel.Value
	bytes int64
}

// sum is an address's distance from the start of its buffer.
type sum struct {
	fixed, moving []term // by whether the innermost loop changes them
	offset        int64
	loop          int32 // the depth of that loop
	splits        int
}

// Address returns where an element is. What the innermost loop does not change
// goes into the base, which is computed outside it; what it does change goes
// into the index, which accesses to other rows and buffers can share.
func (l *Lowering) Address(buf kernel.Buffer, index *kernel.Value) Address {
	s := sum{loop: int32(l.depth())}
	for s.loop > 0 && !l.open[s.loop].isLoop {
		s.loop--
	}
	l.split(&s, term{index, int64(buf.IndexBytes())})

	a := Address{Base: l.start(buf)}
	for _, t := range s.fixed {
		scale := scaleOf(t.bytes)
		a.Base = l.selector.AddScaled(a.Base, l.Times(l.Reg(t.index), t.bytes/int64(scale)), scale)
	}
	if s.offset > -MaxOffset && s.offset < MaxOffset {
		a.Offset = int32(s.offset)
	} else {
		a.Base = l.selector.AddScaled(a.Base, l.Int(s.offset), 1)
	}
	a.Scale = 8
	for _, t := range s.moving {
		a.Scale = min(a.Scale, scaleOf(t.bytes))
	}
	for _, t := range s.moving {
		r := l.Times(l.Reg(t.index), t.bytes/int64(a.Scale))
		if a.Index != 0 {
			r = l.selector.AddScaled(a.Index, r, 1)
		}
		a.Index = r
	}
	return a
}

func (l *Lowering) split(s *sum, t term) {
	rest, addend := kernel.SplitAddend(t.index)
	s.offset += addend * t.bytes
	if c, ok := rest.Const(); ok {
		s.offset += c * t.bytes
		return
	}
	t.index = rest
	if l.facts[rest.ID].variesAt < s.loop {
		s.fixed = append(s.fixed, t)
		return
	}
	if def := rest.Def; def != nil && s.loop > 0 && s.splits < maxSplits {
		s.splits++
		switch def.Op {
		case kernel.OpAdd:
			l.split(s, term{def.Args[0], t.bytes})
			l.split(s, term{def.Args[1], t.bytes})
			return
		case kernel.OpMul:
			if c, ok := def.Args[1].Const(); ok {
				l.split(s, term{def.Args[0], t.bytes * c})
				return
			}
		}
	}
	s.moving = append(s.moving, t)
}

// scaleOf returns the largest scale that divides n.
func scaleOf(n int64) uint8 { return 1 << bits.TrailingZeros64(uint64(n)|8) }

// reciprocal returns m and shift such that n/d is the high word of n*m, shifted
// right, for every n below 2^63. The divisor is positive and no power of two.
func reciprocal(d int64) (m uint64, shift int) {
	shift = bits.Len64(uint64(d)) - 1
	m, _ = bits.Div64(1<<shift, 0, uint64(d))
	return m + 1, shift
}
