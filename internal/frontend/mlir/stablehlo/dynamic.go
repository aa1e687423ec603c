package stablehlo

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

func dimensionSize(s *lower.Site) *graph.Value {
	x := numbers(s, s.Operands)[0]
	return s.Size(tensor.I32, x.Shape[axisOf(s, "dimension", x)])
}

// withSize serves set_dimension_size. There are no bounds here, so it drops what lies beyond the size.
func withSize(s *lower.Site) *graph.Value {
	x, axis := s.Arg(0), axisOf(s, "dimension", s.Arg(0))
	return s.SliceAxis(x, axis, dim.Const(0), amounts(s, 1, 1)[0])
}

func axisOf(s *lower.Site, name string, x *graph.Value) int {
	axis := s.Int(name)
	if axis < 0 || axis >= x.Rank() {
		s.Failf("%s has no axis %d", x.Type, axis)
	}
	return axis
}

// shapeOperand returns the sizes that an operand lists. Those that depend on data are read back.
func shapeOperand(s *lower.Site, operand int) dim.Shape {
	list := s.Arg(operand)
	if list.Rank() != 1 || !list.DType.IsInteger() {
		s.Failf("the shape of %s must be a vector of integers, not %s", s.Op.Name, list.Type)
	}
	sizes := s.Measure(list)
	s.CheckType(graph.Type{DType: tensor.Bool, Shape: sizes})
	for _, size := range sizes {
		s.Require(size, "shape ", dim.Shape(sizes), " has a negative size")
	}
	return sizes
}

// resultShape is shapeOperand, with the sizes that the op's last result declares.
func resultShape(s *lower.Site, operand int) dim.Shape {
	sizes := shapeOperand(s, operand)
	if types := s.Op.ResultTypes; len(types) > 0 && len(types[len(types)-1].Shape) == len(sizes) {
		for axis, size := range types[len(types)-1].Shape {
			if size != syntax.Dynamic && !sizes[axis].IsConst() {
				s.RequireEqual(sizes[axis], dim.Const(size), "the shape of ", s.Op.Name, " is ", sizes, ", but size ", size, " is declared")
				sizes[axis] = dim.Const(size)
			}
		}
	}
	return sizes
}

// amounts returns the count integers of an operand, which may be negative.
func amounts(s *lower.Site, operand, count int) []dim.Expr {
	list := s.Arg(operand)
	if !list.DType.IsInteger() || !list.Shape.Count().Is(int64(count)) {
		s.Failf("operand %d of %s must be %d integers, not %s", operand, s.Op.Name, count, list.Type)
	}
	values := s.MeasureSigned(list)
	for _, e := range values {
		if n, fixed := e.Const(); fixed && max(n, -(n+1)) > graph.MaxElements {
			s.Failf("operand %d of %s is out of range: %d", operand, s.Op.Name, n)
		}
	}
	return values
}

// dynamicBroadcast needs no hints about which axes expand.
func dynamicBroadcast(s *lower.Site) *graph.Value {
	return s.Broadcast(s.Arg(0), resultShape(s, 1), s.Ints("broadcast_dimensions"))
}

func dynamicReshape(s *lower.Site) *graph.Value { return s.Reshape(s.Arg(0), resultShape(s, 1)) }

func dynamicPad(s *lower.Site) *graph.Value {
	rank := s.Arg(0).Rank()
	return padBy(s, amounts(s, 2, rank), amounts(s, 3, rank), amounts(s, 4, rank))
}

// realDynamicSlice moves a slice inside if its start is computed and its length is not, as JAX's dynamic_slice needs.
func realDynamicSlice(s *lower.Site) *graph.Value {
	x, rank := s.Arg(0), s.Arg(0).Rank()
	strides := amounts(s, 3, rank)
	if sum := s.Arg(2).From(graph.OpAdd); sum != nil && sum.Args[0] == s.Arg(1) && s.Arg(1).Shape.Equal(dim.Fixed(rank)) &&
		!slices.ContainsFunc(strides, func(e dim.Expr) bool { return !e.Is(1) }) {
		starts := make([]*graph.Value, rank)
		for axis := range starts {
			starts[axis] = s.Take(s.Arg(1), s.Integer(tensor.I64, int64(axis)), 0)
		}
		return s.TakeBlock(x, starts, s.Measure(sum.Args[1]))
	}
	starts, limits := amounts(s, 1, rank), amounts(s, 2, rank)
	for axis, start := range starts {
		length, stride := limits[axis].Sub(start), strides[axis]
		s.Require(dim.Min(length, stride.Plus(-1)), start, ":", limits[axis], ":", stride, " is not a valid slice")
		x = s.SliceAxis(x, axis, start, length)
		x = everyNth(s, x, axis, stride)
	}
	return x
}

func everyNth(s *lower.Site, x *graph.Value, axis int, stride dim.Expr) *graph.Value {
	count := dim.CeilDiv(x.Shape[axis], dim.Max(stride, dim.Const(1)))
	if step, fixed := stride.Const(); fixed {
		return s.Squeeze(s.Window(x, axis, count, dim.Const(1), int(step), 1), []int{axis + 1})
	}
	return s.Take(x, s.WithSize(graph.OpMul, s.Count(tensor.I64, count), stride), axis)
}

func dynamicIndices(s *lower.Site) *graph.Value {
	return s.Iota(graph.Type{DType: s.Result().DType(), Shape: resultShape(s, 0)}, s.Int("iota_dimension"))
}
