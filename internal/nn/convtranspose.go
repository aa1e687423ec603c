package nn

import (
	"math/big"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Spread is how a transposed convolution works along one axis: tap t takes
// input i to position i*Stride + t*Dilation. Size positions are kept, from a Start of 0 or more.
type Spread struct {
	Stride, Dilation int
	Start, Size      dim.Expr
}

// polyphase is a Spread as ordinary convolutions, one for each phase. With stride s and
// dilation d, phase r has taps r, r+s, ..., and its window q gives position q*s + r*d.
type polyphase struct {
	Spread
	common           int      // the factor that stride and dilation share: other positions get nothing
	stride, dilation int      // without it
	first, count     dim.Expr // of the windows that are needed
}

func (s Spread) polyphase() polyphase {
	common := int(new(big.Int).GCD(nil, nil, big.NewInt(int64(s.Stride)), big.NewInt(int64(s.Dilation))).Int64())
	p := polyphase{Spread: s, common: common, stride: s.Stride / common, dilation: s.Dilation / common}
	stride, shift := dim.Const(p.stride), int64(p.stride-1)*int64(p.dilation-1)
	p.first = dim.Div(dim.Div(s.Start, dim.Const(common)).Plus(-shift), stride)
	p.count = dim.CeilDiv(s.Start.Add(s.Size), dim.Const(s.Stride)).Sub(p.first)
	return p
}

// inOrder reports whether the phases of one window after another are the positions.
func (p polyphase) inOrder() bool { return p.common == 1 && (p.dilation == 1 || p.stride == 1) }

// ConvTranspose spreads [N, C, spatial...] through filters [C, OC/groups, taps...] and adds
// a bias [OC], if that is not nil. It does no arithmetic for the gaps that strides leave.
func (b Builder) ConvTranspose(x, filters, bias *graph.Value, spreads []Spread, groups int) *graph.Value {
	if len(spreads) == 0 || x.Rank() != 2+len(spreads) || filters.Rank() != x.Rank() || filters.DType != x.DType || groups < 1 || groups > dim.MaxSize {
		b.Failf("cannot convolve %s with %s in %d groups", x.Type, filters.Type, groups)
	}
	message := []any{"cannot convolve ", x.Shape, " with ", filters.Shape, " in ", groups, " groups"}
	b.RequireEqual(x.Shape[1], filters.Shape[0], message...)
	b.RequireEqual(dim.Mod(filters.Shape[0], dim.Const(groups)), dim.Const(0), message...)
	channels := filters.Shape[1].Times(int64(groups))
	if bias != nil {
		bias = b.Shaped(bias, "the bias", channels)
	}
	axes := make([]polyphase, len(spreads))
	for i, s := range spreads {
		if min(s.Stride, s.Dilation) < 1 || max(s.Stride, s.Dilation) >= dim.MaxSize {
			b.Failf("out of range: stride %d, dilation %d", s.Stride, s.Dilation)
		}
		b.Require(filters.Shape[2+i].Plus(-1), "a window cannot have size 0")
		b.Require(s.Size, "axis ", 2+i, " of ", x.Shape, " is too short for its padding")
		axes[i] = s.polyphase()
	}
	// The products add the bias as they finish, unless there are positions that none of them gives.
	early, late := bias, (*graph.Value)(nil)
	if slices.ContainsFunc(axes, func(p polyphase) bool { return p.common > 1 }) {
		early, late = late, early
	}
	y := b.convolvePhases(b.phasePatches(x, filters.Shape[2:], axes), filters, early, axes, groups, 0)
	for i, p := range axes {
		y = b.interleave(y, 1+i, p)
	}
	return b.Convert(b.ApplyFrom(graph.OpAdd, b.ChannelsFirst(y), late, 1), x.DType)
}

// phasePatches returns [N, C, (window, tap)...], with as many taps as any phase has.
func (b Builder) phasePatches(x *graph.Value, taps dim.Shape, axes []polyphase) *graph.Value {
	low, high := make([]dim.Expr, x.Rank()), make([]dim.Expr, x.Rank())
	for i, p := range axes {
		low[2+i] = dim.CeilDiv(taps[i], dim.Const(p.stride)).Plus(-1).Times(int64(p.dilation)).Sub(p.first)
		high[2+i] = p.first.Add(p.count).Sub(x.Shape[2+i])
	}
	x = b.PadOrCrop(x, b.Scalar(x.DType, 0), low, high)
	for i, p := range axes {
		x = b.Window(x, 2+2*i, p.count, dim.CeilDiv(taps[i], dim.Const(p.stride)), 1, p.dilation)
	}
	return x
}

// convolvePhases gives [N, (window, phase)..., OC]. It splits the taps of the filters' spatial axes,
// from the given one on, into (phase, tap). Where the first phases have one tap more, they go apart.
func (b Builder) convolvePhases(patches, filters, bias *graph.Value, axes []polyphase, groups, i int) *graph.Value {
	if i == len(axes) {
		return b.multiplyPhases(patches, filters, bias, groups)
	}
	axis, stride := 2+2*i, dim.Const(axes[i].stride)
	all, most := filters.Shape[axis], patches.Shape[axis+1]
	part := func(first, phases, taps dim.Expr) *graph.Value {
		chosen := b.Window(b.SliceAxis(filters, axis, first, all.Sub(first)), axis, phases, taps, 1, axes[i].stride)
		return b.convolvePhases(b.SliceAxis(patches, axis+1, most.Sub(taps), taps), b.Reverse(chosen, axis+1), bias, axes, groups, i+1)
	}
	longer := dim.Mod(all, stride)
	rest := part(longer, stride.Sub(longer), dim.Div(all, stride))
	if longer.Is(0) {
		return rest
	}
	return b.Concat(axis, part(dim.Const(0), longer, most), rest)
}

// multiplyPhases takes [N, C, (window, tap)...] and [C, OC/groups, (phase, tap)...] to [N, (window, phase)..., OC].
func (b Builder) multiplyPhases(patches, filters, bias *graph.Value, groups int) *graph.Value {
	spatial := patches.Rank()/2 - 1
	outer, taps := everyOther(2, spatial), everyOther(3, spatial)
	windows, phases := graph.Pick(patches.Shape, outer), graph.Pick(filters.Shape, outer)
	shape := slices.Clone(patches.Shape[:1])
	for i := range spatial {
		shape = append(shape, windows[i], phases[i])
	}
	shape = append(shape, filters.Shape[1].Times(int64(groups)))
	b.CheckType(graph.Type{DType: patches.DType, Shape: shape})
	last := len(shape) - 1
	if filters.Shape[0].Is(int64(groups)) && filters.Shape[1].Is(1) { // depthwise
		space, sum := slices.Concat(shape[:last], graph.Pick(filters.Shape, taps), shape[last:]), graph.AxisRange(last, last+spatial)
		spread := func(v *graph.Value, first []int, outer int) *graph.Value {
			for i, tap := range sum {
				first = append(first, outer+2*i, tap)
			}
			return b.Widen(b.Broadcast(v, space, first))
		}
		terms := b.Apply(graph.OpMul, spread(patches, []int{0, last + spatial}, 1), spread(b.Squeeze(filters, []int{1}), []int{last + spatial}, 2))
		return b.ApplyFrom(graph.OpAdd, b.Sum(terms, sum), bias, last)
	}
	// A group's columns are its phases by its output channels.
	columns := append(slices.Clone(phases), filters.Shape[1])
	patches = b.splitAxis(b.Transpose(patches, slices.Concat([]int{1, 0}, outer, taps)), 0, groups)
	patches = b.Transpose(patches, slices.Concat([]int{0}, graph.AxisRange(2, 3+spatial), []int{1}, graph.AxisRange(3+spatial, patches.Rank())))
	filters = b.splitAxis(b.Transpose(filters, slices.Concat([]int{0}, taps, outer, []int{1})), 0, groups)
	filters = b.AssumeShape(filters, append(slices.Clone(filters.Shape[:2+spatial]), columns.Count()))
	y := b.Dot(patches, filters, 1, 1+spatial)
	if bias != nil {
		repeated := b.Broadcast(b.splitAxis(bias, 0, groups), slices.Concat(y.Shape[:1], columns), []int{0, 1 + spatial})
		row := b.AssumeShape(b.Convert(repeated, y.DType), dim.Shape{y.Shape[0], columns.Count()})
		y = b.Apply(graph.OpAdd, y, b.Broadcast(row, y.Shape, []int{0, y.Rank() - 1}))
	}
	order := []int{1}
	for i := range spatial {
		order = append(order, 2+i, 2+spatial+i)
	}
	y = b.AssumeShape(y, slices.Concat(y.Shape[:2+spatial], columns))
	return b.AssumeShape(b.Transpose(y, append(order, 0, y.Rank()-1)), shape)
}

// interleave replaces an axis of windows and the next, of phases, by the positions that are kept.
func (b Builder) interleave(y *graph.Value, axis int, p polyphase) *graph.Value {
	stride := int64(p.stride)
	y = b.AssumeShape(y, slices.Concat(y.Shape[:axis], dim.Shape{p.count.Times(stride)}, y.Shape[axis+2:]))
	if p.inOrder() {
		return b.SliceAxis(y, axis, p.Start.Sub(p.first.Times(stride)), p.Size)
	}
	with := func(op graph.Op, v *graph.Value, c int) *graph.Value { return b.WithNumber(op, v, float64(c)) }
	full := b.WithSize(graph.OpAdd, b.Count(tensor.I64, p.Size), p.Start)
	position := with(graph.OpDiv, full, p.common)
	inverse := new(big.Int).ModInverse(big.NewInt(int64(p.dilation)), big.NewInt(stride)).Int64()
	phase := with(graph.OpRem, with(graph.OpMul, with(graph.OpRem, position, p.stride), int(inverse)), p.stride)
	index := b.WithSize(graph.OpSub, b.Apply(graph.OpSub, position, with(graph.OpMul, phase, p.dilation-1)), p.first.Times(stride))
	y = b.Take(y, index, axis)
	return b.zeroUnless(b.BroadcastFrom(with(graph.OpEq, with(graph.OpRem, full, p.common), 0), y.Shape, axis), y)
}
