package stablehlo

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// raggedDot is dot_general with one axis of its first operand cut into groups. What lies past the last group counts as zeros.
func raggedDot(s *lower.Site) *graph.Value {
	x, y, numbers := s.Arg(0), s.Arg(1), s.Fields("ragged_dot_dimension_numbers")
	xBatch, xFree, xInner := dotAxes(numbers, "lhs", x)
	yBatch, yFree, yInner := dotAxes(numbers, "rhs", y)
	groupAxes := axesIn(numbers, "rhs_group_dimensions")
	yFree = slices.DeleteFunc(yFree, func(axis int) bool { return slices.Contains(groupAxes, axis) })
	ragged := numbers.Ints("lhs_ragged_dimensions")
	if len(xBatch) != len(yBatch) || len(xInner) != len(yInner) || len(ragged) != 1 || len(groupAxes) > 1 ||
		slices.Contains(xFree, ragged[0]) != (len(groupAxes) == 1) || ragged[0] < 0 || ragged[0] >= x.Rank() {
		s.Failf("the dimensions of %s do not fit together", s.Op.Name)
	}
	order, batch, inner := slices.Concat(xBatch, xFree, xInner), len(xBatch), len(xInner)
	x, y = s.Transpose(x, order), s.Transpose(y, slices.Concat(yBatch, groupAxes, yInner, yFree))
	switch axis, firstInner := slices.Index(order, ragged[0]), len(order)-inner; {
	case axis < batch:
		return multiply(s, x, y, batch, inner)
	case axis < firstInner:
		groups, count := groupsAlong(s, x.Shape[:firstInner], graph.AxisRange(0, axis+1))
		s.RequireEqual(count, y.Shape[batch], "there are ", count, " group sizes for ", y.Shape[batch], " groups")
		return inSumType(s, x, y, func(x, y *graph.Value) *graph.Value { return s.DotByGroups(x, y, groups, batch) })
	default:
		groups, count := groupsAlong(s, x.Shape, slices.Concat(graph.AxisRange(0, batch), graph.AxisRange(firstInner, axis+1)))
		member := s.OneHot(groups, batch, count)
		x = s.Apply(graph.OpSelect, member, s.Broadcast(x, member.Shape, graph.OtherAxes(member.Rank(), []int{batch})), s.Fill(s.Scalar(x.DType, 0), member.Shape))
		product := multiply(s, x, y, batch, inner)
		return s.Transpose(product, append([]int{batch}, graph.OtherAxes(product.Rank(), []int{batch})...))
	}
}

// groupsAlong gives each place in a shape the number of its group, and returns how many there are. The last of
// the axes is the ragged one. The group sizes are a vector, or have one for each place along the other axes.
func groupsAlong(s *lower.Site, shape dim.Shape, axes []int) (groups *graph.Value, count dim.Expr) {
	sizes, last := s.Arg(2), len(axes)-1
	s.Need(tensor.DType.IsInteger, sizes)
	if sizes.Rank() != 1 && sizes.Rank() != len(axes) {
		s.Failf("the group sizes of %s have %d axes, not 1 or %d", s.Op.Name, sizes.Rank(), len(axes))
	}
	if sizes.Rank() == 1 {
		axes = axes[last:]
	}
	last = len(axes) - 1
	ends := s.CumSum(s.Convert(sizes, tensor.I64), last)
	passed := s.Elementwise(graph.OpLe, s.Unsqueeze(ends, []int{last + 1}), s.Count(tensor.I64, shape[axes[last]]))
	return s.Broadcast(s.Sum(s.Convert(passed, tensor.I64), []int{last}), shape, axes), sizes.Shape[last]
}
