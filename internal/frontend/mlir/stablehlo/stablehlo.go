package stablehlo

import (
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/builtin"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// Dialect holds the ops.
var Dialect = lower.Dialect{Ops: map[string]lower.Rule{
	"stablehlo.constant": lower.Constant,
	"stablehlo.return":   builtin.Return,

	"stablehlo.add":                    binary(withBoolsAs(graph.OpAdd, graph.OpOr)),
	"stablehlo.subtract":               binary(lower.Primitive2(graph.OpSub)),
	"stablehlo.multiply":               binary(withBoolsAs(graph.OpMul, graph.OpAnd)),
	"stablehlo.divide":                 binary(lower.Primitive2(graph.OpDiv)),
	"stablehlo.remainder":              binary(lower.Primitive2(graph.OpRem)),
	"stablehlo.power":                  binary(lower.Power),
	"stablehlo.minimum":                binary(lower.Primitive2(graph.OpMin)),
	"stablehlo.maximum":                binary(maximum),
	"stablehlo.and":                    binary(lower.Primitive2(graph.OpAnd)),
	"stablehlo.or":                     binary(lower.Primitive2(graph.OpOr)),
	"stablehlo.xor":                    binary(lower.Primitive2(graph.OpXor)),
	"stablehlo.shift_left":             binary(lower.Primitive2(graph.OpShl)),
	"stablehlo.shift_right_arithmetic": binary(shiftRight(true)),
	"stablehlo.shift_right_logical":    binary(shiftRight(false)),

	"stablehlo.not":                   primitive(graph.OpNot),
	"stablehlo.negate":                primitive(graph.OpNeg),
	"stablehlo.abs":                   primitive(graph.OpAbs),
	"stablehlo.floor":                 primitive(graph.OpFloor),
	"stablehlo.ceil":                  primitive(graph.OpCeil),
	"stablehlo.round_nearest_even":    primitive(graph.OpRound),
	"stablehlo.sqrt":                  primitive(graph.OpSqrt),
	"stablehlo.exponential":           primitive(graph.OpExp),
	"stablehlo.exponential_minus_one": primitive(graph.OpExpm1),
	"stablehlo.log":                   primitive(graph.OpLog),
	"stablehlo.log_plus_one":          primitive(graph.OpLog1p),
	"stablehlo.tanh":                  primitive(graph.OpTanh),
	"stablehlo.logistic":              primitive(graph.OpLogistic),
	"stablehlo.sine":                  primitive(graph.OpSin),
	"stablehlo.cosine":                primitive(graph.OpCos),
	"stablehlo.tan":                   unary(lower.Tan),
	"stablehlo.rsqrt":                 unary(lower.Rsqrt),
	"stablehlo.cbrt":                  unary(lower.Cbrt),
	"stablehlo.round_nearest_afz":     unary(lower.RoundAway),
	"stablehlo.is_finite":             unary(lower.IsFinite),
	"stablehlo.popcnt":                unary(lower.PopCount),
	"stablehlo.count_leading_zeros":   unary(lower.LeadingZeros),
	"stablehlo.sign":                  unary(sign),
	"stablehlo.convert":               unary(convert),

	"stablehlo.compare": lower.Binary(compare).Rule(syntax.Format("$comparison_direction , operands (? , $compare_type ?) attrs : types")),
	"stablehlo.select":  lower.Op(plain, 3, lower.Select).Moving(),
	"stablehlo.fma":     lower.Op(plain, 3, multiplyAdd),
	"stablehlo.clamp":   lower.Op(plain, 3, clamp),

	"stablehlo.reshape":          lower.Op(plain, 1, reshape).Moving(),
	"stablehlo.transpose":        lower.Op(with(", dims = $permutation"), 1, transpose).Moving(),
	"stablehlo.broadcast_in_dim": lower.Op(with(", dims = $broadcast_dimensions"), 1, broadcast).Moving(),
	"stablehlo.concatenate":      lower.Op(with(", dim = $dimension"), lower.Variadic, concatenate).Moving(),
	"stablehlo.iota":             lower.Op(with("dim = $iota_dimension"), 0, indices),
	"stablehlo.slice":            lower.Op(sliceForm, 1, slice).Moving(),

	"stablehlo.get_dimension_size":       lower.Op(with(", dim = $dimension"), 1, dimensionSize).Whole(),
	"stablehlo.dynamic_broadcast_in_dim": lower.Op(with(", dims = $broadcast_dimensions"), 2, dynamicBroadcast).Moving(),
	"stablehlo.dynamic_iota":             lower.Op(with(", dim = $iota_dimension"), 1, dynamicIndices),

	"stablehlo.convolution": lower.Op(convolutionForm, 2, convolution),
	"stablehlo.dot":         lower.Op(with("(? , precision = $precision_config ?)"), 2, dot),
	"stablehlo.dot_general": lower.Op(dotGeneralForm, 2, dotGeneral),
	"stablehlo.reduce":      withBody(reduceForm, reduce),
}}

// with returns the form that has something between the operands and the usual ending.
func with(middle string) syntax.Form { return syntax.Format("operands " + middle + " attrs : types") }

var (
	plain    = with("")
	operands = syntax.Format("operands")
	ending   = syntax.Format("attrs : types")
)
