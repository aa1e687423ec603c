package optimize

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// An image that comes with its channels first can be worked on with the lanes along
// its pixels, or along its channels. These rewrites choose, counting in cycles for each result.

const (
	turnCost = 0.6  // of transposing an element
	copyCost = 0.35 // of copying one
)

// loadCost is that of copying a vector whose elements lie some way apart.
func (l *layout) loadCost(stride int) float64 {
	return copyCost * float64(l.machine.Lanes(32)) * []float64{1, 1.5, 3}[min(stride, 3)-1]
}

// finalValues returns those that reach a result through elementwise ops and views alone.
func finalValues(f *graph.Func) map[*graph.Value]bool {
	final := map[*graph.Value]bool{}
	for _, v := range f.Results {
		final[v] = true
	}
	for _, n := range slices.Backward(f.Nodes) {
		if (n.Op.IsElementwise() || n.Op.IsView()) && final[n.Results[0]] {
			for _, v := range n.Args {
				final[v] = true
			}
		}
	}
	return final
}

// vectorsFor returns how many vectors hold some elements.
func (l *layout) vectorsFor(count dim.Expr) float64 {
	return float64(dim.CeilDiv(count, dim.Const(l.machine.Lanes(32))).Guess())
}

// share returns each element's part of those vectors.
func (l *layout) share(count dim.Expr) float64 {
	return l.vectorsFor(count) / float64(max(count.Guess(), 1))
}

// pixelDot packs a convolution's windows and makes its filters the rows, which leaves the channels first.
// That pays with too few filters to fill a vector, or if the result is final and transposing
// it would cost more than packing. It returns nil otherwise.
func (l *layout) pixelDot(n *graph.Node, x, y *graph.Value) *graph.Value {
	const maxTerms, rowCost, lineCost = 64, 8, 3
	p := product{x, y, n.Results[0].DType, n.Batch, x.Rank() - n.Batch - n.Contract, n.Contract, y.Rank() - n.Batch - n.Contract}
	windows, _ := l.stored(x)
	terms, fixed := y.Shape[p.b : p.b+p.k].Count().Const()
	if windows.From(graph.OpWindow) == nil || x.DType != tensor.F32 || p.m == 0 || p.n != 1 || x.Rank() >= graph.MaxRank ||
		!fixed || l.machine.Interpreted || l.isConstant(x) {
		return nil
	}
	last, filters := p.b+p.m-1, p.columns()[0]
	stride := slices.IndexFunc([]int{1, 2, 3, 4}, func(n int) bool { return hasStride(x, last, dim.Const(n)) }) + 1
	final := l.final[n.Results[0]]
	if stride == 0 || !isFixed(filters) || filters.Is(1) || !final && filters.Guess() >= int64(l.machine.Lanes(32)) {
		return nil
	}
	if stride == 1 && filters.Guess() <= maxSummedFilters && l.vectorsFor(x.Shape[last]) > 1 {
		return l.pixelSum(p)
	}
	if terms > maxTerms {
		return nil
	}
	// Each image is a batch. Its lines run on into each other if the windows leave nothing out.
	first, joined := min(p.b+1, last), true
	for axis := first; axis < last; axis++ {
		joined = joined && (x.Shape[axis].Is(1) || hasStride(x, axis, x.Shape[axis+1:last+1].Count().Times(int64(stride))))
	}
	pixels, k, results := x.Shape[first:last+1].Count(), float64(terms), float64(filters.Guess())
	byChannels := k*max(l.vectorsFor(filters), 1.5)/2 + rowCost
	if last > first && !isFixed(pixels) {
		byChannels += 3 * rowCost // for the divisions that find each pixel
	}
	if final {
		byChannels += results * turnCost
	}
	line := pixels
	if !joined {
		line = x.Shape[last]
	}
	packing := (l.vectorsFor(line)*l.loadCost(stride) + lineCost) / float64(max(line.Guess(), 1))
	if k*(packing+l.share(pixels)*results/2) >= byChannels {
		return nil
	}
	images := x.Shape[:first]
	weights := l.transpose(y, swapGroups(p.b, p.k, 1))
	weights = l.broadcast(weights, slices.Concat(images, weights.Shape[p.b:]), slices.Concat(graph.AxisRange(0, p.b), graph.AxisRange(first, first+1+p.k)))
	patches := l.transpose(x, swapGroups(first, last+1-first, p.k))
	if !joined {
		patches = l.copied(patches)
	}
	patches = l.AssumeShape(patches, append(slices.Clone(patches.Shape[:first+p.k]), pixels))
	swapped := product{weights, patches, p.to, first, 1, p.k, 1}
	width := l.panelWidth(swapped, l.machine.TileRows)
	var packed *graph.Value
	if joined {
		packed, _ = l.pack(patches, p.to, first, width)
	} else {
		packed = l.paddedPanels(patches, first, width)
	}
	v := l.Emit(graph.OpPackedDot, graph.Attrs{Batch: first, Contract: p.k, Shape: dim.Shape{pixels}}, weights, packed)[0]
	v = l.reshape(v, slices.Concat(images, p.columns(), x.Shape[first:last+1]))
	return l.transpose(v, swapGroups(first, 1, last+1-first))
}

// maxSummedFilters share the pixels that a sum loads.
const maxSummedFilters = 4

// pixelSum serves filters that are too few to repay packing windows. Its lanes run along a line of pixels.
func (l *layout) pixelSum(p product) *graph.Value {
	lines := p.b + p.m - 1
	weights := l.transpose(p.y, swapGroups(p.b, p.k, 1))
	weights = l.broadcast(weights, slices.Concat(p.x.Shape[:lines], weights.Shape[p.b:]), slices.Concat(graph.AxisRange(0, p.b), graph.AxisRange(lines, lines+1+p.k)))
	sum := l.dotAsSum(product{weights, l.transpose(p.x, swapGroups(lines, 1, p.k)), p.to, lines, 1, p.k, 1})
	return l.transpose(sum, swapGroups(lines, 1, 1))
}

// copied returns x, stored in the order of its axes. A pad always is, even one that adds nothing.
func (l *layout) copied(x *graph.Value) *graph.Value { return l.padTo(x, x.Shape) }

// padTo adds zeros at the end of each axis.
func (l *layout) padTo(x *graph.Value, shape dim.Shape) *graph.Value {
	return l.Emit(graph.OpPad, graph.Attrs{Shape: slices.Clone(shape), Offsets: make([]dim.Expr, len(shape))}, x, l.Scalar(x.DType, 0))[0]
}

// paddedPanels is pack as a view, of y with its rows padded to whole panels.
func (l *layout) paddedPanels(y *graph.Value, batch, width int) *graph.Value {
	return l.asPanels(l.padTo(y, roundUp(y.Shape, y.Rank()-1, width)), batch, width)
}

// slidingWindows finds the runs of windows that reductions read, as those of a pool or a depthwise
// convolution are. It maps the first window of each to all of them, if the last is on the last axis.
func slidingWindows(f *graph.Func) map[*graph.Node][]*graph.Node {
	runs := map[*graph.Node][]*graph.Node{}
	for _, n := range f.Nodes {
		if n.Op != graph.OpReduce || len(n.Results) > 1 {
			continue
		}
		v := n.Args[0]
		if product := v.From(graph.OpMul); product != nil {
			v = product.Args[0]
		}
		var run []*graph.Node
		for w := v.From(graph.OpWindow); w != nil; w = w.Args[0].From(graph.OpWindow) {
			run = slices.Insert(run, 0, w)
		}
		if len(run) > 0 && run[0].Axes[0] > 0 && run[len(run)-1].Axes[0] == v.Rank()-2 {
			runs[run[0]] = run
		}
	}
	return runs
}

// channelsLast returns an image that is stored with its channels last, if such windows are then quicker.
func (l *layout) channelsLast(image *graph.Value, windows []*graph.Node) *graph.Value {
	x, order := l.stored(image)
	moving := nonUnitAxes(x.Shape)
	if len(windows) == 0 || len(moving) == 0 || moving[len(moving)-1] != order[image.Rank()-1] || l.machine.Interpreted || l.isConstant(x) {
		return image
	}
	taps, fresh := 1.0, 1.0 // the pixels for each result
	for _, w := range windows {
		taps, fresh = taps*float64(w.Shape[1].Guess()), fresh*float64(w.Steps[0])
	}
	const termCost = 0.8 // for a vector
	channel, across := order[windows[0].Axes[0]-1], windows[len(windows)-1]
	byPixels := taps * termCost * l.share(across.Shape[0])
	if across.Steps[0] > 1 {
		byPixels *= l.loadCost(across.Steps[0])
	}
	pad := x.From(graph.OpPad)
	if pad != nil {
		byPixels += fresh * copyCost
	}
	if !isFixed(x.Shape[channel]) || byPixels <= taps*termCost*l.share(x.Shape[channel])+(fresh+1)*turnCost {
		return image
	}
	if pad == nil {
		pad = l.copied(x).Node
	}
	inside, fill, low := pad.Args[0], pad.Args[1], pad.Offsets
	turn := append(graph.OtherAxes(x.Rank(), []int{channel}), channel)
	turned := l.Emit(graph.OpPad, graph.Attrs{Shape: graph.Pick(x.Shape, turn), Offsets: graph.Pick(low, turn)}, l.transpose(inside, turn), fill)[0]
	return l.transpose(l.transpose(turned, graph.Invert(turn)), order)
}
