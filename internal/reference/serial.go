package reference

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

func (c *call) scatter(n *graph.Node, out, data, updates *tensor.Tensor, indices []*tensor.Tensor) {
	copy(out.Bytes(), data.Bytes())
	combine := func(pair []uint64) { pair[0] = pair[1] }
	if n.Body != nil {
		combine = c.scalarFunc(n.Body)
	}
	pair := make([]uint64, 2)
	for i := range updates.Len() {
		position := c.position(data, indices, i)
		pair[0], pair[1] = out.Bits(position), updates.Bits(i)
		combine(pair)
		out.SetBits(position, pair[0])
	}
}

// lines returns where each line of a tensor along an axis starts, and the distance between its elements.
func lines(x *tensor.Tensor, axis int) (starts []int, stride int) {
	all := rowMajor(x.Shape())
	if x.Len() > 0 {
		all.axes(graph.OtherAxes(x.Rank(), []int{axis})).each(func(_, start int) { starts = append(starts, start) })
	}
	return starts, all.strides[axis]
}

// scan combines from the scalars on, one element at a time.
func (c *call) scan(n *graph.Node, outs, args []*tensor.Tensor) {
	count, combine := len(outs), c.scalarFunc(n.Body)
	operands := make([]uint64, 2*count) // the totals, then the next elements
	starts, stride := lines(args[0], n.Axes[0])
	for _, start := range starts {
		readTuple(operands, args[count:], 0)
		for i := range args[0].Dim(n.Axes[0]) {
			readTuple(operands[count:], args[:count], start+i*stride)
			combine(operands)
			for k, out := range outs {
				out.SetBits(start+i*stride, operands[k])
			}
		}
	}
}

func readTuple(tuple []uint64, tensors []*tensor.Tensor, position int) {
	for k, x := range tensors {
		tuple[k] = x.Bits(position)
	}
}

func (c *call) sort(n *graph.Node, outs, args []*tensor.Tensor) {
	length, keep := args[0].Dim(n.Axes[0]), outs[0].Dim(n.Axes[0])
	if keep > length {
		c.misfit("cannot keep %d of %d elements", keep, length)
	}
	compare, operands := c.scalarFunc(n.Body), make([]uint64, 2*len(args))
	before := func(x, y int) int {
		readTuple(operands, args, x)
		readTuple(operands[len(args):], args, y)
		compare(operands)
		return int(operands[0])
	}
	from, stride := lines(args[0], n.Axes[0])
	to, _ := lines(outs[0], n.Axes[0])
	positions := make([]int, length*min(len(to), 1))
	for line, start := range to {
		for i := range positions {
			positions[i] = from[line] + i*stride
		}
		slices.SortStableFunc(positions, func(x, y int) int { return before(y, x) - before(x, y) })
		for i, position := range positions[:keep] {
			for k, out := range outs {
				out.SetBits(start+i*stride, args[k].Bits(position))
			}
		}
	}
}
