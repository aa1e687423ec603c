package reference

import (
	"math"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// elementwise returns a function that computes element i of out.
func elementwise(op graph.Op, out *tensor.Tensor, args []*tensor.Tensor) func(i int) {
	x, y := args[0], args[len(args)-1]
	switch {
	case op == graph.OpSelect:
		return func(i int) { out.SetBits(i, args[2-x.Bits(i)].Bits(i)) }
	case op == graph.OpBitcast:
		return func(i int) { out.SetBits(i, x.Bits(i)) }
	case op == graph.OpConvert:
		return func(i int) { convert(out, x, i) }
	case op == graph.OpNot && x.DType() == tensor.Bool:
		return func(i int) { out.SetBits(i, 1-x.Bits(i)) }
	case x.DType().IsFloat():
		f := floatOp(op)
		return func(i int) { out.SetFloat(i, f(x.Float(i), y.Float(i))) }
	case x.DType().IsSigned():
		f := integerOp[int64](op)
		return func(i int) { out.SetInt(i, f(x.Int(i), y.Int(i))) }
	}
	f := integerOp[uint64](op)
	return func(i int) { out.SetBits(i, f(x.Bits(i), y.Bits(i))) }
}

func convert(out, x *tensor.Tensor, i int) {
	switch {
	case x.DType().IsFloat():
		out.SetFloat(i, x.Float(i))
	case x.DType() == tensor.U64 && x.Int(i) < 0 && out.DType().IsFloat():
		// Half of it fits an int64, and rounds alike if the lost bit leaves a trace.
		out.SetInt(i, int64(x.Bits(i)>>1|x.Bits(i)&1))
		out.SetFloat(i, 2*out.Float(i))
	default:
		out.SetInt(i, x.Int(i))
	}
}

var floatFuncs = map[graph.Op]func(float64) float64{
	graph.OpAbs:      math.Abs,
	graph.OpFloor:    math.Floor,
	graph.OpCeil:     math.Ceil,
	graph.OpTrunc:    math.Trunc,
	graph.OpRound:    math.RoundToEven,
	graph.OpSqrt:     math.Sqrt,
	graph.OpExp:      math.Exp,
	graph.OpExpm1:    math.Expm1,
	graph.OpLog:      log,
	graph.OpLog1p:    math.Log1p,
	graph.OpTanh:     math.Tanh,
	graph.OpErf:      math.Erf,
	graph.OpLogistic: logistic,
	graph.OpSin:      math.Sin,
	graph.OpCos:      math.Cos,
	graph.OpAtan:     math.Atan,
}

// A denormal times 2^denormalShift is normal. On amd64 math.Log, which math.Pow calls, is wrong for denormals.
const denormalShift = 64

func isDenormal(x float64) bool { return x > 0 && x < 0x1p-1022 }

func log(x float64) float64 {
	if isDenormal(x) {
		return math.Log(math.Ldexp(x, denormalShift)) - denormalShift*math.Ln2
	}
	return math.Log(x)
}

func pow(x, y float64) float64 {
	if isDenormal(x) && math.Abs(y) < 2 { // beyond that the power is 0 or infinite
		return math.Pow(math.Ldexp(x, denormalShift), y) * math.Exp2(-denormalShift*y)
	}
	return math.Pow(x, y)
}

func logistic(x float64) float64 {
	if x < 0 { // where exp(-x) may overflow
		return math.Exp(x) / (1 + math.Exp(x))
	}
	return 1 / (1 + math.Exp(-x))
}

// floatOp returns an op's meaning. One with a single operand ignores the second.
func floatOp(op graph.Op) func(x, y float64) float64 {
	switch op {
	case graph.OpDiv:
		return func(x, y float64) float64 { return x / y }
	case graph.OpRem:
		return math.Mod
	case graph.OpPow:
		return pow
	}
	if f := floatFuncs[op]; f != nil {
		return func(x, _ float64) float64 { return f(x) }
	}
	return numberOp[float64](op)
}

// integerOp works on operands extended to 64 bits; storing the result wraps it.
func integerOp[T int64 | uint64](op graph.Op) func(x, y T) T {
	switch op {
	case graph.OpDiv:
		return func(x, y T) T {
			if y == 0 {
				return ^y
			}
			return x / y
		}
	case graph.OpRem:
		return func(x, y T) T {
			if y == 0 {
				return x
			}
			return x % y
		}
	case graph.OpAnd:
		return func(x, y T) T { return x & y }
	case graph.OpOr:
		return func(x, y T) T { return x | y }
	case graph.OpXor:
		return func(x, y T) T { return x ^ y }
	case graph.OpNot:
		return func(x, _ T) T { return ^x }
	case graph.OpShl:
		return func(x, y T) T { return x << uint64(y) }
	case graph.OpShr:
		return func(x, y T) T { return x >> uint64(y) }
	case graph.OpMulHigh:
		return func(x, y T) T { return T(int64(x) * int64(y) >> 32) }
	case graph.OpAbs:
		return func(x, _ T) T {
			if x < 0 {
				return -x
			}
			return x
		}
	}
	return numberOp[T](op)
}

type number interface{ float64 | int64 | uint64 }

func numberOp[T number](op graph.Op) func(x, y T) T {
	switch op {
	case graph.OpAdd:
		return func(x, y T) T { return x + y }
	case graph.OpSub:
		return func(x, y T) T { return x - y }
	case graph.OpMul:
		return func(x, y T) T { return x * y }
	case graph.OpMin:
		return func(x, y T) T { return min(x, y) }
	case graph.OpMax:
		return func(x, y T) T { return max(x, y) }
	case graph.OpNeg:
		return func(x, _ T) T { return -x }
	case graph.OpEq:
		return func(x, y T) T { return truth[T](x == y) }
	case graph.OpNe:
		return func(x, y T) T { return truth[T](x != y) }
	case graph.OpLt:
		return func(x, y T) T { return truth[T](x < y) }
	case graph.OpLe:
		return func(x, y T) T { return truth[T](x <= y) }
	}
	panic("reference: no meaning for " + op.String())
}

func truth[T number](holds bool) T {
	if holds {
		return 1
	}
	return 0
}
