package nn

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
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

// ScatterToChosen merges each element of source, by a body, into the element that is chosen in its window of x.
// All start as a scalar. Keep tells whether an element is preferred to a later one. The sweeps have no dilation of either kind.
func (b Builder) ScatterToChosen(x, source, initial *graph.Value, sweeps []Sweep, keep, merge *graph.Block) *graph.Value {
	s := b.planSweeps(x.Shape, sweeps)
	chosen := b.chooseTaps(x, sweeps, s, keep)
	source = b.Transpose(b.Shaped(source, "the source", chosen.Shape...), s.order)
	chosen = b.Transpose(chosen, s.order)
	var y *graph.Value
	if slices.ContainsFunc(s.placed, func(p placement) bool { return !p.Taps.Is(int64(p.Stride)) }) {
		y = b.scatterToTaps(source, chosen, initial, s, merge)
	} else {
		y = b.spreadToTaps(source, chosen, initial, s, merge)
	}
	undo := make([]Margin, x.Rank())
	for i, axis := range s.order {
		low := s.margins[i].Low
		undo[i] = Margin{Low: low.Times(-1), High: x.Shape[axis].Add(low).Sub(y.Shape[i])}
	}
	return b.Transpose(b.AddMargins(y, initial, undo), graph.Invert(s.order))
}

// chooseTaps returns the row-major number of a tap in each window. That is one of padding only if all are.
func (b Builder) chooseTaps(x *graph.Value, sweeps []Sweep, s sweeping, keep *graph.Block) *graph.Value {
	no, zero := b.Integer(tensor.Bool, 0), b.Integer(tensor.I32, 0)
	body, p := b.scalarBody(x, no, zero, x, no, zero)
	stays := body.Apply(graph.OpOr, body.Apply(graph.OpNot, p[4]), body.Apply(graph.OpAnd, p[1], body.ApplyBody(keep, p[0], p[3])[0]))
	choose := body.Finish(body.Apply(graph.OpSelect, stays, p[0], p[3]), body.Apply(graph.OpOr, p[1], p[4]), body.Apply(graph.OpSelect, stays, p[2], p[5]))
	inputs, fills := []*graph.Value{x, b.Fill(b.Integer(tensor.Bool, 1), x.Shape)}, []*graph.Value{b.Scalar(x.DType, 0), no}
	return b.ReduceWindows(inputs, fills, sweeps, func(windows []*graph.Value, taps []int) []*graph.Value {
		return b.FoldInOrder(append(windows, b.tapNumbers(windows[0].Shape, s)), append(fills, zero), taps, choose)[2:]
	})[0]
}

func (b Builder) tapNumbers(windows dim.Shape, s sweeping) *graph.Value {
	taps := graph.Pick(windows, s.tapAxes())
	b.Require(dim.Const(dim.MaxSize).Sub(taps.Count()), "a window cannot have shape ", taps)
	return b.Broadcast(b.AssumeShape(b.Count(tensor.I32, taps.Count()), taps), windows, s.tapAxes())
}

// spreadToTaps serves windows that tile their axes, with no scatter.
func (b Builder) spreadToTaps(source, chosen, initial *graph.Value, s sweeping, merge *graph.Block) *graph.Value {
	windows, joined := slices.Clone(source.Shape[:s.still()]), slices.Clone(source.Shape[:s.still()])
	for _, p := range s.placed {
		windows, joined = append(windows, p.count, p.Taps), append(joined, p.count.Mul(p.Taps))
	}
	spread := func(v *graph.Value) *graph.Value {
		return b.Broadcast(v, windows, graph.OtherAxes(len(windows), s.tapAxes()))
	}
	merged := spread(b.ApplyBody(merge, b.Fill(initial, source.Shape), source)[0])
	isChosen := b.Apply(graph.OpEq, spread(chosen), b.tapNumbers(windows, s))
	return b.AssumeShape(b.Apply(graph.OpSelect, isChosen, merged, b.Fill(initial, windows)), joined)
}

// scatterToTaps works in the operand's own order of axes, whose last usually serves as the lanes.
func (b Builder) scatterToTaps(source, chosen, initial *graph.Value, s sweeping, merge *graph.Block) *graph.Value {
	back, covered := graph.Invert(s.order), slices.Clone(source.Shape)
	source, chosen = b.Transpose(source, back), b.Convert(b.Transpose(chosen, back), tensor.I64)
	index := b.iotas(source.Shape, 0, source.Rank())
	for i, p := range slices.Backward(s.placed) {
		axis := s.order[s.still()+i]
		index[axis] = b.Apply(graph.OpAdd, b.withInteger(graph.OpMul, index[axis], int64(p.Stride)), b.WithSize(graph.OpRem, chosen, p.Taps))
		chosen, covered[s.still()+i] = b.WithSize(graph.OpDiv, chosen, p.Taps), dim.Max(b.Covered(p.Window, p.count), dim.Const(0))
	}
	return b.Transpose(b.Scatter(b.Fill(initial, graph.Pick(covered, back)), source, index, merge), s.order)
}
