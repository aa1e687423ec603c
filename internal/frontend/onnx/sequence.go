package onnx

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// A sequence is a list of values while the compiler knows them. Otherwise it is packed in two tensors.
type sequence struct {
	dtype tensor.DType
	ranks
	list []*graph.Value

	data   *graph.Value // all the elements' numbers in a row; nil for a list
	shapes *graph.Value // i64[length, rank], where noAxis fills up the shape of an element of lower rank
	starts *graph.Value // of the elements in data, and their end. Made with shapes, it stays out of loops that read them.
}

// ranks describes those of a sequence's elements.
type ranks struct {
	rank  int  // the highest, or unknownRank
	mixed bool // whether some may be lower
}

const (
	unknownRank = -1
	noAxis      = -1
)

func (r ranks) join(other ranks) ranks {
	differ := r.rank != other.rank && min(r.rank, other.rank) != unknownRank
	return ranks{max(r.rank, other.rank), r.mixed || other.mixed || differ}
}

func listOf(dtype tensor.DType, list []*graph.Value) *sequence {
	s := &sequence{dtype: dtype, rank: unknownRank, list: list}
	for _, v := range list {
		s.ranks = s.join(ranks{rank: v.Rank()})
	}
	return s
}

func (im *importer) packedSequence(data, shapes *graph.Value, r ranks) *sequence {
	if r.rank != unknownRank {
		length := shapes.Shape[0]
		im.RequireEqual(shapes.Shape.Count(), length.Times(int64(r.rank)), "a sequence of rank ", shapes.Shape[1], " is given for one of rank ", r.rank)
		shapes = im.AssumeShape(shapes, dim.Shape{length, dim.Const(r.rank)})
	}
	starts := im.Concat(0, im.Sizes(dim.Fixed(0)), im.CumSum(im.elementCounts(shapes), 0))
	return &sequence{dtype: data.DType, ranks: r, data: data, shapes: shapes, starts: starts}
}

func (im *importer) elementCounts(shapes *graph.Value) *graph.Value {
	return im.Fold(graph.OpMul, im.Elementwise(graph.OpAbs, shapes), []int{1})
}

func (s *sequence) isList() bool { return s.data == nil }

func (s *sequence) length() dim.Expr {
	if s.isList() {
		return dim.Const(len(s.list))
	}
	return s.shapes.Shape[0]
}

// packed takes ranks that include those of s.
func (im *importer) packed(s *sequence, r ranks) *sequence {
	switch {
	case !s.isList() && s.rank == unknownRank:
		return im.packedSequence(s.data, s.shapes, r)
	case !s.isList() && s.ranks == r:
		return s
	case !s.isList():
		return im.packedSequence(s.data, im.widenShapes(s.shapes, r.rank), r)
	case len(s.list) == 0:
		return im.packedSequence(im.Fill(im.Scalar(s.dtype, 0), dim.Fixed(0)), im.Fill(im.Integer(tensor.I64, 0), dim.Fixed(0, max(r.rank, 0))), r)
	}
	var data, shapes []*graph.Value
	for _, v := range s.list {
		data, shapes = append(data, im.flat(v)), append(shapes, im.widenShapes(im.Unsqueeze(im.Sizes(v.Shape), []int{0}), r.rank))
	}
	return im.packedSequence(im.Concat(0, data...), im.Concat(0, shapes...), r)
}

func (im *importer) widenShapes(shapes *graph.Value, rank int) *graph.Value {
	lacking := dim.Const(rank).Sub(shapes.Shape[1])
	if lacking.Is(0) {
		return shapes
	}
	return im.Concat(1, shapes, im.Fill(im.Integer(tensor.I64, noAxis), dim.Shape{shapes.Shape[0], lacking}))
}

func (im *importer) flat(v *graph.Value) *graph.Value {
	return im.AssumeShape(v, dim.Shape{v.Shape.Count()})
}

// startOf returns where an element of a packed sequence starts in its data.
func (im *importer) startOf(s *sequence, position dim.Expr) dim.Expr {
	switch {
	case position.Is(0):
		return position
	case position.Equal(s.length()):
		return s.data.Shape[0]
	case position.Plus(1).Equal(s.length()): // a loop may read the last element as it appends
		return s.data.Shape[0].Sub(im.Measure(im.elementCounts(im.SliceAxis(s.shapes, 0, position, dim.Const(1))))[0])
	}
	return im.Measure(im.SliceAxis(s.starts, 0, position, dim.Const(1)))[0]
}

// element takes a position that is in range.
func (im *importer) element(s *sequence, position dim.Expr) *graph.Value {
	if i, known := position.Const(); known && s.isList() {
		return s.list[i]
	}
	if s = im.packed(s, s.ranks); s.rank == unknownRank {
		im.check(unsupported("an element of a sequence whose rank is not declared"))
	} else if s.mixed {
		im.check(unsupported("an element whose rank depends on data"))
	}
	start, shape := im.startOf(s, position), dim.Shape(im.Measure(im.SliceAxis(s.shapes, 0, position, dim.Const(1))))
	return im.AssumeShape(im.SliceAxis(s.data, 0, start, shape.Count()), shape)
}

// splice replaces some elements, from a position that is in range, by others.
func (im *importer) splice(s *sequence, position dim.Expr, removed int, added ...*graph.Value) *sequence {
	for _, v := range added {
		if v.DType != s.dtype {
			im.Failf("a sequence of %s cannot hold %s", s.dtype, v.Type)
		}
	}
	if i, known := position.Const(); known && s.isList() {
		return listOf(s.dtype, slices.Concat(s.list[:i], added, s.list[int(i)+removed:]))
	}
	middle := listOf(s.dtype, added)
	s = im.packed(s, s.join(middle.ranks))
	var data, shapes []*graph.Value
	if len(added) > 0 {
		middle = im.packed(middle, s.ranks)
		data, shapes = append(data, middle.data), append(shapes, middle.shapes)
	}
	end := position.Plus(int64(removed))
	return im.packedSequence(im.replaceRows(s.data, im.startOf(s, position), im.startOf(s, end), data),
		im.replaceRows(s.shapes, position, end, shapes), s.ranks)
}

func (im *importer) replaceRows(x *graph.Value, from, to dim.Expr, with []*graph.Value) *graph.Value {
	parts := append([]*graph.Value{im.SliceAxis(x, 0, dim.Const(0), from)}, with...)
	if rest := x.Shape[0].Sub(to); !rest.Is(0) {
		parts = append(parts, im.SliceAxis(x, 0, to, rest))
	}
	return im.Concat(0, parts...)
}

// maxUnrolled is the longest sequence that is built as a list from a count.
const maxUnrolled = 1 << 12

// generate returns sequences of count elements, where each gives an element for each of them.
func (im *importer) generate(count dim.Expr, dtypes []tensor.DType, each func(position dim.Expr) []*graph.Value) []item {
	sequences := make([]item, len(dtypes))
	for i, dtype := range dtypes {
		sequences[i].sequence = listOf(dtype, nil)
	}
	extend := func(position dim.Expr, sequences []item) []item {
		for i, v := range each(position) {
			s := sequences[i].sequence
			sequences[i].sequence = im.splice(s, s.length(), 0, v)
		}
		return sequences
	}
	if n, known := count.Const(); known && n <= maxUnrolled {
		for i := range n {
			extend(dim.Const(i), sequences)
		}
		return sequences
	}
	sequences, _ = im.loop(im.Size(tensor.I64, count), nil, sequences, func(i *graph.Value, sequences []item) ([]item, graph.Step) {
		return extend(im.Measure(i)[0], sequences), graph.Step{}
	})
	return sequences
}
