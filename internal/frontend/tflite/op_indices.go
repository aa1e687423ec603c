package tflite

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

var indexRules = map[string]rule{
	"DYNAMIC_UPDATE_SLICE":  single(updateSlice),
	"EMBEDDING_LOOKUP":      single(embeddingLookup),
	"GATHER":                single(gather),
	"GATHER_ND":             single(func(n *node) *graph.Value { return n.TakeTuples(n.in(0), n.indices(1), 0) }),
	"MATRIX_DIAG":           single(matrixDiag),
	"MATRIX_SET_DIAG":       single(func(n *node) *graph.Value { return n.withDiagonal(n.atLeast(n.in(0), 2), n.in(1)) }),
	"ONE_HOT":               single(oneHot),
	"REVERSE_SEQUENCE":      single(reverseSequence),
	"SCATTER_ND":            single(scatterND),
	"SEGMENT_SUM":           single(segmentSum),
	"SPARSE_TO_DENSE":       single(sparseToDense),
	"TOPK_V2":               topK,
	"UNIQUE":                unique,
	"UNSORTED_SEGMENT_MAX":  unsortedSegments(graph.OpMax, nn.MergeMax),
	"UNSORTED_SEGMENT_MIN":  unsortedSegments(graph.OpMin, nn.MergeMin),
	"UNSORTED_SEGMENT_PROD": unsortedSegments(graph.OpMul, nn.MergeMul),
	"UNSORTED_SEGMENT_SUM":  unsortedSegments(graph.OpAdd, nn.MergeAdd),
	"WHERE":                 single(func(n *node) *graph.Value { return n.Transpose(n.NonZero(n.in(0)), []int{1, 0}) }),
}

// indices returns an input in which a negative index is out of range, and does not count from the end.
func (n *node) indices(i int) *graph.Value {
	v := n.integers(i)
	if v.DType != tensor.I64 {
		v = n.Convert(v, tensor.I32)
	}
	return n.Apply(graph.OpSelect, n.WithNumber(graph.OpLt, v, 0), n.Like(v, dim.MaxSize), v)
}

func gather(n *node) *graph.Value {
	x, indices, batch := n.in(0), n.indices(1), n.options.int(1)
	axis := n.axis(n.options.int(0), x.Rank())
	if batch < 0 {
		batch += indices.Rank()
	}
	if batch < 0 || batch > min(axis, indices.Rank()) {
		n.Failf("cannot gather along axis %d of %s at %s with %d batch axes", axis, x.Type, indices.Type, batch)
	}
	if batch == 0 {
		return n.Take(x, indices, axis)
	}
	// The axis is brought next to the batch, and what takes its place is put back.
	added, skipped := indices.Rank()-batch, axis-batch
	x = n.Transpose(x, slices.Insert(graph.OtherAxes(x.Rank(), []int{axis}), batch, axis))
	y := n.TakeTuples(x, n.Unsqueeze(indices, []int{indices.Rank()}), batch)
	between := graph.AxisRange(batch+added, batch+added+skipped)
	return n.Transpose(y, slices.Insert(graph.OtherAxes(y.Rank(), between), batch, between...))
}

func embeddingLookup(n *node) *graph.Value {
	table := n.atLeast(n.in(1), 2)
	if n.output().dtype() != table.DType {
		table = n.real(1)
	}
	return n.Take(table, n.indices(0), 0)
}

func oneHot(n *node) *graph.Value {
	indices := n.Convert(n.integers(0), tensor.I64)
	hot := n.OneHot(indices, n.axis(n.options.int(0), indices.Rank()+1), n.counted(n.sizes(1), 1)[0])
	return n.Elementwise(graph.OpSelect, hot, n.Reshape(n.in(2), nil), n.Reshape(n.in(3), nil))
}

func reverseSequence(n *node) *graph.Value {
	x := n.in(0)
	axis, batchAxis := n.axis(n.options.int(0), x.Rank()), n.axis(n.options.int(1), x.Rank())
	return n.ReversePrefixes(x, n.Convert(n.ranked(n.integers(1), 1), tensor.I64), axis, batchAxis)
}

func scatterND(n *node) *graph.Value {
	return n.ScatterTuples(n.Fill(n.Scalar(n.in(1).DType, 0), n.sizes(2)), n.indices(0), n.in(1), 0, nn.MergeAdd)
}

func sparseToDense(n *node) *graph.Value {
	indices := n.indices(0)
	if indices.Rank() < 2 {
		indices = n.Unsqueeze(n.Flat(indices), []int{1})
	}
	dense := n.Fill(n.Reshape(n.in(3), nil), n.sizes(1))
	return n.ScatterTuples(dense, indices, n.BroadcastTo(n.in(2), indices.Shape[:1]), 0, nn.MergeReplace)
}

func updateSlice(n *node) *graph.Value {
	x := n.in(0)
	update, starts := n.ranked(n.in(1), x.Rank()), n.Shaped(n.Convert(n.integers(2), tensor.I64), "the starts", dim.Const(x.Rank()))
	indices := make([]*graph.Value, x.Rank())
	for axis, size := range update.Shape {
		room := x.Shape[axis].Sub(size)
		n.Require(room, "cannot update ", x.Shape, " with ", update.Shape)
		if indices[axis] = n.Iota(graph.Type{DType: tensor.I64, Shape: update.Shape}, axis); !room.Is(0) {
			start := n.Reshape(n.SliceAxis(starts, 0, dim.Const(axis), dim.Const(1)), nil)
			indices[axis] = n.Elementwise(graph.OpAdd, indices[axis], n.WithSize(graph.OpMin, n.Relu(start), room))
		}
	}
	return n.ScatterAt(x, update, indices, nn.MergeReplace)
}

func matrixDiag(n *node) *graph.Value {
	diagonal := n.atLeast(n.in(0), 1)
	return n.withDiagonal(n.Fill(n.zeroCode(), slices.Concat(diagonal.Shape, diagonal.Shape[diagonal.Rank()-1:])), diagonal)
}

func (n *node) withDiagonal(x, diagonal *graph.Value) *graph.Value {
	rows := x.Rank() - 2
	diagonal = n.ZeroExtend(n.ranked(diagonal, rows+1), rows, x.Shape[rows])
	return n.Elementwise(graph.OpSelect, n.Eye(x.Shape[rows], x.Shape[rows+1], 0), n.Unsqueeze(diagonal, []int{rows + 1}), x)
}

func segmentSum(n *node) *graph.Value {
	x, segments := n.atLeast(n.in(0), 1), n.ranked(n.integers(1), 1)
	count := n.folder.Sizes(n.Relu(n.WithNumber(graph.OpAdd, n.Fold(graph.OpMax, segments, []int{0}), 1)))
	return n.ScatterRows(n.Fill(n.Scalar(x.DType, 0), slices.Concat(count, x.Shape[1:])), n.indices(1), x, 0, nn.MergeAdd)
}

func unsortedSegments(op graph.Op, merge nn.Merge) rule {
	return single(func(n *node) *graph.Value {
		segments, count := n.integers(1), n.counted(n.sizes(2), 1)[0]
		x := n.atLeast(n.in(0), segments.Rank())
		empty := n.Identity(op, x.DType)
		if x.DType == tensor.F32 {
			empty = n.Clamp(empty, -math.MaxFloat32, math.MaxFloat32)
		}
		// What has a negative segment goes to one more, which is dropped.
		all := n.Fill(empty, slices.Concat(dim.Shape{count.Plus(1)}, x.Shape[segments.Rank():]))
		all = n.ScatterRows(all, n.Relu(n.WithNumber(graph.OpAdd, segments, 1)), x, 0, merge)
		return n.SliceAxis(all, 0, dim.Const(1), count)
	})
}

// positions converts indices to the type of the second output.
func (n *node) positions(indices *graph.Value) *graph.Value {
	if len(n.outputs) < 2 || n.outputs[1] == nil {
		return indices
	}
	return n.Convert(indices, n.outputs[1].dtype())
}

func topK(n *node) []*graph.Value {
	x := n.atLeast(n.in(0), 1)
	values, indices := n.TopK(x, x.Rank()-1, n.counted(n.sizes(1), 1)[0], nn.Descending)
	return []*graph.Value{values, n.positions(indices)}
}

func unique(n *node) []*graph.Value {
	distinct := n.Unique(n.ranked(n.in(0), 1), 0, false)
	return []*graph.Value{distinct.Parts, n.positions(distinct.Inverse)}
}
