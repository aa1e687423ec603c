package onnx

import (
	"math"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

var elementwiseOperators = table{
	"Abs":            primitive(graph.OpAbs),
	"Acos":           floatUnary(nn.Builder.Acos),
	"Acosh":          floatUnary(nn.Builder.Acosh),
	"Add":            primitive(graph.OpAdd),
	"And":            primitive(graph.OpAnd),
	"Asin":           floatUnary(nn.Builder.Asin),
	"Asinh":          floatUnary(nn.Builder.Asinh),
	"Atan":           primitive(graph.OpAtan),
	"Atanh":          floatUnary(nn.Builder.Atanh),
	"BitCast":        {1, bitCast},
	"BitShift":       {2, bitShift},
	"BitwiseAnd":     primitive(graph.OpAnd),
	"BitwiseNot":     primitive(graph.OpNot),
	"BitwiseOr":      primitive(graph.OpOr),
	"BitwiseXor":     primitive(graph.OpXor),
	"Cast":           {1, cast},
	"CastLike":       {2, castLike},
	"Ceil":           primitive(graph.OpCeil),
	"Clip":           {3, clip},
	"Cos":            primitive(graph.OpCos),
	"Cosh":           floatUnary(nn.Builder.Cosh),
	"Div":            primitive(graph.OpDiv),
	"Equal":          primitive(graph.OpEq),
	"Erf":            primitive(graph.OpErf),
	"Exp":            primitive(graph.OpExp),
	"Expm1":          primitive(graph.OpExpm1),
	"Floor":          primitive(graph.OpFloor),
	"Greater":        swapped(graph.OpLt),
	"GreaterOrEqual": swapped(graph.OpLe),
	"IsInf":          {1, isInf},
	"IsNaN":          unary(nn.Builder.IsNaN),
	"Less":           primitive(graph.OpLt),
	"LessOrEqual":    primitive(graph.OpLe),
	"Log":            unary(nn.Builder.Log),
	"Log1p":          primitive(graph.OpLog1p),
	"Max":            variadic(graph.OpMax),
	"Mean":           {many, mean},
	"Min":            variadic(graph.OpMin),
	"Mod":            {2, mod},
	"Mul":            primitive(graph.OpMul),
	"Neg":            primitive(graph.OpNeg),
	"Not":            primitive(graph.OpNot),
	"Or":             primitive(graph.OpOr),
	"Pow":            dyadic(nn.Builder.Pow),
	"Reciprocal":     floatUnary(nn.Builder.Reciprocal),
	"Round":          primitive(graph.OpRound),
	"Sign":           unary(nn.Builder.Sign),
	"Sin":            primitive(graph.OpSin),
	"Sinh":           floatUnary(nn.Builder.Sinh),
	"Sqrt":           primitive(graph.OpSqrt),
	"Sub":            primitive(graph.OpSub),
	"Sum":            {many, sum},
	"Tan":            floatUnary(nn.Builder.Tan),
	"Where":          primitive(graph.OpSelect),
	"Xor":            primitive(graph.OpXor),
}

func swapped(op graph.Op) operator {
	return operator{2, func(n *node) *graph.Value { return n.Elementwise(op, n.in(1), n.in(0)) }}
}

func variadic(op graph.Op) operator {
	return operator{many, func(n *node) *graph.Value {
		result := n.in(0)
		for _, x := range n.all()[1:] {
			result = n.Elementwise(op, result, x)
		}
		return result
	}}
}

func wideSum(n *node) *graph.Value {
	total := n.Widen(n.in(0))
	for _, x := range n.all()[1:] {
		total = n.Elementwise(graph.OpAdd, total, n.Widen(x))
	}
	return total
}

func sum(n *node) *graph.Value { return n.Convert(wideSum(n), n.in(0).DType) }

func mean(n *node) *graph.Value {
	return n.Convert(n.WithNumber(graph.OpDiv, wideSum(n), float64(len(n.inputs))), n.floatInput().DType)
}

func mod(n *node) *graph.Value {
	if n.flag("fmod") {
		return n.Elementwise(graph.OpRem, n.in(0), n.in(1))
	}
	return n.FloorMod(n.in(0), n.in(1))
}

func castTo(n *node, dtype tensor.DType) *graph.Value {
	directions := map[string]nn.PowerRounding{"up": nn.PowerAbove, "down": nn.PowerBelow, "nearest": nn.NearestPower}
	return n.Cast(n.in(0), dtype, nn.Rounding{Saturate: n.integer("saturate", 1) != 0, Power: choice(n, "round_mode", "up", directions)})
}

func cast(n *node) *graph.Value { return castTo(n, n.elementType(n.required("to", kindInt).integer)) }

func castLike(n *node) *graph.Value { return castTo(n, n.in(1).DType) }

func clip(n *node) *graph.Value {
	x := n.in(0)
	if n.opset < 11 && len(n.inputs) == 1 {
		return n.Clamp(x, n.float("min", -math.MaxFloat32), n.float("max", math.MaxFloat32))
	}
	for i, op := range []graph.Op{graph.OpMax, graph.OpMin} {
		if n.optional(1+i) != nil {
			x = n.Elementwise(op, x, n.scalar(1+i))
		}
	}
	return x
}

func isInf(n *node) *graph.Value {
	x := n.floatInput()
	negative, positive := n.integer("detect_negative", 1) != 0, n.integer("detect_positive", 1) != 0
	switch {
	case negative && positive:
		return n.WithNumber(graph.OpEq, n.Apply(graph.OpAbs, x), math.Inf(1))
	case negative:
		return n.WithNumber(graph.OpEq, x, math.Inf(-1))
	case positive:
		return n.WithNumber(graph.OpEq, x, math.Inf(1))
	}
	return n.Fill(n.Integer(tensor.Bool, 0), x.Shape)
}

func bitCast(n *node) *graph.Value {
	x, to := n.in(0), n.elementType(n.required("to", kindInt).integer)
	if x.DType == tensor.Bool {
		x = n.Convert(x, tensor.U8)
	}
	if to == tensor.Bool {
		return n.Convert(n.Bitcast(x, tensor.U8), to)
	}
	return n.Bitcast(x, to)
}

func bitShift(n *node) *graph.Value {
	op := choice(n, "direction", "", map[string]graph.Op{"LEFT": graph.OpShl, "RIGHT": graph.OpShr})
	return n.Elementwise(op, n.in(0), n.in(1))
}
