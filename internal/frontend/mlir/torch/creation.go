package torch

import (
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

// The operands that name a type, a layout, a device and so on are not read: the result's declared type says all that matters.
var creation = table{
	"zeros":                        op(5, filled(shapeAt(0), constant(0))),
	"ones":                         op(5, filled(shapeAt(0), constant(1))),
	"empty.memory_format":          op(6, filled(shapeAt(0), constant(0))),
	"empty_strided empty_permuted": op(6, filled(shapeAt(0), constant(0))),
	"full":                         op(6, filled(shapeAt(0), numberAt(1))),
	"new_zeros new_empty":          op(6, filled(shapeAt(1), constant(0))),
	"new_ones":                     op(6, filled(shapeAt(1), constant(1))),
	"new_empty_strided":            op(7, filled(shapeAt(1), constant(0))),
	"new_full":                     op(7, filled(shapeAt(1), numberAt(2))),
	"zeros_like empty_like":        op(6, filled(ownShape, constant(0))),
	"ones_like":                    op(6, filled(ownShape, constant(1))),
	"full_like":                    op(7, filled(ownShape, numberAt(1))),
	"zero":                         op(1, filled(ownShape, constant(0))),
	"fill.Scalar fill.Tensor":      op(2, filled(ownShape, numberAt(1))),

	"arange": op(5, func(c call) *graph.Value {
		return arange(c, c.Integer(tensor.I64, 0), c.scalar(0), c.Integer(tensor.I64, 1))
	}),
	"arange.start":      op(6, func(c call) *graph.Value { return arange(c, c.scalar(0), c.scalar(1), c.Integer(tensor.I64, 1)) }),
	"arange.start_step": op(7, func(c call) *graph.Value { return arange(c, c.scalar(0), c.scalar(1), c.scalar(2)) }),
	"prims.iota":        op(6, func(c call) *graph.Value { return progression(c, c.size(0), c.scalar(1), c.scalar(2)) }),
	"linspace":          op(7, linspace),
	"eye":               op(5, func(c call) *graph.Value { return c.Eye(c.size(0), c.size(0), 0) }),
	"eye.m":             op(6, func(c call) *graph.Value { return c.Eye(c.size(0), c.size(1), 0) }),
	"one_hot":           op(2, oneHot),

	"alias detach lift_fresh_copy alias_copy detach_copy resolve_conj resolve_neg positive":   converted(1),
	"prim.NumToTensor.Scalar sym_float Float.Scalar Float.bool Int.Scalar Int.float Int.bool": converted(1),
	"Bool.int Bool.float": converted(1),
	"clone contiguous type_as prims.convert_element_type": converted(2),
	"tensor.int tensor.float tensor.bool":                 converted(4),
	"scalar_tensor to.dtype to.other":                     converted(5),
	"to.device":                                           converted(6),
	"_to_copy":                                            converted(7),
	"to.dtype_layout":                                     converted(8),
	"copy":                                                op(3, func(c call) *graph.Value { return c.BroadcastTo(c.own(1), ownShape(c)) }),
}

func converted(operands int) lower.Rule {
	return op(operands, func(c call) *graph.Value { return c.own(0) })
}

func ownShape(c call) dim.Shape { return c.Arg(0).Shape }

func shapeAt(i int) func(call) dim.Shape { return func(c call) dim.Shape { return c.shape(i) } }

// shape reads a list of sizes, none of which may be negative.
func (c call) shape(i int) dim.Shape {
	shape := c.sizes(i)
	for _, size := range shape {
		c.Require(size, "a tensor cannot have the shape ", shape)
	}
	return shape
}

func constant(number float64) func(call) *graph.Value {
	return func(c call) *graph.Value { return c.Scalar(c.declared(0), number) }
}

func numberAt(i int) func(call) *graph.Value {
	return func(c call) *graph.Value { return c.as(c.scalar(i), c.declared(0)) }
}

func filled(shape func(call) dim.Shape, number func(call) *graph.Value) func(call) *graph.Value {
	return func(c call) *graph.Value { return c.Fill(number(c), shape(c)) }
}

func arange(c call, start, end, step *graph.Value) *graph.Value {
	if start.DType.IsFloat() || end.DType.IsFloat() || step.DType.IsFloat() {
		start, end, step = c.as(start, tensor.F64), c.as(end, tensor.F64), c.as(step, tensor.F64)
		return progression(c, c.lengthOr(func() dim.Expr { return c.Measure(c.Steps(start, end, step))[0] }), start, step)
	}
	stride, known := c.MeasureSigned(step)[0].Const()
	if !known || stride == 0 || max(stride, -stride) > dim.MaxSize {
		return progression(c, c.Measure(c.Steps(start, end, step))[0], start, step)
	}
	return progression(c, nn.Span{Start: c.MeasureSigned(start)[0], End: c.MeasureSigned(end)[0], Step: int(stride)}.Length(), start, step)
}

// lengthOr returns the declared length of the resulting vector, if that is fixed.
func (c call) lengthOr(measure func() dim.Expr) dim.Expr {
	if shape := c.Result().Shape; len(shape) == 1 && shape[0] != syntax.Dynamic {
		return dim.Const(shape[0])
	}
	return measure()
}

func progression(c call, length dim.Expr, start, step *graph.Value) *graph.Value {
	y := c.Count(start.DType, length)
	if known := step.Splat(); known == nil || known.Float(0) != 1 {
		y = multiply(c, y, step)
	}
	if known := start.Splat(); known == nil || known.Float(0) != 0 {
		y = add(c, y, start)
	}
	return y
}

// linspace counts from the nearer end, so that both ends are exact.
func linspace(c call) *graph.Value {
	start, end, count := c.as(c.scalar(0), tensor.F64), c.as(c.scalar(1), tensor.F64), c.size(2)
	step := c.WithSize(graph.OpDiv, c.Apply(graph.OpSub, end, start), dim.Max(count.Plus(-1), dim.Const(1)))
	i := c.Count(tensor.F64, count)
	fromEnd := add(c, end, multiply(c, c.WithSize(graph.OpSub, i, count.Plus(-1)), step))
	early := c.WithSize(graph.OpLt, i, dim.Max(dim.Div(count, dim.Const(2)), dim.Const(1)))
	return c.Apply(graph.OpSelect, early, progression(c, count, start, step), fromEnd)
}

func oneHot(c call) *graph.Value {
	if !c.size(1).NonNegative() {
		c.Unsupportedf("one_hot without a number of classes")
	}
	return c.OneHot(c.Convert(c.Arg(0), tensor.I64), c.Arg(0).Rank(), c.size(1))
}
