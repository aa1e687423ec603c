package optimize

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// These convolve an image that has its channels first with the lanes along its pixels, where that is quicker.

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
	if stride == 0 || !filters.IsConst() || filters.Is(1) || !final && filters.Guess() >= int64(l.machine.Lanes(32)) {
		return nil
	}
	// Each image is a batch. Its lines run on into each other if the windows leave nothing out.
	first, joined := min(p.b+1, last), true
	for axis := first; axis < last; axis++ {
		joined = joined && (x.Shape[axis].Is(1) || hasStride(x, axis, x.Shape[axis+1:last+1].Count().Times(int64(stride))))
	}
	pixels, line, lineAxes := x.Shape[first:last+1].Count(), x.Shape[last], 1
	if joined {
		line, lineAxes = pixels, last+1-first
	}
	summed := int64(maxSummedRows)
	if !joined && terms > maxTerms {
		summed = maxSummedLongFilters
	}
	if stride == 1 && filters.Guess() <= summed && l.vectorsFor(line) > 1 {
		return l.pixelSum(p, lineAxes)
	}
	if terms > maxTerms {
		return nil
	}
	k, results := float64(terms), float64(filters.Guess())
	byChannels := k*max(l.vectorsFor(filters), 1.5)/2 + rowCost
	if last > first && !pixels.IsConst() {
		byChannels += 3 * rowCost // for the divisions that find each pixel
	}
	if final {
		byChannels += results * turnCost
	}
	packing := (l.vectorsFor(line)*l.loadCost(stride) + lineCost) / float64(max(line.Guess(), 1))
	if k*(packing+l.share(pixels)*results/2) >= byChannels {
		return nil
	}
	// Groups come after the image, so that their results join up as its channels.
	regroup := append(swapGroups(0, p.b, first-p.b), graph.AxisRange(first, x.Rank())...)
	x = l.transpose(x, regroup)
	images := x.Shape[:first]
	weights := l.transpose(y, swapGroups(p.b, p.k, 1))
	weights = l.broadcast(weights, slices.Concat(images, weights.Shape[p.b:]), graph.AxisRange(first-p.b, first+1+p.k))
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
	v = l.transpose(v, swapGroups(first, 1, last+1-first))
	return l.transpose(v, graph.Invert(regroup[:v.Rank()]))
}

// maxSummedLongFilters is fewer, as long filters repay turning the image for a product.
const maxSummedLongFilters = 4

// pixelSum serves filters that are too few to repay packing windows. Its lanes run along a line of pixels, which has some axes.
func (l *layout) pixelSum(p product, lineAxes int) *graph.Value {
	lines := p.b + p.m - lineAxes
	weights := l.transpose(p.y, swapGroups(p.b, p.k, 1))
	weights = l.broadcast(weights, slices.Concat(p.x.Shape[:lines], weights.Shape[p.b:]), slices.Concat(graph.AxisRange(0, p.b), graph.AxisRange(lines, lines+1+p.k)))
	sum := l.dotAsSum(product{weights, l.transpose(p.x, swapGroups(lines, lineAxes, p.k)), p.to, lines, 1, p.k, lineAxes})
	return l.transpose(sum, swapGroups(lines, 1, lineAxes))
}

// paddedPanels is pack as a view, of y with its rows padded to whole panels.
func (l *layout) paddedPanels(y *graph.Value, batch, width int) *graph.Value {
	return l.asPanels(l.padTo(y, roundUp(y.Shape, y.Rank()-1, width)), batch, width)
}
