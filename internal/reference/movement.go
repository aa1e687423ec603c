package reference

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// layout puts the element at each index of shape at start + index·strides in some tensor.
type layout struct {
	shape, strides []int
	start          int
}

func product(sizes []int) int {
	n := 1
	for _, size := range sizes {
		n *= size
	}
	return n
}

func rowMajor(shape []int) layout {
	l := layout{shape: shape, strides: make([]int, len(shape))}
	for axis := range shape {
		l.strides[axis] = product(shape[axis+1:])
	}
	return l
}

func (l layout) axes(axes []int) layout {
	return layout{graph.Pick(l.shape, axes), graph.Pick(l.strides, axes), l.start}
}

// each visits the indices in row-major order, counting them in i.
func (l layout) each(visit func(i, position int)) {
	index, position := make([]int, len(l.shape)), l.start
	for i := range product(l.shape) {
		visit(i, position)
		for axis := len(index) - 1; axis >= 0; axis-- {
			index[axis]++
			position += l.strides[axis]
			if index[axis] < l.shape[axis] {
				break
			}
			position -= index[axis] * l.strides[axis]
			index[axis] = 0
		}
	}
}

func (l layout) read(out, x *tensor.Tensor) {
	l.each(func(i, position int) { out.SetBits(i, x.Bits(position)) })
}

// view returns where a view of the given shape finds its elements in an operand of shape from.
func (c *call) view(n *graph.Node, shape, from []int) layout {
	source, l := rowMajor(from), layout{shape: shape, strides: make([]int, len(shape))}
	reads := func(axis, index int) {
		if product(shape) > 0 && (index < 0 || index >= from[axis]) {
			c.misfit("index %d is outside axis %d of %v", index, axis, from)
		}
	}
	switch n.Op {
	case graph.OpTranspose:
		return source.axes(n.Axes)
	case graph.OpBroadcast:
		for i, axis := range n.Axes {
			if from[i] == shape[axis] {
				l.strides[axis] = source.strides[i]
			} else if from[i] != 1 {
				c.misfit("%v does not fit %v", from, shape)
			}
		}
	case graph.OpSlice:
		for axis, first := range c.ints(n.Offsets) {
			reads(axis, first)
			reads(axis, first+(shape[axis]-1)*n.Steps[axis])
			l.start += first * source.strides[axis]
			l.strides[axis] = n.Steps[axis] * source.strides[axis]
		}
	case graph.OpWindow:
		axis := n.Axes[0]
		reads(axis, (shape[axis]-1)*n.Steps[0]+(shape[axis+1]-1)*n.Steps[1])
		stride := source.strides[axis]
		l.strides = slices.Replace(source.strides, axis, axis+1, n.Steps[0]*stride, n.Steps[1]*stride)
	}
	return l
}

// place copies x into out, with its first element at corner.
func (c *call) place(out, x *tensor.Tensor, corner []int) {
	l := layout{shape: x.Shape(), strides: rowMajor(out.Shape()).strides}
	for axis, first := range corner {
		if first < 0 || first+x.Dim(axis) > out.Dim(axis) {
			c.misfit("%s at %v is not inside %s", x.Type(), corner, out.Type())
		}
		l.start += first * l.strides[axis]
	}
	l.each(func(i, position int) { out.SetBits(position, x.Bits(i)) })
}

func (c *call) gather(out, data *tensor.Tensor, indices []*tensor.Tensor) {
	for i := range out.Len() {
		out.SetBits(i, data.Bits(c.position(data, indices, i)))
	}
}

// position returns the element of data that element i of the indices chooses.
func (c *call) position(data *tensor.Tensor, indices []*tensor.Tensor, i int) (position int) {
	for axis, along := range indices {
		index, size := along.Int(i), int64(data.Dim(axis))
		if along.DType().IsUnsigned() && index < 0 {
			c.failf("index %d is out of range for an axis of size %d", uint64(index), size)
		}
		if index < -size || index >= size {
			c.failf("index %d is out of range for an axis of size %d", index, size)
		}
		position = position*int(size) + int((index+size)%size)
	}
	return position
}

// eachPacked visits each element of a tensor of shape plain, with its position once packed.
func eachPacked(plain, packed []int, batch int, visit func(i, position int)) {
	last := len(plain) - 1
	rows, columns := product(plain[batch:last]), plain[last]
	panels, width := packed[batch], packed[last+1]
	for i := range product(plain) {
		b, row, column := i/columns/rows, i/columns%rows, i%columns
		visit(i, ((b*panels+column/width)*rows+row)*width+column%width)
	}
}

func pack(n *graph.Node, out, x *tensor.Tensor) {
	eachPacked(x.Shape(), out.Shape(), n.Batch, func(i, position int) { out.SetBits(position, x.Bits(i)) })
}

func (c *call) unpack(n *graph.Node, y *tensor.Tensor) *tensor.Tensor {
	packed := y.Shape()
	plain := slices.Concat(packed[:n.Batch], packed[n.Batch+1:len(packed)-1], c.ints(n.Shape))
	out := c.zeros(y.DType(), plain...)
	eachPacked(plain, packed, n.Batch, func(i, position int) { out.SetBits(i, y.Bits(position)) })
	return out
}
