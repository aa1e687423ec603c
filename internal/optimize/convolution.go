package optimize

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// A convolution is a product whose first operand is windows over an image.
type convolution struct {
	image   *graph.Value // [rows..., channels], where some of the rows' axes have windows
	axes    []imageAxis  // all but the last
	filters *graph.Value // [taps for each of axes..., channels, columns]
	// The padding at each end of an axis, if it is zeros that are no longer than a window reaches.
	low, high []dim.Expr
}

// An imageAxis without windows has one tap.
type imageAxis struct {
	outputs                dim.Expr
	taps, stride, dilation int
}

// convolutionOf recognises x [rows..., terms...] by y [terms..., columns].
func (l *layout) convolutionOf(x, y *graph.Value) (c convolution, ok bool) {
	rows := x.Rank() - (y.Rank() - 1)
	type role struct{ axis, tapAxis, stride, dilation int } // of an axis, by the axes of x that it becomes
	roles, image := make([]role, x.Rank()), x
	for i := range roles {
		roles[i] = role{i, -1, 1, 1}
	}
	for n := image.Node; n != nil && (n.Op == graph.OpTranspose || n.Op == graph.OpWindow); n = image.Node {
		if image = n.Args[0]; n.Op == graph.OpTranspose {
			roles = graph.Pick(roles, graph.Invert(n.Axes))
			continue
		}
		window, tap := roles[n.Axes[0]], roles[n.Axes[0]+1]
		if window.axis >= rows || tap.axis < rows || window.tapAxis >= 0 || tap.tapAxis >= 0 || !n.Shape[1].IsConst() {
			return c, false
		}
		roles = slices.Replace(roles, n.Axes[0], n.Axes[0]+2, role{window.axis, tap.axis, n.Steps[0], n.Steps[1]})
	}
	if len(roles) != rows+1 {
		return c, false
	}
	order := make([]int, len(roles)) // the rows in their order, and then the channels
	for i, r := range roles {
		order[min(r.axis, rows)] = i
	}
	var terms []int
	var shape dim.Shape
	for i, r := range graph.Pick(roles, order[:rows]) {
		a := imageAxis{x.Shape[i], 1, r.stride, r.dilation}
		if r.tapAxis >= 0 {
			a.taps, terms = int(x.Shape[r.tapAxis].Guess()), append(terms, r.tapAxis-rows)
		}
		c.axes, shape = append(c.axes, a), append(shape, dim.Const(a.taps))
	}
	y = l.Transpose(y, append(terms, roles[order[rows]].axis-rows, y.Rank()-1))
	c.image, c.filters = l.Transpose(image, order), l.AssumeShape(y, slices.Concat(shape, y.Shape[len(terms):]))
	c.findPadding(image.From(graph.OpPad), order)
	return c, true
}

func (c *convolution) findPadding(pad *graph.Node, order []int) {
	c.low, c.high = make([]dim.Expr, len(c.axes)), make([]dim.Expr, len(c.axes))
	if pad == nil || pad.Args[1].Splat() == nil || pad.Args[1].Splat().Float(0) != 0 {
		return
	}
	for i, a := range c.axes {
		inside, low := pad.Args[0].Shape[order[i]], pad.Offsets[order[i]]
		high, reach := c.image.Shape[i].Sub(inside).Sub(low), dim.Const((a.taps-1)*a.dilation)
		// A dilated window may step over a short image, but then so do all that share a tile with it.
		if low.AtMost(reach) && high.AtMost(reach) {
			c.low[i], c.high[i] = low, high
		}
	}
}
