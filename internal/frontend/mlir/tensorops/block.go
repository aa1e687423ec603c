package tensorops

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

// A Block is evenly spaced elements of a tensor. Its offsets and strides are indices, which may depend on data.
type Block struct {
	Offsets []*graph.Value
	Sizes   dim.Shape
	Strides []*graph.Value
}

// Dense returns the block of neighbouring elements from some offsets.
func Dense(s *lower.Site, offsets []*graph.Value, sizes dim.Shape) Block {
	return Block{offsets, sizes, slices.Repeat([]*graph.Value{s.Integer(tensor.I64, 1)}, len(sizes))}
}

func indicesOf(s *lower.Site, sizes []dim.Expr) (indices []*graph.Value) {
	for _, size := range sizes {
		indices = append(indices, s.Size(tensor.I64, size))
	}
	return indices
}

// blockOf reads the block that the op's last three groups of operands give.
func blockOf(s *lower.Site, tensors int) Block {
	groups := s.Segments(tensors + 3)
	if slices.ContainsFunc(groups[:tensors], func(group []lower.Value) bool { return len(group) != 1 }) {
		s.Failf("%s needs %d tensors", s.Op.Name, tensors)
	}
	list := func(i int) []*graph.Value { return s.Mixed(blockLists[i], groups[tensors+i]) }
	return Block{list(0), s.Extents(list(1)), list(2)}
}

// known returns the offsets and strides unless one of them depends on data, or a stride on a size.
func (b Block) known(s *lower.Site, x *graph.Value) (offsets []dim.Expr, strides []int, ok bool) {
	if len(b.Offsets) != x.Rank() || len(b.Sizes) != x.Rank() || len(b.Strides) != x.Rank() {
		s.Failf("%s needs an offset, a size and a stride for each axis of %s", s.Op.Name, x.Type)
	}
	for axis := range b.Sizes {
		offset, knowsOffset := b.Offsets[axis].Ints()
		stride, knowsStride := b.Strides[axis].Ints()
		if !knowsOffset || !knowsStride {
			return nil, nil, false
		}
		step, fixed := stride[0].Const()
		if !fixed || step == 0 || step > dim.MaxSize || step < -dim.MaxSize {
			return nil, nil, false
		}
		offsets, strides = append(offsets, offset[0]), append(strides, int(step))
	}
	return offsets, strides, true
}

// indices returns where each element of the block lies.
func (b Block) indices(s *lower.Site) (indices []*graph.Value) {
	for axis, size := range b.Sizes {
		along := s.Elementwise(graph.OpAdd, s.Elementwise(graph.OpMul, s.Count(tensor.I64, size), b.Strides[axis]), b.Offsets[axis])
		indices = append(indices, s.Broadcast(along, b.Sizes, []int{axis}))
	}
	return indices
}

// Read returns the block of x.
func (b Block) Read(s *lower.Site, x *graph.Value) *graph.Value {
	if offsets, strides, ok := b.known(s, x); ok {
		return s.Slice(x, offsets, b.Sizes, strides)
	}
	return s.Gather(x, b.indices(s)...)
}

// Write returns x with the block replaced by part, which has its sizes.
func (b Block) Write(s *lower.Site, x, part *graph.Value) *graph.Value {
	offsets, strides, ok := b.known(s, x)
	if ok {
		s.Slice(x, offsets, b.Sizes, strides) // checks that it fits
	}
	if !ok || slices.ContainsFunc(strides, func(step int) bool { return step != 1 }) {
		return s.Scatter(x, part, b.indices(s), nil)
	}
	var partial []int
	after := make([]dim.Expr, x.Rank())
	for axis, size := range x.Shape {
		if after[axis] = size.Sub(offsets[axis]).Sub(b.Sizes[axis]); !size.Equal(b.Sizes[axis]) {
			partial = append(partial, axis)
		}
	}
	switch {
	case len(partial) == 0:
		return part
	case x.Base().Rank() == 0:
		return s.Pad(part, x.Base(), offsets, after)
	case len(partial) > 1:
		return s.Scatter(x, part, b.indices(s), nil)
	}
	axis := partial[0]
	pieces := []*graph.Value{s.SliceAxis(x, axis, dim.Const(0), offsets[axis]), part, s.SliceAxis(x, axis, offsets[axis].Add(b.Sizes[axis]), after[axis])}
	return s.Concat(axis, slices.DeleteFunc(pieces, func(v *graph.Value) bool { return v != part && v.Shape[axis].Is(0) })...)
}

// kept returns the sizes that a type has, which may leave out some that are 1.
func (b Block) kept(s *lower.Site, t *syntax.Type) (shape dim.Shape) {
	for i, size := range b.Sizes {
		spare := len(b.Sizes) - i - (len(t.Shape) - len(shape))
		if spare == 0 || len(shape) < len(t.Shape) && (!size.Is(1) || t.Shape[len(shape)] == 1) {
			shape = append(shape, size)
		} else if !size.Is(1) {
			s.Failf("a slice of shape %s is not %s", b.Sizes, t)
		}
	}
	return shape
}

func extractSlice(s *lower.Site) *graph.Value {
	b := blockOf(s, 1)
	return s.Reshape(b.Read(s, s.Arg(0)), b.kept(s, s.Result()))
}

// InsertSlice is the meaning of tensor.insert_slice.
func InsertSlice(s *lower.Site) *graph.Value {
	b := blockOf(s, 2)
	return b.Write(s, s.Arg(1), s.Reshape(s.Shaped(s.Arg(0), "the slice", b.kept(s, s.Op.OperandTypes[0])...), b.Sizes))
}

// pointed returns the indices into x that the last axis of tuples gives for the axes that an attribute lists.
func pointed(s *lower.Site, x, tuples *graph.Value, name string) []*graph.Value {
	axes, batch := s.Ints(name), tuples.Rank()-1
	rest := graph.OtherAxes(x.Rank(), axes)
	if batch < 0 || x.Rank() == 0 || len(rest)+len(axes) != x.Rank() || !tuples.Shape[batch].Is(int64(len(axes))) {
		s.Failf("%s does not index axes %v of %s", tuples.Type, axes, x.Type)
	}
	d := nn.Domain{Builder: s.Builder, Shape: slices.Concat(tuples.Shape[:batch], graph.Pick(x.Shape, rest))}
	indices := make([]*graph.Value, x.Rank())
	for i, axis := range axes {
		indices[axis] = s.BroadcastFrom(s.Take(tuples, s.Integer(tensor.I64, int64(i)), batch), d.Shape, 0)
	}
	for i, axis := range rest {
		indices[axis] = d.Everywhere(d.Index(batch + i))
	}
	return indices
}

func gather(s *lower.Site) *graph.Value {
	y := s.Gather(s.Arg(0), pointed(s, s.Arg(0), s.Arg(1), "gather_dims")...)
	if y.Rank() == len(s.Result().Shape) {
		return y
	}
	axes := s.Ints("gather_dims")
	for i := range axes {
		axes[i] += s.Arg(1).Rank() - 1
	}
	return s.Unsqueeze(y, axes)
}

func scatter(s *lower.Site) *graph.Value {
	indices := pointed(s, s.Arg(1), s.Arg(2), "scatter_dims")
	return s.Scatter(s.Arg(1), s.Reshape(s.Arg(0), indices[0].Shape), indices, nil)
}
