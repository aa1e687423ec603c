package nn

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Padding says how far the windows along an axis reach.
type Padding uint8

// The ways to pad.
const (
	// Explicit adds Low and High, and takes the windows that fit.
	Explicit Padding = iota
	// Overhang also takes a last window that only partly fits, but none that starts after the data.
	Overhang
	// SameUpper pads evenly to give size/stride windows, rounded up. An odd element goes at the end.
	SameUpper
	// SameLower puts an odd element at the start.
	SameLower
	// MaybeNone is Explicit where an axis that is too short has no windows, and is no error.
	MaybeNone
)

// Window is how a convolution or a pool slides along one axis.
type Window struct {
	Taps             dim.Expr
	Stride, Dilation int
	Padding          Padding
	Low, High        int
}

// placement is a Window applied to an axis of known size.
type placement struct {
	Window
	count, low, high dim.Expr
	overhang         dim.Expr // what the last window reads after the high padding
}

func (w Window) place(size dim.Expr) placement {
	stride, span := dim.Const(w.Stride), w.Taps.Plus(-1).Times(int64(w.Dilation)).Plus(1)
	p := placement{Window: w, low: dim.Const(w.Low), high: dim.Const(w.High)}
	padded := size.Add(p.low).Add(p.high)
	beyond := func(length dim.Expr) dim.Expr {
		return dim.Max(p.count.Plus(-1).Mul(stride).Add(span).Sub(length), dim.Const(0))
	}
	switch w.Padding {
	case Explicit:
		p.count = dim.Div(padded.Sub(span), stride).Plus(1)
	case MaybeNone:
		p.count = dim.Max(dim.Div(padded.Sub(span), stride).Plus(1), dim.Const(0))
	case Overhang:
		p.count = dim.Min(dim.CeilDiv(padded.Sub(span), stride).Plus(1), dim.CeilDiv(size.Add(p.low), stride))
		p.overhang = beyond(padded)
	default:
		p.count = dim.CeilDiv(size, stride)
		p.low = dim.Div(beyond(size), dim.Const(2))
		p.high = beyond(size).Sub(p.low)
		if w.Padding == SameLower {
			p.low, p.high = p.high, p.low
		}
	}
	return p
}

func (b Builder) checkWindow(w Window) {
	if min(w.Stride, w.Dilation) < 1 || min(w.Low, w.High) < 0 || max(w.Stride, w.Dilation, w.Low, w.High) >= dim.MaxSize {
		b.Failf("out of range: stride %d, dilation %d, padding %d and %d", w.Stride, w.Dilation, w.Low, w.High)
	}
	b.Require(dim.Min(w.Taps.Plus(-1), dim.Const(dim.MaxSize).Sub(w.Taps)), "a window cannot have size ", w.Taps)
}

// placeWindows applies a window to each spatial axis of [N, C, spatial...].
func (b Builder) placeWindows(x *graph.Value, windows []Window) []placement {
	if len(windows) == 0 || x.Rank() != 2+len(windows) {
		b.Failf("%s does not have a batch axis, a channel axis and %d more", x.Type, max(len(windows), 1))
	}
	placed := make([]placement, len(windows))
	for i, w := range windows {
		b.checkWindow(w)
		size := x.Shape[2+i]
		placed[i] = w.place(size)
		if w.Padding != MaybeNone {
			b.Require(placed[i].count.Sub(dim.Min(size, dim.Const(1))),
				"axis ", 2+i, " of ", x.Shape, " is too short for a window of ", w.Taps)
		}
	}
	return placed
}

// slide pads the last axes of x and replaces each by two: window and tap.
func (b Builder) slide(x, fill *graph.Value, placed []placement) *graph.Value {
	first := x.Rank() - len(placed)
	x = b.padForWindows(x, fill, placed)
	for i, p := range placed {
		x = b.Window(x, first+2*i, p.count, p.Taps, p.Stride, p.Dilation)
	}
	return x
}

func (b Builder) padForWindows(x, fill *graph.Value, placed []placement) *graph.Value {
	first := x.Rank() - len(placed)
	low, high := make([]dim.Expr, x.Rank()), make([]dim.Expr, x.Rank())
	for i, p := range placed {
		low[first+i], high[first+i] = p.low, p.high.Add(p.overhang)
	}
	return b.Pad(x, fill, low, high)
}

// everyOther returns count axes, two apart.
func everyOther(first, count int) []int {
	axes := make([]int, count)
	for i := range axes {
		axes[i] = first + 2*i
	}
	return axes
}

// Conv convolves [N, C, spatial...] with filters [OC, C/groups, taps...] and
// adds a bias [OC], if that is not nil. The windows' Taps are the filters' sizes.
func (b Builder) Conv(x, filters, bias *graph.Value, windows []Window, groups int) *graph.Value {
	placed := b.placeWindows(x, windows)
	if filters.Rank() != x.Rank() || filters.DType != x.DType || groups < 1 || groups > dim.MaxSize {
		b.Failf("cannot convolve %s with %s in %d groups", x.Type, filters.Type, groups)
	}
	message := []any{"cannot convolve ", x.Shape, " with ", filters.Shape, " in ", groups, " groups"}
	b.RequireEqual(x.Shape[1], filters.Shape[1].Times(int64(groups)), message...)
	b.RequireEqual(dim.Mod(filters.Shape[0], dim.Const(groups)), dim.Const(0), message...)
	for i, w := range windows {
		b.RequireEqual(w.Taps, filters.Shape[2+i], "filters ", filters.Shape, " do not have ", w.Taps, " taps along axis ", 2+i)
	}
	filters = b.withoutIdleTaps(filters, x.Shape[2:], placed)
	var y *graph.Value
	switch {
	case groups == 1:
		y = b.convolveGroups(x, filters, placed)
	case filters.Shape[0].Is(int64(groups)) && filters.Shape[1].Is(1):
		y = b.convolveDepthwise(x, filters, placed)
	default:
		y = b.convolveGroups(b.splitAxis(x, 1, groups), b.splitAxis(filters, 0, groups), placed)
		y = b.AssumeShape(y, slices.Concat(y.Shape[:1], filters.Shape[:1], y.Shape[3:]))
	}
	if bias != nil && (bias.Rank() != 1 || bias.DType != x.DType) {
		b.Failf("%s is not a bias for filters %s", bias.Type, filters.Type)
	}
	return b.Convert(b.ApplyFrom(graph.OpAdd, y, bias, 1), x.DType)
}

// convolveGroups takes [N, G, C, spatial...] and [G, OC, C, taps...] to
// [N, G, OC, spatial...], where the axis G may be absent.
func (b Builder) convolveGroups(x, filters *graph.Value, placed []placement) *graph.Value {
	spatial := len(placed)
	batch := x.Rank() - spatial - 2
	channel := 1 + batch
	groupAxes := graph.AxisRange(1, channel)
	patches := b.Transpose(b.slide(x, b.Scalar(x.DType, 0), placed),
		slices.Concat(groupAxes, []int{0}, everyOther(channel+1, spatial), []int{channel}, everyOther(channel+2, spatial)))
	filters = b.Transpose(filters, append(graph.OtherAxes(filters.Rank(), []int{batch}), batch))
	y := b.Dot(patches, filters, batch, 1+spatial)
	return b.Transpose(y, graph.Invert(slices.Concat(groupAxes, []int{0}, graph.AxisRange(channel+1, y.Rank()), []int{channel})))
}

// convolveDepthwise gives a widened result.
func (b Builder) convolveDepthwise(x, filters *graph.Value, placed []placement) *graph.Value {
	x = b.Widen(x)
	patches, taps := b.slide(x, b.Scalar(x.DType, 0), placed), everyOther(3, len(placed))
	weights := b.Broadcast(b.Squeeze(b.Widen(filters), []int{1}), patches.Shape, append([]int{1}, taps...))
	return b.Sum(b.Apply(graph.OpMul, patches, weights), taps)
}

// MaxPool takes the maximum of each window of [N, C, spatial...].
func (b Builder) MaxPool(x *graph.Value, windows []Window) *graph.Value {
	return b.pool(graph.OpMax, x, b.placeWindows(x, windows))
}

func (b Builder) pool(op graph.Op, x *graph.Value, placed []placement) *graph.Value {
	first := x.Rank() - len(placed)
	if !quickerByAxis(placed) {
		return b.Fold(op, b.slide(x, b.Identity(op, x.DType), placed), everyOther(first+1, len(placed)))
	}
	x = b.padForWindows(x, b.Identity(op, x.DType), placed)
	for i, p := range placed {
		x = b.Fold(op, b.Window(x, first+i, p.count, p.Taps, p.Stride, p.Dilation), []int{first + i + 1})
	}
	return x
}

// quickerByAxis reports whether windows overlap so much that pooling one axis
// at a time reads at most half as many elements, which pays for storing between.
func quickerByAxis(placed []placement) bool {
	atOnce, byAxis := 1.0, 0.0
	for _, p := range placed {
		taps, known := p.Taps.Const()
		if !known {
			return false
		}
		fresh := float64(p.Stride) // the elements that a window does not share with the one before
		if p.count.Is(1) {
			fresh = float64(taps)
		}
		atOnce, byAxis = atOnce*float64(taps), byAxis*fresh+float64(taps)
	}
	return 2*byAxis <= atOnce
}

// MaxPoolIndices returns where in x, in row-major order, each window's first maximum lies.
func (b Builder) MaxPoolIndices(x *graph.Value, windows []Window) *graph.Value {
	placed := b.placeWindows(x, windows)
	positions := b.AssumeShape(b.Count(tensor.I64, x.Shape.Count()), x.Shape)
	return b.firstMaxAt(
		b.slide(x, b.Identity(graph.OpMax, x.DType), placed),
		b.slide(positions, b.Identity(graph.OpMin, tensor.I64), placed),
		everyOther(3, len(placed)))
}

// AveragePool takes the mean of each window of [N, C, spatial...]. Padding
// counts as zeros if countPadding is set; an overhang never counts.
func (b Builder) AveragePool(x *graph.Value, windows []Window, countPadding bool) *graph.Value {
	placed := b.placeWindows(x, windows)
	return b.inFloat(x, func(x *graph.Value) *graph.Value {
		sum := b.pool(graph.OpAdd, x, placed)
		return b.Apply(graph.OpDiv, sum, b.BroadcastTo(b.tapsCounted(x, placed, countPadding), sum.Shape))
	})
}

// SumPool adds up each window of [N, C, spatial...]. The counts, of the elements
// in each that are not padding, have the type of x and broadcast to the sums.
func (b Builder) SumPool(x *graph.Value, windows []Window) (sums, counts *graph.Value) {
	placed := b.placeWindows(x, windows)
	return b.pool(graph.OpAdd, x, placed), b.tapsCounted(x, placed, false)
}

// tapsCounted returns how many elements each window averages: a scalar if all are alike.
func (b Builder) tapsCounted(x *graph.Value, placed []placement, countPadding bool) *graph.Value {
	placed = slices.Clone(placed)
	counted, taps, alike := slices.Clone(x.Shape[2:]), dim.Const(1), true
	for i := range placed {
		p := &placed[i]
		if countPadding {
			counted[i] = counted[i].Add(p.low).Add(p.high)
			p.low, p.high = dim.Const(0), dim.Const(0)
		}
		taps = taps.Mul(p.Taps)
		alike = alike && p.low.Is(0) && p.high.Is(0) && p.overhang.Is(0)
	}
	if alike {
		return b.Size(x.DType, taps)
	}
	return b.pool(graph.OpAdd, b.Fill(b.Scalar(x.DType, 1), counted), placed)
}
