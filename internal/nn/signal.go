package nn

import (
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Frames replaces an axis by two: the frames that fit, a step apart, and their samples.
func (b Builder) Frames(x *graph.Value, axis int, length, step dim.Expr) *graph.Value {
	b.Require(dim.Min(length, step).Plus(-1), "frames cannot have length ", length, " and step ", step)
	count := dim.Div(x.Shape[axis].Sub(length), dim.Max(step, dim.Const(1))).Plus(1)
	b.Require(count, "axis ", axis, " of ", x.Shape, " is too short for frames of ", length)
	if stride, fixed := step.Const(); fixed {
		return b.Window(x, axis, count, length, int(min(stride, dim.MaxSize)), 1)
	}
	index := b.iotas(dim.Shape{count, length}, 0, 2)
	return b.Take(x, b.Apply(graph.OpAdd, b.WithSize(graph.OpMul, index[0], step), index[1]), axis)
}

// CosineWindow returns in f64 the sum of each weights[k] * cos(2π * k*i/period), for i below size.
func (b Builder) CosineWindow(size, period dim.Expr, weights ...float64) *graph.Value {
	b.Require(size, "a window cannot have size ", size)
	cosines := b.onCircle(graph.OpCos, b.timesTable(dim.Const(len(weights)), size), period)
	window := b.Fill(b.Scalar(tensor.F64, 0), dim.Shape{size})
	for k, weight := range weights {
		window = b.Apply(graph.OpAdd, window, b.Scale(b.takeOne(cosines, dim.Const(k), 0), weight))
	}
	return window
}

// MelPoints returns count frequencies evenly spaced on the mel scale, from low up to
// one step short of high. All are in hertz and f64.
func (b Builder) MelPoints(low, high *graph.Value, count dim.Expr) *graph.Value {
	const knee = 700 // the scale is a multiple of log(1 + f/knee)
	toMel := func(f *graph.Value) *graph.Value { return b.Apply(graph.OpLog1p, b.WithNumber(graph.OpDiv, f, knee)) }
	step := b.WithSize(graph.OpDiv, b.Apply(graph.OpSub, toMel(high), toMel(low)), count)
	mels := b.Elementwise(graph.OpAdd, b.Elementwise(graph.OpMul, b.Count(tensor.F64, count), step), toMel(low))
	return b.Scale(b.Apply(graph.OpExpm1, mels), knee)
}

// TriangularFilters returns [bins, filters], where filter i rises from 0 at
// points[i] to 1 at points[i+1], and falls to 0 at points[i+2].
func (b Builder) TriangularFilters(points *graph.Value, bins dim.Expr) *graph.Value {
	shape := dim.Shape{bins, points.Shape[0].Plus(-2)}
	point := func(i int) *graph.Value { return b.BroadcastTo(b.SliceAxis(points, 0, dim.Const(i), shape[1]), shape) }
	bin, peak := b.Iota(graph.Type{DType: points.DType, Shape: shape}, 0), point(1)
	foot := b.Apply(graph.OpSelect, b.Apply(graph.OpLt, bin, peak), point(0), point(2))
	slope := b.Apply(graph.OpDiv, b.Apply(graph.OpAbs, b.Apply(graph.OpSub, bin, peak)), b.Apply(graph.OpAbs, b.Apply(graph.OpSub, foot, peak)))
	return b.Apply(graph.OpSelect, b.Apply(graph.OpEq, bin, peak), b.Like(bin, 1), b.Relu(b.Apply(graph.OpSub, b.Like(bin, 1), slope)))
}
