package nn

import (
	"errors"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// Surround says what a grid finds outside an image.
type Surround uint8

// The surrounds.
const (
	SurroundZeros  Surround = iota
	SurroundEdge            // the nearest element
	SurroundMirror          // the image, mirrored at -1 and at 1
)

// maxWarpAxes bounds the neighbours of a position, which multiply with each axis.
const maxWarpAxes = 4

func (b Builder) checkWarp(x *graph.Value) (spatial int) {
	switch spatial = x.Rank() - 2; {
	case spatial < 1:
		b.Failf("%s does not have a batch axis, a channel axis and more", x.Type)
	case spatial > maxWarpAxes:
		b.Failf("sampling along more than %d axes%.0w", maxWarpAxes, errors.ErrUnsupported)
	}
	return spatial
}

// GridSample reads [N, C, spatial...] at the points of a grid [N, points..., coordinates],
// and gives [N, C, points...]. The first coordinate is that along the last axis. -1 and 1
// are the image's edges or, with corners, the middles of its first and last elements.
func (b Builder) GridSample(x, grid *graph.Value, f Filter, surround Surround, corners bool) *graph.Value {
	spatial := b.checkWarp(x)
	if grid.Rank() != x.Rank() || !grid.DType.IsFloat() {
		b.Failf("%s is not a grid for %s", grid.Type, x.Type)
	}
	points := grid.Shape[1 : 1+spatial]
	grid = b.Shaped(b.Widen(grid), "the grid", slices.Concat(x.Shape[:1], points, dim.Fixed(spatial))...)
	shape := slices.Concat(x.Shape[:2], points)
	b.CheckType(graph.Type{DType: x.DType, Shape: shape})
	b.requireSamples(x, graph.AxisRange(2, x.Rank()), shape.Count())
	s := blend{index: b.iotas(shape, 0, x.Rank()), first: 2, spread: func(_ int, v *graph.Value) *graph.Value {
		return b.Broadcast(v, shape, graph.OtherAxes(len(shape), []int{1}))
	}}
	for i, size := range x.Shape[2:] {
		coordinate := b.takeOne(grid, dim.Const(spatial-1-i), 1+spatial)
		s.along = append(s.along, b.gridNeighbours(coordinate, size, f, surround, corners))
	}
	if f.Interpolation != Nearest {
		return b.interpolated(x, func(x *graph.Value) *graph.Value {
			s.data = x
			return b.blend(graph.OpAdd, s)
		})
	}
	// Without arithmetic, any type will do.
	weight := b.Like(s.along[0][0].weight, 1)
	for i, along := range s.along {
		s.index[2+i] = s.spread(i, b.confine(along[0].index, x.Shape[2+i]))
		weight = b.Apply(graph.OpMul, weight, along[0].weight)
	}
	return b.zeroUnless(s.spread(0, b.WithNumber(graph.OpNe, weight, 0)), b.Gather(x, s.index...))
}

func (b Builder) gridNeighbours(coordinate *graph.Value, size dim.Expr, f Filter, surround Surround, corners bool) []neighbour {
	shifted := b.WithNumber(graph.OpAdd, coordinate, 1)
	at := b.Scale(b.WithNumber(graph.OpSub, b.WithSize(graph.OpMul, shifted, size), 1), 0.5)
	period, mirror := size.Times(2), size.Times(2).Plus(-1)
	if corners {
		at = b.WithSize(graph.OpMul, b.Scale(shifted, 0.5), size.Plus(-1))
		period = dim.Max(size.Plus(-1).Times(2), dim.Const(1))
		mirror = period
	}
	if surround == SurroundEdge { // an infinite position has no weights
		at = b.WithSize(graph.OpMin, b.WithNumber(graph.OpMax, at, -2), size.Plus(1))
	}
	all := b.neighbours(at, f)
	for i, n := range all {
		switch surround {
		case SurroundZeros:
			all[i] = b.withinAxis(n, size)
		case SurroundMirror:
			whole := b.WithSize(graph.OpMul, b.Apply(graph.OpFloor, b.WithSize(graph.OpDiv, n.index, period)), period)
			rest := b.Apply(graph.OpSub, n.index, whole)
			all[i].index = b.Apply(graph.OpMin, rest, b.Apply(graph.OpNeg, b.WithSize(graph.OpSub, rest, mirror)))
		}
	}
	return all
}

// AffineGrid applies matrices [N, coordinates, coordinates+1] to the points of an
// image of the given spatial sizes, and gives a grid for [Builder.GridSample].
func (b Builder) AffineGrid(matrices *graph.Value, batch dim.Expr, sizes dim.Shape, corners bool) *graph.Value {
	spatial := len(sizes)
	matrices = b.Shaped(matrices, "the matrices", batch, dim.Const(spatial), dim.Const(spatial+1))
	shape := slices.Concat(dim.Shape{batch}, sizes, dim.Fixed(spatial))
	return b.inFloat(matrices, func(matrices *graph.Value) *graph.Value {
		column := func(i int) *graph.Value {
			return b.Broadcast(b.takeOne(matrices, dim.Const(i), 2), shape, []int{0, 1 + spatial})
		}
		grid := column(spatial)
		for i, size := range sizes {
			twice, across := b.Scale(b.Count(matrices.DType, size), 2), size
			if corners {
				across = dim.Max(size.Plus(-1), dim.Const(1))
			} else {
				twice = b.WithNumber(graph.OpAdd, twice, 1)
			}
			coordinate := b.WithSize(graph.OpDiv, b.WithSize(graph.OpSub, twice, across), across)
			grid = b.Apply(graph.OpAdd, grid, b.ApplyFrom(graph.OpMul, column(spatial-1-i), coordinate, 1+i))
		}
		return grid
	})
}

// Deformation moves and weighs the taps of a convolution, for each window by itself.
type Deformation struct {
	Groups  int          // of input channels, which share offsets
	Offsets *graph.Value // [N, Groups * taps * spatial axes, windows...]
	Mask    *graph.Value // [N, Groups * taps, windows...], or nil
}

// DeformConv is [Builder.Conv] whose taps read between the elements of x, linearly.
func (b Builder) DeformConv(x, filters, bias *graph.Value, windows []Window, groups int, d Deformation) *graph.Value {
	spatial, placed := b.checkWarp(x), b.placeWindows(x, windows)
	if d.Groups < 1 || d.Groups > dim.MaxSize {
		b.Failf("out of range: %d groups of offsets", d.Groups)
	}
	b.RequireEqual(dim.Mod(x.Shape[1], dim.Const(d.Groups)), dim.Const(0), "the channels of ", x.Shape, " do not make ", d.Groups, " groups")
	var counts, taps dim.Shape
	for _, p := range placed {
		counts, taps = append(counts, p.count), append(taps, p.Taps)
	}
	patches := b.deformedPatches(b.Widen(x), placed, counts, taps, d)
	// The patches make a batch of small images, which the filters cover in one step.
	images := b.AssumeShape(patches, slices.Concat(dim.Shape{x.Shape[0].Mul(counts.Count())}, taps, x.Shape[1:2]))
	whole := make([]Window, spatial)
	for i := range whole {
		whole[i] = Window{Taps: taps[i], Stride: 1, Dilation: 1}
	}
	if bias != nil {
		bias = b.Widen(bias)
	}
	y := b.Conv(b.ChannelsFirst(images), b.Widen(filters), bias, whole, groups)
	return b.Convert(b.ChannelsFirst(b.AssumeShape(y, slices.Concat(x.Shape[:1], counts, y.Shape[1:2]))), x.DType)
}

// deformedPatches returns [N, windows..., taps..., groups of offsets, channels of a group].
func (b Builder) deformedPatches(x *graph.Value, placed []placement, counts, taps dim.Shape, d Deformation) *graph.Value {
	spatial := len(placed)
	points := slices.Concat(x.Shape[:1], counts, taps, dim.Fixed(d.Groups))
	b.CheckType(graph.Type{DType: x.DType, Shape: points})
	// perPoint takes one of the several numbers that an operand has for each point.
	perPoint := func(what string, v *graph.Value, numbers, which int) *graph.Value {
		v = b.Shaped(v, what, slices.Concat(dim.Shape{x.Shape[0], taps.Count().Times(int64(d.Groups * numbers))}, counts)...)
		v = b.AssumeShape(v, slices.Concat(x.Shape[:1], dim.Fixed(d.Groups), taps, dim.Fixed(numbers), counts))
		order := slices.Concat([]int{0}, graph.AxisRange(2+spatial, len(points)), graph.AxisRange(2, 2+spatial), []int{1})
		return b.Convert(b.Transpose(b.takeOne(v, dim.Const(which), 2+spatial), order), x.DType)
	}
	data := b.splitAxis(b.ChannelsLast(x), x.Rank()-1, d.Groups)
	shape := append(slices.Clone(points), data.Shape[x.Rank()])
	b.requireSamples(x, graph.AxisRange(2, x.Rank()), counts.Count())
	s := blend{data: data, first: 1, spread: func(_ int, v *graph.Value) *graph.Value { return b.BroadcastFrom(v, shape, 0) }}
	s.index = slices.Concat(b.iotas(shape, 0, 1+spatial), b.iotas(shape, len(shape)-2, len(shape)))
	for i, p := range placed {
		along := func(axis, step int) *graph.Value {
			return b.Scale(b.Iota(graph.Type{DType: x.DType, Shape: points}, axis), float64(step))
		}
		regular := b.WithSize(graph.OpSub, b.Apply(graph.OpAdd, along(1+i, p.Stride), along(1+spatial+i, p.Dilation)), p.low)
		all := b.neighbours(b.Apply(graph.OpAdd, regular, perPoint("the offsets", d.Offsets, spatial, i)), Filter{Interpolation: Linear})
		for j, n := range all {
			all[j] = b.withinAxis(n, x.Shape[2+i])
		}
		s.along = append(s.along, all)
	}
	patches := b.blend(graph.OpAdd, s)
	if d.Mask == nil {
		return patches
	}
	return b.ApplyFrom(graph.OpMul, patches, perPoint("the mask", d.Mask, 1, 0), 0)
}
