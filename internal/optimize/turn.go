package optimize

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// windowed is an image that is stored with its channels before its pixels, under the windows of a convolution.
type windowed struct {
	image   *graph.Value
	channel int           // its axis
	windows []*graph.Node // from the first axis to the last
}

// windowedImage follows the axis of x that has the channels down to the image.
func (l *layout) windowedImage(x *graph.Value, channel int) (w windowed, ok bool) {
	image, order := l.stored(x)
	w.image, w.channel = image, order[channel]
	for n := w.image.From(graph.OpWindow); n != nil; n = w.image.From(graph.OpWindow) {
		if n.Axes[0] <= w.channel {
			return w, false
		}
		w.image, w.windows = n.Args[0], slices.Insert(w.windows, 0, n)
	}
	return w, len(w.windows) > 0 && !isContiguous(w.image, w.channel)
}

// withChannelsLast returns a convolution's operands, with the image turned to channels last if that is quicker.
func (l *layout) withChannelsLast(n *graph.Node, x, y *graph.Value) (patches, filters *graph.Value) {
	if x.DType != tensor.F32 || n.Contract < 2 || l.machine.Interpreted || l.isConstant(x) {
		return x, y
	}
	p := product{x, y, n.Results[0].DType, n.Batch, x.Rank() - n.Batch - n.Contract, n.Contract, y.Rank() - n.Batch - n.Contract}
	w, ok := l.windowedImage(x, p.b+p.m)
	if !ok || !l.turningPays(p, w) {
		return x, y
	}
	patches = l.turned(w)
	for _, window := range w.windows {
		patches = l.window(window, patches)
	}
	if turn := moveAxis(y.Rank(), p.b, p.b+p.k-1); !l.isConstant(y) {
		y = l.transpose(l.copied(l.transpose(y, turn)), graph.Invert(turn))
	}
	_, order := l.stored(x)
	return l.transpose(patches, order), y
}

// turningPays weighs the copy against what it saves. With the channels first a product's innermost
// sum is a few taps long, and each channel's are in a cache line of their own.
func (l *layout) turningPays(p product, w windowed) bool {
	const savedByTerm, longSum = 0.1, 4 // cycles for each vector of columns; vectors
	if p.columns().Count().Is(1) {
		return l.sumsSoonerTurned(w, 0)
	}
	channels, lanes := w.image.Shape[w.channel], int64(l.machine.Lanes(32))
	if taps, _ := w.pixels(); taps == 1 || !l.isConstant(p.y) || !channels.IsConst() || channels.Guess() < lanes {
		return false
	}
	reads := float64(p.x.Shape.Count().Guess()) / float64(max(w.image.Shape.Count().Guess(), 1))
	return w.isPadded() || channels.Guess() >= longSum*lanes && reads*l.vectorsFor(p.columns().Count())*savedByTerm > turnCost
}

func (w windowed) isPadded() bool { return w.image.From(graph.OpPad) != nil }

// pixels returns how many a window has, and how many the image has for each window.
func (w windowed) pixels() (taps, fresh float64) {
	taps, fresh = 1, 1
	for _, n := range w.windows {
		taps, fresh = taps*float64(n.Shape[1].Guess()), fresh*float64(n.Steps[0])
	}
	return taps, fresh
}

// sumsSoonerTurned compares the two ways for a reduction's lanes to run, given the cost of turning a channel's result back.
func (l *layout) sumsSoonerTurned(w windowed, back float64) bool {
	const termCost = 0.8 // for a vector
	taps, fresh := w.pixels()
	across, channels := w.windows[len(w.windows)-1], w.image.Shape[w.channel]
	byPixels := taps * termCost * l.share(across.Shape[0])
	if stride := across.Steps[0]; stride > 1 {
		// Only whole vectors are loaded quickly. An image with many channels is likely to have short lines.
		width, lanes := across.Shape[0], int64(l.machine.Lanes(32))
		if width.Guess() < lanes || !width.IsConst() && len(w.windows) > 1 && channels.Guess() >= 4*lanes {
			stride++
		}
		byPixels *= l.loadCost(stride)
	}
	if w.isPadded() {
		byPixels += fresh * copyCost
	}
	return channels.IsConst() && byPixels > taps*termCost*l.share(channels)+fresh*turnCost+back
}

// turned returns the image as the transpose of a copy that has the channels last. That copy does the padding too.
func (l *layout) turned(w windowed) *graph.Value {
	x, channel := w.image, w.channel
	pad := x.From(graph.OpPad)
	if pad == nil {
		pad = l.copied(x).Node
	}
	inside, fill, low := pad.Args[0], pad.Args[1], pad.Offsets
	turn := append(graph.OtherAxes(x.Rank(), []int{channel}), channel)
	turned := l.Emit(graph.OpPad, graph.Attrs{Shape: graph.Pick(x.Shape, turn), Offsets: graph.Pick(low, turn)}, l.transpose(inside, turn), fill)[0]
	return l.transpose(turned, graph.Invert(turn))
}
