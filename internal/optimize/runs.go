package optimize

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// inRuns takes the neighbouring pixels of a convolution's window as one run of terms, if its channels would
// not fill their last word: then only the run is rounded up. Its spare terms belong to the next pixel, and meet zeros in y.
func (l *layout) inRuns(x, y *graph.Value, terms int) (_, _ *graph.Value, ok bool) {
	c, ok := l.convolutionOf(x, y)
	if !ok || len(c.axes) == 0 {
		return nil, nil, false
	}
	line := len(c.axes) - 1
	along, channels := c.axes[line], c.image.Shape[line+1]
	if !channels.IsConst() || isMultiple(channels, terms) || along.taps < 2 || along.dilation > 1 {
		return nil, nil, false
	}
	run := roundUp(dim.Shape{channels.Times(int64(along.taps))}, 0, terms)[0]
	shape := slices.Clone(c.image.Shape)
	shape[line] = shape[line].Add(dim.CeilDiv(run, channels)).Plus(-int64(along.taps))
	image, order := l.stored(c.image)
	x = l.AssumeShape(l.Transpose(l.storeAs(image, graph.Pick(shape, graph.Invert(order)), order), order), append(shape[:line:line], shape[line:].Count()))

	window := func(axis int, taps dim.Expr, stride, dilation int) {
		x = l.Emit(graph.OpWindow, graph.Attrs{Axes: []int{axis}, Shape: dim.Shape{c.axes[axis].outputs, taps}, Steps: []int{stride, dilation}}, x)[0]
	}
	window(line, run, along.stride*int(channels.Guess()), 1)
	for i, a := range slices.Backward(c.axes[:line]) {
		window(i, dim.Const(a.taps), a.stride, a.dilation)
	}
	var rows, sum []int
	for i := range c.axes {
		rows, sum = append(rows, 2*i), append(sum, 2*i+1)
	}
	filters := c.filters.Shape
	return l.Transpose(x, append(rows, sum...)), l.AssumeShape(c.filters, slices.Concat(filters[:line], dim.Shape{filters[line : line+2].Count()}, filters[line+2:])), true
}
