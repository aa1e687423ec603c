package nn

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Slicing says where in some data each of a tensor of slices lies, as XLA's gather and scatter do.
// The slices' axes are those within one slice, and those along which the index vectors are listed.
type Slicing struct {
	Within     []int // the slices' axes that run along the data's, less the collapsed and the batch ones
	Collapsed  []int // the data's axes along which a slice has one element
	Indexed    []int // the data's axis for each element of an index vector
	DataBatch  []int // the data's axes that follow the list of index vectors
	IndexBatch []int // the indices' axis for each of those
	VectorAxis int   // of the indices; their rank if each is a scalar
}

// located is a Slicing that has been checked against its operands.
type located struct {
	Slicing
	starts []*graph.Value // for each axis of the data, or nil; of the shape list
	list   dim.Shape
	listed []int // the slices' axes that list has
	spread []int // the data's axes that Within run along
}

// AreAxes reports whether axes are distinct axes of a tensor of some rank.
func AreAxes(axes []int, rank int) bool { return len(axes)+len(graph.OtherAxes(rank, axes)) == rank }

func (b Builder) locateSlices(data, indices *graph.Value, s Slicing) located {
	if s.VectorAxis == indices.Rank() {
		indices = b.Unsqueeze(indices, []int{s.VectorAxis})
	}
	rank, dropped := indices.Rank()-1+len(s.Within), slices.Concat(s.Collapsed, s.DataBatch)
	if !AreAxes(s.Within, rank) || !slices.IsSorted(s.Within) || len(s.Within)+len(dropped) != data.Rank() ||
		!AreAxes(dropped, data.Rank()) || !AreAxes(slices.Concat(s.Indexed, s.DataBatch), data.Rank()) ||
		len(s.IndexBatch) != len(s.DataBatch) || !AreAxes(append([]int{s.VectorAxis}, s.IndexBatch...), indices.Rank()) {
		b.Failf("the dimension numbers do not suit data %s and indices %s", data.Type, indices.Type)
	}
	if !indices.DType.IsInteger() {
		b.Failf("indices are %s, not integers", indices.DType)
	}
	b.RequireEqual(indices.Shape[s.VectorAxis], dim.Const(len(s.Indexed)),
		"axis ", s.VectorAxis, " of indices ", indices.Shape, " does not have ", len(s.Indexed), " elements")
	others := graph.OtherAxes(indices.Rank(), []int{s.VectorAxis})
	l := located{
		Slicing: s, starts: make([]*graph.Value, data.Rank()), list: graph.Pick(indices.Shape, others),
		listed: graph.OtherAxes(rank, s.Within), spread: graph.OtherAxes(data.Rank(), dropped),
	}
	for i, axis := range s.Indexed {
		l.starts[axis] = b.takeOne(indices, dim.Const(i), s.VectorAxis)
	}
	l.IndexBatch = nil // from here on, the slices' axes
	for i, axis := range s.IndexBatch {
		b.RequireEqual(indices.Shape[axis], data.Shape[s.DataBatch[i]], "indices ", indices.Shape, " and data ", data.Shape, " differ in a batch axis")
		l.IndexBatch = append(l.IndexBatch, l.listed[slices.Index(others, axis)])
	}
	return l
}

// sliceIndex returns, for each position of the slices, an index along one axis of the data.
// It is the plain iota where it can be, since such axes are shared out and need no check.
func (b Builder) sliceIndex(l located, shape dim.Shape, axis int) *graph.Value {
	start, within, batch := l.starts[axis], slices.Index(l.spread, axis), slices.Index(l.DataBatch, axis)
	counter := graph.Type{DType: tensor.I64, Shape: shape}
	switch {
	case batch >= 0:
		return b.Iota(counter, l.IndexBatch[batch])
	case start == nil && within >= 0:
		return b.Iota(counter, l.Within[within])
	case start == nil:
		return b.Fill(b.Integer(tensor.I64, 0), shape)
	}
	index := b.Broadcast(start, shape, l.listed)
	if within < 0 || shape[l.Within[within]].Is(1) {
		return index
	}
	return b.Apply(graph.OpAdd, index, b.Iota(index.Type, l.Within[within]))
}

// clampIndex limits integers of any type to a range. They and whatever lies up to reach fit the result's type.
func (b Builder) clampIndex(x *graph.Value, least, most, reach dim.Expr) *graph.Value {
	if x.DType == tensor.U64 {
		x = b.withInteger(graph.OpMin, x, math.MaxInt64)
	}
	dtype := tensor.I64
	if _, limit := reach.Bounds(); limit <= math.MaxInt32 && (x.DType == tensor.I32 || x.DType.Bits() < 32) {
		dtype = tensor.I32 // narrow lanes are more
	}
	return b.WithSize(graph.OpMin, b.WithSize(graph.OpMax, b.Convert(x, dtype), least), most)
}

// keepInside moves each start so that a slice of the given sizes lies within the data.
func (b Builder) keepInside(l located, data, sizes dim.Shape) {
	if len(sizes) != len(data) {
		b.Failf("slices of %s do not suit data %s", sizes, data)
	}
	for axis, size := range sizes {
		room := data[axis].Sub(size)
		b.Require(dim.Min(size, room), "cannot take slices of ", sizes, " from ", data)
		if room.Is(0) {
			l.starts[axis] = nil
		} else if l.starts[axis] != nil {
			l.starts[axis] = b.clampIndex(l.starts[axis], dim.Const(0), room, data[axis])
		}
	}
}

// TakeSlices reads slices of the given sizes. One that would reach outside x is moved inside.
func (b Builder) TakeSlices(x, indices *graph.Value, s Slicing, sizes dim.Shape) *graph.Value {
	l := b.locateSlices(x, indices, s)
	b.keepInside(l, x.Shape, sizes)
	for _, axis := range slices.Concat(s.Collapsed, s.DataBatch) {
		b.Require(dim.Const(1).Sub(sizes[axis]), "slices of ", sizes, " cannot drop axis ", axis)
	}
	shape := graph.Pick(slices.Concat(l.list, graph.Pick(sizes, l.spread)), graph.Invert(slices.Concat(l.listed, s.Within)))
	b.CheckType(graph.Type{DType: x.DType, Shape: shape})
	if l.list.Count().Is(1) && !slices.ContainsFunc(slices.Concat(s.Collapsed, s.DataBatch), func(axis int) bool { return !sizes[axis].Is(1) }) {
		return b.AssumeShape(b.takeBlock(x, l.starts, sizes), shape)
	}
	return b.gatherSlices(x, l, shape)
}

func (b Builder) gatherSlices(x *graph.Value, l located, shape dim.Shape) *graph.Value {
	if x.Rank() == 0 {
		return b.Fill(x, shape)
	}
	return b.Gather(x, b.sliceIndices(l, shape)...)
}

func (b Builder) sliceIndices(l located, shape dim.Shape) []*graph.Value {
	index := make([]*graph.Value, len(l.starts))
	for axis := range index {
		index[axis] = b.sliceIndex(l, shape, axis)
	}
	return index
}

// oneBlock locates one slice by a scalar, or nil, for each axis.
func oneBlock(starts []*graph.Value) located {
	all := graph.AxisRange(0, len(starts))
	return located{Slicing: Slicing{Within: all}, starts: slices.Clone(starts), spread: all}
}

func (b Builder) locateBlock(x *graph.Value, starts []*graph.Value, sizes dim.Shape) located {
	if len(starts) != x.Rank() || slices.ContainsFunc(starts, func(v *graph.Value) bool { return v.Rank() > 0 || !v.DType.IsInteger() }) {
		b.Failf("each axis of %s needs a start that is an integer scalar", x.Type)
	}
	l := oneBlock(starts)
	b.keepInside(l, x.Shape, sizes)
	return l
}

// TakeBlock reads one slice, from a scalar start for each axis. If it would reach outside x, it is moved inside.
func (b Builder) TakeBlock(x *graph.Value, starts []*graph.Value, sizes dim.Shape) *graph.Value {
	return b.takeBlock(x, b.locateBlock(x, starts, sizes).starts, sizes)
}

// takeBlock is a view along the axes whose starts follow from constants and sizes.
func (b Builder) takeBlock(x *graph.Value, starts []*graph.Value, sizes dim.Shape) *graph.Value {
	l, moves := oneBlock(make([]*graph.Value, len(starts))), false
	for axis, start := range starts {
		if start == nil {
			x = b.SliceAxis(x, axis, dim.Const(0), sizes[axis])
		} else if known, ok := start.Ints(); ok {
			x = b.SliceAxis(x, axis, known[0], sizes[axis])
		} else {
			l.starts[axis], moves = b.AssumeShape(start, nil), true
		}
	}
	if !moves {
		return x
	}
	return b.gatherSlices(x, l, sizes)
}

// PutBlock is the reverse of [Builder.TakeBlock].
func (b Builder) PutBlock(x, block *graph.Value, starts []*graph.Value) *graph.Value {
	l := b.locateBlock(x, starts, block.Shape)
	if block.Equal(x.Type) {
		return block
	}
	if block.DType != x.DType {
		b.Failf("cannot write %s into %s", block.Type, x.Type)
	}
	return b.Scatter(x, block, b.sliceIndices(l, block.Shape), nil)
}
