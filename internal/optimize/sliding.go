package optimize

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/graph"
)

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
	if !x.Shape[channel].IsConst() || byPixels <= taps*termCost*l.share(x.Shape[channel])+(fresh+1)*turnCost {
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
