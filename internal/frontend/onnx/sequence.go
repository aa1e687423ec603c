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
	rank  int // of every element, or unknownRank
	list  []*graph.Value

	data   *graph.Value // all the elements' numbers in a row; nil for a list
	shapes *graph.Value // i64[length, rank]
}

const unknownRank = -1

var errMixedRanks = unsupported("a sequence of tensors of different ranks that depends on data")

func listOf(dtype tensor.DType, list []*graph.Value) *sequence {
	s := &sequence{dtype: dtype, rank: unknownRank, list: list}
	if len(list) > 0 {
		s.rank = list[0].Rank()
	}
	return s
}

func (im *importer) packedSequence(data, shapes *graph.Value, rank int) *sequence {
	if rank != unknownRank {
		length := shapes.Shape[0]
		im.RequireEqual(shapes.Shape.Count(), length.Times(int64(rank)), "a sequence of rank ", shapes.Shape[1], " is given for one of rank ", rank)
		shapes = im.AssumeShape(shapes, dim.Shape{length, dim.Const(rank)})
	}
	return &sequence{dtype: data.DType, rank: rank, data: data, shapes: shapes}
}

func (s *sequence) isList() bool { return s.data == nil }

func (s *sequence) length() dim.Expr {
	if s.isList() {
		return dim.Const(len(s.list))
	}
	return s.shapes.Shape[0]
}

func (im *importer) packed(s *sequence) *sequence {
	switch {
	case !s.isList():
		return s
	case len(s.list) == 0:
		return im.packedSequence(im.Fill(im.Scalar(s.dtype, 0), dim.Fixed(0)), im.Fill(im.Integer(tensor.I64, 0), dim.Fixed(0, 0)), unknownRank)
	}
	var data, shapes []*graph.Value
	for _, v := range s.list {
		if v.Rank() != s.rank {
			im.check(errMixedRanks)
		}
		data, shapes = append(data, im.flat(v)), append(shapes, im.Unsqueeze(im.Sizes(v.Shape), []int{0}))
	}
	return im.packedSequence(im.Concat(0, data...), im.Concat(0, shapes...), s.rank)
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
	}
	counts := im.Fold(graph.OpMul, im.SliceAxis(s.shapes, 0, dim.Const(0), position), []int{1})
	return im.Measure(im.Sum(counts, []int{0}))[0]
}

// element takes a position that is in range.
func (im *importer) element(s *sequence, position dim.Expr) *graph.Value {
	if i, known := position.Const(); known && s.isList() {
		return s.list[i]
	}
	if s = im.packed(s); s.rank == unknownRank {
		im.check(unsupported("an element of a sequence whose rank is not declared"))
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
	s = im.packed(s)
	var data, shapes []*graph.Value
	if len(added) > 0 {
		middle := im.packed(listOf(s.dtype, added))
		if s.rank != unknownRank && s.rank != middle.rank {
			im.check(errMixedRanks)
		}
		s, data, shapes = im.packedSequence(s.data, s.shapes, middle.rank), append(data, middle.data), append(shapes, middle.shapes)
	}
	end := position.Plus(int64(removed))
	return im.packedSequence(im.replaceRows(s.data, im.startOf(s, position), im.startOf(s, end), data),
		im.replaceRows(s.shapes, position, end, shapes), s.rank)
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
