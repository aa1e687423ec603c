package nn

import (
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// Margin is what is added to an axis, as by XLA's pad. A negative Low or High removes elements.
type Margin struct {
	Low, High dim.Expr
	Between   dim.Expr // each two elements
}

// IsNone reports whether the margin changes nothing.
func (m Margin) IsNone() bool { return m.Low.Is(0) && m.High.Is(0) && m.Between.Is(0) }

func (m Margin) around(size dim.Expr) dim.Expr {
	return size.Add(dim.Max(size.Plus(-1), dim.Const(0)).Mul(m.Between)).Add(m.Low).Add(m.High)
}

// AddMargins pads each axis of x with a scalar.
func (b Builder) AddMargins(x, fill *graph.Value, margins []Margin) *graph.Value {
	if len(margins) != x.Rank() || !fill.Equal(graph.Type{DType: x.DType}) {
		b.Failf("cannot pad %d axes of %s with %s", len(margins), x.Type, fill.Type)
	}
	low, high := make([]dim.Expr, x.Rank()), make([]dim.Expr, x.Rank())
	for axis, m := range margins {
		for _, amount := range []dim.Expr{m.Low, m.High, m.Between} {
			if n, fixed := amount.Const(); fixed && (n <= -dim.MaxSize || n >= dim.MaxSize) {
				b.Failf("out of range: padding %d", n)
			}
		}
		b.Require(m.Between, "the padding between elements is negative: ", m.Between)
		x, low[axis], high[axis] = b.spreadOut(x, fill, axis, m.Between), m.Low, m.High
	}
	return b.PadOrCrop(x, fill, low, high)
}

// Sweep is a window that slides along an axis with margins.
type Sweep struct {
	Margin
	Taps             dim.Expr
	Stride, Dilation int
}

// SweptShape returns how many windows there are along each axis. Their strides must be positive.
func SweptShape(shape dim.Shape, sweeps []Sweep) (counts dim.Shape) {
	for axis, s := range sweeps {
		padded, span := s.around(shape[axis]), dim.Max(s.Taps.Plus(-1).Times(int64(s.Dilation)).Plus(1), dim.Const(0))
		count := dim.Max(dim.Div(padded.Sub(span), dim.Const(s.Stride)).Plus(1), dim.Const(0))
		if s.Taps.Is(0) {
			count = count.Mul(dim.Less(dim.Const(0), padded))
		}
		counts = append(counts, count)
	}
	return counts
}

// sweeping is the axes that windows slide along, moved behind the others.
type sweeping struct {
	order   []int
	margins []Margin // of all axes, in that order
	placed  []placement
}

func (b Builder) planSweeps(shape dim.Shape, sweeps []Sweep) (s sweeping) {
	var moving []int
	for axis, sweep := range sweeps {
		w := Window{Taps: sweep.Taps, Stride: sweep.Stride, Dilation: sweep.Dilation, Padding: MaybeNone}
		if b.checkWindow(w); !w.Taps.Is(1) || w.Stride > 1 || !sweep.IsNone() {
			moving, s.placed = append(moving, axis), append(s.placed, w.place(sweep.around(shape[axis])))
		}
	}
	s.order = append(graph.OtherAxes(len(shape), moving), moving...)
	for _, axis := range s.order {
		s.margins = append(s.margins, sweeps[axis].Margin)
	}
	return s
}

func (s sweeping) still() int { return len(s.order) - len(s.placed) }

func (s sweeping) tapAxes() []int { return everyOther(s.still()+1, len(s.placed)) }

// PoolAxes reduces each window by add, mul, min, max, and, or or xor. There is a sweep for each axis.
func (b Builder) PoolAxes(op graph.Op, x *graph.Value, sweeps []Sweep) *graph.Value {
	s := b.planSweeps(x.Shape, sweeps)
	padded := b.AddMargins(b.Transpose(x, s.order), b.Identity(op, x.DType), s.margins)
	return b.Transpose(b.pool(op, padded, s.placed), graph.Invert(s.order))
}

// ReduceWindows pads each input with its scalar, and has reduce remove the axes of the windows' taps.
func (b Builder) ReduceWindows(inputs, fills []*graph.Value, sweeps []Sweep, reduce func(windows []*graph.Value, taps []int) []*graph.Value) []*graph.Value {
	s, windows := b.planSweeps(inputs[0].Shape, sweeps), make([]*graph.Value, len(inputs))
	for i, x := range inputs {
		windows[i] = b.slide(b.AddMargins(b.Transpose(x, s.order), fills[i], s.margins), fills[i], s.placed)
	}
	return each(reduce(windows, s.tapAxes()), func(v *graph.Value) *graph.Value { return b.Transpose(v, graph.Invert(s.order)) })
}

// RunningAxis reports whether each window holds an element and all before it along one axis, or in reverse all after it.
func RunningAxis(shape dim.Shape, sweeps []Sweep) (axis int, reverse, ok bool) {
	for i, s := range sweeps {
		if s.Stride != 1 || s.Dilation != 1 || !s.Between.Is(0) {
			return 0, false, false
		}
		if s.Taps.Is(1) && s.IsNone() {
			continue
		}
		if ok || !s.Taps.Equal(shape[i]) || !s.Low.Add(s.High).Plus(1).Equal(s.Taps) || !s.Low.Is(0) && !s.High.Is(0) {
			return 0, false, false
		}
		axis, reverse, ok = i, s.Low.Is(0), true
	}
	return axis, reverse, ok
}
