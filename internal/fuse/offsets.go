package fuse

import (
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// joinOffsets returns e, or the same with fewer ops where one quantised layer adds a zero point and the next takes it off.
func (l limits) joinOffsets(e *Expr) *Expr {
	const maxSteps = 6
	base, total, offsets := e, int64(0), 0
	for range maxSteps {
		from, offset, ok := l.asOffset(base)
		if !ok {
			break
		}
		if base, total = from, total+offset; offset != 0 {
			offsets++
		}
	}
	if offsets < 2 || base.DType != tensor.I32 || total != int64(int32(total)) {
		return e
	}
	if total != 0 {
		base = &Expr{Kind: Apply, DType: tensor.I32, Op: graph.OpAdd, Args: []*Expr{base, {DType: tensor.I32, Bits: uint64(uint32(total))}}}
	}
	if e.DType == tensor.I32 {
		return base
	}
	return &Expr{Kind: Apply, DType: e.DType, Op: graph.OpConvert, Args: []*Expr{base}, NeverWraps: e.DType.Bits() < 32}
}

// asOffset reports whether e is, without wrapping, another integer plus a number.
func (l limits) asOffset(e *Expr) (from *Expr, offset int64, ok bool) {
	const middle = 128
	if e.Kind != Apply || !e.DType.IsInteger() || e.DType.Bits() > 32 {
		return nil, 0, false
	}
	from, number := e.Args[0], e.Args[len(e.Args)-1]
	switch {
	case e.Op == graph.OpConvert:
	case number.Kind != Literal:
		return nil, 0, false
	case e.Op == graph.OpAdd:
		offset = l.of(number).low
	case e.Op == graph.OpSub:
		offset = -l.of(number).low
	case e.Op == graph.OpXor && e.DType == tensor.U8 && number.Bits == middle && from.Kind == Apply && from.Op == graph.OpBitcast:
		return from.Args[0], middle, from.Args[0].DType == tensor.I8
	default:
		return nil, 0, false
	}
	return from, offset, l.unwrapped(e).within(intervalOf(e.DType))
}
