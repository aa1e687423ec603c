package interp

import (
	"math"

	"github.com/eyrie-ml/eyrie/internal/kernel"
)

func pair(first, second int64) int64 { return second<<16 | int64(uint16(first)) }

// twoProducts multiplies the two lowest bytes of x, unsigned, by those of y, signed.
func twoProducts(x, y int64) int64 {
	return int64(uint8(x))*int64(int8(y)) + int64(uint8(x>>8))*int64(int8(y>>8))
}

func saturated(x int64) int64 { return min(max(x, math.MinInt16), math.MaxInt16) }

// evaluateWord gives one lane of an op on pairs or quads, or false for any other op.
func evaluateWord(op kernel.Op, args [kernel.MaxOperands]int64) (int64, bool) {
	switch x, y, z := args[0], args[1], args[2]; op {
	case kernel.OpJoinPair:
		return pair(x, y), true
	case kernel.OpWidenPair:
		return pair(int64(int8(x)), int64(int8(x>>8))), true
	case kernel.OpDotPairs:
		return int64(int16(x))*int64(int16(y)) + int64(int16(x>>16))*int64(int16(y>>16)), true
	case kernel.OpAddPairs:
		return pair(x+y, x>>16+y>>16), true
	case kernel.OpMulPairs:
		return pair(x*y, (x>>16)*(y>>16)), true
	case kernel.OpJoinQuad:
		return pair(y<<8|int64(uint8(x)), args[3]<<8|int64(uint8(z))), true
	case kernel.OpDotQuads:
		return z + twoProducts(x, y) + twoProducts(x>>16, y>>16), true
	case kernel.OpDotBytePairs:
		return pair(saturated(twoProducts(x, y)), saturated(twoProducts(x>>16, y>>16))), true
	case kernel.OpDotBFloats:
		z, _ = evaluate(kernel.OpFMA, kernel.F32, kernel.F32, x&^math.MaxUint16, y&^math.MaxUint16, z)
		return evaluate(kernel.OpFMA, kernel.F32, kernel.F32, x<<16, y<<16, z)
	}
	return 0, false
}
