package stablehlo

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

// axesIn returns a list of axes that may be left out if it is empty.
func axesIn(s *lower.Site, name string) []int {
	if !s.Has(name) {
		return nil
	}
	return s.Ints(name)
}

// intIn returns an integer that may be left out if it is 0.
func intIn(s *lower.Site, name string) int {
	if !s.Has(name) {
		return 0
	}
	return s.Int(name)
}

// isSet reports whether an attribute is there and true.
func isSet(s *lower.Site, name string) bool { return windowValues(s, name, 1, 0)[0] != 0 }

func gatherSlices(s *lower.Site, sizes dim.Shape) *graph.Value {
	n := s.Fields("dimension_numbers")
	return s.TakeSlices(s.Arg(0), s.Arg(1), nn.Slicing{
		Within: axesIn(n, "offset_dims"), Collapsed: axesIn(n, "collapsed_slice_dims"), Indexed: axesIn(n, "start_index_map"),
		DataBatch: axesIn(n, "operand_batching_dims"), IndexBatch: axesIn(n, "start_indices_batching_dims"),
		VectorAxis: intIn(n, "index_vector_dim"),
	}, sizes)
}

func sliceSizes(s *lower.Site) dim.Shape {
	sizes := dim.Fixed(s.Ints("slice_sizes")...)
	s.CheckType(graph.Type{DType: tensor.Bool, Shape: sizes})
	return sizes
}

func gather(s *lower.Site) *graph.Value { return gatherSlices(s, sliceSizes(s)) }

func dynamicGather(s *lower.Site) *graph.Value { return gatherSlices(s, shapeOperand(s, 2)) }

func scatter(s *lower.Site) []*graph.Value {
	count, body, n := len(s.Operands)/2, s.Body(), s.Fields("scatter_dimension_numbers")
	if len(s.Operands) != 2*count+1 {
		s.Failf("%s takes inputs, indices, and an update for each input", s.Op.Name)
	}
	data, updates := pairsFor(s, body, slices.Delete(slices.Clone(s.Operands), count, count+1))
	return s.PutSlices(data, nn.Scattering{
		Indices: s.Decode(s.Operands[count]), Updates: updates, Body: body, Unique: isSet(s, "unique_indices"),
		Within: axesIn(n, "update_window_dims"), Collapsed: axesIn(n, "inserted_window_dims"), Indexed: axesIn(n, "scatter_dims_to_operand_dims"),
		DataBatch: axesIn(n, "input_batching_dims"), IndexBatch: axesIn(n, "scatter_indices_batching_dims"),
		VectorAxis: intIn(n, "index_vector_dim"),
	})
}

func dynamicSlice(s *lower.Site) *graph.Value {
	args := s.Args()
	return s.TakeBlock(args[0], args[1:], sliceSizes(s))
}

func dynamicUpdateSlice(s *lower.Site) *graph.Value {
	args := s.Args()
	if len(args) < 2 {
		s.Failf("%s needs an update", s.Op.Name)
	}
	return s.PutBlock(args[0], args[1], args[2:])
}

// indexSelect is a gather along one axis, whose first axes may be a batch that the indices share.
func indexSelect(s *lower.Site) *graph.Value {
	x, indices, axis, batch := s.Arg(0), s.Arg(1), s.Int("dim"), s.Int("batch_dims")
	if axis < 0 {
		axis += x.Rank()
	}
	if batch < 0 {
		batch += indices.Rank()
	}
	if batch < 0 || batch > min(axis, indices.Rank()) || axis >= x.Rank() {
		s.Failf("cannot index axis %d of %s with %s and %d batch axes", axis, x.Type, indices.Type, batch)
	}
	shared, sizes, listed := graph.AxisRange(0, batch), slices.Clone(x.Shape), indices.Rank()-batch
	for _, dropped := range append(graph.AxisRange(0, batch), axis) {
		sizes[dropped] = dim.Const(1)
	}
	return s.TakeSlices(x, indices, nn.Slicing{
		Within:    slices.Concat(graph.AxisRange(batch, axis), graph.AxisRange(axis+listed, x.Rank()-1+listed)),
		Collapsed: []int{axis}, Indexed: []int{axis}, DataBatch: shared, IndexBatch: shared, VectorAxis: indices.Rank(),
	}, sizes)
}
