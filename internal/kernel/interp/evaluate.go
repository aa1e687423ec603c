package interp

import (
	"math"
	"math/big"
	"math/bits"

	"github.com/eyrie-ml/eyrie/internal/kernel"
	"github.com/eyrie-ml/eyrie/tensor"
)

// evaluate gives one lane of a lanewise op, not yet wrapped. The first operand's type is from.
func evaluate(op kernel.Op, from, to kernel.Elem, x, y, z int64) (bits int64, specified bool) {
	switch op {
	case kernel.OpSelect:
		return pick(x != 0, y, z), true
	case kernel.OpAnd:
		return x & y, true
	case kernel.OpOr:
		return x | y, true
	case kernel.OpXor:
		return x ^ y, true
	case kernel.OpNot:
		return ^x, true
	case kernel.OpBitcast:
		return x, true
	case kernel.OpHalfToFloat:
		return kernel.Widen(tensor.F16, uint64(x)), true
	case kernel.OpFloatToHalf:
		return narrow(tensor.F16, x), true
	case kernel.OpConvert, kernel.OpConvertU:
		return convert(from, to, x, op == kernel.OpConvert), true
	case kernel.OpConvertInRange:
		whole, limit := math.Trunc(toFloat(from, x)), math.Ldexp(1, to.Bits()-1)
		return int64(whole), -limit <= whole && whole < limit
	}
	switch {
	case from.IsFloat():
		return floatOp(op, from, x, y, z), true
	case from == kernel.Index && (op == kernel.OpDiv || op == kernel.OpRem) && (x < 0 || y < 0):
		return 0, false
	}
	return integerOp(op, from, x, y), true
}

func integerOp(op kernel.Op, e kernel.Elem, x, y int64) int64 {
	ux, uy := unsigned(e, x), unsigned(e, y)
	switch op {
	case kernel.OpDivU:
		return pick(y == 0, -1, int64(ux/max(uy, 1)))
	case kernel.OpRemU:
		return pick(y == 0, x, int64(ux%max(uy, 1)))
	case kernel.OpMinU:
		return int64(min(ux, uy))
	case kernel.OpMaxU:
		return int64(max(ux, uy))
	case kernel.OpShl:
		return x << uy
	case kernel.OpShr:
		return x >> uy
	case kernel.OpShrU:
		return int64(ux >> uy)
	case kernel.OpMulWideU:
		return int64(uint32(x)) * int64(uint32(y))
	case kernel.OpMulHigh:
		return x * y >> 32
	case kernel.OpLowestBit:
		return int64(bits.TrailingZeros64(ux))
	case kernel.OpDropLowestBit:
		return x & (x - 1)
	case kernel.OpNeg:
		return -x
	case kernel.OpAbs:
		return max(x, -x)
	case kernel.OpLtU:
		return truth(ux < uy)
	case kernel.OpLeU:
		return truth(ux <= uy)
	}
	return kernel.EvalIndex(op, x, y)
}

func floatOp(op kernel.Op, e kernel.Elem, x, y, z int64) int64 {
	a, b := toFloat(e, x), toFloat(e, y)
	switch op {
	case kernel.OpNeg:
		return x ^ e.SignBit()
	case kernel.OpAbs:
		return x &^ e.SignBit()
	case kernel.OpSmaller:
		return pick(a < b, x, y)
	case kernel.OpLarger:
		return pick(a > b, x, y)
	case kernel.OpEq:
		return truth(a == b)
	case kernel.OpNe:
		return truth(a != b)
	case kernel.OpLt:
		return truth(a < b)
	case kernel.OpLe:
		return truth(a <= b)
	case kernel.OpFMA:
		if e == kernel.F32 {
			return fromFloat(e, sumToOdd(a*b, toFloat(e, z)))
		}
		return fromFloat(e, math.FMA(a, b, toFloat(e, z)))
	}
	return fromFloat(e, arithmetic(op, a, b))
}

// arithmetic serves F32 too: float64 is wide enough that rounding these twice does no harm.
func arithmetic(op kernel.Op, a, b float64) float64 {
	switch op {
	case kernel.OpAdd:
		return a + b
	case kernel.OpSub:
		return a - b
	case kernel.OpMul:
		return a * b
	case kernel.OpDiv:
		return a / b
	case kernel.OpMin:
		return min(a, b)
	case kernel.OpMax:
		return max(a, b)
	case kernel.OpSqrt:
		return math.Sqrt(a)
	case kernel.OpFloor:
		return math.Floor(a)
	case kernel.OpCeil:
		return math.Ceil(a)
	case kernel.OpTrunc:
		return math.Trunc(a)
	}
	return math.RoundToEven(a)
}

// sumToOdd adds, and makes the last bit of an inexact sum odd, so that rounding
// it to float32 gives what rounding the exact sum would.
func sumToOdd(a, b float64) float64 {
	sum := a + b
	bPart := sum - a
	lost := (a - (sum - bPart)) + (b - bPart)
	if lost == 0 || math.IsNaN(lost) || math.Float64bits(sum)&1 == 1 {
		return sum
	}
	return math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
}

func convert(from, to kernel.Elem, x int64, signed bool) int64 {
	switch {
	case from.IsFloat() && to.IsFloat():
		return fromFloat(to, toFloat(from, x))
	case from.IsFloat():
		return saturate(toFloat(from, x), to, signed)
	case signed:
		return convertInteger(x, to)
	}
	return convertInteger(unsigned(from, x), to)
}

func convertInteger[T int64 | uint64](n T, to kernel.Elem) int64 {
	switch to {
	case kernel.F32:
		// On 32-bit hosts Go's own conversion misrounds some numbers near 2^47.
		exact := new(big.Float).SetInt64(int64(n))
		if n > 0 {
			exact.SetUint64(uint64(n))
		}
		rounded, _ := exact.Float32()
		return int64(math.Float32bits(rounded))
	case kernel.F64:
		return int64(math.Float64bits(float64(n)))
	}
	return int64(n)
}

func saturate(x float64, to kernel.Elem, signed bool) int64 {
	half := math.Ldexp(1, to.Bits()-1)
	switch {
	case math.IsNaN(x):
		return 0
	case !signed:
		return pick(x >= 2*half, -1, int64(uint64(max(x, 0))))
	}
	return pick(x >= half, ^to.SignBit(), int64(max(x, -half)))
}

// wrap puts bits in the form in which a lane of type e is held.
func wrap(e kernel.Elem, bits int64) int64 {
	switch e {
	case kernel.Mask:
		return bits & 1
	case kernel.I32, kernel.F32:
		return int64(int32(bits))
	}
	return bits
}

func unsigned(e kernel.Elem, bits int64) uint64 { return uint64(bits) & (1<<e.Bits() - 1) }

func toFloat(e kernel.Elem, bits int64) float64 {
	if e == kernel.F32 {
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(uint64(bits))
}

func fromFloat(e kernel.Elem, x float64) int64 {
	if e == kernel.F32 {
		return wrap(e, int64(math.Float32bits(float32(x))))
	}
	return int64(math.Float64bits(x))
}

func pick(first bool, x, y int64) int64 {
	if first {
		return x
	}
	return y
}

func truth(holds bool) int64 { return pick(holds, 1, 0) }
