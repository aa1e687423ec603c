package optimize

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// pixels returns the magnitude of each pixel's terms, and by how much its greatest channel exceeds its share of that.
func (w winograd) pixels(image *graph.Value, scales *balance) (magnitudes, excess *graph.Value) {
	last := image.Rank() - 1
	var channels []float32
	for _, scale := range scales.channels { // and each of its phases
		channels = append(channels, slices.Repeat([]float32{scale}, int(w.channels().Guess())/len(scales.channels))...)
	}
	terms := w.times(w.Apply(graph.OpAbs, image), w.vector(channels), last)
	results := w.ReduceEach([]graph.Op{graph.OpAdd, graph.OpMax}, []*graph.Value{terms, w.Bitcast(terms, tensor.I32)}, []int{last})
	share := w.Apply(graph.OpMul, results[0], w.Fill(w.Scalar(tensor.F32, maxChannelShare), results[0].Shape))
	return results[0], w.Apply(graph.OpSub, w.Bitcast(results[1], tensor.F32), share)
}

// unsafe says of each tile whether its pixels differ too much in magnitude, since each output has a share
// of the error from all of them; or whether one channel rules it, whose weight for some output may be tiny.
func (w winograd) unsafe(image *graph.Value, scales *balance) *graph.Value {
	pixels, excess := w.pixels(image, scales)
	number := func(like *graph.Value, x float64) *graph.Value { return w.Fill(w.Scalar(like.DType, x), like.Shape) }
	counted := w.tiled(pixels)
	for i := range w.axes { // padding does not count among the least
		if inside := w.image.Shape[i].Sub(w.low[i]).Sub(w.high[i]); !inside.Equal(image.Shape[i]) {
			at := w.tiled(w.Iota(graph.Type{DType: tensor.U32, Shape: pixels.Shape}, i))
			at = w.Apply(graph.OpSub, at, w.Fill(w.Size(tensor.U32, w.low[i]), at.Shape))
			counted = w.Apply(graph.OpSelect, w.Apply(graph.OpLt, at, w.Fill(w.Size(tensor.U32, inside), at.Shape)), counted, number(counted, math.MaxFloat32))
		}
	}
	// The bits of a magnitude are in its order, with NaN above all.
	ranges := w.ReduceEach([]graph.Op{graph.OpMin, graph.OpMax, graph.OpAdd},
		[]*graph.Value{w.Bitcast(counted, tensor.I32), w.Bitcast(w.Apply(graph.OpAbs, w.tiled(pixels)), tensor.I32), w.tiled(excess)}, w.inputAxes())
	least, greatest := w.Bitcast(ranges[0], tensor.F32), w.Bitcast(ranges[1], tensor.F32)
	scale := float64(slices.Max(scales.columns))
	limit := w.Apply(graph.OpMin, w.Apply(graph.OpMul, least, number(least, maxPixelRatio)), number(least, greatestPixel/max(scale, 1)))
	limit = w.Apply(graph.OpSelect, w.Apply(graph.OpLt, least, number(least, leastPixel/min(scale, 1))), number(least, 0), limit)
	return w.Apply(graph.OpNot, w.Apply(graph.OpAnd, w.Apply(graph.OpLe, greatest, limit), w.Apply(graph.OpLe, ranges[2], number(least, 0))))
}
