package optimize

import (
	"maps"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/graph"
)

// A value of up to this many bytes may be stored however small its sources are: a bias, say.
const negligibleBytes = 32 << 10

// sources knows how many bytes of stored data a constant value is made from. It
// keeps them by the operand through which they came, so that elementwise work
// that reads one operand twice counts it once.
type sources map[*graph.Value]map[*graph.Value]int64

func byteSize(v *graph.Value) int64 { return v.Bytes().Guess() }

func (s sources) bytes(v *graph.Value) (total int64) {
	if s[v] == nil {
		s[v] = s.find(v)
	}
	for _, part := range s[v] {
		total += part
	}
	return total
}

func (s sources) find(v *graph.Value) map[*graph.Value]int64 {
	const maxParts = 8
	n, total, parts := v.Node, int64(0), map[*graph.Value]int64{}
	for _, arg := range n.Args {
		total += s.bytes(arg)
		maps.Copy(parts, s[arg])
	}
	switch {
	case n.Op == graph.OpConstant, n.Op == graph.OpMap: // a map transforms weights on purpose
		total = byteSize(v)
	case n.Op == graph.OpPad: // as with a pack, the zeros serve a kernel
		total *= 2
	case n.Op == graph.OpPack && !s.grows(v):
		total = byteSize(v)
	case n.Op.IsElementwise() && len(parts) <= maxParts:
		return parts
	}
	return map[*graph.Value]int64{v: min(total, byteSize(v))}
}

// grows reports whether storing a constant value would take materially more room than its sources do.
func (s sources) grows(v *graph.Value) bool {
	n, size := v.Node, byteSize(v)
	switch {
	case n.Op == graph.OpPack && n.Args[0].DType.IsInteger(): // zero points of 2 bits get a byte each
		return byteSize(n.Args[0]) > max(4*s.bytes(n.Args[0]), negligibleBytes)
	case n.Op == graph.OpPack:
		return s.grows(n.Args[0])
	case n.Op.IsElementwise() && n.Op != graph.OpConvert && n.Args[0].DType != v.DType && size > negligibleBytes &&
		slices.ContainsFunc(n.Args, func(arg *graph.Value) bool { return !arg.IsBroadcast() && s.grows(arg) }):
		return true // a test within a decoding would be stored beside the codes
	}
	return size > negligibleBytes && size-size/8 > s.bytes(v)
}
