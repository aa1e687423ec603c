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
	w := windowed{x, order[windows[0].Axes[0]-1], windows}
	if !l.sumsSoonerTurned(w, turnCost) {
		return image
	}
	return l.transpose(l.turned(w), order)
}
