package stablehlo

import (
	"slices"
	"strings"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

var dotAxesForm = syntax.Format(`(? , batching_dims = $lhs_batching_dimensions x $rhs_batching_dimensions ?)
	, contracting_dims = $lhs_contracting_dimensions x $rhs_contracting_dimensions`)

var dotOptionsForm = syntax.Format("(? , precision = $precision_config ?) (? , algorithm = $algorithm ?) attrs : types")

func dotGeneralForm(p *syntax.Parser, op *syntax.Op) {
	operands(p, op)
	axes := &syntax.Op{Attrs: syntax.Dict{}}
	dotAxesForm(p, axes)
	op.Attrs["dot_dimension_numbers"] = axes.Attrs
	dotOptionsForm(p, op)
}

func dot(s *lower.Site) *graph.Value {
	x, y := s.Arg(0), s.Arg(1)
	if min(x.Rank(), y.Rank()) < 1 || max(x.Rank(), y.Rank()) > 2 {
		s.Failf("%s takes vectors and matrices, not %s and %s", s.Op.Name, x.Type, y.Type)
	}
	return multiply(s, x, y, 0, 1)
}

// dotGeneral ignores the precision, since it always computes at the highest.
func dotGeneral(s *lower.Site) *graph.Value {
	x, y, batch, contract := dotOperands(s, forAlgorithm(s, s.Arg(0), "lhs"), forAlgorithm(s, s.Arg(1), "rhs"))
	rows, columns := x.Rank()-batch-contract, y.Rank()-batch-contract
	if columns == 0 || y.Base().From(graph.OpConstant) != nil || !isTurnedNext(s, batch, batch+rows) {
		return multiply(s, x, y, batch, contract)
	}
	rotate := func(v *graph.Value, by int) *graph.Value {
		return s.Transpose(v, slices.Concat(graph.AxisRange(0, batch), graph.AxisRange(batch+by, v.Rank()), graph.AxisRange(batch, batch+by)))
	}
	return rotate(multiply(s, rotate(y, contract), rotate(x, rows), batch, contract), columns)
}

// dotOperands puts the axes in the order that a dot in the graph takes.
func dotOperands(s *lower.Site, x, y *graph.Value) (_, _ *graph.Value, batch, contract int) {
	numbers := s.Fields("dot_dimension_numbers")
	xBatch, xFree, xInner := dotAxes(numbers, "lhs", x)
	yBatch, yFree, yInner := dotAxes(numbers, "rhs", y)
	if len(xBatch) != len(yBatch) || len(xInner) != len(yInner) {
		s.Failf("the batching and contracting dimensions of %s do not pair up", s.Op.Name)
	}
	x, y = s.Transpose(x, slices.Concat(xBatch, xFree, xInner)), s.Transpose(y, slices.Concat(yBatch, yInner, yFree))
	return x, y, len(xBatch), len(xInner)
}

// isTurnedNext reports whether the result is only transposed so that one of a run of axes comes last. JAX writes a weight's
// gradient and attention's second product so. With the operands swapped they need no copy, and attention is one chain.
func isTurnedNext(s *lower.Site, from, to int) bool {
	user := s.OnlyUser()
	if user == nil || user.Op.Name != "stablehlo.transpose" {
		return false
	}
	order := user.Ints("permutation")
	return len(order) > 0 && from <= order[len(order)-1] && order[len(order)-1] < to
}

// forAlgorithm rounds an operand to the 16 bits that an algorithm of one pass asks for, or widens it for sums in f64.
// Any other algorithm gets the full precision, which it only approaches.
func forAlgorithm(s *lower.Site, x *graph.Value, side string) *graph.Value {
	if !s.Has("algorithm") || !x.DType.IsFloat() {
		return x
	}
	algorithm := s.Fields("algorithm")
	dtype := func(name string) tensor.DType {
		if t, ok := algorithm.Op.Attrs[name].(*syntax.Type); ok {
			return t.DType()
		}
		return tensor.Invalid
	}
	if to := dtype(side + "_precision_type"); (to == tensor.F16 || to == tensor.BF16) && algorithm.Int("num_primitive_operations") == 1 {
		x = s.Convert(x, to)
	}
	if dtype("accumulation_type") == tensor.F64 {
		return s.Convert(x, tensor.F64)
	}
	return x
}

func dotAxes(numbers *lower.Site, side string, x *graph.Value) (batch, free, inner []int) {
	batch, inner = axesIn(numbers, side+"_batching_dimensions"), axesIn(numbers, side+"_contracting_dimensions")
	return batch, graph.OtherAxes(x.Rank(), slices.Concat(batch, inner)), inner
}

func multiply(s *lower.Site, x, y *graph.Value, batch, contract int) *graph.Value {
	return inSumType(s, x, y, func(x, y *graph.Value) *graph.Value { return s.Dot(x, y, batch, contract) })
}

// inSumType computes a product in the result's type, unless that is narrower than the operands' floats.
func inSumType(s *lower.Site, x, y *graph.Value, product func(x, y *graph.Value) *graph.Value) *graph.Value {
	result := s.Result().DType()
	compute := result
	for _, operand := range []tensor.DType{x.DType, y.DType} {
		if operand.IsFloat() && operand != compute && compute != tensor.F64 {
			compute = tensor.F32
		}
		if operand == tensor.F64 {
			compute = operand
		}
	}
	if compute == tensor.Bool {
		compute = tensor.I64 // any count of true products but 0 is true
	}
	return s.Convert(product(s.Convert(x, compute), s.Convert(y, compute)), result)
}

// einsum also serves unary_einsum.
func einsum(s *lower.Site) *graph.Value {
	config, _ := s.Op.Attrs["einsum_config"].(string)
	left, right, explicit := strings.Cut(strings.ReplaceAll(config, " ", ""), "->")
	terms, args := strings.Split(left, ","), s.Args()
	if !explicit || strings.Contains(config, ".") {
		s.Unsupportedf("an einsum_config with an ellipsis or without a result")
	}
	if len(terms) != len(args) {
		s.Failf("%.60q does not describe %d operands", config, len(args))
	}
	return inSumType(s, args[0], args[len(args)-1], func(x, y *graph.Value) *graph.Value {
		operands := []nn.Labelled{{Value: x, Labels: []rune(terms[0])}, {Value: y, Labels: []rune(terms[len(terms)-1])}}
		return s.Einsum(operands[:len(terms)], []rune(right))
	})
}
