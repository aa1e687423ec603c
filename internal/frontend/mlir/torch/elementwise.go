package torch

import (
	"math"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

var elementwise = table{
	"abs":                   unary(primitive(graph.OpAbs)),
	"neg neg.int neg.float": unary(primitive(graph.OpNeg)),
	"bitwise_not __not__":   unary(primitive(graph.OpNot)),
	"sign sgn":              unary(sign),
	"square":                unary(nn.Builder.Square),
	"ceil ceil.float":       rounding(graph.OpCeil),
	"floor":                 rounding(graph.OpFloor),
	"round":                 rounding(graph.OpRound),
	"trunc":                 rounding(graph.OpTrunc),
	"round.decimals":        op(2, roundDecimals),
	"frac": function(func(b nn.Builder, x *graph.Value) *graph.Value {
		return b.Apply(graph.OpSub, x, b.Apply(graph.OpTrunc, x))
	}),
	"sqrt sqrt.int":           function(primitive(graph.OpSqrt)),
	"rsqrt":                   op(1, func(c call) *graph.Value { return lower.Rsqrt(c.Site, c.real(0)) }),
	"reciprocal":              function(nn.Builder.Reciprocal),
	"exp":                     function(primitive(graph.OpExp)),
	"exp2":                    function(func(b nn.Builder, x *graph.Value) *graph.Value { return b.Apply(graph.OpPow, b.Like(x, 2), x) }),
	"expm1 special_expm1":     function(primitive(graph.OpExpm1)),
	"log":                     function(nn.Builder.Log),
	"log2":                    logarithm(math.Log2E),
	"log10":                   logarithm(math.Log10E),
	"log1p":                   function(primitive(graph.OpLog1p)),
	"erf":                     function(primitive(graph.OpErf)),
	"sin":                     function(primitive(graph.OpSin)),
	"cos":                     function(primitive(graph.OpCos)),
	"tan":                     function(nn.Builder.Tan),
	"asin":                    function(nn.Builder.Asin),
	"acos":                    function(nn.Builder.Acos),
	"atan":                    function(primitive(graph.OpAtan)),
	"sinh":                    function(nn.Builder.Sinh),
	"cosh":                    function(nn.Builder.Cosh),
	"tanh":                    function(primitive(graph.OpTanh)),
	"asinh":                   function(nn.Builder.Asinh),
	"acosh":                   function(nn.Builder.Acosh),
	"atanh":                   function(nn.Builder.Atanh),
	"deg2rad":                 function(func(b nn.Builder, x *graph.Value) *graph.Value { return b.Scale(x, math.Pi/180) }),
	"rad2deg":                 function(func(b nn.Builder, x *graph.Value) *graph.Value { return b.Scale(x, 180/math.Pi) }),
	"add.Tensor add.Scalar":   op(3, func(c call) *graph.Value { return add(c, c.promoted(0), c.timesAlpha(1, 2)) }),
	"sub.Tensor sub.Scalar":   op(3, func(c call) *graph.Value { return c.Elementwise(graph.OpSub, c.promoted(0), c.timesAlpha(1, 2)) }),
	"rsub.Tensor rsub.Scalar": op(3, func(c call) *graph.Value { return c.Elementwise(graph.OpSub, c.promoted(1), c.timesAlpha(0, 2)) }),
	"addcmul":                 addScaled(graph.OpMul),
	"addcdiv":                 addScaled(graph.OpDiv),
	"lerp.Tensor lerp.Scalar": op(3, lerp),
	"erfc":                    function(nn.Builder.Erfc),
	"erfinv":                  function(nn.Builder.ErfInv),
	"lgamma":                  function(nn.Builder.Lgamma),
	"digamma":                 function(nn.Builder.Digamma),
	"atan2":                   binary(func(c call, y, x *graph.Value) *graph.Value { return c.Atan2(y, x) }),
	"logaddexp":               binary(logAddExp),
	"hypot":                   binary(hypot),

	"add add.int add.float add.float_int":            binary(add),
	"sub sub.int sub.float":                          binary(apply(graph.OpSub)),
	"mul.Tensor mul.Scalar mul mul.int mul.float":    binary(multiply),
	"mul.int_float mul.float_int":                    binary(multiply),
	"pow.Tensor_Tensor pow.Tensor_Scalar pow.Scalar": binary(power),
	"pow.int pow.float pow.int_float pow.float_int":  binary(power),
	"maximum max.other clamp_min clamp_min.Tensor":   binary(apply(graph.OpMax)),
	"minimum min.other clamp_max clamp_max.Tensor":   binary(apply(graph.OpMin)),
	"prim.max.int sym_max":                           binary(apply(graph.OpMax)),
	"prim.min.int sym_min":                           binary(apply(graph.OpMin)),
	"fmax":                                           binary(ignoringNaN(graph.OpMax)),
	"fmin":                                           binary(ignoringNaN(graph.OpMin)),
	"copysign.Tensor copysign.Scalar":                binary(func(c call, x, y *graph.Value) *graph.Value { return lower.CopySign(c.Site, x, y) }),
	"clamp clamp.Tensor clip clip.Tensor hardtanh":   op(3, clamp),
	"where.self where.Scalar where.ScalarSelf":       op(3, where),
	"where.ScalarOther":                              op(3, where),
	"masked_fill.Scalar masked_fill.Tensor":          op(3, func(c call) *graph.Value { return c.Elementwise(graph.OpSelect, c.Arg(1), c.own(2), c.own(0)) }),
	"nan_to_num":                                     op(4, nanToNumber),
}

type (
	unaryFunc  = func(b nn.Builder, x *graph.Value) *graph.Value
	binaryFunc = func(c call, x, y *graph.Value) *graph.Value
)

func primitive(o graph.Op) unaryFunc {
	return func(b nn.Builder, x *graph.Value) *graph.Value { return b.Apply(o, x) }
}

func apply(o graph.Op) binaryFunc {
	return func(c call, x, y *graph.Value) *graph.Value { return c.Apply(o, x, y) }
}

func unary(f unaryFunc) lower.Rule {
	return op(1, func(c call) *graph.Value { return f(c.Builder, c.promoted(0)) })
}

// function is unary for an operator that gives floats.
func function(f unaryFunc) lower.Rule {
	return op(1, func(c call) *graph.Value { return f(c.Builder, c.real(0)) })
}

func binary(f binaryFunc) lower.Rule {
	return op(2, func(c call) *graph.Value {
		both := c.Align(c.promoted(0), c.promoted(1))
		return f(c, both[0], both[1])
	})
}

func rounding(o graph.Op) lower.Rule {
	return op(1, func(c call) *graph.Value {
		if !c.Arg(0).DType.IsFloat() {
			return c.Arg(0)
		}
		return c.Apply(o, c.Arg(0))
	})
}

func roundDecimals(c call) *graph.Value {
	there, back := graph.OpMul, graph.OpDiv
	if c.integer(1) < 0 {
		there, back = back, there
	}
	unit := math.Pow(10, math.Abs(c.float(1)))
	return c.WithNumber(back, c.Apply(graph.OpRound, c.WithNumber(there, c.real(0), unit)), unit)
}

func logarithm(factor float64) lower.Rule {
	return function(func(b nn.Builder, x *graph.Value) *graph.Value { return b.Scale(b.Log(x), factor) })
}

// sign gives 0 for NaN.
func sign(b nn.Builder, x *graph.Value) *graph.Value {
	if x.DType == tensor.Bool {
		return x
	}
	zero := b.Like(x, 0)
	return b.Apply(graph.OpSub, b.Convert(b.Apply(graph.OpLt, zero, x), x.DType), b.Convert(b.Apply(graph.OpLt, x, zero), x.DType))
}

func add(c call, x, y *graph.Value) *graph.Value {
	if x.DType == tensor.Bool {
		return c.Elementwise(graph.OpOr, x, y)
	}
	return c.Elementwise(graph.OpAdd, x, y)
}

func multiply(c call, x, y *graph.Value) *graph.Value {
	if x.DType == tensor.Bool {
		return c.Elementwise(graph.OpAnd, x, y)
	}
	return c.Elementwise(graph.OpMul, x, y)
}

// is reports whether an operand is a constant number.
func (c call) is(i int, number float64) bool {
	known := c.Arg(i).Splat()
	return known != nil && known.Float(0) == number
}

func (c call) timesAlpha(i, alpha int) *graph.Value { return c.scaled(c.promoted(i), alpha) }

// scaled multiplies x by an operand that is usually 1.
func (c call) scaled(x *graph.Value, factor int) *graph.Value {
	if c.is(factor, 1) {
		return x
	}
	return multiply(c, x, c.as(c.scalar(factor), x.DType))
}

func addScaled(o graph.Op) lower.Rule {
	return op(4, func(c call) *graph.Value {
		return add(c, c.promoted(0), c.Elementwise(o, c.timesAlpha(1, 3), c.promoted(2)))
	})
}

// lerp starts from the nearer end, so that both ends are exact.
func lerp(c call) *graph.Value {
	all := c.Align(c.real(0), c.real(1), c.real(2))
	start, end, weight := all[0], all[1], all[2]
	near := c.WithNumber(graph.OpLt, c.Apply(graph.OpAbs, weight), 0.5)
	weight = c.Apply(graph.OpSelect, near, weight, c.WithNumber(graph.OpSub, weight, 1))
	return add(c, c.Apply(graph.OpSelect, near, start, end), multiply(c, weight, c.Apply(graph.OpSub, end, start)))
}

func logAddExp(c call, x, y *graph.Value) *graph.Value {
	gap := c.Apply(graph.OpSelect, c.Apply(graph.OpEq, x, y), c.Like(x, 0), c.Apply(graph.OpAbs, c.Apply(graph.OpSub, x, y)))
	return add(c, c.Apply(graph.OpMax, x, y), c.Apply(graph.OpLog1p, c.Apply(graph.OpExp, c.Apply(graph.OpNeg, gap))))
}

func hypot(c call, x, y *graph.Value) *graph.Value {
	return c.Apply(graph.OpSqrt, add(c, c.Square(c.Convert(x, tensor.F64)), c.Square(c.Convert(y, tensor.F64))))
}

func power(c call, x, y *graph.Value) *graph.Value {
	switch {
	case x.DType.IsFloat() && c.is(1, 0.5):
		return c.Apply(graph.OpSqrt, x)
	case x.DType.IsFloat() && c.is(1, -0.5):
		return lower.Rsqrt(c.Site, x)
	}
	return lower.Power(c.Site, x, y)
}

func ignoringNaN(o graph.Op) binaryFunc {
	return func(c call, x, y *graph.Value) *graph.Value {
		return c.Apply(o, c.Apply(graph.OpSelect, c.IsNaN(x), y, x), c.Apply(graph.OpSelect, c.IsNaN(y), x, y))
	}
}

func clamp(c call) *graph.Value {
	x := c.own(0)
	for i, o := range []graph.Op{graph.OpMax, graph.OpMin} {
		if c.given(1 + i) {
			x = c.Elementwise(o, x, c.own(1+i))
		}
	}
	return x
}

func where(c call) *graph.Value {
	return c.Elementwise(graph.OpSelect, c.Convert(c.Arg(0), tensor.Bool), c.own(1), c.own(2))
}

var largest = map[tensor.DType]float64{tensor.F16: 65504, tensor.BF16: 0x1.fep127, tensor.F32: math.MaxFloat32, tensor.F64: math.MaxFloat64}

func nanToNumber(c call) *graph.Value {
	x := c.Arg(0)
	if !x.DType.IsFloat() {
		return x
	}
	y := c.Apply(graph.OpSelect, c.IsNaN(x), c.Like(x, c.floatOr(1, 0)), x)
	for i, sign := range []float64{1, -1} {
		y = c.Apply(graph.OpSelect, c.WithNumber(graph.OpEq, x, sign*math.Inf(1)), c.Like(x, c.floatOr(2+i, sign*largest[x.DType])), y)
	}
	return y
}
