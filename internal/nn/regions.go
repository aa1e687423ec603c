package nn

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Regions are boxes in images [N, C, H, W], each to be cut into bins and pooled to [R, C, bins...].
type Regions struct {
	Boxes  *graph.Value // [R, 4]: left, top, right, bottom
	Images *graph.Value // [R] integers
	Scale  float64      // from the boxes' units to elements
	Bins   [2]int       // down and across
}

// checkRegions returns the regions with boxes in elements, as floats at least as wide as f32.
func (b Builder) checkRegions(x *graph.Value, r Regions) Regions {
	if x.Rank() != 4 || r.Images.Rank() != 1 || !r.Boxes.DType.IsFloat() {
		b.Failf("%s and %s are not regions of %s", r.Boxes.Type, r.Images.Type, x.Type)
	}
	if min(r.Bins[0], r.Bins[1]) < 1 || max(r.Bins[0], r.Bins[1]) > dim.MaxSize {
		b.Failf("out of range: %d by %d bins", r.Bins[0], r.Bins[1])
	}
	b.requireSamples(x, []int{2, 3}, r.Images.Shape[0])
	boxes := b.Shaped(r.Boxes, "the boxes", r.Images.Shape[0], dim.Const(4))
	return Regions{Boxes: b.Scale(b.Widen(boxes), r.Scale), Images: r.Images, Scale: 1, Bins: r.Bins}
}

// eachRegion pools one region at a time, so that the largest does not set the work and the memory for all.
func (b Builder) eachRegion(x *graph.Value, r Regions, pool func(x *graph.Value, r Regions) *graph.Value) *graph.Value {
	count := r.Images.Shape[0]
	// A view would be taken anew in each step. This is stored, once, with its channels last.
	images := b.WithNumber(graph.OpMul, b.ChannelsLast(x), 1)
	_, pooled := b.Loop(b.Size(tensor.I64, count), nil, nil, func(i *graph.Value, _ []*graph.Value) graph.Step {
		one := r
		one.Boxes, one.Images = b.Take(r.Boxes, b.Unsqueeze(i, []int{0}), 0), b.Take(r.Images, b.Unsqueeze(i, []int{0}), 0)
		return graph.Step{Stacked: []*graph.Value{b.ChannelsLast(pool(b.ChannelsFirst(images), one))}}
	})
	return b.ChannelsFirst(b.AssumeShape(pooled[0], slices.Concat(dim.Shape{count}, dim.Fixed(r.Bins[:]...), x.Shape[1:2])))
}

// boxSides returns the columns [R, 1] in which boxes start and end, down (0) or across (1).
func (b Builder) boxSides(boxes *graph.Value, direction int) (start, end *graph.Value) {
	one := dim.Const(1)
	return b.SliceAxis(boxes, 1, dim.Const(1-direction), one), b.SliceAxis(boxes, 1, dim.Const(3-direction), one)
}

// measureLargest returns the largest element of each tensor, but at least 0 and at most its limit.
func (b Builder) measureLargest(counts [2]*graph.Value, limits dim.Shape) []dim.Expr {
	for i, v := range counts {
		largest := b.Relu(b.Fold(graph.OpMax, b.Convert(v, tensor.I64), graph.AxisRange(0, v.Rank())))
		counts[i] = b.Unsqueeze(b.WithSize(graph.OpMin, largest, limits[i]), []int{0})
	}
	return b.Measure(b.Concat(0, counts[:]...))
}

// binSamples reads x into [R, bins down, bins across, samples down, samples across, C].
// What it spreads has the shape [R, bins, samples] of one direction.
func (b Builder) binSamples(x *graph.Value, r Regions, samples []dim.Expr) blend {
	shape := slices.Concat(r.Images.Shape, dim.Fixed(r.Bins[:]...), samples, x.Shape[1:2])
	return blend{
		data: b.ChannelsLast(x), first: 1,
		index: []*graph.Value{b.BroadcastFrom(r.Images, shape, 0), nil, nil, b.iotas(shape, 5, 6)[0]},
		spread: func(direction int, v *graph.Value) *graph.Value {
			return b.Broadcast(v, shape, []int{0, 1 + direction, 3 + direction})
		},
	}
}

// poolSamples folds those of binSamples' samples that are in use.
func (b Builder) poolSamples(op graph.Op, s blend, samples *graph.Value, used [2]*graph.Value) *graph.Value {
	for direction, v := range used {
		samples = b.Elementwise(graph.OpSelect, s.spread(direction, v), samples, b.Identity(op, samples.DType))
	}
	return b.ChannelsFirst(b.Fold(op, samples, []int{3, 4}))
}

// RegionSampling says how [Builder.RoiAlign] pools a bin.
type RegionSampling struct {
	Samples int  // in each direction; 0 stands for the bin's length, rounded up
	Centred bool // elements lie at the halves; otherwise no box is shorter than 1
	Max     bool // take the largest of the samples' weighted neighbours, and not the samples' mean
}

// RoiAlign pools evenly spaced linear samples of each bin. One that is more than an element outside is 0.
func (b Builder) RoiAlign(x *graph.Value, r Regions, how RegionSampling) *graph.Value {
	if how.Samples < 0 || how.Samples > dim.MaxSize {
		b.Failf("out of range: %d samples", how.Samples)
	}
	if r = b.checkRegions(x, r); how.Samples > 0 {
		return b.alignRegions(x, r, how)
	}
	return b.eachRegion(x, r, func(x *graph.Value, r Regions) *graph.Value { return b.alignRegions(x, r, how) })
}

func (b Builder) alignRegions(x *graph.Value, r Regions, how RegionSampling) *graph.Value {
	boxes := r.Boxes
	if how.Centred {
		boxes = b.WithNumber(graph.OpSub, boxes, 0.5)
	}
	var starts, lengths, counts [2]*graph.Value
	for i, bins := range r.Bins {
		start, end := b.boxSides(boxes, i)
		length := b.Apply(graph.OpSub, end, start)
		if !how.Centred {
			length = b.WithNumber(graph.OpMax, length, 1)
		}
		starts[i], lengths[i] = start, b.WithNumber(graph.OpDiv, length, float64(bins))
		if counts[i] = b.Like(length, float64(how.Samples)); how.Samples == 0 {
			counts[i] = b.Relu(b.Apply(graph.OpCeil, lengths[i]))
		}
	}
	samples := dim.Fixed(how.Samples, how.Samples)
	if how.Samples == 0 {
		// Samples are over half an element apart, so however large a bin is, only so many touch the image.
		samples = b.measureLargest(counts, dim.Shape{x.Shape[2].Times(2).Plus(8), x.Shape[3].Times(2).Plus(8)})
	}
	s, op := b.binSamples(b.Widen(x), r, samples), graph.OpAdd
	var used [2]*graph.Value
	for i, bins := range r.Bins {
		var at *graph.Value
		at, used[i] = b.samplePositions(starts[i], lengths[i], counts[i], bins, samples[i], how.Samples == 0)
		s.along = append(s.along, b.regionNeighbours(at, x.Shape[2+i]))
	}
	if how.Max {
		op = graph.OpMax
	}
	y := b.poolSamples(op, s, b.blend(op, s), used)
	count := b.BroadcastFrom(b.Convert(b.Apply(graph.OpMul, counts[0], counts[1]), y.DType), y.Shape, 0)
	if !how.Max {
		y = b.Apply(graph.OpDiv, y, count)
	}
	return b.Convert(b.zeroUnless(b.WithNumber(graph.OpNe, count, 0), y), x.DType)
}

// samplePositions takes columns [R, 1] and gives [R, bins, samples]. With skip, it
// leaves out all but one or two of the samples that come before the image.
func (b Builder) samplePositions(start, length, count *graph.Value, bins int, samples dim.Expr, skip bool) (at, used *graph.Value) {
	start = b.Elementwise(graph.OpAdd, start, b.Elementwise(graph.OpMul, length, b.Count(start.DType, dim.Const(bins))))
	start, length, count = b.Unsqueeze(start, []int{2}), b.Unsqueeze(length, []int{2}), b.Unsqueeze(count, []int{2})
	first := b.Like(start, 0)
	if skip {
		before := b.Elementwise(graph.OpDiv, b.Apply(graph.OpSub, b.Like(start, -1), start), b.Apply(graph.OpDiv, length, count))
		first = b.Relu(b.Elementwise(graph.OpMin, b.WithNumber(graph.OpSub, b.Apply(graph.OpFloor, before), 2), b.WithNumber(graph.OpSub, count, 1)))
	}
	index := b.Elementwise(graph.OpAdd, first, b.Count(start.DType, samples))
	within := b.Elementwise(graph.OpDiv, b.Elementwise(graph.OpMul, b.WithNumber(graph.OpAdd, index, 0.5), length), count)
	return b.Elementwise(graph.OpAdd, start, within), b.Elementwise(graph.OpLt, index, count)
}

func (b Builder) regionNeighbours(at *graph.Value, size dim.Expr) []neighbour {
	all := b.neighbours(b.WithSize(graph.OpMin, b.Relu(at), size.Plus(-1)), Filter{Interpolation: Linear})
	for i, n := range all {
		all[i].weight = b.zeroUnless(b.between(at, -1, size), n.weight)
	}
	return all
}

// RoiMaxPool takes the largest element that each bin touches, or 0 if there is none.
// A box is rounded to whole elements, and includes its last.
func (b Builder) RoiMaxPool(x *graph.Value, r Regions) *graph.Value {
	return b.eachRegion(x, b.checkRegions(x, r), b.maxOfRegions)
}

func (b Builder) maxOfRegions(x *graph.Value, r Regions) *graph.Value {
	boxes := b.Apply(graph.OpTrunc, b.Apply(graph.OpAdd, r.Boxes, b.Scale(b.Sign(r.Boxes), 0.5)))
	var firsts, counts [2]*graph.Value
	for i, bins := range r.Bins {
		start, end := b.boxSides(boxes, i)
		length := b.WithNumber(graph.OpMax, b.WithNumber(graph.OpAdd, b.Apply(graph.OpSub, end, start), 1), 1)
		edge := func(round graph.Op, next float64) *graph.Value {
			bin := b.WithNumber(graph.OpAdd, b.Count(start.DType, dim.Const(bins)), next)
			within := b.Apply(round, b.Elementwise(graph.OpMul, bin, b.WithNumber(graph.OpDiv, length, float64(bins))))
			return b.WithSize(graph.OpMin, b.Relu(b.Elementwise(graph.OpAdd, start, within)), x.Shape[2+i])
		}
		firsts[i] = b.Unsqueeze(edge(graph.OpFloor, 0), []int{2})
		counts[i] = b.Apply(graph.OpSub, b.Unsqueeze(edge(graph.OpCeil, 1), []int{2}), firsts[i])
	}
	samples := b.measureLargest(counts, x.Shape[2:])
	s := b.binSamples(x, r, samples)
	var used [2]*graph.Value
	for i, first := range firsts {
		index := b.Count(first.DType, samples[i])
		s.index[1+i] = s.spread(i, b.confine(b.Elementwise(graph.OpAdd, first, index), x.Shape[2+i]))
		used[i] = b.Elementwise(graph.OpLt, index, counts[i])
	}
	y := b.poolSamples(graph.OpMax, s, b.Gather(s.data, s.index...), used)
	for i, count := range counts {
		touches := b.Apply(graph.OpLt, b.Like(count, 0), count)
		y = b.zeroUnless(b.Broadcast(b.Squeeze(touches, []int{2}), y.Shape, []int{0, 2 + i}), y)
	}
	return y
}
