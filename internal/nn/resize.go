package nn

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Alignment says at which position in the input element i of a resized axis lies.
type Alignment uint8

// The alignments.
const (
	AlignStarts       Alignment = iota // i / scale
	AlignEdges                         // (i + 1/2) / scale - 1/2
	AlignEdgesOrFirst                  // the same, but a lone element is the first
	AlignMiddles                       // the same, but moved so that the middles of the axes meet
	AlignCells                         // (i + 1/2) / scale
	AlignCorners                       // the first and the last elements meet
	AlignCrop                          // they lie at Start and End, and a lone one halfway
)

// Snap picks the element for a position, in [Nearest] interpolation.
type Snap uint8

// The ways to snap.
const (
	SnapHalfDown Snap = iota
	SnapHalfUp
	SnapDown
	SnapUp
	SnapUpIfShrinking // and otherwise down
)

// Resampling is how to resize. Beyond the ends of an axis, its last elements repeat.
type Resampling struct {
	Filter
	Alignment
	Snap
	Antialias      bool    // widen the filter when shrinking
	ExcludeOutside bool    // share the weight of what is beyond the ends among the rest
	Outside        float64 // the result where a crop leaves the input
}

// Scaling is what becomes of one axis. Its values are f64 scalars.
type Scaling struct {
	Axis       int
	Size       dim.Expr
	Scale      *graph.Value // nil stands for the ratio of the sizes
	Start, End *graph.Value // for AlignCrop: 0 is the first element and 1 the last
}

// Resize resamples x along one axis after another.
func (b Builder) Resize(x *graph.Value, scalings []Scaling, r Resampling) *graph.Value {
	shape := slices.Clone(x.Shape)
	for _, s := range scalings {
		b.Require(s.Size, "cannot resize axis ", s.Axis, " of ", x.Shape, " to ", s.Size)
		b.requireSamples(x, []int{s.Axis}, s.Size)
		shape[s.Axis] = s.Size
	}
	b.CheckType(graph.Type{DType: x.DType, Shape: shape})
	scalings = slices.DeleteFunc(slices.Clone(scalings), func(s Scaling) bool { return s.keeps(x.Shape[s.Axis], r) })
	// Reading along a later axis is the slower, so it is done where the tensor is smaller.
	slices.SortFunc(scalings, func(s, t Scaling) int { return s.turn(x.Shape) - t.turn(x.Shape) })
	resize := func(y *graph.Value) *graph.Value {
		for _, s := range scalings {
			y = resizing{b, s, r, y.Shape[s.Axis]}.apply(y)
		}
		if r.Alignment == AlignCrop {
			for _, s := range scalings {
				y = resizing{b, s, r, x.Shape[s.Axis]}.fillOutside(y)
			}
		}
		return y
	}
	if r.Interpolation == Nearest || len(scalings) == 0 {
		return resize(x)
	}
	return b.interpolated(x, resize)
}

// keeps reports whether the axis is known to stay as it is.
func (s Scaling) keeps(size dim.Expr, r Resampling) bool {
	is := func(v *graph.Value, c float64) bool { return v.Splat() != nil && v.Splat().Float(0) == c }
	return s.Scale == nil && s.Size.Equal(size) && (r.Alignment != AlignCrop || is(s.Start, 0) && is(s.End, 1))
}

// turn puts first the axes that shrink, in order, and then the others in reverse.
func (s Scaling) turn(from dim.Shape) int {
	if s.Size.Guess() < from[s.Axis].Guess() {
		return s.Axis
	}
	return 2*len(from) - s.Axis
}

// resizing is the work along one axis.
type resizing struct {
	Builder
	to   Scaling
	how  Resampling
	from dim.Expr
}

func (z resizing) apply(x *graph.Value) *graph.Value {
	axis, shape := z.to.Axis, slices.Clone(x.Shape)
	shape[axis] = z.to.Size
	if times := z.repeats(); times > 0 {
		copies := slices.Insert(slices.Clone(x.Shape), axis+1, dim.Const(times))
		return z.AssumeShape(z.Broadcast(x, copies, graph.OtherAxes(len(copies), []int{axis + 1})), shape)
	}
	switch {
	case z.how.Interpolation == Nearest:
		return z.Take(x, z.confine(z.nearest(), z.from), axis)
	case z.how.Antialias && !z.from.Plus(1).AtMost(z.to.Size):
		return z.antialiased(x)
	}
	all := z.neighbours(z.positions(), z.how.Filter)
	if z.how.ExcludeOutside {
		total := z.Like(all[0].weight, 0)
		for i, n := range all {
			all[i] = z.withinAxis(n, z.from)
			total = z.Apply(graph.OpAdd, total, all[i].weight)
		}
		for i, n := range all {
			all[i].weight = z.share(n.weight, total)
		}
	}
	return z.blend(graph.OpAdd, blend{
		data: x, index: z.iotas(shape, 0, len(shape)), first: axis, along: [][]neighbour{all},
		spread: func(_ int, v *graph.Value) *graph.Value { return z.BroadcastFrom(v, shape, axis) },
	})
}

// repeats returns how often each element is repeated, if that is all that happens, or else 0.
func (z resizing) repeats() int64 {
	var inPlace bool
	switch z.how.Alignment {
	case AlignStarts, AlignCells:
		inPlace = z.how.Snap == SnapDown || z.how.Snap == SnapUpIfShrinking
	case AlignEdges, AlignEdgesOrFirst, AlignMiddles:
		inPlace = z.how.Snap == SnapHalfDown || z.how.Snap == SnapHalfUp
	}
	times := z.to.Size.Guess() / max(z.from.Guess(), 1)
	if !inPlace || z.how.Interpolation != Nearest || z.to.Scale != nil || !z.from.Times(times).Equal(z.to.Size) {
		return 0
	}
	return times
}

// unscale divides by the scale. Sizes multiply first, so that a whole result is exact.
func (z resizing) unscale(v *graph.Value) *graph.Value {
	if z.to.Scale == nil {
		return z.WithSize(graph.OpDiv, z.WithSize(graph.OpMul, v, z.from), z.to.Size)
	}
	v = z.Elementwise(graph.OpDiv, v, z.to.Scale)
	if z.how.Interpolation != Nearest {
		return v
	}
	// Formats hold scales as f32, where 0.6 is a little more. Yet 3 / 0.6 is meant to be 5.
	const halvesExact = 1 << 22
	return z.Apply(graph.OpSelect, z.WithNumber(graph.OpLt, v, halvesExact), z.Convert(z.Convert(v, tensor.F32), tensor.F64), v)
}

// positions returns where in the input each element lies.
func (z resizing) positions() *graph.Value {
	i, steps := z.Count(tensor.F64, z.to.Size), dim.Max(z.to.Size.Plus(-1), dim.Const(1))
	several := z.Convert(z.Size(tensor.I64, dim.Less(dim.Const(1), z.to.Size)), tensor.Bool)
	cells := z.unscale(z.WithNumber(graph.OpAdd, i, 0.5))
	edges := z.WithNumber(graph.OpSub, cells, 0.5)
	corners := z.WithSize(graph.OpDiv, z.WithSize(graph.OpMul, i, z.from.Plus(-1)), steps)
	switch z.how.Alignment {
	case AlignStarts:
		return z.unscale(i)
	case AlignEdgesOrFirst:
		return z.zeroUnless(several, edges)
	case AlignMiddles:
		excess := z.WithSize(graph.OpSub, z.unscale(z.Size(tensor.F64, z.to.Size)), z.from)
		return z.Elementwise(graph.OpSub, edges, z.Scale(excess, 0.5))
	case AlignCells:
		return cells
	case AlignCorners:
		return corners
	case AlignCrop:
		last := z.Size(tensor.F64, z.from.Plus(-1))
		corners = z.Elementwise(graph.OpSelect, several, corners, z.Scale(last, 0.5))
		// Written so that the two ends come out exactly.
		fromStart := z.Elementwise(graph.OpMul, z.Elementwise(graph.OpSub, last, corners), z.to.Start)
		return z.Apply(graph.OpAdd, fromStart, z.Elementwise(graph.OpMul, corners, z.to.End))
	}
	return edges
}

// step returns the distance in the input between neighbours in the result.
func (z resizing) step() *graph.Value { return z.unscale(z.Scalar(tensor.F64, 1)) }

func (z resizing) nearest() *graph.Value {
	at := z.positions()
	down, up := z.Apply(graph.OpFloor, at), z.Apply(graph.OpCeil, at)
	switch z.how.Snap {
	case SnapHalfDown:
		return z.Apply(graph.OpCeil, z.WithNumber(graph.OpSub, at, 0.5))
	case SnapHalfUp:
		return z.Apply(graph.OpFloor, z.WithNumber(graph.OpAdd, at, 0.5))
	case SnapDown:
		return down
	case SnapUp:
		return up
	}
	return z.Elementwise(graph.OpSelect, z.WithNumber(graph.OpLe, z.step(), 1), down, up)
}

// antialiased sums along a new axis of neighbours, since their number depends on the scale.
func (z resizing) antialiased(x *graph.Value) *graph.Value {
	// The size is within a half of what the scale gives, or below that.
	support := int64(z.how.Interpolation)
	reach := dim.Max(dim.CeilDiv(z.from.Times(2*support), dim.Max(z.to.Size.Times(2).Plus(-1), dim.Const(1))), dim.Const(support))
	at := z.Unsqueeze(z.positions(), []int{1})
	offsets := z.WithSize(graph.OpSub, z.Count(tensor.F64, reach.Times(2)), reach.Plus(-1))
	n := neighbour{index: z.Elementwise(graph.OpAdd, z.Apply(graph.OpFloor, at), offsets)}
	distance := z.Elementwise(graph.OpDiv, z.Elementwise(graph.OpSub, n.index, at), z.WithNumber(graph.OpMax, z.step(), 1))
	if n.weight = z.filterWeight(distance, z.how.Filter); z.how.ExcludeOutside {
		n = z.withinAxis(n, z.from)
	}
	weight := z.share(n.weight, z.BroadcastFrom(z.Sum(n.weight, []int{1}), n.weight.Shape, 0))
	terms := z.Take(x, z.confine(n.index, z.from), z.to.Axis)
	return z.Sum(z.weigh(terms, z.BroadcastFrom(z.Convert(weight, x.DType), terms.Shape, z.to.Axis)), []int{z.to.Axis + 1})
}

func (z resizing) share(weight, total *graph.Value) *graph.Value {
	return z.zeroUnless(z.WithNumber(graph.OpNe, total, 0), z.Apply(graph.OpDiv, weight, total))
}

func (z resizing) fillOutside(y *graph.Value) *graph.Value {
	inside := z.BroadcastFrom(z.between(z.positions(), 0, z.from.Plus(-1)), y.Shape, z.to.Axis)
	return z.Elementwise(graph.OpSelect, inside, y, z.Convert(z.Scalar(tensor.F64, z.how.Outside), y.DType))
}
