package tflite

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
)

var sliceRules = map[string]rule{
	"MIRROR_PAD":    single(mirrorPad),
	"PAD":           single(pad),
	"PADV2":         single(pad),
	"REVERSE_V2":    single(reverse),
	"SLICE":         single(slice),
	"SPLIT":         split,
	"SPLIT_V":       splitBySizes,
	"STRIDED_SLICE": single(stridedSlice),
	"UNPACK":        unpack,
}

// pairs reads an input of [count, 2] sizes.
func (n *node) pairs(i, count int) (low, high []dim.Expr) {
	for pair := range slices.Chunk(n.counted(n.sizes(i), 2*count), 2) {
		low, high = append(low, pair[0]), append(high, pair[1])
	}
	return low, high
}

// zeroCode returns the scalar that stands for 0 in the output.
func (n *node) zeroCode() *graph.Value {
	if y := n.output(); y.isQuantized() {
		return n.Scalar(y.dtype(), float64(n.zero(y)))
	}
	return n.Scalar(n.output().dtype(), 0)
}

func pad(n *node) *graph.Value {
	fill := n.zeroCode()
	if n.has(2) {
		fill = n.Reshape(n.in(2), nil)
	}
	low, high := n.pairs(1, n.in(0).Rank())
	return n.Pad(n.in(0), fill, low, high)
}

func mirrorPad(n *node) *graph.Value {
	x := n.in(0)
	low, high := n.pairs(1, x.Rank())
	if repeatsEdge := n.options.flag(0); !repeatsEdge {
		return n.Extend(x, low, high, nn.Reflect)
	}
	for axis, size := range x.Shape {
		if !low[axis].Is(0) || !high[axis].Is(0) {
			mirrored := n.Reverse(x, axis)
			x = n.Concat(axis, n.SliceAxis(mirrored, axis, size.Sub(low[axis]), low[axis]), x, n.SliceAxis(mirrored, axis, dim.Const(0), high[axis]))
		}
	}
	return x
}

func reverse(n *node) *graph.Value {
	x := n.in(0)
	for _, axis := range n.axes(n.knownInts(1), x.Rank()) {
		x = n.Reverse(x, axis)
	}
	return x
}

// orRest returns size, or rest where that is -1.
func orRest(size, rest dim.Expr) dim.Expr {
	return size.Add(dim.Less(size, dim.Const(0)).Mul(rest.Plus(1)))
}

func slice(n *node) *graph.Value {
	x := n.in(0)
	starts, sizes := n.counted(n.sizes(1), x.Rank()), n.counted(n.numbers(2), x.Rank())
	for axis, size := range x.Shape {
		x = n.SliceAxis(x, axis, starts[axis], n.Abridge(orRest(sizes[axis], size.Sub(starts[axis]))))
	}
	return x
}

func stridedSlice(n *node) *graph.Value {
	const noStart, noEnd, ellipsis, newAxis, shrink, endIsLength = 0, 1, 2, 3, 4, 5
	x, steps := n.in(0), n.knownInts(3)
	starts, ends := n.counted(n.numbers(1), len(steps)), n.counted(n.numbers(2), len(steps))
	is := func(mask, i int) bool { return i < 32 && n.options.int(mask)>>i&1 != 0 }
	unnamed := x.Rank() // the axes that an ellipsis stands for
	for i := range steps {
		if !is(ellipsis, i) && !is(newAxis, i) {
			unnamed--
		}
	}
	if unnamed < 0 {
		n.Failf("cannot slice %s along %d axes", x.Type, x.Rank()-unnamed)
	}
	axis := 0
	for i, step := range steps {
		switch {
		case is(ellipsis, i):
			axis, unnamed = axis+unnamed, 0
		case is(newAxis, i):
			x, axis = n.Unsqueeze(x, []int{axis}), axis+1
		case is(shrink, i):
			start := nn.FromEnd(starts[i], x.Shape[axis])
			if is(noStart, i) {
				start = dim.Const(0)
			}
			x = n.Squeeze(n.SliceAxis(x, axis, start, dim.Const(1)), []int{axis})
		default:
			span, first, last := nn.Span{Start: starts[i], End: ends[i], Step: step}, dim.Const(0), dim.Const(int64(graph.MaxElements))
			if step < 0 {
				first, last = last, last.Times(-1).Plus(-1)
			}
			if is(noStart, i) {
				span.Start = first
			}
			if is(noEnd, i) {
				span.End = last
			} else if n.options.flag(endIsLength) {
				span.End = nn.FromEnd(span.Start, x.Shape[axis]).Add(span.End)
			}
			x, axis = n.SliceClamped(x, []int{axis}, []nn.Span{span}), axis+1
		}
	}
	return x
}

func split(n *node) []*graph.Value {
	return n.EqualParts(n.in(1), n.axis(n.knownInt(0), n.in(1).Rank()), max(len(n.outputs), 1))
}

func splitBySizes(n *node) []*graph.Value {
	x, sizes := n.in(0), slices.Clone(n.numbers(1))
	axis := n.axis(n.knownInt(2), x.Rank())
	rest := x.Shape[axis]
	for _, size := range sizes {
		rest = rest.Sub(dim.Max(size, dim.Const(0)))
	}
	total := dim.Const(0)
	for i, size := range sizes {
		sizes[i] = n.Abridge(orRest(size, rest))
		total = total.Add(sizes[i])
	}
	n.RequireEqual(total, x.Shape[axis], "cannot cut axis ", axis, " of ", x.Shape, " into ", dim.Shape(sizes))
	return n.Parts(x, axis, sizes...)
}

func unpack(n *node) []*graph.Value {
	axis := n.axis(n.options.int(1), n.in(0).Rank())
	parts := n.EqualParts(n.in(0), axis, max(len(n.outputs), 1))
	for i, part := range parts {
		parts[i] = n.Squeeze(part, []int{axis})
	}
	return parts
}
