package fuse

import (
	"math"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// maxScanned is the longest constant whose elements are searched for its limits.
const maxScanned = 1 << 14

// interval holds the lowest and highest value that an integer may have.
type interval struct{ low, high int64 }

var unlimited = interval{math.MinInt64, math.MaxInt64}

func intervalOf(t tensor.DType) interval {
	switch {
	case !t.IsInteger() || t.Bits() == 64:
		return unlimited
	case t.IsSigned():
		return interval{-1 << (t.Bits() - 1), 1<<(t.Bits()-1) - 1}
	}
	return interval{0, 1<<t.Bits() - 1}
}

func (x interval) within(y interval) bool { return x.low >= y.low && x.high <= y.high }

func (x interval) union(y interval) interval { return interval{min(x.low, y.low), max(x.high, y.high)} }

// limits finds intervals for expressions, so that an index which is masked or clamped needs no check.
type limits map[*Expr]interval

func (l limits) of(e *Expr) interval {
	if !e.DType.IsInteger() || e.DType == tensor.U64 {
		return unlimited
	}
	found, ok := l[e]
	if !ok {
		if found = l.unwrapped(e); !found.within(intervalOf(e.DType)) {
			found = intervalOf(e.DType)
		}
		l[e] = found
	}
	return found
}

// neverWraps reports whether a conversion or a difference, such as quantised
// models take after every layer, fits its narrow type as it is.
func (l limits) neverWraps(e *Expr) bool {
	return (e.Op == graph.OpConvert || e.Op == graph.OpSub) && e.DType.IsInteger() && e.DType.Bits() < 32 &&
		l.unwrapped(e).within(intervalOf(e.DType))
}

// unwrapped holds for the value before it is wrapped to its type.
func (l limits) unwrapped(e *Expr) interval {
	switch e.Kind {
	case Literal:
		n := int64(e.Bits)
		if spare := 64 - e.DType.Bits(); e.DType.IsSigned() {
			n = n << spare >> spare
		}
		return interval{n, n}
	case Lookup:
		return l.of(e.Args[1])
	case Load:
		if b := e.From.Buffer; b.Storage == Constant && b.Tensor.Len() > 0 && b.Tensor.Len() <= maxScanned {
			return intervalIn(b.Tensor)
		}
	case Apply:
		return l.applied(e)
	}
	return unlimited
}

func intervalIn(t *tensor.Tensor) interval {
	found := interval{math.MaxInt64, math.MinInt64}
	for i := range t.Len() {
		found = found.union(interval{t.Int(i), t.Int(i)})
	}
	return found
}

func (l limits) applied(e *Expr) interval {
	switch e.Op {
	case graph.OpConvert:
		return l.of(e.Args[0])
	case graph.OpSelect:
		return l.of(e.Args[1]).union(l.of(e.Args[2]))
	case graph.OpMin:
		x, y := l.of(e.Args[0]), l.of(e.Args[1])
		return interval{min(x.low, y.low), min(x.high, y.high)}
	case graph.OpMax:
		x, y := l.of(e.Args[0]), l.of(e.Args[1])
		return interval{max(x.low, y.low), max(x.high, y.high)}
	case graph.OpAdd:
		if e.DType.Bits() < 64 {
			x, y := l.of(e.Args[0]), l.of(e.Args[1])
			return interval{x.low + y.low, x.high + y.high}
		}
	case graph.OpSub:
		if e.DType.Bits() < 64 {
			x, y := l.of(e.Args[0]), l.of(e.Args[1])
			return interval{x.low - y.high, x.high - y.low}
		}
	case graph.OpAnd:
		if mask := l.of(e.Args[1]); mask.low >= 0 {
			return interval{0, mask.high}
		}
	}
	return unlimited
}
