package nn

import (
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// AdaptiveAveragePool takes [N, C, spatial...] to the given spatial sizes. Of n results along
// an axis of m, result i is the mean of the elements from floor(i*m/n) up to ceil((i+1)*m/n).
func (b Builder) AdaptiveAveragePool(x *graph.Value, sizes dim.Shape) *graph.Value {
	b.checkAdaptive(x, sizes)
	if spatial := graph.AxisRange(2, x.Rank()); sizes.Count().Is(1) {
		return b.Unsqueeze(b.Mean(x, spatial), spatial)
	}
	if windows := evenWindows(x.Shape[2:], sizes); windows != nil {
		return b.AveragePool(x, windows, true)
	}
	return b.inFloat(x, func(x *graph.Value) *graph.Value {
		for i, size := range sizes {
			places, inside := b.bins(x.Shape[2+i], size)
			taps := b.Take(x, places, 2+i)
			sum := b.Sum(b.zeroUnless(b.BroadcastFrom(inside, taps.Shape, 2+i), taps), []int{3 + i})
			x = b.ApplyFrom(graph.OpDiv, sum, b.Sum(b.Convert(inside, x.DType), []int{1}), 2+i)
		}
		return x
	})
}

// AdaptiveMaxPool takes the maximum of what [Builder.AdaptiveAveragePool] averages.
func (b Builder) AdaptiveMaxPool(x *graph.Value, sizes dim.Shape) *graph.Value {
	b.checkAdaptive(x, sizes)
	if windows := evenWindows(x.Shape[2:], sizes); windows != nil {
		return b.MaxPool(x, windows)
	}
	return b.Fold(graph.OpMax, b.binned(x, sizes), everyOther(3, len(sizes)))
}

// AdaptiveMaxPoolIndices returns where in x, in row-major order, each first maximum of [Builder.AdaptiveMaxPool] lies.
func (b Builder) AdaptiveMaxPoolIndices(x *graph.Value, sizes dim.Shape) *graph.Value {
	b.checkAdaptive(x, sizes)
	return b.firstMaxAt(b.binned(x, sizes), b.binned(b.flatPositions(x.Shape), sizes), everyOther(3, len(sizes)))
}

func (b Builder) checkAdaptive(x *graph.Value, sizes dim.Shape) {
	if x.Rank() != 2+len(sizes) {
		b.Failf("cannot pool %s to %s", x.Type, sizes)
	}
	b.CheckType(graph.Type{DType: x.DType, Shape: sizes})
	for i, size := range sizes {
		b.Require(dim.Min(size, x.Shape[2+i]).Plus(-1), "cannot pool ", x.Shape, " to ", sizes)
	}
}

// evenWindows returns nil unless each size is a fixed multiple of the one that it is pooled to.
func evenWindows(from, to dim.Shape) (windows []Window) {
	for i, size := range to {
		taps, known := dim.Div(from[i], size).Const()
		if !known || !size.Times(taps).Equal(from[i]) {
			return nil
		}
		windows = append(windows, Window{Taps: dim.Const(taps), Stride: int(taps), Dilation: 1})
	}
	return windows
}

// bins returns the places [count, taps] that each result reads, and which are its own. The others repeat its last.
func (b Builder) bins(size, count dim.Expr) (places, inside *graph.Value) {
	at := b.iotas(dim.Shape{count, dim.CeilDiv(size, count).Plus(1)}, 0, 2)
	scaled := b.WithSize(graph.OpMul, at[0], size)
	last := b.WithSize(graph.OpDiv, b.WithSize(graph.OpAdd, scaled, size.Plus(-1)), count)
	places = b.Apply(graph.OpAdd, b.WithSize(graph.OpDiv, scaled, count), at[1])
	return b.Apply(graph.OpMin, places, last), b.Apply(graph.OpLe, places, last)
}

// binned replaces each spatial axis by two: bin and tap.
func (b Builder) binned(x *graph.Value, sizes dim.Shape) *graph.Value {
	for i, size := range sizes {
		places, _ := b.bins(x.Shape[2+2*i], size)
		x = b.Take(x, places, 2+2*i)
	}
	return x
}
