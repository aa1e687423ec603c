package optimize

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Limits that keep Winograd's error within 1e-4 of the magnitudes of a result's terms.
const (
	maxPoints          = 7  // along one axis
	maxTilePoints      = 36 // along all, for each phase of a stride
	maxPointsOfTwo     = 6  // along each of several axes
	leastFilterDensity = 0.7
	maxFilterZeros     = 0.01 // at a border a result may have one tap
	maxChannelShare    = 0.5  // of a tile's magnitude, in each pixel's greatest channel
	maxPixelRatio      = 16   // between the magnitudes of two pixels in a tile
	// The magnitudes of a pixel's terms lie between these, so that no transform overflows or goes denormal.
	leastPixel, greatestPixel = 1e-28, 1e26
)

// winograd computes a convolution by tiles: it transforms each, multiplies the
// results by transformed filters point by point, and transforms the sums back.
// A tile's outputs lie a dilation apart, so each phase of that is a tile of its own.
type winograd struct {
	*layout
	convolution
	algorithms []bilinear   // for each axis
	given      *graph.Value // the filters, before any phases became channels
}

// winogradFor returns the best way to convolve x with y by tiles, if one pays.
func (l *layout) winogradFor(x, y *graph.Value) (w winograd, ok bool) {
	if !l.allowsFastAlgorithms() || x.Base() == x || !l.isConstant(y) || 3*x.Rank() > graph.MaxRank {
		return w, false
	}
	if w.convolution, ok = l.convolutionOf(x, y); !ok {
		return w, false
	}
	w.layout = l
	plainTime, given := w.plainTime(), w.filters
	if isMultiple(w.columns(), sparseVectors*l.machine.Lanes(32)) && l.skipsZeros(product{x: x, y: y, m: len(w.axes), k: y.Rank() - 1}, x, y) {
		plainTime *= sparseTime
	}
	if w.mayJoinPhases() {
		w = w.withPhasesAsChannels()
	}
	w.algorithms, w.given = w.choose(plainTime), given
	return w, w.algorithms != nil
}

// withWinograd returns plain, the product of x and y, computed the fast way wherever that is safe.
func (l *layout) withWinograd(plain, x, y *graph.Value) *graph.Value {
	if x.DType != tensor.F32 {
		return plain
	}
	w, ok := l.winogradFor(x, y)
	if !ok {
		return plain
	}
	scales := balanceOf(w.given)
	if scales == nil || scales.density < leastFilterDensity || scales.zeros() > maxFilterZeros {
		return plain
	}
	l.room -= w.filterBytes(w.algorithms)
	image := w.extended()
	return l.Apply(graph.OpSelect, w.cropped(w.unsafe(image, scales), plain.Shape), plain, w.cropped(w.convolve(image), plain.Shape))
}

func (w winograd) channels() dim.Expr { return w.filters.Shape[len(w.axes)] }
func (w winograd) columns() dim.Expr  { return w.filters.Shape[len(w.axes)+1] }

func (a imageAxis) tiles(outputs int) dim.Expr {
	return dim.CeilDiv(a.outputs, dim.Const(outputs*a.dilation))
}

// extended pads the image to whole tiles.
func (w winograd) extended() *graph.Value {
	shape := slices.Clone(w.image.Shape)
	for i, a := range w.axes {
		algorithm := w.algorithms[i]
		steps := a.tiles(algorithm.outputs()).Times(int64(algorithm.outputs() * a.stride))
		shape[i] = dim.Max(shape[i], steps.Plus(int64(algorithm.inputs()-algorithm.outputs()*a.stride)).Times(int64(a.dilation)))
	}
	if shape.Equal(w.image.Shape) {
		return w.image
	}
	return w.padTo(w.image, shape)
}

// tiled gives each axis of the image three: its tiles, their phases and their inputs.
func (w winograd) tiled(v *graph.Value) *graph.Value {
	for i, a := range w.axes {
		algorithm, window := w.algorithms[i], func(count, taps dim.Expr, stride, dilation, axis int) {
			v = w.Emit(graph.OpWindow, graph.Attrs{Axes: []int{axis}, Shape: dim.Shape{count, taps}, Steps: []int{stride, dilation}}, v)[0]
		}
		window(a.tiles(algorithm.outputs()), dim.Const(algorithm.inputs()*a.dilation), algorithm.outputs()*a.stride*a.dilation, 1, 3*i)
		window(dim.Const(a.dilation), dim.Const(algorithm.inputs()), 1, a.dilation, 3*i+1)
	}
	return v
}

func (w winograd) inputAxes() (axes []int) {
	for i := range w.axes {
		axes = append(axes, 3*i+2)
	}
	return axes
}

// elements returns the view at each index along some axes, which it keeps, in row-major order.
func (w winograd) elements(v *graph.Value, axes []int) (all []*graph.Value) {
	counts := graph.Pick(v.Shape, axes)
	for position := range counts.Count().Guess() {
		attrs := graph.Attrs{Shape: slices.Clone(v.Shape), Offsets: make([]dim.Expr, v.Rank()), Steps: slices.Repeat([]int{1}, v.Rank())}
		for i, at := range counts.Unflatten(dim.Const(position)) {
			attrs.Shape[axes[i]], attrs.Offsets[axes[i]] = dim.Const(1), at
		}
		all = append(all, w.Emit(graph.OpSlice, attrs, v)[0])
	}
	return all
}

func (w winograd) transform(elements []*graph.Value, to tensor.DType, of func(bilinear) matrix) []*graph.Value {
	matrices := make([]matrix, len(w.algorithms))
	for i, a := range w.algorithms {
		matrices[i] = of(a)
	}
	return w.Map(transformBody(matrices, elements[0].DType, to), elements...)
}

// stack joins values, each reshaped, along a new first axis.
func (w winograd) stack(values []*graph.Value, shape ...dim.Expr) *graph.Value {
	return w.Concat(0, each(values, func(v *graph.Value) *graph.Value { return w.AssumeShape(v, append(dim.Fixed(1), shape...)) })...)
}

// multiply returns [points, tiles, columns]. It packs the filters first, while they are small.
func (w winograd) multiply(tiles []*graph.Value) *graph.Value {
	x := w.stack(tiles, tiles[0].Shape[:tiles[0].Rank()-1].Count(), w.channels())
	p := product{x: x, y: w.filters, b: 1, m: 1, k: len(w.axes), n: 1}
	width := w.panelWidth(p, w.tileRows(p))
	packed := w.Emit(graph.OpPack, graph.Attrs{Steps: []int{width}}, w.filters)[0]
	filters := w.transform(w.elements(packed, graph.AxisRange(1, 1+len(w.axes))), x.DType, func(a bilinear) matrix { return a.filter })
	y := w.stack(filters, packed.Shape[0], w.channels(), dim.Const(width))
	attrs := graph.Attrs{Batch: 1, Contract: 1, Shape: dim.Shape{w.columns()}}
	if w.isInteger() {
		x, y = w.integerOperands(x, y, &attrs)
	}
	return w.Emit(graph.OpPackedDot, attrs, x, y)[0]
}

// convolve returns [tiles, outputs, phases for each axis..., columns].
func (w winograd) convolve(image *graph.Value) *graph.Value {
	tiles := w.transform(w.elements(w.tiled(image), w.inputAxes()), image.DType, func(a bilinear) matrix { return a.data })
	sums := w.multiply(tiles)
	var shape dim.Shape
	for i := range w.axes {
		shape = append(shape, tiles[0].Shape[3*i], dim.Const(1), tiles[0].Shape[3*i+1])
	}
	sums = w.AssumeShape(sums, slices.Concat(sums.Shape[:1], shape, dim.Shape{w.columns()}))
	outputs := w.transform(w.elements(sums, []int{0}), sums.DType, func(a bilinear) matrix { return a.result })
	for i, a := range slices.Backward(w.algorithms) {
		var joined []*graph.Value
		for run := range slices.Chunk(outputs, a.outputs()) {
			joined = append(joined, w.Concat(2+3*i, run...))
		}
		outputs = joined
	}
	return w.AssumeShape(outputs[0], outputs[0].Shape[1:])
}

// cropped takes what convolve returns, or a value for each tile, to the result's shape.
func (w winograd) cropped(v *graph.Value, result dim.Shape) *graph.Value {
	var shape, whole dim.Shape
	var placed []int
	for i, a := range w.axes {
		outputs := w.algorithms[i].outputs()
		shape, placed = append(shape, a.tiles(outputs), dim.Const(outputs), dim.Const(a.dilation)), append(placed, 3*i, 3*i+2)
		whole = append(whole, shape[3*i:].Count())
	}
	if v.DType == tensor.Bool {
		v = w.Emit(graph.OpBroadcast, graph.Attrs{Shape: append(shape, w.columns()), Axes: placed}, v)[0]
	}
	v = w.AssumeShape(v, append(whole, w.columns()))
	return w.Emit(graph.OpSlice, graph.Attrs{Shape: result, Offsets: make([]dim.Expr, len(result)), Steps: slices.Repeat([]int{1}, len(result))}, v)[0]
}
