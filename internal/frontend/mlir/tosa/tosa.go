package tosa

import (
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/builtin"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// Dialect holds the ops, and the type of a shape.
var Dialect = lower.Dialect{Types: map[string]syntax.TypeForm{"!tosa.shape": nil}, Ops: map[string]lower.Rule{
	"tosa.argmax":              op(1, argExtreme(graph.OpMax)),
	"tosa.argmin":              op(1, argExtreme(graph.OpMin)),
	"tosa.avg_pool2d":          op(3, averagePool),
	"tosa.avg_pool2d_adaptive": op(6, averagePool),
	"tosa.conv2d":              op(5, convolution(2)),
	"tosa.conv3d":              op(5, convolution(3)),
	"tosa.depthwise_conv2d":    op(5, depthwiseConvolution),
	"tosa.fft2d":               opOfSeveral(2, fft),
	"tosa.matmul":              op(4, matMul(0, 1, 2)),
	"tosa.matmul_t":            op(4, matMul(0, 2, 1)),
	"tosa.max_pool2d":          op(1, maxPool),
	"tosa.max_pool2d_adaptive": op(4, maxPool),
	"tosa.rfft2d":              opOfSeveral(1, realFFT),
	"tosa.transpose_conv2d":    op(5, transposedConvolution),

	"tosa.abs":         primitive(graph.OpAbs),
	"tosa.bitwise_not": primitive(graph.OpNot),
	"tosa.ceil":        primitive(graph.OpCeil),
	"tosa.clamp":       op(1, clamp),
	"tosa.clz":         unary(lower.LeadingZeros),
	"tosa.cos":         primitive(graph.OpCos),
	"tosa.erf":         primitive(graph.OpErf),
	"tosa.exp":         primitive(graph.OpExp),
	"tosa.floor":       primitive(graph.OpFloor),
	"tosa.log":         primitive(graph.OpLog),
	"tosa.logical_not": primitive(graph.OpNot),
	"tosa.negate":      op(3, negate),
	"tosa.reciprocal":  unary((*lower.Site).Reciprocal),
	"tosa.rsqrt":       unary(lower.Rsqrt),
	"tosa.sigmoid":     primitive(graph.OpLogistic),
	"tosa.sin":         primitive(graph.OpSin),
	"tosa.tanh":        primitive(graph.OpTanh),

	"tosa.add":                    primitive(graph.OpAdd),
	"tosa.arithmetic_right_shift": binary(arithmeticShift),
	"tosa.bitwise_and":            primitive(graph.OpAnd),
	"tosa.bitwise_or":             primitive(graph.OpOr),
	"tosa.bitwise_xor":            primitive(graph.OpXor),
	"tosa.equal":                  primitive(graph.OpEq),
	"tosa.greater":                binary(comparison("gt")),
	"tosa.greater_equal":          binary(comparison("ge")),
	"tosa.intdiv":                 primitive(graph.OpDiv),
	"tosa.logical_and":            primitive(graph.OpAnd),
	"tosa.logical_left_shift":     primitive(graph.OpShl),
	"tosa.logical_or":             primitive(graph.OpOr),
	"tosa.logical_right_shift":    binary(logicalShift),
	"tosa.logical_xor":            primitive(graph.OpXor),
	"tosa.maximum":                binary(extreme(graph.OpMax)),
	"tosa.minimum":                binary(extreme(graph.OpMin)),
	"tosa.mul":                    op(3, multiply),
	"tosa.pow":                    binary(lower.Power),
	"tosa.select":                 primitive(graph.OpSelect),
	"tosa.sub":                    primitive(graph.OpSub),

	"tosa.reduce_all":     op(1, reduction(graph.OpMin)),
	"tosa.reduce_any":     op(1, reduction(graph.OpMax)),
	"tosa.reduce_max":     op(1, reduction(graph.OpMax)),
	"tosa.reduce_min":     op(1, reduction(graph.OpMin)),
	"tosa.reduce_product": op(1, reduction(graph.OpMul)),
	"tosa.reduce_sum":     op(1, reduction(graph.OpAdd)),

	"tosa.concat":    op(lower.Variadic, concat),
	"tosa.gather":    op(2, gather),
	"tosa.identity":  op(1, func(s site) *graph.Value { return s.Arg(0) }),
	"tosa.pad":       op(3, pad),
	"tosa.reshape":   op(2, func(s site) *graph.Value { return s.ReshapeInferring(s.Arg(0), s.shape(1)) }),
	"tosa.resize":    op(4, resize),
	"tosa.reverse":   op(1, func(s site) *graph.Value { return s.Reverse(s.Arg(0), s.axis()) }),
	"tosa.scatter":   op(3, scatter),
	"tosa.slice":     op(3, slice),
	"tosa.tile":      op(2, tile),
	"tosa.transpose": op(1, transpose),

	"tosa.apply_scale": op(3, applyScale),
	"tosa.cast":        op(1, cast),
	"tosa.rescale":     op(5, rescale),
	"tosa.table":       op(2, table),

	"tosa.add_shape":          onSizes(func(_ site, x, y dim.Expr) dim.Expr { return x.Add(y) }),
	"tosa.assert_equal_shape": whole(form, 2, assertEqualShape),
	"tosa.concat_shape":       shapeOp(lower.Variadic, concatShapes),
	"tosa.const_shape":        shapeOp(0, func(s site) dim.Shape { return dim.Fixed(s.Ints("values")...) }),
	"tosa.dim":                shapeOp(1, func(s site) dim.Shape { return dim.Shape{s.Arg(0).Shape[s.axis()]} }),
	"tosa.div_ceil_shape":     onSizes(division(dim.CeilDiv)),
	"tosa.div_floor_shape":    onSizes(division(dim.Div)),
	"tosa.exp2_shape":         onFixedSizes(0, maxExponent, func(n int64) int { return 1 << n }),
	"tosa.log2_ceil_shape":    onFixedSizes(1, graph.MaxElements, func(n int64) int { return bitLength(n - 1) }),
	"tosa.log2_floor_shape":   onFixedSizes(1, graph.MaxElements, func(n int64) int { return bitLength(n) - 1 }),
	"tosa.max_shape":          onSizes(func(_ site, x, y dim.Expr) dim.Expr { return dim.Max(x, y) }),
	"tosa.min_shape":          onSizes(func(_ site, x, y dim.Expr) dim.Expr { return dim.Min(x, y) }),
	"tosa.mod_shape":          onSizes(division(dim.Mod)),
	"tosa.mul_shape":          onSizes(func(_ site, x, y dim.Expr) dim.Expr { return x.Mul(y) }),
	"tosa.slice_shape":        shapeOp(3, sliceShape),
	"tosa.sub_shape":          onSizes(func(_ site, x, y dim.Expr) dim.Expr { return x.Sub(y) }),

	"tosa.cond_if":        whole(ifForm, lower.Variadic, branch),
	"tosa.const":          whole(form, 0, constant),
	"tosa.custom":         whole(form, lower.Variadic, custom),
	"tosa.variable":       {Form: variableForm, Role: lower.Global},
	"tosa.variable_read":  whole(syntax.Format("$name attrs : types"), 0, readVariable),
	"tosa.variable_write": whole(syntax.Format("$name , operands attrs : type"), 1, writeVariable),
	"tosa.while_loop":     whole(whileForm, lower.Variadic, loop),
	yield:                 builtin.Return,
}}

var operands, signature = syntax.Format("operands"), syntax.Format("attrs : types")

// form reads attributes in a dictionary, and the newer name(value) and name<ENUMERATOR>.
func form(p *syntax.Parser, op *syntax.Op) {
	operands(p, op)
	for !p.At("{") && !p.At(":") {
		name := p.Word()
		if op.Attrs[name] != nil {
			p.Failf("the attribute %.60q is given twice", name)
		}
		if p.At("<") {
			op.Attrs[name] = p.BareAttr()
			continue
		}
		p.Expect("(")
		op.Attrs[name] = p.Attr()
		p.Expect(")")
	}
	signature(p, op)
}

func custom(s site) []lower.Value {
	s.Unsupportedf("the custom operator %.60q of %.60q", s.Op.Attrs["operator_name"], s.Op.Attrs["domain_name"])
	return nil
}
