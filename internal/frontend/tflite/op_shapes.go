package tflite

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

var shapeRules = map[string]rule{
	"BROADCAST_ARGS": single(func(n *node) *graph.Value { return n.listed(nn.CommonShape(n.sizes(0), n.sizes(1))) }),
	"BROADCAST_TO":   single(func(n *node) *graph.Value { return n.BroadcastTo(n.in(0), n.sizes(1)) }),
	"CONCATENATION":  single(concatenation),
	"DENSIFY":        single(func(n *node) *graph.Value { return n.in(0) }),
	"EXPAND_DIMS":    single(expandDims),
	"FILL":           single(func(n *node) *graph.Value { return n.Fill(n.Reshape(n.in(1), nil), n.sizes(0)) }),
	"PACK":           single(pack),
	"RANGE":          single(numberRange),
	"RANK":           single(func(n *node) *graph.Value { return n.Integer(tensor.I32, int64(n.in(0).Rank())) }),
	"RESHAPE":        single(reshape),
	"SHAPE":          single(func(n *node) *graph.Value { return n.listed(n.in(0).Shape) }),
	"SQUEEZE":        single(squeeze),
	"TILE":           single(func(n *node) *graph.Value { return n.Tile(n.in(0), n.sizes(1)) }),
	"TRANSPOSE":      single(transpose),
	"ZEROS_LIKE":     single(func(n *node) *graph.Value { return n.Like(n.in(0), 0) }),
}

func (n *node) listed(shape dim.Shape) *graph.Value { return n.asOutput(n.Sizes(shape)) }

func (n *node) asOutput(v *graph.Value) *graph.Value { return n.Convert(v, n.output().dtype()) }

func reshape(n *node) *graph.Value {
	x := n.in(0)
	if !n.has(1) || n.in(1).Rank() != 1 {
		sizes := n.options.ints(0, "new_shape")
		if slices.Equal(sizes, []int{0}) { // how old models spell a scalar
			sizes = nil
		}
		return n.ReshapeInferring(x, dim.Fixed(sizes...))
	}
	sizes := n.numbers(1)
	if slices.ContainsFunc(sizes, func(size dim.Expr) bool { return size.Is(-1) }) {
		return n.ReshapeInferring(x, sizes)
	}
	// Any size that comes at run time may turn out to be the -1.
	given, shape := dim.Const(1), make(dim.Shape, len(sizes))
	n.CheckType(graph.Type{DType: x.DType, Shape: magnitudes(sizes)})
	for _, size := range magnitudes(sizes) {
		given = given.Mul(size)
	}
	for i, size := range sizes {
		shape[i] = size
		if !size.NonNegative() {
			shape[i] = n.Abridge(dim.Max(size, dim.Less(size, dim.Const(0)).Mul(dim.Div(x.Shape.Count(), dim.Max(given, dim.Const(1))))))
		}
	}
	return n.Reshape(x, shape)
}

func magnitudes(numbers []dim.Expr) (all dim.Shape) {
	for _, number := range numbers {
		all = append(all, dim.Max(number, number.Times(-1)))
	}
	return all
}

func squeeze(n *node) *graph.Value {
	x := n.in(0)
	axes := n.axes(n.options.ints(0, "squeeze_dims"), x.Rank())
	if len(axes) > 0 {
		return n.Squeeze(x, axes)
	}
	for axis, size := range x.Shape {
		if !size.IsConst() {
			n.Require(dim.Differ(size, dim.Const(1)).Plus(-1), "the rank that SQUEEZE leaves of ", x.Shape, " depends on a dynamic size: fix it with --dim or --shape")
		} else if size.Is(1) {
			axes = append(axes, axis)
		}
	}
	return n.Squeeze(x, axes)
}

func expandDims(n *node) *graph.Value {
	return n.Unsqueeze(n.in(0), []int{n.axis(n.knownInt(1), n.in(0).Rank()+1)})
}

func transpose(n *node) *graph.Value {
	x, order := n.in(0), n.knownInts(1)
	if len(order) != x.Rank() || len(n.axes(order, x.Rank())) != x.Rank() {
		n.Failf("%v is not an order of the axes of %s", order, x.Type)
	}
	for i, axis := range order {
		order[i] = n.axis(axis, x.Rank())
	}
	return n.Transpose(x, order)
}

func concatenation(n *node) *graph.Value {
	axis, parts := n.axis(n.options.int(0), n.in(0).Rank()), n.all()
	if n.options.enum(1) != noActivation {
		n.refuse("a fused activation")
	}
	for i, x := range n.inputs {
		if y := n.output(); x.isQuantized() && y.isQuantized() && (!slices.Equal(x.scales, y.scales) || !slices.Equal(x.zeros, y.zeros)) {
			parts[i] = n.quantize(n.real(i), y)
		}
	}
	return n.Concat(axis, parts...)
}

func pack(n *node) *graph.Value {
	first, parts := n.in(0), n.all()
	axis := n.axis(n.options.int(1), first.Rank()+1)
	for i, part := range parts {
		parts[i] = n.Unsqueeze(n.ranked(part, first.Rank()), []int{axis})
	}
	return n.Concat(axis, parts...)
}

func numberRange(n *node) *graph.Value {
	start, step := n.Reshape(n.in(0), nil), n.Reshape(n.in(2), nil)
	var length dim.Expr
	if start.DType.IsInteger() && step.Splat() != nil && step.Splat().Int(0) != 0 {
		length = nn.Span{Start: n.counted(n.numbers(0), 1)[0], End: n.counted(n.numbers(1), 1)[0], Step: n.knownInt(2)}.Length()
	} else {
		// The quotient is rounded to the operands' type, if that is a float, before it is rounded up.
		wide := func(v *graph.Value) *graph.Value {
			if v.DType.IsInteger() {
				return n.Convert(v, tensor.F64)
			}
			return v
		}
		steps := n.Apply(graph.OpDiv, wide(n.Apply(graph.OpSub, n.Reshape(n.in(1), nil), start)), wide(step))
		length = n.folder.Sizes(n.Convert(n.Apply(graph.OpCeil, steps), tensor.I64))[0]
	}
	return n.Elementwise(graph.OpAdd, n.Elementwise(graph.OpMul, n.Count(start.DType, length), step), start)
}
